"""Choose the id that a merged node keeps.

In order: an id on the `a` side of an alignment; one from the best source for the class; one from the first mapping
file; the least as text. Each rank is written as four digits in front of the id, so that one `min` finds the best:
'0000' || '0002' || 'HGNC:5'. A further criterion is one more rank in `name_clusters`.
"""

from __future__ import annotations

from collections.abc import Sequence

from biotope.merge.identity.ids import Ids
from biotope.merge.identity.kinds import NodeKind
from biotope.model.claim_tables import by_slot, slot_of
from biotope.model.claims import Claims
from biotope.model.ranking import source_rank
from biotope.rules.read import Rules
from biotope.sql.query import select, with_steps
from biotope.sql.quoting import literal
from biotope.sql.relation import Relation

_DIGITS = 4
_LAST_RANK = "9" * _DIGITS


def name_clusters(
    slots: Sequence[Claims], ids: Ids, rules: Rules, merged_ids: Relation, matches: Relation, kinds: Sequence[NodeKind]
) -> str:
    """A query of each cluster's `root`, `kind`, first claim (`element`) and the id that it keeps (`node`)."""
    steps, ranks, joins = {}, {}, []
    aligned = {n: (key.members[0].slot, key.members[1].slot) for n, key in enumerate(rules.keys) if key.aligns}
    if aligned:
        steps["a_sides"] = _a_sides(aligned, ids, matches)
        joins.append(f"LEFT JOIN a_sides ON a_sides.id = merged.id AND a_sides.slot = {slot_of('claim')}")
        depth = by_slot("claim", {slot: _digits(depth) for slot, depth in _alignment_depths(aligned).items()})
        ranks["alignment_rank"] = f"CASE WHEN a_sides.id IS NULL THEN {literal(_LAST_RANK)} ELSE {depth} END"
    ranks["source_rank"] = _source_ranks(slots, rules, kinds)
    columns = ["root", "merged.id", "claim", "kind", *(f"{rank} AS {name}" for name, rank in ranks.items())]
    steps["ranked"] = select(columns, f"{merged_ids} merged", joins=joins)
    best = f"substr(min({' || '.join([*ranks, 'id'])}), {_DIGITS * len(ranks)} + 1)"
    columns = ["root", "min(kind) AS kind", "min(claim) AS element", f"{best} AS node"]
    return with_steps(steps, select(columns, "ranked", group_by="root"))


def _digits(rank: int) -> str:
    return str(rank).zfill(_DIGITS)


def _a_sides(aligned: dict[int, tuple[int, int]], ids: Ids, matches: Relation) -> str:
    """The ids that an alignment matched on its `a` side, with the slot of that side."""
    on_side_a = " OR ".join(f"(key = {number} AND {slot_of('claim')} = {a})" for number, (a, _) in aligned.items())
    columns = ["DISTINCT id", f"{slot_of('claim')} AS slot"]
    return select(columns, matches, joins=[f"JOIN {ids.table} USING (vertex)"], where=on_side_a)


def _alignment_depths(aligned: dict[int, tuple[int, int]]) -> dict[int, int]:
    """How many alignments lead to each slot from an `a` side: with x = y and y = z, x has 0, y has 1 and z has 2."""
    depths = {slot: 0 for pair in aligned.values() for slot in pair}
    for a, b in list(aligned.values()) * len(aligned):
        depths[b] = max(depths[b], depths[a] + 1)
    return depths


def _source_ranks(slots: Sequence[Claims], rules: Rules, kinds: Sequence[NodeKind]) -> str:
    """The rank of a claim's source for the class of its node, with ties broken by the mapping file."""
    files = list(dict.fromkeys(claims.place.file for claims in slots))
    cases = []
    for number, kind in enumerate(kinds):
        ranking = rules.priorities.ranking(kind.label)
        places = {
            claims.slot: (source_rank(claims.source, ranking), files.index(claims.place.file), claims.list_index)
            for claims in slots
            if claims.label in kind.entities
        }
        if places:
            order = sorted(set(places.values()))
            ranks = {slot: _digits(order.index(place)) for slot, place in places.items()}
            cases.append(f"\n    WHEN {number} THEN {by_slot('claim', ranks)}")
    return f"CASE kind{''.join(cases)}\n  END"
