"""`biotope query`: run SQL over a built graph."""

from __future__ import annotations

from typing import Annotated

import typer

from biotope.cli.arguments import open_graph
from biotope.cli.options import AsJson, BuildDir
from biotope.cli.outcome import Outcome
from biotope.core.errors import UsageError


def query(
    sql: Annotated[str, typer.Argument(help="One statement in DuckDB's SQL, which only reads.")],
    build_dir: BuildDir = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print the result as CSV.")] = False,
    as_json: AsJson = False,
) -> Outcome:
    """Run SQL over the graph: a view for each label, and `nodes` and `edges` for all labels.

    \b
    Example:
      biotope query "SELECT id, symbol FROM gene WHERE chromosome = '17'" --csv
    """
    from biotope.cli.render import rows
    from biotope.graph.graph import reader_of

    if as_csv and as_json:
        raise UsageError("choose one of --csv and --json.", code="conflicting_flags", flags=["--csv", "--json"])
    with open_graph(build_dir) as (graph, warnings), reader_of(graph).query(sql) as result:
        if as_json:
            return Outcome(rows.json_file(result), warnings)
        (rows.say_csv if as_csv else rows.say_first_rows)(result)  # rows stream, so they are printed while it runs
    return Outcome({}, warnings)
