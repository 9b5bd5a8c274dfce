"""Compile a slot's `scan`. An axis is one exploded list, whose items the selectors call `$item` or `$NAME`."""

from __future__ import annotations

import re
from collections.abc import Sequence

from biotope.core.errors import BiotopeError
from biotope.mapping.model import DEFAULT_AXIS, NAME, ListSelector
from biotope.mapping.read import KeyPath
from biotope.mapping.row import ROW_NUMBER, UNKNOWN
from biotope.mapping.selector import TEXT, SelectorCompiler, chain_of, split_text, with_prefix
from biotope.mapping.slot import Slot
from biotope.mapping.steps import Axis, Filter, LookUp
from biotope.values.shape import Column, Shape


def compile_scan(slot: Slot, compiler: SelectorCompiler) -> None:
    """Add the steps of the slot's scan. Each axis becomes a name that later axes and the selectors can use."""
    scan, place, findings = slot.content.scan, slot.place("scan"), compiler.findings
    if (scan.split or scan.where or scan.kind == "explode") and not scan.explode and not slot.mapping.is_damaged(place):
        findings.error(
            "the scan names no field. Write `scan: {explode: FIELD}`.", place, code="missing_key", key="explode"
        )
    lists = 0
    for name, selector in scan.explode.items():
        compiler.row.add_axis(name, UNKNOWN, None)  # if the axis is faulty, its uses are not reported too
        keys = (*slot.keys, "scan") if name == DEFAULT_AXIS else (*slot.keys, "scan", "explode", name)
        with findings.catching(slot.mapping.place(*keys)):
            lists += _compile_axis(compiler, name, selector, keys, scan.split).kind == "list"
    if scan.split and lists and lists == len(scan.explode):
        findings.error(
            "split cuts text, and what is exploded is a list already. Remove the split.",
            place,
            code="invalid_split",
            type="list",
        )
    if scan.where and scan.where.strip():
        with findings.catching(slot.place("scan", "where")):
            compiler.steps.append(Filter("filtered_items", compiler.condition(scan.where)))


def _compile_axis(
    compiler: SelectorCompiler, name: str, selector: ListSelector, keys: KeyPath, split: str | None
) -> Shape:
    """Add one axis, and return the shape of what it explodes. Its items are looked up and transformed one by one."""
    if f"${name}" == ROW_NUMBER or not re.fullmatch(NAME, name):
        raise BiotopeError(
            f"'{name}' cannot name an axis. Use lower-case letters, digits and _, but not 'row'.",
            code="invalid_name",
            name=name,
        )
    chain = chain_of(compiler.mapping, selector, keys)
    field, has_lookup = chain[-1][0].field, any(each.lookup for each, _ in chain)
    exploded = compiler.picked(chain, selector.split, typed=False)
    if has_lookup and not split and exploded.shape.kind not in ("list", "struct", "unknown"):
        items, item_shape = f"[{exploded.raw}]", exploded.shape  # its hits are the items
    else:
        items, item_shape = _items(exploded, field or chain[-1][0].expr or name, split)
    axis = _placed(name, items, compiler)
    compiler.steps.append(axis)
    item = with_prefix(*compiler.replaced(Column(axis.column, item_shape), chain, as_rows=True))
    if has_lookup:
        compiler.steps.append(Filter(f"found_{name}", f"{item.raw} IS NOT NULL"))
    compiler.row.add_axis(name, item, field)
    return exploded.shape


def _placed(name: str, items: str, compiler: SelectorCompiler) -> Axis:
    """The axis, under the one whose items its list is made from."""
    used = [step for step in compiler.steps if isinstance(step, Axis) and step.column in items]
    follows_lookup = any(isinstance(step, LookUp) and step.column("value") in items for step in compiler.steps)
    is_countable = len(used) <= 1 and all(axis.is_countable for axis in used) and not follows_lookup
    return Axis(name, used[-1].name if used else None, items, is_countable)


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
