"""Read one delimited file or sheet, as people save it, into a relation of text."""

from __future__ import annotations

import csv
import re
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path

from biotope.core.errors import BiotopeError, Finding, Place, counted
from biotope.engine.base import Engine, EngineError
from biotope.engine.scans import ROWS, DelimitedScan
from biotope.formats import xlsx
from biotope.formats.delimited.cells import Row, Splitter, lines_of
from biotope.formats.delimited.dialect import Dialect
from biotope.formats.delimited.layout import SAMPLE_ROWS, Layout, find_layout
from biotope.formats.file import CHUNK, check_expansion, compression, copy_as_utf8, find_encoding, open_text
from biotope.sql.quoting import literal, one_of, quote
from biotope.values.shape import name_key

MAX_RAGGED_SHOWN = 5

Pick = Callable[[Layout], Sequence[int]]


@dataclass(frozen=True)
class Table:
    """`header` has the trimmed titles, which may repeat; `columns` has the raw SQL of each column that was read."""

    relation: str
    header: tuple[str, ...]
    columns: tuple[str, ...]
    dialect: Dialect
    warnings: tuple[Finding, ...]
    steps: tuple[str, ...]
    layout: Layout
    path: Path  # the delimited text: a copy, for a sheet
    shown: str

    def lines(self, rows: Collection[int]) -> dict[int, int]:
        """The line on which each of these `_row`s begins. The file is read again, so this is for messages."""
        wanted, found = set(rows), islice(_Tidier(self.path, self.shown, self.layout).rows(), max(rows, default=0))
        return {number: row.line for number, row in enumerate(found, 1) if number in wanted}

    def line_of(self, row: int) -> int:
        return self.lines([row])[row]


def read_table(
    engine: Engine,
    path: Path,
    name: str,
    *,
    shown: str,
    encoding: str | None = None,
    separator: str | None = None,
    null_values: Sequence[str] = (),
) -> Table:
    """All columns of a file that has no manifest. Of a workbook, the first sheet."""
    dialect = Dialect(encoding=encoding, separator=separator, null_values=tuple(null_values))
    return open_table(engine, path, name, shown, dialect)


def open_table(
    engine: Engine,
    path: Path,
    name: str,
    shown: str,
    dialect: Dialect,
    *,
    sheet: str | None = None,
    pick: Pick = lambda layout: range(layout.width),
    limit: int | None = None,
) -> Table:
    """The columns that `pick` chooses. The engine reads the file itself if it is clean, and else a tidied copy."""
    if sheet is not None or path.suffix.lower() in xlsx.SUFFIXES:
        most = limit and 2 * limit + SAMPLE_ROWS
        path = xlsx.copy_sheet(path, shown, sheet, engine.scratch / f"{name}.sheet.csv", most)
        dialect = replace(dialect, encoding="utf-8", separator=",", quoted=True, padded=False)
    layout = find_layout(path, shown, dialect.over(Dialect(encoding=dialect.encoding or find_encoding(path, shown))))
    picked, cells, warnings = tuple(pick(layout)), f"{name}_cells", list[Finding]()
    if limit is not None or not _read_clean(engine, cells, path, shown, layout, picked):
        if not dialect.encoding and limit is None:
            layout = find_layout(path, shown, replace(dialect, encoding=find_encoding(path, shown, whole=True)))
        tidier = _Tidier(path, shown, layout)
        engine.scan(cells, tidier.copy(engine.scratch / f"{name}.tidy.csv", picked, limit))
        layout, warnings = tidier.layout, tidier.warnings()
    columns = [f"c{index}" for index in picked]
    values = [f"{_cell(column, layout.dialect)} AS {column}" for column in dict.fromkeys(columns)]
    engine.view(name, f"SELECT {', '.join([*values, '_file', '_row'])} FROM {quote(cells)}")
    steps = name, cells, cells + ROWS
    return Table(
        name, tuple(layout.titles), tuple(columns), layout.dialect, tuple(warnings), steps, layout, path, shown
    )


def _cell(column: str, dialect: Dialect) -> str:
    text = f"nullif(ltrim({column}, ' '), '')" if dialect.padded else column
    return without_nulls(text, dialect)


def without_nulls(text: str, dialect: Dialect) -> str:
    if not dialect.null_values:
        return text
    return f"CASE WHEN NOT {one_of(f'trim({text})', map(str.strip, dialect.null_values))} THEN {text} END"


