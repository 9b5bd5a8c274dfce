"""Ask which values of a relation fit a type, for thousands of columns in a few queries."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from biotope.engine.base import Engine
from biotope.sql.expressions import each, member_of
from biotope.sql.query import select
from biotope.sql.relation import Relation
from biotope.values.policies import ADD
from biotope.values.shape import TEXT, Column, Route, Shape

_BATCH = 200  # aggregates in one query
_MANY = 50  # more columns of one type than this are tested as one
_STACKED = 5000  # columns that are tested as one: each query binds the whole relation again
ROWS_PER_FILE = 1 << 40
POSITION = f"CAST(_file AS BIGINT) * {ROWS_PER_FILE} + _row"  # one number that orders rows by file, then by row


@dataclass(frozen=True)
class Example:
    """A value, with the number of its file and its row."""

    text: str
    file: int
    row: int


@dataclass(frozen=True)
class TypeProbe:
    """Runs questions about the values of a relation. Each answer comes from all its rows, never from a sample."""

    engine: Engine
    relation: Relation

    def aggregate(self, aggregates: Sequence[str]) -> list[Any]:
        """The value of each SQL aggregate."""
        values: list[Any] = []
        for start in range(0, len(aggregates), _BATCH):
            values += self.engine.row("probe_types", select(aggregates[start : start + _BATCH], self.relation))
        return values

    def aggregate_each(self, texts: Sequence[str], aggregates: Callable[[str], Sequence[str]]) -> list[Sequence[Any]]:
        """For each column of text, the values of the same SQL aggregates."""
        of_cell = aggregates("_cell")
        if len(texts) > _BATCH:
            queries = (select(of_cell, cells, group_by="_column", order_by="_column") for cells in self._stacked(texts))
            if rows := [row for query in queries for row in self.engine.rows("probe_types", query)]:
                return list(rows)
            return self.aggregate_each(texts[:1], aggregates) * len(texts)  # the relation is empty
        values = self.aggregate([aggregate for text in texts for aggregate in aggregates(text)])
        return [values[start : start + len(of_cell)] for start in range(0, len(values), len(of_cell))]

    def first(self, texts: Sequence[str]) -> list[Example | None]:
        """The first value of each expression that is not null. The relation must have `_file` and `_row`."""
        positions = self.aggregate([f"min(CASE WHEN {text} IS NOT NULL THEN {POSITION} END)" for text in texts])
        filled = [(text, at) for text, at in zip(texts, positions, strict=True) if at is not None]
        values = iter(self.aggregate([f"min(CASE WHEN {POSITION} = {at} THEN {text} END)" for text, at in filled]))
        return [None if at is None else Example(next(values), *divmod(at, ROWS_PER_FILE)) for at in positions]

    def fit(self, trials: Sequence[tuple[Column, Route]]) -> list[bool]:
        """For each column and route into it, whether all the values there can be read as their type without loss."""
        texts_by_shape, fits = defaultdict(list), dict[tuple[Column, Route], bool]()
        for column, route in trials:
            if not route and column.shape.stored == TEXT:
                texts_by_shape[column.shape].append(column.raw)
        for shape, texts in texts_by_shape.items():
            if len(texts) > _MANY:
                failed = self._misfits_among(texts, shape)
                fits |= {(Column(text, shape), ()): index not in failed for index, text in enumerate(texts)}
        rest = [trial for trial in trials if trial not in fits]
        counts = self.aggregate([f"count({misfit(*trial)})" for trial in rest])
        fits |= {trial: not count for trial, count in zip(rest, counts, strict=True)}
        return [fits[trial] for trial in trials]

    def _misfits_among(self, texts: Sequence[str], shape: Shape) -> set[int]:
        """The indexes of the columns that hold a value which does not fit."""
        is_unfit = f"{misfit(Column('_cell', shape))} IS NOT NULL"
        queries = (select(["DISTINCT _column"], cells, where=is_unfit) for cells in self._stacked(texts))
        return {index for query in queries for (index,) in self.engine.rows("probe_types", query)}

    def _stacked(self, texts: Sequence[str]) -> Iterator[str]:
        """Subqueries that together give each `_cell` of the columns, with the index of its `_column`.

        Many columns are tested as one, since planning a test for each of thousands takes minutes.
        """
        for start in range(0, len(texts), _STACKED):
            batch = texts[start : start + _STACKED]
            indexes, cells = f"range({start}, {start + len(batch)})", f"[{', '.join(batch)}]"
            yield f"({select([f'unnest({indexes}) AS _column', f'unnest({cells}) AS _cell'], self.relation)}) AS cells"


def misfit(column: Column, route: Route = ()) -> str:
    """SQL for the text of a value at `route` that cannot be read as its type without loss; null if there is none."""
    raw, shape = column.raw, column.shape
    if not route:
        text = shape.text(raw)
        return f"CASE WHEN NOT {ADD.fits(shape.kind, text, [shape.notation])} THEN {text} END"
    if route[0] is not None:
        return misfit(Column(member_of(raw, route[0]), dict(shape.members)[route[0]]), route[1:])
    texts = each(raw, lambda item: misfit(Column(item, shape.item or shape), route[1:]))
    return f"list_filter({texts}, lambda _text: _text IS NOT NULL)[1]"
