"""Compile a selector to SQL. Its steps, in order: follow `use`, pick a value, `split` it, look it up, transform it."""

from __future__ import annotations

import datetime
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from biotope.core.errors import BiotopeError, Findings, Place, nearest
from biotope.engine.duckdb import DuckDB
from biotope.mapping.model import ListSelector, LookupSpec, PropertySelector, Selector
from biotope.mapping.read import KeyPath, Mapping
from biotope.mapping.row import UNKNOWN, RowFields
from biotope.mapping.steps import LookUp, Step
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
Chain = Sequence[tuple[Selector, KeyPath]]  # a selector, then those that it uses, each with the keys that lead to it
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
    return chain_of(mapping, selector, keys)[-1]


def chain_of(mapping: Mapping, selector: Selector, keys: KeyPath) -> Chain:
    """A selector, the one that it uses, and so on."""
    chain: list[str] = []
    selectors = [(selector, keys)]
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
        selectors.append((selector, keys))
    return selectors


def split_text(text: str, delimiter: str) -> str:
    """SQL that cuts text into a list of its trimmed parts, without the empty ones."""
    items = f"list_transform(string_split({text}, {literal(delimiter)}), lambda _item: trim(_item, {_WHITE_SPACE}))"
    return f"list_filter({items}, lambda _item: _item <> '')"


