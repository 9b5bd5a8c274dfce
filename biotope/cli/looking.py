"""Commands that look at a built graph."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

import biotope
from biotope.cli.common import AsJson, progress, say_json

commands = typer.Typer()

BuildDir = Annotated[
    Path | None, typer.Option(exists=True, file_okay=False, help="The build folder. Default: the project's build/.")
]


@commands.command()
def view(
    build_dir: BuildDir = None,
    full: Annotated[bool, typer.Option("--full", help="Add the statistics that are slow on a large graph.")] = False,
    no_header: Annotated[bool, typer.Option("--no-header", help="Leave out the project's name and purpose.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show the graph's counts, orphans, conflicts and shape, and what changed.

    \b
    Example:
      biotope view --html report.html
    """
    from biotope.cli.say_summary import say_summary

    with biotope.Graph(build_dir or ".") as graph, progress("Measuring"):
        summary = graph.summary(full=full)
    if as_json:
        say_json(summary)
    else:
        say_summary(summary, header=not no_header)


@commands.command()
def explain(
    id: Annotated[str, typer.Argument(help="Any of a node's ids; for an edge, of its source.")],
    label: Annotated[str | None, typer.Argument(help="An edge's label.")] = None,
    target: Annotated[str | None, typer.Argument(help="Any id of an edge's target.")] = None,
    limit: Annotated[
        int, typer.Option(help="How many records of each slot, and values of each property, to list.")
    ] = 10,
    build_dir: BuildDir = None,
    as_json: AsJson = False,
) -> None:
    """Show the records behind a node or an edge, the keys that joined them, and why each value won.

    \b
    Example:
      biotope explain ncbigene:7157
      biotope explain ncbigene:7157 gene_associated_with_disease clinic:D1
    """
    from biotope.cli.say_explanation import say_edges, say_node

    with biotope.Graph(build_dir or ".") as graph:
        found = graph.explain(id, label, target, limit=limit)
    if as_json:
        say_json(found)
    elif label is None:
        say_node(found)
    else:
        say_edges(found)
