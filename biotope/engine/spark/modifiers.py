"""DISTINCT, ORDER BY and LIMIT, which apply to a query's result once its partitions have been planned."""

from __future__ import annotations

from collections.abc import Sequence

from biotope.engine.spark.exchange import Exchange
from biotope.engine.spark.partitions import Columns, Dataset
from biotope.engine.spark.syntax import CannotSplitError, Node, Parser, bare_name, folded, ordinal
from biotope.sql.quoting import literal


class Modifiers:
    """Takes the modifiers off a query. Its result must then have the `hidden` expressions as further columns."""

    def __init__(self, parser: Parser, query: Node, columns: Columns) -> None:
        self.hidden: list[Node] = []
        self._names = [folded(name) for name, _ in columns]
        self._visible = [f"c{position}" for position in range(len(columns))]
        self._distinct: list[str] = []
        self._order: list[tuple[str, str]] = []  # a column, and its direction
        self._limit: int | None = None
        self._offset = 0
        for modifier in query["modifiers"]:
            if modifier["type"] == "DISTINCT_MODIFIER":
                targets = modifier["distinct_on_targets"]
                self._distinct = [name for target in targets for name in self._columns(target)] or self._visible
            elif modifier["type"] == "ORDER_MODIFIER":
                self._order = [
                    (name, _direction(order))
                    for order in modifier["orders"]
                    for name in self._columns(order["expression"])
                ]
            elif modifier["type"] == "LIMIT_MODIFIER" and modifier["limit_type"] == "ROW_COUNT":
                self._limit, self._offset = _count(parser, modifier["limit"]), _count(parser, modifier["offset"], 0)
            else:
                raise CannotSplitError
        query["modifiers"] = []

    def _columns(self, expression: Node) -> list[str]:
        """The columns of the result that an expression in ORDER BY or DISTINCT ON stands for."""
        if expression["class"] == "STAR":
            if expression["expr"] or expression["exclude_list"] or expression["relation_name"]:
                raise CannotSplitError
            return self._visible
        position = ordinal(expression)
        if (name := bare_name(expression)) and name in self._names:
            if f"{name}_1" in self._names:  # DuckDB's name for a second column of that name
                raise CannotSplitError
            position = self._names.index(name)
        if position is None:
            position = len(self._names) + len(self.hidden)
            self.hidden.append(expression)
        return [f"c{position}"]

    def applied(self, exchange: Exchange, rows: Dataset) -> Dataset:
        if not (self._distinct or self._order or self._limit is not None):
            return rows
        rows = rows.renamed(f"c{position}" for position in range(len(self._names) + len(self.hidden)))
        order = ", ".join(f"{name} {direction}" for name, direction in self._order)
        order = f"ORDER BY {order}" if order else ""
        if self._distinct:
            rows = deduplicated(exchange, rows, self._distinct, order)
        if self._limit is not None:
            most = self._limit + self._offset
            rows = Dataset([exchange.gathered(rows.map(lambda each: f"FROM {each} {order} LIMIT {most}"))])
            order += f" LIMIT {self._limit} OFFSET {self._offset}"
        elif order:
            terms = [*self._order, ("''", "ASC NULLS LAST")]  # without a text in it, a short key would be a number
            key = ", ".join(f"{name}, {literal(direction)}" for name, direction in terms)
            rows = exchange.ranged(rows, f"create_sort_key({key})")
        return rows.map(lambda each: f"SELECT {', '.join(self._visible)} FROM {each} {order}")


def deduplicated(exchange: Exchange, rows: Dataset, keys: Sequence[str], order: str = "") -> Dataset:
    """The first row for each key. Each partition drops its own duplicates before the shuffle."""

    def distinct(partition: str) -> str:
        return f"SELECT DISTINCT ON ({', '.join(keys)}) * FROM {partition} {order}"

    return exchange.hashed(rows.map(distinct), keys, exchange.sizes.tasks(rows.size)).map(distinct)


def _direction(order: Node) -> str:
    nulls = "FIRST" if "FIRST" in order["null_order"] else "LAST"
    return f"{'DESC' if order['type'] == 'DESCENDING' else 'ASC'} NULLS {nulls}"


def _count(parser: Parser, expression: Node | None, default: int | None = None) -> int:
    """The number after LIMIT or OFFSET."""
    text = parser.expression_sql(expression) if expression else str(default)
    if not text.isdecimal():
        raise CannotSplitError
    return int(text)
