"""`biotope query`: run SQL over a built graph."""

from __future__ import annotations

from contextlib import ExitStack, nullcontext
from typing import Annotated

import typer

from biotope.cli.arguments import open_graph
from biotope.cli.options import AsJson, BuildDir, MemoryLimit
from biotope.cli.outcome import Outcome
from biotope.cli.render.output import progress
from biotope.core.errors import UsageError


def query(
    sql: Annotated[str, typer.Argument(help="One statement in DuckDB's SQL, or the name of a file in queries/.")],
    param: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="The value of $NAME in the query. Repeatable.")
    ] = None,
    build_dir: BuildDir = None,
    memory_limit: MemoryLimit = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print the result as CSV.")] = False,
    as_json: AsJson = False,
) -> Outcome:
    """Run SQL over the graph: a view for each label, and `nodes` and `edges` for all labels.

    \b
    Example:
      biotope query "SELECT id, symbol FROM gene WHERE chromosome = '17'" --csv
      biotope query diseases_of_gene --param symbol=TP53
    """
    from biotope.cli.render import rows
    from biotope.explore.saved_queries import project_of, saved_query
    from biotope.graph.graph import reader_of

    if as_csv and as_json:
        raise UsageError("choose one of --csv and --json.", code="conflicting_flags", flags=["--csv", "--json"])
    values = dict(map(_name_and_value, param or ()))
    with open_graph(build_dir, memory_limit) as (graph, warnings), ExitStack() as waiting:
        waiting.enter_context(progress("Querying"))
        if saved := saved_query(project_of(graph), sql):
            sql, values = saved.sql, saved.defaults | values
        with saved.blamed() if saved else nullcontext(), reader_of(graph).query(sql, values) as result:
            if as_json:
                return Outcome(rows.json_file(result), warnings)
            (rows.say_csv if as_csv else rows.say_first_rows)(result, waiting.close)  # rows are printed as they come
    return Outcome({}, warnings)


def _name_and_value(argument: str) -> tuple[str, str]:
    name, equals, value = argument.partition("=")
    if not equals:
        message = f"--param {argument} has no value. Write --param NAME=VALUE."
        raise UsageError(message, code="invalid_argument", argument="--param")
    return name.strip().removeprefix("$").lower(), value
