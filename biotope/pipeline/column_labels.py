"""Plan a project again once its rows are read, with a slot for each label that a column gives.

From there on, such a label is like one that a mapping names, and the merge needs to know nothing of columns.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from biotope.core.errors import BiotopeError, Findings
from biotope.mapping.bind import BoundSlot
from biotope.mapping.slot import Slot
from biotope.model.claims import MAX_SLOTS, Claims
from biotope.pipeline.plan import Plan


def with_column_labels(plan: Plan, claims: Sequence[Claims], findings: Findings) -> tuple[Plan, list[Claims]]:
    """The plan and the claims, with the new slots after those that they come from. The rules are checked again."""
    mappings = plan.mappings
    if not any(bound.slot.label_from_column for bound in mappings.bound):
        return plan, list(claims)
    read = {each.slot: each for each in claims}
    all_bound: list[BoundSlot] = []
    all_claims: list[Claims] = []
    children: dict[int, list[Slot]] = {}
    for bound in mappings.all_bound:
        number, own = len(all_bound), read.get(bound.number)
        slots = children[id(bound.slot)] = [_child(bound.slot, label) for label, _ in (own.labels if own else ())]
        all_bound += [replace(bound, number=n, slot=slot) for n, slot in enumerate([bound.slot, *slots], number)]
        if own:
            all_claims += _family(own, number) if bound.slot.label_from_column else [replace(own, slot=number)]
    if len(all_bound) > MAX_SLOTS:
        raise BiotopeError(
            f"the labels from columns make {len(all_bound):,} slots, and the limit is {MAX_SLOTS:,}."
            " Group their values with a lookup.",
            next(bound.slot.place("label") for bound in mappings.bound if bound.slot.label_from_column),
            code="too_many_labels",
            limit=MAX_SLOTS,
        )
    expanded = replace(
        mappings,
        slots=[each for slot in mappings.slots for each in (slot, *children.get(id(slot), ()))],
        bound=[bound for bound in all_bound if not bound.slot.link],
        bound_links=[bound for bound in all_bound if bound.slot.link],
    )
    return plan.with_mappings(expanded, findings), all_claims


def _child(slot: Slot, label: str) -> Slot:
    content = slot.content.model_copy(update={"schema_term": None})
    return replace(slot, label=label, content=content, parent=slot.label)


def _family(claims: Claims, number: int) -> list[Claims]:
    """The slot with the claims that keep its name, then one for each label. The first keeps all drops and misses."""
    rest = claims.count - sum(count for _, count in claims.labels)
    first = replace(claims, slot=number, count=rest, labels=(), family=number)
    return [first] + [
        replace(first, slot=slot, label=label, count=count, dropped=0, misses=None)
        for slot, (label, count) in enumerate(claims.labels, number + 1)
    ]
