"""Open a connection, report the server's errors, and copy rows out of it. No message holds a password."""

from __future__ import annotations

import re
import selectors
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from biotope.core.errors import BiotopeError, UsageError
from biotope.sql.quoting import file_literal, literal

Connection = psycopg.Connection[Any]

_LINE_BYTES = 2_000_000  # DuckDB's default for the longest line
_CSV = """auto_detect = false, header = false, delim = ',', quote = '"', escape = '"', new_line = '\\n'"""


@contextmanager
def connected(url: str, argument: str) -> Iterator[tuple[Connection, str]]:
    """A connection, and the database's name for messages. `argument` is what the user gave the URL as."""
    settings = parse_url(url, argument)
    host = ":".join(str(settings[key]) for key in ("host", "port") if key in settings)
    shown = f"postgresql://{host}/{settings.get('dbname', '')}"
    try:
        connection = psycopg.connect(**{"connect_timeout": 10, **settings, "client_encoding": "UTF8"}, autocommit=True)
    except psycopg.Error as error:
        # Once the URL is parsed, the password has a field of its own, which neither client nor server repeats.
        fix = ". Put the password in PGPASSWORD or ~/.pgpass." if "no password supplied" in str(error) else ""
        raise BiotopeError(
            f"cannot connect to {shown}: {_cause(error)}{fix}", code="connection_failed", database=shown
        ) from None
    with connection:
        with reporting():
            connection.execute("SET DateStyle = ISO; SET extra_float_digits = 3")
        yield connection, shown


def parse_url(url: str, argument: str) -> dict[str, Any]:
    """A URL's settings. A faulty one is never repeated: a stray `@` or `/` turns a password into a host or a port."""
    fix = "Write it as postgresql://user:password@host:port/name, with @ / ? % in a password as %40 %2F %3F %25."
    try:
        if not re.fullmatch(r"\w+://([^@/?]*@)?[^@]*", url):
            raise ValueError
        settings = conninfo_to_dict(url)
        if not re.fullmatch(r"[0-9,]*", str(settings.get("port", ""))):
            raise ValueError
        if any("password=" in str(value).lower() for key, value in settings.items() if key != "password"):
            raise ValueError
    except (psycopg.Error, ValueError):
        raise UsageError(f"the URL of {argument} is malformed. {fix}", code="invalid_option", option=argument) from None
    return settings


def _cause(error: psycopg.Error) -> str:
    said = error.diag
    parts = [said.message_primary, said.message_detail] if said.message_primary else [str(error)]
    return " ".join(": ".join(filter(None, parts)).split())


@contextmanager
def reporting() -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        raise BiotopeError(f"PostgreSQL: {_cause(error)}", code="database_error", sqlstate=error.sqlstate) from None


def copy_out(connection: Connection, values: Sequence[str], table: str, path: Path, names: Sequence[str]) -> str:
    """Copy values from a table into a file, and return the SQL with which DuckDB reads them as text under `names`."""
    if len(values) < 2:  # a row of one null would be an empty line
        values, names = ["0", *values], ["_present", *names]
    statement = f"COPY (SELECT {', '.join(values)} FROM {table}) TO STDOUT (FORMAT csv)"
    with reporting(), connection.cursor().copy(statement):
        longest = _write_rows(connection, path)
        _finish(connection)
    columns = ", ".join(f"{literal(name)}: 'VARCHAR'" for name in names)
    options = f"allow_quoted_nulls = false, hive_partitioning = false, max_line_size = {max(longest + 1, _LINE_BYTES)}"
    return f"read_csv({file_literal(path)}, columns = {{{columns}}}, {_CSV}, {options})"


def _write_rows(connection: Connection, path: Path) -> int:
    """Write the rows of a running COPY, and return the size of the longest.

    This asks libpq itself for each row, since psycopg's iterator takes several times as long as the server does.
    """
    pgconn, longest = connection.pgconn, 0
    with path.open("wb", buffering=1 << 20) as file, selectors.DefaultSelector() as socket:
        socket.register(pgconn.socket, selectors.EVENT_READ)
        next_row, write = pgconn.get_copy_data, file.write
        while True:
            size, row = next_row(1)
            if size > 0:
                write(row)
                if size > longest:
                    longest = size
            elif size == 0:
                socket.select()
                pgconn.consume_input()
            else:
                return longest


def _finish(connection: Connection) -> None:
    """Take the result of a COPY whose rows are read, and raise its error if it stopped early."""
    results = list(iter(connection.pgconn.get_result, None))
    for result in results:
        if result.status != psycopg.pq.ExecStatus.COMMAND_OK:
            raise psycopg.errors.error_from_result(result)
