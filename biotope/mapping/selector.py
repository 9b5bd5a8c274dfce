"""Compile a selector to SQL. Its steps, in order: follow `use`, pick a value, `split` it, and apply `as_curie`."""

from __future__ import annotations

import datetime
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from biotope.core.errors import BiotopeError, Findings, Place, nearest
from biotope.engine.duckdb import DuckDB
from biotope.mapping.model import PropertySelector, Selector
from biotope.mapping.read import KeyPath, Mapping
from biotope.mapping.row import UNKNOWN, RowFields
from biotope.model.claims import SQL_TYPES, ValueType
from biotope.sql.expressions import each
from biotope.sql.quoting import literal
from biotope.values.grammar import ValueKind
from biotope.values.python_repr import python_repr
from biotope.values.shape import JSON, Column, Shape

TEXT = Shape("text")
_NULL_TEXT = "CAST(NULL AS VARCHAR)"
# Space, tab, the line breaks and the no-break space: as the argument of trim, and as a pattern for all else.
_WHITE_SPACE = "' ' || chr(9) || chr(10) || chr(13) || chr(160)"
_NOT_WHITE_SPACE = r"'[^ \t\n\r\x{A0}]'"
_KINDS: dict[type, ValueKind] = {bool: "boolean", int: "integer", float: "float", datetime.date: "date", str: "text"}
_TO_SCALAR = {"list": "Explode it with `scan`, and pick $item.", "struct": "Pick a member, as FIELD.MEMBER."}


@dataclass(frozen=True)
class Selected:
    """A compiled selector. The query computes `sql` once, as a column, and then applies `finished` to that column."""

    sql: str
    type: ValueType
    blank_is_null: bool = False  # true for an id
    prefix: str = ""  # what as_curie puts before an id, with its separator

    def finished(self, column: str) -> str:
        """The id with its prefix, or null if it is blank. Any other value is finished already."""
        if not self.blank_is_null:
            return column
        # Nearly every id begins with a visible ASCII character, which spares it the pattern.
        filled = f"ascii({column}) BETWEEN ascii('!') AND ascii('~') OR regexp_matches({column}, {_NOT_WHITE_SPACE})"
        return f"CASE WHEN {filled} THEN {_prefixed(self.prefix, column)} END"


def followed(mapping: Mapping, selector: Selector, keys: KeyPath) -> tuple[Selector, KeyPath]:
    """The selector at the end of a chain of `use`, and where it is written."""
    chain: list[str] = []
    while (name := selector.use) is not None:
        if name in chain:
            circle = sorted(chain[chain.index(name) :])
            raise BiotopeError(
                f"the selectors {', '.join(circle)} use each other in a circle. Give one a field.",
                mapping.place("ids", circle[0]),
                code="circular_selectors",
                selectors=circle,
            )
        if name not in mapping.content.ids:
            raise BiotopeError(
                f"no selector '{name}' under ids. {nearest(name, mapping.content.ids)}",
                mapping.place(*keys, "use"),
                code="unknown_selector",
                selector=name,
                known=list(mapping.content.ids),
            )
        chain.append(name)
        selector, keys = mapping.content.ids[name], ("ids", name)
    return selector, keys


def split_text(text: str, delimiter: str) -> str:
    """SQL that cuts text into a list of its trimmed parts, without the empty ones."""
    items = f"list_transform(string_split({text}, {literal(delimiter)}), lambda _item: trim(_item, {_WHITE_SPACE}))"
    return f"list_filter({items}, lambda _item: _item <> '')"


