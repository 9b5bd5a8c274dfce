"""Read all of a data file, to find its tables, their dialect and the types of their columns."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from biotope.core.errors import BiotopeError, Finding, Place, counted
from biotope.engine.duckdb import DuckDB
from biotope.formats.delimited.dialect import Dialect
from biotope.formats.delimited.layout import find_layout, is_number, usual_separator
from biotope.formats.delimited.table import Table, open_table
from biotope.formats.file import find_encoding, is_binary, plain_name
from biotope.formats.json import structure as json_files
from biotope.sources.inference import Guess, TypeProbe, infer
from biotope.sources.locate import DataFile
from biotope.formats.typed import blaming, parquet_types
from biotope.formats.base import Reading, Wanted, format_of, partition_values
from biotope.sql.quoting import literal
from biotope.values.shape import Column, Route, Shape, ValueKind, name_key

_DOCUMENTS = ".md .rst .html .htm .xml .yaml .yml .toml .py .r .sh .sql .js .css .log .obo .owl .ttl .jsonld .tex .svg"
_TOTALS = "(grand )?totals?|sum(me)?|gesamt|average|mean"


@dataclass
class Described:
    """One table. `notes` say in words what was found that is not the plain default."""

    columns: dict[str, Shape]
    rows: int
    dialect: Dialect = field(default_factory=Dialect)
    sheet: str = ""
    chosen: Dialect = field(default_factory=Dialect)  # the part of `dialect` that was given, not found
    valueless: set[str] = field(default_factory=set)  # columns that say nothing of their type
    notes: list[str] = field(default_factory=list)
    warnings: list[Finding] = field(default_factory=list)


def looks_like_table(file: DataFile, options: Dialect) -> bool:
    """For a file whose extension does not say."""
    name = plain_name(file.name)
    if name.suffix.lower() in _DOCUMENTS.split() or name.stem.lower() in ("readme", "license", "licence", "makefile"):
        return False
    try:
        encoding = options.encoding or find_encoding(file.path, file.shown)
        if is_binary(file.path, file.shown, encoding):
            return False
        told = options.separator and name.suffix.lower() == ".txt"  # the only way to know a table of one column
        return find_layout(file.path, file.shown, replace(options, encoding=encoding)).regular or bool(told)
    except BiotopeError:
        return False


class Describer:
    def __init__(self, engine: DuckDB) -> None:
        self.engine = engine

    def table(self, files: Sequence[DataFile], options: Dialect, sheet: str = "") -> Described | None:
        """None for a JSON file that holds no records."""
        reading = Reading(self.engine, "described", files, options)
        try:
            match format_of(files[0].name):
                case "parquet":
                    return self._parquet(reading)
                case "json":
                    return self._json(reading)
                case _:
                    return self._delimited(reading, sheet)
        finally:
            self.engine.drop(*reversed(reading.steps))

    def _delimited(self, reading: Reading, sheet: str) -> Described:
        file = reading.files[0]
        shown = f"{file.shown}[{sheet}]" if sheet else file.shown
        table = open_table(self.engine, file.path, reading.relation, shown, reading.dialect, sheet=sheet or None)
        reading.steps += table.steps
        rows, names = TypeProbe(self.engine, table.relation), table.layout.names
        guesses = infer(rows, table.columns, replace(table.dialect, separator=None) if sheet else table.dialect)
        count, *filled = rows.aggregate(["count(*)", *(f"count({column})" for column in table.columns)])
        kept = [i for i, title in enumerate(table.header) if title or filled[i]] or range(len(names))
        spellings = (guess.shape.spelling for guess in guesses)
        marks = (spelling.decimal for spelling in spellings if spelling.grouped or spelling.decimal == ",")
        dialect = replace(table.dialect, decimal=next(marks, table.dialect.decimal))
        if sheet:
            dialect = replace(dialect, encoding=None, separator=None, quoted=None, padded=None)
        described = Described(
            {names[index]: guesses[index].shape for index in kept}, count, dialect, sheet, reading.dialect
        )
        described.valueless = {name for name, values in zip(names, filled, strict=True) if not values}
        described.notes = dialect.oddities(usual_separator(file.name)) + _type_notes(table, guesses)
        described.warnings = [
            *table.warnings,
            *_header_warnings(table, kept),
            *_doubts(table, guesses),
            *_row_warnings(table, rows, count),
        ]
        return described

    def _json(self, reading: Reading) -> Described | None:
        scans, shown = reading.json_scans(whole=True), reading.files[0].shown
        found = json_files.structure(scans, reading.files, self.engine, None)
        if not found.columns:
            return None
        columns = dict(reading.json_columns([Wanted((name,)) for name in found.columns], scans, found.columns))
        described = self._exact(reading, columns)
        described.valueless = {
            name for name, shape in found.columns.items() if all(leaf.kind == "unknown" for _, leaf in shape.leaves())
        }
        described.dialect = Dialect(encoding=reading.dialect.encoding, null_values=reading.dialect.null_values)
        described.chosen, described.notes = described.dialect, described.dialect.oddities("")
        messages = [f"'{key}' holds values of several kinds, and is kept as text." for key in found.mixed]
        messages += [
            f"the key '{key}' is left out, since "
            + (f"it differs from '{twin}' only in case." if twin else "it is blank.")
            for key, twin in found.twins
        ]
        described.warnings = [Finding(message, Place(shown), "warning") for message in messages]
        return described

    def _parquet(self, reading: Reading) -> Described:
        with blaming(reading.files[0].shown, "Parquet"):
            names = [*parquet_types(self.engine, [file.path for file in reading.files])]
            partitions = [key for key in partition_values(reading.files) if name_key(key) not in map(name_key, names)]
            columns = dict(reading.parquet([Wanted((name,)) for name in names + partitions]))
            described = self._exact(reading, {name: columns[name] for name in names})
        guesses = infer(TypeProbe(self.engine, reading.relation), [columns[key].raw for key in partitions], Dialect())
        described.columns |= {key: guess.shape for key, guess in zip(partitions, guesses, strict=True)}
        return described

    def _exact(self, reading: Reading, columns: dict[str, Column]) -> Described:
        """Numbers that may be too long for their kind are checked, and are text if any is."""
        rows = TypeProbe(self.engine, reading.relation)
        hoped = {name: Column(column.raw, column.shape.with_leaves(_as_number)) for name, column in columns.items()}
        leaves = [
            (name, route) for name, column in hoped.items() for route, leaf in column.shape.leaves() if leaf.parsed
        ]
        fits = rows.fit([(hoped[name], route) for name, route in leaves])
        failed = {leaf for leaf, fit in zip(leaves, fits, strict=True) if not fit}

        def exact(name: str) -> Shape:
            return hoped[name].shape.with_leaves(lambda route, leaf: Shape("text") if (name, route) in failed else leaf)

        return Described({name: exact(name) for name in columns}, rows.aggregate(["count(*)"])[0])


def _as_number(route: Route, leaf: Shape) -> Shape:
    if leaf.stored.startswith("DECIMAL") or leaf.stored in ("UBIGINT", "HUGEINT", "UHUGEINT"):
        kind: ValueKind = "integer" if leaf.stored.endswith((",0)", "INT")) else "float"
        return replace(leaf, kind=kind)
    return leaf


def _type_notes(table: Table, guesses: Sequence[Guess]) -> list[str]:
    notes = []
    for name, guess in zip(table.layout.names, guesses, strict=True):
        if pattern := guess.shape.spelling.date_format:
            notes.append(f"'{name}' has dates as {pattern}")
        elif guess.shape.spelling.grouped:
            notes.append(f"'{name}' has marks between thousands")
        elif code := _code(guess):
            notes.append(f"'{name}' is text, to keep codes such as {code}")
    return notes


def _code(guess: Guess) -> str:
    """The value whose leading zero keeps a column from being numbers. That is usual, and no cause for a warning."""
    return guess.example.text[:20] if guess.example and re.fullmatch("0[0-9]+", guess.example.text) else ""


def _header_warnings(table: Table, kept: Sequence[int]) -> list[Finding]:
    if table.dialect.header is False:
        return []
    names, titles = table.layout.names, table.header
    messages = [
        f"column {index + 1} {f'repeats the name {titles[index]!r}' if titles[index] else 'has no name'},"
        f" and is called '{names[index]}'."
        for index in kept
        if names[index] != titles[index]
    ]
    if is_number(titles[0]) or sum(map(is_number, titles)) == len(titles):
        messages.append("the header looks like data. If the file has none, pass --no-header.")
    return [Finding(message, Place(table.shown, table.layout.first.line), "warning") for message in messages]


def _doubts(table: Table, guesses: Sequence[Guess]) -> list[Finding]:
    """Raises for a column that is ambiguous."""
    lines = table.lines([guess.example.row for guess in guesses if guess.example and guess.example.row <= 100_000])
    findings = []
    for name, guess in zip(table.layout.names, guesses, strict=True):
        if (example := guess.example) and not _code(guess):
            where = "" if example.row in lines else f" in row {example.row:,}"
            outcome = " stays text" if guess.shape.kind == "text" else ""
            message = (
                f"'{name}'{' is ambiguous' if guess.ambiguous else outcome}: {example.text[:60]!r}{where} {guess.doubt}"
            )
            findings.append(
                Finding(message, Place(table.shown, lines.get(example.row)), "error" if guess.ambiguous else "warning")
            )
    if errors := [finding for finding in findings if finding.severity == "error"]:
        raise BiotopeError(errors)
    return findings


def _row_warnings(table: Table, rows: TypeProbe, count: int) -> list[Finding]:
    """Rows that are read as the file has them, but that its author may have meant otherwise."""
    separator, width = literal(table.dialect.separator), table.layout.width
    total = f"_row = {count} AND regexp_full_match(lower(trim({table.columns[0]}, ' :')), {literal(_TOTALS)})"
    swallowed = [
        f"CASE WHEN contains({cell}, chr(10)) THEN CASE WHEN len(string_split({cell}, {separator})) - 1"
        f" = (len(string_split({cell}, chr(10))) - 1) * {width - 1} THEN {cell} END END"
        for cell in (table.columns if 1 < width < 200 else ())
    ]
    totals, *cells = rows.first([f"CASE WHEN {total} THEN {table.columns[0]} END", *swallowed])
    warnings = []
    if totals:
        message = (
            f"the last row, {totals.text!r}, looks like a row of totals. It is read as data: filter it with `where`."
        )
        warnings.append(Finding(message, Place(table.shown), "warning"))
    if cell := next(filter(None, cells), None):
        spanned = counted(cell.text.count("\n") + 1, "line")
        message = f"a quoted cell spans {spanned} that look like rows. If its quotes are only text, pass --no-quotes."
        warnings.append(Finding(message, Place(table.shown, table.line_of(cell.row)), "warning"))
    return warnings
