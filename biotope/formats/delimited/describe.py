"""Find the types of a delimited table's columns, and what its author should be warned of."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from biotope.core.errors import Finding, Findings, abridged
from biotope.engine.base import Engine
from biotope.formats.base import Description
from biotope.formats.delimited.doubts import (
    mark_warnings,
    places_of,
    row_warnings,
    second_header_columns,
    value_warnings,
)
from biotope.formats.delimited.separator import usual_separator
from biotope.formats.delimited.table import DelimitedTable, UnitedTables
from biotope.formats.dialect import Dialect
from biotope.formats.inference import Guess, infer
from biotope.formats.placeholders import null_notes
from biotope.values.probe import TypeProbe
from biotope.values.shape import name_key


def describe_tables(engine: Engine, union: UnitedTables, dialect: Dialect, chosen: Dialect) -> Description:
    """Describe tables whose columns were all read. `dialect` is the first one's, and `chosen` its given part."""
    probe, names, first = TypeProbe(engine, union.relation), list(union.columns), union.tables[0]
    texts = list(union.columns.values())
    guesses = dict(zip(names, infer(probe, texts, dialect, names), strict=True))
    (count,) = probe.aggregate(["count(*)"])
    valueless = {name for name, guess in guesses.items() if not guess.has_values}
    titled = {name_key(name) for table in union.tables for name in _titled(table)}
    kept = [name for name in names if name_key(name) in titled or name not in valueless] or names
    notations = (guess.shape.notation for guess in guesses.values())
    marks = (notation.decimal for notation in notations if notation.grouped or notation.decimal == ",")
    dialect = replace(dialect, decimal=next(marks, dialect.decimal))
    warnings = [warning for table in union.tables for warning in (*table.warnings, *_name_warnings(table, {*kept}))]
    warnings += _type_warnings(union, guesses)
    plain = [name for name, guess in guesses.items() if guess.shape.kind == "text" and not guess.doubt]
    warnings += value_warnings(union, probe, plain)
    for table in union.tables:
        own = TypeProbe(engine, table.relation)
        (rows,) = [count] if table.relation == union.relation else own.aggregate(["count(*)"])
        warnings += [*row_warnings(table, own, rows), *mark_warnings(table, own, rows)]
    raw = [(TypeProbe(engine, t.raw), dict(zip(t.layout.names, t.columns, strict=True))) for t in union.tables]
    notes = [
        *(dialect if len(union.tables) == 1 else chosen).oddities(usual_separator(first.file)),
        *null_notes(raw, dialect),
        *_type_notes(names, list(guesses.values())),
        *_union_notes(union),
    ]
    return Description({name: guesses[name].shape for name in kept}, count, dialect, chosen, valueless, notes, warnings)


def _titled(table: DelimitedTable) -> list[str]:
    """The columns that stay even without a value: all but those that a separator at the end of a header makes."""
    return [
        name
        for name, title in zip(table.layout.names, table.header, strict=True)
        if title or not table.layout.has_header
    ]


def _union_notes(union: UnitedTables) -> list[str]:
    files_with = Counter(name_key(name) for table in union.tables for name in table.layout.names)
    partial = [name for name in union.known if files_with[name_key(name)] < len(union.tables)]
    return [f"not in every file: {abridged(partial, 10)}"] if partial else []


def _type_notes(names: Sequence[str], guesses: Sequence[Guess]) -> list[str]:
    notes = []
    for name, guess in zip(names, guesses, strict=True):
        if pattern := guess.shape.notation.date_format:
            notes.append(f"'{name}' has dates as {pattern}")
        elif guess.shape.notation.grouped:
            notes.append(f"'{name}' has marks between thousands")
        elif guess.drops_zeros:
            notes.append(f"'{name}' holds numbers, so one such as 1.10 is 1.1")
        elif code := _zero_padded(guess):
            notes.append(f"'{name}' is text, to keep codes such as {code}")
    return notes


def _zero_padded(guess: Guess) -> str:
    """The value whose leading zero keeps a column from being numbers. That is usual, and no cause for a warning."""
    return guess.example.text[:20] if guess.example and re.fullmatch("0[0-9]+", guess.example.text) else ""


def _name_warnings(table: DelimitedTable, kept: Collection[str]) -> list[Finding]:
    if not table.layout.has_header:
        return []
    line, warnings = table.layout.first.line, []
    for position, (name, title) in enumerate(zip(table.layout.names, table.header, strict=True), 1):
        if name != title and name in kept:
            why = f"repeats the name {title!r}" if title else "has no name"
            message = f"column {position} {why}, and is called '{name}'."
            warnings.append(table.file.warning(message, line, code="column_renamed", position=position, name=name))
    return warnings


def _type_warnings(union: UnitedTables, guesses: dict[str, Guess]) -> list[Finding]:
    """A warning for each column that is nearly typed. Raises for those that have two readings."""
    places, findings = places_of(union, [guess.example for guess in guesses.values() if guess.example]), Findings()
    told = {(file, t.layout.names[at]) for file, t in enumerate(union.tables) for at in second_header_columns(t)}
    for name, guess in guesses.items():
        if (example := guess.example) and not _zero_padded(guess):
            place, value = places[example], example.text[:60]
            cause = f"{value!r}{'' if place.line else f' in row {example.row:,}'} {guess.doubt}"
            facts = {"column": name, "example": value, "row": example.row}
            if guess.ambiguous:
                findings.error(f"'{name}' is ambiguous: {cause}", place, code="ambiguous_dates", **facts)
            elif guess.shape.kind != "text":
                findings.warn(f"'{name}': {cause}", place, code="ambiguous_numbers", **facts)
            elif (example.file, name) not in told:
                findings.warn(f"'{name}' stays text: {cause}", place, code="column_stays_text", **facts)
    Findings(findings.errors).stop_on_errors()
    return findings.warnings
