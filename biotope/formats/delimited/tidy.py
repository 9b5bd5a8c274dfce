"""Copy a delimited file that the engine cannot read as it is into one that it can. Its rows pass through Python."""

from __future__ import annotations

import csv
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path

from biotope.core.errors import BiotopeError, Finding, counted
from biotope.engine.scans import DelimitedScan
from biotope.formats.delimited.cells import Splitter, TextRow
from biotope.formats.delimited.layout import Layout
from biotope.formats.file import DataFile
from biotope.values.shape import name_key

MAX_RAGGED_SHOWN = 5


class _QuotesAreText(Exception):
    """A tab-separated file turns out not to use quotes."""


@dataclass
class Tidier:
    """Reads a file by the rules of `cells`, and notes the lines that it skipped or read leniently."""

    file: DataFile
    layout: Layout
    noted: dict[str, tuple[int, int]] = field(default_factory=dict)  # each oddity's first line and count
    ragged: list[Finding] = field(default_factory=list)
    saw_quotes: bool = False

    def copy(self, target: Path, header: tuple[str, ...], picked: tuple[int, ...], limit: int | None) -> DelimitedScan:
        """Write the first `limit` rows, or all, as strict CSV without a header, and return a scan of that."""
        unsettled = self.layout.dialect.quoted is None and self.layout.dialect.separator == "\t"
        longest = self._write_tabs(target, limit) if unsettled else self._write(target, limit)
        return DelimitedScan(target, header, picked, longest_row=4 * longest + 4)

    def _write_tabs(self, target: Path, limit: int | None) -> int:
        """Write a file with tabs, settling whether it quotes cells. If in doubt, the reading with whole rows wins."""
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
        """Write the rows, and return the length of the longest."""
        self.noted, self.ragged = {}, []
        longest, size, width = 0, 0, self.layout.width
        with target.open("w", encoding="utf-8", errors="replace", newline="") as file:
            writer = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n")
            for row in islice(self.rows(unsettled), limit):
                length = writer.writerow(row.cells[:width] + [""] * (width - len(row.cells)))
                longest, size = max(longest, length), size + length
                self.file.check_expansion(size)
        if self.ragged:
            raise BiotopeError(self.ragged)
        return longest

    def rows(self, unsettled: bool = False) -> Iterator[TextRow]:
        """The rows of data. If it is `unsettled` whether the file quotes cells, each row is weighed for that."""
        dialect, first, width = self.layout.dialect, self.layout.first, self.layout.width
        headed = dialect.header is not False
        start = first.line + len(first.lines) * headed
        header = [name_key(cell) for cell in first.cells] if headed and width > 1 else None
        named = max((index + 1 for index, title in enumerate(self.layout.titles) if title), default=width)
        lines = islice(self.file.lines(), start - 1, None)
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

    def _weigh_quotes(self, row: TextRow) -> None:
        """Most programs that write tabs quote nothing. A quote that is unclosed, or spans whole rows, shows it."""
        spans_rows = len(row.lines) > 1 and all(
            line.count("\t") == self.layout.width - 1 for line in row.lines if line.strip() and line[0] != "#"
        )
        if row.stray or spans_rows:
            raise _QuotesAreText
        self.saw_quotes |= any(
            cell.lstrip(" ").startswith('"') for cell in chain(*(line.split("\t") for line in row.lines))
        )

    def _note(self, oddity: str, row: TextRow) -> None:
        line, count = self.noted.get(oddity, (row.line, 0))
        self.noted[oddity] = line, count + 1

    def _refuse(self, row: TextRow) -> None:
        width, cells = self.layout.width, len(row.cells)
        fix = "Put quotes around a value that holds the separator" if cells > width else "Add the missing cells"
        message = (
            f"the row has {counted(cells, 'cell')}, but line {self.layout.first.line} has {width}:"
            f" {row.lines[0].strip()[:60]!r}. {fix}, or remove the line."
        )
        self.ragged += self.file.error(message, row.line, code="ragged_row", cells=cells, expected=width).findings
        if len(self.ragged) == MAX_RAGGED_SHOWN:
            raise BiotopeError(self.ragged)

    def warnings(self) -> list[Finding]:
        return [self._warning(oddity, line, count) for oddity, (line, count) in self.noted.items()]

    def _warning(self, oddity: str, line: int, count: int) -> Finding:
        more = f" ({count:,} such lines)" if count > 1 else ""
        if oddity == "comment":
            message = f"skipped a comment: it begins with # and has too few cells{more}."
            return self.file.warning(message, line, code="comment_skipped", count=count)
        if oddity == "header":
            message = f"skipped a repeat of the header{more}."
            return self.file.warning(message, line, code="header_repeated", count=count)
        message = f"a quote opens a cell but does not close it, and is kept as text{more}."
        return self.file.warning(message, line, code="unclosed_quote", count=count)
