"""Load files into a database's tables, each after those that it needs and in a transaction of its own."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from pathlib import Path

from biotope.core.errors import BiotopeError, Finding, Findings, Place
from biotope.core.project import Project
from biotope.engine.base import Settings
from biotope.engine.duckdb import DuckDB
from biotope.formats.file import DataFile
from biotope.formats.single_table import read_table
from biotope.loaders.access import allowing, failure_text
from biotope.loaders.ingest.arguments import input_files, open_database, read_maps, table_name
from biotope.loaders.ingest.loading import FileLoader, FileOutcome, InputFile
from biotope.loaders.ingest.plan import Maps, make_plan
from biotope.loaders.jobs import running_job
from biotope.sql.quoting import distinct_names, literal


@dataclass(frozen=True)
class IngestRequest:
    files: Sequence[Path]
    database: str | None = None
    maps: Path | None = None
    table: str | None = None
    encoding: str | None = None
    skip_bad_rows: bool = False
    dry_run: bool = False


@dataclass(frozen=True)
class IngestResult:
    """What became of each file, in the order in which they were tried. One that failed has an error in `findings`."""

    database: str
    job: str
    files: list[FileOutcome]
    findings: list[Finding]


def ingest(project: Project, request: IngestRequest, settings: Settings | None = None) -> IngestResult:
    folder = request.maps or project.schemas
    project = allowing(project, [*request.files, folder])
    with project.lock() as scratch, running_job(project, "ingest", "ingest.log") as job, ExitStack() as opened:
        paths, findings = input_files(project, request.files), Findings()
        outcomes = {path: FileOutcome(project.shown(path), request.table or table_name(path)) for path in paths}
        maps = read_maps(project, folder, {each.table: Place(each.file) for each in outcomes.values()}, findings)
        findings.stop_on_errors()
        engine = opened.enter_context(DuckDB(scratch, settings))
        database = opened.enter_context(open_database(project, engine, request.database))
        job.log(f"{'dry run on' if request.dry_run else 'loading into'} {database.shown}")
        # A database file may come from a stranger, and its views and defaults are SQL.
        engine.run("confine", f"SET allowed_directories = {literal([scratch, job.folder])}")
        engine.run("confine", f"SET allowed_paths = {literal([path.resolve() for path in paths])}")
        engine.run("confine", "SET enable_external_access = false")
        loader = FileLoader(project, engine, database, job, request.skip_bad_rows, request.dry_run, findings)
        files, failed = _prepare(loader, outcomes, maps, request.encoding)
        unfit = [outcome for outcome in outcomes.values() if outcome.status == "failed"]
        files = _in_order(files)
        _load_all(loader, files, failed)
        for finding in findings:
            job.log(f"{finding.severity}: {finding}")
    return IngestResult(
        database.shown, project.shown(job.folder), unfit + [file.outcome for file in files], list(findings)
    )


def _prepare(
    loader: FileLoader, outcomes: dict[Path, FileOutcome], maps: dict[str, Maps], encoding: str | None
) -> tuple[list[InputFile], dict[str, str]]:
    """The files that can be read and fit their tables; and the tables that the others were to fill, with the file."""
    files, failed = [], {}
    report_names = distinct_names(path.name for path in outcomes)
    for index, (path, outcome) in enumerate(outcomes.items()):
        own, place, table, findings = maps[outcome.table], Place(outcome.file), None, Findings()
        with findings.catching(place):
            name, named_at = (own.pairs.table, own.pairs.place) if own.pairs else (outcome.table, place)
            table = loader.database.table(name, named_at)
            file = DataFile(path.resolve(), outcome.file, given_encoding=encoding)
            source = read_table(loader.engine, file, f"file{index}")
            findings.extend(source.warnings)
            plan = make_plan(loader.database, table, own, source.header, outcome.file, findings)
            files.append(InputFile(report_names[index], source, plan, outcome))
        loader.findings.extend(findings)
        if findings.errors:
            outcome.status = "failed"
            if table and not own.pairs:
                failed[table.sql] = outcome.file
    return files, failed


def _in_order(files: list[InputFile]) -> list[InputFile]:
    """Each file after those that fill the tables it needs. Those of one table, or of a cycle, keep their order."""
    needs: dict[str, set[str]] = {file.plan.table.sql: set() for file in files}
    for file in files:
        if not file.plan.pairs:
            needs[file.plan.table.sql] |= file.plan.needs & needs.keys()

    def upstream(file: InputFile) -> int:
        reached: set[str] = set()
        new = file.plan.needs & needs.keys() if file.plan.pairs else {file.plan.table.sql}
        while new:
            reached |= new
            new = {need for table in new for need in needs[table]} - reached
        return len(reached) + bool(file.plan.pairs)

    # What a file needs, directly or not, has strictly fewer tables upstream, unless it needs the file in turn.
    return sorted(files, key=upstream)


def _load_all(loader: FileLoader, files: list[InputFile], failed: dict[str, str]) -> None:
    """Load each file. A dry run is one transaction, so that each file sees the rows of those before it."""
    database, findings = loader.database, loader.findings
    with database.transaction(keep=False) if loader.dry_run else nullcontext():
        for file in files:
            outcome, place, table = file.outcome, Place(file.outcome.file), file.plan.table.sql
            if blockers := sorted(failed[need] for need in file.plan.needs & failed.keys()):
                findings.warn(
                    f"not tried, because it needs {blockers[0]}, which was not loaded.",
                    place,
                    code="file_not_tried",
                    needs=blockers,
                )
            else:
                try:
                    transaction = nullcontext() if loader.dry_run else database.transaction(keep=True)
                    with transaction, loader.engine.scope():
                        count = loader.load(file)
                except BiotopeError as error:
                    first = error.findings[0]
                    message = f"nothing of this file was loaded. {failure_text(error)}"
                    findings.extend([Finding(message, place, code=first.code, facts=first.facts)])
                    outcome.status = "failed"
                    if loader.dry_run:  # the transaction has ended
                        return
                else:
                    outcome.status, outcome.loaded = ("failed", 0) if count is None else ("loaded", count)
            if outcome.status != "loaded" and not file.plan.pairs:
                failed[table] = outcome.file
            loader.job.log(outcome)
