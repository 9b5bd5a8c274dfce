"""Compile one bound slot to the query that gives its claims."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from biotope.core.errors import BiotopeError, Findings, Place
from biotope.engine.duckdb import DuckDB
from biotope.mapping.model import DEFAULT_AXIS, NAME, EntitySpec, RelationSpec, Selector
from biotope.mapping.read import Mapping
from biotope.mapping.row import ROW_NUMBER, UNKNOWN, RowFields
from biotope.mapping.selector import TEXT, Keys, Selectors, split_text
from biotope.model.claims import ClaimedProperty
from biotope.values.shape import Column, Shape


@dataclass(frozen=True)
class Slot:
    """An entity or a relation, as one mapping file has it."""

    mapping: Mapping
    label: str
    content: EntitySpec | RelationSpec

    @property
    def keys(self) -> Keys:
        return ("entities" if isinstance(self.content, EntitySpec) else "relations", self.label)

    @property
    def ends(self) -> tuple[str, str] | None:
        return self.content.ends if isinstance(self.content, RelationSpec) else None

    @property
    def is_deferred(self) -> bool:
        return isinstance(self.content, RelationSpec) and self.content.deferred

    @property
    def identity(self) -> dict[str, Selector]:
        """The selectors of `id`, or of `source` and `target`."""
        return {name: part for name, part in self.content.required.items() if isinstance(part, Selector)}

    def place(self, *keys: str | int) -> Place:
        return self.mapping.place(*self.keys, *keys)


@dataclass(frozen=True)
class SlotQuery:
    identity: dict[str, str]
    properties: dict[ClaimedProperty, str]
    written: dict[str, str]  # the columns that `ClaimedProperty.written` names
    where: str | None
    axes: tuple[str, ...]  # the lists to unnest, in order
    product: str | None  # SQL for the number of a row's claims, if axes are crossed
    lost_to_null: str | None  # true for a row that `where` leaves out only because a negation meets a null
    prefixes: dict[str, str]  # what as_curie puts before the id, or before an end

    @property
    def columns(self) -> list[str]:
        return [*self.identity, "_file", "_row", *(found.column for found in self.properties), *self.written]

    @property
    def id_columns(self) -> list[str]:
        return [*self.identity, *(found.column for found in self.properties if found.entity)]

    def filtered(self, records: str) -> str:
        return f"{records} WHERE {self.where}" if self.where else records

    def sql(self, records: str) -> str:
        """The claims of a relation of records."""
        rows = self.filtered(records)
        for number, items in enumerate(self.axes):
            rows = f"(SELECT *, unnest({items}) AS _axis{number} FROM {rows})"
        picked = [f"{sql} AS _{name}" for name, sql in self.identity.items()]
        picked += [f"{sql} AS {found.column}" for found, sql in self.properties.items()]
        picked += [f"{sql} AS {column}" for column, sql in self.written.items()]
        listed = ", ".join(f"_{name} AS {name}" if name in self.identity else name for name in self.columns)
        inner = ",\n    ".join(picked)
        return f"SELECT {listed}\nFROM (\n  SELECT _file, _row,\n    {inner}\n  FROM {rows}\n)"


def compile_slot(
    slot: Slot, row: RowFields, checker: DuckDB, findings: Findings, keep_text: Collection[str] = ()
) -> SlotQuery:
    """Runs twice in a build: on the declared fields, to find faults early, and on the opened records."""
    selectors = Selectors(slot.mapping, row, checker, findings)
    where = lost_to_null = None
    with findings.catching(slot.place("where")):
        where = _condition(slot.content.where, selectors)
        if where and (meant := selectors.keeping_nulls(slot.content.where or "")):
            lost_to_null = f"({where}) IS NULL AND {meant.raw}"
    axes = _axes(slot, row, findings)
    identity = {name: selectors.id(part, (*slot.keys, name)) for name, part in slot.identity.items()}
    properties, written = {}, {}
    for number, (name, wanted) in enumerate(slot.content.properties.items()):
        sql, value_type = selectors.value(wanted, (*slot.keys, "properties", name))
        text_column = None
        if name in keep_text and not findings.errors and (text := selectors.written(wanted, slot.keys)):
            written[text_column := f"t{number}"] = text
        collect = wanted.merge == "collect"
        properties[ClaimedProperty(name, f"p{number}", value_type, collect, wanted.entity, text_column)] = sql
    is_crossed = len({axis.parent for axis in axes}) < len(axes)
    product = _product(axes, None) if is_crossed else None
    prefixes = {
        name: prefix for name, part in slot.identity.items() if (prefix := selectors.prefix(part, (*slot.keys, name)))
    }
    return SlotQuery(
        identity, properties, written, where, tuple(axis.items for axis in axes), product, lost_to_null, prefixes
    )


class _Axis(NamedTuple):
    name: str
    parent: str | None  # the axis whose items hold the list; None for a field of the row
    items: str


def _product(axes: list[_Axis], parent: str | None) -> str:
    """How many claims one item of `parent` gives; empty if nothing in it is exploded."""
    factors = []
    for number, axis in enumerate(axes):
        if axis.parent == parent:
            inner = _product(axes, axis.name)
            nested = f"list_sum(list_transform({axis.items}, lambda _axis{number}: {inner}))"
            factors.append(nested if inner else f"CAST(array_length({axis.items}) AS DOUBLE)")
    return " * ".join(factors)


def _condition(where: str | None, selectors: Selectors) -> str | None:
    if where is None or not where.strip():
        return None
    if re.search(rf"\$(?!{ROW_NUMBER[1:]}\b)[a-z]", re.sub(r"""'[^']*'|"[^"]*\"""", "", where)):
        raise BiotopeError(
            "where filters rows before they are exploded, so it cannot use $item. To leave items out, make their id"
            " null: `expr: CASE WHEN ... THEN $item END`."
        )
    condition = selectors.expression(where)
    if condition.shape.kind not in ("boolean", "integer", "text", "unknown"):
        raise BiotopeError(f"expected a condition, but this gives a {condition.shape.kind}.")
    return condition.raw if condition.shape.kind == "boolean" else f"CAST({condition.raw} AS BOOLEAN)"


