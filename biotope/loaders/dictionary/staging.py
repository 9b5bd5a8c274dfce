"""Turn an entity's text into typed rows, and find the cells that are wrong in themselves."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from biotope.engine.base import Engine
from biotope.loaders.dictionary import values
from biotope.loaders.dictionary.codings import TypedCodes
from biotope.loaders.dictionary.data_files import EntityText
from biotope.loaders.dictionary.database import staging_name
from biotope.loaders.dictionary.model import EntityField
from biotope.loaders.dictionary.plan import EntityPlan
from biotope.loaders.dictionary.spellings import Reading, Speller
from biotope.sql.quoting import literal, quote

SHORT_CODING = 50  # codes that are quicker to list in the query than to join


@dataclass(frozen=True)
class CellCheck:
    """`failing` and `message` are SQL over a part's cells. A value that fails a `lossy` check cannot be stored."""

    field: EntityField
    failing: str
    message: str
    lossy: bool = False


@dataclass(frozen=True)
class StagedTable:
    """The typed rows for one table. `cells` is the subquery that they came from; some row fails each of `failed`."""

    relation: str
    cells: str
    fields: tuple[EntityField, ...]
    count: int
    failed: tuple[CellCheck, ...]


@dataclass(frozen=True)
class StagedEntity:
    target: EntityPlan
    source: EntityText
    parts: tuple[StagedTable, ...]

    @property
    def count(self) -> int:
        return self.parts[0].count

    @cached_property
    def _homes(self) -> dict[str, StagedTable]:
        return {field.name: part for part in reversed(self.parts) for field in part.fields}

    def value(self, field: EntityField) -> str:
        """The name of a field's column in its part."""
        return f"{self.source.cells[field.name]}_value"

    def values_of(self, field: EntityField) -> str:
        """A query for `_row` and `v`, the value of a field."""
        return f"SELECT _row, {self.value(field)} AS v FROM {quote(self._homes[field.name].relation)}"


def complaint(field: EntityField, value: str, fault: str) -> str:
    """SQL for a message about a value."""
    return f"{literal(f'{field.name}: ')} || {quoted_value(value)} || {literal(f' {fault}')}"


def quoted_value(value: str) -> str:
    text, mark = f"CAST({value} AS VARCHAR)", literal("'")
    return f"{mark} || CASE WHEN length({text}) > 80 THEN substring({text}, 1, 80) || '...' ELSE {text} END || {mark}"


def stage(engine: Engine, target: EntityPlan, codes: TypedCodes, speller: Speller) -> StagedEntity:
    """Most files follow the format, so other spellings are looked for only once a value does not fit."""
    readings = speller.given()
    staged = _stage(engine, target, speller.source, codes, readings)
    unfit = [check.field for part in staged.parts for check in part.failed if check.lossy]
    if unfit and (found := speller.found(unfit)):
        return _stage(engine, target, speller.source, codes, readings | found)
    return staged


def _stage(
    engine: Engine, target: EntityPlan, source: EntityText, codes: TypedCodes, readings: Mapping[str, Reading]
) -> StagedEntity:
    entity = target.entity
    origin = {field.ancestors_column: field for field in entity.fields if field.hierarchical}
    origin |= {field.name: field for field in entity.fields}
    parts: list[StagedTable] = []
    checked: set[str] = set()
    for number, columns in enumerate(target.tables.values(), 1):
        name = staging_name(entity.name) + (f"_{number}" if len(target.tables) > 1 else "")
        fields = tuple(dict.fromkeys(origin[column] for column in columns if column in origin))
        cells = _typed_cells(source, fields, readings)
        checks = [
            check
            for field in fields
            if field.name not in checked
            for check in _cell_checks(field, source.cells[field.name], codes)
        ]
        checked.update(field.name for field in fields)
        parts.append(_part(engine, name, cells, source, fields, checks))
    return StagedEntity(target, source, tuple(parts))


