"""A shortest path between two nodes, along edges in either direction."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from biotope.explore.index import OTHER_END, IndexedStore
from biotope.explore.neighbours import OWN_END, Direction
from biotope.explore.nodes import Node, nodes_by_id
from biotope.model.schema import EdgeType
from biotope.sql.query import select, subquery
from biotope.sql.quoting import literal, union_all
from biotope.sql.relation import Relation

MOST_STEPS = 20


@dataclass(frozen=True)
class Step(Node):
    """A node on a path, and the edge that leads to it. With the direction `in`, that edge points back."""

    relation: str
    direction: Direction


def shortest_path(store: IndexedStore, source: Node, target: Node, edges: Sequence[EdgeType]) -> list[Step] | None:
    """The steps from `source` to `target`, or None if that takes more than MOST_STEPS. It is always the same path.

    The search spreads from both nodes, a ring of neighbours at a time, on the side whose last ring is smaller.
    """
    if source.id == target.id:
        return []
    engine = store.engine
    with engine.scope():
        rings = [
            [engine.table(f"ring_{n}", f"SELECT {literal(end.id)} AS id")] for n, end in enumerate((source, target))
        ]
        sizes = [1, 1]
        for step in range(MOST_STEPS if edges else 0):
            side = int(sizes[1] < sizes[0])
            rings[side].append(engine.table(f"ring_{side}_{step}", _next_ring(store, rings[side], edges)))
            sizes[side] = engine.row("ring_size", f"SELECT count(*) FROM {rings[side][-1]}")[0]
            if not sizes[side]:
                return None
            shared = f"SELECT min(id) FROM {rings[0][-1]} SEMI JOIN {rings[1][-1]} USING (id)"
            if (middle := engine.row("meeting", shared)[0]) is not None:
                return _steps(store, rings, middle)
    return None


def _next_ring(store: IndexedStore, rings: Sequence[Relation], edges: Sequence[EdgeType]) -> str:
    """The new neighbours of the last ring, each with the least edge that reaches it. None can be in an earlier ring."""
    reached = union_all(
        select(
            [f"{OTHER_END[end]} AS id", f"({end}, {literal(edge.label)}, {literal(direction)}) AS way"],
            store.side(edge, end).edges,
            where=f"{end} IN (SELECT id FROM {rings[-1]})",
        )
        for edge in edges
        for direction, end in OWN_END.items()
    )
    joins = [f"ANTI JOIN {ring} USING (id)" for ring in rings[-2:]]
    return select(["id", "min(way) AS way"], subquery(reached), joins=joins, group_by="id")


def _steps(store: IndexedStore, rings: Sequence[Sequence[Relation]], middle: str) -> list[Step]:
    """Walk from where the two searches met back to each one's start."""
    hops: list[tuple[str, str, Direction]] = []
    for side, own in enumerate(rings):
        here = middle
        for ring in reversed(own[1:]):
            (way,) = store.engine.row("way", f"SELECT way FROM {ring} WHERE id = {literal(here)}")
            before, relation, direction = way
            if side == 0:
                hops.insert(0, (here, relation, direction))
            else:
                hops.append((before, relation, "in" if direction == "out" else "out"))
            here = before
    nodes = nodes_by_id(store, (hop[0] for hop in hops))
    return [Step(**vars(nodes.get(id, Node(id, None, None))), relation=r, direction=d) for id, r, d in hops]
