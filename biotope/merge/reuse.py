"""Take from the last build the labels that nothing has touched since."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from biotope.core.files import share
from biotope.engine.base import Engine
from biotope.merge.dependencies import Dependencies
from biotope.merge.edge_claims import EdgeClaims
from biotope.model.catalog import CONFLICTS, Catalog, table_of
from biotope.model.merged import MergedLabel, MergedLabels
from biotope.model.schema import EdgeType, NodeType
from biotope.sql.query import select
from biotope.sql.quoting import one_of
from biotope.sql.relation import Relation

# Its suggested line follows from the slots of other labels too, so a label with this warning is always merged again.
_NOT_KEPT = "unranked_conflict"


@dataclass(frozen=True)
class LastGraph:
    """The last build's graph in `folder`, and how its labels were merged. If none was, the folder is not read."""

    folder: Path
    merged: MergedLabels

    def untouched_nodes(self, labels: Sequence[str], now: Dependencies, *, with_references: bool) -> set[str]:
        """The node labels that would be merged as before, though their stubs may differ.

        Without `with_references`, none that has any: their edges are about to be read.
        """
        same = {label for label in labels if _holds(self.merged.nodes.get(label), now.of_nodes(label))}
        allowed = same if with_references else set()
        return {label for label in same if allowed.issuperset(now.with_references(label))}

    def is_untouched(self, edges: EdgeClaims, now: Dependencies) -> bool:
        last = self.merged.edges.get(edges.type.label)
        return bool(last and _holds(last, now.of_edges(edges)) and last.aliases in ("", now.aliases))

    def take_nodes(self, label: str, folder: Path) -> NodeType:
        """Put a label's table into the new graph's `folder`, and return its type."""
        share(self.folder / table_of("nodes", label), folder / table_of("nodes", label))
        return self._types[0][label]

    def take_edges(self, label: str, folder: Path) -> EdgeType:
        for table in (table_of("edges", label), table_of("orphans", label)):
            share(self.folder / table, folder / table)
        return self._types[1][label]

    def conflicts(self, engine: Engine, taken: MergedLabels) -> Relation | None:
        """The stored conflicts of these labels, if they have any."""
        tests = [
            f"(target IS {target} AND {one_of('label', listed)})"
            for target, labels in (("NULL", taken.nodes), ("NOT NULL", taken.edges))
            if (listed := [label for label, merged in labels.items() if merged.has_conflicts])
        ]
        if not tests:
            return None
        stored = engine.stored("last_conflicts_file", self.folder / CONFLICTS)
        return engine.view("last_conflicts", select(["* EXCLUDE (_n)"], stored, where=" OR ".join(tests)))

    @cached_property
    def _types(self) -> tuple[dict[str, NodeType], dict[str, EdgeType]]:
        catalog = Catalog.read(self.folder)
        return {node.label: node for node in catalog.nodes}, {edge.label: edge for edge in catalog.edges}


def _holds(last: MergedLabel | None, digest: str) -> bool:
    return bool(last and last.digest == digest and all(each.code != _NOT_KEPT for each in last.warnings))