def _part(
    engine: Engine,
    name: str,
    cells: str,
    source: EntityText,
    fields: tuple[EntityField, ...],
    checks: Sequence[CellCheck],
) -> StagedTable:
    bad = f"CASE {' '.join(f'WHEN {check.failing} THEN 1' for check in checks)} END" if checks else "CAST(NULL AS INT)"
    columns = ["_row", *(f"{source.cells[field.name]}_value" for field in fields), f"{bad} AS _bad"]
    relation = engine.table(name, f"SELECT {', '.join(columns)} FROM {cells}")
    count, bad_rows = engine.row(f"{name}_count", f"SELECT count(*), count(_bad) FROM {quote(relation)}")
    if not bad_rows:
        return StagedTable(relation, cells, fields, count, ())
    counts = ", ".join(f"count(CASE WHEN {check.failing} THEN 1 END)" for check in checks)
    failures = engine.row(f"{name}_failures", f"SELECT {counts} FROM {cells}")
    return StagedTable(
        relation, cells, fields, count, tuple(c for c, times in zip(checks, failures, strict=True) if times)
    )


def _typed_cells(source: EntityText, fields: Sequence[EntityField], readings: Mapping[str, Reading]) -> str:
    """A subquery with, for each field: its cell `c`, `c_text` cleaned or cut into items, and `c_value` typed."""
    texts, parsed, typed = ["_row"], ["*"], ["*"]
    for field in fields:
        cell, kind = source.cells[field.name], field.type
        if field.multi_select:
            text = values.items(values.cleaned(cell))
            value = f"list_transform({cell}_text, lambda x: {values.parsed(kind, 'x')})"
            finite = f"list_transform({cell}_read, lambda x: {values.clamped(kind, 'x')})"
        else:
            free_text = kind == "string" and not (field.coding or field.key or field.reference)
            text = cell if free_text else values.cleaned(cell)
            value = values.parsed(kind, f"{cell}_text", readings.get(field.name, ()))
            finite = values.clamped(kind, f"{cell}_read")
        texts += [cell, f"{text} AS {cell}_text"]
        parsed.append(f"{value} AS {cell}_read")
        typed.append(f"{finite if kind == 'float' else f'{cell}_read'} AS {cell}_value")
    query = quote(source.relation)
    for columns in (texts, parsed, typed):
        query = f"(SELECT {', '.join(columns)} FROM {query}) AS t"
    return query


def _cell_checks(field: EntityField, cell: str, codes: TypedCodes) -> Iterator[CellCheck]:
    text, value = f"{cell}_text", f"{cell}_value"
    expected = values.EXPECTED[field.type]
    if field.key:
        yield CellCheck(field, f"{text} IS NULL", literal(f"{field.name}: the primary key is empty"))
    if field.multi_select:
        empty, lost = (f"len(list_filter({items}, lambda x: x IS NULL))" for items in (text, value))
        yield CellCheck(field, f"{empty} > 0", complaint(field, cell, "has an empty item"))
        if field.type != "string":
            message = complaint(field, cell, f"has an item that is not {expected}")
            yield CellCheck(field, f"{lost} > {empty}", message, lossy=True)
    elif field.type != "string":
        fault = f"is neither a code of {field.coding} nor {expected}" if field.sparse else f"is not {expected}"
        yield CellCheck(field, f"{value} IS NULL AND {text} IS NOT NULL", complaint(field, cell, fault), lossy=True)
    if 0 < len(allowed := allowed_codes(field, codes)) <= SHORT_CODING:
        listed, fault = literal(list(allowed.values())), f"is not a code of {field.coding}"
        if field.multi_select:
            strangers = f"list_filter({value}, lambda x: NOT list_contains({listed}, x))"
            yield CellCheck(
                field, f"len({strangers}) > 0", complaint(field, f"array_to_string({strangers}, '|')", fault)
            )
        else:
            yield CellCheck(field, f"NOT list_contains({listed}, {value})", complaint(field, cell, fault))


def allowed_codes(field: EntityField, codes: TypedCodes) -> Mapping[str, object]:
    """The codes to which a field is confined. Empty if it may hold any value."""
    return {} if field.sparse or not field.coding else codes.get((field.coding, field.type), {})
