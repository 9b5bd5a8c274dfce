"""Merge and store each label's nodes or edges, or take them from the last build."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from biotope.core.errors import Findings
from biotope.core.files import share
from biotope.merge.checks.unranked_conflicts import ConflictChecker
from biotope.merge.corrections import CuratedNode
from biotope.merge.dependencies import Dependencies
from biotope.merge.edge_claims import EdgeClaims, reference_claims
from biotope.merge.edges import merge_edges, with_ends_followed_together
from biotope.merge.identity.identify import Identity
from biotope.merge.nodes import MergedNodes, merge_nodes
from biotope.merge.orphans import report_orphans
from biotope.merge.reuse import LastGraph
from biotope.merge.self_loops import warn_of_self_loops
from biotope.merge.stubs import Stubs
from biotope.model.catalog import table_of
from biotope.model.claim_tables import ClaimTables, subject_of
from biotope.model.merged import MergedLabel, MergedLabels
from biotope.model.schema import EdgeType, NodeType, Orphans
from biotope.rules.labels import Labels
from biotope.sql.query import select
from biotope.sql.relation import Relation


@dataclass
class LabelMerger:
    """Call its methods in their order. Warnings go to the checker's findings, in the same order whatever is taken."""

    tables: ClaimTables
    labels: Labels
    checker: ConflictChecker
    curated: Mapping[str, CuratedNode]
    dependencies: Dependencies
    last: LastGraph
    folder: Path
    orphans: Orphans
    merged: MergedLabels = field(default_factory=MergedLabels)
    _nodes: dict[str, MergedNodes] = field(default_factory=dict)  # those merged in this build
    _conflicts: list[Relation] = field(default_factory=list)
    _taken: MergedLabels = field(default_factory=MergedLabels)

    @property
    def _reads_all_edges(self) -> bool:
        """Stubs are found, and drops counted, in the claims of untouched edges too."""
        return self.orphans == "stub" or self.dependencies.has_drops

    def must_read(self, relation: EdgeClaims) -> bool:
        return self._reads_all_edges or not self.last.is_untouched(relation, self.dependencies)

    def merge_nodes(self, identity: Identity) -> list[MergedNodes]:
        """Merge the node labels that were touched, and return them."""
        entities = self.labels.entities
        untouched = self.last.untouched_nodes(entities, self.dependencies, with_references=not self._reads_all_edges)
        for label in entities:
            merged = self.last.merged.nodes[label] if label in untouched else self._merge_nodes(identity, label)
            self.merged.nodes[label] = self._reported(merged)
        return list(self._nodes.values())

    def write_nodes(self, identity: Identity, stubs: Stubs | None) -> tuple[NodeType, ...]:
        engine, types = self.tables.engine, []
        if stubs:
            self.dependencies.count_in(stubs)
        for label in self.labels.entities:
            checksum = self.dependencies.of_stubs(label)
            if label not in self._nodes:
                if self.merged.nodes[label].stubs == checksum:
                    self._taken.nodes[label] = self.merged.nodes[label]
                    types.append(self.last.take_nodes(label, self.folder))
                    continue
                self._merge_nodes(identity, label)
            self.merged.nodes[label], nodes = replace(self.merged.nodes[label], stubs=checksum), self._nodes[label]
            with engine.about(subject_of(label, nodes.slots)):
                own_stubs = stubs.labelled(label) if stubs else None
                same_as_table, path = None if own_stubs else nodes.same_as_table, self.folder / table_of("nodes", label)
                count = self._store(label, nodes.stored_rows(own_stubs), same_as_table, path)
            types.append(replace(nodes.type, count=count))
        return tuple(types)

    def write_edges(self, identity: Identity, edges: Sequence[EdgeClaims]) -> tuple[EdgeType, ...]:
        """`edges` are the relations that must be read, and the references of merged nodes. All others are taken."""
        touched = [each for each in edges if each.type.reference or not self.last.is_untouched(each, self.dependencies)]
        followed = with_ends_followed_together(self.tables.engine, identity, touched)
        to_merge, types = {claims.type.label: claims for claims in followed}, []
        references = [edge for label in self.labels.entities for edge in self.merged.nodes[label].reference_edges]
        for label in dict.fromkeys([*self.labels.relations, *references]):
            if label in to_merge:
                types.append(self._merge_edges(identity, to_merge[label]))
            else:
                self._taken.edges[label] = self.merged.edges[label] = self._reported(self.last.merged.edges[label])
                types.append(self.last.take_edges(label, self.folder))
        return tuple(types)

    def conflicts(self) -> list[Relation]:
        return [*self._conflicts, *filter(None, [self.last.conflicts(self.tables.engine, self._taken)])]

    def _store(self, label: str, rows: str, same_as_table: str | None, path: Path) -> int:
        """Store a label's rows and count them. A table of claims that holds just these gets `path` as a second name."""
        engine = self.tables.engine
        if not same_as_table:
            return engine.store(f"store_{label}", rows, path)
        share(self.folder / same_as_table, path)
        with engine.scope():
            return int(engine.row(f"{label}_count", select(["count(*)"], engine.stored(f"{label}_file", path)))[0])

    def _reported(self, merged: MergedLabel) -> MergedLabel:
        self.checker.findings.extend(merged.warnings)
        return merged

    def _merge_nodes(self, identity: Identity, label: str) -> MergedLabel:
        checker = replace(self.checker, findings=Findings())
        nodes = self._nodes[label] = merge_nodes(self.tables, identity, label, self.labels, checker, self.curated)
        self._conflicts += filter(None, [nodes.conflicts])
        return MergedLabel(
            self.dependencies.of_nodes(label),
            tuple(checker.findings),
            has_conflicts=bool(nodes.conflicts),
            reference_edges=tuple(edges.type.label for edges in reference_claims([nodes], self.labels)),
        )

    def _merge_edges(self, identity: Identity, claims: EdgeClaims) -> EdgeType:
        """Merge and store one label's edges. Returns their type with its counts."""
        engine, label, findings = self.tables.engine, claims.type.label, Findings()
        edges_path, orphans_path = self.folder / table_of("edges", label), self.folder / table_of("orphans", label)
        with engine.scope() as scope, engine.about(subject_of(label, claims.slots)):
            edges = merge_edges(engine, identity, claims, replace(self.checker, findings=findings))
            orphans = engine.store(f"store_{label}_orphans", edges.stored_orphans(), orphans_path)
            rows = edges.stored_rows(with_orphans=self.orphans == "keep")
            count = self._store(label, rows, None if orphans else edges.same_as_table, edges_path)
            warn_of_self_loops(engine, identity, claims, edges_path, findings)
            if orphans:
                report_orphans(engine, label, orphans_path, orphans, self.orphans, findings)
            if edges.conflicts:
                self._conflicts.append(scope.keep(edges.conflicts))
        digest, aliases = self.dependencies.of_edges(claims), self.dependencies.aliases if orphans else ""
        merged = MergedLabel(digest, tuple(findings), bool(edges.conflicts), aliases=aliases)
        self.merged.edges[label] = self._reported(merged)
        return replace(claims.type, count=count, orphans=orphans)
