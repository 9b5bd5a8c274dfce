"""Try the ends of a sample of edges against the nodes, before any graph is written."""

from __future__ import annotations

import re
from dataclasses import dataclass

from biotope.merge.identity.identify import Identity
from biotope.model.claim_tables import Claimed
from biotope.model.claims import Claims
from biotope.rules.labels import reference_label
from biotope.sql.quoting import literal

SAMPLE = 10_000
_EXAMPLES = 3


@dataclass(frozen=True)
class End:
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
    source: End
    target: End


@dataclass(frozen=True)
class Link:
    """A relation's slot, or one reference of an entity's slot. `columns` hold the ids of its `ends`."""

    label: str
    claims: Claims
    ends: tuple[str, str]
    columns: tuple[str, str]


def links_of(claims: Claims) -> list[Link]:
    if claims.ends:
        return [Link(claims.label, claims, claims.ends, ("source", "target"))]
    return [
        Link(reference_label(claims.label, found.name), claims, (claims.label, found.entity), ("id", found.column))
        for found in claims.properties
        if found.entity
    ]


def resolve_ends(claimed: Claimed, identity: Identity, link: Link) -> Resolution:
    """The sample is spread over all claims, since the first rows of a sorted file are unlike the rest."""
    engine, (source, target) = claimed.engine, link.columns
    nodes = [f"SELECT id FROM {identity.table} WHERE {identity.is_a('kind', entity)}" for entity in link.ends]
    tried = engine.table(
        "tried_ends",
        f"SELECT *, source IN ({nodes[0]}) AS has_source, target IN ({nodes[1]}) AS has_target\n"
        f"FROM (SELECT {source} AS source, {target} AS target, _n FROM {claimed.view(link.claims)}"
        f" WHERE {target} IS NOT NULL ORDER BY hash(_n) LIMIT {SAMPLE})",
    )
    counts = ", ".join(f"count(*) FILTER ({has})" for has in ("has_source AND has_target", "has_source", "has_target"))
    sampled, both, *each = engine.row("tried_count", f"SELECT count(*), {counts} FROM {tried}")
    ends = []
    for end, entity, ids, resolved in zip(("source", "target"), link.ends, nodes, each, strict=True):
        missing = f"SELECT {end} FROM {tried} WHERE NOT has_{end} GROUP BY {end} ORDER BY min(_n) LIMIT {_EXAMPLES}"
        examples = [found for (found,) in engine.rows("tried_examples", missing)]
        ends.append(End(entity, resolved, examples, engine.row("tried_node", _most_like(ids, examples))[0]))
    return Resolution(link.label, sampled, both, *ends)


def _most_like(ids: str, missing: list[str]) -> str:
    """The shortest id that ends as a missing one does, since that shows how they differ; or else the least."""
    tails = [tail[0].lower() for example in missing if (tail := re.search(r"[^\W_]+$", example.strip()))]
    alike = (f"arg_min(id, (length(id), id)) FILTER (ends_with(lower(id), {literal(tail)}))" for tail in tails)
    return f"SELECT coalesce({', '.join([*alike, 'min(id)'])}) FROM ({ids})"
