"""The distinct ids of all claims on nodes. An id's number, its vertex, is that of the first claim on it."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass

from biotope.engine.base import Engine
from biotope.engine.passes import in_passes
from biotope.model.claim_tables import ClaimTables, slot_of
from biotope.model.claims import Claims
from biotope.sql.query import no_rows, select
from biotope.sql.quoting import union_all
from biotope.sql.relation import Relation

_BYTES_PER_ID = 170  # in the hash tables of the grouping
_MOST_PASSES = 24


@dataclass(frozen=True)
class Ids:
    table: Relation  # id, vertex, kind (the least of its entities), has_several_entities, has_several_slots
    claims: Relation  # id, _claim, kind: a row for each claim
    entities: Sequence[str]  # `kind` is an index into these
    has_mixed_entities: bool  # some id is claimed under two entities
    new_ids: dict[int, int]  # for each slot, how many ids it is the first to claim

    def are_all_new(self, claims: Claims) -> bool:
        """Whether each claim of a slot is the first on its id. Then its number is the vertex, without a join."""
        return self.new_ids.get(claims.slot, 0) == claims.count


def number_ids(tables: ClaimTables, entities: Sequence[str]) -> Ids:
    engine = tables.engine
    of_slots = union_all(
        f"SELECT id, _claim, {entities.index(claims.label)} AS kind FROM {tables.view(claims)}"
        for claims in tables.of_nodes
    )
    claims = engine.view("claimed_ids", of_slots or no_rows(id="VARCHAR", _claim="BIGINT", kind="INTEGER"))
    columns = [
        "id",
        "min(_claim) AS vertex",
        "min(kind) AS kind",
        "min(kind) <> max(kind) AS has_several_entities",
        f"{slot_of('min(_claim)')} <> {slot_of('max(_claim)')} AS has_several_slots",
    ]
    size = _size_for_passes(engine, claims, sum(each.count for each in tables.of_nodes))
    with engine.lasting() if engine.passes(size) > 1 else nullcontext():  # callers keep `table`, and not its parts
        table = in_passes(engine, "ids", size, "id", lambda own: select(columns, claims, where=own, group_by="id"))
    counted = [f"{slot_of('vertex')} AS slot", "count(*)", "bool_or(has_several_entities)"]
    counts = engine.rows("ids_by_slot", select(counted, table, group_by=slot_of("vertex")))
    return Ids(table, claims, entities, any(mixed for *_, mixed in counts), {slot: n for slot, n, _ in counts})


def _size_for_passes(engine: Engine, claims: Relation, count: int) -> int:
    """The memory that grouping the ids takes, or 0 where one pass is best.

    A grouping that outgrows memory spills every claim, however few ids they have. Reading them again is cheaper.
    """
    if engine.passes(count * _BYTES_PER_ID) == 1:
        return 0
    (ids,) = engine.row("ids_estimate", select(["approx_count_distinct(id)"], claims))
    return ids * _BYTES_PER_ID if 2 * ids < count and engine.passes(ids * _BYTES_PER_ID) <= _MOST_PASSES else 0
