"""The two stages of a build, the graph and the targets. Each takes from the last build what is still valid.

Heavy modules load only in a stage that runs, which keeps a build with nothing to do under a second.
"""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from biotope.core.errors import BiotopeError, Finding
from biotope.core.project import Project
from biotope.engine.base import Settings, Step
from biotope.engine.choose import open_engine
from biotope.export.config import CONFIG
from biotope.export.kept_files import KeptFiles
from biotope.export.targets import OUTPUT, export
from biotope.graph.graph import GRAPH
from biotope.model.catalog import CATALOG, Catalog
from biotope.model.merged import MergedLabels
from biotope.pipeline.cache import Cache, digest
from biotope.pipeline.folder import CONFIG_DIR, DATA_READ, REPORTS, write_metrics
from biotope.pipeline.inputs import DataInputs, edited, fingerprints, stamps
from biotope.pipeline.options import Options
from biotope.pipeline.publish import Draft
from biotope.pipeline.staleness import shaping_the_graph, write_built_from, write_data_read

if TYPE_CHECKING:
    from biotope.engine.duckdb import DuckDB
    from biotope.graph.store import Store


@dataclass
class Stages:
    """Fills a draft. `last` is the last build's cache, and `cache` becomes this one's."""

    project: Project
    options: Options
    draft: Draft
    last: Cache
    scratch: Path
    settings: Settings
    engines: ExitStack
    cache: Cache = field(default_factory=Cache)
    steps: list[Step] = field(default_factory=list)
    has_new_graph: bool = False
    has_new_targets: bool = False

    @cached_property
    def reader(self) -> DuckDB:
        """The engine that reads stored graphs. It is DuckDB, whatever engine built them."""
        engine = self._duckdb(self.settings)
        engine.steps = self.steps
        return engine

    @cached_property
    def store(self) -> Store:
        """The draft's graph, once it is stored."""
        from biotope.graph.store import Store

        return Store(self.reader, self.draft.folder / GRAPH, Catalog.read(self.draft.folder / GRAPH))

    @cached_property
    def _is_last_graph_intact(self) -> bool:
        """Whether the files of the last graph and its reports are as that build wrote them."""
        return self.last.graph == digest(self.draft.last_written(GRAPH, REPORTS))

    def graph(self, engine_name: str, spark_master: str | None) -> None:
        """Store the graph and its reports."""
        project, draft = self.project, self.draft
        settings_files = self.options.settings_files(project)
        settings = fingerprints(project, settings_files)
        last = self.last if self._is_last_graph_intact else Cache()
        expectations = digest(fingerprints(project, project.expectation_files))
        if last.inputs and last.inputs == self._inputs_digest(settings, last.data):
            self.cache = replace(last)
            draft.keep(GRAPH, REPORTS, DATA_READ)
            if expectations != last.expectations:
                self._check_plan()
        else:
            self.has_new_graph = True
            self._compute(last, settings, engine_name, spark_master)
            self.cache.graph = digest(draft.written(GRAPH, REPORTS))
            self._distrust_edited(settings_files, settings)
            write_data_read(project, draft.folder, self.cache.data)
        self.cache.expectations = expectations
        if self.options.reads_default_files:
            write_built_from(draft.folder, settings)

    def _check_plan(self) -> None:
        from biotope.pipeline.compute import prepare

        prepare(self.project, self.options, self._duckdb(Settings(threads=1)))

    def compare_with_last(self, *, is_baseline: bool) -> list[Finding]:
        """Keep the last graph that differed. If it is the baseline, warn of the ids that no longer stay."""
        draft, has_changed, warnings = self.draft, False, []
        if self.has_new_graph and draft.last.under(f"{GRAPH}/{CATALOG}"):
            from biotope.graph.diff.matching import warn_of_moved_ids
            from biotope.graph.diff.sameness import is_same_graph
            from biotope.graph.store import Store

            folder = draft.build_dir / GRAPH
            with self.reader.scope(), self.reader.about("the comparison with the last build"):
                try:
                    last = Store(self.reader, folder, Catalog.read(folder), "last")
                    if not self._is_last_graph_intact:
                        last.verify()
                except BiotopeError:  # it is being replaced, and there is nothing to compare with
                    return []
                has_changed = not is_same_graph(last, self.store)
                if has_changed and is_baseline:
                    warnings = warn_of_moved_ids(last, self.store, "the last build")
        draft.keep_previous_graph(has_changed=has_changed)
        return warnings

    def _compute(self, last: Cache, settings: dict[str, str], engine_name: str, spark_master: str | None) -> None:
        from biotope.graph.reports import write_reports
        from biotope.mapping.claims import ClaimWriter
        from biotope.merge.reuse import LastGraph
        from biotope.pipeline.compute import prepare, read_claims, store_graph, with_labels_read
        from biotope.pipeline.record import write_record

        cache, folder, checker = self.cache, self.draft.folder / GRAPH, self._duckdb(Settings(threads=1))
        prepared = prepare(self.project, self.options, checker)
        cache.data = prepared.data(self.project)
        cache.inputs = self._inputs_digest(settings, cache.data)
        with open_engine(self.scratch, self.settings, engine_name, spark_master) as engine:
            engine.steps = self.steps
            writer = ClaimWriter(engine, checker, self.project, folder)
            last_graph = LastGraph(self.draft.build_dir / GRAPH, last.merged)
            claims, cache.claims = read_claims(writer, prepared, last_graph.folder, last.claims)
            prepared, claims = with_labels_read(prepared, claims)
            catalog, cache.merged = store_graph(engine, folder, prepared, claims, self.options, last_graph)
        if prepared.plan.derived or prepared.plan.vocabulary:
            from biotope.pipeline.finish import finish_graph

            local = self._duckdb(self.settings)
            local.steps = self.steps
            finish_graph(local, folder, catalog, prepared.plan, prepared.findings)
        write_record(self.project, folder, cache.data, shaping_the_graph(settings), prepared.findings)
        write_reports(self.store, self.draft.folder / REPORTS)

    def _inputs_digest(self, settings: dict[str, str], data: DataInputs) -> str:
        """The digest of all that the graph depends on."""
        try:
            return digest(self.options, self.project.allowed, settings, stamps(self.project, data.paths(self.project)))
        except (BiotopeError, OSError):
            return ""  # planning reports it, together with any other fault

    def _distrust_edited(self, settings_files: list[Path], settings: dict[str, str]) -> None:
        """Cache nothing if an input changed while the graph was made: nobody knows which version was read."""
        project, cache = self.project, self.cache
        changed = edited(project, settings_files) + list({*self.options.settings_files(project)} ^ {*settings_files})
        if changed or cache.inputs != self._inputs_digest(settings, cache.data) or self._data_was_edited():
            cache.inputs, cache.claims, cache.merged = "", {}, MergedLabels()
        settings.update(dict.fromkeys(map(project.shown, changed), "edited during the build"))

    def _data_was_edited(self) -> bool:
        try:
            return bool(edited(self.project, self.cache.data.paths(self.project)))
        except (BiotopeError, OSError):
            return True

    def targets(self, names: list[str]) -> None:
        """Write `biocypher-out/` and `config/`."""
        project, draft, cache = self.project, self.draft, self.cache
        config, users_config = draft.folder / CONFIG, draft.users_config()

        def state(read: list[str], written: list[tuple[str, int, int]]) -> str:
            return digest(cache.graph, names, users_config, stamps(project, map(Path, read)), written)

        stamped = set(project.stamps)
        if self.last.targets == state(self.last.target_files, draft.last_written(OUTPUT, CONFIG_DIR)):
            draft.keep(OUTPUT, CONFIG_DIR)
            return
        self.has_new_targets = True
        if users_config is not None:  # the targets read it in the draft
            config.parent.mkdir()
            config.write_bytes(users_config)
        last_files = [draft.build_dir / name for name in draft.last.under(OUTPUT, CONFIG_DIR)]
        kept = KeptFiles(last_files, self.last.kept_files)
        cache.target_warnings = export(self.store, project, names, draft.folder, kept)
        cache.kept_files = kept.digests
        write_metrics(draft.folder, self.store.catalog)
        if users_config is not None:
            config.unlink()
        cache.target_files = sorted(map(str, project.stamps.keys() - stamped))
        cache.targets = state(cache.target_files, draft.written(OUTPUT, CONFIG_DIR))

    def _duckdb(self, settings: Settings) -> DuckDB:
        from biotope.engine.duckdb import DuckDB

        return self.engines.enter_context(DuckDB(self.scratch, settings))
