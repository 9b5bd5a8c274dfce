"""`biotope view`: summarise a built graph."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from biotope.cli.arguments import open_graph
from biotope.cli.options import BuildDir, MemoryLimit
from biotope.cli.outcome import Outcome
from biotope.cli.render.output import progress, say
from biotope.core.files import write_text


def view(
    build_dir: BuildDir = None,
    memory_limit: MemoryLimit = None,
    full: Annotated[bool, typer.Option("--full", help="Add the statistics that are slow on a large graph.")] = False,
    html: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Write it all, with the nodes and edges, as one page.")
    ] = None,
    no_header: Annotated[bool, typer.Option("--no-header", help="Leave out the project's name and purpose.")] = False,
) -> Outcome:
    """Show the graph's counts, orphans, conflicts and shape, and what changed.

    \b
    Example:
      biotope view --html report.html
    """
    from biotope.cli.render.summary import say_summary

    with open_graph(build_dir, memory_limit) as (graph, warnings), progress("Measuring"):
        summary = graph.summary(full=full or bool(html))
        if html:
            from biotope.report.overview import overview

            text, left_out = overview(graph, summary)
            write_text(html, text)

    def say_result() -> None:
        if html:
            megabytes = html.stat().st_size / 1e6
            say(f"Wrote {html} ({megabytes:.1f} MB). It works offline, and holds the graph's values.")
            say(" ".join([*left_out, "`biotope serve` has everything."]))
        else:
            say_summary(summary, header=not no_header)

    return Outcome(summary, warnings, details=say_result, omit_empty_findings=True)
