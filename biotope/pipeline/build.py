"""Build a project: do the steps whose inputs changed in a draft folder, then swap it with the last build."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from biotope.core.errors import BiotopeError, Finding, UsageError, nearest
from biotope.core.files import replacing_folder, share
from biotope.core.project import Project
from biotope.croissant.manifest import read_manifest
from biotope.engine.base import Settings, Step
from biotope.engine.choose import check_engine, open_engine
from biotope.export.targets import OUTPUT, check_config, check_targets, default_target, export
from biotope.graph.graph import BUILD, GRAPH, Graph
from biotope.model.catalog import Catalog
from biotope.model.schema import OnConflict, Orphans
from biotope.pipeline.cache import Cache, digest, stamps, written
from biotope.pipeline.folder import (
    CONFIG_DIR,
    REPORTS,
    SCHEMA_CONFIG,
    carry_over,
    check_folder,
    pointing_to,
    refuse_newer,
    write_metrics,
    write_script,
)
from biotope.pipeline.options import Options
from biotope.pipeline.stale import fingerprints, write_fingerprints

if TYPE_CHECKING:
    from biotope.engine.duckdb import DuckDB

PathLike = str | os.PathLike[str]


class Built(Graph):
    """A graph as `build` returns it: with the `targets` written, the `warnings`, and the `steps` that ran."""

    def __init__(
        self, project: Project, build_dir: Path, targets: list[str], target_warnings: list[Finding], steps: list[Step]
    ) -> None:
        super().__init__(build_dir)
        self.targets, self.steps = targets, steps
        self.warnings = [*pointing_to(project.shown(build_dir), self._reader.catalog.warnings), *target_warnings]


def build(
    path: PathLike = ".",
    *,
    targets: Sequence[str] = (),
    orphans: Orphans = "drop",
    on_conflict: OnConflict = "fail",
    out: PathLike | None = None,
    mappings_dir: PathLike | None = None,
    alignment: PathLike | None = None,
    allow_outside: Iterable[PathLike] = (),
    force: bool = False,
    engine: str = "duckdb",
    spark_master: str | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
    temp_dir: PathLike | None = None,
    on_step: Callable[[str], None] | None = None,
) -> Built:
    """Build the project that holds `path`. The arguments are the flags of `biotope build`.

    `on_step` is called with the name of each step as it begins. A refusal or failure raises BiotopeError, and leaves
    the last build as it was.
    """
    targets = [targets] if isinstance(targets, str) else list(targets)
    check_targets(targets)
    check_engine(engine)
    for name, value, kind in (("orphans", orphans, Orphans), ("on_conflict", on_conflict, OnConflict)):
        if value not in get_args(kind):
            raise UsageError(f"unknown choice '{value}' for {name}. {nearest(value, get_args(kind))}")
    build_dir, folder, aligned, spill = (
        Path(p).resolve() if p else None for p in (out, mappings_dir, alignment, temp_dir)
    )
    allowed = [Path(place).resolve() for place in allow_outside]
    project = Project.find(path, [*allowed, *filter(None, (build_dir, folder, aligned))])
    build_dir = build_dir or project.permit(project.root / BUILD).resolve()
    options = Options(orphans, on_conflict, folder or project.root / "mappings", aligned)
    check_folder(project, build_dir)
    check_config(project, targets, build_dir)
    if not force:
        refuse_newer(build_dir)
    with project.lock() as scratch, replacing_folder(build_dir) as draft, ExitStack() as engines:
        run = _Run(
            project, options, build_dir, draft, scratch, Settings(threads, memory_limit, spill, on_step), engines
        )
        last = Cache() if force else Cache.read(build_dir)
        carry_over(build_dir, draft)
        if not (folder or aligned):
            write_fingerprints(draft, fingerprints(project))
        run.graph(last, engine, spark_master)
        run.export(last, targets)
        shown = {
            name: place and project.shown(place) for name, place in (("mappings_dir", folder), ("alignment", aligned))
        }
        again = {"targets": targets, "orphans": orphans, "on_conflict": on_conflict, "memory_limit": memory_limit}
        write_script(project, build_dir, draft, again | shown | {"allow_outside": list(map(str, allowed))})
        run.cache.write(draft)
    targets = targets or [default_target(project, build_dir)]
    return Built(project, build_dir, targets, run.cache.target_warnings, run.steps)


@dataclass
class _Run:
    """Heavy modules load only in the steps that run, which keeps a build with nothing to do under a second."""

    project: Project
    options: Options
    last_dir: Path
    draft: Path
    scratch: Path
    settings: Settings
    engines: ExitStack
    cache: Cache = field(default_factory=Cache)
    steps: list[Step] = field(default_factory=list)

    @cached_property
    def local(self) -> DuckDB:
        """The engine that writes reports and targets from the stored graph."""
        from biotope.engine.duckdb import DuckDB

        engine = self.engines.enter_context(DuckDB(self.scratch, self.settings))
        engine.steps = self.steps
        return engine

    def graph(self, last: Cache, engine_name: str, spark_master: str | None) -> None:
        is_intact = last.graph == digest(written(self.last_dir, GRAPH, REPORTS))
        if is_intact and last.inputs and last.inputs == self._inputs(last.record_sets):
            self.cache = replace(last)
            self._keep(GRAPH, REPORTS)
        else:
            self._compute(last if is_intact else Cache(), engine_name, spark_master)
            self.cache.graph = digest(written(self.draft, GRAPH, REPORTS))

    def export(self, last: Cache, targets: list[str]) -> None:
        def state(build_dir: Path) -> str:
            return digest(self.cache.graph, targets, written(build_dir, OUTPUT, CONFIG_DIR))

        if last.targets == state(self.last_dir):
            self._keep(OUTPUT, SCHEMA_CONFIG)
            return
        from biotope.graph.store import Store

        catalog = Catalog.read(self.draft / GRAPH)
        store = Store(self.local, self.draft / GRAPH, catalog)
        self.cache.target_warnings = export(store, self.project, targets, self.draft)
        write_metrics(self.draft, catalog)
        self.cache.targets = state(self.draft)

    def _keep(self, *names: str) -> None:
        for name in names:
            share(self.last_dir / name, self.draft / name)

    def _inputs(self, record_sets: list[tuple[str, str]], settings: object = None) -> str:
        """The digest of all that the graph depends on, given which record sets it reads."""
        from biotope.sources.records import record_files

        project, files = self.project, []
        try:
            manifests = {name: read_manifest(project, project.permit(project.root / name)) for name, _ in record_sets}
            for name, record_set in record_sets:
                manifest = manifests[name]
                files += [manifest.path, *record_files(project, manifest, manifest.record_set(record_set))]
        except (BiotopeError, OSError):
            return ""  # planning reports it, together with any other fault
        return digest(
            self.options, project.allowed, settings or stamps(self.options.settings_files(project)), stamps(files)
        )

    def _compute(self, last: Cache, engine_name: str, spark_master: str | None) -> None:
        from biotope.engine.duckdb import DuckDB
        from biotope.graph.reports import write_reports
        from biotope.graph.store import Store
        from biotope.mapping.claims import ClaimWriter
        from biotope.pipeline.compute import prepare, read_claims, store_graph

        project, folder, cache = self.project, self.draft / GRAPH, self.cache
        settings = stamps(self.options.settings_files(project))
        checker = self.engines.enter_context(DuckDB(self.scratch, Settings(threads=1)))
        prepared = prepare(project, self.options, checker)
        if not any(bound.maps for bound in prepared.plan.mappings.bound):
            cache.record_sets = [
                (project.shown(s[0].manifest.path), s[0].record_set.id) for s in prepared.plan.readings
            ]
            cache.inputs = self._inputs(cache.record_sets, settings)
        with open_engine(self.scratch, self.settings, engine_name, spark_master) as engine:
            engine.steps = self.steps
            writer = ClaimWriter(engine, checker, project, folder)
            claims, cache.readings = read_claims(writer, prepared, self.last_dir / GRAPH, last.readings)
            catalog = store_graph(engine, folder, prepared, claims, self.options)
        write_reports(Store(self.local, folder, catalog), self.draft / REPORTS)
