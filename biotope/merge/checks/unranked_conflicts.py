"""Report the conflicts that the priorities do not settle, all at once, each with the line that would."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from biotope.core.errors import Findings, Place, counted
from biotope.engine.base import Engine
from biotope.merge.columns import PropertyColumn
from biotope.merge.resolve.candidates import Candidates, Winners, as_text
from biotope.model.claim_tables import from_slots, source_of
from biotope.model.claims import Claims
from biotope.model.ranking import ClaimOrder
from biotope.model.schema import WILDCARD, OnConflict, Property
from biotope.rules.classes import class_name
from biotope.rules.priorities import Priorities
from biotope.sql.query import select, subquery, with_steps
from biotope.sql.relation import Relation

_EXAMPLES = 3


@dataclass(frozen=True)
class _Unsettled:
    """The elements on which one property has a conflict of one kind."""

    count: int
    examples: list[dict[str, Any]]  # id, target, and values: a list of {source, value}


@dataclass(frozen=True)
class ConflictChecker:
    """Checks resolved properties against the priorities file. In a project without one, nothing is a conflict."""

    engine: Engine
    priorities: Priorities
    on_conflict: OnConflict
    findings: Findings

    def check(self, candidates: Candidates, winners: Winners) -> None:
        if not self.priorities.file:
            return
        of_several_sources = cache(lambda: self._of_several_sources(candidates))
        with self.engine.scope():
            for column in candidates.columns:
                prop = column.prop
                listed = prop.ranking.sources if prop.ranking else ()
                unlisted = [c for c in candidates.slots if c.source not in listed and c.property(prop.name)]
                if not prop.is_ranked or not unlisted:
                    continue
                if not listed or WILDCARD in listed:
                    if column in winners.with_losers and _have_several_sources(unlisted):
                        self._check_ties(candidates, column, unlisted)
                elif _have_several_sources(candidates.slots):
                    self._check_omitted(candidates, column, unlisted, of_several_sources())

    def _of_several_sources(self, candidates: Candidates) -> Relation:
        source, claims = source_of("_claim", candidates.slots), subquery(candidates.all_claims)
        query = select(["_element"], claims, group_by="_element", having=f"min({source}) <> max({source})")
        return self.engine.table(f"{candidates.label}_of_several_sources", query)

    def _check_ties(self, candidates: Candidates, column: PropertyColumn, tied: Sequence[Claims]) -> None:
        """Sources of the same rank must agree."""
        steps = _first_values(candidates, column, tied)
        steps["differing"] = select(["_element"], "firsts", group_by="_element", having="count(DISTINCT value) > 1")
        unsettled = self._summarise(candidates, steps, "differing")
        ranking, elements = column.prop.ranking, counted(unsettled.count, candidates.noun)
        if ranking:
            cause = f"the sources under * in `{ranking}` differ on {elements}"
        else:
            cause = f"sources differ on {elements}, and no entry ranks them"
        self._report(candidates.label, column.prop, cause, unsettled)

    def _check_omitted(
        self, candidates: Candidates, column: PropertyColumn, omitted: Sequence[Claims], merged: Relation
    ) -> None:
        """A source that an entry without `*` omits may give no value to an element that has several sources."""
        unsettled = self._summarise(candidates, _first_values(candidates, column, omitted), merged)
        elements = counted(unsettled.count, f"merged {candidates.noun}")
        cause = f"{elements} got a value from a source that `{column.prop.ranking}` omits"
        self._report(candidates.label, column.prop, cause, unsettled)

    def _summarise(self, candidates: Candidates, steps: dict[str, str], at_fault: Relation | str) -> _Unsettled:
        """Count the elements `at_fault` that have a value in the step `firsts`, and fetch the values of a few."""
        engine, name = self.engine, f"{candidates.label}_unsettled"
        with engine.scope():
            values = select(["*"], "firsts", joins=[f"SEMI JOIN {at_fault} USING (_element)"])
            table = engine.table(name, with_steps(steps, values))
            count = engine.row(f"{name}_count", f"SELECT count(DISTINCT _element) FROM {table}")[0]
            if not count:
                return _Unsettled(0, [])
            shown = f"SELECT DISTINCT _element FROM {table} ORDER BY _element LIMIT {_EXAMPLES}"
            query = select(
                ["_element", "id", "target", "source", "value"],
                table,
                joins=["JOIN shown USING (_element)", "JOIN elements USING (_element)"],
                order_by="_element, claim",
            )
            rows = engine.rows(f"{name}_examples", with_steps({"shown": shown, "elements": candidates.elements}, query))
        examples: dict[int, dict[str, Any]] = {}
        for element, own_id, target, source, value in rows:
            example = examples.setdefault(element, {"id": own_id, "target": target, "values": []})
            example["values"].append({"source": source, "value": value})
        return _Unsettled(count, list(examples.values()))

    def _report(self, label: str, prop: Property, cause: str, unsettled: _Unsettled) -> None:
        if not unsettled.count:
            return
        ranking, line = prop.ranking, self.priorities.line_for(label, prop.name)
        verb = "Change the line to" if ranking and "." in ranking.entry else "Add the line"
        lines = [f"{class_name(label)}.{prop.name}: conflict: {cause}.", *map(_example_line, unsettled.examples)]
        lines.append(f"{verb} (most trusted first):  {line}")
        if self.on_conflict == "fail":
            lines.append("Or pass --on-conflict warn, to let the first value win.")
        report = self.findings.error if self.on_conflict == "fail" else self.findings.warn
        report(
            "\n    ".join(lines),
            ranking.place if ranking else Place(self.priorities.file or ""),
            code="unranked_conflict",
            label=label,
            property=prop.name,
            count=unsettled.count,
            examples=unsettled.examples,
            suggested_line=line,
        )


def _have_several_sources(slots: Sequence[Claims]) -> bool:
    return len({claims.source for claims in slots}) > 1


def _example_line(example: dict[str, Any]) -> str:
    element = f"{example['id']} -> {example['target']}" if example["target"] else example["id"]
    values = ", ".join(f"{given['value']!r:.120} in {given['source']}" for given in example["values"])
    return f"{element}: {values}"


def _first_values(candidates: Candidates, column: PropertyColumn, slots: Sequence[Claims]) -> dict[str, str]:
    """Steps that end in `firsts`: the first `value` that each `source` gives each element, and its `claim`."""
    given = select(
        [
            "_element",
            "_claim",
            f"{source_of('_claim', slots)} AS source",
            f"{as_text(column.value, column.prop)} AS value",
        ],
        candidates.claims,
        where=f"{column.value} IS NOT NULL AND {from_slots('_claim', slots)}",
    )
    order = ClaimOrder.of(slots, None).precedence("_claim")
    columns = ["_element", "source", "min(_claim) AS claim", f"arg_min(value, {order}) AS value"]
    return {"given": given, "firsts": select(columns, "given", group_by="_element, source")}
