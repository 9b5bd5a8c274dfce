"""Merge stored claims, and store the graph beside them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from biotope.core.errors import Findings
from biotope.engine.base import Engine
from biotope.merge.checks.over_merging import list_duplicates, warn_of_duplicates
from biotope.merge.checks.prefix_variants import warn_of_prefix_variants
from biotope.merge.checks.unranked_conflicts import ConflictChecker
from biotope.merge.conflicts import store_conflicts
from biotope.merge.edge_claims import EdgeClaims, reference_claims, relation_claims
from biotope.merge.edges import merge_edges
from biotope.merge.identity.identify import Identity, identify
from biotope.merge.nodes import MergedNodes, merge_nodes
from biotope.merge.orphans import report_orphans
from biotope.merge.stubs import Stubs, add_stubs
from biotope.model.catalog import ALIASES, CONFLICTS, DUPLICATES, MATCHES, table_of
from biotope.model.claim_tables import ClaimTables, subject_of
from biotope.model.claims import Claims
from biotope.model.schema import EdgeType, NodeType, OnConflict, Orphans
from biotope.rules.labels import Labels
from biotope.rules.read import Rules
from biotope.sql.query import select
from biotope.sql.relation import Relation


@dataclass(frozen=True)
class WrittenGraph:
    nodes: tuple[NodeType, ...]
    edges: tuple[EdgeType, ...]
    conflicts: int
    stubs: dict[str, int]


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
            identity = self._write_identity(tables, labels, rules)
            nodes = [merge_nodes(tables, identity, label, labels, checker) for label in labels.entities]
            edges = [relation_claims(tables, label, labels, rules.priorities, findings) for label in labels.relations]
            edges += reference_claims(nodes, labels)
            stubs = add_stubs(engine, identity, edges) if edges and self.orphans == "stub" else None

            node_types = tuple(self._write_nodes(merged, stubs) for merged in nodes)
            written = [self._write_edges(claims, stubs.identity if stubs else identity, checker) for claims in edges]
            edge_types = tuple(edge_type for edge_type, _ in written)
            conflicts = [*(merged.conflicts for merged in nodes), *(lost for _, lost in written)]
            count = self._write_conflicts(tables, [lost for lost in conflicts if lost], node_types, edge_types)
        return WrittenGraph(node_types, edge_types, count, stubs.counts if stubs else {})

    def _write_identity(self, tables: ClaimTables, labels: Labels, rules: Rules) -> Identity:
        """Decide identity, and store why. Of the result's relations, only `table` outlives this call."""
        engine, folder = self.engine, self.folder
        with engine.scope() as scope, engine.about("identity: what merged, and why"):
            identity = identify(tables, labels.entities, rules, self.findings)
            scope.keep(identity.table, *identity.inputs)
            warn_of_prefix_variants(tables, identity, self.findings)
            aliases = select(["id", "node"], identity.table, where="id <> node", order_by="element, vertex")
            engine.store("store_aliases", aliases, folder / ALIASES)
            matches = select(["claim", "key", "key_value_id AS hub"], identity.matches, order_by="key, claim, hub")
            engine.store("store_matches", matches, folder / MATCHES)
            if engine.store("store_duplicates", list_duplicates(tables, identity), folder / DUPLICATES):
                warn_of_duplicates(
                    tables, identity, engine.stored("duplicates_file", folder / DUPLICATES), self.findings
                )
        return identity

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
