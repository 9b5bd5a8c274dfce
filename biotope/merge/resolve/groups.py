"""Resolve a label's properties in groups, where many slots each give a few of them.

One table of all claims with all properties would be mostly nulls, and would grow as the square of the slots.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from biotope.engine.base import Engine
from biotope.merge.columns import PropertyColumn
from biotope.merge.resolve.candidates import Winners
from biotope.model.claims import Claims
from biotope.model.schema import SAME_AS
from biotope.sql.query import select
from biotope.sql.quoting import union_all
from biotope.sql.relation import Relation

_SPARSE = 4  # cells of the one table for each value, beyond which groups pay
_CELLS_PER_GROUP = 100_000  # the steps of a group take about as long as that many cells
_MOST_JOINS = 32  # in one query

Group = tuple[Sequence[Claims], Sequence[PropertyColumn]]


def dense_groups(slots: Sequence[Claims], columns: Sequence[PropertyColumn]) -> list[Group]:
    """The properties, grouped by the slots that give them. All in one group, unless that would be far more work."""
    givers = defaultdict[str, list[int]](list)
    for index, claims in enumerate(slots):
        for claimed in claims.properties:
            givers[claimed.name].append(index)
    groups = defaultdict[tuple[int, ...], list[PropertyColumn]](list)
    for column in columns:
        groups[tuple(givers[column.prop.name])].append(column)
    cells = sum(claims.count for claims in slots) * len(columns)
    values = sum(claims.count * len(claims.properties) for claims in slots)
    if cells <= max(_SPARSE * values, _CELLS_PER_GROUP * len(groups)):
        return [(slots, columns)]
    return [([slots[index] for index in indexes], own) for indexes, own in groups.items()]


def side_by_side(
    engine: Engine, label: str, nodes: Relation, groups: Sequence[Winners]
) -> tuple[Relation, Relation | None]:
    """The `nodes` with the winners of every group, and all their conflicts."""
    tables = [winners.table for winners in groups]
    while len(tables) > _MOST_JOINS:
        joined = _joined(nodes, "node._element", tables[:_MOST_JOINS])
        tables = [*tables[_MOST_JOINS:], engine.table(f"{label}_winners_{len(tables)}", joined)]
    resolved = engine.view(f"{label}_resolved", _joined(nodes, f"node._element, node.id, node.{SAME_AS}", tables))
    lost = [winners.conflicts for winners in groups if winners.conflicts]
    if len(lost) > 1:
        return resolved, engine.view(f"{label}_conflicts", union_all(f"SELECT * FROM {each}" for each in lost))
    return resolved, next(iter(lost), None)


def _joined(nodes: Relation, own_columns: str, tables: Sequence[Relation]) -> str:
    named = {f"won_{number}" if number else "won": table for number, table in enumerate(tables)}
    return select(
        [own_columns, *(f"{name}.* EXCLUDE (_element)" for name in named)],
        f"{nodes} node",
        joins=[f"LEFT JOIN {table} {name} ON {name}._element = node._element" for name, table in named.items()],
    )
