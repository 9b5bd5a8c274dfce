"""Files to read, described without SQL, so that each engine reads them in its own way.

Every scan yields the columns in its `names`, then `_file` (the position in `files`, from 0) and `_row` (in that file,
from 1). Text is UTF-8. A file that does not keep to its description raises an EngineError with `of_data` set.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from biotope.sql.quoting import distinct_names

JSON_RECORD_BYTES = 16 << 20  # the largest record, unless a scan gives its `longest_row`
POSITION_COLUMNS = ("rowid", "file_row_number", "file_index")  # DuckDB's own, which a column of that name would hide


def column_names(names: Iterable[str]) -> tuple[str, ...]:
    """Users' names as SQL columns: `Gene Symbol` is `Gene_Symbol`, and `_id` is `column_id`. They still need quotes.

    They hold only letters, digits and `_`, and differ even when case is ignored. None begins with `_`, as ours do.
    """
    words = (re.sub(r"\W+", "_", name) for name in names)
    return tuple(distinct_names((f"column{word}" if word[:1] in "_" else word for word in words), POSITION_COLUMNS))


@dataclass(frozen=True)
class Leniency:
    """What a delimited scan allows beyond whole rows. No quoted cell may then hold a line break."""

    comments: tuple[str, ...]  # a row whose first cell begins with one of these, after any spaces, is left out
    header: tuple[str, ...]  # so is a row with just these cells
    least_cells: int  # the cells that a row lacks beyond these are null
    spare_cells: int  # how many a line may have beyond the width. In a row they must be blank


@dataclass(frozen=True)
class DelimitedScan:
    """Rows with a cell for each column of `header`, after `skip` lines. Those `picked` are read as text; empty is null.

    Rows whose cells hold only spaces are left out, and do not count in `_row`. Empty cells beyond `width` are allowed.
    If `quoted`, a cell in double quotes may hold separators, line breaks and doubled quotes.
    """

    file: Path
    header: tuple[str, ...]  # as `column_names` gives them
    picked: tuple[int, ...]
    separator: str = ","
    quoted: bool = True
    skip: int = 0
    newline: str = "\n"
    longest_row: int = 0  # in bytes, where it is known
    escape: str = '"'  # what stands before a quote in a quoted cell
    leniency: Leniency | None = None

    @property
    def width(self) -> int:
        return len(self.header)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.header[index] for index in self.picked)


@dataclass(frozen=True)
class JsonScan:
    """Objects, in one array or one after the other. A column is a key and its type, whose leaves are all VARCHAR.

    A leaf holds a string's own text, and the JSON text of any other value.
    """

    file: Path
    columns: tuple[tuple[str, str], ...]
    layout: str = "newline_delimited"  # or "array", or "unstructured" for objects that span lines
    gzip: bool = False  # only with a `limit`
    longest_row: int = 0
    limit: int | None = None
    query: str = ""  # makes the columns from `records`, whose `json` is an object's text, where a key will not do

    @property
    def names(self) -> tuple[str, ...]:
        return column_names(key for key, _ in self.columns)


@dataclass(frozen=True)
class ParquetScan:
    """Columns are matched by name across the files. Folder names such as `year=2020` add none."""

    files: tuple[Path, ...]
    columns: tuple[str, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return column_names(self.columns)


@dataclass(frozen=True)
class TextScan:
    """One column, `text`: each file's whole text or, if `by_line`, its lines without their ends."""

    files: tuple[Path, ...]
    by_line: bool

    @property
    def names(self) -> tuple[str, ...]:
        return ("text",)


@dataclass(frozen=True)
class LineScan:
    """A row for each line, so that `_row` is the line's number. Lines end in a line feed, and hold no carriage return.

    `query` makes the columns `names` while the file streams, so that whole lines need not be kept. It reads `lines`,
    whose `text` is null for an empty line, and must give one row for each.
    """

    file: Path
    names: tuple[str, ...] = ("text",)
    query: str = 'SELECT "text" FROM lines'
    longest_row: int = 0


@dataclass(frozen=True)
class DatabaseScan:
    """Tables of a DuckDB file that have the same rows in the same order. A column is a table and a name in it."""

    file: Path
    schema: str
    tables: tuple[str, ...]
    columns: tuple[tuple[str, str], ...]

    @property
    def names(self) -> tuple[str, ...]:
        return column_names(column for _, column in self.columns)


Scan = DelimitedScan | JsonScan | LineScan | ParquetScan | TextScan | DatabaseScan
