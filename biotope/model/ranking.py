"""Which claim wins a property, and why another loses.

Claims are ordered by the rank of their source in the priorities, then by their number: mapping file, slot, row. The
first claim that has a value wins. The resolvers take this order from here and store the losers; `explain` and the
reports read those, and ask here only for the reason and for the order in which to list them.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from biotope.model.claim_tables import by_slot, claim_number, position_of
from biotope.model.claims import Claims
from biotope.model.schema import WILDCARD, Ranking

BY_PRIORITY, BY_FIRST_VALUE = "priority", "first value"  # the reasons for a loss


def source_rank(source: str, ranking: Ranking | None) -> int:
    """0 is the highest. A source that the entry does not cover comes last. Without an entry, all sources tie."""
    if not ranking:
        return 0
    listed = source if source in ranking.sources else WILDCARD
    return ranking.sources.index(listed) if listed in ranking.sources else len(ranking.sources)


def best_first(slots: Iterable[Claims], ranking: Ranking | None) -> list[Claims]:
    """The slots in the order in which their claims win."""
    return sorted(slots, key=lambda claims: (source_rank(claims.source, ranking), claims.slot))


def lost_by_priority(loser: str, winner: str, slots: Iterable[Claims], ranking: Ranking | None) -> str:
    """SQL: whether the priorities decided between two claims. If not, the first value won."""
    ranks = {claims.slot: source_rank(claims.source, ranking) for claims in slots}
    return f"{by_slot(loser, ranks)} <> {by_slot(winner, ranks)}"


@dataclass(frozen=True)
class ClaimOrder:
    """The order of `best_first` as one integer for each claim, its precedence. The least wins.

    A precedence is the claim's number with the slots renumbered, the best first. If slot 2 beats slot 0, then claim
    (2, 7) has the precedence (0, 7), and claim (0, 3) has (2, 3). So it can be turned back into the claim's number,
    unless slots tie: those for the labels of one column are ordered by their rows alone.
    """

    slots: tuple[int, ...]  # the best first
    ties: tuple[tuple[int, int], ...] = ()  # a slot, and the earlier one of its family whose place it shares

    @staticmethod
    def of(slots: Iterable[Claims], ranking: Ranking | None) -> ClaimOrder:
        ordered, firsts = best_first(slots, ranking), dict[int | None, int]()
        in_families = (claims for claims in ordered if claims.family is not None and claims.count)
        pairs = ((claims.slot, firsts.setdefault(claims.family, claims.slot)) for claims in in_families)
        return ClaimOrder(tuple(claims.slot for claims in ordered), tuple((a, b) for a, b in pairs if a != b))

    def precedence(self, claim: str) -> str:
        places = dict(zip(self.slots, sorted(self.slots), strict=True))
        return _renumbered(claim, places | {slot: places[first] for slot, first in self.ties})

    def claim(self, precedence: str) -> str:
        return _renumbered(precedence, dict(zip(sorted(self.slots), self.slots, strict=True)))


def _renumbered(number: str, new_slots: dict[int, int]) -> str:
    if all(old == new for old, new in new_slots.items()):
        return number
    return claim_number(by_slot(number, new_slots), position_of(number))
