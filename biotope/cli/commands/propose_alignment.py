"""`biotope propose-alignment`: suggest which entities are the same."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from biotope.cli.arguments import check_one_output, find_mappings
from biotope.cli.options import AllowOutside, Force, MemoryLimit, Threads, ToStdout
from biotope.cli.render.findings import say_findings
from biotope.cli.render.output import progress, say, say_json, say_table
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
) -> None:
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
        raise UsageError("an alignment joins entities of different mappings. Give two or more.")
    out = out.absolute() if out else project.permit(project.alignment)
    if not (stdout or as_json or force):
        propose.check_free(project, out)
    with progress("Comparing") as on_step:
        found = propose.propose_alignment(project, paths, Settings(threads, memory_limit, on_step=on_step), findings)
    say_findings(findings)
    if as_json:
        say_json(found.model_dump())
    elif stdout:
        say(propose.alignment_text(found).removesuffix("\n"))
    else:
        propose.write_alignment(project, out, found)
        if rows := [(each.kind, f"{each.confidence:.2f}", each.reason) for each in found.equivalences]:
            say_table(("kind", "confidence", "reason"), rows)
        step = "the next build follows it" if out == project.alignment else "`biotope build --alignment` follows it"
        say(f"Wrote {counted(len(rows), 'proposal')} to {project.shown(out)}.{f' Review it: {step}.' * bool(rows)}")
