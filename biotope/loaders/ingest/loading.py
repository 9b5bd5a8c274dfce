"""Load one file, inside a transaction, and account for each of its rows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

from biotope.core.errors import Finding, Findings, Place, counted
from biotope.core.project import Project
from biotope.engine.bad_rows import BadRows
from biotope.engine.checks import LONGEST_CAUSE, FailedCheck, run_checks
from biotope.engine.duckdb import DuckDB
from biotope.formats.delimited.table import DelimitedTable
from biotope.loaders.ingest.casts import ColumnType
from biotope.loaders.ingest.database import TargetDatabase
from biotope.loaders.ingest.plan import FilePlan
from biotope.loaders.ingest.rows import RowQuery, cell_texts
from biotope.loaders.ingest.sinks import JsonPairs, NewRows, Sink
from biotope.loaders.jobs import LoaderJob
from biotope.sql.query import select
from biotope.sql.quoting import literal
from biotope.sql.relation import Relation
from biotope.values.detect import TypedText, exact_notations
from biotope.values.probe import TypeProbe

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
    """A file that has been read, and fits its table. `report_name` names the files of its bad and skipped rows."""

    report_name: str
    source: DelimitedTable
    plan: FilePlan
    outcome: FileOutcome

    def finding(self, failed: FailedCheck, severity: Literal["error", "warning"]) -> Finding:
        """The message about a check's first bad row."""
        (row,), cause = failed.examples[0].key, failed.examples[0].cause[:LONGEST_CAUSE]
        line = self.source.line_of(row) if row <= _ROWS_WORTH_A_LINE else None
        place = Place(self.outcome.file, line, "" if line else f"row {row:,}")
        more = f" ({counted(failed.count - 1, 'more row')} like it)" if failed.count > 1 else ""
        facts = {"table": self.outcome.table, "count": failed.count, "row": row}
        return Finding(f"{cause}{more}.", place, severity, code=failed.code, facts=facts)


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
        if outcome.bad_rows and (converted := self._convert_local_notations(file, cells)):
            rows, sink, cautions = self._check(file, cells | converted)
        self._report_partial_lookups(file, rows)
        if outcome.bad_rows:
            self._report_bad_rows(file, rows)
            if not self.skip_bad_rows:
                return None
        new = engine.view("good", "SELECT * FROM checked WHERE NOT _bad")
        if query := sink.skipped(new):
            skipped = engine.table("skipped", query)
            self._report_duplicates(file, skipped)
            new = engine.view("new_rows", f"SELECT * FROM {new} ANTI JOIN {skipped} ON _n = _skipped")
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
            field = plan.stored.get(line.output)
            rows.look_up(line, table, is_optional=field is not None and not field.required)
        sink = (
            JsonPairs(self.engine, self.database, plan, plan.pairs, rows)
            if plan.pairs
            else NewRows(self.database, plan, rows)
        )
        self.engine.table("checked", rows.checked)
        counts = "SELECT count(*), count(*) FILTER (_bad), count(*) FILTER (_caution) FROM checked"
        file.outcome.rows, file.outcome.bad_rows, cautions = self.engine.row("count", counts)
        return rows, sink, cautions

    def _convert_local_notations(self, file: InputFile, cells: dict[str, str]) -> dict[str, str]:
        """For each column that is certain to be in a local notation, SQL for its text in the standard one."""
        converted, probe = {}, TypeProbe(self.engine, file.source.relation)
        types = file.plan.types
        for column, standard in _in_standard_notation(probe, cells, types).items():
            type_ = types[column]
            old, new = type_.cast(cells[column]), type_.cast(standard)
            # A value that the standard notation would have read as another makes the most telling example.
            changed = select(
                [cells[column], f"CAST({new} AS VARCHAR)"],
                probe.relation,
                where=f"{new} IS DISTINCT FROM {old}",
                order_by=f"{old} IS NULL, _row",
            )
            for text, value in self.engine.rows("example", f"{changed}\nLIMIT 1"):
                converted[column] = standard
                message = f"in the column '{column}', '{text}' is read as {value}, and so on."
                place = Place(file.outcome.file)
                self.findings.warn(message, place, code="local_notation", column=column, text=text, value=value)
        return converted

    def _report_partial_lookups(self, file: InputFile, rows: RowQuery) -> None:
        for lookup in file.plan.partial_lookups:
            (count,) = self.engine.row("told_apart", rows.told_apart(lookup.line, lookup.table, lookup.unused))
            message = f"{lookup.warning.message} That would have told the matches of {counted(count, 'row')} apart."
            self.findings.extend(
                [replace(lookup.warning, message=message, facts=lookup.warning.facts | {"count": count})]
            )

    def _report_bad_rows(self, file: InputFile, rows: RowQuery) -> None:
        outcome, source = file.outcome, file.source
        bad = BadRows(self.engine, "file", [rows.faults])
        listing = bad.listing(source.relation, source.columns)
        written = self.job.write_bad_rows(self.engine, file.report_name, listing, source.header)
        outcome.error_file = self.project.shown(written)
        severity: Literal["error", "warning"] = "warning" if self.skip_bad_rows else "error"
        self.findings.extend(file.finding(failed, severity) for failed in bad.failed_checks(_EXAMPLES))
        summary = f"{counted(outcome.bad_rows, 'bad row')} of {outcome.rows:,}, listed in {outcome.error_file}"
        fix = "Nothing of this file was loaded. Fix them, or pass --skip-bad-rows to load the rest."
        message = f"skipped {summary}." if self.skip_bad_rows else f"{summary}. {fix}"
        facts = {"table": outcome.table, "count": outcome.bad_rows, "error_file": outcome.error_file}
        self.findings.extend([Finding(message, Place(outcome.file), severity, code="bad_rows", facts=facts)])

    def _report_duplicates(self, file: InputFile, skipped: Relation) -> None:
        outcome, source = file.outcome, file.source
        counts = self.engine.row("duplicates", f"SELECT count(_first), count(*) - count(_first) FROM {skipped}")
        outcome.duplicates_in_file, outcome.duplicates_in_table = counts
        if any(counts):
            stored = f"{'changes nothing in' if file.plan.pairs else 'already in'} {file.plan.table.name}"
            listed = f"""SELECT _row, {", ".join(source.columns)}, coalesce('repeats row ' || _first, {literal(stored)})
                FROM {source.relation} JOIN {skipped} ON _row = _skipped"""
            written = self.job.write_bad_rows(self.engine, file.report_name, listed, source.header, folder="duplicates")
            outcome.duplicates_file = self.project.shown(written)

    def _report_cautions(self, file: InputFile, rows: RowQuery, new: Relation) -> None:
        loaded = f"{rows.joined} SEMI JOIN {new} ON _row = _n"
        for failed in run_checks(self.engine, "cautions", loaded, rows.cautions):
            self.findings.extend([file.finding(failed, "warning")])


def _in_standard_notation(probe: TypeProbe, cells: dict[str, str], types: dict[str, ColumnType]) -> dict[str, str]:
    """For each column of numbers or dates that is in a local notation, SQL that rewrites its text."""
    columns = {
        name: TypedText(f"CASE WHEN trim({cells[name]}) <> '' THEN {cells[name]} END", type_.kind)
        for name, type_ in types.items()
        if name in cells and type_.kind and type_.kind != "boolean"
    }
    misfits = probe.aggregate(
        [
            f"arg_min({column.text}, _row) FILTER ({types[name].cast(column.text)} IS NULL)"
            for name, column in columns.items()
        ]
    )
    shapes = exact_notations(probe, dict(zip(columns.values(), misfits, strict=True)))
    return {
        name: f"coalesce(CAST({shapes[column].value(column.text)} AS VARCHAR), {cells[name]})"
        for name, column in columns.items()
        if column in shapes
    }
