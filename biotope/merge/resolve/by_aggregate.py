"""Resolve properties with one aggregate over all claims, then find the losers with one join."""

from __future__ import annotations

from collections.abc import Sequence

from biotope.engine.base import Engine
from biotope.engine.passes import in_passes
from biotope.merge.aggregates import aggregated
from biotope.merge.columns import PropertyColumn
from biotope.merge.resolve.candidates import CONFLICT_COLUMNS, ELEMENT_ORDER, Candidates, Winners, as_text
from biotope.model.claim_tables import slot_of
from biotope.model.ranking import ClaimOrder
from biotope.sql.query import select, with_steps
from biotope.sql.quoting import literal, union_all
from biotope.sql.relation import Relation

_BYTES_PER_VALUE = 64  # what an aggregate holds for one short text, in memory that cannot spill


def resolve_by_aggregate(engine: Engine, candidates: Candidates, *, are_sole: bool = False) -> Winners:
    """Find each property's winner by grouping the claims. `are_sole` says that no element has two."""
    stem, name = candidates.name, f"{candidates.name}_winners"
    counts = select(["count(*)", "count(DISTINCT _element)"], candidates.claims)
    claims, elements = (0, 0) if are_sole else engine.row(f"{stem}_claims_count", counts)
    if claims == elements:
        return Winners(engine.view(name, _sole_claims(candidates)), reads_claims=True)

    size = claims * len(candidates.columns) * _BYTES_PER_VALUE
    winners = in_passes(engine, name, size, "_element", lambda in_pass: _best_claims(candidates, in_pass))
    ranked = [column for column in candidates.columns if column.prop.is_ranked]
    if not ranked:
        return Winners(winners)
    with engine.scope() as scope:
        losers = engine.table(f"{stem}_losers", _losers(candidates, ranked, winners))
        lost = engine.row(f"{stem}_losers_count", select([f"count({column.value})" for column in ranked], losers))
        with_losers = tuple(column for column, count in zip(ranked, lost, strict=True) if count)
        if not with_losers:
            return Winners(winners)
        conflicts = engine.table(f"{stem}_conflicts", _conflicts(candidates, with_losers, losers))
        return Winners(winners, frozenset(with_losers), scope.keep(conflicts))


def _combined(column: PropertyColumn, *, is_grouped: bool) -> str:
    """The value of a property that is not ranked, over a group of claims or of an element's only claim."""
    value = column.value
    if column.prop.aggregate:
        return aggregated(value, column.prop) if is_grouped else value
    if not is_grouped:
        return f"list_sort(list_distinct({value}))"
    items = f"flatten(list({value}) FILTER (WHERE {value} IS NOT NULL))"
    return f"CASE WHEN count({value}) > 0 THEN list_sort(list_distinct({items})) END"


def _sole_claims(candidates: Candidates) -> str:
    """The winners where no element has two claims."""
    columns = [
        f"{column.value}, _claim AS {column.winner}"
        if column.prop.is_ranked
        else f"{_combined(column, is_grouped=False)} AS {column.value}"
        for column in candidates.columns
    ]
    return select(["_element", *columns], candidates.claims)


def _best_claims(candidates: Candidates, in_pass: str) -> str:
    """Each property's first value in its order of claims. Properties with the same order share one precedence."""
    precedences: dict[ClaimOrder, str] = {}
    aggregates, results = ["_element"], ["_element"]
    for column in candidates.columns:
        value = column.value
        if not column.prop.is_ranked:
            aggregates.append(f"{_combined(column, is_grouped=True)} AS {value}")
            results.append(value)
            continue
        order, least = ClaimOrder.of(candidates.slots, column.prop.ranking), column.companion("best")
        if_given = f"CASE WHEN {value} IS NOT NULL THEN {precedences.setdefault(order, column.companion('order'))} END"
        best, winner = (
            (f"arg_min(_claim, {if_given})", least) if order.ties else (f"min({if_given})", order.claim(least))
        )
        aggregates += [f"arg_min({value}, {if_given}) AS {value}", f"{best} AS {least}"]
        results += [value, f"{winner} AS {column.winner}"]
    ordered = ["*", *(f"{order.precedence('_claim')} AS {name}" for order, name in precedences.items())]
    steps = {
        "ordered": select(ordered, candidates.claims, where=in_pass),
        "best": select(aggregates, "ordered", group_by="_element"),
    }
    return with_steps(steps, select(results, "best"))


def _losers(candidates: Candidates, ranked: Sequence[PropertyColumn], winners: Relation) -> str:
    """The claims that differ from a winner. A value that agrees with its winner is null here."""
    columns, tests = ["claimed._element, _claim, _file, _row"], []
    for column in ranked:
        differs = f"claimed.{column.value} <> won.{column.value}"
        tests.append(differs)
        columns += [
            f"CASE WHEN {differs} THEN claimed.{column.value} END AS {column.value}",
            f"CASE WHEN {differs} THEN won.{column.value} END AS {column.companion('winning')}",
            f"won.{column.winner}",
        ]
    join = f"JOIN {winners} won ON won._element = claimed._element"
    return select(columns, f"{candidates.claims} claimed", joins=[join], where=_any_of(tests))


def _conflicts(candidates: Candidates, columns: Sequence[PropertyColumn], losers: Relation) -> str:
    lost = union_all(
        select(
            [
                "_element, _claim, _file, _row",
                f"{literal(column.prop.name)} AS property",
                f"{as_text(column.value, column.prop)} AS value",
                f"{column.winner} AS winner",
                f"{as_text(column.companion('winning'), column.prop)} AS winning_value",
            ],
            losers,
            where=f"{column.value} IS NOT NULL",
        )
        for column in columns
    )
    conflict = "_element, property, value, winner, winning_value"
    first = ["min(_claim) AS claim", "arg_min(_file, _claim) AS _file", "arg_min(_row, _claim) AS _row"]
    steps = {
        "lost": lost,
        "first_in_slot": select([conflict, *first], "lost", group_by=f"{conflict}, {slot_of('_claim')}"),
        "elements": candidates.elements,
    }
    listed = [f"{literal(candidates.label)} AS label", *list(CONFLICT_COLUMNS)[1:], *ELEMENT_ORDER]
    return with_steps(steps, select(listed, "first_in_slot", joins=["JOIN elements USING (_element)"]))


def _any_of(tests: Sequence[str]) -> str:
    """OR as a balanced tree, which stays shallow for thousands of properties."""
    half = len(tests) // 2
    return f"({_any_of(tests[:half])}\n  OR {_any_of(tests[half:])})" if half else tests[0]
