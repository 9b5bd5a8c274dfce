"""Warn of edges from a node to itself that no source states, and that only merging made."""

from __future__ import annotations

from pathlib import Path

from biotope.core.errors import Findings, counted
from biotope.engine.base import Engine
from biotope.merge.edge_claims import EdgeClaims
from biotope.merge.identity.identify import Identity
from biotope.sql.query import select, subquery, with_steps
from biotope.sql.quoting import union_all


def warn_of_self_loops(engine: Engine, identity: Identity, edges: EdgeClaims, table: Path, findings: Findings) -> None:
    """Look at the stored `table` of a relation's edges."""
    label, model = edges.type.label, identity.rules.model
    if edges.type.reference or not identity.has_merges or not any(model.are_related(*ends) for ends in edges.type.ends):
        return
    loops = select(["source AS node"], engine.stored(f"{label}_file", table), where="source = target")
    if not engine.rows(f"{label}_has_loops", f"{loops}\nLIMIT 1"):
        return
    stated = union_all(select(["source AS id"], subquery(part.query), where="source = target") for part in edges.parts)
    steps = {"loops": loops, "stated": stated}
    steps["meant"] = select(["coalesce(node, id) AS node"], "stated", joins=[f"LEFT JOIN {identity.table} USING (id)"])
    query = select(["count(*)", "min(node)"], "loops", joins=["ANTI JOIN meant USING (node)"])
    count, example = engine.row(f"{label}_loops_from_merging", with_steps(steps, query))
    if count:
        findings.warn(
            f"{label} has {counted(count, 'self-loop')} that only merging made, such as at {example!r:.80}: a source"
            f" relates two ids that became one node. `biotope explain` says what joined them.",
            edges.slots[0].place,
            code="self_loops_from_merging",
            label=label,
            count=count,
            example=example,
        )
