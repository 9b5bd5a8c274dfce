"""The cells of an xlsx workbook's sheets, as text.

openpyxl finds the sheets and knows the date formats. The cells are read here, since its own reader takes five times as
long, and calamine's gives an empty cell for `#N/A`, rounds long whole numbers and tells no number format.
"""

from __future__ import annotations

import datetime
import re
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, lru_cache
from string import digits
from typing import IO
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser

from biotope.core.errors import Findings, Place
from biotope.formats.file import DataFile

_SPACE = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
_ROW, _VALUE, _FORMULA, _INLINE, _RUN, _TEXT = (_SPACE + name for name in ("row", "v", "f", "is", "r", "t"))
_STYLES = "xl/styles.xml"
_STRICT = "http://purl.oclc.org/ooxml/"

_CHUNK_BYTES = 1 << 15  # small, so that a chunk's elements stay in the processor's cache
_KEPT_DATES = 1 << 16
_ROW_BYTES, _CELL_BYTES = 100, 20  # what the empty rows and cells before a far-off one count as, once unpacked
_ESCAPED = re.compile("_x((?![dD][89a-fA-F])[0-9a-fA-F]{4})_")  # ECMA-376's ST_Xstring
_DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, SyntaxError, TypeError, ValueError, OSError)


@dataclass(frozen=True)
class Sheet:
    name: str
    part: str  # its XML file in the workbook's archive


@contextmanager
def opened_workbook(file: DataFile) -> Iterator[Book]:
    with file.path.open("rb") as stream, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about parts of a workbook that play no part here
        try:
            file.check_expansion(sum(part.file_size for part in zipfile.ZipFile(stream).infolist()))
            yield Book(file, stream)
        except _DAMAGED as error:
            if isinstance(error, OSError) and error.errno:
                raise
            cause = str(error).splitlines()[0] if str(error) else "it is damaged"
            raise file.error(f"not a readable xlsx workbook: {cause}. Save it again.", code="damaged_file") from error


