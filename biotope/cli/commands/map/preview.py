"""`biotope map preview`: try mappings without building."""

from __future__ import annotations

from typing import Annotated

import typer

from biotope.cli.arguments import find_mappings
from biotope.cli.options import AllowOutside, MemoryLimit, Threads
from biotope.cli.outcome import Outcome
from biotope.cli.render.output import progress
from biotope.core.errors import counted


def preview(
    mapping: Annotated[str | None, typer.Argument(help="A mapping's file, or its name. Default: all.")] = None,
    rows: Annotated[int, typer.Option(min=0, max=10_000, help="Samples for each slot.")] = 3,
    allow_outside: AllowOutside = None,
    threads: Threads = None,
    memory_limit: MemoryLimit = None,
) -> Outcome:
    """Try mappings without building: faults, schema, sample nodes and edges, and how many ends find their node.

    \b
    Example:
      biotope map preview mappings/genes.mapping.yaml --rows 5
    """
    from biotope.authoring.preview import preview as preview_project
    from biotope.cli.render.preview import preview_json, say_preview
    from biotope.engine.base import Settings

    project, paths = find_mappings([mapping] if mapping else [], allow_outside)
    with progress("Previewing") as on_step:
        result = preview_project(project, paths, rows, Settings(threads, memory_limit, on_step=on_step))
    findings = result.all_findings
    summary = f"{counted(len(findings.errors), 'error')}, {counted(len(findings.warnings), 'warning')}."
    return Outcome(preview_json(result), findings, lambda: say_preview(result), [summary], quiet_json=True)
