"""`biotope explain`: show where a node or an edge came from."""

from __future__ import annotations

from typing import Annotated

import typer

from biotope.cli.arguments import open_graph
from biotope.cli.options import BuildDir, MemoryLimit
from biotope.cli.outcome import Outcome
from biotope.cli.render.output import progress


def explain(
    id: Annotated[str, typer.Argument(help="Any of a node's ids, or a key's value; for an edge, an id of its source.")],
    label: Annotated[str | None, typer.Argument(help="An edge's label.")] = None,
    target: Annotated[str | None, typer.Argument(help="Any id of an edge's target.")] = None,
    path_to: Annotated[
        str | None, typer.Option(metavar="ID", help="Show the chain that joins the two ids, or what keeps them apart.")
    ] = None,
    limit: Annotated[
        int, typer.Option(help="How many records of each slot, and values of each property, to list.")
    ] = 10,
    build_dir: BuildDir = None,
    memory_limit: MemoryLimit = None,
) -> Outcome:
    """Show the records behind a node or an edge, the keys and links that joined them, and why each value won.

    \b
    Example:
      biotope explain ncbigene:7157
      biotope explain ncbigene:7157 --path-to HGNC:11998
      biotope explain ncbigene:7157 gene_associated_with_disease clinic:D1
    """
    from biotope.cli.render.explanation import say_edges, say_node
    from biotope.cli.render.identity import say_chain

    with open_graph(build_dir, memory_limit) as (graph, warnings), progress("Looking"):
        explanation = graph.explain(id, label, target, limit=limit, path_to=path_to)
    say_result = say_chain if path_to is not None else say_node if label is None else say_edges
    return Outcome(explanation, warnings, details=lambda: say_result(explanation), omit_empty_findings=True)
