"""How the sources of each label overlap."""

from __future__ import annotations

from itertools import compress

from biotope.graph.claimed import followed_claims
from biotope.graph.classes import elements, id_columns, slots_of
from biotope.graph.provenance import Json
from biotope.graph.store import Store
from biotope.graph.tables import ElementType
from biotope.model.catalog import Catalog
from biotope.model.schema import NodeType
from biotope.sql.query import select, with_steps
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


def _kinds(catalog: Catalog) -> list[ElementType]:
    kinds: list[ElementType] = [*catalog.nodes, *(edge for edge in catalog.edges if not edge.reference)]
    return [kind for kind in kinds if kind.count]


def _overlap(store: Store, kind: ElementType) -> Json:
    slots = slots_of(store.catalog, kind)
    sources = sorted({claims.source for claims in slots})
    if isinstance(kind, NodeType):
        unit, count = "nodes", kind.count - store.catalog.stubs.get(kind.label, 0)
    else:
        unit, count = "pairs" if len(sources) > 1 else "edges", kind.count
    if len(sources) < 2:
        return {"label": kind.label, "unit": unit, "sets": [{"sources": sources, "count": count}] if count else []}
    ends = id_columns(kind)
    listed = ", ".join(ends)
    flags = ", ".join(f"bool_or(source_number = {number})" for number in range(len(sources)))
    steps = {
        "claimed": union_all(
            followed_claims(store, kind, claims, [f"{sources.index(claims.source)} AS source_number"])
            for claims in slots
        ),
        "merged": select([*(f"_part_{n} AS {end}" for n, end in enumerate(ends)), "source_number"], "claimed"),
        "flagged": select([listed, f"[{flags}] AS in_source"], "merged", group_by=listed),
    }
    counts = select(
        ["in_source", "count(*)"],
        "flagged",
        joins=[f"SEMI JOIN {elements(store, kind)} USING ({listed})"],
        group_by="in_source",
        order_by="count(*) DESC, in_source DESC",
    )
    sets = [
        {"sources": list(compress(sources, in_source)), "count": count}
        for in_source, count in store.engine.rows("overlap", with_steps(steps, counts))
    ]
    return {"label": kind.label, "unit": unit, "sets": sets}
