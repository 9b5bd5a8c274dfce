"""`biotope view`: summarise a built graph."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from biotope.cli.arguments import open_graph
from biotope.cli.options import AsJson, BuildDir
from biotope.cli.render.output import progress, say, say_json
from biotope.core.files import write_text


def view(
    build_dir: BuildDir = None,
    full: Annotated[bool, typer.Option("--full", help="Add the statistics that are slow on a large graph.")] = False,
    html: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Write it all, with plots and a sample of nodes, as one page.")
    ] = None,
    no_header: Annotated[bool, typer.Option("--no-header", help="Leave out the project's name and purpose.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show the graph's counts, orphans, conflicts and shape, and what changed.

    \b
    Example:
      biotope view --html report.html
    """
    from biotope.cli.render.summary import say_summary

    with open_graph(build_dir) as graph, progress("Measuring"):
        summary = graph.summary(full=full or bool(html))
        if html:
            from biotope.report.overview import overview

            write_text(html, overview(graph, summary))
    if as_json:
        say_json(summary)
    elif html:
        say(f"Wrote {html} ({html.stat().st_size / 1e6:.1f} MB). It works offline, and holds values of sampled nodes.")
    else:
        say_summary(summary, header=not no_header)
