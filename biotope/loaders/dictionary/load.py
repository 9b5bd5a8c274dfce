"""Run a load: four phases of checks, then one transaction."""

from __future__ import annotations

import glob
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from biotope.core.errors import BiotopeError, Finding, Findings, Place, counted
from biotope.core.files import replacing, write_text
from biotope.core.project import Project
from biotope.engine.choose import open_engine
from biotope.engine.duckdb import DuckDB
from biotope.loaders.dictionary.chart_template import read_template
from biotope.loaders.dictionary.data_files import EntityText, read_files, read_waiting
from biotope.loaders.dictionary.database import DatasetRecord, LoadedDatabase, staging_name
from biotope.loaders.dictionary.ledger import Delivery, Ledger
from biotope.loaders.dictionary.manifest import DatasetManifest
from biotope.loaders.dictionary.model import DataModel, Mode
from biotope.loaders.dictionary.plan import LoadPlan, Planner
from biotope.loaders.dictionary.profile import FieldName, Profiler, Summary
from biotope.loaders.dictionary.request import LoadRequest, check_request, with_codings_beside, with_named_paths
from biotope.loaders.dictionary.scaffold import mapping_text
from biotope.loaders.dictionary.staging import StagedEntity
from biotope.loaders.dictionary.validation import RowValidator
from biotope.loaders.dictionary.writing import TableWriter, drop_staged
from biotope.loaders.jobs import LoaderJob, running_job

LoadOutcome = Literal["loaded", "staged", "described", "discarded"]


@dataclass(frozen=True)
class EntityResult:
    """What a load did to one entity. `rows` counts those of this run, `total` all that its tables hold now.

    `rows` is the sum of `added`, `changed` and `equal`. Only an upsert has the last two.
    """

    name: str
    mode: Mode
    rows: int
    total: int
    tables: list[str]
    added: int
    changed: int
    equal: int


@dataclass(frozen=True)
class LoadResult:
    """What a load did. Paths are relative to the project. `summaries` are made only for a dashboard."""

    name: str
    outcome: LoadOutcome
    job: str
    database: str
    record: DatasetRecord
    entities: list[EntityResult]
    warnings: list[Finding]
    manifest: str | None = None
    mapping: str | None = None
    summaries: list[Summary] | None = None


def load(project: Project, request: LoadRequest, scratch: Path) -> LoadResult:
    """Check and load a dataset. The caller holds the project's lock, whose folder is `scratch`."""
    given, request = request, with_codings_beside(request)
    project = with_named_paths(project, request)
    with running_job(project, "load", "data_loader.log") as job, ExitStack() as engines:
        job.log("phase 1: the arguments")
        modes = check_request(project, given)
        manifest = DatasetManifest(project, request.name)
        path = _database_path(project, request, manifest)
        engine = engines.enter_context(open_engine(scratch, request.settings, request.engine, request.spark_master))
        db = engine if isinstance(engine, DuckDB) else engines.enter_context(DuckDB(scratch, request.settings))
        database = LoadedDatabase(db, path, project.shown(path))
        run = _Load(project, request, job, database, Ledger(database, request.name), manifest, Findings())
        if request.discard_staged:
            return run.discard()
        plan, charted = run.plan(modes)
        rows = RowValidator(project, request, plan, job, engine, db, run.findings)
        staged = run.stage(rows)
        result = run.keep_for_later(rows, staged) if request.stage_only else run.publish(rows, staged, charted)
        for warning in result.warnings:
            job.log(f"warning: {warning}")
        return result


def list_deliveries(project: Project, request: LoadRequest, scratch: Path) -> list[Delivery]:
    """The ledger of a dataset, oldest first."""
    project = with_named_paths(project, request)
    path = _database_path(project, request, DatasetManifest(project, request.name))
    with DuckDB(scratch, request.settings) as db:
        database = LoadedDatabase(db, path, project.shown(path))
        if not (database.record(request.name, "loaded") or database.record(request.name, "staged")):
            message = f"no dataset '{request.name}' is loaded here. Check --name and --database."
            raise BiotopeError(message, Place(database.shown), code="dataset_not_loaded", dataset=request.name)
        return Ledger(database, request.name).deliveries


def _database_path(project: Project, request: LoadRequest, manifest: DatasetManifest) -> Path:
    path = request.database or manifest.database or project.root / "data" / f"{request.name}.duckdb"
    path = project.permit(project.root / project.shown(path))
    for journal in path.parent.glob(f"*{glob.escape(path.name)}.*"):  # DuckDB follows links at its own files
        if journal.is_symlink():
            project.permit(journal)
    return path


