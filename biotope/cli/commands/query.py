"""`biotope query`: run SQL over a built graph."""

from __future__ import annotations

from typing import Annotated

import typer

from biotope.cli.arguments import open_graph
from biotope.cli.options import AsJson, BuildDir
from biotope.core.errors import UsageError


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
    from biotope.cli.render import rows

    if as_csv and as_json:
        raise UsageError("choose one of --csv and --json.")
    with open_graph(build_dir)._query(sql) as result:
        (rows.as_csv if as_csv else rows.as_json if as_json else rows.as_table)(result)
