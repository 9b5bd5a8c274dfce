"""Merge stored claims, and store the graph beside them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from biotope.core.errors import Findings
from biotope.engine.base import Engine
from biotope.merge.checks.unranked_conflicts import ConflictChecker
from biotope.merge.conflicts import store_conflicts
from biotope.merge.corrections import CuratedNode, find_nodes
from biotope.merge.dependencies import Dependencies
from biotope.merge.drops import Drops
from biotope.merge.edge_claims import reference_claims, relation_of, with_parts
from biotope.merge.identity.identify import Identity, identify
from biotope.merge.identity_tables import store_identity
from biotope.merge.label_merger import LabelMerger
from biotope.merge.reuse import LastGraph
from biotope.merge.stubs import add_stubs
from biotope.model.catalog import CONFLICTS
from biotope.model.claim_tables import ClaimTables
from biotope.model.claims import Claims
from biotope.model.identity import DROPPED, IdentityRecord, LinkCount
from biotope.model.merged import MergedLabels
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
    merged: MergedLabels  # for the next build's `LastGraph`


@dataclass(frozen=True)
class GraphWriter:
    """Writes the tables of a stored graph. Faults in the data go to `findings`, so that one run shows them all.

    Labels that nothing has touched are taken from `last`, with their warnings and conflicts.
    """

    engine: Engine
    folder: Path
    orphans: Orphans
    on_conflict: OnConflict
    findings: Findings
    last: LastGraph

    def write(self, slots: Sequence[Claims], labels: Labels, rules: Rules) -> WrittenGraph:
        engine, findings = self.engine, self.findings
        with engine.scope():
            tables = ClaimTables(engine, self.folder, slots)
            identity, curated, drops, link_counts, dependencies = self._write_identity(tables, labels, rules)
            checker = ConflictChecker(engine, rules.priorities, self.on_conflict, findings)
            merger = LabelMerger(tables, labels, checker, curated, dependencies, self.last, self.folder, self.orphans)
            nodes = merger.merge_nodes(identity)
            edges = [relation_of(tables, label, labels, rules.priorities, findings) for label in labels.relations]
            edges = [with_parts(tables, relation) for relation in edges if merger.must_read(relation)]
            edges = [drops.from_edges(claims) for claims in (*edges, *reference_claims(nodes, labels))]
            stubs = add_stubs(engine, identity, edges) if edges and self.orphans == "stub" else None

            node_types = merger.write_nodes(identity, stubs)
            edge_types = merger.write_edges(stubs.identity if stubs else identity, edges)
            count = self._write_conflicts(tables, merger.conflicts(), node_types, edge_types)
        preferences = {label: listed for label in labels.entities if (listed := rules.identity.preference(label))}
        record = IdentityRecord(tuple(drops.decisions), link_counts, preferences)
        return WrittenGraph(node_types, edge_types, count, stubs.counts if stubs else {}, record, merger.merged)

    def _write_identity(
        self, tables: ClaimTables, labels: Labels, rules: Rules
    ) -> tuple[Identity, dict[str, CuratedNode], Drops, tuple[LinkCount, ...], Dependencies]:
        """Decide identity, less the dropped nodes, and store why. Of its relations, only `table` outlives this call."""
        engine, findings = self.engine, self.findings
        with engine.scope() as scope, engine.about("identity: what merged, and why"):
            identity = identify(tables, labels.entities, rules, findings)
            scope.keep(identity.table, *identity.inputs)
            curated = find_nodes(engine, identity, findings)
            dependencies = Dependencies(tables, identity, labels, curated, (self.orphans, self.on_conflict))
            drops = Drops(engine, identity, curated, findings)
            identity = drops.from_nodes(identity, self.folder / DROPPED)
            scope.keep(identity.table, *drops.tables)
            return identity, curated, drops, store_identity(tables, identity, self.folder, findings), dependencies

    def _write_conflicts(
        self, tables: ClaimTables, conflicts: Sequence[Relation], nodes: Sequence[NodeType], edges: Sequence[EdgeType]
    ) -> int:
        if self.findings.errors:
            return 0  # the build fails, and writes no report
        properties = {node.label: node.properties + node.references for node in nodes}
        properties |= {edge.label: edge.properties for edge in edges}
        with self.engine.about("conflicts: the values that lost"):
            return store_conflicts(tables, conflicts, properties, self.folder / CONFLICTS, self.findings)
