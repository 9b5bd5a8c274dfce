"""Resolve the properties of nodes with one join for each slot, which lays a node's claims side by side.

This needs at most one claim from each slot on a node, as is usual after keys. The result is that of `by_aggregate`,
in half the time, since it has no aggregate over texts.
"""

from __future__ import annotations

from collections.abc import Sequence

from biotope.merge.columns import PropertyColumn
from biotope.merge.identity.identify import Identity
from biotope.merge.resolve.candidates import NO_MISSING_END, Candidates, Winners, as_text
from biotope.merge.resolve.node_claims import slot_column, with_references_followed
from biotope.model.claim_tables import ClaimTables, slot_name
from biotope.model.claims import Claims
from biotope.model.ranking import ClaimOrder, best_first
from biotope.model.schema import SAME_AS
from biotope.sql.query import select, with_steps
from biotope.sql.quoting import literal, union_all
from biotope.sql.relation import Relation

_MOST_SLOTS, _MOST_VALUES = 8, 200  # beyond these, the table is too wide and too empty to pay


def suits_join(identity: Identity, slots: Sequence[Claims], columns: Sequence[PropertyColumn]) -> bool:
    """Whether one join for each slot is worth trying. The caller must also check `_has_slot_twice`."""
    is_narrow = len(slots) <= _MOST_SLOTS and sum(len(claims.properties) for claims in slots) <= _MOST_VALUES
    all_ranked = all(column.prop.is_ranked for column in columns)
    if ClaimOrder.of(slots, None).ties:  # then no order of the slots is that of their claims
        return False
    return identity.has_merges and is_narrow and all_ranked and all(map(identity.ids.are_all_new, slots))


def resolve_by_join(tables: ClaimTables, identity: Identity, candidates: Candidates, nodes: Relation) -> Winners:
    """`nodes` has each slot's claim on each node: see `list_nodes`. The winners also get its `id` and `same_as`."""
    engine, label = tables.engine, candidates.label
    slots = [claims for claims in candidates.slots if claims.properties]
    selected = [f"node._element, node.id, node.{SAME_AS}"]
    rivals: list[tuple[PropertyColumn, Claims]] = []  # a property, and a slot whose value may lose
    for column in candidates.columns:
        order = best_first([claims for claims in slots if claims.property(column.prop.name)], column.prop.ranking)
        selected += _side_by_side(column, order)
        rivals += [(column, claims) for claims in order[1:]]
    steps, joins = {}, []
    for claims in slots:
        name, claim = slot_name(claims), f"node.{slot_column(claims, 'claim')}"
        mapped = [column for column in candidates.columns if claims.property(column.prop.name)]
        steps[name] = with_references_followed(tables, identity, [claims], mapped)
        joins.append(f"LEFT JOIN {name} ON {name}._claim = {claim}")
        if any(rival is claims for _, rival in rivals):
            selected += [claim, *(f"{name}._{part} AS {slot_column(claims, part)}" for part in ("file", "row"))]
    winners = engine.table(f"{label}_winners", with_steps(steps, select(selected, f"{nodes} node", joins=joins)))

    counts = [f"count({_losing_value(column, claims)})" for column, claims in rivals]
    lost = engine.row(f"{label}_losers_count", select(counts, winners)) if rivals else ()
    losers = [rival for rival, count in zip(rivals, lost, strict=True) if count]
    if not losers:
        return Winners(winners)
    conflicts = union_all(_conflicts(label, winners, column, claims) for column, claims in losers)
    with_losers = frozenset(column for column, _ in losers)
    return Winners(winners, with_losers, engine.view(f"{label}_conflicts", conflicts))


def _losing_value(column: PropertyColumn, claims: Claims) -> str:
    return column.companion(f"lost_in_{slot_name(claims)}")


def _side_by_side(column: PropertyColumn, order: Sequence[Claims]) -> list[str]:
    """The columns of one property: the first value in that order of slots, its claim, and each value that differs."""
    values = [f"{slot_name(claims)}.{column.value}" for claims in order]
    best = f"coalesce({', '.join(values)})" if len(values) > 1 else values[0]
    winner = " ".join(
        f"WHEN {value} IS NOT NULL THEN node.{slot_column(claims, 'claim')}"
        for value, claims in zip(values, order, strict=True)
    )
    losing = [
        f"CASE WHEN {value} <> {best} THEN {value} END AS {_losing_value(column, claims)}"
        for value, claims in zip(values[1:], order[1:], strict=True)
    ]
    return [f"{best} AS {column.value}", f"CASE {winner} END AS {column.winner}", *losing]


def _conflicts(label: str, winners: Relation, column: PropertyColumn, claims: Claims) -> str:
    """The values of one property that one slot lost, in the columns of `CONFLICT_COLUMNS` and `ELEMENT_ORDER`."""
    lost = _losing_value(column, claims)
    columns = [
        f"{literal(label)} AS label, id, CAST(NULL AS VARCHAR) AS target, {literal(column.prop.name)} AS property",
        f"{slot_column(claims, 'claim')} AS claim, {as_text(lost, column.prop)} AS value",
        f"{column.winner} AS winner, {as_text(column.value, column.prop)} AS winning_value",
        f"{slot_column(claims, 'file')} AS _file, {slot_column(claims, 'row')} AS _row",
        f"{NO_MISSING_END}, _element",
    ]
    return select(columns, winners, where=f"{lost} IS NOT NULL")
