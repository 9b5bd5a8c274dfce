"""Warn of what is read as a delimited file has it, but that its author may have meant otherwise."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from biotope.core.errors import Finding, Place, abridged, counted
from biotope.formats.delimited.likeness import blends_in, heads_numbers, is_number, likeness, values_at
from biotope.formats.delimited.table import DelimitedTable, UnitedTables
from biotope.formats.mangled_dates import is_mangled_date, mangled_dates_warning
from biotope.formats.placeholders import PLAIN_PLACEHOLDERS, null_advice
from biotope.sql.expressions import any_of, count_where, matches
from biotope.sql.quoting import literal, one_of
from biotope.values.probe import Example, TypeProbe

_TOTALS = "(grand )?totals?|sum(me)?|gesamt|average|mean"
_SYMBOL = "[A-Z][A-Za-z0-9.@-]*"
_NO_SYMBOLS = (*PLAIN_PLACEHOLDERS, "None", "Unknown", "UNKNOWN")  # as fill a column of dates
_LAST_ROW_WITH_LINE = 100_000  # finding a row's line means reading up to it in Python
_MOST_COLUMNS = 200  # of text, that are searched for odd values


def places_of(union: UnitedTables, examples: Sequence[Example]) -> dict[Example, Place]:
    """The file of each example and, unless it is far down, its line."""
    places: dict[Example, Place] = {}
    for index, table in enumerate(union.tables):
        own = [example for example in examples if example.file == index]
        lines = table.lines([example.row for example in own if example.row <= _LAST_ROW_WITH_LINE])
        places |= {example: Place(table.file.display_path, lines.get(example.row)) for example in own}
    return places


def header_findings(table: DelimitedTable, *, is_settled: bool) -> Iterator[Finding]:
    """An error if the header is plainly data, unless that `is_settled`, and a warning if the first row is in doubt."""
    layout, file, line = table.layout, table.file, table.layout.first.line
    compared, titles = likeness(layout.first, layout.data), table.header
    if layout.dialect.header is None and not layout.first.marked:
        cells = ", ".join(map(repr, titles[:3]))[:80]
        fix = "If the file has no header, pass --no-header, or --columns with names. If this is one, pass --header."
        above = layout.above[-1].strip() if layout.above else ""
        may_name_values = layout.width == 2 and above.isidentifier() and not (compared.names or compared.words)
        if may_name_values:
            fix += (
                f" If {above!r} heads the second column, as in R, pass --skip-rows {line - 1} --columns name,{above}."
            )
        if compared.is_plainly_data and not is_settled:
            message = f"the first row looks like data, and not like names: {cells}. {fix}"
            yield from file.error(message, line, code="header_looks_like_data").findings
        elif compared.may_be_data or is_number(titles[0]) or may_name_values or blends_in(layout.first, layout.data):
            yield file.warning(f"the header looks like data: {cells}. {fix}", line, code="header_looks_like_data")
    is_named_row = layout.dialect.columns and not layout.has_header and not layout.why_skipped(layout.first)
    if is_named_row and (heads_numbers(layout.first, layout.data) or (compared.names and not compared.codes)):
        message = "the first row looks like a header, but is read as data. To replace it, also pass --header."
        yield file.warning(message, line, code="data_looks_like_header")
    if columns := second_header_columns(table):
        row = layout.data[0]
        message = (
            f"the row looks like a second header: it has {row.cells[columns[0]][:40]!r} above numbers. It is read as"
            f" data. To take the names from it, pass --skip-rows {row.line - 1}."
        )
        yield file.warning(message, row.line, code="data_looks_like_header")
    if layout.dialect.separator == "\t" and layout.width > 2 and set(layout.first.cells[1::2]) == {"|"}:
        message = "every other column holds only a bar. If tab, bar, tab is the separator, pass --separator '|'."
        yield file.warning(message, line, code="separator_in_doubt")


def second_header_columns(table: DelimitedTable) -> list[int]:
    """The columns of numbers, if the first row of data has words in all of them: further names, or units."""
    if not table.layout.has_header or len(table.layout.data) < 3:
        return []
    row, *below = table.layout.data
    columns = heads_numbers(row, below)
    is_likely = len(columns) > 1 or not values_at(0, [row]) or not all(table.header)
    return columns if is_likely and not any(map(is_number, row.cells)) else []


def value_warnings(union: UnitedTables, probe: TypeProbe, names: Sequence[str]) -> list[Finding]:
    """Warnings of texts that may stand for no value, and of dates among names, in these columns of text."""
    columns = {name: union.columns[name] for name in names[:_MOST_COLUMNS]}
    return [*_placeholder_warnings(union, probe, columns), *_date_warnings(union, probe, columns)]


def _placeholder_warnings(union: UnitedTables, probe: TypeProbe, columns: Mapping[str, str]) -> Iterator[Finding]:
    """A warning for each text such as `NA`, with the columns that have it. Beside a `+`, a `-` is a strand."""
    blanks = {name: f"strlen({text}) <= 4 AND {one_of(text, PLAIN_PLACEHOLDERS)}" for name, text in columns.items()}
    names = list(_counts(probe, blanks))
    with_signs = _counts(probe, {name: f"{columns[name]} = '+'" for name in names})
    examples = _examples(probe, columns, {name: blanks[name] for name in names if name not in with_signs})
    places = places_of(union, list(examples.values()))
    for text in dict.fromkeys(example.text for example in examples.values()):
        names = [name for name, example in examples.items() if example.text == text]
        listed = abridged([*map(repr, names)], 5)
        message = f"{text!r} is read as text in {listed}. {null_advice(text)}, or --null-in for one column."
        facts = {"example": text, "columns": names}
        yield Finding(message, places[examples[names[0]]], "warning", code="likely_null", facts=facts)


def _date_warnings(union: UnitedTables, probe: TypeProbe, columns: Mapping[str, str]) -> Iterator[Finding]:
    """A warning for each column that has a few dates among at least twice as many symbols."""
    dates = _counts(probe, {name: is_mangled_date(text) for name, text in columns.items()})
    is_symbol = {name: matches(columns[name], _SYMBOL) for name in dates}
    symbols = _counts(
        probe, {name: f"{is_symbol[name]} AND NOT {one_of(columns[name], _NO_SYMBOLS)}" for name in dates}
    )
    few = {name: is_mangled_date(columns[name]) for name, count in dates.items() if symbols.get(name, 0) >= 2 * count}
    examples = _examples(probe, columns, few)
    places = places_of(union, list(examples.values()))
    for name, example in examples.items():
        yield mangled_dates_warning(name, dates[name], example.text, places[example])


def _counts(probe: TypeProbe, conditions: Mapping[str, str]) -> dict[str, int]:
    """The number of rows that meet each column's condition, for the columns that have any."""
    counts = probe.aggregate([count_where(condition) for condition in conditions.values()])
    return {name: count for name, count in zip(conditions, counts, strict=True) if count}


