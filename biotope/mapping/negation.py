"""Notice a slot that would turn a denial, such as GAF's `NOT|enables`, into a plain edge."""

from __future__ import annotations

from biotope.engine.base import Engine
from biotope.mapping.bind import BoundSlot
from biotope.sources.records import Records
from biotope.sql.query import select, subquery
from biotope.sql.quoting import quote
from biotope.sql.relation import Relation


def ignored_negation(bound: BoundSlot) -> str | None:
    """The record set's field `negated`, if the slot makes edges and never mentions it."""
    field = bound.record_set.field("negated")
    if not field or field.unsupported or field.shape.kind in ("list", "struct") or field.name in bound.fields:
        return None
    return field.name if bound.slot.ends or any(each.entity for each in bound.properties) else None


def count_negated(engine: Engine, name: str, bound: BoundSlot, records: Records, claims: Relation) -> int:
    """The number of negated rows from which the slot has made an edge without mentioning that they are."""
    if not (field := ignored_negation(bound)):
        return 0
    column = records.columns[field]
    is_negated = f"lower({column.shape.text(column.raw)}) IN ('true', 'yes', '1')"
    references = " OR ".join(f"{quote(each.column)} IS NOT NULL" for each in bound.properties if each.entity)
    is_edge = "source IS NOT NULL AND target IS NOT NULL" if bound.slot.ends else f"id IS NOT NULL AND ({references})"
    negated = subquery(select(["_file", "_row"], records.relation, where=is_negated))
    edges = subquery(select(["_file", "_row"], claims, where=is_edge))
    query = select(["count(*)"], f"{negated} AS negated", joins=[f"SEMI JOIN {edges} AS edges USING (_file, _row)"])
    return int(engine.row(name, query)[0])
