"""Merge the claims on one edge label: make the ends follow their nodes, join repeats, and tell the orphans apart.

Claims with the same ends and key are one edge. Its first claim numbers it, and says which ends it lacks. Slots may
declare different entities for the same ends, so "first" prefers a claim with both ends in place, then one with its
target, then one with its source.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from biotope.engine.base import Engine
from biotope.engine.bitmaps import not_among
from biotope.engine.duckdb import DuckDB
from biotope.engine.repeats import RepeatFinder
from biotope.merge.checks.unranked_conflicts import ConflictChecker
from biotope.merge.columns import PropertyColumn
from biotope.merge.edge_claims import ClaimsBetween, EdgeClaims
from biotope.merge.identity.identify import Identity
from biotope.merge.resolve.by_aggregate import resolve_by_aggregate
from biotope.merge.resolve.candidates import Candidates
from biotope.model.claims import is_large
from biotope.sql.query import select, subquery, with_steps
from biotope.sql.quoting import union_all
from biotope.sql.relation import Relation

_ENDS = ("source", "target")
_FLAGS = "_no_source, _no_target"
_IS_ORPHAN = "(_no_source OR _no_target)"


@dataclass(frozen=True)
class MergedEdges:
    """One label's distinct edges. Both relations have source, target, the values, _claim, _no_source and _no_target."""

    columns: Sequence[PropertyColumn]
    complete: Relation
    orphans: Relation
    conflicts: Relation | None = None
    is_in_order: bool = False  # `complete` needs no sorting
    same_as_table: str | None = None  # a table of claims that holds just these edges, if none is an orphan

    def stored_rows(self, *, with_orphans: bool) -> str:
        if not with_orphans:
            return select(self._stored(), f"{self.complete} edge", order_by="" if self.is_in_order else "edge._claim")
        both = union_all(f"SELECT * FROM {part}" for part in (self.complete, self.orphans))
        order = "edge._no_target, edge._no_source, edge._claim"
        return with_steps({"edge": both}, select(self._stored(), "edge", order_by=order))

    def stored_orphans(self) -> str:
        return select([*self._stored(), "_claim", _FLAGS], f"{self.orphans} edge", order_by="edge._claim")

    def _stored(self) -> list[str]:
        return ["source", "target", *(column.as_stored("edge") for column in self.columns)]


def merge_edges(engine: Engine, identity: Identity, edges: EdgeClaims, checker: ConflictChecker) -> MergedEdges:
    if _ends_stay(identity, edges):
        return _merge_in_place(engine, identity, edges)
    label, conflicts = edges.type.label, None
    claims = union_all(_with_ends_followed(part, identity, edges) for part in edges.parts)
    if edges.type.symmetric:
        claims = _with_smaller_id_first(claims)
    if _outside_key(edges):
        table, conflicts = _resolve(engine, edges, claims, checker)
    else:
        table = engine.table(f"{label}_edges", _distinct(edges, claims))
    complete = engine.view(f"{label}_complete", select(["*"], table, where=f"NOT {_IS_ORPHAN}"))
    orphans = engine.view(f"{label}_orphans", select(["*"], table, where=_IS_ORPHAN))
    return MergedEdges(edges.columns, complete, orphans, conflicts)


def _key(edges: EdgeClaims) -> str:
    """The columns that tell two edges apart."""
    return ", ".join(["source", "target", *(each.value for each in edges.columns if each.prop.name in edges.type.key)])


def _grouped_key(edges: EdgeClaims) -> list[str]:
    """The key of a group of claims. 0.0 and -0.0 fall in one group, so a float is taken from the first claim."""
    columns = [each for each in edges.columns if each.prop.name in edges.type.key]
    first = "arg_min({0}, _claim) AS {0}"
    return ["source", "target", *(first.format(c.value) if c.prop.type.scalar == "float" else c.value for c in columns)]


def _outside_key(edges: EdgeClaims) -> list[PropertyColumn]:
    """The properties in which the claims on one edge may differ."""
    return [column for column in edges.columns if column.prop.name not in edges.type.key]


