"""Try the ends of a sample of edges against the nodes, before any graph is written."""

from __future__ import annotations

import re
from dataclasses import dataclass

from biotope.merge.identity.identify import Identity
from biotope.model.claim_tables import ClaimTables
from biotope.model.claims import Claims
from biotope.rules.labels import reference_label
from biotope.sql.query import select, with_steps
from biotope.sql.quoting import literal, quote

SAMPLE = 10_000
_EXAMPLES = 3


@dataclass(frozen=True)
class EndResolution:
    """How many of the sampled sources, or targets, are nodes of `entity`."""

    entity: str
    resolved: int
    unresolved_examples: list[str]
    node_example: str | None  # an id that the entity does have


@dataclass(frozen=True)
class Resolution:
    """Of the `sampled` edges of one slot, `resolved` have a node at both ends."""

    relation: str
    sampled: int
    resolved: int
    source: EndResolution
    target: EndResolution


@dataclass(frozen=True)
class EdgeSlot:
    """What gives edges: a relation's slot, or one reference of an entity's. The quoted `columns` hold the ends."""

    label: str
    claims: Claims
    ends: tuple[str, str]
    columns: tuple[str, str]


def edge_slots(claims: Claims) -> list[EdgeSlot]:
    if claims.ends:
        return [EdgeSlot(claims.label, claims, claims.ends, ("source", "target"))]
    return [
        EdgeSlot(
            reference_label(claims.label, given.name), claims, (claims.label, given.entity), ("id", quote(given.column))
        )
        for given in claims.properties
        if given.entity
    ]


def resolve_ends(tables: ClaimTables, identity: Identity, edges: EdgeSlot) -> Resolution:
    """Count the ends that are nodes. The sample is spread out, since a sorted file's first rows are unlike the rest."""
    engine, (source, target) = tables.engine, edges.columns
    nodes = [f"SELECT id FROM {identity.table} WHERE {identity.is_a('kind', entity)}" for entity in edges.ends]
    candidates = select(
        [f"{source} AS source", f"{target} AS target", "_n"],
        tables.view(edges.claims),
        where=f"{target} IS NOT NULL",
        order_by="hash(_n)",
    )
    tests = ["*", f"source IN ({nodes[0]}) AS has_source", f"target IN ({nodes[1]}) AS has_target"]
    tried = engine.table(
        "tried_ends", with_steps({"sampled": f"{candidates}\nLIMIT {SAMPLE}"}, select(tests, "sampled"))
    )
    counts = ", ".join(f"count(*) FILTER ({has})" for has in ("has_source AND has_target", "has_source", "has_target"))
    sampled, both, *each = engine.row("tried_count", f"SELECT count(*), {counts} FROM {tried}")
    ends = []
    for end, entity, ids, resolved in zip(("source", "target"), edges.ends, nodes, each, strict=True):
        missing = f"SELECT {end} FROM {tried} WHERE NOT has_{end} GROUP BY {end} ORDER BY min(_n) LIMIT {_EXAMPLES}"
        examples = [example for (example,) in engine.rows("tried_examples", missing)]
        ends.append(EndResolution(entity, resolved, examples, engine.row("tried_node", _most_like(ids, examples))[0]))
    return Resolution(edges.label, sampled, both, *ends)


def _most_like(ids: str, missing: list[str]) -> str:
    """A query for an id to show beside the missing ones: one that ends alike, as `HP:7` for `hp_7`, or the least."""
    tails = [tail[0].lower() for example in missing if (tail := re.search(r"[^\W_]+$", example.strip()))]
    alike = (f"arg_min(id, (length(id), id)) FILTER (ends_with(lower(id), {literal(tail)}))" for tail in tails)
    return f"SELECT coalesce({', '.join([*alike, 'min(id)'])}) FROM ({ids})"