class Book:
    """An open workbook: its sheets, and the strings and number formats that they share."""

    def __init__(self, file: DataFile, stream: IO[bytes]) -> None:
        from openpyxl.reader.excel import ExcelReader
        from openpyxl.xml.constants import SHARED_STRINGS

        reader = ExcelReader(stream, keep_links=False)
        reader.read_manifest()
        reader.read_workbook()
        if any(link.Type.startswith(_STRICT) for link in reader.parser.rels.values()):
            message = "a workbook in Strict Open XML is not read. Save it as an ordinary xlsx workbook."
            raise file.error(message, code="unsupported_format")
        self._file, self._archive, self._epoch = file, reader.archive, reader.wb.epoch
        parts, strings = set(reader.valid_files), reader.package.find(SHARED_STRINGS)
        self.sheets = [
            Sheet(sheet.name, link.target)
            for sheet, link in reader.parser.find_sheets()
            if link.target in parts and "chartsheet" not in link.Type
        ]
        self._strings = list(map(_string, self._children(strings.PartName[1:], "."))) if strings else []
        self._formats = (_STYLES in parts and self._number_formats()) or ["General"]

    def rows(self, sheet: Sheet, faults: Findings) -> Iterator[list[str]]:
        """Each row of a sheet from the first on, without the blank cells at its end.

        The first formula that was saved without its result goes to `faults`.
        """
        from openpyxl.utils import column_index_from_string as column_of

        strings, number_reader, check_expansion = self._strings, cache(self._number_reader), self._file.check_expansion
        last = unpacked = 0
        has_fault = False
        for row in self._children(sheet.part, f"{_SPACE}sheetData"):
            if row.tag != _ROW:
                continue
            number = int(stated.removesuffix(".0")) if (stated := row.get("r")) else last + 1
            if number <= last:
                raise ValueError(f"row {number} of the sheet '{sheet.name}' is out of order")
            column = 0
            texts: list[str] = []
            for cell in row:
                address, kind, value = cell.get("r"), cell.get("t", "n"), cell.findtext(_VALUE)
                column = column_of(address.rstrip(digits)) if address else column + 1
                if kind == "inlineStr":
                    text = "" if (inline := cell.find(_INLINE)) is None else _string(inline)
                elif not value:
                    if kind == "n" and not has_fault and (has_fault := cell.find(_FORMULA) is not None):
                        self._refuse_formula(number, column, faults)
                    continue
                elif kind == "s":
                    text = strings[int(value)]
                elif kind == "n":
                    text = number_reader(cell.get("s"))(value)
                else:
                    text = self._rare_text(kind, value, cell.get("s"))
                if column == len(texts) + 1:
                    texts.append(text)
                else:
                    texts += [""] * (column - len(texts))
                    texts[column - 1] = text
            unpacked += _ROW_BYTES * (number - last) + _CELL_BYTES * len(texts)
            check_expansion(unpacked)
            while (last := last + 1) < number:
                yield []
            while texts and not texts[-1]:
                texts.pop()
            yield texts

    def _children(self, part: str, path: str) -> Iterator[Element]:
        """The children of the element at `path` below the root of an XML part, each dropped once it has been read.

        `iterparse` would do the same in twice the time, since it hands every element to Python.
        """
        from defusedxml.ElementTree import iterparse

        with self._archive.open(part) as xml:
            next(iterparse(xml, ["start"]))  # refuses entities, which are declared above the root
            xml.seek(0)
            builder = TreeBuilder()
            above_root, parser, parent = builder.start("", {}), XMLParser(target=builder), None
            while chunk := xml.read(_CHUNK_BYTES):
                parser.feed(chunk)
                if parent is not None or (parent := above_root.find(f"*/{path}")) is not None:
                    yield from parent[:-1]  # the last may not be whole yet
                    del parent[:-1]
            parser.close()
            yield from above_root.iterfind(f"*/{path}/*")

    def _number_formats(self) -> list[str]:
        """The number format of each cell style."""
        from openpyxl.styles.numbers import BUILTIN_FORMATS

        own = self._children(_STYLES, "{*}numFmts")
        codes = BUILTIN_FORMATS | {int(each.attrib["numFmtId"]): each.get("formatCode", "") for each in own}
        return [codes.get(int(style.get("numFmtId", 0)), "") for style in self._children(_STYLES, "{*}cellXfs")]

    def _number_format(self, style: str | None) -> str:
        return self._formats[int(style or 0)]

    def _number_reader(self, style: str | None) -> Callable[[str], str]:
        """What makes text of the stored numbers in cells of this style."""
        from openpyxl.styles.numbers import is_date_format, is_timedelta_format
        from openpyxl.utils.datetime import from_excel

        code = self._number_format(style)
        is_duration = is_timedelta_format(code)

        def date(value: str) -> str:
            serial = _number(value)
            try:
                return _date_text(from_excel(serial, self._epoch, is_duration), code)
            except (OverflowError, ValueError):
                return "#VALUE!"

        def padded(value: str) -> str:
            number = _number(value)
            return str(number).zfill(len(code) if isinstance(number, int) else 0)

        if is_date_format(code):
            return lru_cache(_KEPT_DATES)(date)
        if re.fullmatch("00+", code):  # a code such as 02139, kept as a number
            return padded
        return lambda value: str(_number(value))

    def _rare_text(self, kind: str, value: str, style: str | None) -> str:
        """The text of a boolean, a date in ISO 8601, an error such as `#N/A`, or the text that a formula gave."""
        if kind == "b":
            return "TRUE" if int(value) else "FALSE"
        if kind == "d":
            from openpyxl.utils.datetime import from_ISO8601

            return _date_text(from_ISO8601(value), self._number_format(style))
        return _unescaped(value)

    def _refuse_formula(self, row: int, column: int, faults: Findings) -> None:
        from openpyxl.utils import get_column_letter

        cell, fix = f"{get_column_letter(column)}{row}", "Open the workbook in a spreadsheet program, and save it."
        message = f"the formula in {cell} has no stored result. {fix}"
        faults.error(message, Place(self._file.display_path), code="formula_without_result", cell=cell)


def _string(element: Element) -> str:
    """A shared or inline string: plain, or in runs of different styles. Phonetic hints are no part of it."""
    text = element.findtext(_TEXT, "")
    for run in element.findall(_RUN):
        text += run.findtext(_TEXT, "")
    return _unescaped(text)


def _unescaped(text: str) -> str:
    return _ESCAPED.sub(lambda escape: chr(int(escape[1], 16)), text) if "_x" in text else text


def _number(value: str) -> int | float:
    """A whole number keeps all its digits."""
    return float(value) if "." in value or "E" in value or "e" in value else int(value)


def _date_text(value: object, number_format: str) -> str:
    """A date, a time or a duration. Midnight is left out unless the format shows hours."""
    if isinstance(value, datetime.datetime) and value.time() == datetime.time() and "h" not in number_format.lower():
        return value.date().isoformat()
    return str(value)