class SelectorCompiler:
    """Compiles the selectors and expressions of one slot. A faulty selector goes to the findings, and gives null.

    The SQL holds for the rows after `steps`. `lookup_shape` gives the type of a lookup's values.
    """

    def __init__(
        self,
        mapping: Mapping,
        row: RowFields,
        checker: DuckDB,
        findings: Findings,
        lookup_shape: Callable[[str], Shape],
    ) -> None:
        self.mapping, self.row, self.checker, self.findings = mapping, row, checker, findings
        self.steps: list[Step] = []
        self._lookup_shape = lookup_shape
        self._values: dict[KeyPath, Column] = {}  # of the properties, before they get a property's type

    def id(self, selector: Selector, keys: KeyPath) -> Selected:
        """An id or an end: text, or null where the value is missing, blank or no scalar."""
        return self._compile(selector, keys, is_id=True, split=None)

    def value(self, selector: PropertySelector, keys: KeyPath) -> Selected:
        """A property's value. That of a reference is an id."""
        if selector.entity:
            return self.id(selector, keys)
        value = self._compile(selector, keys, is_id=False, split=selector.split)
        shape = self._values.get(keys, Column(value.sql, UNKNOWN.shape if value.sql == _NULL_TEXT else TEXT)).shape
        if selector.merge == "sum" and (kind := (shape.item or shape).kind) not in ("integer", "float", "unknown"):
            self.findings.error(
                f"sum adds numbers, and this is {kind}. Use `expr: TRY_CAST(FIELD AS DOUBLE)`, or another merge.",
                self.mapping.place(*keys, "merge"),
                code="sum_of_text",
                type=kind,
            )
        return value

    def label(self, selector: Selector, keys: KeyPath) -> Selected:
        """The text that an element's label is made from."""
        with self.findings.catching(self.mapping.place(*keys)):
            chain = chain_of(self.mapping, selector, keys)
            column = with_prefix(*self.replaced(self.picked(chain, None, typed=False), chain, as_rows=True))
            if column.shape.item:
                first = f"{selector.field or 'FIELD'}[1]"
                raise BiotopeError(
                    f'this is a list, and an element has one label. Pick an item: `label: {{expr: "{first}"}}`.',
                    code="not_a_scalar",
                    type="list",
                )
            return Selected(texts(column).raw, ValueType("text"))
        return Selected(_NULL_TEXT, ValueType("text"))

    def scalars(self, selector: ListSelector, keys: KeyPath, *, typed: bool) -> Column:
        """A scalar or a list of scalars, as a lookup's key or value."""
        with self.findings.catching(self.mapping.place(*keys)):
            chain = chain_of(self.mapping, selector, keys)
            column = with_prefix(*self.replaced(self.picked(chain, selector.split, typed=typed), chain, as_rows=False))
            texts(column)  # refuses a struct
            return column
        return UNKNOWN

    def as_written(self, keys: KeyPath) -> str | None:
        """SQL for the file's own text of a value that was parsed from text. None if a cast gives that text back.

        A cast would turn `250.10` into `250.1` and `True` into `true`, which is wrong if the property ends up as text.
        """
        column = self._values.get(keys, UNKNOWN)
        shape = column.shape
        return shape.text(column.raw) if shape.parsed and (shape.kind == "float" or shape.stored != JSON) else None

    def expression(self, text: str) -> Column:
        from biotope.mapping.expr.bind import bind_expression  # loads sqlglot, which many mappings do not need

        return bind_expression(text, lambda path: self.row.find(path, typed=True), self.checker)

    def condition(self, text: str) -> str:
        column = self.expression(text)
        kind = column.shape.kind
        if kind not in ("boolean", "integer", "text", "unknown"):
            raise BiotopeError(f"expected a condition, but this gives a {kind}.", code="not_a_condition", type=kind)
        return column.raw if kind == "boolean" else f"CAST({column.raw} AS BOOLEAN)"

    def keeping_nulls(self, condition: str) -> Column | None:
        """The condition with its negations true for null. None if it has no negation."""
        from biotope.mapping.expr.bind import bind_expression, keeping_nulls

        tree = keeping_nulls(condition)
        return bind_expression(tree, lambda path: self.row.find(path, typed=True), self.checker) if tree else None

    def picked(self, chain: Chain, split: str | None, *, typed: bool) -> Column:
        """The value that the last selector of a chain picks, cut at `split`."""
        specs = [self.mapping.content.lookups.get(selector.lookup or "") for selector, _ in chain]
        is_kept = all(spec.missing == "keep" for spec in specs if spec)
        column = self._pick(*chain[-1], typed=typed and is_kept and not (split or _curie_prefix(chain[-1][0])))
        return Column(_split(column, split), Shape("list", item=TEXT)) if split else column

    def replaced(self, column: Column, chain: Chain, *, as_rows: bool) -> tuple[Column, str]:
        """A picked value after the chain's lookups, and the prefix that as_curie has yet to put before it.

        With `ambiguous: all`, a scalar gives a row for each hit if `as_rows`, and else a list.
        """
        prefix = _curie_prefix(chain[-1][0]) if chain[-1][0].lookup is None else ""
        for selector, keys in reversed(chain):
            if selector.lookup is not None:
                with self._errors_at(*keys, "lookup"):
                    column = self._look_up(with_prefix(column, prefix), selector.lookup, chain[0][1], as_rows=as_rows)
                column = self._hash(selector, keys, column) if _is_hashed(selector) else column
                prefix = _curie_prefix(selector)
        return column, prefix

    def _compile(self, written: Selector, keys: KeyPath, *, is_id: bool, split: str | None) -> Selected:
        """Every selector passes through these steps."""
        with self.findings.catching(self.mapping.place(*keys)):
            chain = chain_of(self.mapping, written, keys)
            column, prefix = self.replaced(self.picked(chain, split, typed=not is_id), chain, as_rows=is_id)
            selector, at = next((link for link in chain if link[0].lookup), chain[-1])
            if column.shape.item and (split or selector.lookup) and not is_id:
                column = with_prefix(column, prefix)
            elif prefix or (is_id and not _is_hashed(selector)):
                text = self._id_text(column, self.mapping.place(*at))
                return Selected(text, ValueType("text"), blank_is_null=True, prefix=prefix)
            self._values[keys] = column
            return _as_property(column)
        return Selected(_NULL_TEXT, ValueType("text"))

    def _look_up(self, column: Column, name: str, keys: KeyPath, *, as_rows: bool) -> Column:
        """Add the step that looks a value up, or each item of a list."""
        spec, asked, given = self.mapping.content.lookups.get(name), texts(column), column.shape.item or column.shape
        as_list = bool(spec and spec.ambiguous == "all" and not as_rows and not asked.shape.item)
        sql = _as_listed(asked.raw, spec) if column.shape.kind == "boolean" else asked.raw
        sql = f"CASE WHEN {sql} IS NOT NULL THEN [{sql}] END" if as_list else sql
        step = LookUp(name, keys, len(self.steps), sql, as_list or bool(asked.shape.item))
        self.steps.append(step)
        shape = self._lookup_shape(name) if spec else UNKNOWN.shape
        if "unknown" in (shape.kind, given.kind) and (not spec or spec.missing == "keep" or shape.kind == "unknown"):
            shape = UNKNOWN.shape
        elif spec and spec.missing == "keep" and (given.kind, given.notation) != (shape.kind, shape.notation):
            shape = TEXT
        value = f"nullif({step.column('value')}, [])" if as_list else step.column("value")
        return Column(value, Shape("list", item=shape) if step.is_list else shape)

    def _pick(self, selector: Selector, keys: KeyPath, *, typed: bool) -> Column:
        """The constant, hash, expression or field. `typed` says that a field's value is needed, not only its text."""
        if selector.value is not None:
            with self._errors_at(*keys, "value"):
                return constant(selector.value)
        if _is_hashed(selector) and selector.lookup is None:
            return self._hash(selector, keys)
        if selector.expr is not None:
            with self._errors_at(*keys, "expr"):
                return self.expression(selector.expr)
        with self._errors_at(*keys):
            field = _field_of(selector)
            return UNKNOWN if field is None else self.row.find(field.split("."), typed=typed)

    def _hash(self, selector: Selector, keys: KeyPath, looked_up: Column | None = None) -> Column:
        """A `looked_up` value takes the place of its field among the parts, or else comes first."""
        parts = []
        for field in selector.args.fields:
            with self.findings.catching(self.mapping.place(*keys, "args", "fields")):
                column = self.row.find(field.split("."), typed=False)
                parts.append(looked_up if looked_up and field == _field_of(selector) else column)
        if looked_up:
            parts = parts if looked_up in parts else [looked_up, *parts]
        elif selector.expr is not None:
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


