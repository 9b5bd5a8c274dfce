"""`biotope check`: validate a project without reading its rows."""

from __future__ import annotations

from typing import TYPE_CHECKING

import typer

from biotope.cli.options import Alignment, AllowOutside, AsJson, MappingsDir
from biotope.cli.render.findings import finding_json, say_findings
from biotope.cli.render.output import say, say_json
from biotope.core.errors import counted
from biotope.core.project import Project

if TYPE_CHECKING:
    pass


def check(
    mappings_dir: MappingsDir = None,
    alignment: Alignment = None,
    allow_outside: AllowOutside = None,
    as_json: AsJson = False,
) -> None:
    """Validate manifests, mappings, classes, keys and priorities, reading no rows.

    \b
    Example:
      biotope check --json
    """
    from biotope.pipeline.check import check as check_project

    project = Project.find(".", [*(allow_outside or ()), *filter(None, (mappings_dir, alignment))])
    checked = check_project(project, project.mapping_files(mappings_dir), alignment)
    findings, plan = checked.findings, checked.plan
    counts = {"manifests": len(checked.manifests), "mappings": len(plan.mappings.files)}
    if as_json:
        say_json({**counts, "findings": [finding_json(finding) for finding in findings]})
    else:
        say_findings(findings)
        say(
            f"Checked {counted(counts['manifests'], 'manifest')}, {counted(counts['mappings'], 'mapping')} and"
            f" schemas/: {counted(len(findings.errors), 'error')}, {counted(len(findings.warnings), 'warning')}."
        )
    raise typer.Exit(1 if findings.errors else 0)
