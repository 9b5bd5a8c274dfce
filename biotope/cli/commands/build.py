"""`biotope build`: write the graph."""

from __future__ import annotations

import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import biotope
from biotope.cli.arguments import listed
from biotope.cli.options import (
    Alignment,
    AllowOutside,
    EngineName,
    MappingsDir,
    MemoryLimit,
    SparkMaster,
    TempDir,
    Threads,
)
from biotope.cli.outcome import Outcome
from biotope.cli.render.output import progress, say_json, say_lines
from biotope.cli.render.steps import say_profile, say_sql, sql_comment, step_json
from biotope.core.errors import counted
from biotope.core.project import Project

if TYPE_CHECKING:
    from biotope.pipeline.build import Built


def build(
    target: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="What to write: csv (default), jsonl, parquet, neo4j, neo4j:parquet, ladybug, kgx, kgx:jsonl, rdf,"
            " sssom, graphml, biocypher:DBMS, or the name of a plug-in. Repeatable.",
        ),
    ] = None,
    orphans: Annotated[
        Literal["drop", "keep", "stub", "fail"],
        typer.Option(help="For edges with a missing end: set them aside, write them, add the nodes, or exit 1."),
    ] = "drop",
    on_conflict: Annotated[
        Literal["fail", "warn"], typer.Option(help="For conflicts that the priorities file does not settle.")
    ] = "fail",
    out: Annotated[Path | None, typer.Option("--out", "-o", help="The build folder. Default: build/.")] = None,
    mappings_dir: MappingsDir = None,
    alignment: Alignment = None,
    allow_outside: AllowOutside = None,
    force: Annotated[bool, typer.Option("--force", help="Redo every step, even if its inputs did not change.")] = False,
    baseline: Annotated[
        Path | None,
        typer.Option(metavar="BUILD_DIR", help="What changes are measured against. Default: the last build."),
    ] = None,
    accept_changes: Annotated[
        bool, typer.Option("--accept-changes", help="Let this build pass every limit on changes since the baseline.")
    ] = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Fail on any warning that schemas/expect.yaml does not allow.")
    ] = False,
    engine: EngineName = "duckdb",
    spark_master: SparkMaster = None,
    threads: Threads = None,
    memory_limit: MemoryLimit = None,
    temp_dir: TempDir = None,
    show_sql: Annotated[bool, typer.Option("--show-sql", help="Run every step, and print its SQL.")] = False,
    profile: Annotated[bool, typer.Option("--profile", help="Print the time of each step.")] = False,
) -> Outcome:
    """Write the graph, its targets and its reports.

    \b
    Example:
      biotope build --target neo4j --target jsonl --orphans fail
    """
    start, targets = time.perf_counter(), listed(target)
    with progress("Building") as on_step:
        built = biotope.build(
            targets=targets, orphans=orphans, on_conflict=on_conflict, out=out, mappings_dir=mappings_dir,
            alignment=alignment, allow_outside=allow_outside or (), force=force or show_sql, engine=engine,
            spark_master=spark_master, threads=threads, memory_limit=memory_limit, temp_dir=temp_dir, on_step=on_step,
            baseline=baseline, accept_changes=accept_changes, strict=strict,
        )  # fmt: skip
    project = Project.find()
    paths = _paths(project, built, alignment)
    seconds = time.perf_counter() - start

    def say_result() -> None:
        if show_sql:
            say_sql(built.steps)
        if profile:
            say_profile(built.steps, seconds)
        say_lines(sql_comment(line) if show_sql else line for line in _summary(project, built, seconds))
        if not (sys.stdout.isatty() or show_sql or profile):
            say_json(paths)  # pipelines made for biotope 0.8 read this, after two lines of text

    steps = [step_json(step, with_sql=show_sql) for step in built.steps]
    data = {**paths, "targets": built.targets, "metrics": built.metrics, "steps": steps}
    return Outcome(data, built.warnings, summary=say_result, quiet_json=True)


def _summary(project: Project, built: Built, seconds: float) -> list[str]:
    from biotope.export.targets import OUTPUT

    metrics = built.metrics
    size = f"{counted(sum(metrics['nodes'].values()), 'node')} and {counted(sum(metrics['edges'].values()), 'edge')}"
    notes = (
        f"{counted(metrics['orphaned_count'], 'orphan')}, {counted(metrics['conflicts'], 'conflict')},"
        f" {counted(metrics['compile_drops']['deferred_relations'], 'deferred relation')}"
    )
    return [
        f"Built {size} in {seconds:.1f} s: {notes}." if built.steps else f"Nothing changed: {size}; {notes}.",
        f"The graph is in {project.shown(built.build_dir / OUTPUT)}/ as {', '.join(built.targets)}. Next: biotope view",
    ]


def _paths(project: Project, built: Built, alignment: Path | None) -> dict[str, Any]:
    from biotope.export.config import CONFIG
    from biotope.pipeline.folder import SCHEMA_CONFIG, SCRIPT

    aligned = alignment or project.alignment
    return {
        "project_dir": str(built.build_dir),
        "schema_config": str(built.build_dir / SCHEMA_CONFIG),
        "biocypher_config": str(built.build_dir / CONFIG),
        "dbms": built.targets[0].removeprefix("biocypher:").partition(":")[0],
        "build_script": str(built.build_dir / SCRIPT),
        "alignment": str(aligned.resolve()) if aligned.is_file() else None,
        "generated_packages": [],
    }
