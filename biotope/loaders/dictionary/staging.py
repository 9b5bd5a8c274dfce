"""Turn an entity's text into typed rows, and check each cell by itself."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from biotope.engine.base import Engine
from biotope.engine.checks import Check, count_failures
from biotope.loaders.dictionary import cells
from biotope.loaders.dictionary.codings import TypedCodes
from biotope.loaders.dictionary.data_files import EntityText
from biotope.loaders.dictionary.database import staging_name
from biotope.loaders.dictionary.model import EntityField
from biotope.loaders.dictionary.notations import FieldNotations, NotationChooser
from biotope.loaders.dictionary.plan import EntityPlan
from biotope.sql.expressions import each
from biotope.sql.query import select
from biotope.sql.quoting import literal, quote
from biotope.sql.relation import Relation

SHORT_CODING = 50  # codes that are quicker to list in the query than to join


@dataclass(frozen=True)
class CellCheck:
    """A check of one field's cells. A value that fails a `lossy` one cannot be stored, even with --no-validate."""

    field: EntityField
    check: Check
    lossy: bool = False


@dataclass(frozen=True)
class StagedTable:
    """The typed rows for one table, with `_row`, and `_bad`, which is 1 where a cell fails a check.

    `cells` is the subquery that they came from, over which the checks are written. Some row fails each of `failed`.
    """

    relation: Relation
    cells: str
    fields: tuple[EntityField, ...]
    count: int
    failed: tuple[CellCheck, ...]


@dataclass(frozen=True)
class StagedEntity:
    """An entity's typed rows. It has several `parts` if it is too wide for one table."""

    target: EntityPlan
    source: EntityText
    parts: tuple[StagedTable, ...]

    @property
    def count(self) -> int:
        return self.parts[0].count

    @cached_property
    def _part_of(self) -> dict[str, StagedTable]:
        return {field.name: part for part in reversed(self.parts) for field in part.fields}

    def value(self, field: EntityField) -> str:
        """The name of a field's column in its part."""
        return _column(field, "value")

    def values_of(self, field: EntityField) -> str:
        """A query for `_row`, and the field's `value` in that row."""
        return select(["_row", f"{self.value(field)} AS value"], self._part_of[field.name].relation)


def _column(field: EntityField, holds: str) -> str:
    """One of the columns that a field has while it is typed, such as `"born value"`. No field's name has a space."""
    return quote(f"{field.name} {holds}")


def check_name(code: str, field: str) -> str:
    """The name of a check of a field: the code of its findings, a space, and the field."""
    return f"{code} {field}"


def complaint(field: EntityField, value: str, fault: str) -> str:
    """SQL for a message about a value, such as `age: 'x' is not an integer`."""
    return f"{literal(f'{field.name}: ')} || {quoted_value(value)} || {literal(f' {fault}')}"


def quoted_value(value: str) -> str:
    """SQL for a value in single quotes, cut short if it is long."""
    text, mark = f"CAST({value} AS VARCHAR)", literal("'")
    return f"{mark} || CASE WHEN length({text}) > 80 THEN substring({text}, 1, 80) || '...' ELSE {text} END || {mark}"


def stage(engine: Engine, target: EntityPlan, codes: TypedCodes, chooser: NotationChooser) -> StagedEntity:
    """Type an entity's rows. Local notations are rare, so they are looked for only once a value does not fit."""
    notations = chooser.given()
    staged = _stage(engine, target, chooser.source, codes, notations)
    unfit = [failed.field for part in staged.parts for failed in part.failed if failed.lossy]
    if unfit and (detected := chooser.detected(unfit)):
        return _stage(engine, target, chooser.source, codes, notations | detected)
    return staged


def _stage(
    engine: Engine, target: EntityPlan, source: EntityText, codes: TypedCodes, notations: FieldNotations
) -> StagedEntity:
    entity = target.entity
    field_of = {field.ancestors_column: field for field in entity.fields if field.hierarchical}
    field_of |= {field.name: field for field in entity.fields}
    parts: list[StagedTable] = []
    checked: set[str] = set()
    for number, columns in enumerate(target.tables.values(), 1):
        name = staging_name(entity.name) + (f"_{number}" if len(target.tables) > 1 else "")
        fields = tuple(dict.fromkeys(field_of[column] for column in columns if column in field_of))
        checks = [check for field in fields if field.name not in checked for check in _cell_checks(field, codes)]
        checked.update(field.name for field in fields)
        parts.append(_stage_table(engine, name, _typed_cells(source, fields, notations), fields, checks))
    return StagedEntity(target, source, tuple(parts))


