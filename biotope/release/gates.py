"""Hold a graph against the expectations, and word each failure: its figure, its limit and what is behind it."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import duckdb

from biotope.core.errors import Finding, Findings, counted, nearest
from biotope.engine.duckdb import DuckDB
from biotope.graph.confinement import check_statement, expose, query_error
from biotope.graph.store import Store
from biotope.model.schema import WILDCARD
from biotope.release.expect_file import CHANGE_LIMITS, CHANGE_MEASURES, Expectation, Limit, LimitName
from biotope.release.figures import Figure, Figures, Subject
from biotope.sql.quoting import literal

_EXAMPLES = 3
_SHOWN = 200  # characters of a row


def check_graph(expectations: Sequence[Expectation], graph: Store, baseline: Store | None) -> list[Finding]:
    """Every failure. Without a baseline, no change is limited."""
    findings, now, before = Findings(), Figures(graph, baseline), Figures(baseline) if baseline else None
    for expectation in expectations:
        with findings.catching(expectation.place), graph.engine.about(str(expectation.place)):
            if expectation.entry.sql is not None:
                findings.extend(_check_query(expectation, graph))
            elif expectation.entry.measure:
                findings.extend(_Gate(expectation, now, before).failures())
                _warn_of_absent_label(expectation, now, graph, findings)
    return list(findings)


def _failure(expectation: Expectation, message: str, **facts: Any) -> Finding:
    entry = expectation.entry
    text = f"{entry.name}: {message}" if entry.name else message
    failure = Finding(text, expectation.place, "error", code="expectation_failed", facts={"name": entry.name, **facts})
    return replace(failure, severity="warning") if entry.severity == "warn" else failure


def _warn_of_absent_label(expectation: Expectation, now: Figures, graph: Store, findings: Findings) -> None:
    """A label that comes from a column cannot be checked beforehand, and a typo in it would pass every maximum."""
    entry, (label, _) = expectation.entry, expectation.entry.subject
    is_unwanted = entry.max and not entry.max.amount and entry.measure in ("nodes", "edges")
    if entry.measure and label != WILDCARD and not is_unwanted and not now.types(Subject(entry.measure, label)):
        known = [node.label for node in graph.catalog.nodes] + [edge.label for edge in graph.catalog.edges]
        message = f"no row gave the label '{label}'. {nearest(label, known)}"
        findings.warn(message, expectation.place, code="unknown_label", label=label, known=known)


@dataclass(frozen=True)
class _Gate:
    """One entry that limits a figure."""

    expectation: Expectation
    now: Figures
    before: Figures | None

    def failures(self) -> Iterator[Finding]:
        entry, now, before = self.expectation.entry, self.now, self.before
        for name, limit in entry.limits.items():
            if name not in CHANGE_LIMITS:
                subjects = now.subjects(entry)
            else:  # what the baseline has and this graph lacks has dropped; what is new has nothing to grow from
                subjects = [subject for subject in before.subjects(entry) if before.has(subject)] if before else []
            for subject in subjects:
                if name == "max_drop" and before and subject.source:
                    most = before.rows_by_source(subject).total()  # a source gives no more elements than it has rows
                    if not _fault(name, limit, now.of(subject), most):
                        continue  # it holds whatever the baseline's count is, which would take a join to find
                figure, was = now.of(subject), before.of(subject).count if before and name in CHANGE_LIMITS else None
                if fault := _fault(name, limit, figure, was or 0):
                    yield self._worded(subject, figure, fault, limit=name, value=limit.text, baseline=was)

    def _worded(self, subject: Subject, figure: Figure, fault: str, **facts: Any) -> Finding:
        examples = self.now.examples(subject) if figure.count < figure.whole or subject.measure != "filled" else []
        rows, earlier = self.now.rows_by_source(subject), self.before.rows_by_source(subject) if self.before else None
        sources = [
            f"{source} {rows[source]:,}"
            + (f" (was {earlier[source]:,})" if earlier and earlier[source] != rows[source] else "")
            for source in dict.fromkeys([*rows, *(earlier or ())])
        ]
        lead = {"filled": "Without a value", "ids_per_node": "The largest"}.get(subject.measure, "The first")
        behind = f"{lead}: {', '.join(examples)}." if examples else f"Rows by source: {', '.join(sources) or 'none'}."
        if subject.measure == "edges" and (orphans := self.now.of(replace(subject, measure="orphans")).count):
            behind += f" It has {counted(orphans, 'orphan')}."
        advice = ""
        if subject.measure in CHANGE_MEASURES:
            advice = " If that is right, build with --accept-changes; if not, overrule it in schemas/curation.yaml."
        elif facts["limit"] in CHANGE_LIMITS:
            advice = " If the change is right, build with --accept-changes."
        return _failure(
            self.expectation,
            f"{_described(subject, figure)}, {fault}. {behind}{advice}",
            measure=subject.measure, label=subject.label, source=subject.source, property=subject.property or None,
            count=figure.count, of=figure.whole or None, **facts, rows_by_source=dict(rows), examples=examples,
        )  # fmt: skip


def _fault(name: LimitName, limit: Limit, figure: Figure, was: int) -> str | None:
    """How a figure passes a limit, if it does. A figure on the limit holds."""
    if name == "min":
        return f"below the min of {limit.text}" if figure.count < limit.of(figure.whole) else None
    if name == "max":
        return f"above the max of {limit.text}" if figure.count > limit.of(figure.whole) else None
    change, word = (was - figure.count, "fewer") if name == "max_drop" else (figure.count - was, "more")
    if change <= limit.of(was):
        return None
    share = f" ({_percent(change, was)})" if was else ""
    return f"{change:,} {word}{share} than the baseline's {was:,}, beyond the {name} of {limit.text}"


def _described(subject: Subject, figure: Figure) -> str:
    label, count = subject.label, figure.count
    source = f" from {subject.source}" if subject.source else ""
    share = f" ({_percent(count, figure.whole)})" if figure.whole else ""
    return {
        "nodes": f"{label} has {counted(count, 'node')}{source}",
        "edges": f"{label} has {counted(count, 'edge')}{source}",
        "orphans": f"{label} has {counted(count, 'orphan')} in {counted(figure.whole, 'edge')}{source}{share}",
        "filled": f"{label}.{subject.property} is filled in {count:,} of {figure.whole:,}{share}",
        "ids_per_node": f"a node of {label} has {counted(count, 'id')}",
        "merged": f"{label} has {counted(count, 'merge')} since the baseline",
        "split": f"{label} has {counted(count, 'split')} since the baseline",
    }[subject.measure]


def _percent(part: int, whole: int) -> str:
    """With two decimals, or as many as it takes not to round to 0% or 100%."""
    share = 100 * part / whole
    digits = next((n for n in range(2, 12) if round(share, n) not in (0, 100)), 2)
    return f"{share:,.{digits}f}".rstrip("0").rstrip(".") + "%"


def _check_query(expectation: Expectation, graph: Store) -> Iterator[Finding]:
    sql, engine = str(expectation.entry.sql), graph.engine
    statement = f"SELECT count(*), min(CAST(to_json(_row) AS VARCHAR), {_EXAMPLES}) FROM query({literal(sql)}) AS _row"
    with DuckDB(engine.scratch, replace(engine.settings, on_step=None)) as confined:
        views = expose(confined, graph.folder, graph.catalog)
        check_statement(confined, sql)
        try:
            with engine.step("expect_sql", statement):
                count, rows = confined.interruptibly(lambda: confined.connection.execute(statement).fetchall()[0])
        except duckdb.Error as error:
            raise query_error(error, sql, views) from error
    if count:
        shown = ", ".join(row if len(row) <= _SHOWN else f"{row[:_SHOWN]}..." for row in rows)
        message = f"the query must give no row, but gives {count:,}, such as {shown}."
        yield _failure(
            expectation,
            message,
            measure="sql",
            count=count,
            examples=[json.loads(row, parse_constant=str) for row in rows],
        )
