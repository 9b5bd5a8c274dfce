"""The parameters of a user's query, such as `$symbol`. Their names are the same in any letter case."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import NamedTuple

from biotope.core.errors import UsageError, nearest
from biotope.engine.duckdb import DuckDB
from biotope.sql.quoting import literal


class _Use(NamedTuple):
    """Where a parameter stands, in bytes."""

    start: int
    end: int
    name: str


def parameter_names(engine: DuckDB, sql: str) -> list[str]:
    """The names in lower case, in the order of their first use. SQL that does not parse has none."""
    return list(dict.fromkeys(use.name for use in _uses(engine, sql) or ()))


def with_values(engine: DuckDB, sql: str, values: Mapping[str, object]) -> str:
    """The SQL with a constant in place of each parameter. DuckDB reads a text as the type that its place asks for."""
    if (uses := _uses(engine, sql)) is None:
        return sql  # the check of the query says what is wrong with it
    given, known = {name.lower(): value for name, value in values.items()}, [use.name for use in uses]
    if unknown := [name for name in given if name not in known]:
        message = f"the query has no parameter ${unknown[0]}. {nearest(unknown[0], known)}"
        raise UsageError(message, code="unknown_parameter", parameter=unknown[0], known=sorted(set(known)))
    if missing := [name for name in dict.fromkeys(known) if name not in given]:
        needed = " and ".join(f"${name}" for name in missing)
        message = f"the query needs a value for {needed}. On the command line, add --param {missing[0]}=VALUE."
        raise UsageError(message, code="missing_parameter", parameters=missing)
    text = sql.encode()
    for start, end, name in reversed(uses):
        try:
            text = text[:start] + f" {literal(given[name])} ".encode() + text[end:]
        except TypeError:
            message = f"${name} takes text, a number, a boolean, a date, None or a list of these."
            raise UsageError(message, code="invalid_argument", argument=name) from None
    return text.decode()


def _uses(engine: DuckDB, sql: str) -> list[_Use] | None:
    """The parameters that DuckDB's own parser finds, so none in a comment or a text. None if it refuses the SQL."""
    uses = set()

    def note(part: dict[str, object]) -> object:
        match part:
            case {"class": "PARAMETER", "query_location": int(start), "query_location_length": int(length)}:
                uses.add(_Use(start, start + length, str(part["identifier"]).lower()))
        return part.get("error")

    tree = engine.row("parameters", f"SELECT json_serialize_sql({literal(sql)})")[0]
    try:
        return None if json.loads(tree, object_hook=note) else sorted(uses)
    except RecursionError:
        return None