def with_ends_followed_together(engine: Engine, identity: Identity, labels: Sequence[EdgeClaims]) -> list[EdgeClaims]:
    """Look up the ends of all labels from columns at once. One by one, each label would read all the nodes again."""
    by_ends = defaultdict(list)
    for number, edges in enumerate(labels):
        for part in edges.parts if any(claims.family is not None for claims in edges.slots) else ():
            by_ends[part.ends].append(select([f"{number} AS label", "source, target, _claim"], subquery(part.query)))
    followed = list(labels)
    for group, (entities, queries) in enumerate(by_ends.items()):
        ends, flags, joins = _following(identity, entities)
        columns = ["label", "_claim", *ends, *flags, "claimed.source AS old_source, claimed.target AS old_target"]
        steps = {"claimed": union_all(queries), "followed": select(columns, "claimed", joins=joins)}
        is_moved = f"{_IS_ORPHAN} OR source <> old_source OR target <> old_target"
        query = select(["label, _claim, source, target", _FLAGS], "followed", where=is_moved)
        with engine.about("labels from a column: the ends of their edges"):
            moved = engine.table(f"moved_ends_{group}", with_steps(steps, query))
            with_moved = {number for (number,) in engine.rows("moved_labels", select(["DISTINCT label"], moved))}
        for number, edges in enumerate(followed):
            if any(claims.family is not None for claims in edges.slots):
                own = select(["*"], moved, where=f"label = {number}") if number in with_moved else None
                parts = [replace(p, is_followed=True, moved=own) if p.ends == entities else p for p in edges.parts]
                followed[number] = replace(edges, parts=parts)
    return followed


def _with_ends_followed(part: ClaimsBetween, identity: Identity, edges: EdgeClaims) -> str:
    """The claims with each end replaced by the id that its node keeps, and with `_no_source` and `_no_target`."""
    if part.moved:
        ends = [f"coalesce(moved.{end}, claimed.{end}) AS {end}" for end in _ENDS]
        flags = [f"coalesce(moved._no_{end}, FALSE) AS _no_{end}" for end in _ENDS]
        joins = [f"LEFT JOIN {subquery(part.moved)} moved USING (_claim)"]
    elif part.is_followed:
        ends, flags, joins = list(_ENDS), [f"FALSE AS _no_{end}" for end in _ENDS], []
    else:
        settled = () if identity.has_merges else part.claimed_ends
        # The source of a reference is the node that holds it.
        ends, flags, joins = _following(identity, part.ends, ("source",) if edges.type.reference else settled)
    values = [f"claimed.{column.value}" for column in edges.columns]
    origin = "_claim, _file, _row" if _outside_key(edges) else "_claim"
    return select([*ends, *values, origin, *flags], f"{subquery(part.query)} claimed", joins=joins)


def _following(
    identity: Identity, entities: tuple[str, str], settled: Sequence[str] = ()
) -> tuple[list[str], list[str], list[str]]:
    """For the rows `claimed`: the columns of their followed ends, those that flag a missing end, and the joins.

    The `settled` ends are known to be the ids that their nodes keep.
    """
    ends, flags, joins = [], [], []
    for end, entity in zip(_ENDS, entities, strict=True):
        node, own = f"{end}_node", f"claimed.{end}"
        if end in settled:
            followed, is_missing = own, "FALSE"
        elif identity.has_merges:
            joins.append(f"LEFT JOIN {identity.table} {node} ON {node}.id = {own}")
            followed = f"coalesce({node}.node, {own}) AS {end}"
            is_missing = f"NOT coalesce({identity.is_a(f'{node}.kind', entity)}, FALSE)"
        else:
            nodes = f"SELECT id FROM {identity.table} WHERE {identity.is_a('kind', entity)}"
            joins.append(f"LEFT JOIN ({nodes}) {node} ON {node}.id = {own}")
            followed, is_missing = own, f"{node}.id IS NULL"
        ends.append(followed)
        flags.append(f"{is_missing} AS _no_{end}")
    return ends, flags, joins


def _with_smaller_id_first(claims: str) -> str:
    pairs = [("source", "target"), ("target", "source"), ("_no_source", "_no_target"), ("_no_target", "_no_source")]
    swapped = (f"CASE WHEN pair.source > pair.target THEN pair.{b} ELSE pair.{a} END AS {a}" for a, b in pairs)
    return select([f"* REPLACE ({', '.join(swapped)})"], f"{subquery(claims)} pair")


def _first_claim(edges: EdgeClaims, window: str = "") -> str:
    """The aggregate that gives an edge's first claim, in the sense of this module's docstring."""
    if len(edges.type.ends) == 1:  # all claims on an edge lack the same ends
        return f"min(_claim){window}"
    preferred = (f"NOT {_IS_ORPHAN}", "NOT _no_target", "NOT _no_source")
    firsts = [*(f"min(CASE WHEN {test} THEN _claim END)" for test in preferred), "min(_claim)"]
    return f"coalesce({', '.join(first + window for first in firsts)})"


def _distinct(edges: EdgeClaims, claims: str) -> str:
    """One row for each edge, from claims that have no property outside the key."""
    if edges.type.reference:  # a node has one winning value
        return claims
    return with_steps({"followed": claims}, _first_of_each(edges, "followed"))


