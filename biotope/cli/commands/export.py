"""`biotope export`: write a target from a stored graph."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from biotope.cli.arguments import listed, open_graph, read_list
from biotope.cli.options import BuildDir, MemoryLimit, Threads
from biotope.cli.outcome import Outcome
from biotope.cli.render.output import progress
from biotope.core.errors import UsageError, counted


def export(
    target: Annotated[list[str], typer.Option(metavar="NAME", help="What to write, as for `build`. Repeatable.")],
    out: Annotated[Path, typer.Option("--out", "-o", file_okay=False, help="The folder. Your files in it are kept.")],
    build_dir: BuildDir = None,
    label: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Keep only nodes of this label, or its edges with their ends. Repeatable."),
    ] = None,
    seeds: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="Keep only the nodes near these ids, one on each line."),
    ] = None,
    hops: Annotated[
        int | None, typer.Option(min=0, help="How many edges from a seed a node may be. Default: 1.")
    ] = None,
    threads: Threads = None,
    memory_limit: MemoryLimit = None,
) -> Outcome:
    """Write a target from a stored graph, whole or in part, without reading the data again.

    \b
    Example:
      biotope export --target graphml --seeds genes.txt --hops 2 --out subgraph
    """
    from biotope.engine.base import Settings
    from biotope.export.subgraph import Cut, Seeds
    from biotope.graph.graph import GRAPH
    from biotope.pipeline.export import export_graph

    if hops is not None and not seeds:
        raise UsageError(
            "--hops counts from seeds. Give --seeds FILE too.", code="missing_argument", argument="--seeds"
        )
    named = Seeds(str(seeds), read_list(seeds, "--seeds")) if seeds else None
    targets, cut = listed(target), Cut(listed(label), named, 1 if hops is None else hops)
    with open_graph(build_dir) as (graph, warnings), progress("Exporting") as on_step:
        done = export_graph(graph.build_dir / GRAPH, targets, out, cut, Settings(threads, memory_limit, None, on_step))
    counts = {part: done.catalog.metrics[part] for part in ("nodes", "edges")}
    size = " and ".join(counted(sum(by_label.values()), part[:-1]) for part, by_label in counts.items())
    data = {"out": str(out.resolve()), "targets": targets, "files": done.files, **counts}
    return Outcome(data, [*warnings, *done.warnings], summary=[f"Wrote {size} to {out}/ as {', '.join(targets)}."])
