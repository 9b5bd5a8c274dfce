"""`biotope resolve`: find the nodes for a list of names or ids."""

from __future__ import annotations

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from biotope.cli.arguments import open_graph, read_list
from biotope.cli.options import BuildDir, MemoryLimit
from biotope.cli.outcome import Outcome
from biotope.cli.render.output import progress, say_table
from biotope.core.errors import counted
from biotope.core.files import replacing

if TYPE_CHECKING:
    from biotope.explore.resolve import Resolution

_CANDIDATES_SHOWN = 5


def _csv_option(content: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(dir_okay=False, metavar="FILE", help=f"Write {content} as CSV.")
    return option


def resolve(
    file: Annotated[
        Path,
        typer.Argument(
            exists=True, dir_okay=False, allow_dash=True, help="A name or id on each line. - is standard input."
        ),
    ],
    label: Annotated[str | None, typer.Option(help="Look only among the nodes of this label.")] = None,
    column: Annotated[str | None, typer.Option(help="The file is a table, and this column holds the names.")] = None,
    out: Annotated[Path | None, _csv_option("each name and its matches")] = None,
    nodes: Annotated[Path | None, _csv_option("the resolved nodes and their values")] = None,
    neighbours: Annotated[Path | None, _csv_option("the resolved nodes' neighbours")] = None,
    build_dir: BuildDir = None,
    memory_limit: MemoryLimit = None,
) -> Outcome:
    """Say which names or ids of a list are a node, which are ambiguous and which are unknown.

    \b
    Example:
      biotope resolve genes.txt --label gene --neighbours diseases.csv
    """
    from biotope.explore import downloads
    from biotope.explore.resolve import resolve as resolve_list
    from biotope.explore.terms import terms
    from biotope.graph.graph import reader_of

    text = read_list(file, "file")
    with (
        open_graph(build_dir, memory_limit) as (graph, warnings),
        progress("Resolving"),
        reader_of(graph).store() as store,
    ):
        result = resolve_list(store, terms(store), text, label, column)
        summary = [f"{result.resolved:,} resolved, {result.ambiguous:,} ambiguous, {result.unknown:,} unknown."]
        writers = (
            (out, partial(downloads.write_matches, store, result)),
            (nodes, partial(downloads.write_nodes, store, result.ids)),
            (neighbours, partial(downloads.write_neighbours, store, result.ids)),
        )
        for path, write in writers:
            if path:
                with replacing(path) as draft:
                    summary.append(f"Wrote {path} ({counted(write(draft), 'row')}).")

    def say_names() -> None:
        say_table(
            ["input", "status", "id", "label", "name", "matched"],
            (row for each in result.results for row in _rows(each)),
        )

    return Outcome(asdict(result), warnings, details=None if out else say_names, summary=summary)


def _rows(name: Resolution) -> list[list[str | None]]:
    nodes = [[node.id, node.label, node.name, node.field] for node in name.candidates[:_CANDIDATES_SHOWN]]
    if name.count > len(nodes) or not nodes:
        nodes.append([f"and {name.count - len(nodes):,} more" if nodes else None, None, None, None])
    return [[name.input, name.status, *nodes[0]], *([None, None, *node] for node in nodes[1:])]
