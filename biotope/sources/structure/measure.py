"""Count the values of all columns, and find the placeholders and lists among them.

Each table is read once for every 200 columns. All later questions go to one table of distinct values.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from biotope.core.errors import counted
from biotope.engine.base import Engine
from biotope.sources.structure.placeholders import classify_placeholders, is_suspect
from biotope.sources.structure.tables import Spread, Table, TableColumn
from biotope.sql.expressions import count_where, matches
from biotope.sql.query import no_rows, select, subquery
from biotope.sql.quoting import literal, one_of, union_all
from biotope.sql.relation import Relation
from biotope.values import grammar

_BATCH = 200
_SEPARATORS = "|;,"
_DATE = r"([0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}|[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{4})([T ][0-9].*)?"
_NUMBER = r"[-+]?([0-9]+([.,][0-9]+)?|[0-9]{1,3}(,[0-9]{3})+(\.[0-9]+)?|[0-9.]+,[0-9]+|\.[0-9]+)([eE][-+]?[0-9]+)?"
_GLOBAL_ID = r"[A-Za-z][\w.-]*:[^\s\[\]]+|[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_CODE = r"\S*[0-9]\S*"
_SPREAD = (  # in the order of the fields of Spread
    "count(*)",
    "sum(cells)",
    *(count_where(matches("value", pattern)) for pattern in (grammar.INTEGER, _NUMBER, _DATE, _CODE)),
    count_where("contains(value, ' ')"),
    count_where(matches("value", _GLOBAL_ID)),
    "max(length(value))",
    *(f"{end}(CASE WHEN ascii(value) < 58 THEN TRY_CAST(value AS DOUBLE) END)" for end in ("min", "max")),
    "left(min(value), 200)",
)


@dataclass(frozen=True)
class Measurements:
    """`values` has a row for each distinct `value` of each `column_number`, with the number of its `cells`.

    A list gives its items. `is_suspect` marks a possible placeholder, and sure ones are left out.
    """

    engine: Engine
    tables: Sequence[Table]
    columns: Sequence[TableColumn]
    values: Relation

    def of(self, columns: Sequence[TableColumn]) -> str:
        """A subquery for the values of these columns."""
        return subquery(select(["*"], self.values, where=_among(columns)))

    def varying(self, by: TableColumn, others: Sequence[TableColumn]) -> dict[TableColumn, int]:
        """For each of the `others`, how many values of `by` go with more than one of its values."""
        counts: dict[TableColumn, int] = {}
        for start in range(0, len(others), _BATCH):
            batch = others[start : start + _BATCH]
            tests = [f"min({each.text}) <> max({each.text}) AS varies_{each.number}" for each in batch]
            groups = select(tests, by.table.relation, where=f"{by.text} IS NOT NULL", group_by=by.text)
            query = select([count_where(f"varies_{each.number}") for each in batch], subquery(groups))
            counts |= zip(batch, self.engine.row("varying", query), strict=True)
        return counts


def measure(engine: Engine, tables: Sequence[Table]) -> Measurements:
    """Fill in the measurements of the tables and their columns."""
    columns = [column for table in tables for column in table.columns]
    for number, column in enumerate(columns):
        column.number = number
    for table in tables:
        table.rows = engine.row("count_rows", select(["count(*)"], table.relation))[0]
    stacked = [no_rows(column_number="INTEGER", value="VARCHAR", cells="BIGINT")]
    stacked += [
        f"FROM {engine.table(f'cells_{number}', _counted(query, 'count(*)'))}"
        for number, query in enumerate(query for table in tables for query in _stacked(table))
    ]
    cells = engine.view("cells", _marked(union_all(stacked)))
    _fill_spreads(engine, cells, columns)
    for column in columns:
        if not column.table.is_outside and not column.is_list and column not in column.table.declared_key:
            classify_placeholders(column)
    nulls = [f"{column.number} {text}" for column in columns for text in column.nulls]
    is_null = f"is_suspect AND list_contains(CAST({literal(nulls)} AS VARCHAR[]), column_number || ' ' || value)"
    kept = engine.view("cells_kept", select(["*"], cells, where=f"NOT ({is_null})"))
    items = _find_lists(engine, kept, columns)
    split = [column for column in columns if column.separator]
    own_items = _counted(select(["*"], items, where=_among(split)), "sum(cells)")
    item_values = engine.table("item_values", _marked(own_items))
    _fill_spreads(engine, item_values, split)
    whole = select(["*"], kept, where=f"NOT {_among(split)}")
    return Measurements(engine, tables, columns, engine.view("all_values", union_all([whole, f"FROM {item_values}"])))


def _among(columns: Sequence[TableColumn]) -> str:
    return one_of("column_number", (column.number for column in columns))


def _stacked(table: Table) -> Iterator[str]:
    """Queries for the `column_number` and `value` of each cell."""
    scalars = [column for column in table.columns if not column.is_list]
    for start in range(0, len(scalars), _BATCH):
        batch = scalars[start : start + _BATCH]
        numbers, texts = literal([each.number for each in batch]), ", ".join(each.text for each in batch)
        yield select([f"unnest({numbers}) AS column_number", f"unnest([{texts}]) AS value"], table.relation)
    for column in table.columns:
        if column.is_list:
            yield select([f"{column.number} AS column_number", f"unnest({column.text}) AS value"], table.relation)


def _counted(cells: str, count: str) -> str:
    counts = select(["column_number", "value", f"CAST({count} AS BIGINT) AS cells"], subquery(cells), group_by="1, 2")
    return select(["*"], subquery(counts), where=r"regexp_matches(value, '\S')")


def _marked(values: str) -> str:
    return select(["*", f"{is_suspect('value')} AS is_suspect"], subquery(values))


def _fill_spreads(engine: Engine, values: Relation, columns: Sequence[TableColumn]) -> None:
    by_number = {column.number: column for column in columns}
    for column in columns:
        column.spread, column.suspects = Spread(), {}
    spreads = select(["column_number", *_SPREAD], values, where="NOT is_suspect", group_by="1")
    for number, *measures in engine.rows("spreads", spreads):
        by_number[number].spread = Spread(*measures)
    suspects = select(["column_number", "value", "cells"], values, where="is_suspect", order_by="1, 2")
    for number, text, count in engine.rows("suspects", suspects):
        by_number[number].suspects[text] = count


def _find_lists(engine: Engine, cells: Relation, columns: Sequence[TableColumn]) -> Relation:
    """Set the separator of each column that holds lists, and give the items of all that might.

    Each column is tried with the first separator that it has. Prose has commas too, so they count only between words.
    """
    texts = [column for column in columns if _may_be_split(column)]
    has = {mark: f"contains(value, '{mark}')" for mark in _SEPARATORS}
    is_prose = f"{has[',']} AND NOT {matches('value', '[^ ,]+(, ?[^ ,]+)+')}"
    first = f"CASE WHEN bool_or({has['|']}) THEN '|' WHEN bool_or({has[';']}) THEN ';'"
    first += f" WHEN bool_or({has[',']}) AND NOT bool_or({is_prose}) THEN ',' END"
    marks = select(["column_number", f"{first} AS mark"], cells, where=_among(texts), group_by="1")
    parts = ["column_number", "mark", "cells", "contains(value, mark) AS is_part", "string_split(value, mark) AS parts"]
    join = f"JOIN {subquery(marks)} USING (column_number)"
    lists = subquery(select(parts, cells, joins=[join], where="mark IS NOT NULL"))
    items = engine.table("items", select(["* EXCLUDE (parts)", "trim(unnest(parts)) AS value"], lists))
    roles = ["column_number", "mark", "value", "bool_or(is_part) AS in_list", "bool_or(NOT is_part) AS is_alone"]
    each_item = select([*roles, "count(*) AS lists"], items, where="value <> ''", group_by="1, 2, 3")
    tests = ("is_alone", matches("value", _CODE), "lists > 1", "length(value) > 100")
    counts = ["column_number", "mark", "count(*)", *map(count_where, tests)]
    for number, *measures in engine.rows(
        "lists", select(counts, subquery(each_item), where="in_list", group_by="1, 2")
    ):
        _classify_list(columns[number], *measures)
    return items


def _may_be_split(column: TableColumn) -> bool:
    is_text = column.kind == "text" and not column.is_list and column.spread.numbers < column.spread.distinct
    is_declared = column in column.table.declared_key or column.declared_target
    return is_text and not is_declared and not column.table.is_outside


def _classify_list(
    column: TableColumn, mark: str, items: int, alone: int, codes: int, repeated: int, long: int
) -> None:
    """Say whether a column holds lists, from the items of its cells with the mark. `Smith, John` has none `alone`."""
    if long > items / 20:
        return
    if alone >= items / 2:
        why = f"{alone:,} of its {counted(items, 'item')} also stand alone"
    elif codes == items:
        why = f"its {counted(items, 'item')} are all codes"
    elif mark == "|":
        why = f"it has {counted(items, 'item')} between bars"
    else:
        if repeated >= items / 5:
            column.doubtful_separator = mark
            column.list_evidence = f"may be a list at {mark!r}: {repeated:,} of its {counted(items, 'item')} recur"
        return
    column.separator, column.list_evidence = mark, f"a list at {mark!r}: {why}"
