"""Compile a slot's `scan`. An axis is one exploded list, whose items the selectors call `$item` or `$NAME`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from biotope.core.errors import BiotopeError, Findings
from biotope.mapping.model import DEFAULT_AXIS, NAME
from biotope.mapping.row import ROW_NUMBER, UNKNOWN, RowFields
from biotope.mapping.selector import TEXT, split_text
from biotope.mapping.slot import Slot
from biotope.sql.quoting import quote
from biotope.values.shape import Column, Shape


@dataclass(frozen=True)
class Axis:
    name: str
    parent: str | None  # the axis whose items hold the list; None for a field of the row
    items: str  # SQL for the list

    @property
    def column(self) -> str:
        """The column that holds one item. No field's column has a `$`."""
        return quote(f"${self.name}")


def compile_axes(slot: Slot, row: RowFields, findings: Findings) -> list[Axis]:
    """The slot's axes, in order. Each is added to `row`, so that later axes and the selectors can use it."""
    scan, place = slot.content.scan, slot.place("scan")
    if (scan.split or scan.kind == "explode") and not scan.explode and not slot.mapping.is_damaged(place):
        findings.error(
            "the scan names no field. Write `scan: {explode: FIELD}`.", place, code="missing_key", key="explode"
        )
    axes: list[Axis] = []
    lists = 0
    for name, field in scan.explode.items():
        row.add_axis(name, UNKNOWN, None)  # if the axis is faulty, its uses are not reported too
        with findings.catching(place if name == DEFAULT_AXIS else slot.place("scan", "explode", name)):
            if f"${name}" == ROW_NUMBER or not re.fullmatch(NAME, name):
                raise BiotopeError(
                    f"'{name}' cannot name an axis. Use lower-case letters, digits and _, but not 'row'.",
                    code="invalid_name",
                    name=name,
                )
            path = field.split(".")
            exploded = row.find(path, typed=False)
            items, item_shape = _items(exploded, field, scan.split)
            parent = next((axis.name for axis in axes if f"${axis.name}" == path[0]), None)
            axes.append(Axis(name, parent, items))
            row.add_axis(name, Column(axes[-1].column, item_shape), field)
            lists += exploded.shape.kind == "list"
    if scan.split and lists and lists == len(scan.explode):
        findings.error(
            "split cuts text, and what is exploded is a list already. Remove the split.",
            place,
            code="invalid_split",
            type="list",
        )
    return axes


def are_crossed(axes: Sequence[Axis]) -> bool:
    """Whether two axes have one parent, so that their items multiply."""
    return len({axis.parent for axis in axes}) < len(axes)


def claim_count(axes: Sequence[Axis], parent: str | None = None) -> str:
    """SQL for the number of claims of one row, or of one item of `parent`. Empty if nothing in it is exploded."""
    factors = []
    for axis in axes:
        if axis.parent == parent:
            inner = claim_count(axes, axis.name)
            nested = f"list_sum(list_transform({axis.items}, lambda {axis.column}: {inner}))"
            factors.append(nested if inner else f"CAST(array_length({axis.items}) AS DOUBLE)")
    return " * ".join(factors)


def _items(column: Column, field: str, split: str | None) -> tuple[str, Shape]:
    """SQL for the list to explode, and the type of its items."""
    shape = column.shape
    if shape.item or shape.kind == "unknown":
        return column.raw, shape.item or shape
    if shape.kind == "struct":
        fix = f"is a struct, not a list. Pick its members as {field}.NAME, without a scan."
    elif not split:
        fix = (
            f"is {shape.kind}, not a list. If it holds several values, give their delimiter:"
            f' `scan: {{explode: {field}, split: "|"}}`.'
        )
    else:
        return split_text(shape.text(column.raw), split), TEXT
    raise BiotopeError(f"'{field}' {fix}", code="not_a_list", field=field, type=shape.kind)
