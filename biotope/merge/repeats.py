"""Leave the repeats out of a large relation without grouping or sorting its rows.

Only the hashes of all claims are grouped. The few claims that share a hash are then compared in full, so the result
is exact.
"""

from __future__ import annotations

from biotope.engine.base import Engine
from biotope.engine.bitmaps import not_among
from biotope.engine.duckdb import DuckDB
from biotope.merge.edge_claims import EdgeClaims
from biotope.sql.query import select, subquery
from biotope.sql.quoting import union_all
from biotope.sql.relation import Relation

FEWEST_CLAIMS = 100_000  # for fewer, one GROUP BY is as quick
MOST_SHARED = 0.3  # if more of the claims than this share their hash, one GROUP BY is quicker


def is_first_of_edge(engine: Engine, edges: EdgeClaims, key: str, orphaned: Relation) -> str | None:
    """The condition that a claim is the first with its `key`, and not `orphaned`. Filtering by it keeps the order.

    None where the claims must be grouped, or where that is quicker.
    """
    label, (part,), total = edges.type.label, edges.parts, sum(claims.count for claims in edges.slots)
    if not isinstance(engine, DuckDB) or not part.is_in_order or total < FEWEST_CLAIMS:
        return None
    claims, hashed = subquery(part.query), f"hash({key})"
    with engine.scope():
        counted = select([f"{hashed} AS _hash", "count(*) AS _claims"], claims, group_by="_hash", having="count(*) > 1")
        shared = engine.table(f"{label}_shared_hashes", counted)
        (sharing,) = engine.row(f"{label}_sharing", select(["coalesce(sum(_claims), 0)"], shared))
        if sharing > MOST_SHARED * total:
            return None
        left_out = [f"SELECT _claim FROM {orphaned}"]
        if sharing:
            alike = select(["_claim"], claims, joins=[f"SEMI JOIN {shared} ON _hash = {hashed}"])
            left_out.append(f"{alike}\nQUALIFY _claim > min(_claim) OVER (PARTITION BY {key})")
        return not_among(engine, engine.table(f"{label}_left_out", union_all(left_out)), "_claim")
