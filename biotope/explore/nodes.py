"""Nodes as people see them: an id, a label and a name."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from biotope.core.errors import BiotopeError
from biotope.graph.captions import name_column
from biotope.graph.explain import kept_id
from biotope.graph.store import Store
from biotope.sql.query import no_rows, select, subquery
from biotope.sql.quoting import literal, one_of, union_all


@dataclass(frozen=True)
class Node:
    id: str
    label: str | None  # None for the missing end of an orphan that was kept
    name: str | None


def named_nodes(store: Store, where: str = "") -> str:
    """SQL that can follow FROM: the `id`, `label` and `name` of every node."""
    each = (
        select(
            ["id", f"{literal(node.label)} AS label", f"{name_column(node)} AS name"], store.nodes(node), where=where
        )
        for node in store.catalog.nodes
    )
    return subquery(union_all(each) or no_rows(id="VARCHAR", label="VARCHAR", name="VARCHAR"))


def nodes_by_id(store: Store, ids: Iterable[str]) -> dict[str, Node]:
    """Those of the ids that nodes kept."""
    rows = store.engine.rows("names", f"FROM {named_nodes(store, one_of('id', set(ids)))}")
    return {row[0]: Node(*row) for row in rows}


def find_node(store: Store, given: str) -> Node:
    """The node that has an id, whether it kept that id or not."""
    for node in nodes_by_id(store, [kept_id(store, given)]).values():
        return node
    raise BiotopeError(f"no node has the id {given!r}.", code="unknown_node", id=given)


def nodes_of_label(store: Store, label: str, offset: int, limit: int) -> list[Node]:
    """A page of one label's nodes, in the order of the store."""
    query = f"FROM {named_nodes(store)} WHERE label = {literal(label)} LIMIT {limit} OFFSET {offset}"
    return [Node(*row) for row in store.engine.rows("nodes_of_label", query)]
