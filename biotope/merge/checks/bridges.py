"""Find the edges of a connected graph whose removal splits it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

Vertex = TypeVar("Vertex", bound=Hashable)


def bridges(
    edges: Iterable[tuple[Vertex, Vertex]], weight: Callable[[Vertex], int]
) -> Iterator[tuple[Vertex, Vertex, int]]:
    """Each edge without which the graph falls in two, as (near, far, the weight of the part that holds far).

    One depth-first search finds them all: an edge is a bridge if nothing below it reaches back to above it.
    """
    neighbours: dict[Vertex, dict[Vertex, None]] = {}
    for a, b in edges:
        neighbours.setdefault(a, {})[b] = None
        neighbours.setdefault(b, {})[a] = None
    if not neighbours:
        return
    start = next(iter(neighbours))
    depth, reach, below = {start: 0}, {start: 0}, {start: weight(start)}
    path = [(start, iter(neighbours[start]))]
    while path:
        vertex, unvisited = path[-1]
        for other in unvisited:
            if other not in depth:
                depth[other] = reach[other] = len(path)
                below[other] = weight(other)
                path.append((other, iter(neighbours[other])))
                break
            if depth[other] != depth[vertex] - 1:
                reach[vertex] = min(reach[vertex], depth[other])
        else:
            path.pop()
            if path:
                parent = path[-1][0]
                reach[parent] = min(reach[parent], reach[vertex])
                below[parent] += below[vertex]
                if reach[vertex] == depth[vertex]:
                    yield parent, vertex, below[vertex]
