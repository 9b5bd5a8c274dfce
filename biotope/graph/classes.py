"""Which labels may stand for which entities, as far as the catalog tells."""

from __future__ import annotations

from biotope.graph.catalog import Catalog
from biotope.graph.store import Store
from biotope.merge.claimed import no_rows
from biotope.merge.schema import NodeType
from biotope.sql import literal, union_all


def entities_of(catalog: Catalog, node: NodeType) -> set[str]:
    """The entities that a node of this label may be: its own, their ancestors, and those aligned to any of these."""
    ancestors = {each.label: each.ancestors for each in catalog.nodes}
    found: set[str] = set()
    pending = [node.label]
    while pending:
        if (entity := pending.pop()) not in found:
            found.add(entity)
            pending += ancestors.get(entity, ())
            pending += [key.aligns[1] for key in catalog.keys if key.aligns and key.aligns[0] == entity]
    return found


def labels_of(catalog: Catalog, entity: str) -> list[str]:
    """The labels of the nodes that may stand at an end which is declared as `entity`."""
    return [node.label for node in catalog.nodes if entity in entities_of(catalog, node)]


def all_nodes(store: Store) -> str:
    """A query of every node's `id` and `label`."""
    selects = (f"SELECT id, {literal(node.label)} AS label FROM {store.nodes(node)}" for node in store.catalog.nodes)
    return union_all(selects) or no_rows(id="VARCHAR", label="VARCHAR")


def all_edges(store: Store) -> str:
    """A query of every written edge's `source`, `target` and `label`."""
    selects = (
        f"SELECT source, target, {literal(edge.label)} AS label FROM {store.edges(edge)}"
        for edge in store.catalog.edges
    )
    return union_all(selects) or no_rows(source="VARCHAR", target="VARCHAR", label="VARCHAR")
