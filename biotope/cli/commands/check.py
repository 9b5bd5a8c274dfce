"""`biotope check`: validate a project without reading its rows."""

from __future__ import annotations

from biotope.cli.options import Alignment, AllowOutside, MappingsDir
from biotope.cli.outcome import Outcome
from biotope.cli.render.output import progress
from biotope.core.errors import counted
from biotope.core.project import Project


def check(
    mappings_dir: MappingsDir = None,
    alignment: Alignment = None,
    allow_outside: AllowOutside = None,
) -> Outcome:
    """Validate manifests, mappings, classes, keys and priorities, reading no rows.

    \b
    Example:
      biotope check --json
    """
    from biotope.pipeline.check import check_project

    project = Project.find(".", [*(allow_outside or ()), *filter(None, (mappings_dir, alignment))])
    with progress("Checking"):
        checked = check_project(project, project.mapping_files(mappings_dir), alignment)
    findings, counts = checked.findings, checked.counts
    summary = (
        f"Checked {counted(counts['manifests'], 'manifest')}, {counted(counts['mappings'], 'mapping')} and"
        f" schemas/: {counted(len(findings.errors), 'error')}, {counted(len(findings.warnings), 'warning')}."
    )
    return Outcome(counts, findings, summary=[summary], quiet_json=True)
