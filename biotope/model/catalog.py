"""The format of the stored graph: `graph.json`, which describes the Parquet tables beside it.

    nodes/<label>.parquet      id, properties
    edges/<label>.parquet      source, target, properties
    orphans/<label>.parquet    source, target, properties, _claim, _no_source, _no_target
    claims/*.parquet           one for each slot, named by `Claims.table`, and those that `Claims.shared` names
    aliases.parquet            id, node: the ids that nodes gave up when keys, links or curation merged them
    matches.parquet            claim, key, hub: claims with the same key and hub hold the same key value
    conflicts.parquet          label, id, target, property, claim, value, winner, winning_value, _file, _row
    duplicates.parquet         node, source, id, claim: the ids of a source that has several in one node
    refused.parquet            links and key matches that were refused, if any: see `model.identity`
    dropped.parquet            id, decision: the ids of the nodes that curation drops, if any

In `conflicts`, `id` is a node's id or an edge's source, `claim` and `winner` are claim numbers, and values are
text. A table is one file, or a folder of parts.

A large label whose claims need no merging is not stored again: its table is a second name of the table of claims. So
read a label's table by `columns_of`, since it may have other columns too.
"""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from biotope.core.errors import BiotopeError, Finding, Place
from biotope.model.claims import Claims
from biotope.model.identity import IdentityRecord
from biotope.model.prefixes import Prefix
from biotope.model.schema import EdgeType, Key, NodeType, Orphans
from biotope.sql.quoting import quote

if TYPE_CHECKING:
    from pydantic import TypeAdapter

FORMAT_VERSION = 3
CATALOG = "graph.json"
ALIASES, MATCHES = "aliases.parquet", "matches.parquet"
CONFLICTS, DUPLICATES = "conflicts.parquet", "duplicates.parquet"


class NewerFormatError(BiotopeError):
    """A later release stored the graph."""


def table_of(folder: Literal["nodes", "edges", "orphans"], label: str) -> str:
    return f"{folder}/{label}.parquet"


def columns_of(kind: NodeType | EdgeType) -> list[str]:
    """The quoted columns of a label's nodes or edges."""
    ids = ["id"] if isinstance(kind, NodeType) else ["source", "target"]
    return [*ids, *(quote(prop.column) for prop in kind.properties)]


@dataclass(frozen=True)
class Deferred:
    """A relation that a mapping declares with `deferred: true`, and that gives no edges yet."""

    label: str
    term: str
    ends: tuple[str, str] | None
    place: Place


@dataclass(frozen=True)
class Catalog:
    """The content of `graph.json`: the labels, their properties and counts, and where the claims came from."""

    name: str
    purpose: str
    declared_entities: tuple[str, ...]  # from project.yaml, as slot names
    declared_relations: tuple[str, ...]
    nodes: tuple[NodeType, ...]
    edges: tuple[EdgeType, ...]
    deferred: tuple[Deferred, ...]
    claims: tuple[Claims, ...]  # in the order of their numbers; those of derived relations come last
    keys: tuple[Key, ...]  # what `matches.key` counts
    orphans: Orphans
    conflicts: int
    stubs: dict[str, int] = field(default_factory=dict)  # nodes that `--orphans stub` added, by label
    warnings: tuple[Finding, ...] = ()
    identity: IdentityRecord = field(default_factory=IdentityRecord)
    links: tuple[Claims, ...] = ()  # the slots of links, numbered after the mappings' other slots
    prefixes: tuple[Prefix, ...] = ()  # for `PrefixMap`
    vocabulary: dict[str, str] = field(default_factory=dict)  # each label's CURIE in the project's LinkML schema

    @cached_property
    def slots(self) -> dict[int, Claims]:
        """The slots of claims and of links, by their numbers."""
        return {claims.slot: claims for claims in (*self.claims, *self.links)}

    @property
    def types(self) -> tuple[NodeType | EdgeType, ...]:
        """The node types, then the edge types."""
        return (*self.nodes, *self.edges)

    @property
    def metrics(self) -> dict[str, Any]:
        """The content of `build_metrics.json`."""
        orphaned = sum(edge.orphans for edge in self.edges)
        total = sum(edge.count for edge in self.edges) + (0 if self.orphans == "keep" else orphaned)
        of_nodes, of_edges = [c for c in self.claims if not c.ends], [c for c in self.claims if c.ends]
        return {
            "orphaned_count": orphaned,
            "total_edges": total,
            "importable_edges": total - orphaned,
            "by_relationship": {edge.label: edge.orphans for edge in self.edges if edge.orphans},
            "compile_drops": {
                "emitted_nodes": sum(claims.count for claims in of_nodes),
                "emitted_edges": sum(claims.count for claims in of_edges),
                "dropped_nodes_non_scalar": sum(claims.dropped for claims in of_nodes),
                "dropped_edges_non_scalar": sum(claims.dropped for claims in of_edges),
                "deferred_relations": len(self.deferred),
            },
            "nodes": {node.label: node.count for node in self.nodes if node.count},
            "edges": {edge.label: edge.count for edge in self.edges if edge.count},
            "conflicts": self.conflicts,
        }

    def write(self, folder: Path) -> None:
        (folder / CATALOG).write_text(json.dumps({"format_version": FORMAT_VERSION, **asdict(self)}, indent=1), "utf-8")

    @staticmethod
    def read(folder: Path) -> Catalog:
        place = Place(str(folder / CATALOG))
        try:
            content = json.loads((folder / CATALOG).read_bytes())
            if (version := content["format_version"]) > FORMAT_VERSION:
                raise NewerFormatError(
                    f"the graph has format version {version}, and this biotope reads up to version {FORMAT_VERSION}."
                    " Upgrade biotope, or replace the graph with `biotope build --force`.",
                    place,
                    code="newer_format",
                    version=version,
                    supported=FORMAT_VERSION,
                )
            return _parser().validate_python(content)
        except (ValueError, KeyError, TypeError) as error:
            raise BiotopeError(
                "the stored graph is damaged. Run `biotope build --force`.", place, code="damaged_graph"
            ) from error


@cache
def _parser() -> TypeAdapter[Catalog]:
    from pydantic import TypeAdapter

    return TypeAdapter(Catalog)
