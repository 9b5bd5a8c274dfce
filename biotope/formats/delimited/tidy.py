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
from biotope.formats.delimited.separator import with_quoting
from biotope.formats.file import DataFile

MAX_RAGGED_SHOWN = 5


class _QuotesAreText(Exception):
    """A tab-separated file turns out not to use quotes."""


class _BackslashesEscape(Exception):
    """A file turns out to have a backslash before the quotes in its cells."""


@dataclass
class Tidier:
    """Reads a file by the rules of `cells`, and notes the lines that it skipped or read leniently."""

    file: DataFile
    layout: Layout
    advises_flags: bool = True  # those of `add`
    noted: dict[str, tuple[int, int]] = field(default_factory=dict)  # each oddity's first line and count
    ragged: list[Finding] = field(default_factory=list)
    saw_quotes: bool = False
    doubled_quotes: bool = False

    def copy(self, target: Path, header: tuple[str, ...], picked: tuple[int, ...], limit: int | None) -> DelimitedScan:
        """Write the first `limit` rows, or all, as strict CSV without a header, and return a scan of that."""
        unsettled = self.layout.dialect.quoted is None and self.layout.dialect.separator == "\t"
        try:
            longest = self._write_tabs(target, limit) if unsettled else self._write(target, limit)
        except _BackslashesEscape:
            self.layout = replace(self.layout, dialect=replace(self.layout.dialect, quoted=True, doubles_quotes=False))
            longest = self._write(target, limit)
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
        layout, dialect, width = self.layout, self.layout.dialect, self.layout.width
        start = layout.first.line + len(layout.first.lines) * layout.has_header
        least = 0 if dialect.pad_short_rows else layout.least_cells
        for row in Splitter(islice(self.file.lines(), start - 1, None), dialect, layout.marks, start):
            cells = row.cells
            if not "".join(cells).strip(" " if len(cells) >= width else " \t\x1a"):
                continue
            if row.stray and not row.marked and not self.doubled_quotes and with_quoting(row.lines, dialect) != dialect:
                raise _BackslashesEscape
            self.doubled_quotes |= '""' in row.lines[0] and not row.stray and any('"' in cell for cell in cells)
            if oddity := layout.why_skipped(row):
                self.note(oddity, row.line)
                continue
            if unsettled:
                self._weigh_quotes(row)
            if len(cells) < least or layout.is_too_long(row):
                self._refuse(row)
            else:
                if row.stray:
                    self.note("stray", row.line)
                yield row

    def _weigh_quotes(self, row: TextRow) -> None:
        """Raise if a row shows that its quotes are text, as in most files with tabs: one is unclosed, or spans rows."""
        spans_rows = len(row.lines) > 1 and all(
            line.count("\t") == self.layout.width - 1
            for line in row.lines
            if line.strip() and not line.startswith(self.layout.marks)
        )
        if row.stray or spans_rows:
            raise _QuotesAreText
        self.saw_quotes |= any(
            cell.lstrip(" ").startswith('"') for cell in chain(*(line.split("\t") for line in row.lines))
        )

    def note(self, oddity: str, line: int) -> None:
        first, count = self.noted.get(oddity, (line, 0))
        self.noted[oddity] = first, count + 1

    def _refuse(self, row: TextRow) -> None:
        layout, width, cells = self.layout, self.layout.width, len(row.cells)
        fix = "Put quotes around a value that holds the separator"
        if cells < width:
            fix = "Add the missing cells"
            flags = ", or pass --pad-short-rows. If it is a comment, pass --comment MARK"
        elif layout.has_header and all(len(other.cells) == cells for other in layout.data):
            flags = ". If the header lacks a name, pass --header and --columns with all names"
        else:
            flags = ""
        fix += flags if flags and self.advises_flags else ", or remove the line"
        expected = "--columns names" if layout.dialect.columns else f"line {layout.first.line} has"
        message = f"the row has {counted(cells, 'cell')}, but {expected} {width}: {row.lines[0].strip()[:60]!r}. {fix}."
        self.ragged += self.file.error(message, row.line, code="ragged_row", cells=cells, expected=width).findings
        if len(self.ragged) == MAX_RAGGED_SHOWN:
            raise BiotopeError(self.ragged)

    def warnings(self) -> list[Finding]:
        declared = "comment" if self.layout.dialect.comment else ""
        return [self._warning(oddity, *place) for oddity, place in self.noted.items() if oddity != declared]

    def _warning(self, oddity: str, line: int, count: int) -> Finding:
        more = f" ({count:,} such lines)" if count > 1 else ""
        if oddity == "comment":
            marks = " or ".join(self.layout.marks)
            message = f"skipped a comment: it begins with {marks} and is unlike the rows{more}."
            return self.file.warning(message, line, code="comment_skipped", count=count)
        if oddity == "footnote":
            message = f"skipped a note under the table: it is a sentence, with no other cells{more}."
            return self.file.warning(message, line, code="footnote_skipped", count=count)
        if oddity == "header":
            message = f"skipped a repeat of the header{more}."
            return self.file.warning(message, line, code="header_repeated", count=count)
        message = f"a quote opens a cell but does not close it, and is kept as text{more}."
        return self.file.warning(message, line, code="unclosed_quote", count=count)
