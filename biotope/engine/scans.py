"""Files to read, described without SQL, so that each engine reads them in its own way.

Every scan yields its own columns, then `_file` (the position in `files`, from 0) and `_row` (in that file, from 1).
Unless a scan says otherwise, its columns are called `c0`, `c1`... in the order asked for. Text is UTF-8. A file that
does not keep to its description raises an EngineError with `of_data` set.
"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

ROWS = "__rows"  # A scan called `name` may keep its rows in a relation `name + ROWS`, which is dropped with it.


@dataclass(frozen=True)
class DelimitedScan:
    """Rows of `width` cells, after `skip` lines. Cell `i` of `picked` is the text column `c<i>`; empty is null.

    Rows whose cells hold only spaces are left out, and do not count in `_row`. Empty cells beyond `width` are allowed.
    If `quoted`, a cell in double quotes may hold separators, line breaks and doubled quotes.
    """

    file: Path
    width: int
    picked: tuple[int, ...]
    separator: str = ","
    quoted: bool = True
    skip: int = 0
    newline: str = "\n"
    longest_row: int = 0  # in bytes, where it is known

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"c{index}" for index in self.picked)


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

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"c{index}" for index in range(len(self.columns)))


@dataclass(frozen=True)
class ParquetScan:
    """Columns are matched by name across the files. Folder names such as `year=2020` add none."""

    files: tuple[Path, ...]
    columns: tuple[str, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"c{index}" for index in range(len(self.columns)))


@dataclass(frozen=True)
class TextScan:
    """One column: each file's whole text or, if `by_line`, its lines without their ends."""

    files: tuple[Path, ...]
    by_line: bool

    @property
    def names(self) -> tuple[str, ...]:
        return ("c0",)


@dataclass(frozen=True)
class DatabaseScan:
    """Tables of a DuckDB file that have the same rows in the same order. A column is a table and a name in it."""

    file: Path
    schema: str
    tables: tuple[str, ...]
    columns: tuple[tuple[str, str], ...]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"c{index}" for index in range(len(self.columns)))


Scan = DelimitedScan | JsonScan | ParquetScan | TextScan | DatabaseScan
