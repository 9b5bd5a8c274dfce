"""What the build cache remembers of each merged label."""

from __future__ import annotations

from dataclasses import dataclass, field

from biotope.core.errors import Finding


@dataclass(frozen=True)
class MergedLabel:
    """How one label's nodes or edges were merged. Their tables and their type are in the stored graph."""

    digest: str  # of all that the merge depended on: see `merge.dependencies`
    warnings: tuple[Finding, ...] = ()
    has_conflicts: bool = False
    stubs: str = ""  # of nodes: a checksum of their stubs
    reference_edges: tuple[str, ...] = ()  # of nodes: the labels of the edges that their references make
    aliases: str = ""  # of edges with orphans: a digest of all merged ids, since an orphan's end follows any of them


@dataclass(frozen=True)
class MergedLabels:
    nodes: dict[str, MergedLabel] = field(default_factory=dict)
    edges: dict[str, MergedLabel] = field(default_factory=dict)
