"""Aggregates over a whole table that each partition can compute for itself, to be combined afterwards."""

from __future__ import annotations

import copy
from dataclasses import dataclass

from biotope.engine.spark.partitions import Columns
from biotope.engine.spark.syntax import CannotSplitError, Node, column, expressions_in

# Each aggregate, and the one that combines its partial results.
_COMBINED_BY = {
    **dict.fromkeys(("count", "count_star", "count_if", "sum"), "sum"),
    **{name: name for name in ("min", "max", "bool_and", "bool_or")},
}


@dataclass(frozen=True)
class Totals:
    """A select list in two halves: `count(*) + 1` is the aggregate `count(*) AS _total_0`, then `_total_0 + 1`."""

    aggregates: list[Node]
    selected: list[Node]

    @classmethod
    def of(cls, select_list: list[Node]) -> Totals:
        aggregates, selected = list[Node](), copy.deepcopy(select_list)
        for call in list(expressions_in(selected, "FUNCTION")):
            if call["function_name"] in _COMBINED_BY and len(call["arguments"]) < 2:
                name = f"_total_{len(aggregates)}"
                aggregates.append(call | {"alias": name})
                call.clear()
                call.update(column(name))
        if not aggregates:
            raise CannotSplitError
        return cls(aggregates, selected)

    @property
    def distinct(self) -> list[list[Node]]:
        """The arguments of each aggregate with DISTINCT. Equal values of them must lie in one partition."""
        return [[each["expression"] for each in call["arguments"]] for call in self.aggregates if call["distinct"]]

    def combined(self, partial: Columns) -> str:
        """The select list that combines the partitions' results, given their names and types."""
        totals = []
        for call, (name, type_) in zip(self.aggregates, partial, strict=True):
            function = _COMBINED_BY[call["function_name"]]
            if function == "sum" and type_.id == "double":  # its last digits depend on the order
                raise CannotSplitError
            totals.append(f"CAST({function}({name}) AS {type_}) AS {name}")
        return ", ".join(totals)
