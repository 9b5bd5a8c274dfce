"""CSV files for a spreadsheet, in which no value runs as a formula: a list's matches, its nodes, their neighbours."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from biotope.explore.index import OTHER_END
from biotope.explore.neighbours import OWN_END, Direction, is_listed
from biotope.explore.nodes import named_nodes
from biotope.explore.resolve import Resolutions
from biotope.graph.provenance import as_json
from biotope.graph.store import Store
from biotope.model.schema import EdgeType, NodeType
from biotope.sql.query import constant_rows, no_rows, select, subquery
from biotope.sql.quoting import distinct_names, literal, quote, spreadsheet_text
from biotope.sql.relation import Relation

_MATCH_COLUMNS = ("input", "status", "id", "label", "name", "matched")
_NEIGHBOUR_COLUMNS = ("id", "name", "relation", "direction", "neighbour", "neighbour_label", "neighbour_name")
_POSITION = quote("position in the list")


def write_csv(store: Store, query: str, path: Path) -> int:
    """Write a query's rows in its order, and count them."""
    names = [name for name, _ in store.engine.columns(query)]
    headers = store.engine.row("headers", "SELECT " + ", ".join(spreadsheet_text(literal(name)) for name in names))
    cells = (f"{spreadsheet_text(f'CAST(#{n} AS VARCHAR)')} AS {quote(header)}" for n, header in enumerate(headers, 1))
    return store.engine.copy("download", select(cells, subquery(query)), path, "FORMAT csv, HEADER")


def write_matches(store: Store, resolutions: Resolutions, path: Path) -> int:
    """A row for each candidate of each name, and one for each unknown name."""
    rows: list[list[str | None]] = []
    for each in resolutions.results:
        found = [[node.id, node.label, node.name, node.field] for node in each.candidates]
        rows += [[each.input, each.status, *node] for node in found or [[None] * 4]]
    return write_csv(store, constant_rows(rows, **dict.fromkeys(_MATCH_COLUMNS, "VARCHAR")), path)


def write_nodes(store: Store, ids: Sequence[str], path: Path) -> int:
    """A row for each node, with the properties of the labels among them."""
    with store.engine.scope():
        listed = store.engine.table("listed", _listed(store, ids))
        labels = {label for (label,) in store.engine.rows("listed_labels", f"SELECT DISTINCT label FROM {listed}")}
        kinds = [node for node in store.catalog.nodes if node.label in labels]
        parts = [
            select(
                ["listed.id", "listed.label", *_values(node, kinds, ["id", "label"]), _POSITION],
                f"{store.nodes(node)} element",
                joins=[f"JOIN {listed} listed ON listed.id = element.id"],
            )
            for node in kinds
        ]
        return write_csv(store, _in_order(parts, ["id", "label"], ""), path)


def write_neighbours(store: Store, ids: Sequence[str], path: Path) -> int:
    """A row for each edge at each node, with the node at its other end and the edge's properties."""
    with store.engine.scope():
        listed = store.engine.table("listed", _listed(store, ids))
        sides = (_edges_at(store, listed, edge, way) for edge in store.catalog.edges for way in OWN_END)
        parts = list(filter(None, sides))
        return write_csv(store, _in_order(parts, _NEIGHBOUR_COLUMNS, ", relation, direction DESC, neighbour"), path)


def _edges_at(store: Store, listed: Relation, edge: EdgeType, direction: Direction) -> str | None:
    """A query of one label's edges from, or to, the listed nodes. None if there are none: they then add no columns."""
    end = OWN_END[direction]
    table, other = f"{store.edges(edge, by=end)} element", f"element.{OTHER_END[end]}"
    joins = [f"JOIN {listed} listed ON listed.id = element.{end}"]
    if not store.engine.rows("has_edges", f"{select(['1'], table, joins=joins)} LIMIT 1"):
        return None
    own = ["listed.id", "listed.name", literal(edge.label), literal(direction), other, "other.label", "other.name"]
    columns = [f"{value} AS {name}" for value, name in zip(own, _NEIGHBOUR_COLUMNS, strict=True)]
    columns += [*_values(edge, store.catalog.edges, _NEIGHBOUR_COLUMNS), _POSITION]
    joins.append(f"LEFT JOIN {named_nodes(store)} other ON other.id = {other}")
    return select(columns, table, joins=joins, where=is_listed(edge, direction))


def _listed(store: Store, ids: Sequence[str]) -> str:
    given = subquery(constant_rows(list(enumerate(ids)), position="BIGINT", id="VARCHAR"))
    columns = ["id", "label", "name", f"min(position) AS {_POSITION}"]
    return select(columns, named_nodes(store), joins=[f"JOIN {given} USING (id)"], group_by="ALL")


def _values(kind: NodeType | EdgeType, kinds: Sequence[NodeType | EdgeType], reserved: Sequence[str]) -> list[str]:
    """One label's properties as text, under names that all the `kinds` share. A list is JSON."""
    names = list(dict.fromkeys(prop.name for each in kinds for prop in each.properties))
    headers = dict(zip(names, distinct_names(names, reserved), strict=True))
    values = []
    for prop in kind.properties:
        column = f"element.{quote(prop.column)}"
        text = as_json(column) if prop.type.is_list else column
        values.append(f"CAST({text} AS VARCHAR) AS {quote(headers[prop.name])}")
    return values


def _in_order(parts: Sequence[str], columns: Sequence[str], then: str) -> str:
    if not parts:
        return no_rows(**dict.fromkeys(columns, "VARCHAR"))
    return select(
        [f"* EXCLUDE ({_POSITION})"], subquery("\nUNION ALL BY NAME\n".join(parts)), order_by=_POSITION + then
    )
