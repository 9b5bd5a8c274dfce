"""Load one file, inside a transaction, and account for each of its rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from biotope.core.errors import Finding, Findings, Place, counted
from biotope.core.project import Project
from biotope.engine.duckdb import DuckDB
from biotope.formats.delimited.table import Table
from biotope.loaders.ingest.database import TargetDatabase
from biotope.loaders.ingest.plan import FilePlan
from biotope.loaders.ingest.respelling import respelled
from biotope.loaders.ingest.rows import RowQuery, cell_texts
from biotope.loaders.ingest.sinks import JsonPairs, NewRows, Sink
from biotope.loaders.jobs import LoaderJob
from biotope.sql.quoting import literal

_EXAMPLES = 5
_ROWS_WORTH_A_LINE = 50_000  # finding a row's line means reading the file up to there


@dataclass
class FileOutcome:
    """What became of a file. Once it is loaded, `rows` is the sum of the four counts after it."""

    file: str
    table: str
    status: Literal["loaded", "failed", "not tried"] = "not tried"
    rows: int = 0
    loaded: int = 0
    duplicates_in_file: int = 0
    duplicates_in_table: int = 0
    bad_rows: int = 0
    error_file: str | None = None
    duplicates_file: str | None = None

    def __str__(self) -> str:
        return (
            f"{self.file} into {self.table}: {self.status}. {counted(self.rows, 'row')}: {self.loaded:,} loaded,"
            f" {self.duplicates_in_file:,} repeated, {self.duplicates_in_table:,} already stored, {self.bad_rows:,} bad"
        )


@dataclass(frozen=True)
class InputFile:
    report_name: str
    source: Table
    plan: FilePlan
    outcome: FileOutcome

    def finding(self, row: int, cause: str, others: int, severity: Literal["error", "warning"]) -> Finding:
        line = self.source.line_of(row) if row <= _ROWS_WORTH_A_LINE else None
        more = f" ({counted(others, 'more row')} like it)" if others else ""
        return Finding(f"{cause}{more}.", Place(self.outcome.file, line, "" if line else f"row {row:,}"), severity)


@dataclass(frozen=True)
class FileLoader:
    project: Project
    engine: DuckDB
    database: TargetDatabase
    job: LoaderJob
    skip_bad_rows: bool
    dry_run: bool
    findings: Findings

    def load(self, file: InputFile) -> int | None:
        """Return the number of rows loaded, or None if bad rows kept the file out."""
        engine, outcome, cells = self.engine, file.outcome, cell_texts(file.source)
        self.database.reserve(file.plan.table)
        rows, sink, cautions = self._check(file, cells)
        if outcome.bad_rows and (respellings := self._respellings(file, cells)):
            rows, sink, cautions = self._check(file, cells | respellings)
        if outcome.bad_rows:
            self._report_bad_rows(file, rows)
            if not self.skip_bad_rows:
                return None
        new = engine.view("good", "SELECT * FROM checked WHERE NOT _bad")
        if skipped := sink.skipped(new):
            skipped = engine.table("skipped", skipped)
            self._report_duplicates(file, skipped)
            new = engine.view("new", f"SELECT * FROM {new} ANTI JOIN {skipped} ON _n = _skipped")
        if cautions:
            self._report_cautions(file, rows, new)
        count: int = outcome.rows - outcome.bad_rows - outcome.duplicates_in_file - outcome.duplicates_in_table
        if count:
            sink.write(new, dry_run=self.dry_run)
        return count

    def _check(self, file: InputFile, cells: dict[str, str]) -> tuple[RowQuery, Sink, int]:
        """Make the table `checked`, and count its rows, the bad ones, and (returned) those that draw a warning."""
        plan, rows = file.plan, RowQuery(self.database, file.source, cells)
        for line, table in plan.lookups:
            rows.look_up(line, table)
        sink = (
            JsonPairs(self.engine, self.database, plan, plan.pairs, rows)
            if plan.pairs
            else NewRows(self.database, plan, rows)
        )
        self.engine.table("checked", rows.checked)
        counts = "SELECT count(*), count(*) FILTER (_bad), count(*) FILTER (_caution) FROM checked"
        file.outcome.rows, file.outcome.bad_rows, cautions = self.engine.row("count", counts)
        return rows, sink, cautions

    def _respellings(self, file: InputFile, cells: dict[str, str]) -> dict[str, str]:
        found, relation = {}, file.source.relation
        for column, type_ in file.plan.types.items():
            if column in cells and (way := respelled(self.engine, relation, cells[column], type_)):
                found[column], example = way
                self.findings.warn(f"in the column '{column}', {example}, and so on.", Place(file.outcome.file))
        return found

    def _report_bad_rows(self, file: InputFile, rows: RowQuery) -> None:
        outcome, place = file.outcome, Place(file.outcome.file)
        bad = self.engine.table("bad", rows.failing(rows.checks))
        written = self.job.write_bad_rows(self.engine, file.report_name, f"FROM {bad}", file.source.header)
        outcome.error_file = self.project.shown(written)
        severity: Literal["error", "warning"] = "warning" if self.skip_bad_rows else "error"
        causes = f"SELECT min(_row) AS first, count(*) - 1, left(_cause, 500) FROM {bad} GROUP BY _cause ORDER BY first"
        for row, more, cause in self.engine.rows("causes", f"{causes} LIMIT {_EXAMPLES}"):
            self.findings.extend([file.finding(row, cause, more, severity)])
        found = f"{counted(outcome.bad_rows, 'bad row')} of {outcome.rows:,}, listed in {outcome.error_file}"
        fix = "Nothing of this file was loaded. Mend them, or pass --skip-bad-rows to load the rest."
        message = f"skipped {found}." if self.skip_bad_rows else f"{found}. {fix}"
        self.findings.extend([Finding(message, place, severity)])

    def _report_duplicates(self, file: InputFile, skipped: str) -> None:
        outcome, source = file.outcome, file.source
        counts = self.engine.row("duplicates", f"SELECT count(_first), count(*) - count(_first) FROM {skipped}")
        outcome.duplicates_in_file, outcome.duplicates_in_table = counts
        if any(counts):
            stored = f"{'changes nothing in' if file.plan.pairs else 'already in'} {file.plan.table.name}"
            listed = f"""SELECT _row, {", ".join(source.columns)}, coalesce('repeats row ' || _first, {literal(stored)})
                FROM {source.relation} JOIN {skipped} ON _row = _skipped"""
            written = self.job.write_bad_rows(self.engine, file.report_name, listed, source.header, folder="duplicates")
            outcome.duplicates_file = self.project.shown(written)

    def _report_cautions(self, file: InputFile, rows: RowQuery, new: str) -> None:
        for caution in rows.cautions:
            count, row, cause = self.engine.row(
                "caution",
                f"""SELECT count(*), min(_row), arg_min(_cause, _row)
                FROM ({rows.failing([caution])}) SEMI JOIN {new} ON _row = _n""",
            )
            if count:
                self.findings.extend([file.finding(row, cause, count - 1, "warning")])
