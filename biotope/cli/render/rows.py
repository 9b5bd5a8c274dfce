"""Print a query's rows, batch by batch."""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from typing import IO

from biotope.cli.render.output import say, say_table
from biotope.core.errors import counted
from biotope.graph.query import Query

TABLE_ROWS = 200


def say_first_rows(query: Query, end_progress: Callable[[], None]) -> None:
    rows = query.first(TABLE_ROWS + 1)
    end_progress()
    say_table(query.columns, rows[:TABLE_ROWS])
    say(
        counted(len(rows), "row")
        if len(rows) <= TABLE_ROWS
        else f"The first {TABLE_ROWS} rows. --csv and --json give all."
    )


def say_csv(query: Query, end_progress: Callable[[], None]) -> None:
    """Progress ends with the first rows, which may reach the same terminal, unless they go to a file."""
    goes_to_file = sys.stdout.seekable() and not sys.stdout.isatty()
    for records in query.csv():
        if not goes_to_file:
            end_progress()
        _write("\n".join(records))


def json_file(query: Query) -> IO[bytes]:
    """A temporary file with an array of one object on each line. A query that fails late then prints no half array."""
    with ExitStack() as on_failure:
        file = on_failure.enter_context(tempfile.TemporaryFile())
        file.write(b"[")
        separator = "\n"
        for objects in query.json():
            file.write((separator + ",\n".join(objects)).encode())
            separator = ",\n"
        file.write(b"\n]\n")
        file.seek(0)
        on_failure.pop_all()
    return file


def _write(lines: str) -> None:
    """Print lines. A pipe or a file gets the exact text; a terminal gets control characters as escapes."""
    if sys.stdout.isatty():
        say(lines)
    else:
        sys.stdout.buffer.write(lines.encode() + b"\n")
        sys.stdout.buffer.flush()