def _read_clean(engine: Engine, name: str, path: Path, shown: str, layout: Layout, picked: Sequence[int]) -> bool:
    """Let the engine read the file. False if it holds anything that the engine refuses or may have misread."""
    dialect, headed = layout.dialect, layout.dialect.header is not False
    separator = dialect.separator or ","
    top = [*layout.above, *layout.first.lines]
    ends = {line[len(line.rstrip("\r\n")) :] for line in top}
    if len(ends) > 1 or "" in ends or any(row.stray for line in top for row in Splitter([line], separator)):
        return False
    if dialect.encoding != "utf-8" or compression(path):  # unpacked, a file can be read by many threads
        path = copy_as_utf8(path, shown, dialect.encoding or "utf-8", engine.scratch / f"{name}.utf8.csv")
    quoted = separator != "\t" if dialect.quoted is None else dialect.quoted
    picked = tuple(dict.fromkeys(picked)) or (0,)
    skip = len(top) if headed else len(layout.above)
    scan = DelimitedScan(path, layout.width, picked, separator, quoted, skip, ends.pop())
    try:
        with _watching(path, None if dialect.quoted is False else _odd_quotes(scan)) as odd_quotes:
            engine.scan(name, scan)
    except EngineError as error:
        if error.of_data:
            return False
        raise
    cells = layout.first.cells
    titled = [index for index in picked if cells[index].strip()][-2:] if headed and layout.width > 1 else []
    repeat = " AND ".join(_may_be(f"c{index}", cells[index]) for index in titled) or "FALSE"
    counts = f"SELECT count(*), count(CASE WHEN {repeat} THEN 1 END) FROM {quote(name)}"
    count, repeats = engine.row(f"{name}_check", counts)
    return count > 0 and not repeats and not odd_quotes.result()


def _odd_quotes(scan: DelimitedScan) -> re.Pattern[bytes]:
    """Quotes that the engine would misread in silence. Each pattern begins with the quote, which is quick to find."""
    edge = rb"\r\n" + re.escape(scan.separator.encode())
    after_spaces = rb'(?<=[%b ]  ")|(?<=[\r\n] ")' % edge  # it keeps these as text
    if scan.quoted:
        return re.compile(rb'"(?:%b|(?<![%b"]") +")' % (after_spaces, edge))  # it drops those of `"a" "b"`
    return re.compile(rb'"(?:%b|(?<=[%b]")|(?<=[%b] "))' % (after_spaces, edge, edge))  # tabs may have quotes after all


@contextmanager
def _watching(path: Path, pattern: re.Pattern[bytes] | None) -> Iterator[Future[bool]]:
    """Search a file for odd quotes in the background, while the engine reads it."""
    failed = threading.Event()

    def found() -> bool:
        with path.open("rb") as file:
            while pattern and not failed.is_set() and (chunk := file.read(16 * CHUNK) + file.readline(CHUNK)):
                if b'"' in chunk and pattern.search(b"\n" + chunk):
                    return True
        return False

    with ThreadPoolExecutor(1) as pool:
        try:
            yield pool.submit(found)
        except BaseException:
            failed.set()
            raise


def _may_be(cell: str, title: str) -> str:
    """Whether a cell is the title again, in any case, padded or after a byte-order mark. Cheap tests come first."""
    size = len(title.strip().encode())
    same = f"lower(trim(replace({cell}, chr(65279), ''))) = lower({literal(title.strip())})"
    longer = f"{cell} < '!' OR {cell} >= chr(65279) OR ends_with({cell}, ' ')"
    return f"(strlen({cell}) = {size} OR {longer}) AND {same}"


class _QuotesAreText(Exception):
    """A tab-separated file turns out not to use quotes."""


