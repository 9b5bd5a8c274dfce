"""Settle nodes on which no slot has two claims, as is usual after keys, by laying the slots side by side.

The result is that of `resolve`, in half the time: a join for each slot takes the place of an aggregate over texts.
"""

from __future__ import annotations

from collections.abc import Sequence

from biotope.merge.identity.identify import Identity
from biotope.merge.resolve.by_aggregate import Contest, Outcome, as_text, best_first
from biotope.merge.resolve.node_claims import followed_rows
from biotope.model.claim_tables import ClaimTables
from biotope.model.claims import Claims
from biotope.model.schema import SAME_AS, Property
from biotope.sql.quoting import literal, union_all

_MOST_SLOTS, _MOST_VALUES = 8, 200  # beyond these, the table is too wide and too empty to pay


def may_stand_abreast(identity: Identity, slots: Sequence[Claims], properties: Sequence[Property]) -> bool:
    """It still depends on whether keys merged two ids of one slot."""
    is_narrow = len(slots) <= _MOST_SLOTS and sum(len(claims.properties) for claims in slots) <= _MOST_VALUES
    collects = any(found.collect for found in properties)
    return bool(identity.holders) and is_narrow and not collects and all(map(identity.ids.are_first, slots))


def resolve_abreast(
    claimed: ClaimTables, identity: Identity, contest: Contest, members: str, slots: Sequence[Claims]
) -> Outcome:
    """The winners also have the members' `id` and `same_as`."""
    engine, name = claimed.engine, contest.label
    columns, joins = ["m._element", "m.id", f"m.{SAME_AS}"], ""
    for claims in slots:
        s, rows = claims.slot, followed_rows(claimed, identity, [claims], list(contest.properties.values()))
        joins += f"\nLEFT JOIN ({rows}) s{s} ON s{s}._claim = m.c{s}"
        columns += [f"m.c{s}", f"s{s}._file AS f{s}", f"s{s}._row AS r{s}"]
    rivals: list[tuple[int, int]] = []  # a property, and a slot whose value may lose
    for n, found in contest.properties.items():
        order = best_first([claims for claims in slots if claims.property(found.name)], found)
        value = f"coalesce({', '.join(f's{s}.v{n}' for s in order)})"
        winner = " ".join(f"WHEN s{s}.v{n} IS NOT NULL THEN m.c{s}" for s in order)
        columns += [f"{value} AS v{n}", f"CASE {winner} END AS w{n}"]
        columns += [f"CASE WHEN s{s}.v{n} <> {value} THEN s{s}.v{n} END AS l{n}_{s}" for s in order[1:]]
        rivals += [(n, s) for s in order[1:]]
    listed = ",\n  ".join(columns)
    winners = engine.table(f"{name}_winners", f"SELECT {listed}\nFROM {members} m{joins}")

    counts = ", ".join(f"count(l{n}_{s})" for n, s in rivals)
    lost = engine.row(f"{name}_losers_count", f"SELECT {counts} FROM {winners}") if rivals else ()
    losers = [rival for rival, count in zip(rivals, lost, strict=True) if count]
    conflicts = union_all(_conflicts(name, winners, contest.properties[n], n, s) for n, s in losers)
    disputed = tuple(dict.fromkeys(n for n, _ in losers))
    return Outcome(winners, disputed, engine.view(f"{name}_conflicts", conflicts) if conflicts else None)


def _conflicts(label: str, winners: str, found: Property, n: int, s: int) -> str:
    return (
        f"SELECT {literal(label)} AS label, id, CAST(NULL AS VARCHAR) AS target, {literal(found.name)} AS property,"
        f" c{s} AS claim, {as_text(f'l{n}_{s}', found)} AS value,\n  w{n} AS winner,"
        f" {as_text(f'v{n}', found)} AS winning_value, f{s} AS _file, r{s} AS _row, _element"
        f" FROM {winners} WHERE l{n}_{s} IS NOT NULL"
    )
