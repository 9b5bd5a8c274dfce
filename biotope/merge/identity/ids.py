"""The distinct ids of all claims on nodes. Each is numbered by its first claim."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from biotope.model.claim_tables import ClaimTables, no_rows, slot_of
from biotope.model.claims import Claims
from biotope.sql.quoting import union_all


@dataclass(frozen=True)
class Ids:
    """`table` has `id`, `claim`, `kind` (its least entity), and whether it is `mixed` or in `several` slots."""

    table: str
    claims: str  # a query of every claim's id, _claim and kind
    entities: Sequence[str]  # what `kind` counts
    has_mixed: bool  # some id is claimed under two entities
    firsts: dict[int, int]  # for each slot, how many ids it claims first

    def are_first(self, claims: Claims) -> bool:
        """Whether each claim of a slot is the first on its id, so that no join is needed to find the id's number."""
        return self.firsts.get(claims.slot, 0) == claims.count


def number_ids(claimed: ClaimTables, entities: Sequence[str]) -> Ids:
    claims = union_all(
        f"SELECT id, _claim, {entities.index(claims.label)} AS kind FROM {claimed.view(claims)}"
        for claims in claimed.of_nodes
    ) or no_rows(id="VARCHAR", _claim="BIGINT", kind="INTEGER")
    table = claimed.engine.table(
        "ids",
        "SELECT id, min(_claim) AS claim, min(kind) AS kind, min(kind) <> max(kind) AS mixed,\n"
        f"  {slot_of('min(_claim)')} <> {slot_of('max(_claim)')} AS several\nFROM ({claims}) GROUP BY id",
    )
    counts = claimed.engine.rows(
        "ids_count", f"SELECT {slot_of('claim')}, count(*), bool_or(mixed) FROM {table} GROUP BY 1"
    )
    return Ids(table, claims, entities, any(mixed for *_, mixed in counts), {slot: n for slot, n, _ in counts})
