"""`biotope expect`: draft the expectations from a build."""

from __future__ import annotations

import os

from biotope.cli.arguments import open_graph
from biotope.cli.options import BuildDir, Force, MemoryLimit, ToStdout
from biotope.cli.outcome import Outcome
from biotope.cli.render.output import progress
from biotope.core.errors import BiotopeError, counted
from biotope.core.files import write_text
from biotope.core.project import Project


def expect(
    build_dir: BuildDir = None, stdout: ToStdout = False, force: Force = False, memory_limit: MemoryLimit = None
) -> Outcome:
    """Draft schemas/expect.yaml from a build: what later builds must meet before they replace it.

    \b
    Example:
      biotope build && biotope expect
    """
    from biotope.authoring.json_schema import write_schema
    from biotope.graph.graph import reader_of
    from biotope.release.propose import draft_expectations

    with (
        open_graph(build_dir, memory_limit) as (graph, warnings),
        progress("Measuring"),
        reader_of(graph).store() as store,
    ):
        text, entries = draft_expectations(store)
    data = {"file": None, "entries": entries, "text": text}
    if stdout:
        return Outcome(data, warnings, summary=text.splitlines())
    project = Project.find()
    path, shown = project.permit(project.expectations), project.shown(project.expectations)
    if os.path.lexists(path) and not force:
        message = f"{shown} exists. Pass --force to replace it, or --stdout to see the draft."
        raise BiotopeError(message, code="file_exists", file=shown)
    write_text(path, text)
    write_schema(project)
    summary = f"Wrote {shown}, with {counted(entries, 'entry', 'entries')} that this build meets. Review the limits."
    return Outcome(data | {"file": shown}, warnings, summary=[summary])
