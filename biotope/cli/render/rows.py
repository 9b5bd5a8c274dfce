"""Print a query's rows, batch by batch."""

from __future__ import annotations

import sys

from biotope.cli.render.output import say, say_table
from biotope.core.errors import counted
from biotope.graph.query import Query

TABLE_ROWS = 200


def as_table(query: Query) -> None:
    rows = query.first(TABLE_ROWS + 1)
    say_table(query.columns, rows[:TABLE_ROWS])
    say(
        counted(len(rows), "row")
        if len(rows) <= TABLE_ROWS
        else f"The first {TABLE_ROWS} rows. --csv and --json give all."
    )


def as_csv(query: Query) -> None:
    for records in query.csv():
        _write("\n".join(records))


def as_json(query: Query) -> None:
    """An array with one object on each line."""
    waiting = "["
    for *objects, last in query.json():
        _write("\n".join([waiting if waiting == "[" else f"{waiting},", *(f"{text}," for text in objects)]))
        waiting = last
    _write(f"{waiting}\n]")


def _write(lines: str) -> None:
    """A pipe or a file gets the exact text; a terminal gets control characters as escapes."""
    if sys.stdout.isatty():
        say(lines)
    else:
        sys.stdout.buffer.write(lines.encode() + b"\n")
        sys.stdout.buffer.flush()
