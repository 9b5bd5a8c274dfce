"""Temporary files for rows that a parser has read before it can know their table, so that memory stays flat."""

from __future__ import annotations

import csv
import gc
import marshal
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from biotope.sql.quoting import file_literal, literal

_USUAL_ROW = 2 << 20  # bytes
_BYTES_PER_CHARACTER = 4


@contextmanager
def collector_paused() -> Iterator[None]:
    """For a parser whose many lists and dicts form no cycles. Searching them for cycles takes much of its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Spool:
    """Batches of plain Python values, which can be read back any number of times."""

    def __init__(self, path: Path) -> None:
        self._path, self._sizes = path, list[int]()

    def add(self, batch: list[Any]) -> None:
        with self._path.open("ab") as file:
            self._sizes.append(file.write(marshal.dumps(batch)))

    def __iter__(self) -> Iterator[Any]:
        if self._sizes:
            with self._path.open("rb") as file:
                yield from (marshal.loads(file.read(size)) for size in self._sizes)


class TextSpool:
    """Rows of a line number and texts, for DuckDB to read. An empty text is null."""

    def __init__(self, path: Path, columns: Sequence[str]) -> None:
        self._path, self._columns, self._longest = path, columns, _USUAL_ROW
        path.touch()

    def add(self, rows: Iterable[Sequence[object]]) -> None:
        with self._path.open("a", encoding="utf-8", newline="") as file:
            longest = max(map(csv.writer(file).writerow, rows), default=0)
        self._longest = max(self._longest, _BYTES_PER_CHARACTER * longest)

    @property
    def query(self) -> str:
        """The rows: `position` (from 1), `line`, then the texts."""
        types = ", ".join(["line: 'BIGINT'", *(f"{literal(name)}: 'VARCHAR'" for name in self._columns)])
        dialect = r"""header = false, auto_detect = false, delim = ',', quote = '"', escape = '"', new_line = '\r\n'"""
        sizes = f"max_line_size = {self._longest}, buffer_size = {2 * self._longest}, parallel = false"
        scan = f"read_csv({file_literal(self._path)}, columns = {{{types}}}, {dialect}, {sizes})"
        return f"SELECT row_number() OVER () AS position, *\nFROM {scan}"
