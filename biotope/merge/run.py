"""Merge stored claims, and store the graph beside them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from biotope.core.errors import Findings, counted
from biotope.engine.base import Engine
from biotope.merge.checks.over_merging import duplicates, warn_of_duplicates
from biotope.merge.checks.prefix_variants import warn_of_prefix_variants
from biotope.merge.checks.unranked_conflicts import Judge, count_conflicts
from biotope.merge.edges import Edges, add_stubs, merge_edges, relation_claims
from biotope.merge.identity.identify import Identity, identify
from biotope.merge.nodes import merge_nodes, reference_claims
from biotope.model.catalog import ALIASES, CONFLICTS, DUPLICATES, MATCHES, table_of
from biotope.model.claim_tables import ClaimTables, no_rows
from biotope.model.claims import Claims
from biotope.model.schema import EdgeType, NodeType, OnConflict, Orphans
from biotope.rules.labels import Labels
from biotope.rules.read import Rules
from biotope.sql.quoting import union_all

_CONFLICT_COLUMNS = {
    **dict.fromkeys(("label", "id", "target", "property"), "VARCHAR"),
    "claim": "BIGINT",
    "value": "VARCHAR",
    "winner": "BIGINT",
    "winning_value": "VARCHAR",
    "_file": "INTEGER",
    "_row": "BIGINT",
}


@dataclass(frozen=True)
class Written:
    nodes: tuple[NodeType, ...]
    edges: tuple[EdgeType, ...]
    conflicts: int
    stubs: dict[str, int]


@dataclass(frozen=True)
class GraphWriter:
    """What the data gets wrong goes to `findings`, so that one run shows all of it."""

    engine: Engine
    folder: Path
    orphans: Orphans
    on_conflict: OnConflict
    findings: Findings

    def write(self, slots: Sequence[Claims], labels: Labels, rules: Rules) -> Written:
        engine = self.engine
        claimed = ClaimTables(engine, self.folder, slots)
        judge = Judge(engine, rules.priorities, self.on_conflict, self.findings)
        identity = identify(claimed, labels.entities, rules, self.findings)
        warn_of_prefix_variants(claimed, identity, self.findings)
        self._write_identities(claimed, identity)
        nodes = [merge_nodes(claimed, identity, label, labels, judge) for label in labels.entities]
        wanted = [relation_claims(claimed, label, labels, judge) for label in labels.relations]
        wanted += reference_claims(nodes, labels)
        identity, stubs = add_stubs(engine, identity, wanted) if self.orphans == "stub" else (identity, {})

        node_types, edge_types = [], []
        conflicts = [each.conflicts for each in nodes]
        for each in nodes:
            table = self.folder / table_of("nodes", each.type.label)
            count = engine.store(f"store_{each.type.label}", each.written(identity), table)
            node_types.append(replace(each.type, count=count))
        for claims in wanted:
            edges = merge_edges(engine, identity, claims, judge)
            edge_types.append(self._write_edges(edges))
            conflicts.append(edges.conflicts)
        count = self._write_conflicts([table for table in conflicts if table], slots, node_types, edge_types)
        return Written(tuple(node_types), tuple(edge_types), count, stubs)

    def _write_identities(self, claimed: ClaimTables, identity: Identity) -> None:
        engine, table = self.engine, identity.table
        aliases = f"SELECT id, node FROM {table} WHERE id <> node ORDER BY element, claim"
        engine.store("store_aliases", aliases, self.folder / ALIASES)
        matches = f"SELECT claim, key, hub FROM ({identity.matches}) ORDER BY key, claim, hub"
        engine.store("store_matches", matches, self.folder / MATCHES)
        if engine.store("store_duplicates", duplicates(claimed, identity), self.folder / DUPLICATES):
            warn_of_duplicates(claimed, identity, engine.stored("duplicates", self.folder / DUPLICATES), self.findings)
        engine.drop(*identity.steps)

    def _write_edges(self, edges: Edges) -> EdgeType:
        engine, label = self.engine, edges.type.label
        written = edges.written(with_orphans=self.orphans == "keep")
        count = engine.store(f"store_{label}", written, self.folder / table_of("edges", label))
        orphans = engine.store(f"store_{label}_orphans", edges.orphans(), self.folder / table_of("orphans", label))
        engine.drop(edges.table)
        if orphans:
            self._report_orphans(label, orphans)
        return replace(edges.type, count=count, orphans=orphans)

    def _report_orphans(self, label: str, count: int) -> None:
        table = self.engine.stored(f"orphans_{label}", self.folder / table_of("orphans", label))
        first = f"SELECT source, target, _no_source FROM {table} ORDER BY _n LIMIT 1"
        source, target, no_source = self.engine.row(f"orphans_{label}_example", first)
        found = (
            f"{label} has {counted(count, 'orphan')}, such as {source!r:.80} -> {target!r:.80},"
            f" whose {'source' if no_source else 'target'} is no node of the declared entity."
        )
        if self.orphans == "fail":
            self.findings.error(f"{found} Build without `--orphans fail`, and `biotope view` gives the likely cause.")
        else:
            fate = "written" if self.orphans == "keep" else "set aside"
            self.findings.warn(f"{found} Orphans are {fate}. See reports/orphans.csv.")

    def _write_conflicts(
        self, tables: Sequence[str], slots: Sequence[Claims], nodes: Sequence[NodeType], edges: Sequence[EdgeType]
    ) -> int:
        if self.findings.errors:
            return 0  # nothing was settled, and no report is written
        rows = union_all(f"SELECT * FROM {table}" for table in tables)
        query = f"SELECT {', '.join(_CONFLICT_COLUMNS)} FROM ({rows}) ORDER BY _element, property, claim"
        if not self.engine.store(
            "store_conflicts", query if rows else no_rows(**_CONFLICT_COLUMNS), self.folder / CONFLICTS
        ):
            return 0
        properties = {node.label: node.properties + node.references for node in nodes}
        properties |= {edge.label: edge.properties for edge in edges}
        ranked = {label: [found.name for found in each if found.ranking] for label, each in properties.items()}
        return count_conflicts(
            self.engine, self.engine.stored("conflicts", self.folder / CONFLICTS), slots, ranked, self.findings
        )
