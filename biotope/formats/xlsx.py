"""Read the sheets of an xlsx workbook as delimited text."""

from __future__ import annotations

import csv
import datetime
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from biotope.core.errors import BiotopeError, Place, nearest
from biotope.formats.file import check_expansion

SUFFIXES = (".xlsx", ".xlsm")
_ROW_BYTES, _CELL_BYTES = 100, 20  # what the empty rows and cells before a far-off one count as, once unpacked
_BARE_FORMULA = re.compile(rb'<c r="(\w+)"(?: s="\d+"| t="n")*><f[^<>]*>(?:[^<]*</f>)?(?:<v ?/>|<v></v>)?</c>')
_DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, SyntaxError, TypeError, ValueError, OSError)


@contextmanager
def _opened(path: Path, shown: str) -> Iterator[Any]:
    import openpyxl

    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which play no part here
        try:
            check_expansion(
                sum(part.file_size for part in zipfile.ZipFile(file).infolist()), path.stat().st_size, shown
            )
            with closing(openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)) as book:
                yield book
        except _DAMAGED as error:
            if isinstance(error, OSError) and error.errno:
                raise
            cause = str(error.__cause__ or error).splitlines()[0] if str(error) else "it is damaged"
            raise BiotopeError(f"not a readable xlsx workbook: {cause}. Save it again.", Place(shown)) from error


def sheet_names(path: Path, shown: str) -> list[str]:
    """The sheets that hold anything."""
    with _opened(path, shown) as book:
        return [sheet.title for sheet in book.worksheets if any(map(any, _rows(sheet, path, shown)))]


def copy_sheet(path: Path, shown: str, name: str | None, target: Path, limit: int | None = None) -> Path:
    """Write a sheet, or else the first, as CSV."""
    with _opened(path, shown) as book, target.open("w", encoding="utf-8", newline="") as file:
        sheets = {sheet.title: sheet for sheet in book.worksheets}
        if name and name not in sheets:
            mend = "If the workbook has changed, run `biotope add --rebake`."
            raise BiotopeError(f"there is no sheet '{name}'. {nearest(name, sheets)} {mend}", Place(shown))
        sheet = sheets[name] if name else book.worksheets[0]
        _refuse_bare_formulas(sheet, shown)
        rows = list(islice(_rows(sheet, path, shown), limit))
        width = max(map(len, rows), default=0)
        check_expansion(width * sum(map(bool, rows)), path.stat().st_size, shown)
        csv.writer(file).writerows(row + [""] * (width - len(row)) if row else row for row in rows)
    return target


def _refuse_bare_formulas(sheet: Any, shown: str) -> None:
    """A program that writes a formula without its result leaves what openpyxl takes for an empty cell."""
    with sheet._get_source() as xml:
        last = b""
        while chunk := xml.read(1 << 20):
            if found := _BARE_FORMULA.search(last + chunk):
                message = f"the formula in {found[1].decode()} has no stored result."
                raise BiotopeError(f"{message} Open the workbook in a spreadsheet program, and save it.", Place(shown))
            last = chunk[-10_000:]


def _rows(sheet: Any, path: Path, shown: str) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs state a wrong size, which would cut rows off
    packed, unpacked = path.stat().st_size, 0
    for row in sheet.iter_rows():
        unpacked += _ROW_BYTES + _CELL_BYTES * len(row)
        check_expansion(unpacked, packed, shown)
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
    return str(value)
