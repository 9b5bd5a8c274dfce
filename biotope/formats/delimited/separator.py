"""Find what separates a table's cells, and how it quotes them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from biotope.formats.delimited.cells import Splitter, TextRow
from biotope.formats.delimited.header import body_of, find_header
from biotope.formats.delimited.likeness import heads_numbers, is_number, values_at
from biotope.formats.dialect import Dialect
from biotope.formats.file import DataFile

SEPARATORS = "\t;,|"


def usual_separator(file: DataFile) -> str:
    return "," if file.suffix == ".csv" else "\t"


def find_separator(lines: Sequence[str], file: DataFile, dialect: Dialect, marks: tuple[str, ...]) -> str:
    """The separator that cuts most rows into the same number of cells. Spaces are the last resort."""
    usual = usual_separator(file)

    def merit(separator: str) -> tuple[int, ...]:
        if separator != usual and not any(separator in line for line in lines):
            return 0, False
        rows = list(Splitter(lines, with_quoting(lines, replace(dialect, separator=separator)), marks))
        body = body_of(rows)
        if not body or (usual == "\t" != separator and all(map(_holds_tab, body))):
            return 0, separator == usual
        header = find_header(rows, dialect)
        width = len(header.cells)
        even = sum(len(row.cells) == width and not row.stray for row in body)
        # Under a single name, values such as `a|b` are one column, unless they all look like a table of their own.
        tabular = _names_columns(header) and even - 1 > sum(row.line > header.line for row in body) / 2
        doubtful = header.line > body[0].line and separator != usual and not tabular
        if width == 1 or doubtful:
            return 0, separator == usual
        punctuation = all(cell.startswith(" ") for cell in header.cells[1:])  # as the comma in `id;dose, mg`
        return max(even, 1), separator == "\t", not punctuation, width, separator == ";", separator == usual

    merits = {separator: merit(separator) for separator in SEPARATORS}
    best = max(merits, key=merits.__getitem__)
    is_named = file.suffix in (".csv", ".tsv", ".tab")
    return " " if not merits[best][0] and _is_spaced(lines, dialect, marks, is_named=is_named) else best


def _holds_tab(row: TextRow) -> bool:
    return any("\t" in cell.strip() for cell in row.cells) and '"' not in row.lines[0]


def _names_columns(row: TextRow) -> bool:
    return not is_number(row.cells[0]) and not re.search(r":\S", row.cells[0])


def _is_spaced(lines: Sequence[str], dialect: Dialect, marks: tuple[str, ...], *, is_named: bool) -> bool:
    """Whether spaces cut all lines into the same number of cells. Prose has no column of numbers or codes.

    A file that `is_named` as a table may well have one column, so it needs three, with a name above numbers.
    """
    aligned = with_quoting(lines, replace(dialect, separator=" ", padded=True))
    first, *rows = body_of(list(Splitter(lines, aligned, marks))) or [TextRow(1, [], [])]
    widths = {len(row.cells) for row in rows}
    if len(widths) != 1 or (width := widths.pop()) == 1:
        return False
    is_quoted = first.lines[0].startswith('"')
    if len(first.cells) != width and not (len(first.cells) == width - 1 and (is_quoted or width > 2)):
        return False
    if is_named:
        return width > 2 and bool(heads_numbers(first, rows))
    columns = (values_at(index, rows) for index in range(width))
    return is_quoted or any(values and all(re.search("[0-9]", value) for value in values) for values in columns)


def with_quoting(lines: Sequence[str], dialect: Dialect) -> Dialect:
    """The dialect, told that a backslash protects quotes if only that closes the quoted cells of these lines."""
    if dialect.doubles_quotes is not None or dialect.quoted is False or not any('\\"' in line for line in lines):
        return dialect
    escaping = replace(dialect, doubles_quotes=False)
    before, after = (sum(row.stray for row in Splitter(lines, each)) for each in (dialect, escaping))
    return escaping if before and not after else dialect


def with_alignment(lines: Sequence[str], dialect: Dialect, marks: tuple[str, ...]) -> Dialect:
    """The dialect, told whether runs of spaces line the cells up. Else each space ends a cell, which may be empty."""
    if dialect.separator != " " or dialect.padded is not None:
        return dialect
    aligned = replace(dialect, padded=True)
    singly, by_runs = (body_of(list(Splitter(lines, each, marks))) for each in (dialect, aligned))
    if all(one.cells[: len(other.cells)] == other.cells for one, other in zip(singly, by_runs, strict=False)):
        return dialect
    is_even = len({len(row.cells) for row in singly}) == 1
    return dialect if is_even and len({len(row.cells) for row in by_runs}) > 1 else aligned


def with_padding(rows: Sequence[TextRow], dialect: Dialect) -> Dialect:
    """The dialect, told of spaces or tabs beside every separator. `rows` are the first row and some more."""
    separator, width = dialect.separator or " ", len(rows[0].cells)
    if separator == " " or width == 1:
        return dialect
    texts = [re.sub('"[^"]*"', '"', "".join(row.lines)) for row in rows if len(row.cells) == width]
    edge = re.escape(separator)
    unpadded, unspaced = re.compile(f'{edge}[^ "\\r\\n]'), re.compile(f"[^ \t]{edge}|{edge}[^ \t\\r\\n]")
    if separator != "\t" and dialect.padded is not False and not any(map(unspaced.search, texts)):
        return dialect.over(Dialect(trimmed=True))
    is_padded = f"{separator} " in rows[0].lines[0] and not any(map(unpadded.search, texts))
    return dialect.over(Dialect(padded=is_padded or None))