def _examples(probe: TypeProbe, columns: Mapping[str, str], conditions: Mapping[str, str]) -> dict[str, Example]:
    """The first value that meets each column's condition."""
    firsts = probe.first([f"CASE WHEN {holds} THEN {columns[name]} END" for name, holds in conditions.items()])
    return {name: example for name, example in zip(conditions, firsts, strict=True) if example}


def mark_warnings(table: DelimitedTable, probe: TypeProbe, count: int) -> list[Finding]:
    """A warning if a few of the table's `count` rows begin as comments do."""
    first = table.columns[0]
    is_marked = any_of(f"starts_with({first}, {literal(mark)})" for mark in table.layout.marks)
    marked, row = probe.aggregate([count_where(is_marked), f"min(CASE WHEN {is_marked} THEN _row END)"])
    if table.dialect.comment or not 0 < marked <= count / 2:
        return []
    mark = " or ".join(table.layout.marks)
    message = (
        f"{counted(marked, 'row')} with {mark} at the start {'is' if marked == 1 else 'are'} read as data."
        f" To skip such lines, pass --comment '{table.layout.marks[-1]}'."
    )
    line = table.line_of(row) if row <= _LAST_ROW_WITH_LINE else None
    return [table.file.warning(message, line, code="comment_read_as_data", count=marked)]


def row_warnings(table: DelimitedTable, probe: TypeProbe, count: int) -> list[Finding]:
    """Warnings of a row of totals, and of quotes that join several rows."""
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