@dataclass
class _Tidier:
    """Reads a file by the rules of `cells`, and notes the lines that it passed over or mended."""

    path: Path
    shown: str
    layout: Layout
    noted: dict[str, tuple[int, int]] = field(default_factory=dict)  # the first line and the count of each oddity
    ragged: list[Finding] = field(default_factory=list)
    saw_quotes: bool = False

    def copy(self, target: Path, picked: Sequence[int], limit: int | None) -> DelimitedScan:
        unsettled = self.layout.dialect.quoted is None and self.layout.dialect.separator == "\t"
        longest = self._write_tabs(target, limit) if unsettled else self._write(target, limit)
        return DelimitedScan(target, self.layout.width, tuple(dict.fromkeys(picked)), longest_row=4 * longest + 4)

    def _write_tabs(self, target: Path, limit: int | None) -> int:
        """Settle whether the file uses quotes. Where the signs mislead, only one reading gives whole rows."""
        try:
            longest = self._write(target, limit, unsettled=True)
        except (_QuotesAreText, BiotopeError) as doubt:
            self._settle(quoted=False)
            try:
                return self._write(target, limit)
            except BiotopeError:
                if isinstance(doubt, BiotopeError):
                    raise doubt from None
                self._settle(quoted=True)
                return self._write(target, limit)
        if self.saw_quotes:
            self._settle(quoted=True)
        return longest

    def _settle(self, *, quoted: bool) -> None:
        self.layout = replace(self.layout, dialect=replace(self.layout.dialect, quoted=quoted))

    def _write(self, target: Path, limit: int | None, *, unsettled: bool = False) -> int:
        self.noted, self.ragged = {}, []
        longest, size, packed, width = 0, 0, self.path.stat().st_size, self.layout.width
        with target.open("w", encoding="utf-8", errors="replace", newline="") as file:
            writer = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n")
            for row in islice(self.rows(unsettled), limit):
                length = writer.writerow(row.cells[:width] + [""] * (width - len(row.cells)))
                longest, size = max(longest, length), size + length
                check_expansion(size, packed, self.shown)
        if self.ragged:
            raise BiotopeError(self.ragged)
        return longest

    def rows(self, unsettled: bool = False) -> Iterator[Row]:
        dialect, first, width = self.layout.dialect, self.layout.first, self.layout.width
        headed = dialect.header is not False
        start = first.line + len(first.lines) * headed
        header = [name_key(cell) for cell in first.cells] if headed and width > 1 else None
        named = max((index + 1 for index, title in enumerate(self.layout.titles) if title), default=width)
        with open_text(self.path, self.shown, dialect.encoding or "utf-8") as file:
            lines = islice(lines_of(file, self.shown), start - 1, None)
            for row in Splitter(lines, dialect.separator or ",", quoted=dialect.quoted is not False, first_line=start):
                cells = row.cells
                if not "".join(cells).strip(" " if len(cells) >= width else " \t\x1a"):
                    continue
                if len(cells) < named and row.hashed:
                    self._note("comment", row)
                    continue
                if unsettled:
                    self._weigh_quotes(row)
                if (
                    header
                    and name_key(cells[0].lstrip("\ufeff")) == header[0]
                    and [*map(name_key, cells[1:])] == header[1:]
                ):
                    self._note("header", row)
                elif len(cells) < named or (len(cells) > width and any(map(str.strip, cells[width:]))):
                    self._refuse(row)
                else:
                    if row.stray:
                        self._note("stray", row)
                    yield row

    def _weigh_quotes(self, row: Row) -> None:
        """Most programs that write tabs quote nothing. A quote that is unclosed, or spans whole rows, shows it."""
        spans_rows = len(row.lines) > 1 and all(
            line.count("\t") == self.layout.width - 1 for line in row.lines if line.strip() and line[0] != "#"
        )
        if row.stray or spans_rows:
            raise _QuotesAreText
        self.saw_quotes |= any(
            cell.lstrip(" ").startswith('"') for cell in chain(*(line.split("\t") for line in row.lines))
        )

    def _note(self, oddity: str, row: Row) -> None:
        line, count = self.noted.get(oddity, (row.line, 0))
        self.noted[oddity] = line, count + 1

    def _refuse(self, row: Row) -> None:
        width, header_line = self.layout.width, self.layout.first.line
        mend = (
            "Put quotes around a value that holds the separator" if len(row.cells) > width else "Add the missing cells"
        )
        message = (
            f"the row has {counted(len(row.cells), 'cell')}, but line {header_line} has {width}:"
            f" {row.lines[0].strip()[:60]!r}. {mend}, or remove the line."
        )
        self.ragged.append(Finding(message, Place(self.shown, row.line)))
        if len(self.ragged) == MAX_RAGGED_SHOWN:
            raise BiotopeError(self.ragged)

    def warnings(self) -> list[Finding]:
        messages = {
            "comment": "skipped a comment: it begins with # and has too few cells",
            "header": "skipped a repeat of the header",
            "stray": "a quote opens a cell but does not close it, and is kept as text",
        }
        return [
            Finding(
                messages[oddity] + (f" ({count:,} such lines)." if count > 1 else "."),
                Place(self.shown, line),
                "warning",
            )
            for oddity, (line, count) in self.noted.items()
        ]