def texts(column: Column) -> Column:
    """A scalar as its text, or a list of scalars as a list of texts."""
    leaf = column.shape.item or column.shape
    if leaf.kind in ("list", "struct"):
        what = f"list of {leaf.kind}s" if column.shape.item else "struct"
        raise BiotopeError(f"expected text, not a {what}. {_TO_SCALAR[leaf.kind]}", code="not_a_scalar", type=what)
    if column.shape.item:
        return Column(each(column.raw, lambda item: _text(Column(item, leaf))), Shape("list", item=TEXT))
    return Column(_text(column), TEXT)


def with_prefix(column: Column, prefix: str) -> Column:
    """A value, or each item of a list, behind the prefix of as_curie."""
    if not prefix:
        return column
    plain = texts(column)
    prefixed = (
        each(plain.raw, lambda item: _prefixed(prefix, item)) if plain.shape.item else _prefixed(prefix, plain.raw)
    )
    return Column(prefixed, plain.shape)


def _as_listed(boolean: str, spec: LookupSpec | None) -> str:
    """A boolean's text as the lookup's `values` spell it, since a file has `TRUE` where YAML has `true`."""
    keys = [key for key in (spec and spec.values) or {} if key.lower() in ("true", "false")]
    cases = " ".join(f"WHEN {literal(key.lower())} THEN {literal(key)}" for key in keys)
    return f"CASE lower(trim({boolean})) {cases} ELSE {boolean} END" if cases else boolean


def _field_of(selector: Selector) -> str | None:
    """The field that a selector picks. A hash of one field need not name it again to look it up."""
    is_implied = _is_hashed(selector) and all(pick is None for pick in (selector.use, selector.value, selector.expr))
    return selector.field or (next(iter(selector.args.fields), None) if is_implied else selector.field)


def _curie_prefix(selector: Selector) -> str:
    """What as_curie puts before the value, such as `hgnc:`. A constant is transformed only after a lookup."""
    is_curie = selector.transform == "as_curie" and (selector.value is None or selector.lookup is not None)
    return f"{selector.args.prefix}{selector.args.separator}" if is_curie else ""


def _is_hashed(selector: Selector) -> bool:
    return selector.transform == "hash_id" and (selector.value is None or selector.lookup is not None)


def _prefixed(prefix: str, text: str) -> str:
    return f"{literal(prefix)} || {text}" if prefix else text


def _text(column: Column) -> str:
    return _NULL_TEXT if column.shape.kind == "unknown" else column.shape.text(column.raw)


def _split(column: Column, delimiter: str) -> str:
    kind = column.shape.kind
    if kind in ("list", "struct"):
        raise BiotopeError(f"split cuts text, and this is a {kind}. Remove the split.", code="invalid_split", type=kind)
    return split_text(_text(column), delimiter)


def constant(value: object) -> Column:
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