def _stage_table(
    engine: Engine, name: str, typed: str, fields: tuple[EntityField, ...], cell_checks: Sequence[CellCheck]
) -> StagedTable:
    checks = [cell_check.check for cell_check in cell_checks]
    bad = f"CASE {' '.join(f'WHEN {check.fails} THEN 1' for check in checks)} END" if checks else "CAST(NULL AS INT)"
    columns = ["_row", *(_column(field, "value") for field in fields), f"{bad} AS _bad"]
    relation = engine.table(name, select(columns, typed))
    count, bad_rows = engine.row(f"{name}_count", select(["count(*)", "count(_bad)"], relation))
    if not bad_rows:
        return StagedTable(relation, typed, fields, count, ())
    failures = count_failures(engine, f"{name}_failures", typed, checks)
    failed = tuple(check for check, times in zip(cell_checks, failures, strict=True) if times)
    return StagedTable(relation, typed, fields, count, failed)


def _typed_cells(source: EntityText, fields: Sequence[EntityField], notations: FieldNotations) -> str:
    """A subquery with, for each field: its `cell`, its `text`, cleaned or cut into items, and its typed `value`."""
    texts, parsed, typed = ["_row"], ["*"], ["*"]
    for field in fields:
        cell, type_ = source.cells[field.name], field.type
        text_column, read_column = _column(field, "text"), _column(field, "read")
        if field.multi_select:
            text = cells.items(cells.cleaned(cell))
            value = each(text_column, partial(cells.parsed, type_))
            finite = each(read_column, partial(cells.clamped, type_))
        else:
            free_text = type_ == "string" and not (field.coding or field.key or field.reference)
            text = cell if free_text else cells.cleaned(cell)
            value = cells.parsed(type_, text_column, notations.get(field.name, ()))
            finite = cells.clamped(type_, read_column)
        texts += [f"{cell} AS {_column(field, 'cell')}", f"{text} AS {text_column}"]
        parsed.append(f"{value} AS {read_column}")
        typed.append(f"{finite} AS {_column(field, 'value')}")
    query = str(source.relation)
    for name, columns in (("texts", texts), ("parsed", parsed), ("typed", typed)):
        query = f"({select(columns, query)}) AS {name}"
    return query


def _cell_checks(field: EntityField, codes: TypedCodes) -> Iterator[CellCheck]:
    def check(*, code: str, fails: str, cause: str) -> CellCheck:
        return CellCheck(field, Check(check_name(code, field.name), fails, cause), lossy=code == "wrong_type")

    cell, text, value = (_column(field, holds) for holds in ("cell", "text", "value"))
    expected = cells.EXPECTED[field.type]
    if field.key:
        yield check(code="empty_key", fails=f"{text} IS NULL", cause=literal(f"{field.name}: the primary key is empty"))
    if field.multi_select:
        empty, lost = (f"len(list_filter({items}, lambda item: item IS NULL))" for items in (text, value))
        yield check(code="empty_item", fails=f"{empty} > 0", cause=complaint(field, cell, "has an empty item"))
        if field.type != "string":
            yield check(
                code="wrong_type",
                fails=f"{lost} > {empty}",
                cause=complaint(field, cell, f"has an item that is not {expected}"),
            )
    elif field.type != "string":
        fault = f"is neither a code of {field.coding} nor {expected}" if field.sparse else f"is not {expected}"
        yield check(
            code="wrong_type", fails=f"{value} IS NULL AND {text} IS NOT NULL", cause=complaint(field, cell, fault)
        )
    if 0 < len(allowed := allowed_codes(field, codes)) <= SHORT_CODING:
        listed, fault = literal(list(allowed.values())), f"is not a code of {field.coding}"
        if field.multi_select:
            unknown = f"list_filter({value}, lambda item: NOT list_contains({listed}, item))"
            cause = complaint(field, f"array_to_string({unknown}, '|')", fault)
            yield check(code="unknown_code", fails=f"len({unknown}) > 0", cause=cause)
        else:
            yield check(
                code="unknown_code", fails=f"NOT list_contains({listed}, {value})", cause=complaint(field, cell, fault)
            )


def allowed_codes(field: EntityField, codes: TypedCodes) -> Mapping[str, object]:
    """The codes to which a field is confined. Empty if it may hold any value."""
    return {} if field.sparse or not field.coding else codes.get((field.coding, field.type), {})
