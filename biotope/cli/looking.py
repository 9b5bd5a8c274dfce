"""Commands that look at a built graph."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

import biotope
from biotope.cli.common import AsJson, progress, say, say_findings, say_json
from biotope.core.errors import BiotopeError, UsageError
from biotope.core.files import write_text
from biotope.core.project import HIDDEN, Project

commands = typer.Typer()

BuildDir = Annotated[
    Path | None, typer.Option(exists=True, file_okay=False, help="The build folder. Default: the project's build/.")
]


def _graph(build_dir: Path | None) -> biotope.Graph:
    """A folder that the user names is never passed over for the project around it."""
    from biotope.graph.graph import GRAPH
    from biotope.model.catalog import CATALOG
    from biotope.pipeline.stale import staleness

    if build_dir and not (build_dir / GRAPH / CATALOG).is_file():
        raise BiotopeError(f"there is no graph in {build_dir}. Run `biotope build --out {build_dir}` first.")
    graph = biotope.Graph(build_dir or ".")
    if not build_dir and (graph.build_dir.parent / HIDDEN).is_dir():
        say_findings(staleness(Project(graph.build_dir.parent), graph.build_dir))
    return graph


@commands.command()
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
    from biotope.cli.say_summary import say_summary

    with _graph(build_dir) as graph, progress("Measuring"):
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

    with _graph(build_dir) as graph:
        found = graph.explain(id, label, target, limit=limit)
    if as_json:
        say_json(found)
    elif label is None:
        say_node(found)
    else:
        say_edges(found)


@commands.command()
def query(
    sql: Annotated[str, typer.Argument(help="One statement in DuckDB's SQL, which only reads.")],
    build_dir: BuildDir = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print the result as CSV.")] = False,
    as_json: AsJson = False,
) -> None:
    """Run SQL over the graph: a view for each label, and `nodes` and `edges` for all labels.

    \b
    Example:
      biotope query "SELECT id, symbol FROM gene WHERE chromosome = '17'" --csv
    """
    from biotope.cli import say_rows

    if as_csv and as_json:
        raise UsageError("choose one of --csv and --json.")
    with _graph(build_dir)._query(sql) as result:
        (say_rows.as_csv if as_csv else say_rows.as_json if as_json else say_rows.as_table)(result)
