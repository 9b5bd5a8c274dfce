"""A bounded sample of nodes, each with its neighbours and provenance."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest

from biotope.graph.captions import name_column
from biotope.graph.classes import entities_of
from biotope.graph.explain import edges_at, explain_nodes
from biotope.graph.provenance import Json
from biotope.graph.store import Store
from biotope.sql.query import select
from biotope.sql.quoting import literal

MOST_NODES = 2000
_MOST_VALUES = 40_000  # of the sampled nodes' properties, so that a wide label has fewer nodes
_LIMIT = 6


def sample(store: Store, notable: Sequence[str]) -> list[Json]:
    """Explain the `notable` ids, some nodes of every label, then their neighbours. A small graph comes whole.

    The labels take turns, so that the list can be cut anywhere. The same graph gives the same sample.
    """
    nodes = [node for node in store.catalog.nodes if node.count]
    widest = max((len(node.properties) for node in nodes), default=0)
    size = min(MOST_NODES, _MOST_VALUES // (widest + 1) + 1)
    drawn = [
        store.engine.row("sample", f"SELECT min_by(id, hash(id), {size}) FROM {store.nodes(node)}")[0] for node in nodes
    ]
    in_turns = [each for turn in zip_longest(*drawn) for each in turn if each is not None]
    seeds = list(dict.fromkeys([*notable, *in_turns[: size // 4]]))
    entities = {entity for node in nodes for entity in entities_of(store.catalog, node)}
    around = edges_at(store, entities, seeds, _LIMIT)
    near = [other for seed in seeds for side in around[seed] for other in side["nodes"]]
    names = _names(store, [*seeds, *near, *in_turns])
    chosen = [each for each in dict.fromkeys([*seeds, *near, *in_turns]) if each in names][:size]
    explained = {
        entry["id"]: entry
        for node in nodes
        if (ids := [each for each in chosen if names[each][0] == node.label])
        for entry in explain_nodes(store, node, ids, _LIMIT)
    }
    sides = [side for entry in explained.values() for side in entry["edges"]]
    names |= _names(store, [other for side in sides for other in side["nodes"]])
    for side in sides:
        side["nodes"] = [{"id": other, "name": names.get(other, (None, None))[1]} for other in side["nodes"]]
    return [explained[each] | {"name": names[each][1]} for each in chosen]


def _names(store: Store, ids: Sequence[str]) -> dict[str, tuple[str, str | None]]:
    """The label and name of each of the ids that is a node."""
    engine = store.engine
    names: dict[str, tuple[str, str | None]] = {}
    with engine.scope():
        listed = engine.table("listed", f"SELECT unnest(CAST({literal(sorted(set(ids)))} AS VARCHAR[])) AS id")
        for node in store.catalog.nodes:
            query = select(["id", name_column(node)], store.nodes(node), joins=[f"SEMI JOIN {listed} USING (id)"])
            names |= {node_id: (node.label, name) for node_id, name in engine.rows("names", query)}
    return names