def _first_of_each(edges: EdgeClaims, claims: Relation | str) -> str:
    no_source = "bool_and(_no_source)"
    if len(edges.type.ends) > 1:  # a claim that lacks only its source comes before one that lacks only its target
        no_source = f"CASE WHEN bool_and(_no_target) THEN {no_source} ELSE bool_and{_IS_ORPHAN} END"
    columns = [f"{_first_claim(edges)} AS _claim", f"{no_source} AS _no_source", "bool_and(_no_target) AS _no_target"]
    return select([*_grouped_key(edges), *columns], claims, group_by=_key(edges))


def _resolve(
    engine: Engine, edges: EdgeClaims, followed: str, checker: ConflictChecker
) -> tuple[Relation, Relation | None]:
    """One row for each edge, with the properties outside the key resolved as a node's are; and the conflicts."""
    label, key, columns = edges.type.label, _key(edges), _outside_key(edges)
    with engine.scope() as scope:
        numbered = select(["*", f"{_first_claim(edges, f' OVER (PARTITION BY {key})')} AS _element"], "followed")
        claims = engine.table(f"{label}_claims", with_steps({"followed": followed}, numbered))
        is_first = "_claim = _element"
        elements = select(["_element", "source AS id", "target", _FLAGS], claims, where=is_first)
        all_claims = select(["_element", "_claim"], claims)
        candidates = Candidates(label, "edge", edges.slots, columns, claims, all_claims, elements)
        winners = resolve_by_aggregate(engine, candidates)
        checker.check(candidates, winners)
        resolved = select(
            [key, *(column.value for column in columns), "_element AS _claim", _FLAGS],
            "firsts",
            joins=[f"JOIN {winners.table} USING (_element)"],
        )
        firsts = select(["_element", key, _FLAGS], claims, where=is_first)
        table = scope.keep(engine.table(f"{label}_edges", with_steps({"firsts": firsts}, resolved)))
        return table, winners.conflicts and scope.keep(winners.conflicts)


def _ends_stay(identity: Identity, edges: EdgeClaims) -> bool:
    """Whether a relation's claims are its edges as they stand, but for repeats. `_merge_in_place` needs that."""
    may_move = identity.has_merges or edges.type.symmetric
    return not (may_move or edges.type.reference or _outside_key(edges)) and len(edges.parts) == 1


def _merge_in_place(engine: Engine, identity: Identity, edges: EdgeClaims) -> MergedEdges:
    """A shortcut with the same result: only the orphans need a table, and the rest stream from claims to their file."""
    label, key, (part,) = edges.type.label, _key(edges), edges.parts
    steps = {"followed": _with_ends_followed(part, identity, edges)}
    orphaned = engine.table(f"{label}_orphaned", with_steps(steps, select(["*"], "followed", where=_IS_ORPHAN)))
    claims, flags = subquery(part.query), "FALSE AS _no_source, FALSE AS _no_target"
    if in_order := _firsts_in_order(engine, edges, orphaned):
        complete = select([key, "_claim", flags], subquery(in_order))
    else:
        joins = [f"ANTI JOIN {orphaned} USING (_claim)"]
        complete = select([*_grouped_key(edges), "min(_claim) AS _claim", flags], claims, joins=joins, group_by=key)
    return MergedEdges(
        edges.columns,
        engine.view(f"{label}_complete", complete),
        engine.view(f"{label}_orphans", _first_of_each(edges, orphaned)),
        is_in_order=bool(in_order) and len(edges.slots) == 1,  # see `Engine.store` on unions
        same_as_table=part.firsts_table,
    )


def _firsts_in_order(engine: Engine, edges: EdgeClaims, orphaned: Relation) -> str | None:
    """A query of each edge's first claim, less the `orphaned`, that keeps their order. None if grouping is better."""
    label, (part,), total = edges.type.label, edges.parts, sum(claims.count for claims in edges.slots)
    if not isinstance(engine, DuckDB) or not is_large(total) or not (part.firsts or part.is_in_order):
        return None
    with engine.scope():
        left_out = [f"SELECT _claim AS number FROM {orphaned}"]
        if not part.firsts:
            finder = RepeatFinder(engine, label, "_claim", _key(edges))
            if not (suspects := finder.suspects(part.query)):
                return None
            is_suspect = f"SEMI JOIN {suspects} suspect ON suspect.number = _claim"
            repeats = finder.repeats(select(["*"], subquery(part.query), joins=[is_suspect]))
            left_out.append(f"SELECT number FROM {repeats}")
        is_kept = not_among(engine, engine.table(f"{label}_left_out", union_all(left_out)), "_claim")
    return select(["*"], subquery(part.firsts or part.query), where=is_kept)
