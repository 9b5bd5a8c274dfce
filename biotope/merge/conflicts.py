"""Store the values that lost, and count them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from biotope.core.errors import Findings, counted
from biotope.merge.resolve.candidates import CONFLICT_COLUMNS, ELEMENT_ORDER
from biotope.model.claim_tables import ClaimTables, source_of
from biotope.model.schema import Property
from biotope.sql.query import no_rows, select, with_steps
from biotope.sql.quoting import literal, one_of, union_all
from biotope.sql.relation import Relation

# The order is stored too, so that a later build can sort one label's conflicts in among new ones.
_STORED = CONFLICT_COLUMNS | dict(zip(ELEMENT_ORDER, ("BOOLEAN", "BOOLEAN", "BIGINT"), strict=True))


def store_conflicts(
    tables: ClaimTables,
    of_labels: Sequence[Relation],
    properties: Mapping[str, Sequence[Property]],
    path: Path,
    findings: Findings,
) -> int:
    """Write all labels' conflicts to `path`, and count the pairs of an element and a property that have one."""
    engine, query = tables.engine, no_rows(**_STORED)
    if of_labels:
        ordered = select(_STORED, "lost", order_by=", ".join([*ELEMENT_ORDER, "property", "claim"]))
        query = with_steps({"lost": union_all(f"SELECT * FROM {table}" for table in of_labels)}, ordered)
    if not engine.store("store_conflicts", query, path):
        return 0
    totals = engine.rows("conflicts_count", _totals(tables, engine.stored("conflicts_file", path), properties))
    for label, name, _, by_order, source, target, winning_value, losing_value in totals:
        if by_order:
            element = f"{source} -> {target}" if target else source
            findings.warn(
                f"{label}.{name}: {counted(by_order, 'conflict')} settled by order, where the first value wins:"
                f" {element} keeps {winning_value!r:.80} over {losing_value!r:.80}. See reports/conflicts.csv.",
                code="first_value_won",
                label=label,
                property=name,
                count=by_order,
                example={"id": source, "target": target, "winning_value": winning_value, "value": losing_value},
            )
    return sum(count for _, _, count, *_ in totals)


def _totals(tables: ClaimTables, conflicts: Relation, properties: Mapping[str, Sequence[Property]]) -> str:
    """For each property: its conflicts, those within one source or without an entry, and the first of the latter.

    Sources that tie under an entry are not among those, since `ConflictChecker` has reported them.
    """
    ranked = {label: [prop.name for prop in own if prop.ranking] for label, own in properties.items()}
    has_entry = " OR ".join(
        f"(label = {literal(label)} AND {one_of('property', names)})" for label, names in ranked.items() if names
    )
    in_one_source = f"{source_of('claim', tables.slots)} = {source_of('winner', tables.slots)}"
    by_order = f"NOT ({has_entry or 'FALSE'})\n    OR {in_one_source}"
    steps = {
        "per_element": select(
            ["label", "property", f"min(CASE WHEN {by_order} THEN _n END) AS example"],
            conflicts,
            group_by="label, property, winner",
        ),
        "totals": select(
            ["label", "property", "count(*) AS total", "count(example) AS by_order", "min(example) AS example"],
            "per_element",
            group_by="label, property",
        ),
    }
    with_examples = select(
        ["totals.label", "totals.property", "total", "by_order", "id", "target", "winning_value", "value"],
        "totals",
        joins=[f"LEFT JOIN {conflicts} ON _n = example"],
        order_by="totals.label, totals.property",
    )
    return with_steps(steps, with_examples)
