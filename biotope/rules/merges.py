"""Check that the slots which give one property agree on how its values merge."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from biotope.core.errors import Findings, Place
from biotope.mapping.slot import Slot
from biotope.rules.classes import Model


def check_merges(slots: Sequence[Slot], model: Model, findings: Findings) -> None:
    """Compare each slot's `merge` with those of its own label and of its ancestors."""
    written = defaultdict(list)
    for slot in (slot for slot in slots if not slot.is_deferred):
        for name, selector in slot.content.properties.items():
            if selector.merge:
                written[slot.label, name].append((selector.merge, slot.place("properties", name)))
    for label, name in list(written):
        related = (each for ancestor in model.lineage(label)[::-1] for each in written.get((ancestor.label, name), ()))
        refuse_different_merges(name, related, findings)


def refuse_different_merges(name: str, merges: Iterable[tuple[str, Place]], findings: Findings) -> None:
    first = None
    for merge, place in merges:
        first = first or (merge, place)
        if merge != first[0]:
            findings.error(
                f"'{name}' has `merge: {merge}` here, but `merge: {first[0]}` at {first[1]}."
                " Make them agree, or rename one.",
                place,
                code="conflicting_merge",
                property=name,
                other=str(first[1]),
            )
