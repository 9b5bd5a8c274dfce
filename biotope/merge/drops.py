"""Leave out what curation drops: nodes with their edges, and single edges."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from biotope.core.errors import Findings
from biotope.engine.base import Engine
from biotope.merge.corrections import CuratedNode
from biotope.merge.edge_claims import ClaimsBetween, EdgeClaims
from biotope.merge.identity.identify import Identity
from biotope.sql.query import constant_rows, select, subquery
from biotope.sql.quoting import one_of, union_all
from biotope.sql.relation import Relation


class Drops:
    """Applies the drops. `decisions` are all decisions with their nodes, and gain their counts as the edges pass."""

    def __init__(
        self, engine: Engine, identity: Identity, curated: Mapping[str, CuratedNode], findings: Findings
    ) -> None:
        self._engine, self._findings = engine, findings
        self.decisions = [
            replace(decision, nodes=tuple(curated[own].id if own in curated else own for own in decision.ids))
            for decision in identity.rules.decisions
        ]
        self._drops = {number: each for number, each in enumerate(self.decisions) if each.action == "drop"}
        self._ids: Relation | None = None  # id, node: every id of the nodes that a drop names
        self._dropped: Relation | None = None  # id, decision
        if not self._drops:
            return
        nodes = sorted({node for drop in self._drops.values() for node in drop.nodes})
        aliases = select(["id", "node"], identity.table, where=f"{one_of('node', nodes)} AND id <> node")
        own = constant_rows([(node, node) for node in nodes], id="VARCHAR", node="VARCHAR")
        self._ids = engine.table("ids_in_drops", union_all([own, aliases]))
        if dropped := {drop.nodes[0]: number for number, drop in reversed(self._drops.items()) if not drop.label}:
            listed = subquery(constant_rows(list(dropped.items()), node="VARCHAR", decision="INTEGER"))
            query = select(["id", "decision"], self._ids, joins=[f"JOIN {listed} dropped USING (node)"])
            self._dropped = engine.table("dropped_ids", query)

    @property
    def tables(self) -> list[Relation]:
        """What must be kept until the edges have been written."""
        return [table for table in (self._ids, self._dropped) if table]

    def from_nodes(self, identity: Identity, path: Path) -> Identity:
        """The identity without the dropped nodes, whose ids are stored at `path`."""
        if not self._dropped:
            return identity
        self._engine.store("store_dropped", select(["*"], self._dropped, order_by="decision, id"), path)
        kept = select(["*"], identity.table, joins=[f"ANTI JOIN {self._dropped} USING (id)"])
        return replace(identity, table=self._engine.view("identity_without_dropped", kept))

    def from_edges(self, edges: EdgeClaims) -> EdgeClaims:
        label = edges.type.label
        own = {number: drop for number, drop in self._drops.items() if drop.label == label}
        if not own and not self._dropped:
            return edges
        pairs = [(drop.nodes[0], drop.nodes[1], number) for number, drop in own.items()]
        if edges.type.symmetric:
            pairs += [(target, source, number) for source, target, number in pairs if source != target]
        judged = [self._judged(part.query, pairs) for part in edges.parts]
        by = "_by_edge, _by_node"
        all_judged = subquery(union_all(select([by], subquery(query)) for query in judged))
        counts = select([by, "count(*)"], all_judged, where=f"coalesce({by}) IS NOT NULL", group_by=by)
        for by_edge, by_node, count in self._engine.rows(f"{label}_dropped", counts):
            for number in {by_edge, by_node} - {None}:
                self.decisions[number] = replace(self.decisions[number], count=self.decisions[number].count + count)
        for number, drop in own.items():
            if not self.decisions[number].count:
                self._findings.error(
                    f"no source has a {label} edge from {drop.ids[0]!r} to {drop.ids[1]!r}. Correct the entry, or"
                    " remove it if it is outdated.",
                    drop.place,
                    code="stale_curation",
                    source=drop.ids[0],
                    label=label,
                    target=drop.ids[1],
                )
        kept = (select([f"* EXCLUDE ({by})"], subquery(query), where=f"coalesce({by}) IS NULL") for query in judged)
        parts = [
            ClaimsBetween(part.ends, query, claimed_ends=part.claimed_ends)
            for part, query in zip(edges.parts, kept, strict=True)
        ]
        return replace(edges, parts=parts)

    def _judged(self, claims: str, pairs: list[tuple[str, str, int]]) -> str:
        """The claims, with the decision that drops each: `_by_edge`, or `_by_node` for one of its ends."""
        by_edge = by_node = "CAST(NULL AS INTEGER)"
        joins, ends = [], ("source", "target")
        if pairs:
            listed = subquery(constant_rows(pairs, source="VARCHAR", target="VARCHAR", decision="INTEGER"))
            joins += [f"LEFT JOIN {self._ids} {end}_node ON {end}_node.id = claimed.{end}" for end in ends]
            joins.append(f"LEFT JOIN {listed} pair ON " + " AND ".join(f"pair.{end} = {end}_node.node" for end in ends))
            by_edge = "pair.decision"
        if self._dropped:
            joins += [f"LEFT JOIN {self._dropped} {end}_drop ON {end}_drop.id = claimed.{end}" for end in ends]
            by_node = "coalesce(source_drop.decision, target_drop.decision)"
        columns = ["claimed.*", f"{by_edge} AS _by_edge", f"{by_node} AS _by_node"]
        return select(columns, f"{subquery(claims)} claimed", joins=joins)
