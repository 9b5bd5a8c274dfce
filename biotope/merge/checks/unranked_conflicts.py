"""Report the conflicts that the priorities do not settle, all at once, each with the line that would."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from biotope.core.errors import Finding, Findings, Place, counted
from biotope.engine.base import Engine
from biotope.merge.resolve.by_aggregate import Contest, Outcome, as_text
from biotope.model.claim_tables import from_slots, source_of
from biotope.model.claims import Claims
from biotope.model.schema import WILDCARD, OnConflict, Property
from biotope.rules.classes import class_name
from biotope.rules.priorities import Priorities
from biotope.sql.quoting import literal, one_of

_EXAMPLES = 3


@dataclass(frozen=True)
class Judge:
    engine: Engine
    priorities: Priorities
    on_conflict: OnConflict
    findings: Findings

    def check(self, contest: Contest, outcome: Outcome, members: str, noun: str) -> None:
        """`members` is a query of `_element` and `_claim` for all claims, with or without properties."""
        if not self.priorities.file:
            return
        merged = None
        for n, found in contest.properties.items():
            giving = [claims for claims in contest.slots if claims.property(found.name)]
            ranking = found.ranking
            outside = [claims for claims in giving if not ranking or claims.source not in ranking.sources]
            if found.collect or not outside:
                continue
            if not ranking or WILDCARD in ranking.sources:
                if n in outcome.disputed and len(_sources(outside)) > 1:
                    self._differing(contest, n, outside, noun)
            elif len(_sources(contest.slots)) > 1:
                source = source_of("_claim", contest.slots)
                merged = merged or self.engine.table(
                    f"{contest.label}_merged",
                    f"SELECT _element FROM ({members}) GROUP BY _element HAVING min({source}) <> max({source})",
                )
                self._unlisted(contest, n, outside, merged, noun)

    def _differing(self, contest: Contest, n: int, tied: Sequence[Claims], noun: str) -> None:
        firsts = _first_values(contest, n, tied)
        differing = f"SELECT _element FROM ({firsts}) GROUP BY _element HAVING count(DISTINCT value) > 1"
        count, examples = self._examples(contest, n, f"({firsts}) SEMI JOIN ({differing}) USING (_element)")
        found = contest.properties[n]
        if count and found.ranking:
            cause = f"the sources under * in `{found.ranking}` differ on {counted(count, noun)}"
            self._report(contest, found, cause, examples)
        elif count:
            self._report(contest, found, f"sources differ on {counted(count, noun)}, and no entry ranks them", examples)

    def _unlisted(self, contest: Contest, n: int, unlisted: Sequence[Claims], merged: str, noun: str) -> None:
        values = f"({_first_values(contest, n, unlisted)}) SEMI JOIN {merged} USING (_element)"
        count, examples = self._examples(contest, n, values)
        if count:
            found = contest.properties[n]
            cause = f"{counted(count, f'merged {noun}')} got a value from a source that `{found.ranking}` omits"
            self._report(contest, found, cause, examples)

    def _examples(self, contest: Contest, n: int, values: str) -> tuple[int, list[str]]:
        engine, name = self.engine, f"{contest.label}_unsettled_{n}"
        table = engine.table(name, f"SELECT _element, source, claim, value FROM {values}")
        count = engine.row(f"{name}_count", f"SELECT count(DISTINCT _element) FROM {table}")[0]
        first = f"SELECT DISTINCT _element FROM {table} ORDER BY _element LIMIT {_EXAMPLES}"
        lines: dict[tuple[int, str], list[str]] = {}
        for element, start, end, source, value in engine.rows(
            f"{name}_examples",
            f"SELECT _element, id, target, source, value FROM {table} JOIN ({first}) USING (_element)"
            f" JOIN {contest.elements} USING (_element) ORDER BY _element, claim",
        ):
            lines.setdefault((element, f"{start} -> {end}" if end else start), []).append(f"{value!r:.120} in {source}")
        engine.drop(table)
        return count, [f"{title}: {', '.join(said)}" for (_, title), said in lines.items()]

    def _report(self, contest: Contest, found: Property, cause: str, examples: list[str]) -> None:
        ranking, entry = found.ranking, f"{class_name(contest.label)}.{found.name}"
        line = self.priorities.line_for(contest.label, found.name)
        verb = "Change the line to" if ranking and "." in ranking.entry else "Add the line"
        lines = [f"{entry}: conflict: {cause}.", *examples, f"{verb} (most trusted first):  {line}"]
        if self.on_conflict == "fail":
            lines.append("Or pass --on-conflict warn, to let the first value win.")
        place = ranking.place if ranking else Place(self.priorities.file or "")
        self.findings.extend(
            [Finding("\n    ".join(lines), place, "error" if self.on_conflict == "fail" else "warning")]
        )


def _sources(slots: Sequence[Claims]) -> list[str]:
    return list(dict.fromkeys(claims.source for claims in slots))


def _first_values(contest: Contest, n: int, slots: Sequence[Claims]) -> str:
    """What each source says of each element: within one source, the first value wins."""
    value = as_text(f"v{n}", contest.properties[n])
    return (
        f"SELECT _element, source, min(_claim) AS claim, arg_min(value, _claim) AS value FROM (\n"
        f"  SELECT _element, _claim, {source_of('_claim', slots)} AS source, {value} AS value FROM {contest.rows}\n"
        f"  WHERE v{n} IS NOT NULL AND {from_slots('_claim', slots)}\n"
        ") GROUP BY _element, source"
    )


def count_conflicts(
    engine: Engine, conflicts: str, slots: Sequence[Claims], ranked: dict[str, list[str]], findings: Findings
) -> int:
    """Count the (element, property) pairs with a losing value, and warn of those that only the order settled.

    `ranked` has, for each label, the properties that an entry covers.
    """
    covered = " OR ".join(
        f"(label = {literal(label)} AND {one_of('property', names)})" for label, names in ranked.items()
    )
    by_order = f"NOT ({covered or 'FALSE'}) OR {source_of('claim', slots)} = {source_of('winner', slots)}"
    pairs = f"SELECT label, property, winner, min(CASE WHEN {by_order} THEN _n END) AS example"
    totals = (
        "SELECT label, property, count(*) AS pairs, count(example) AS unranked, min(example) AS example\n"
        f"FROM ({pairs} FROM {conflicts} GROUP BY 1, 2, 3) GROUP BY 1, 2"
    )
    rows = engine.rows(
        "conflicts_count",
        "SELECT t.label, t.property, t.pairs, t.unranked, c.id, c.target, c.winning_value, c.value\n"
        f"FROM ({totals}) t LEFT JOIN {conflicts} c ON c._n = t.example ORDER BY 1, 2",
    )
    for label, name, _, unranked, start, end, winner, loser in rows:
        if unranked:
            findings.warn(
                f"{label}.{name}: {counted(unranked, 'conflict')} settled by order, where the first value wins:"
                f" {f'{start} -> {end}' if end else start} keeps {winner!r:.80} over {loser!r:.80}."
                " See reports/conflicts.csv."
            )
    return sum(pairs for _, _, pairs, *_ in rows)
