"""Turn a selector into SQL: an id, or a property's value."""

from __future__ import annotations

import datetime
from collections.abc import Iterator
from contextlib import contextmanager

from biotope.core.errors import BiotopeError, Findings, Place, nearest
from biotope.engine.duckdb import DuckDB
from biotope.mapping.model import Args, PropertySelector, Selector
from biotope.mapping.read import Mapping
from biotope.mapping.row import UNKNOWN, RowFields
from biotope.model.claims import SQL_TYPES, ValueType
from biotope.sql.quoting import literal
from biotope.values.python_repr import python_repr
from biotope.values.shape import JSON, Column, Kind, Shape, each

TEXT = Shape("text")
_NULL_TEXT = "CAST(NULL AS VARCHAR)"
_WHITE_SPACE = "' ' || chr(9) || chr(10) || chr(13) || chr(160)"
_PICKS = ("field", "use", "value", "expr")
_KINDS: dict[type, Kind] = {bool: "boolean", int: "integer", float: "float", datetime.date: "date", str: "text"}
_TO_SCALAR = {"list": "Explode it with `scan`, and pick $item.", "struct": "Pick a member, as FIELD.MEMBER."}

Keys = tuple[str, ...]


def split_text(text: str, delimiter: str) -> str:
    """A list of the trimmed items that are not empty."""
    items = f"list_transform(string_split({text}, {literal(delimiter)}), lambda _item: trim(_item, {_WHITE_SPACE}))"
    return f"list_filter({items}, lambda _item: _item <> '')"


def check_selector(mapping: Mapping, selector: Selector, keys: Keys, findings: Findings) -> None:
    """Report what is wrong with a selector whatever the record set."""
    place = mapping.place(*keys)
    picks = [pick for pick in _PICKS if getattr(selector, pick) is not None]
    for name in selector.args.model_extra or {}:
        findings.warn(
            f"unknown argument, ignored. {nearest(name, Args.model_fields)}", mapping.place(*keys, "args", name)
        )
    if mapping.is_damaged(place):
        return
    if len(picks) > 1:
        findings.error(f"give one of field, use, value and expr, not {' and '.join(picks)}.", place)
    elif picks in (["use"], ["value"]):
        if selector.transform != "passthrough":
            findings.warn(f"the transform is ignored beside '{picks[0]}', as in biotope 0.8. Remove it.", place)
    elif selector.transform == "hash_id":
        if not selector.args.fields and selector.expr is None:
            findings.error("hash_id needs `args: {fields: [...]}`, or an expr.", place)
    elif not picks:
        findings.error("the selector picks nothing. Give it a field, use, value or expr.", place)
    elif selector.transform == "as_curie" and not selector.args.prefix:
        findings.error("as_curie needs `args: {prefix: ...}`.", place)
    elif selector.transform == "as_curie" and (separator := selector.args.separator):
        if (prefix := selector.args.prefix or "").endswith(separator):
            findings.warn(
                f"as_curie adds '{separator}' itself, so these ids begin '{prefix}{separator}'."
                f" Write `prefix: {prefix.removesuffix(separator)}`.",
                place,
            )
    elif selector.transform == "passthrough" and selector.args.prefix:
        findings.warn("the prefix is ignored without `transform: as_curie`.", place)
    with findings.catching():
        followed(mapping, selector, keys)


def followed(mapping: Mapping, selector: Selector, keys: Keys) -> tuple[Selector, Keys]:
    """The selector at the end of a chain of `use`, and where it is written."""
    chain: list[str] = []
    while (name := selector.use) is not None:
        if name in chain:
            loop = chain[chain.index(name) :]
            raise BiotopeError(
                f"the selectors {', '.join(sorted(loop))} use each other in a circle. Give one a field.",
                mapping.place("ids", min(loop)),
            )
        if name not in mapping.content.ids:
            hint = nearest(name, mapping.content.ids)
            raise BiotopeError(f"no selector '{name}' under ids. {hint}", mapping.place(*keys, "use"))
        chain.append(name)
        selector, keys = mapping.content.ids[name], ("ids", name)
    return selector, keys


