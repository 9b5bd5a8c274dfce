"""Choose the id that a merged node keeps.

In order: an id that is not retired; one with the first of the class's preferred prefixes; one on the `a` side of an
alignment; one from the best source for the class; one from the first mapping file; the successor of a retired id; the
least as text. An id that only a link gave has no source. Each rank is written as four digits in front of the id, so
that one `min` finds the best: '0000' || '0002' || 'HGNC:5'. A further criterion is one more rank.
"""

from __future__ import annotations

from collections.abc import Sequence

from biotope.merge.identity.clusters import Clusters
from biotope.merge.identity.ids import Ids
from biotope.merge.identity.kinds import NodeKind
from biotope.merge.identity.vertices import NO_RECORD_SQL, by_prefix
from biotope.model.claim_tables import by_slot, slot_of
from biotope.model.claims import Claims
from biotope.model.ranking import source_rank
from biotope.rules.read import Rules
from biotope.sql.query import select, subquery, with_steps
from biotope.sql.quoting import literal, union_all
from biotope.sql.relation import Relation

_DIGITS = 4
_LAST_RANK = "9" * _DIGITS


def name_clusters(
    slots: Sequence[Claims], ids: Ids, rules: Rules, merged_ids: Relation, clusters: Clusters, kinds: Sequence[NodeKind]
) -> str:
    """A query of each cluster's `root`, `kind`, first claim (`element`) and the id that it keeps (`node`)."""
    steps, ranks, joins = {}, {}, []
    aligned = {n: (key.members[0].slot, key.members[1].slot) for n, key in enumerate(rules.keys) if key.aligns}
    if aligned:
        steps["a_sides"] = _a_sides(aligned, ids, clusters.matches)
        joins.append(f"LEFT JOIN a_sides ON a_sides.id = merged.id AND a_sides.slot = {slot_of('claim')}")
        depth = by_slot("claim", {slot: _digits(depth) for slot, depth in _alignment_depths(aligned).items()})
        ranks["alignment_rank"] = f"CASE WHEN a_sides.id IS NULL THEN {literal(_LAST_RANK)} ELSE {depth} END"
    ranks["source_rank"] = _source_ranks(slots, rules, kinds)
    columns = ["root", "merged.id", "claim", "kind", *(f"{rank} AS {name}" for name, rank in ranks.items())]
    steps["ranked"] = select(columns, f"{merged_ids} merged", joins=joins)
    order, candidates, prefix_rank = list(ranks), "ranked", _prefix_ranks(rules, kinds)
    if clusters.vertices and clusters.roots and (prefix_rank or clusters.retired):
        steps["linked"] = _linked_ids(clusters, merged_ids, order, prefix_rank)
        steps["all_ids"], candidates = union_all(["SELECT * FROM ranked", "SELECT * FROM linked"]), "all_ids"
    if prefix_rank:
        order.insert(0, prefix_rank)
    if clusters.retired:
        retired = select(
            ["id", "TRUE AS is_retired"], clusters.retired, joins=[f"JOIN {clusters.vertices} USING (vertex)"]
        )
        candidates = f"{candidates} LEFT JOIN {subquery(retired)} retired USING (id)"
        order.insert(0, f"CASE WHEN is_retired THEN {literal(_LAST_RANK)} ELSE {literal(_digits(0))} END")
    best = f"substr(min({' || '.join([*order, 'id'])}), {_DIGITS * len(order)} + 1)"
    columns = ["root", "min(kind) AS kind", "min(claim) AS element", f"{best} AS node"]
    return with_steps(steps, select(columns, candidates, group_by="root"))


def _prefix_ranks(rules: Rules, kinds: Sequence[NodeKind]) -> str:
    """The rank of an id's prefix for the class of its node. Empty if no class prefers any."""
    last, cases = literal(_LAST_RANK), []
    for number, kind in enumerate(kinds):
        if preference := rules.identity.preference(kind.label):
            ranks = {prefix: _digits(rank) for rank, prefix in enumerate(preference.prefixes)}
            cases.append(f"\n    WHEN {number} THEN {by_prefix('id', ranks, last)}")
    return f"CASE kind{''.join(cases)}\n    ELSE {last}\n  END" if cases else ""


def _linked_ids(clusters: Clusters, merged_ids: Relation, ranks: Sequence[str], prefix_rank: str) -> str:
    """The ids without a record that a node might keep, in the columns of the step `ranked`."""
    last = literal(_LAST_RANK)
    steps = {
        "nodes": select(["root", "min(kind) AS kind"], merged_ids, group_by="root"),
        "unrecorded": select(["id", "vertex"], str(clusters.vertices), where=f"vertex >= {NO_RECORD_SQL}"),
    }
    joins, source_rank = [f"JOIN {clusters.roots} USING (vertex)", "JOIN nodes USING (root)"], last
    if clusters.retired:
        steps["successors"] = select(["DISTINCT successor"], clusters.retired)
        joins.append("LEFT JOIN successors ON successor = vertex")
        source_rank = f"CASE WHEN successor IS NULL THEN {last} ELSE {literal(_digits(int(_LAST_RANK) - 1))} END"
    columns = ["root", "id", "CAST(NULL AS BIGINT) AS claim", "kind"]
    columns += [f"{source_rank if name == 'source_rank' else last} AS {name}" for name in ranks]
    where = "" if clusters.retired else f"{prefix_rank} <> {last}"
    return with_steps(steps, select(columns, "unrecorded", joins=joins, where=where))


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
