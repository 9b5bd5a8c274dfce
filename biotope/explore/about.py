"""What every page needs to know of a graph. All of it comes from the catalog."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from biotope.core.errors import Finding
from biotope.explore.terms import searches_all_values
from biotope.graph.confinement import view_names
from biotope.model.catalog import Catalog
from biotope.model.identity import REASONS
from biotope.model.prefixes import PrefixMap
from biotope.model.schema import EdgeType, NodeType


@dataclass(frozen=True)
class Label:
    label: str
    count: int
    view: str  # its name in SQL
    columns: dict[str, str]  # of that view, with their types


@dataclass(frozen=True)
class About:
    name: str
    purpose: str
    nodes: list[Label]
    edges: list[Label]
    symmetric: list[str]  # the relations whose edges have no direction
    uris: dict[str, str]  # for each prefix of ids, the start of its publisher's addresses
    refusals: dict[str, str]  # for each reason to refuse a link, a sentence with the report's columns in braces
    searches_all_values: bool
    warnings: list[str]


def about(catalog: Catalog, warnings: Iterable[Finding] = ()) -> About:
    views = iter(view_names(catalog))

    def described(kind: NodeType | EdgeType, *ends: str) -> Label:
        columns = dict.fromkeys(ends, "text") | {prop.column: str(prop.type) for prop in kind.properties}
        return Label(kind.label, kind.count, next(views), columns)

    return About(
        catalog.name,
        catalog.purpose,
        [described(node, "id") for node in catalog.nodes],
        [described(edge, "source", "target") for edge in catalog.edges],
        [edge.label for edge in catalog.edges if edge.symmetric],
        PrefixMap(catalog.prefixes).uris,
        dict(REASONS),
        searches_all_values(catalog),
        [str(warning) for warning in warnings],
    )
