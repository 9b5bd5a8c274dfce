"""Tell which ends of a relation are sure to be nodes, so that the merge need not look them up."""

from __future__ import annotations

from collections.abc import Sequence

from biotope.mapping.bind import BoundSlot
from biotope.mapping.query import SlotQuery
from biotope.mapping.steps import LookUp

Compiled = tuple[BoundSlot, SlotQuery]


def claimed_ends(relation: Compiled, on_record_set: Sequence[Compiled]) -> tuple[str, ...]:
    """`source`, `target` or both: the ends whose ids a slot of their entity makes too, from the same rows or more."""
    bound, query = relation
    if not bound.slot.ends or bound.transforms:
        return ()
    nodes = [
        (other.slot.label, own.ids["id"])
        for other, own in on_record_set
        if "id" in own.ids and not other.slot.label_from_column and not other.transforms
        if _has_all_rows(own, query)
    ]
    ends = zip(("source", "target"), bound.slot.ends, strict=True)
    return tuple(end for end, entity in ends if (entity, query.ids[end]) in nodes)


def _has_all_rows(nodes: SlotQuery, edges: SlotQuery) -> bool:
    """Whether the edges' rows pass through all steps of the nodes' first. Lookups of one name may differ by file."""
    has_lookup = any(isinstance(step, LookUp) for step in nodes.steps)
    return not has_lookup and edges.steps[: len(nodes.steps)] == nodes.steps
