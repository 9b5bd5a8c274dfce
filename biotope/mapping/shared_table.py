"""Split a large record set so that each row is stored once: see `SharedTable`.

The rows that first state an edge go to one table, which the relation, the id-only slots of its ends and the stored
edges then all read. Each slot keeps the other rows in a table of its own.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

from biotope.engine.bitmaps import not_among
from biotope.engine.duckdb import DuckDB
from biotope.engine.repeats import RepeatFinder
from biotope.mapping.bind import BoundSlot
from biotope.mapping.query import SlotQuery
from biotope.mapping.rows import Rows
from biotope.mapping.steps import Filter
from biotope.model.claim_tables import ROW_POSITION
from biotope.model.claims import SharedTable, SlotOutput, is_large
from biotope.sources.records import Records
from biotope.sql.expressions import count_where
from biotope.sql.query import select, subquery
from biotope.sql.quoting import quote
from biotope.sql.relation import Relation

_MOST_FILES = 200  # each needs a bitmap
_MOST_ROWS = 10**9  # in a file: the size of DuckDB's largest bitmap


@dataclass(frozen=True)
class Split:
    firsts: Records  # the rows that first state an edge
    rest: Records  # repeats, and rows with a blank end or that fail `where`


def is_plain(bound: BoundSlot) -> bool:
    """Whether the slot gives nodes or edges of one label, from nothing but its own record set."""
    return not (bound.transforms or bound.lookups or bound.prefixes or bound.slot.label_from_column or bound.slot.link)


def is_worth_splitting(engine: DuckDB, records: Records) -> bool:
    """Whether there are enough rows, in few enough files."""
    if len(records.files) > _MOST_FILES:
        return False
    return is_large(engine.row(f"{records.relation.name}_count", select(["count(*)"], records.relation))[0])


def split_rows(engine: DuckDB, name: str, records: Records, query: SlotQuery) -> Split | None:
    """Split the records for a relation. None unless most rows each give one new edge."""
    if not all(isinstance(step, Filter) for step in query.steps):
        return None
    if any(claimed.collect or claimed.aggregate for claimed in query.properties):
        return None
    passes = " AND ".join(f"({step.condition})" for step in query.steps if isinstance(step, Filter)) or "TRUE"
    counts = select(["count(*)", count_where(passes), "max(_row)"], records.relation)
    total, passing, last_row = engine.row(f"{name}_passing", counts)
    if not passing > total / 2 or last_row >= _MOST_ROWS or _count_positions(engine, name, records, last_row) < total:
        return None

    def edges_of(rows: Relation) -> str:
        return query.sql(Rows(subquery(select(["*"], rows, where=passes))))

    def fails_or_is_not(condition: str) -> str:
        return f"({passes}) IS NOT TRUE OR NOT {condition}"

    key = ", ".join([*query.ids, *(quote(claimed.column) for claimed in query.properties)])
    finder = RepeatFinder(engine, name, ROW_POSITION, key, " OR ".join(f"{end} IS NULL" for end in query.ids))
    if not (suspects := finder.suspects(edges_of(records.relation))):
        return None
    is_doubtful = fails_or_is_not(not_among(engine, suspects, ROW_POSITION))
    doubtful = engine.table(f"{name}_doubtful", select(["*"], records.relation, where=is_doubtful))
    is_first = not_among(engine, finder.repeats(edges_of(doubtful)), ROW_POSITION)
    firsts = engine.view(f"{name}_firsts", select(["*"], records.relation, where=is_first))
    rest = engine.view(f"{name}_rest", select(["*"], doubtful, where=fails_or_is_not(is_first)))
    return Split(replace(records, relation=firsts), replace(records, relation=rest))


def _count_positions(engine: DuckDB, name: str, records: Records, last_row: int) -> int:
    """The distinct pairs of a file and a row. A join or a nested document may give several records for one."""
    rows = select([f"bit_count(bitstring_agg(_row, 0, {last_row})) AS rows"], records.relation, group_by="_file")
    return int(engine.row(f"{name}_positions", select(["sum(rows)"], subquery(rows)))[0])


def end_of(nodes: SlotQuery, edges: SlotQuery) -> str | None:
    """The end of a relation that has the ids of a slot of nodes, if that slot takes every row and gives only ids."""
    if nodes.steps or nodes.values or "id" not in nodes.ids:
        return None
    return next((end for end, selected in edges.ids.items() if selected == nodes.ids["id"]), None)


def with_shared(own: SlotOutput, firsts: SlotOutput, end: str | None = None) -> SlotOutput:
    """The output of a slot that has stored the rest: the relation itself, or the nodes at its `end`."""
    negated = own.negated + (0 if end else firsts.negated)
    return replace(own, count=own.count + firsts.count, negated=negated, shared=SharedTable(firsts.table, end))
