"""Merge stored claims, and store the graph beside them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from biotope.core.errors import Findings
from biotope.engine.base import Engine
from biotope.merge.checks.self_loops import warn_of_self_loops
from biotope.merge.checks.unranked_conflicts import ConflictChecker
from biotope.merge.conflicts import store_conflicts
from biotope.merge.corrections import CuratedNode, find_nodes
from biotope.merge.drops import Drops
from biotope.merge.edge_claims import EdgeClaims, reference_claims, relation_claims
from biotope.merge.edges import merge_edges, with_ends_followed_together
from biotope.merge.identity.identify import Identity, identify
from biotope.merge.identity_tables import store_identity
from biotope.merge.nodes import MergedNodes, merge_nodes
from biotope.merge.orphans import report_orphans
from biotope.merge.stubs import Stubs, add_stubs
from biotope.model.catalog import CONFLICTS, table_of
from biotope.model.claim_tables import ClaimTables, subject_of
from biotope.model.claims import Claims
from biotope.model.identity import DROPPED, IdentityRecord, LinkCount
from biotope.model.schema import EdgeType, NodeType, OnConflict, Orphans
from biotope.rules.labels import Labels
from biotope.rules.read import Rules
from biotope.sql.relation import Relation


@dataclass(frozen=True)
class WrittenGraph:
    nodes: tuple[NodeType, ...]
    edges: tuple[EdgeType, ...]
    conflicts: int
    stubs: dict[str, int]
    identity: IdentityRecord


@dataclass(frozen=True)
class GraphWriter:
    """Writes the tables of a stored graph. Faults in the data go to `findings`, so that one run shows them all."""

    engine: Engine
    folder: Path
    orphans: Orphans
    on_conflict: OnConflict
    findings: Findings

    def write(self, slots: Sequence[Claims], labels: Labels, rules: Rules) -> WrittenGraph:
        engine, findings = self.engine, self.findings
        checker = ConflictChecker(engine, rules.priorities, self.on_conflict, findings)
        with engine.scope():
            tables = ClaimTables(engine, self.folder, slots)
            identity, curated, drops, link_counts = self._write_identity(tables, labels, rules)
            nodes = [merge_nodes(tables, identity, label, labels, checker, curated) for label in labels.entities]
            edges = [relation_claims(tables, label, labels, rules.priorities, findings) for label in labels.relations]
            edges = [drops.from_edges(claims) for claims in (*edges, *reference_claims(nodes, labels))]
            stubs = add_stubs(engine, identity, edges) if edges and self.orphans == "stub" else None

            node_types = tuple(self._write_nodes(merged, stubs) for merged in nodes)
            identity = stubs.identity if stubs else identity
            edges = with_ends_followed_together(engine, identity, edges)
            written = [self._write_edges(claims, identity, checker) for claims in edges]
            edge_types = tuple(edge_type for edge_type, _ in written)
            conflicts = [*(merged.conflicts for merged in nodes), *(lost for _, lost in written)]
            count = self._write_conflicts(tables, [lost for lost in conflicts if lost], node_types, edge_types)
        preferences = {label: listed for label in labels.entities if (listed := rules.identity.preference(label))}
        record = IdentityRecord(tuple(drops.decisions), link_counts, preferences)
        return WrittenGraph(node_types, edge_types, count, stubs.counts if stubs else {}, record)

    def _write_identity(
        self, tables: ClaimTables, labels: Labels, rules: Rules
    ) -> tuple[Identity, dict[str, CuratedNode], Drops, tuple[LinkCount, ...]]:
        """Decide identity, less the dropped nodes, and store why. Of its relations, only `table` outlives this call."""
        engine, findings = self.engine, self.findings
        with engine.scope() as scope, engine.about("identity: what merged, and why"):
            identity = identify(tables, labels.entities, rules, findings)
            scope.keep(identity.table, *identity.inputs)
            curated = find_nodes(engine, identity, findings)
            drops = Drops(engine, identity, curated, findings)
            identity = drops.from_nodes(identity, self.folder / DROPPED)
            scope.keep(identity.table, *drops.tables)
            return identity, curated, drops, store_identity(tables, identity, self.folder, findings)

    def _write_nodes(self, nodes: MergedNodes, stubs: Stubs | None) -> NodeType:
        label = nodes.type.label
        with self.engine.about(subject_of(label, nodes.slots)):
            rows = nodes.stored_rows(stubs.labelled(label) if stubs else None)
            count = self.engine.store(f"store_{label}", rows, self.folder / table_of("nodes", label))
        return replace(nodes.type, count=count)

    def _write_edges(
        self, claims: EdgeClaims, identity: Identity, checker: ConflictChecker
    ) -> tuple[EdgeType, Relation | None]:
        """Merge and store one label's edges. Returns their type with its counts, and their conflicts."""
        engine, label = self.engine, claims.type.label
        edges_path, orphans_path = self.folder / table_of("edges", label), self.folder / table_of("orphans", label)
        with engine.scope() as scope, engine.about(subject_of(label, claims.slots)):
            edges = merge_edges(engine, identity, claims, checker)
            count = engine.store(f"store_{label}", edges.stored_rows(with_orphans=self.orphans == "keep"), edges_path)
            orphans = engine.store(f"store_{label}_orphans", edges.stored_orphans(), orphans_path)
            warn_of_self_loops(engine, identity, claims, edges_path, self.findings)
            if orphans:
                report_orphans(engine, label, orphans_path, orphans, self.orphans, self.findings)
            return replace(claims.type, count=count, orphans=orphans), edges.conflicts and scope.keep(edges.conflicts)

    def _write_conflicts(
        self, tables: ClaimTables, conflicts: Sequence[Relation], nodes: Sequence[NodeType], edges: Sequence[EdgeType]
    ) -> int:
        if self.findings.errors:
            return 0  # the build fails, and writes no report
        properties = {node.label: node.properties + node.references for node in nodes}
        properties |= {edge.label: edge.properties for edge in edges}
        with self.engine.about("conflicts: the values that lost"):
            return store_conflicts(tables, conflicts, properties, self.folder / CONFLICTS, self.findings)
