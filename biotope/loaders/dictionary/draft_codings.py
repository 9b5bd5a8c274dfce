"""Find the fields that are likely to be coded, and list their codes."""

from __future__ import annotations

import re
from collections.abc import Iterator

from biotope.core.errors import counted
from biotope.loaders.dictionary.draft_fields import Fields, text_of
from biotope.sources.structure import names
from biotope.sources.structure.measure import Measurements
from biotope.sources.structure.tables import Table, TableColumn
from biotope.sql.query import select
from biotope.sql.quoting import spreadsheet_text

CodeRow = tuple[str, str, str]  # a coding's name, a code, and its meaning

_MOST_CATEGORIES = 12
_MOST_CODES = 5_000
_ROWS_PER_CATEGORY = 5
_ENOUGH_CELLS = 100
_FORMULA = re.compile(r"[=@]|[+-].*[^0-9]")
_MEANING_WORDS = ("description", "desc", "name", "label", "meaning", "display", "text")


def draft_codings(measured: Measurements, table: Table, fields: Fields) -> Iterator[CodeRow]:
    """Code the columns that have their meanings beside them, and those with few values that all repeat.

    A coding is sparse if a later delivery is likely to bring new values: if it has many, or is drawn from few rows.
    """
    explaining: set[TableColumn] = set()
    categories = []
    for column in (column for column in table.columns if _may_be_coded(column, fields)):
        if meanings := _meanings_of(measured, column, fields):
            explaining.add(meanings)
            code = text_of(column, fields)
            pairs = [code, spreadsheet_text(f"coalesce(min({text_of(meanings, fields)}), min({code}))")]
            query = select(pairs, table.relation, where=f"{code} IS NOT NULL", group_by="1", order_by="1")
            codes = dict(measured.engine.rows("codes", query))
            yield from _coded(column, fields, codes, f"explained by {meanings.name}", sparse=True)
        elif column not in explaining and _is_categorical(column, fields):
            categories.append(column)
    query = select(["column_number", "value", "cells"], measured.of(categories), order_by="1, 2")
    counts: dict[TableColumn, dict[str, int]] = {}
    for number, value, cells in measured.engine.rows("categories", query) if categories else ():
        counts.setdefault(measured.columns[number], {})[value] = cells
    for column, own in counts.items():
        is_open = column.filled < _ENOUGH_CELLS or min(own.values()) < _ROWS_PER_CATEGORY
        codes = {value: value for value in own}
        yield from _coded(column, fields, codes, f"in {counted(column.filled, 'cell')}", sparse=is_open)


def _coded(column: TableColumn, fields: Fields, meanings: dict[str, str], why: str, *, sparse: bool) -> list[CodeRow]:
    """Give a field its coding, unless the codings file could not hold a code as it is, or as mere text."""
    if any(code != code.strip() or _FORMULA.match(code) for code in meanings):
        return []
    name = f"{column.table.name}.{fields[column].field.name}"
    fields[column].change(f"{counted(len(meanings), 'code')} {why}", coding=name, sparse=sparse)
    return [(name, code, meaning) for code, meaning in meanings.items()]


def _may_be_coded(column: TableColumn, fields: Fields) -> bool:
    drafted = fields[column].field
    is_plain = drafted.type == "string" or (drafted.type == "integer" and column.is_digits)
    is_whole = drafted.multi_select == bool(column.separator) and column.spread.longest <= 60
    is_id = drafted.key or drafted.reference or column.is_unique
    return is_plain and is_whole and not is_id and 2 <= column.distinct <= _MOST_CODES


def _is_categorical(column: TableColumn, fields: Fields) -> bool:
    """Whether a column has few values that all repeat. Numbers may be counts, unless it is named as a code."""
    is_number = column.spread.numbers == column.spread.distinct or column.spread.dates == column.spread.distinct
    is_code = not is_number or (fields[column].field.type == "integer" and "code" in names.words(column.name))
    return is_code and column.distinct <= min(_MOST_CATEGORIES, column.filled / _ROWS_PER_CATEGORY)


def _meanings_of(measured: Measurements, column: TableColumn, fields: Fields) -> TableColumn | None:
    """The next column, if it is named as a description and has one text for nearly every code."""
    columns = column.table.columns
    following = next(iter(columns[columns.index(column) + 1 :]), None)
    if not following or column.has_several or column.spread.spaced or fields[following].field.type != "string":
        return None
    stem, name = "".join(names.stem(column.name)), "".join(names.words(following.name)).rstrip("0123456789")
    is_related = "code" in column.name.lower() or name.startswith(stem) or name == "description"
    if not (is_related and name.endswith(_MEANING_WORDS) and following.distinct >= column.distinct / 2):
        return None
    return following if measured.varying(column, [following])[following] <= column.distinct / 10 else None
