"""Gather the rows that fail checks, summarise them for messages, and write them to a file."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

from biotope.core.files import replacing
from biotope.engine.base import Engine
from biotope.engine.checks import BadRow, Check, FailedCheck
from biotope.engine.duckdb import DuckDB
from biotope.sql.csv import SPECIAL, csv_field
from biotope.sql.expressions import each, struct_of
from biotope.sql.query import select
from biotope.sql.quoting import literal, spreadsheet_text, union_all
from biotope.sql.relation import Relation

DETAILS = "error_details"


def faults(rows: Relation | str, checks: Sequence[Check]) -> str:
    """A query for `BadRows`: one row for each check that a row fails. It reads `rows`, which have `_row`, once."""
    outcomes = ", ".join(
        struct_of([("check_name", literal(check.name)), ("cause", f"CASE WHEN {check.fails} THEN {check.cause} END")])
        for check in checks
    )
    tried = select(["_row", f"unnest([{outcomes}]) AS outcome"], rows)
    columns = ["_row", "outcome.check_name AS check_name", "outcome.cause AS cause"]
    return select(columns, f"({tried}) AS tried", where="outcome.cause IS NOT NULL")


class BadRows:
    """The faults of numbered rows, kept in a table until the engine's scope ends.

    Each query gives `_row`, `check_name` and `cause`. `faults` makes one from conditions; a rule that needs a join,
    such as a unique key, is a query of its own.
    """

    def __init__(self, engine: Engine, name: str, queries: Iterable[str]) -> None:
        self._engine, self._name = engine, name
        self._faults = engine.table(f"{name}_faults", union_all(queries))

    def count(self) -> int:
        """The number of rows that have a fault."""
        return int(self._engine.row(f"{self._name}_bad_rows", select(["count(DISTINCT _row)"], self._faults))[0])

    def failed_checks(self, limit: int | None = None) -> list[FailedCheck]:
        """Each check that failed, with its first bad row, in the order of those rows."""
        totals = ["check_name", "count(DISTINCT _row) AS row_count", "min(_row) AS first_row"]
        firsts = select(totals, self._faults, group_by="check_name")
        if limit is not None:
            firsts += f"\nORDER BY first_row, check_name\nLIMIT {limit}"
        query = select(
            ["first_row", "min(cause)", "row_count", "check_name"],
            f"({firsts}) AS firsts",
            joins=[f"JOIN {self._faults} USING (check_name)"],
            where="_row = first_row",
            group_by="check_name, row_count, first_row",
        )
        return [
            FailedCheck(name, count, (BadRow((row,), cause),))
            for row, cause, count, name in sorted(self._engine.rows(f"{self._name}_failed_checks", query))
        ]

    def listing(self, rows: Relation | str, columns: Sequence[str]) -> str:
        """A query for `write_bad_rows`: each bad row's number, its `columns` in `rows`, and all its causes."""
        details = f"array_to_string(list_sort(list(DISTINCT cause)), '; ') AS {DETAILS}"
        causes = select(["_row", details], self._faults, group_by="_row")
        return select(["_row", *columns, DETAILS], rows, joins=[f"JOIN ({causes}) AS causes USING (_row)"])


def write_bad_rows(engine: DuckDB, path: Path, query: str, header: Sequence[str]) -> None:
    """Write rows as CSV, in their order, so that no cell runs as a formula when a spreadsheet opens the file.

    The query gives a row's number (from 1), then a column for each name in `header`, then what is wrong with it.
    """
    titles = [*header, DETAILS]
    columns = [f"cell_{position}" for position in range(1, len(titles) + 1)]
    texts = ", ".join(f"CAST({column} AS VARCHAR)" for column in columns)
    # The header travels as row 0, so that its names may repeat and are guarded like any other cell.
    lines = union_all(
        [
            f"SELECT 0 AS _row, {literal(titles)} AS cells",
            select(["_row", f"[{texts}]"], f"({query}) AS bad(_row, {', '.join(columns)})"),
        ]
    )
    # Each line is one text, since the engine's time for separate cells grows with the square of their number.
    line = f"array_to_string({each(each('cells', spreadsheet_text), _field)}, ',')"
    options = "FORMAT csv, HEADER false, QUOTE '', ESCAPE '', USE_TMP_FILE false"
    with replacing(path) as draft:
        engine.copy("bad_rows", select([line], f"({lines})", order_by="_row"), draft, options)


def _field(text: str) -> str:
    """A CSV field that stays whole in a spreadsheet which splits at semicolons or tabs."""
    field = csv_field(text, SPECIAL + ";\t", quote_empty=False)
    return f"coalesce({field}, '')"
