"""An edge's id: the same in every release of a graph, and different from the ids of any other graph."""

from __future__ import annotations

from biotope.model.catalog import Catalog
from biotope.model.schema import EdgeType, Property
from biotope.sql.quoting import literal, quote


def edge_id(catalog: Catalog, edge: EdgeType) -> str:
    """SQL for the id of a stored edge: its label and a hash, as in `causes:9e107d9d372bb6826bd81d3542a419d6`.

    The hash is of the project's name, the label, the ends and the key's values. These enter as text, in the order of
    their names and without nulls, so an id outlasts a new empty property, another order or another type.
    """
    key = sorted((prop for prop in edge.properties if prop.name in edge.key), key=lambda prop: prop.name)
    parts = [literal(f"{_sized_text(catalog.name)}{_sized_text(edge.label)}"), _sized("source"), _sized("target")]
    parts += [f"{literal(_sized_text(prop.name))} || {_sized(_as_text(prop))}" for prop in key]
    return f"{literal(edge.label + ':')} || md5(concat({', '.join(parts)}))"


def _as_text(prop: Property) -> str:
    column = quote(prop.column)
    if prop.type.is_list:
        return f"CASE WHEN {column} IS NOT NULL THEN CAST(to_json(CAST({column} AS VARCHAR[])) AS VARCHAR) END"
    return column if prop.type.scalar == "text" else f"CAST({column} AS VARCHAR)"


def _sized(text: str) -> str:
    """SQL for a text behind its length, as `2:ab`, so that no two lists of texts join to the same text."""
    return f"strlen({text}) || ':' || {text}"


def _sized_text(text: str) -> str:
    return f"{len(text.encode())}:{text}"
