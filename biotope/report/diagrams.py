"""What the diagrams show: a graph's types, a node's neighbourhood, and the links between loaded tables."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from biotope.core.errors import counted
from biotope.explore.index import IndexedStore
from biotope.explore.neighbours import Direction, Group, neighbours, relations
from biotope.explore.nodes import Node
from biotope.model.catalog import Catalog
from biotope.report.layout import Arrow, Box, Diagram, laid_out

_MOST_TYPES, _MOST_PAIRS = 60, 120
_MOST_NAMED_PAIRS = 14  # with more pairs of types, tags on the arrows would make the diagram too large to read
_MOST_BOXES, _NEIGHBOURS_AT_FIRST, _NEIGHBOURS_ADDED = 250, 5, 15


class Link(NamedTuple):
    """An arrow between two types."""

    source: str
    target: str
    lines: list[str]
    kind: str = ""


def linked_types(types: Mapping[str, Box], links: Sequence[Link]) -> Diagram:
    """A box for each type and an arrow for each linked pair, which has a tag that names the links if there is room."""
    diagram = Diagram()
    numbers = {name: diagram.add(box) for name, box in list(types.items())[:_MOST_TYPES]}
    pairs = defaultdict(list)
    for link in links:
        if link.source in numbers and link.target in numbers:
            pairs[numbers[link.source], numbers[link.target]].append(link)
    drawn = list(pairs.items())[:_MOST_PAIRS]
    for (start, end), own in drawn:
        kind = max(link.kind for link in own)
        if len(pairs) <= _MOST_NAMED_PAIRS:
            tag = diagram.add(Box(f"tag {kind}".strip(), [line for link in own for line in link.lines]))
            diagram.arrows.append(Arrow(start, tag, "none", kind))
            start = tag
        diagram.arrows.append(Arrow(start, end, "forward", kind))
    if (shown := sum(len(own) for _, own in drawn)) < len(links) or len(numbers) < len(types):
        diagram.note = f"This shows {len(numbers)} of {len(types)} types and {shown} of {len(links)} links."
    elif len(pairs) > _MOST_NAMED_PAIRS:
        diagram.note = "The table below names the arrows."
    return laid_out(diagram)


def graph_types(catalog: Catalog) -> Diagram:
    links = [
        Link(*ends, [edge.label, _edge_count(edge.count, edge.orphans)], "orphaned" if edge.orphans else "")
        for edge in catalog.edges
        for ends in edge.ends
    ]
    links += [Link(*each.ends, [each.label, "no data yet"], "deferred") for each in catalog.deferred if each.ends]
    counts = {node.label: counted(node.count, "node") for node in catalog.nodes}
    labels = dict.fromkeys([*counts, *(end for link in links for end in link[:2]), *catalog.declared_entities])
    for node in catalog.nodes:
        parents = [ancestor for ancestor in node.ancestors if ancestor in labels]
        links += [Link(node.label, parent, ["is a"], "class") for parent in parents[:1]]
    types = {
        str(label): Box(
            "type" if label in counts else "type empty", [label, counts.get(label, "no nodes")], {"label": label}
        )
        for label in labels
    }
    return linked_types(types, links)


def _edge_count(count: int, orphans: int) -> str:
    return counted(count, "edge") + (f", {counted(orphans, 'orphan')}" if orphans else "")


@dataclass(frozen=True)
class Expansion:
    """A click in the picture: on a node, to draw its neighbours, or on one of its relations, to draw more of them."""

    id: str
    relation: str | None = None
    direction: Direction | None = None


class Neighbourhood:
    """A node with its edges in on the left and its edges out on the right. An opened neighbour spreads further out."""

    def __init__(self, store: IndexedStore, centre: Node, expansions: Sequence[Expansion]) -> None:
        self._store, self._centre, self._expansions = store, centre, list(expansions)
        self._diagram = Diagram()
        self._drawn: dict[str, tuple[Node, int, bool]] = {}  # each node, its box, and whether it is on the left
        self._edges: set[tuple[str, str, str]] = set()

    def diagram(self) -> Diagram:
        self._box_of(self._centre, on_left=False)
        for opened in dict.fromkeys([self._centre.id, *(each.id for each in self._expansions)]):
            if opened in self._drawn:
                node, box, _ = self._drawn[opened]
                self._diagram.boxes[box].subject["open"] = True
                for group in neighbours(self._store, node, limit=0).groups:
                    self._draw_group(node, group)
        return laid_out(self._diagram)

    def _box_of(self, node: Node, *, on_left: bool) -> int:
        if node.id not in self._drawn:
            box = Box("node centre" if node == self._centre else "node", [node.name or node.id], dict(vars(node)))
            self._drawn[node.id] = node, self._diagram.add(box), on_left
            box.width += 30  # for the button that opens it
        return self._drawn[node.id][1]

    def _draw_group(self, node: Node, group: Group) -> None:
        diagram, is_out, more = (
            self._diagram,
            group.direction == "out",
            Expansion(node.id, group.relation, group.direction),
        )
        wanted = _NEIGHBOURS_AT_FIRST + _NEIGHBOURS_ADDED * self._expansions.count(more)
        if len(diagram.boxes) + min(wanted, group.total) > _MOST_BOXES:
            diagram.note = "The picture is full. Open a node's own page to go on from there."
            wanted = max(0, _MOST_BOXES - len(diagram.boxes))
        page = neighbours(self._store, node, relation=group.relation, direction=group.direction, limit=wanted).results
        others = {(node.id, group.relation, each.id)[:: 1 if is_out else -1]: each for each in page}
        if not (new := [each for edge, each in others.items() if edge not in self._edges]):
            return
        self._edges.update((source, relation, target) for source, relation, target in others)
        _, own_box, on_left = self._drawn[node.id]
        on_left = not is_out if node == self._centre else on_left

        is_symmetric = relations(self._store.catalog, [group.relation])[0].symmetric

        def join(inner: int, outer: int, *, has_head: bool) -> None:
            start, end = (outer, inner) if on_left else (inner, outer)
            diagram.arrows.append(
                Arrow(
                    start, end, "none" if is_symmetric or not has_head else "back" if is_out == on_left else "forward"
                )
            )

        tag = diagram.add(Box("tag", [group.relation, counted(group.total, "edge")]))
        join(own_box, tag, has_head=not is_out)
        for each in new:
            join(tag, self._box_of(Node(each.id, each.label, each.name), on_left=on_left), has_head=is_out)
        if group.total > len(page):
            join(tag, diagram.add(Box("more", [f"{group.total - len(page):,} more"], vars(more))), has_head=False)
