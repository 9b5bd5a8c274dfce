"""`--orphans stub`: make a node of each end whose id is no node at all."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from biotope.engine.base import Engine
from biotope.merge.edge_claims import EdgeClaims
from biotope.merge.identity.identify import Identity
from biotope.sql.query import select, subquery, with_steps
from biotope.sql.quoting import union_all
from biotope.sql.relation import Relation


@dataclass(frozen=True)
class Stubs:
    table: Relation  # the columns of `Identity.table`; `element` orders the stubs among themselves
    identity: Identity  # with the stubs
    counts: dict[str, int]  # by label

    def labelled(self, label: str) -> str | None:
        """A query of the `id` and `element` of one label's stubs, if it has any."""
        query = f"SELECT id, element FROM {self.table} WHERE {self.identity.labelled(label)}"
        return query if label in self.counts else None


def add_stubs(engine: Engine, identity: Identity, edges: Sequence[EdgeClaims]) -> Stubs:
    """A stub gets the most specific entity that its edges declare, and of several such, the first."""
    labels = [kind.label for kind in identity.kinds]
    ends = union_all(
        select(
            [
                f"{end} AS id",
                f"_claim * 2 + {side} AS position",
                f"{labels.index(part.ends[side])} AS kind",
                f"{len(identity.rules.model.lineage(part.ends[side]))} AS depth",
            ],
            subquery(part.query),
        )
        for claims in edges
        for part in claims.parts
        for side, end in enumerate(("source", "target"))
    )
    missing = select(
        ["*", "max(depth) OVER (PARTITION BY id) AS deepest"], "ends", joins=[f"ANTI JOIN {identity.table} USING (id)"]
    )
    columns = ["id", "CAST(NULL AS BIGINT) AS vertex", "id AS node", "min(position) AS element"]
    columns.append("arg_min(kind, CASE WHEN depth = deepest THEN position END) AS kind")
    with engine.about("--orphans stub"):
        query = with_steps({"ends": ends, "missing": missing}, select(columns, "missing", group_by="id"))
        stubs = engine.table("stubs", query)
        counts = engine.rows("stubs_count", select(["kind", "count(*)"], stubs, group_by="kind", order_by="kind"))
        table = engine.view("identity_with_stubs", union_all(f"SELECT * FROM {t}" for t in (identity.table, stubs)))
    return Stubs(stubs, replace(identity, table=table), {labels[kind]: count for kind, count in counts})