def _axes(slot: Slot, row: RowFields, findings: Findings) -> list[_Axis]:
    """Each exploded field with the SQL of its list. Adds the axes to the row."""
    scan, place = slot.content.scan, slot.place("scan")
    if (scan.split or scan.kind == "explode") and not scan.explode and not slot.mapping.is_damaged(place):
        findings.error("the scan names no field. Write `scan: {explode: FIELD}`.", place)
    axes: list[_Axis] = []
    lists = 0
    for name, field in scan.explode.items():
        row.add_axis(name, UNKNOWN, None)
        with findings.catching(place if name == DEFAULT_AXIS else slot.place("scan", "explode", name)):
            if f"${name}" == ROW_NUMBER or not re.fullmatch(NAME, name):
                raise BiotopeError(
                    f"'{name}' cannot name an axis. Use lower-case letters, digits and _, but not 'row'."
                )
            column = row.find(field.split("."), typed=False)
            items, item = _items(column, field, scan.split)
            row.add_axis(name, Column(f"_axis{len(axes)}", item), field)
            start = field.split(".")[0]
            parent = next((axis.name for axis in axes if f"${axis.name}" == start), None)
            axes.append(_Axis(name, parent, items))
            lists += column.shape.kind == "list"
    if scan.split and lists and lists == len(scan.explode):
        findings.error("split cuts text, and what is exploded is a list already. Remove the split.", place)
    return axes


def _items(column: Column, field: str, split: str | None) -> tuple[str, Shape]:
    shape = column.shape
    if shape.item or shape.kind == "unknown":
        return column.raw, shape.item or shape
    if shape.kind == "struct":
        raise BiotopeError(f"'{field}' is a struct, not a list. Pick its members as {field}.NAME, without a scan.")
    if not split:
        raise BiotopeError(
            f"'{field}' is {shape.kind}, not a list. If it holds several values, give their delimiter:"
            f' `scan: {{explode: {field}, split: "|"}}`.'
        )
    return split_text(shape.text(column.raw), split), TEXT
