"""Warn of what a slot dropped or changed."""

from __future__ import annotations

from biotope.core.errors import Findings, counted
from biotope.mapping.bind import BoundSlot
from biotope.mapping.lookups.misses import report_misses
from biotope.model.claims import SlotOutput


def warn_of_slot(bound: BoundSlot, output: SlotOutput, findings: Findings) -> None:
    """Give the slot's warnings. They follow from `output` alone, so cached claims give the same warnings."""
    slot = bound.slot
    place, element = slot.place(), "link" if slot.link else "edge" if slot.ends else "node"
    for use in output.lookups:
        report_misses(slot.mapping, use, findings)
    if output.dropped:
        cause = "an end is null or blank" if slot.ends or slot.link else "the id is null or blank"
        findings.warn(
            f"{counted(output.dropped, element)} dropped, since {cause}.",
            place,
            code="blank_id",
            label=slot.label,
            count=output.dropped,
        )
    if output.with_line_breaks:
        findings.warn(
            f"in {counted(output.with_line_breaks, element)}, a line break or NUL in an id became a space.",
            place,
            code="line_break_in_id",
            label=slot.label,
            count=output.with_line_breaks,
        )
    if output.lost_to_null:
        findings.warn(
            f"this also leaves out {counted(output.lost_to_null, 'row')} in which the field is empty, since null"
            " passes neither != nor NOT. Add `OR FIELD IS NULL` to keep them, or `AND FIELD IS NOT NULL` if they go.",
            slot.place("where"),
            code="where_drops_nulls",
            label=slot.label,
            count=output.lost_to_null,
        )
    if output.negated:
        findings.warn(
            f"`negated` is true in {counted(output.negated, 'row')} that the slot makes into plain edges, though such a"
            " row denies the link. Add `where: NOT coalesce(negated, false)`, or keep `negated` as a property.",
            place,
            code="negated_rows",
            label=slot.label,
            count=output.negated,
        )
    if example := output.doubled_prefix:
        findings.warn(
            f"as_curie adds a prefix that the value has already, as in {example!r:.80}. Remove the transform.",
            place,
            code="doubled_prefix",
            label=slot.label,
            example=example,
        )
    if not output.count and not output.dropped:
        which = "that passes its `where`" if slot.content.where else "for it"
        findings.warn(
            f"the slot gives no {element}: '{bound.record_set.name}' has no row or item {which}.",
            place,
            code="empty_slot",
            label=slot.label,
            record_set=bound.record_set.name,
        )