class SelectorCompiler:
    """Compiles the selectors and expressions of one slot. A faulty selector goes to the findings, and gives null."""

    def __init__(self, mapping: Mapping, row: RowFields, checker: DuckDB, findings: Findings) -> None:
        self.mapping, self.row, self.checker, self.findings = mapping, row, checker, findings

    def id(self, selector: Selector, keys: KeyPath) -> Selected:
        """An id or an end: text, or null where the value is missing, blank or no scalar."""
        return self._compile(selector, keys, is_id=True, split=None)

    def value(self, selector: PropertySelector, keys: KeyPath) -> Selected:
        """A property's value. That of a reference is an id."""
        if selector.entity:
            return self.id(selector, keys)
        return self._compile(selector, keys, is_id=False, split=selector.split)

    def as_written(self, selector: PropertySelector, keys: KeyPath) -> str | None:
        """SQL for the file's own text of a value that was parsed from text. None if a cast gives that text back.

        A cast would turn `250.10` into `250.1` and `True` into `true`, which is wrong if the property ends up as text.
        """
        column = self._pick(*followed(self.mapping, selector, keys), typed=False)
        shape = column.shape
        return shape.text(column.raw) if shape.parsed and (shape.kind == "float" or shape.stored != JSON) else None

    def expression(self, text: str) -> Column:
        from biotope.mapping.expr.bind import bind_expression  # loads sqlglot, which many mappings do not need

        return bind_expression(text, lambda path: self.row.find(path, typed=True), self.checker)

    def keeping_nulls(self, condition: str) -> Column | None:
        """The condition with its negations true for null. None if it has no negation."""
        from biotope.mapping.expr.bind import bind_expression, keeping_nulls

        tree = keeping_nulls(condition)
        return bind_expression(tree, lambda path: self.row.find(path, typed=True), self.checker) if tree else None

    def _compile(self, written: Selector, keys: KeyPath, *, is_id: bool, split: str | None) -> Selected:
        """Every selector passes through these steps."""
        with self.findings.catching(self.mapping.place(*keys)):
            selector, keys = followed(self.mapping, written, keys)
            prefix = _curie_prefix(selector)
            column = self._pick(selector, keys, typed=not (is_id or prefix or split))
            if split:
                items = each(_split(column, split), lambda item: _prefixed(prefix, item))
                return Selected(items, ValueType("text", is_list=True))
            if prefix or (is_id and not _is_hashed(selector)):
                text = self._id_text(column, self.mapping.place(*keys))
                return Selected(text, ValueType("text"), blank_is_null=True, prefix=prefix)
            return _as_property(column)
        return Selected(_NULL_TEXT, ValueType("text"))

    def _pick(self, selector: Selector, keys: KeyPath, *, typed: bool) -> Column:
        """The constant, hash, expression or field. `typed` says that a field's value is needed, not only its text."""
        if selector.value is not None:
            with self._errors_at(*keys, "value"):
                return _constant(selector.value)
        if _is_hashed(selector):
            return self._hash(selector, keys)
        if selector.expr is not None:
            with self._errors_at(*keys, "expr"):
                return self.expression(selector.expr)
        with self._errors_at(*keys):
            return UNKNOWN if selector.field is None else self.row.find(selector.field.split("."), typed=typed)

    def _hash(self, selector: Selector, keys: KeyPath) -> Column:
        parts = []
        for field in selector.args.fields:
            with self.findings.catching(self.mapping.place(*keys, "args", "fields")):
                parts.append(self.row.find(field.split("."), typed=False))
        if selector.expr is not None:
            with self._errors_at(*keys, "expr"):
                parts.insert(0, self.expression(selector.expr))
        texts = [
            python_repr(part.raw, part.shape) if part.shape.kind in ("list", "struct") else _text(part)
            for part in parts
        ]
        joined = " || chr(31) || ".join(f"({text})" for text in texts) or _NULL_TEXT  # the unit separator
        digest = f"left(sha256({joined}), {min(selector.args.length, 64)})"
        return Column(_prefixed(f"{selector.args.prefix}:" if selector.args.prefix else "", digest), TEXT)

    def _id_text(self, column: Column, place: Place) -> str:
        kind = column.shape.kind
        if kind in _TO_SCALAR:
            self.findings.warn(
                f"this is a {kind}, which gives no id in any row. {_TO_SCALAR[kind]}",
                place,
                code="id_not_scalar",
                type=kind,
            )
            return _NULL_TEXT
        return _text(column)

    @contextmanager
    def _errors_at(self, *keys: str | int) -> Iterator[None]:
        """Give the block's errors the place of these keys."""
        faults = Findings()
        with faults.catching(self.mapping.place(*keys)):
            yield
        faults.stop_on_errors()


def _curie_prefix(selector: Selector) -> str:
    """What as_curie puts before the value, such as `hgnc:`. A constant is never transformed."""
    is_curie = selector.transform == "as_curie" and selector.value is None
    return f"{selector.args.prefix}{selector.args.separator}" if is_curie else ""


def _is_hashed(selector: Selector) -> bool:
    return selector.transform == "hash_id" and selector.value is None


def _prefixed(prefix: str, text: str) -> str:
    return f"{literal(prefix)} || {text}" if prefix else text


def _text(column: Column) -> str:
    return _NULL_TEXT if column.shape.kind == "unknown" else column.shape.text(column.raw)


def _split(column: Column, delimiter: str) -> str:
    kind = column.shape.kind
    if kind in ("list", "struct"):
        raise BiotopeError(f"split cuts text, and this is a {kind}. Remove the split.", code="invalid_split", type=kind)
    return split_text(_text(column), delimiter)


def _constant(value: object) -> Column:
    """A list of whole and decimal numbers is of floats; a list of any other mix is of text."""
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, list | dict | bytes) for item in items):
        raise BiotopeError(
            "a constant is text, a number, a boolean, a date or a list of these.", code="invalid_constant"
        )
    kinds = {_kind(item) for item in items if item is not None}
    kind: ValueKind = "float" if kinds == {"integer", "float"} else kinds.pop() if len(kinds) == 1 else "text"
    items = [str(item) if kind == "text" and item is not None else item for item in items]
    shape = Shape("list", item=Shape(kind)) if isinstance(value, list) else Shape(kind)
    return Column(f"CAST({literal(items if shape.item else items[0])} AS {shape.sql_type})", shape)


def _kind(item: object) -> ValueKind:
    return "text" if isinstance(item, int) and abs(item) >= 2**63 else _KINDS.get(type(item), "text")


def _as_property(column: Column) -> Selected:
    """The value in one of the types of a property. A date with a time becomes text, which keeps zone and precision."""
    shape, leaf = column.shape, column.shape.item or column.shape
    is_list = shape.item is not None
    if leaf.kind in ("list", "struct"):
        what = f"list of {leaf.kind}s" if is_list else "struct"
        raise BiotopeError(
            f"a property cannot be a {what}. Pick a member, explode it, or keep it as text with"
            " `expr: to_json(FIELD)`.",
            code="nested_property",
            type=what,
        )
    if leaf.kind in SQL_TYPES:
        return Selected(shape.value(column.raw), ValueType(leaf.kind, is_list))
    text = leaf.iso_text if leaf.kind == "datetime" else lambda _: _NULL_TEXT
    return Selected(each(column.raw, text) if is_list else text(column.raw), ValueType("text", is_list))
