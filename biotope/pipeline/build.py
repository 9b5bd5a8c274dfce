"""Build a project: do the steps whose inputs changed in a draft folder, then swap it with the last build."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import get_args

from biotope.core.errors import Finding, UsageError, nearest
from biotope.core.limits import fit_address_space
from biotope.core.project import Project
from biotope.engine.base import Settings, Step
from biotope.engine.choose import check_engine
from biotope.export.targets import check_config, check_targets, default_target
from biotope.graph.graph import BUILD, GRAPH, Graph
from biotope.model.catalog import Catalog
from biotope.model.schema import OnConflict, Orphans
from biotope.pipeline.cache import Cache
from biotope.pipeline.folder import check_folder, pointing_to, refuse_newer, write_script
from biotope.pipeline.gate import Gate
from biotope.pipeline.options import Options
from biotope.pipeline.publish import drafting
from biotope.pipeline.stages import Stages

PathLike = str | os.PathLike[str]


class Built(Graph):
    """A graph as `build` returns it: with the `targets` written, the `warnings`, and the `steps` that ran."""

    def __init__(
        self, project: Project, build_dir: Path, targets: list[str], warnings: list[Finding], steps: list[Step]
    ) -> None:
        super().__init__(build_dir)
        self.targets, self.steps = targets, steps
        self.warnings = [*pointing_to(project.shown(build_dir), self._reader.catalog.warnings), *warnings]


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
    baseline: PathLike | None = None,
    accept_changes: bool = False,
    strict: bool = False,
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
    fit_address_space()
    for name, value, kind in (("orphans", orphans, Orphans), ("on_conflict", on_conflict, OnConflict)):
        if value not in get_args(kind):
            raise UsageError(
                f"unknown choice '{value}' for {name}. {nearest(value, get_args(kind))}",
                code="invalid_option",
                option=name,
                value=value,
            )
    build_dir, folder, aligned, spill, baseline_dir = (
        Path(p).resolve() if p else None for p in (out, mappings_dir, alignment, temp_dir, baseline)
    )
    allowed = [Path(place).resolve() for place in allow_outside]
    project = Project.find(path, [*allowed, *filter(None, (build_dir, folder, aligned))])
    build_dir = build_dir or project.permit(project.root / BUILD).resolve()
    options = Options(orphans, on_conflict, folder, aligned)
    check_folder(project, build_dir)
    check_config(project, targets, build_dir)
    if not force:
        refuse_newer(build_dir)
    with project.lock() as scratch, drafting(project, build_dir) as draft:
        last, settings = Cache() if force else Cache.read(build_dir), Settings(threads, memory_limit, spill, on_step)
        with ExitStack() as engines:
            stages = Stages(project, options, draft, last, scratch, settings, engines)
            gate = Gate(project, draft, lambda: stages.reader, baseline_dir, accept_changes, strict)
            gate.prepare()
            stages.graph(engine, spark_master)
            stored = Catalog.read(draft.folder / GRAPH).warnings if gate.is_used else ()
            warnings = [
                *stages.cache.data.unread_files(project),
                *stages.compare_with_last(is_baseline=not baseline_dir),
            ]
            warnings += gate.check(lambda: stages.store)
            if all(finding.severity == "warning" for finding in warnings):
                stages.targets(targets)
                warnings += stages.cache.target_warnings
        gate.admit([*stored, *warnings])
        again = {"targets": targets, **options.as_arguments(project), "memory_limit": memory_limit}
        again |= {"baseline": baseline_dir and project.shown(baseline_dir), "strict": strict}
        write_script(project, build_dir, draft.folder, again | {"allow_outside": list(map(str, allowed))})
        stages.cache.write(draft.folder)
        warnings += draft.publish()
        steps = stages.steps if stages.has_new_graph or stages.has_new_targets else []
        return Built(project, build_dir, targets or [default_target(project, build_dir)], warnings, steps)
