"""Join a slot's claims to the stored nodes or edges that they are about."""

from __future__ import annotations

from collections.abc import Iterable

from biotope.graph.classes import id_columns, reference_for, slots_of
from biotope.graph.store import Store
from biotope.graph.tables import ElementType
from biotope.model.claim_tables import value_as
from biotope.model.claims import Claims
from biotope.model.schema import EdgeType, NodeType, Property
from biotope.sql.query import select, subquery
from biotope.sql.quoting import quote, union_all


def followed_claims(store: Store, kind: ElementType, claims: Claims, columns: Iterable[str] = ()) -> str:
    """A query of the claims, with `columns` and with what `is_claim_on` compares: the ids that stayed, and the key."""
    if isinstance(kind, NodeType):
        ends = ["id"]
    elif reference := kind.reference and reference_for(claims, kind):
        ends = ["id", quote(reference.column)]
    else:
        ends = ["source", "target"]
    joins = [
        f"LEFT JOIN (SELECT id AS _alias_{n}, node AS _node_{n} FROM {store.aliases()}) ON _alias_{n} = {end}"
        for n, end in enumerate(ends)
    ]
    followed = [f"coalesce(_node_{n}, {end})" for n, end in enumerate(ends)]
    if isinstance(kind, EdgeType) and kind.symmetric:
        followed = [f"{pick}({', '.join(followed)})" for pick in ("least", "greatest")]
    identity = [*followed, *(value_as(claims.property(prop.name), prop.type) for prop in _key(kind))]
    return select(
        [*(f"{part} AS _part_{n}" for n, part in enumerate(identity)), *columns], store.claims(claims), joins=joins
    )


def is_claim_on(kind: ElementType, claim: str, element: str) -> str:
    """Whether a row of `followed_claims` is about a row of the stored table. The arguments name the two tables."""
    tests = [f"= {element}.{end}" for end in id_columns(kind)]
    tests += [f"IS NOT DISTINCT FROM {element}.{quote(prop.column)}" for prop in _key(kind)]
    return " AND ".join(f"{claim}._part_{n} {test}" for n, test in enumerate(tests))


def _key(kind: ElementType) -> list[Property]:
    return [] if isinstance(kind, NodeType) else [prop for prop in kind.properties if prop.name in kind.key]


def orphans_as_claimed(store: Store, edge: EdgeType) -> str:
    """SQL that can follow FROM: the orphans, with their ends in the order in which their claims have them.

    Only that order tells which entity an end should be. A symmetric relation stores the smaller id first.
    """
    if not edge.symmetric:
        return str(store.orphans(edge))
    claims = union_all(select(["_claim", "source"], store.claims(slot)) for slot in slots_of(store.catalog, edge))
    joins = [
        f"JOIN {subquery(claims)} AS claim USING (_claim)",
        f"LEFT JOIN {store.aliases()} AS alias ON alias.id = claim.source",
    ]
    is_turned = "coalesce(alias.node, claim.source) <> orphan.source"
    ends = [
        f"if({is_turned}, orphan.{flag}{other}, orphan.{flag}{end}) AS {flag}{end}"
        for end, other in (("source", "target"), ("target", "source"))
        for flag in ("", "_no_")
    ]
    return subquery(select([*ends, "orphan._claim", "orphan._n"], f"{store.orphans(edge)} AS orphan", joins=joins))
