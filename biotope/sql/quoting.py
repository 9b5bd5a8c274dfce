"""The one way by which names and values enter SQL. All SQL is written in DuckDB's dialect."""

from __future__ import annotations

import datetime
from collections.abc import Iterable
from pathlib import PurePath

from biotope.core.errors import BiotopeError


def quote(name: str) -> str:
    """A table, column or member name."""
    if "\0" in name:
        raise BiotopeError(f"the name {name!r} holds a NUL character. Rename it.", code="invalid_name", name=name)
    return '"' + name.replace('"', '""') + '"'


def literal(value: object) -> str:
    """A constant: text, a path, a number, a boolean, a date, None or a list of these."""
    match value:
        case None:
            return "NULL"
        case bool():
            return "TRUE" if value else "FALSE"
        case int():
            return str(int(value)) if value >= 0 else f"({int(value)})"
        case float():
            return f"CAST('{float(value)!r}' AS DOUBLE)"
        case datetime.datetime():
            return f"CAST('{value.isoformat(' ')}' AS TIMESTAMP)"
        case datetime.date():
            return f"CAST('{value.isoformat()}' AS DATE)"
        case str() | PurePath():
            parts = ["'" + part.replace("'", "''") + "'" for part in str(value).split("\0")]
            return parts[0] if len(parts) == 1 else f"({' || chr(0) || '.join(parts)})"
        case list() | tuple():
            return f"[{', '.join(map(literal, value))}]"
    raise TypeError(f"no SQL constant for {type(value).__name__}")


def file_literal(path: PurePath | str) -> str:
    """The path of one file to read. Readers take patterns, so the characters of a pattern are escaped."""
    return literal("".join(f"[{character}]" if character in "[*?" else character for character in str(path)))


def one_of(expression: str, values: Iterable[object]) -> str:
    """`expression IN (values)`, false for no values."""
    listed = ", ".join(map(literal, values))
    return f"{expression} IN ({listed})" if listed else "FALSE"


def union_all(queries: Iterable[str]) -> str:
    return "\nUNION ALL\n".join(queries)


def spreadsheet_text(text: str) -> str:
    """A text expression for a report that people open in a spreadsheet: what would run as a formula gets a `'`."""
    formula = literal(r"^(\s*[=+\-@]|[\t\r])")
    number = literal(r"^[+-]?[0-9]+([.,][0-9]+)?([eE][+-]?[0-9]+)?$")
    return (
        f"CASE WHEN ascii({text}) > 64 THEN {text}"  # a letter comes first: no need for the patterns
        f" WHEN regexp_matches({text}, {formula}) AND NOT regexp_matches({text}, {number})"
        f" THEN '''' || {text} ELSE {text} END"
    )


def distinct_names(names: Iterable[str], reserved: Iterable[str] = ()) -> list[str]:
    """Column names that differ from each other and from `reserved` even when case is ignored: `id` becomes `id_`."""
    wanted = list(names)
    taken = {name.lower() for name in reserved}
    spoken_for = {name.lower() for name in wanted}
    chosen = []
    for name in wanted:
        column = name
        while not column or column.lower() in taken or (column != name and column.lower() in spoken_for):
            column += "_"
        taken.add(column.lower())
        chosen.append(column)
    return chosen
