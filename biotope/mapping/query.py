"""Compile a slot to the query that gives its claims: filter the rows, explode them, pick the values, finish the ids."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from biotope.core.errors import BiotopeError
from biotope.engine.scans import POSITION_COLUMNS
from biotope.mapping.axes import compile_scan
from biotope.mapping.links import compile_link
from biotope.mapping.model import LinkSpec
from biotope.mapping.prefixes import respelling
from biotope.mapping.row import ROW_NUMBER
from biotope.mapping.rows import Rows
from biotope.mapping.selector import Selected, SelectorCompiler
from biotope.mapping.slot import Slot
from biotope.mapping.steps import Axis, Filter, LookUp, Step
from biotope.model.claims import ANSWER_PARTS, ClaimedProperty, ValueType
from biotope.model.prefixes import PrefixMap
from biotope.sql.query import select, with_steps
from biotope.sql.quoting import distinct_names, quote

_POSITION = ("_file", "_row")


@dataclass(frozen=True)
class SlotQuery:
    ids: dict[str, Selected]  # `id`, `source` and `target`, or `a` and `b`
    values: dict[str, Selected]  # by column: the properties, their `ClaimedProperty.written` texts, and `_label`
    properties: tuple[ClaimedProperty, ...]
    where: str
    steps: tuple[Step, ...]
    lost_to_null: str  # a condition for the rows that `where` leaves out only because a negation meets a null

    @property
    def columns(self) -> list[str]:
        """The quoted columns of the claims."""
        return [*self.ids, *_POSITION, *map(quote, self.values), *self.answers]

    @property
    def id_columns(self) -> list[str]:
        """The quoted columns that hold ids, those of references too."""
        return [*self.ids, *(quote(claimed.column) for claimed in self.properties if claimed.entity)]

    @property
    def axes(self) -> list[Axis]:
        """The axes whose items can be counted without a lookup."""
        return [step for step in self.steps if isinstance(step, Axis) and step.is_countable]

    @property
    def answers(self) -> dict[str, str]:
        """The claims' columns about lookups, each with the column of the rows that it is taken from."""
        lookups = (step for step in self.steps if isinstance(step, LookUp))
        return {f"{step.stem}_{part}": step.column(part) for step in lookups for part in ANSWER_PARTS}

    def sql(self, rows: Rows, prefixes: PrefixMap | None = None) -> str:
        """The query of the claims, from the rows that have passed `steps`."""
        selected = self.ids | {quote(column): value for column, value in self.values.items()}
        picked = {column: column for column in self.columns} | self.answers
        picked |= {column: value.sql for column, value in selected.items()}
        finished = {column: column for column in self.columns}
        finished |= {column: value.finished(column) for column, value in selected.items()}
        order = {column: column for column in rows.order}
        steps = rows.steps | {"picked": select(_named(picked | order), rows.source)}
        result = select(_named(finished), "picked")
        if prefixes:
            steps["finished"] = select(_named(finished | order), "picked")
            steps["prefixed"], result = respelling(prefixes, self.columns, self.id_columns, "finished")
        return with_steps(steps, f"{result}\nORDER BY {', '.join(order)}" if order else result)


def compile_slot(slot: Slot, compiler: SelectorCompiler, keep_text: Collection[str] = ()) -> SlotQuery:
    """The slot's query. For the properties in `keep_text`, the claims also hold the value as the file spells it.

    A build compiles each slot twice: on the declared fields, to find faults early, and on the opened records.
    """
    findings = compiler.findings
    where = lost_to_null = ""
    if (condition := slot.content.where) and condition.strip():
        with findings.catching(slot.place("where")):
            where = _condition(condition, compiler)
            if as_meant := compiler.keeping_nulls(condition):
                lost_to_null = f"({where}) IS NULL AND {as_meant.raw}"
    properties, values = [], {}
    if isinstance(slot.content, LinkSpec):
        values["kind"], is_link = compile_link(slot, slot.content, compiler.row, findings)
        where = f"({where}) AND {is_link}" if where and is_link else where or is_link
    if where:
        compiler.steps.append(Filter("filtered", where))
    compile_scan(slot, compiler)
    ids = {name: compiler.id(selector, (*slot.keys, name)) for name, selector in slot.id_selectors.items()}
    columns = property_columns(slot.content.properties)
    text_columns = distinct_names((f"{column}_as_written" for column in columns), columns)
    for (name, selector), column, text_column in zip(
        slot.content.properties.items(), columns, text_columns, strict=True
    ):
        keys = (*slot.keys, "properties", name)
        value = values[column] = compiler.value(selector, keys)
        text = compiler.as_written(keys) if name in keep_text and not findings.errors else None
        if text:
            values[text_column] = Selected(text, ValueType("text"))
        collect = selector.merge == "collect"
        written = text_column if text else None
        aggregate = None if selector.merge == "collect" else selector.merge
        properties.append(ClaimedProperty(name, column, value.type, collect, selector.entity, written, aggregate))
    if slot.content.label:
        values["_label"] = compiler.label(slot.content.label, (*slot.keys, "label"))
    return SlotQuery(ids, values, tuple(properties), where, tuple(compiler.steps), lost_to_null)


def property_columns(names: Iterable[str]) -> list[str]:
    """The column of each property in the claims: its name, unless an id or the engine has that.

    Columns that begin with `_` are the pipeline's own, so the property `_rank` has the column `property_rank`.
    """
    wanted = (f"property{name}" if name.startswith("_") else name for name in names)
    return distinct_names(wanted, ("id", "source", "target", *POSITION_COLUMNS))


def _named(expressions: dict[str, str]) -> list[str]:
    return [column if sql in (column, f'"{column}"') else f"{sql} AS {column}" for column, sql in expressions.items()]


def _condition(where: str, compiler: SelectorCompiler) -> str:
    outside_quotes = re.sub(r"""'[^']*'|"[^"]*\"""", "", where)
    if re.search(rf"\$(?!{ROW_NUMBER[1:]}\b)[a-z]", outside_quotes):
        raise BiotopeError(
            "where filters rows before they are exploded, so it cannot use $item. To leave items out, put it in the"
            " scan: `scan: {explode: FIELD, where: ...}`.",
            code="item_in_where",
        )
    return compiler.condition(where)
