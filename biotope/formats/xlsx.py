"""Read the sheets of an xlsx workbook as delimited text."""

from __future__ import annotations

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from types import SimpleNamespace

import biotope
from biotope.core.errors import BiotopeError, Findings, nearest
from biotope.core.files import stamp_of
from biotope.formats import sheets
from biotope.formats.base import Description, ReadRequest, TableSpec
from biotope.formats.delimited.format import Delimited
from biotope.formats.delimited.layout import SAMPLE_ROWS
from biotope.formats.dialect import Dialect
from biotope.formats.file import DataFile
from biotope.formats.parse_cache import ParseCache, Parsed, ParsedFile
from biotope.formats.spool import collector_paused

UNREAD_WORKBOOKS = (".xls", ".xlsb", ".ods", ".numbers")

_AS_COPIED = Dialect("utf-8", ",", quoted=True, padded=False, doubles_quotes=True)
_BATCH_ROWS = 1000
_LINE_END = "\r\n"


class Workbook(Delimited):
    """Each sheet is a table. It is copied to CSV, so that titles, headers and types are found as in any other.

    A workbook is opened once for all its sheets, whose cells are kept until it changes.
    """

    name = "xlsx"
    suffixes = (".xlsx", ".xlsm")
    media_type = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
    media_type_part = "spreadsheetml"
    table_term = "sheet"
    has_dialect_per_table = True

    def tables(self, request: ReadRequest) -> Sequence[TableSpec]:
        """The sheets that hold anything. In a union of workbooks with one each, their names do not matter."""
        _, parsed = self._parsed(request, request.files[0])
        specs = [table.spec for table in parsed.tables]
        return [TableSpec()] if len(request.files) > 1 and len(specs) == 1 else specs

    def text_of(self, request: ReadRequest, index: int, copy: Path) -> tuple[DataFile, Dialect]:
        from pyarrow import parquet

        file = request.files[index]
        folder, parsed = self._parsed(request, file)
        known = [table.spec.name for table in parsed.tables]
        name = request.table or next(iter(known), "")
        if name not in known:
            fix = "If the workbook has changed, run `biotope add --rebake`."
            message = f"there is no sheet '{name}' with cells. {nearest(name, known)} {fix}"
            raise file.error(message, code="missing_table", table=name, known=known)
        if faults := [fault for fault in parsed.warnings if fault.facts["sheet"] == name]:
            raise BiotopeError(faults)
        with parquet.ParquetFile(folder / parsed.file_name(known.index(name))) as kept:
            widths = kept.read(["width"])["width"][: request.limit and 2 * request.limit + SAMPLE_ROWS].to_pylist()
            batches = kept.iter_batches(_BATCH_ROWS, columns=["line"])
            _write(file, chain.from_iterable(batch["line"].to_pylist() for batch in batches), widths, copy)
        sheet = replace(file, display_path=f"{file.display_path}[{name}]") if request.wanted is None else file
        return sheet.stored_at(copy), _AS_COPIED.over(request.dialect)

    def stored_part(self, dialect: Dialect) -> Dialect:
        return replace(dialect, encoding=None, separator=None, quoted=None, padded=None, doubles_quotes=None)

    def record_set_names(self, stem: str, table: Description, tables: Sequence[Description]) -> list[str]:
        """A sheet's own name. A workbook's only sheet is named after the file, and its main sheet answers to that."""
        sheet = table.table.name
        if len(tables) == 1:
            return list(dict.fromkeys([stem, sheet or stem]))
        main = max(tables, key=lambda each: each.rows > 0 and len(each.columns) > 1)  # the first that is no cover
        return [sheet, f"{stem}/{sheet}", *[stem] * (table is main)]

    def _parsed(self, request: ReadRequest, file: DataFile) -> tuple[Path, ParsedFile]:
        code = biotope.__version__, stamp_of(Path(__file__)), stamp_of(Path(sheets.__file__))
        cache = ParseCache(request.project, request.engine.scratch)
        return cache.get(file, self.name, code, {}, lambda: _parse(file))


def first_sheet_as_text(file: DataFile, dialect: Dialect, copy: Path) -> tuple[DataFile, Dialect]:
    """Write a workbook's first sheet to `copy`, and return that with its dialect. Nothing is kept of the parse."""
    lines, widths, faults = list[str](), list[int](), Findings()
    with sheets.opened_workbook(file) as book:
        for batch in _batches(book.rows(book.sheets[0], faults)):
            lines += _csv_lines(batch)
            widths += map(len, batch)
    faults.stop_on_errors()
    _write(file, lines, widths, copy)
    return file.stored_at(copy), _AS_COPIED.over(dialect)


def _parse(file: DataFile) -> Iterator[Parsed]:
    """The rows of each sheet that holds anything. A sheet's fault is kept with them, and stops only its own readers."""
    import pyarrow as pa

    schema = pa.schema({"line": pa.large_string(), "width": pa.int32()})
    with sheets.opened_workbook(file) as book, collector_paused():
        for sheet in book.sheets:
            faults, waiting, has_cells = Findings(), list[list[str]](), False
            for batch in _batches(book.rows(sheet, faults)):
                waiting += batch
                if has_cells := has_cells or any(batch):
                    yield TableSpec(sheet.name), pa.record_batch([_csv_lines(waiting), [*map(len, waiting)]], schema)
                    waiting = []
            yield from (replace(fault, facts=fault.facts | {"sheet": sheet.name}) for fault in faults)


def _batches(rows: Iterator[list[str]]) -> Iterator[list[list[str]]]:
    while batch := list(islice(rows, _BATCH_ROWS)):
        yield batch


def _csv_lines(rows: Iterable[list[str]]) -> list[str]:
    """Each row as a line of CSV, with its line end."""
    lines = list[str]()
    csv.writer(SimpleNamespace(write=lines.append), lineterminator=_LINE_END).writerows(rows)
    return lines


def _write(file: DataFile, lines: Iterable[str], widths: Sequence[int], target: Path) -> None:
    """Write a line for each of `widths`, which count their cells. All but the empty ones are padded to the widest."""
    widest = max(widths, default=0)
    file.check_expansion(widest * sum(map(bool, widths)))
    with target.open("w", encoding="utf-8", newline="") as copy:
        copy.writelines(
            f"{line.removesuffix(_LINE_END)}{',' * (widest - width)}{_LINE_END}" if 0 < width < widest else line
            for width, line in zip(widths, lines, strict=False)
        )
