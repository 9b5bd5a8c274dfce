"""Read the sheets of an xlsx workbook as delimited text."""

from __future__ import annotations

import csv
import datetime
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from biotope.core.errors import nearest
from biotope.formats.base import Description, ReadRequest, TableSpec
from biotope.formats.delimited.format import Delimited
from biotope.formats.delimited.layout import SAMPLE_ROWS
from biotope.formats.dialect import Dialect
from biotope.formats.file import DataFile

UNREAD_WORKBOOKS = (".xls", ".xlsb", ".ods", ".numbers")

_ROW_BYTES, _CELL_BYTES = 100, 20  # what the empty rows and cells before a far-off one count as, once unpacked
_BARE_FORMULA = re.compile(rb'<c r="(\w+)"(?: s="\d+"| t="n")*><f[^<>]*>(?:[^<]*</f>)?(?:<v ?/>|<v></v>)?</c>')
_ESCAPED = re.compile("_x((?![dD][89a-fA-F])[0-9a-fA-F]{4})_")  # ECMA-376's ST_Xstring
_DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, SyntaxError, TypeError, ValueError, OSError)


class Workbook(Delimited):
    """Each sheet is a table. It is copied to CSV, so that titles, headers and types are found as in any other."""

    name = "xlsx"
    suffixes = (".xlsx", ".xlsm")
    media_type = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
    media_type_part = "spreadsheetml"
    table_term = "sheet"
    has_dialect_per_table = True

    def tables(self, request: ReadRequest) -> Sequence[TableSpec]:
        """The sheets that hold anything. In a union of workbooks with one each, their names do not matter."""
        file = request.files[0]
        with _opened(file) as book:
            sheets = [TableSpec(sheet.title) for sheet in book.worksheets if any(map(any, _rows(sheet, file)))]
        return [TableSpec()] if len(request.files) > 1 and len(sheets) == 1 else sheets

    def as_text(
        self, file: DataFile, dialect: Dialect, copy: Path, table: str = "", limit: int | None = None
    ) -> tuple[DataFile, Dialect]:
        _copy_sheet(file, table, copy, limit and 2 * limit + SAMPLE_ROWS)
        as_copied = Dialect("utf-8", ",", quoted=True, padded=False, doubles_quotes=True)
        return file.stored_at(copy), as_copied.over(dialect)

    def describe(self, request: ReadRequest) -> Description:
        suffix = f"[{request.table}]" if request.table else ""
        sheets = [replace(file, display_path=file.display_path + suffix) for file in request.files]
        return super().describe(replace(request, files=sheets))

    def stored_part(self, dialect: Dialect) -> Dialect:
        return replace(dialect, encoding=None, separator=None, quoted=None, padded=None, doubles_quotes=None)

    def record_set_names(self, stem: str, table: Description, tables: Sequence[Description]) -> list[str]:
        """A sheet's own name. A workbook's only sheet is named after the file, and its main sheet answers to that."""
        sheet = table.table.name
        if len(tables) == 1:
            return list(dict.fromkeys([stem, sheet or stem]))
        main = max(tables, key=lambda each: each.rows > 0 and len(each.columns) > 1)  # the first that is no cover
        return [sheet, f"{stem}/{sheet}", *[stem] * (table is main)]


@contextmanager
def _opened(file: DataFile) -> Iterator[Any]:
    import openpyxl

    with file.path.open("rb") as stream, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which play no part here
        try:
            file.check_expansion(sum(part.file_size for part in zipfile.ZipFile(stream).infolist()))
            with closing(openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)) as book:
                yield book
        except _DAMAGED as error:
            if isinstance(error, OSError) and error.errno:
                raise
            cause = str(error.__cause__ or error).splitlines()[0] if str(error) else "it is damaged"
            raise file.error(f"not a readable xlsx workbook: {cause}. Save it again.", code="damaged_file") from error


def _copy_sheet(file: DataFile, name: str, target: Path, limit: int | None) -> None:
    """Write the sheet with this name, or else the first, as CSV."""
    with _opened(file) as book, target.open("w", encoding="utf-8", newline="") as copy:
        sheets = {sheet.title: sheet for sheet in book.worksheets}
        if name and name not in sheets:
            fix = "If the workbook has changed, run `biotope add --rebake`."
            message = f"there is no sheet '{name}'. {nearest(name, sheets)} {fix}"
            raise file.error(message, code="missing_table", table=name, known=list(sheets))
        sheet = sheets[name] if name else book.worksheets[0]
        _refuse_bare_formulas(sheet, file)
        rows = list(islice(_rows(sheet, file), limit))
        width = max(map(len, rows), default=0)
        file.check_expansion(width * sum(map(bool, rows)))
        csv.writer(copy).writerows(row + [""] * (width - len(row)) if row else row for row in rows)


def _refuse_bare_formulas(sheet: Any, file: DataFile) -> None:
    """Refuse a formula that was saved without its result, which openpyxl would take for an empty cell."""
    with sheet._get_source() as xml:
        last = b""
        while chunk := xml.read(1 << 20):
            if formula := _BARE_FORMULA.search(last + chunk):
                cell, fix = formula[1].decode(), "Open the workbook in a spreadsheet program, and save it."
                message = f"the formula in {cell} has no stored result. {fix}"
                raise file.error(message, code="formula_without_result", cell=cell)
            last = chunk[-10_000:]


def _rows(sheet: Any, file: DataFile) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs state a wrong size, which would cut rows off
    unpacked = 0
    for row in sheet.iter_rows():
        unpacked += _ROW_BYTES + _CELL_BYTES * len(row)
        file.check_expansion(unpacked)
        cells = [_text(cell) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        yield cells


def _text(cell: Any) -> str:
    match value := cell.value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case int() if re.fullmatch("00+", cell.number_format or ""):
            return str(value).zfill(len(cell.number_format))  # a code such as 02139, kept as a number
        case datetime.datetime() if value.time() == datetime.time() and "h" not in cell.number_format.lower():
            return value.date().isoformat()
        case str() if "_x" in value:
            return _ESCAPED.sub(lambda escape: chr(int(escape[1], 16)), value)
    return str(value)
