"""The edges at a node, with the node at each one's other end."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from biotope.core.errors import UsageError, nearest
from biotope.explore.index import OTHER_END, IndexedStore
from biotope.explore.nodes import Node
from biotope.explore.terms import folded
from biotope.graph.classes import entities_of
from biotope.graph.provenance import as_json, parsed
from biotope.model.catalog import Catalog
from biotope.model.schema import EdgeType
from biotope.sql.query import select
from biotope.sql.quoting import literal, quote, union_all

Direction = Literal["out", "in"]
OWN_END: dict[Direction, str] = {"out": "source", "in": "target"}


@dataclass(frozen=True)
class Neighbour(Node):
    """One edge. Parallel edges give the same node several times."""

    relation: str
    direction: Direction
    properties: dict[str, Any]  # the edge's, without those that are null


@dataclass(frozen=True)
class Group:
    relation: str
    direction: Direction
    total: int


@dataclass(frozen=True)
class Neighbours:
    node: Node
    total: int
    groups: list[Group]
    results: list[Neighbour]


def neighbours(
    store: IndexedStore,
    node: Node,
    *,
    relation: str | None = None,
    direction: Direction | None = None,
    text: str = "",
    offset: int = 0,
    limit: int,
) -> Neighbours:
    """A page of a node's edges, by relation, direction and the other node's name. `text` is sought in name and id."""
    sides = [
        (edge, way)
        for edge in relations(store.catalog, [relation] if relation else [])
        for way in OWN_END
        if direction in (None, way) and _may_touch(store.catalog, edge, way, node)
    ]
    counts = union_all(
        f"SELECT {number}, count(*) FROM {_edges_at(store, node, *side, text)}" for number, side in enumerate(sides)
    )
    totals = dict(store.engine.rows("neighbour_counts", counts)) if sides else {}
    groups, results = [], list[Neighbour]()
    for number, (edge, way) in enumerate(sides):
        if totals[number]:
            groups.append(Group(edge.label, way, totals[number]))
        if offset < totals[number] and len(results) < limit:
            results += _page(store, node, edge, way, text, offset, limit - len(results))
        offset = max(0, offset - totals[number])
    return Neighbours(node, sum(totals.values()), groups, results)


def relations(catalog: Catalog, labels: list[str]) -> list[EdgeType]:
    """The edge types of these labels, or all if none is named."""
    known = [edge.label for edge in catalog.edges]
    for label in labels:
        if label not in known:
            message = f"the graph has no edge label '{label}'. {nearest(label, known)}"
            raise UsageError(message, code="unknown_label", label=label, known=known)
    return [edge for edge in catalog.edges if not labels or edge.label in labels]


def is_listed(edge: EdgeType, direction: Direction) -> str:
    """SQL for whether an edge is listed in this direction. A symmetric relation's self-loop is listed once, as out."""
    return "source <> target" if edge.symmetric and direction == "in" else "TRUE"


def _may_touch(catalog: Catalog, edge: EdgeType, direction: Direction, node: Node) -> bool:
    entities = {entity for kind in catalog.nodes if kind.label == node.label for entity in entities_of(catalog, kind)}
    is_declared = not edge.ends or any(ends[direction == "in"] in entities for ends in edge.ends)
    return is_declared or bool(edge.orphans and catalog.orphans == "keep")


def _edges_at(store: IndexedStore, node: Node, edge: EdgeType, direction: Direction, text: str) -> str:
    end = OWN_END[direction]
    side = store.side(edge, end)
    shown = f"concat_ws(' ', {side.other_name}, {OTHER_END[end]})"
    words = [f"contains({folded(shown)}, {folded(literal(word))})" for word in text.split()]
    return f"{side.edges} WHERE {' AND '.join([f'{end} = {literal(node.id)}', is_listed(edge, direction), *words])}"


def _page(
    store: IndexedStore, node: Node, edge: EdgeType, direction: Direction, text: str, offset: int, limit: int
) -> list[Neighbour]:
    side = store.side(edge, OWN_END[direction])
    page = f"(FROM {_edges_at(store, node, edge, direction, text)} LIMIT {limit} OFFSET {offset})"
    columns = [OTHER_END[OWN_END[direction]], side.other_label, side.other_name]
    columns += [as_json(quote(prop.column)) for prop in edge.properties]
    results = []
    for other, label, name, *cells in store.engine.rows("neighbours", select(columns, page)):
        values = zip(edge.properties, map(parsed, cells), strict=True)
        filled = {prop.name: value for prop, value in values if value is not None}
        results.append(Neighbour(other, label, name, edge.label, direction, filled))
    return results
