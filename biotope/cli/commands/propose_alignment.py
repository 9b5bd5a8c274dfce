"""`biotope propose-alignment`: suggest which entities are the same."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from biotope.cli.arguments import check_one_output, find_mappings
from biotope.cli.options import AllowOutside, Force, MemoryLimit, Threads, ToStdout
from biotope.cli.outcome import Outcome
from biotope.cli.render.output import progress, say, say_table
from biotope.core.errors import Findings, UsageError, counted


def propose_alignment(
    mappings: Annotated[
        list[str] | None, typer.Argument(help="Two or more; an earlier one gives the ids. Default: all.")
    ] = None,
    out: Annotated[Path | None, typer.Option("--out", "-o", dir_okay=False, help="Default: alignment.yaml.")] = None,
    stdout: ToStdout = False,
    force: Force = False,
    allow_outside: AllowOutside = None,
    threads: Threads = None,
    memory_limit: MemoryLimit = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print it as JSON, and write nothing.")] = False,
) -> Outcome:
    """Propose which entities of different mappings are the same, from the values that they share.

    It changes no mapping and no graph. Review the file: the next build follows alignment.yaml.

    \b
    Example:
      biotope propose-alignment mappings/genes.mapping.yaml mappings/proteins.mapping.yaml --stdout
    """
    from biotope.authoring import propose_alignment as propose
    from biotope.engine.base import Settings

    check_one_output(out, stdout or as_json)
    project, paths = find_mappings(mappings or [], allow_outside)
    paths, findings = paths or project.mapping_files(), Findings()
    if len(paths) < 2:
        raise UsageError(
            "an alignment joins entities of different mappings. Give two or more.",
            code="too_few_mappings",
            count=len(paths),
        )
    out = out.absolute() if out else project.permit(project.alignment)
    if not (stdout or as_json or force):
        propose.check_free(project, out)
    with progress("Comparing") as on_step:
        settings = Settings(threads, memory_limit, on_step=on_step)
        alignment = propose.propose_alignment(project, paths, settings, findings)
    if stdout or as_json:
        text = propose.alignment_text(alignment).removesuffix("\n")
        return Outcome(alignment.model_dump(), findings, summary=[text], omit_empty_findings=True)
    propose.write_alignment(project, out, alignment)
    rows = [(each.kind, f"{each.confidence:.2f}", each.reason) for each in alignment.equivalences]
    follower = "the next build" if out == project.alignment else "`biotope build --alignment`"
    review = f" Review it: {follower} follows it." if rows else ""

    def say_result() -> None:
        if rows:
            say_table(("kind", "confidence", "reason"), rows)
        say(f"Wrote {counted(len(rows), 'proposal')} to {project.shown(out)}.{review}")

    return Outcome(alignment.model_dump(), findings, summary=say_result)