class Selectors:
    """Compiles the selectors of one slot. A faulty one goes to the findings, and gives null."""

    def __init__(self, mapping: Mapping, row: RowFields, checker: DuckDB, findings: Findings) -> None:
        self.mapping, self.row, self.checker, self.findings = mapping, row, checker, findings

    def id(self, selector: Selector, keys: Keys) -> str:
        """Text, or null where the value is missing, blank or no scalar."""
        with self.findings.catching(self.mapping.place(*keys)):
            selector, keys = followed(self.mapping, selector, keys)
            column = self._picked(selector, keys, typed=False)
            if selector.transform == "hash_id" and selector.value is None:
                return column.raw
            return self._curie(selector, self._scalar_text(column, self.mapping.place(*keys)))
        return _NULL_TEXT

    def value(self, wanted: PropertySelector, keys: Keys) -> tuple[str, ValueType]:
        if wanted.entity:
            return self.id(wanted, keys), ValueType("text")
        with self.findings.catching(self.mapping.place(*keys)):
            selector, at = followed(self.mapping, wanted, keys)
            minted = _is_minted(selector)
            column = self._picked(selector, at, typed=not (minted or wanted.split))
            if wanted.split:
                items = split_text(self._splittable(column), wanted.split)
                curies = each(items, lambda item: self._curie(selector, item))
                return curies if minted else items, ValueType("text", is_list=True)
            if minted:
                return self._curie(selector, self._scalar_text(column, self.mapping.place(*at))), ValueType("text")
            return _as_property(column)
        return _NULL_TEXT, ValueType("text")

    def written(self, wanted: PropertySelector, keys: Keys) -> str | None:
        """The text from which a decimal number or a boolean was read, since 250.10 and True do not come back."""
        selector, at = followed(self.mapping, wanted, keys)
        column = self._picked(selector, at, typed=False)
        shape = column.shape
        return shape.text(column.raw) if shape.parsed and (shape.kind == "float" or shape.stored != JSON) else None

    def expression(self, text: str) -> Column:
        from biotope.mapping.expr.bind import bind_expression  # loads sqlglot, which many mappings do not need

        return bind_expression(text, lambda path: self.row.find(path, typed=True), self.checker)

    def keeping_nulls(self, condition: str) -> Column | None:
        from biotope.mapping.expr.bind import bind_expression, keeping_nulls

        tree = keeping_nulls(condition)
        return bind_expression(tree, lambda path: self.row.find(path, typed=True), self.checker) if tree else None

    def prefix(self, selector: Selector, keys: Keys) -> str | None:
        """What as_curie puts before this id."""
        with self.findings.catching(self.mapping.place(*keys)):
            selector = followed(self.mapping, selector, keys)[0]
        return f"{selector.args.prefix}{selector.args.separator}" if _is_minted(selector) else None

    def _picked(self, selector: Selector, keys: Keys, *, typed: bool) -> Column:
        if selector.value is not None:
            with self._at(*keys, "value"):
                return _constant(selector.value)
        if selector.transform == "hash_id":
            return self._hash(selector, keys)
        if selector.expr is not None:
            with self._at(*keys, "expr"):
                return self.expression(selector.expr)
        with self._at(*keys):
            return UNKNOWN if selector.field is None else self.row.find(selector.field.split("."), typed=typed)

    def _hash(self, selector: Selector, keys: Keys) -> Column:
        parts = []
        for field in selector.args.fields:
            with self.findings.catching(self.mapping.place(*keys, "args", "fields")):
                parts.append(self.row.find(field.split("."), typed=False))
        if selector.expr is not None:
            with self._at(*keys, "expr"):
                parts.insert(0, self.expression(selector.expr))
        texts = [
            python_repr(part.raw, part.shape) if part.shape.kind in ("list", "struct") else _text(part)
            for part in parts
        ]
        joined = " || chr(31) || ".join(f"({text})" for text in texts) or _NULL_TEXT
        digest = f"left(sha256({joined}), {min(selector.args.length, 64)})"
        return Column(f"{literal(selector.args.prefix + ':')} || {digest}" if selector.args.prefix else digest, TEXT)

    def _scalar_text(self, column: Column, place: Place) -> str:
        if column.shape.kind in ("list", "struct"):
            self.findings.warn(
                f"this is a {column.shape.kind}, which gives no id in any row. {_TO_SCALAR[column.shape.kind]}", place
            )
            return _NULL_TEXT
        return _text(column)

    @staticmethod
    def _curie(selector: Selector, text: str) -> str:
        prefix = literal(f"{selector.args.prefix}{selector.args.separator}") + " || " if _is_minted(selector) else ""
        # Nearly every id begins with a visible ASCII character, which spares it the trim.
        filled = f"ascii({text}) BETWEEN 33 AND 126 OR trim({text}, {_WHITE_SPACE}) <> ''"
        return f"CASE WHEN {filled} THEN {prefix}{text} END"

    @staticmethod
    def _splittable(column: Column) -> str:
        if column.shape.kind in ("list", "struct"):
            raise BiotopeError(f"split cuts text, and this is a {column.shape.kind}. Remove the split.")
        return _text(column)

    @contextmanager
    def _at(self, *keys: str) -> Iterator[None]:
        """Give the block's errors this place."""
        faults = Findings()
        with faults.catching(self.mapping.place(*keys)):
            yield
        faults.stop_on_errors()


def _is_minted(selector: Selector) -> bool:
    return selector.transform == "as_curie" and selector.value is None


def _text(column: Column) -> str:
    return _NULL_TEXT if column.shape.kind == "unknown" else column.shape.text(column.raw)


def _constant(value: object) -> Column:
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, list | dict | bytes) for item in items):
        raise BiotopeError("a constant is text, a number, a boolean, a date or a list of these.")
    kinds = {_kind(item) for item in items if item is not None}
    kind: Kind = "float" if kinds == {"integer", "float"} else kinds.pop() if len(kinds) == 1 else "text"
    items = [str(item) if kind == "text" and item is not None else item for item in items]
    shape = Shape("list", item=Shape(kind)) if isinstance(value, list) else Shape(kind)
    return Column(f"CAST({literal(items if shape.item else items[0])} AS {shape.sql_type})", shape)


def _kind(item: object) -> Kind:
    return "text" if isinstance(item, int) and abs(item) >= 2**63 else _KINDS.get(type(item), "text")


def _as_property(column: Column) -> tuple[str, ValueType]:
    """A date with a time is kept as text, since only that holds its zone and its precision."""
    shape, leaf = column.shape, column.shape.item or column.shape
    if leaf.kind in ("list", "struct"):
        what = f"a list of {leaf.kind}s" if shape.item else "a struct"
        raise BiotopeError(
            f"a property cannot be {what}. Pick a member, explode it, or keep it as text with `expr: to_json(FIELD)`."
        )
    if leaf.kind in SQL_TYPES:
        return shape.value(column.raw), ValueType(leaf.kind, shape.item is not None)
    text = leaf.iso_text if leaf.kind == "datetime" else lambda _: _NULL_TEXT
    return each(column.raw, text) if shape.item else text(column.raw), ValueType("text", shape.item is not None)
