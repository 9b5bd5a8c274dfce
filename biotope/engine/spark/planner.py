"""Cut a query into partitions whose results, one after the other, are the query's result.

Expressions are never translated. The planner only decides which rows must meet in one task, and moves them there.
A query that it cannot cut runs in one task, with the same result.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache

from biotope.engine.base import EngineError
from biotope.engine.spark.exchange import Exchange
from biotope.engine.spark.modifiers import Modifiers, deduplicated
from biotope.engine.spark.partitions import Columns, Dataset, Partition, bound
from biotope.engine.spark.select import SelectPlanner
from biotope.engine.spark.syntax import CannotSplitError, Node, Parser, folded, tables_read
from biotope.sql.quoting import quote

Tables = Mapping[str, Callable[[], Dataset]]  # by folded name; a view or a WITH step is planned when it is first read


class Planner:
    """Plans the queries that see one set of tables. Planning runs the shuffles that a query needs."""

    def __init__(self, exchange: Exchange, parser: Parser, tables: Tables) -> None:
        self.exchange, self.parser, self.tables = exchange, parser, tables

    def plan(self, query: Node) -> Dataset:
        inputs = self.inputs(query)
        sql = self.parser.sql(query)
        if self.exchange.sizes.tasks(sum(each.size for each in inputs.values())) == 1:
            return Dataset([bound(sql, {name: each.whole for name, each in inputs.items()})])
        with suppress(CannotSplitError):
            columns = self.columns(query)
            result = self._split(copy.deepcopy(query), columns)
            if [type_ for _, type_ in self.exchange.columns(result)] == [type_ for _, type_ in columns]:
                return result.renamed(name for name, _ in columns)
        self.exchange.has_unsplit_query = True
        return Dataset([bound(sql, {name: self.exchange.gathered(each) for name, each in inputs.items()})])

    def inputs(self, tree: Node) -> dict[str, Dataset]:
        return {name: self.tables[name]() for name in sorted(tables_read(tree) & self.tables.keys())}

    def columns(self, query: Node, tables: Mapping[str, Partition] | None = None) -> Columns:
        """The names and types of a query's result. `tables` adds names that it may read."""
        known = {name: each.partitions[0] for name, each in self.inputs(query).items()} | dict(tables or {})
        try:
            return self.exchange.local.columns(bound(self.parser.sql(query), known).sql)
        except EngineError as error:  # it refers to an outer query, or to something that rewriting has taken away
            raise CannotSplitError from error

    def _split(self, query: Node, columns: Columns) -> Dataset:
        if query["type"] not in ("SELECT_NODE", "SET_OPERATION_NODE") or " COLLATE " in self.parser.sql(query):
            raise CannotSplitError
        if steps := query["cte_map"]["map"]:
            planner = self
            for step in steps:
                planner = planner._with(step["key"], step["value"])
            return planner.plan(query | {"cte_map": {"map": []}})
        if query["type"] == "SELECT_NODE":
            return SelectPlanner(self, query, columns).plan()
        modifiers = Modifiers(self.parser, query, columns)
        if modifiers.hidden:
            raise CannotSplitError
        return modifiers.applied(self.exchange, self._set_operation(query, columns))

    def _with(self, name: str, step: Node) -> Planner:
        @cache
        def planned() -> Dataset:
            rows = self.plan(step["query_node"])
            return rows.renamed(step["aliases"]) if step["aliases"] else rows

        if step["query_node"]["type"] == "RECURSIVE_CTE_NODE":
            raise CannotSplitError
        return Planner(self.exchange, self.parser, {**self.tables, folded(name): planned})

    def _set_operation(self, query: Node, columns: Columns) -> Dataset:
        """UNION, EXCEPT or INTERSECT. A union with no rows first gives each side the result's columns and types."""
        kind, keeps_duplicates = query["setop_type"], query["setop_all"]
        no_rows = f"SELECT {', '.join(f'CAST(NULL AS {type_}) AS {quote(name)}' for name, type_ in columns)} LIMIT 0"
        union = "UNION ALL BY NAME" if kind == "UNION_BY_NAME" else "UNION ALL"
        sides = [self.plan(side).map(lambda rows: f"({no_rows}) {union} FROM {rows}") for side in _sides(query)]
        keys = [quote(name) for name, _ in columns]
        if kind.startswith("UNION"):
            rows = Dataset([partition for side in sides for partition in side.partitions])
            return rows if keeps_duplicates else deduplicated(self.exchange, rows, keys)
        count = self.exchange.sizes.tasks(sum(side.size for side in sides))
        operator = f" {kind} ALL " if keeps_duplicates else f" {kind} "
        aligned = zip(*(self.exchange.hashed(side, keys, count).partitions for side in sides), strict=True)
        return Dataset(
            [Partition(operator.join(f"({p.sql})" for p in each), sum(p.size for p in each)) for each in aligned]
        )


def _sides(operation: Node) -> Sequence[Node]:
    """The queries that a set operation joins. A chain of unions of one kind counts as one."""
    sides: list[Node] = []
    for side in operation["children"]:
        is_alike = all(side.get(key) == value for key, value in operation.items() if key != "children")
        sides += _sides(side) if is_alike and operation["setop_type"].startswith("UNION") else [side]
    return sides
