"""How the sources of each label overlap."""

from __future__ import annotations

from biotope.graph.classes import slots_of
from biotope.graph.provenance import Json
from biotope.graph.store import Store
from biotope.model.catalog import Catalog
from biotope.model.schema import EdgeType, NodeType
from biotope.sql.quoting import union_all


def overlaps(store: Store) -> list[Json]:
    """For each label, how many elements each set of sources gives, largest first. A stub has no source.

    Where several sources give a relation, they are compared on the pairs of nodes that they link.
    """
    return [_overlap(store, kind) for kind in _kinds(store.catalog)]


def overlap_size(catalog: Catalog) -> int:
    """How many claims `overlaps` reads."""
    each = (slots_of(catalog, kind) for kind in _kinds(catalog))
    return sum(claims.count for slots in each if len({claims.source for claims in slots}) > 1 for claims in slots)


def _kinds(catalog: Catalog) -> list[NodeType | EdgeType]:
    kinds: list[NodeType | EdgeType] = [*catalog.nodes, *(edge for edge in catalog.edges if not edge.reference)]
    return [kind for kind in kinds if kind.count]


def _overlap(store: Store, kind: NodeType | EdgeType) -> Json:
    slots = slots_of(store.catalog, kind)
    sources = sorted({claims.source for claims in slots})
    if isinstance(kind, NodeType):
        unit, table, ends, count = (
            "nodes",
            store.nodes(kind),
            ["id"],
            kind.count - store.catalog.stubs.get(kind.label, 0),
        )
    else:
        unit, table, ends, count = (
            "pairs" if sources[1:] else "edges",
            store.edges(kind),
            ["source", "target"],
            kind.count,
        )
    if len(sources) < 2:
        return {"label": kind.label, "unit": unit, "sets": [{"sources": sources, "count": count}] if count else []}
    listed = ", ".join(ends)
    claimed = union_all(f"SELECT {listed}, {sources.index(c.source)} AS origin FROM {store.claims(c)}" for c in slots)
    kept = ", ".join(f"coalesce({end}s.node, c.{end}) AS {end}" for end in ends)
    joins = " ".join(f"LEFT JOIN {store.aliases()} {end}s ON {end}s.id = c.{end}" for end in ends)
    flags = ", ".join(f"bool_or(origin = {number})" for number in range(len(sources)))
    rows = store.engine.rows(
        "overlap",
        f"SELECT flags, count(*) FROM (\n  SELECT {listed}, [{flags}] AS flags"
        f" FROM (SELECT {kept}, origin FROM ({claimed}) c {joins}) GROUP BY {listed}\n"
        f") SEMI JOIN {table} USING ({listed}) GROUP BY flags ORDER BY count(*) DESC, flags DESC",
    )
    sets = [{"sources": [s for s, has in zip(sources, flags, strict=True) if has], "count": n} for flags, n in rows]
    return {"label": kind.label, "unit": unit, "sets": sets}
