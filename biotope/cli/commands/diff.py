"""`biotope diff`: compare two builds."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

import biotope
from biotope.cli.options import AsJson, MemoryLimit, Threads
from biotope.cli.outcome import Outcome
from biotope.cli.render.output import progress
from biotope.core.errors import BiotopeError, UsageError


def diff(
    old: Annotated[
        Path | None, typer.Argument(help="A build folder. Default: the last graph that differed from the project's.")
    ] = None,
    new: Annotated[Path | None, typer.Argument(help="Another. Default: the project's build/.")] = None,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", file_okay=False, help="Write every change to CSV files in this folder."),
    ] = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print Markdown, for release notes.")] = False,
    threads: Threads = None,
    memory_limit: MemoryLimit = None,
    temp_dir: Annotated[Path | None, typer.Option(help="Where work spills to. Default: the system's.")] = None,
    as_json: AsJson = False,
) -> Outcome:
    """List what changed between two builds, and the source of each changed value.

    \b
    Example:
      biotope diff releases/2026-11 build --out changes
    """
    from biotope.cli.render.diff import say_diff, say_markdown
    from biotope.graph.graph import PREVIOUS

    if markdown and as_json:
        raise UsageError(
            "choose one of --markdown and --json.", code="conflicting_flags", flags=["--markdown", "--json"]
        )
    new = new or biotope.Graph().build_dir
    if not old and not (new / PREVIOUS).is_dir():
        message = f"{new} is a first build. Name the build folder to compare it with."
        raise BiotopeError(message, code="no_graph", build_dir=str(new / PREVIOUS))
    with progress("Comparing"):
        result = biotope.diff(
            old or new / PREVIOUS, new, out=out, threads=threads, memory_limit=memory_limit, temp_dir=temp_dir
        )
    written = (
        [f"\nEvery change is in {out}/: nodes.csv, edges.csv, values.csv and ids.csv."] if out and not markdown else []
    )
    return Outcome(
        result,
        details=lambda: (say_markdown if markdown else say_diff)(result),
        summary=written,
        omit_empty_findings=True,
    )
