"""`biotope diff`: compare two builds."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Annotated

import typer

import biotope
from biotope.cli.options import AsJson, MemoryLimit, Threads
from biotope.cli.outcome import Outcome
from biotope.cli.render.output import progress
from biotope.core.errors import UsageError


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

    if markdown and as_json:
        raise UsageError(
            "choose one of --markdown and --json.", code="conflicting_flags", flags=["--markdown", "--json"]
        )
    with progress("Comparing"):
        result = biotope.diff(old, new, out=out, threads=threads, memory_limit=memory_limit, temp_dir=temp_dir)
    next_steps = [_how_to_explain(move, new) for move in result["moves"]["examples"][:1]]
    next_steps += [f"\nEvery change is in {out}/: nodes.csv, edges.csv, values.csv, ids.csv and moves.csv."] * bool(out)
    return Outcome(
        result,
        details=lambda: (say_markdown if markdown else say_diff)(result),
        summary=[] if markdown else next_steps,
        omit_empty_findings=True,
    )


def _how_to_explain(move: dict[str, str], new: Path | None) -> str:
    """The command that shows what joined an id to its new node, or what parted it from its old one."""
    other = move["old"] if move["id"] == move["new"] else move["new"]
    command = ["biotope", "explain", move["id"], "--path-to", other, *(["--build-dir", str(new)] if new else [])]
    return f"\nTo see why an id moved: {shlex.join(command)}"
