"""The cells of an xlsx workbook's sheets, as text."""

from __future__ import annotations

import datetime
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import IO, Any

from biotope.formats.file import DataFile

_ROW_BYTES, _CELL_BYTES = 100, 20  # what the empty rows and cells before a far-off one count as, once unpacked
_BARE_FORMULA = re.compile(rb'<c r="(\w+)"(?: s="\d+"| t="n")*><f[^<>]*>(?:[^<]*</f>)?(?:<v ?/>|<v></v>)?</c>')
_ESCAPED = re.compile("_x((?![dD][89a-fA-F])[0-9a-fA-F]{4})_")  # ECMA-376's ST_Xstring
_DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, SyntaxError, TypeError, ValueError, OSError)


@contextmanager
def opened_workbook(file: DataFile) -> Iterator[Any]:
    with file.path.open("rb") as stream, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which play no part here
        try:
            file.check_expansion(sum(part.file_size for part in zipfile.ZipFile(stream).infolist()))
            with closing(_load(stream)) as book:
                yield book
        except _DAMAGED as error:
            if isinstance(error, OSError) and error.errno:
                raise
            cause = str(error.__cause__ or error).splitlines()[0] if str(error) else "it is damaged"
            raise file.error(f"not a readable xlsx workbook: {cause}. Save it again.", code="damaged_file") from error


def _load(stream: IO[bytes]) -> Any:
    """The workbook. Its shared strings are read here, since openpyxl drops the `_x005F_` that keeps `_x000D_` text."""
    from openpyxl.reader.excel import ExcelReader
    from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
    from openpyxl.xml.functions import iterparse

    reader, space = ExcelReader(stream, read_only=True, data_only=True, keep_links=False), f"{{{SHEET_MAIN_NS}}}"

    def read_strings() -> None:
        if (part := reader.package.find(SHARED_STRINGS)) is None:
            return
        with reader.archive.open(part.PartName[1:]) as xml:
            for _, node in iterparse(xml):
                if node.tag == f"{space}si":
                    runs = (node, *node.findall(f"{space}r"))
                    reader.shared_strings.append("".join(run.findtext(f"{space}t") or "" for run in runs))
                    node.clear()

    reader.read_strings = read_strings
    reader.read()
    return reader.wb


def refuse_bare_formulas(sheet: Any, file: DataFile) -> None:
    """Refuse a formula that was saved without its result, which openpyxl would take for an empty cell."""
    with sheet._get_source() as xml:
        last = b""
        while chunk := xml.read(1 << 20):
            if formula := _BARE_FORMULA.search(last + chunk):
                cell, fix = formula[1].decode(), "Open the workbook in a spreadsheet program, and save it."
                message = f"the formula in {cell} has no stored result. {fix}"
                raise file.error(message, code="formula_without_result", cell=cell)
            last = chunk[-10_000:]


def rows_of(sheet: Any, file: DataFile) -> Iterator[list[str]]:
    """Each row of a sheet, without the blank cells at its end."""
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
