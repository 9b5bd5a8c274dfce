"""Find the types of a delimited table's columns, and what its author should be warned of."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from biotope.core.errors import Finding, Findings, Place, counted
from biotope.engine.base import Engine
from biotope.formats.base import Description
from biotope.formats.delimited.layout import is_number, usual_separator
from biotope.formats.delimited.table import DelimitedTable
from biotope.formats.dialect import Dialect
from biotope.formats.inference import Guess, infer
from biotope.sql.quoting import literal
from biotope.values.probe import TypeProbe

_TOTALS = "(grand )?totals?|sum(me)?|gesamt|average|mean"
_LAST_ROW_WITH_LINE = 100_000  # finding a row's line means reading up to it in Python


def describe_table(engine: Engine, table: DelimitedTable, dialect: Dialect, chosen: Dialect) -> Description:
    """Describe a table whose columns were all read. `dialect` is the one to store, and `chosen` its given part."""
    probe, names = TypeProbe(engine, table.relation), table.layout.names
    guesses = infer(probe, table.columns, dialect)
    count, *filled = probe.aggregate(["count(*)", *(f"count({column})" for column in table.columns)])
    kept = [index for index, title in enumerate(table.header) if title or filled[index]] or range(len(names))
    notations = (guess.shape.notation for guess in guesses)
    marks = (notation.decimal for notation in notations if notation.grouped or notation.decimal == ",")
    dialect = replace(dialect, decimal=next(marks, dialect.decimal))
    return Description(
        {names[index]: guesses[index].shape for index in kept},
        count,
        dialect,
        chosen,
        valueless={name for name, values in zip(names, filled, strict=True) if not values},
        notes=dialect.oddities(usual_separator(table.file)) + _type_notes(names, guesses),
        warnings=[
            *table.warnings,
            *_header_warnings(table, kept),
            *_type_warnings(table, guesses),
            *_row_warnings(table, probe, count),
        ],
    )


def _type_notes(names: Sequence[str], guesses: Sequence[Guess]) -> list[str]:
    notes = []
    for name, guess in zip(names, guesses, strict=True):
        if pattern := guess.shape.notation.date_format:
            notes.append(f"'{name}' has dates as {pattern}")
        elif guess.shape.notation.grouped:
            notes.append(f"'{name}' has marks between thousands")
        elif code := _zero_padded(guess):
            notes.append(f"'{name}' is text, to keep codes such as {code}")
    return notes


def _zero_padded(guess: Guess) -> str:
    """The value whose leading zero keeps a column from being numbers. That is usual, and no cause for a warning."""
    return guess.example.text[:20] if guess.example and re.fullmatch("0[0-9]+", guess.example.text) else ""


def _header_warnings(table: DelimitedTable, kept: Sequence[int]) -> list[Finding]:
    if table.dialect.header is False:
        return []
    names, titles, line, warnings = table.layout.names, table.header, table.layout.first.line, []
    for index in kept:
        if (name := names[index]) != (title := titles[index]):
            why = f"repeats the name {title!r}" if title else "has no name"
            message = f"column {index + 1} {why}, and is called '{name}'."
            warnings.append(table.file.warning(message, line, code="column_renamed", position=index + 1, name=name))
    if is_number(titles[0]) or all(map(is_number, titles)):
        message = "the header looks like data. If the file has none, pass --no-header."
        warnings.append(table.file.warning(message, line, code="header_looks_like_data"))
    return warnings


def _type_warnings(table: DelimitedTable, guesses: Sequence[Guess]) -> list[Finding]:
    """A warning for each column that is nearly typed. Raises for those that have two readings."""
    examples = [guess.example for guess in guesses if guess.example]
    lines, findings = table.lines([each.row for each in examples if each.row <= _LAST_ROW_WITH_LINE]), Findings()
    for name, guess in zip(table.layout.names, guesses, strict=True):
        if (example := guess.example) and not _zero_padded(guess):
            place, value = Place(table.file.display_path, lines.get(example.row)), example.text[:60]
            cause = f"{value!r}{'' if example.row in lines else f' in row {example.row:,}'} {guess.doubt}"
            facts = {"column": name, "example": value, "row": example.row}
            if guess.ambiguous:
                findings.error(f"'{name}' is ambiguous: {cause}", place, code="ambiguous_dates", **facts)
            elif guess.shape.kind == "text":
                findings.warn(f"'{name}' stays text: {cause}", place, code="column_stays_text", **facts)
            else:
                findings.warn(f"'{name}': {cause}", place, code="ambiguous_numbers", **facts)
    Findings(findings.errors).stop_on_errors()
    return findings.warnings


def _row_warnings(table: DelimitedTable, probe: TypeProbe, count: int) -> list[Finding]:
    """Warnings of rows that are read as the file has them, but that its author may have meant otherwise."""
    separator, width = literal(table.dialect.separator), table.layout.width
    is_total = f"_row = {count} AND regexp_full_match(lower(trim({table.columns[0]}, ' :')), {literal(_TOTALS)})"
    swallowed = [
        f"CASE WHEN contains({cell}, chr(10)) THEN CASE WHEN len(string_split({cell}, {separator})) - 1"
        f" = (len(string_split({cell}, chr(10))) - 1) * {width - 1} THEN {cell} END END"
        for cell in (table.columns if 1 < width < 200 else ())
    ]
    totals, *cells = probe.first([f"CASE WHEN {is_total} THEN {table.columns[0]} END", *swallowed])
    warnings = []
    if totals:
        message = (
            f"the last row, {totals.text!r}, looks like a row of totals. It is read as data: filter it with `where`."
        )
        warnings.append(table.file.warning(message, code="row_of_totals", example=totals.text))
    if cell := next(filter(None, cells), None):
        spanned = cell.text.count("\n") + 1
        message = (
            f"a quoted cell spans {counted(spanned, 'line')} that look like rows."
            " If its quotes are only text, pass --no-quotes."
        )
        warnings.append(table.file.warning(message, table.line_of(cell.row), code="quotes_span_rows", lines=spanned))
    return warnings
