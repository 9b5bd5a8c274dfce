"""Decide which overlaps are references, and how sure each is."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from biotope.sources.structure import names
from biotope.sources.structure.overlaps import AS_WRITTEN, Overlap
from biotope.sources.structure.tables import TableColumn

_SURE_SHARE = 0.95
_SURE_SHARE_IF_NAMED = 0.9
_PARENT_WORDS = ("parent", "manager", "supervisor", "mother", "father")


class Support(IntEnum):
    """What speaks for a reference, besides its values."""

    NONE = 0
    HINT = 1
    NAME = 2
    DECLARED = 3


@dataclass(frozen=True)
class Reference:
    overlap: Overlap
    support: Support
    doubt: str = ""  # why it may be none

    @property
    def target(self) -> TableColumn:
        return self.overlap.target

    @property
    def evidence(self) -> str:
        overlap = self.overlap
        parts = [*["declared"] * (self.support == Support.DECLARED), overlap.evidence]
        parts += [f"{text!r} is no id, so null" for text in (*overlap.column.nulls, *overlap.nulls)]
        return "; ".join([*parts, *filter(None, [self.doubt])])


def choose_reference(overlaps: Sequence[Overlap], subordinate: Collection[TableColumn]) -> Reference | None:
    """The likeliest reference among the overlaps of one column. A `subordinate` target is itself a reference."""
    candidates = [reference for overlap in overlaps if (reference := _as_reference(overlap))]
    candidates = [each for each in candidates if each.target not in subordinate or each.support >= Support.NAME]

    def strength(each: Reference) -> tuple[int, ...]:
        is_key = each.target is each.target.table.key
        return not each.doubt, each.support, each.overlap.is_beyond_chance, not each.target.table.is_outside, is_key

    candidates.sort(key=lambda each: (strength(each), each.overlap.share, -each.target.distinct), reverse=True)
    if not candidates:
        return None
    best, *others = candidates
    rival = next((each for each in others if strength(each) == strength(best)), None)
    if rival and not best.doubt and not best.overlap.is_beyond_chance and rival.overlap.share == best.overlap.share:
        return replace(best, doubt=f"but {rival.target} fits as well")
    return best


def declared_reference(column: TableColumn, target: TableColumn, overlaps: Sequence[Overlap]) -> Reference:
    """The reference that a manifest declares. It is in doubt only if its target cannot tell rows apart."""
    measured = (each for each in overlaps if each.target is target and each.spelling == AS_WRITTEN)
    overlap = next(measured, Overlap(column, target, AS_WRITTEN, 0, 0, ()))
    is_usable = target is target.table.key or target.distinct == target.filled
    return Reference(overlap, Support.DECLARED, "" if is_usable else f"but {target} is not unique")


def _as_reference(overlap: Overlap) -> Reference | None:
    """An overlap as a sure or a doubtful reference, or None if nothing but chance speaks for it."""
    column, target, support = overlap.column, overlap.target, _support(overlap)
    is_copy = column.table is target.table and column.is_unique and overlap.shared == target.distinct
    if is_copy or (target is not target.table.key and not _may_use_other_key(overlap, support)):
        return None
    if support or overlap.is_beyond_chance:
        if overlap.share >= (_SURE_SHARE_IF_NAMED if support >= Support.NAME else _SURE_SHARE):
            return Reference(overlap, support)
        is_notable = overlap.share >= 0.5 or (overlap.is_beyond_chance and overlap.share >= 0.2)
        return Reference(overlap, support, "the rest would be orphans") if is_notable else None
    covers_target = overlap.shared >= max(20, 0.9 * target.distinct)
    is_likely = names.is_id_name(column.name) or covers_target or not column.is_digits
    if overlap.share == 1 and is_likely and column is not column.table.key:
        return Reference(overlap, support, "but such values may agree by chance")
    return None


def _support(overlap: Overlap) -> Support:
    column, target = overlap.column, overlap.target
    things = (target.table.name, overlap.prefix) if "/" not in overlap.prefix else (target.table.name,)
    if any(names.is_named_after(column.name, thing) for thing in things):
        return Support.NAME
    if column.table is target.table:
        return Support.HINT if any(word in _PARENT_WORDS for word in names.stem(column.name)) else Support.NONE
    own, other = names.words(column.name), names.words(target.name)
    has_its_name = bool(other) and own[-len(other) :] == other and not names.is_generic(target.name)
    is_abbreviated = column is not column.table.key and names.abbreviates(column.name, target.table.name)
    covers_half = overlap.shared >= target.distinct / 2
    is_end = covers_half and any(names.are_ends(column.name, each.name) for each in column.table.columns[:4])
    return Support.HINT if has_its_name or is_abbreviated or is_end else Support.NONE


def _may_use_other_key(overlap: Overlap, support: Support) -> bool:
    """Whether a unique column besides the key may be a target. Addresses and postcodes are often unique by chance."""
    target, table = overlap.target, overlap.target.table
    if overlap.column.table is table or overlap.spelling != AS_WRITTEN:
        return False
    is_token = not target.spread.spaced and (not target.is_digits or names.is_id_name(target.name))
    is_named = support == Support.NAME or (
        names.words(overlap.column.name) == [*names.words(names.noun(table.name)), *names.words(target.name)]
    )
    return is_named or (is_token and overlap.is_beyond_chance)