@contextmanager
def making_dashboard(name: str) -> Iterator[None]:
    """Report a failure of the dashboard as its own: the rows are committed by then."""
    try:
        yield
    except (BiotopeError, OSError) as error:
        raise BiotopeError(
            f"the dataset is stored, but its dashboard is not: {str(error).rstrip('.')}."
            f" To get it, run: biotope load --name {name} --skip-ingestion --dashboard",
            code="dashboard_failed",
            dataset=name,
        ) from error


@dataclass(frozen=True)
class _Load:
    project: Project
    request: LoadRequest
    job: LoaderJob
    database: LoadedDatabase
    ledger: Ledger
    manifest: DatasetManifest
    findings: Findings

    def plan(self, modes: Mapping[str, Mode]) -> tuple[LoadPlan, list[FieldName]]:
        self.job.log("phase 2: the dictionaries")
        planner = Planner(self.project, self.request, self.database, self.findings)
        if planner.loaded and self.manifest.is_behind(planner.loaded, self.database):
            self._catch_up(planner.loaded, appending="append" in (self.request.mode, *modes.values()))
        plan = planner.plan(modes)
        main_first = sorted(plan.model.entities, key=lambda entity: not entity.is_main)
        charted = [(entity.name, field.name) for entity in main_first for field in entity.fields]
        if template := self.request.template_file:
            charted = read_template(template, self.project.shown(template), plan.model, self.findings)
        if self.manifest.database not in (None, self.database.path):
            earlier = self.project.shown(self.manifest.database)
            self.findings.warn(
                f"the dataset '{self.request.name}' moves here from {earlier}.",
                self._place,
                code="dataset_moved",
                dataset=self.request.name,
                earlier=earlier,
            )
        if self.request.skip_ingestion:
            self._check_described(plan)
        self.findings.stop_on_errors()
        return plan, charted

    def _catch_up(self, loaded: DatasetRecord, *, appending: bool) -> None:
        """Write the manifest of a job that was killed after its commit.

        An append stops here, since the user may be repeating that job, which would add its rows twice.
        """
        existed = self.manifest.path.exists()
        tables = {entity.name: self.database.tables(entity.name) for entity in loaded.model.entities}
        write_text(self.manifest.path, self.manifest.text(loaded, self.database, tables))
        told = f"the job {loaded.job} stored its rows, but the manifest did not say so. It does now."
        if appending and existed:
            self.findings.error(
                f"{told} Run this again only if it adds other rows than that job.",
                self._place,
                code="job_was_interrupted",
                job=loaded.job,
            )
        else:
            self.findings.warn(told, self._place, code="job_was_interrupted", job=loaded.job)

    def _check_described(self, plan: LoadPlan) -> None:
        absent = [name for name, target in plan.targets.items() if not target.kept]
        if len(absent) == len(plan.targets):
            self.findings.warn(
                "it has no tables of this dataset yet. Load them before a build.",
                self._place,
                code="dataset_not_loaded",
                dataset=self.request.name,
            )
        elif absent:
            self.findings.error(
                f"it has no table for {', '.join(absent)}. Leave --skip-ingestion out.",
                self._place,
                code="entity_not_loaded",
                entities=absent,
            )

    @property
    def _place(self) -> Place:
        return Place(self.database.shown)

    def stage(self, rows: RowValidator) -> dict[str, StagedEntity]:
        if self.request.skip_ingestion:
            return {}
        self.job.log("phase 3: the files and their columns")
        if self.request.finalize:
            sources = read_waiting(rows.engine, rows.db, rows.plan, self.findings)
        else:
            sources = read_files(rows.engine, self.project, self.request, rows.plan, self.findings)
            self._warn_of_repeats(rows.plan, sources)
        self.job.log("phase 4: the values")
        return rows.stage(sources)

    def _warn_of_repeats(self, plan: LoadPlan, sources: Mapping[str, EntityText]) -> None:
        """Warn of each file that has the checksum of one whose rows are still there."""
        for name, source in sources.items():
            earlier = self.ledger.of(name, "staged", *(["loaded"] if plan.targets[name].kept else []))
            if same := [delivery for delivery in earlier if delivery.sha256 == source.sha256 and delivery.rows]:
                first, keyless = same[0], not plan.targets[name].entity.key
                twice = f" Without a key, this adds its {counted(first.rows, 'row')} again." if keyless else ""
                self.findings.warn(
                    f"the job {first.job} {first.state} the same content before, from {first.file}.{twice}",
                    Place(source.shown),
                    code="file_loaded_before",
                    entity=name,
                    job=first.job,
                    earlier=first.file,
                    sha256=first.sha256,
                )

    def keep_for_later(self, rows: RowValidator, staged: Mapping[str, StagedEntity]) -> LoadResult:
        writer, record = TableWriter(self.database, self.ledger, rows, staged), rows.plan.record(self.job.name)
        writer.keep_for_later(record)
        return self._result("staged", record, self._entities(rows.plan, staged, writer))

    def discard(self) -> LoadResult:
        record = self.database.record(self.request.name, "staged")
        if not record:
            raise BiotopeError(
                f"no rows are staged for '{self.request.name}'.",
                self._place,
                code="nothing_staged",
                dataset=self.request.name,
            )
        with self.database.changing():
            self.ledger.create()
            drop_staged(self.database, self.ledger, self.request.name, record.model)
        return self._result("discarded", record, [])

    def publish(self, rows: RowValidator, staged: Mapping[str, StagedEntity], charted: list[FieldName]) -> LoadResult:
        """Commit the rows, and write the manifest and mapping. These are drafted first, in case the disk is full."""
        plan, request, record = rows.plan, self.request, rows.plan.record(self.job.name)
        writer = TableWriter(self.database, self.ledger, rows, staged)
        tables = {name: target.tables for name, target in plan.targets.items()}
        texts = {self.manifest.path: self.manifest.text(record, self.database, tables)}
        mapping = self._scaffold(plan.model, texts) if request.scaffold else None
        with ExitStack() as drafts:
            for path, text in texts.items():
                drafts.enter_context(replacing(path)).write_bytes(text.encode())
            if staged or any(target.kept for target in plan.targets.values()):
                writer.commit(record)
        outcome: LoadOutcome = "described" if request.skip_ingestion else "loaded"
        with making_dashboard(request.name):
            summaries = self._summarise(plan, charted) if request.dashboard else None
        return self._result(outcome, record, self._entities(plan, staged, writer), mapping, summaries)

    def _scaffold(self, model: DataModel, texts: dict[Path, str]) -> str:
        """Add the mapping to `texts`, unless the project has one of this name."""
        name = self.request.name
        present = (path for path in self.project.mapping_files() if path.stem.removesuffix(".mapping") == name)
        path = self.project.permit(next(present, self.project.root / "mappings" / f"{name}.mapping.yaml"))
        text, shown = mapping_text(model, self.project.shown(self.manifest.path)), self.project.shown(path)
        if not path.exists():
            texts[path] = text
        elif path.read_bytes() != text.encode():
            self.findings.warn(
                "kept as it is, though the dictionary gives another. Remove it to get that.",
                Place(shown),
                code="scaffold_outdated",
            )
        return shown

    def _summarise(self, plan: LoadPlan, charted: list[FieldName]) -> list[Summary]:
        profiler, wanted = Profiler(self.database.db, plan.model, plan.codes), set(charted)
        tables = {name: target.tables if self.database.tables(name) else {} for name, target in plan.targets.items()}
        summaries = {
            (entity.name, summary.field.name): summary
            for entity in plan.model.entities
            for summary in profiler.summarise(entity, tables[entity.name], wanted)
        }
        return [summaries[name] for name in charted if name in summaries]

    def _entities(self, plan: LoadPlan, staged: Mapping[str, StagedEntity], writer: TableWriter) -> list[EntityResult]:
        results = []
        for name, target in plan.targets.items():
            tables = self.database.tables(staging_name(name) if self.request.stage_only else name)
            total = self.database.count(tables) if tables else 0
            rows, (changed, equal) = staged[name].count if name in staged else 0, writer.counts.get(name, (0, 0))
            added = rows - changed - equal
            results.append(EntityResult(name, target.mode, rows, total, [*tables], added, changed, equal))
        return results

    def _result(
        self,
        outcome: LoadOutcome,
        record: DatasetRecord,
        entities: list[EntityResult],
        mapping: str | None = None,
        summaries: list[Summary] | None = None,
    ) -> LoadResult:
        manifest = self.project.shown(self.manifest.path) if outcome in ("loaded", "described") else None
        job, database, warnings = self.project.shown(self.job.folder), self.database.shown, self.findings.warnings
        return LoadResult(
            self.request.name, outcome, job, database, record, entities, warnings, manifest, mapping, summaries
        )
