"""Find how a table lies in its file, from the first lines and the last."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from biotope.formats.delimited.cells import Splitter, TextRow
from biotope.formats.delimited.header import find_header, over_row_names
from biotope.formats.delimited.notes import MARKS, find_marks, footnotes, is_wide_comment, last_lines
from biotope.formats.delimited.separator import SEPARATORS, find_separator, with_alignment, with_padding, with_quoting
from biotope.formats.dialect import Dialect
from biotope.formats.file import DataFile
from biotope.values.shape import name_key

SAMPLE_ROWS = 100
MAX_COLUMNS = 100_000
_SAMPLE_CHARACTERS = 4 << 20


@dataclass(frozen=True)
class Layout:
    """How a table lies in its file.

    `first` is the header or, in a file without one, the first row. `above` are the lines before it, and `sample` some
    rows after it.
    """

    dialect: Dialect
    above: tuple[str, ...]
    first: TextRow
    sample: tuple[TextRow, ...]
    marks: tuple[str, ...] = ("#",)  # with which comments begin
    end: tuple[TextRow, ...] = ()  # the last rows of the file
    notes: frozenset[tuple[str, ...]] = frozenset()  # the cells of footnotes, and of comments that pass for rows

    @property
    def has_header(self) -> bool:
        return self.dialect.header is not False

    @cached_property
    def width(self) -> int:
        if self.dialect.columns:
            return len(self.dialect.columns)
        if self.dialect.pad_short_rows and not self.has_header:
            return max(len(row.cells) for row in (self.first, *self.sample) if row is self.first or not row.marked)
        return len(self.first.cells)

    @cached_property
    def titles(self) -> list[str]:
        """The header's cells, trimmed; some may be empty or the same."""
        if self.dialect.columns or not self.has_header:
            return list(self.dialect.columns) or [""] * self.width
        first, *others = (cell.strip() for cell in self.first.cells)
        return [first.lstrip("#" + "".join(self.marks) * self.first.marked).strip() or first, *others]

    @cached_property
    def least_cells(self) -> int:
        """The number of cells that a row needs, unless short ones are padded: one for each column with a name."""
        return max((index + 1 for index, title in enumerate(self.titles) if title), default=self.width)

    @cached_property
    def _header_keys(self) -> list[str]:
        """The cells by which the header is known if it comes again."""
        cells = self.first.cells if self.has_header else self.dialect.columns
        return [name_key(cell) for cell in cells] if len(cells) > 1 else []

    def why_skipped(self, row: TextRow) -> str:
        """What a row that is not blank is, if it is no data: a `header`, a `comment` or a `footnote`."""
        cells, header = row.cells, self._header_keys
        if header and name_key(cells[0].lstrip("\ufeff")) == header[0] and [*map(name_key, cells[1:])] == header[1:]:
            return "header"
        if row.marked and (self.dialect.comment or len(cells) < self.least_cells or self.is_too_long(row)):
            return "comment"
        if self.notes and tuple(cells) in self.notes:
            return "comment" if row.marked else "footnote"
        return ""

    def is_too_long(self, row: TextRow) -> bool:
        return len(row.cells) > self.width and any(map(str.strip, row.cells[self.width :]))

    @cached_property
    def data(self) -> list[TextRow]:
        """The rows of the sample that are data."""
        return [row for row in self.sample if not self.why_skipped(row)]

    @cached_property
    def names(self) -> list[str]:
        """A name for each column: `column_3` if it has none, `v_2` for the second `v`."""
        titles = [title.replace("\0", "") for title in self.titles]
        reserved, taken, names = {name_key(title) for title in titles}, set[str](), []
        copies = Counter[str]()
        for position, title in enumerate(titles, 1):
            name = stem = title or f"column_{position}"
            while name_key(name) in taken or (name != title and name_key(name) in reserved):
                copies[name_key(stem)] += 1
                name = f"{stem}_{copies[name_key(stem)] + 1}"
            taken.add(name_key(name))
            names.append(name)
        return names

    @property
    def positions(self) -> dict[str, int]:
        """Each column's position by its name, and by its exact title: a manifest may tell `N` and `n` apart."""
        positions = {name: position for position, name in enumerate(self.names)}
        for position, title in enumerate(self.titles):
            positions.setdefault(title, position)
        return {name: position for name, position in positions.items() if name}

    @property
    def regular(self) -> bool:
        """Whether these lines look like a table, even in a file whose name does not say so."""
        even = sum(len(row.cells) == self.width for row in self.data)
        prose = self.dialect.separator != "\t" and any(len(title.split()) > 5 for title in self.titles)
        titles = sum(bool(line.strip()) and not line.startswith(self.marks) for line in self.above)
        return self.width > 1 and even > len(self.data) / 2 and not prose and titles < 10


def find_layout(file: DataFile, dialect: Dialect) -> Layout:
    """Find the separator, the header and whatever else `dialect` leaves open."""
    lines = _first_lines(file, dialect)
    if lines and lines[0].startswith("PK\3\4"):
        raise file.error("this is a workbook or a zip archive. Give it its true extension.", code="wrong_extension")
    told = re.fullmatch(r'"?sep=([^"\r\n])"?[,;\t]*\s*', lines[0], re.IGNORECASE) if lines else None
    start = dialect.skip_rows if dialect.skip_rows is not None else int(bool(told))
    marks, unskipped = (dialect.comment,) if dialect.comment else find_marks(lines), lines[start:]
    separator = dialect.separator or (told[1] if told else find_separator(unskipped, file, dialect, marks))
    dialect = with_alignment(unskipped, with_quoting(unskipped, replace(dialect, separator=separator)), marks)
    rows = list(Splitter(unskipped, dialect, marks, first_line=start + 1))
    if not any(row.filled for row in rows):
        raise file.error("the file holds no table: it is empty.", code="empty_file")
    first = _first_row(rows, dialect)
    if len(first.cells) > MAX_COLUMNS:
        message = f"the table has more than the limit of {MAX_COLUMNS:,} columns."
        raise file.error(message, first.line, code="too_many_columns", limit=MAX_COLUMNS)
    sample = [row for row in rows if row.line > first.line and row.filled]
    dialect = with_padding([first, *sample], dialect).over(Dialect(file.encoding))
    if separator == "\t" and set(filter(None, first.cells)) - set(first.lines[0].rstrip("\r\n").split("\t")):
        dialect = dialect.over(Dialect(quoted=True))
    dialect = replace(dialect, skip_rows=first.line - 1)
    layout = Layout(dialect, tuple(lines[: first.line - 1]), first, tuple(sample), marks)
    end = last_lines(file)
    if end[-len(lines) :] == lines[-len(end) :]:  # the file is so short that they hold the header
        end = lines[first.line - 1 + len(first.lines) :]
    return _with_notes(layout, list(Splitter(end, dialect, marks)))


def _first_row(rows: Sequence[TextRow], dialect: Dialect) -> TextRow:
    """The header or, without one, the first row of data."""
    if dialect.skip_rows is None and dialect.header is not False:
        return find_header(rows, dialect)
    first, *below = (row for row in rows if row.filled)
    plain = [row for row in below if not row.marked]
    if dialect.header is False:
        is_comment = first.marked and (dialect.skip_rows is None or bool(dialect.comment))
        return plain[0] if is_comment and plain else first
    if first.marked and plain and first.filled < min(row.filled for row in plain):  # the comments have grown
        return find_header(rows, dialect)
    return over_row_names(first, plain)


def _with_notes(layout: Layout, end: Sequence[TextRow]) -> Layout:
    """The layout, with the notes that its first and last rows show."""
    plain = [row for row in layout.sample if not row.marked]
    notes = [row for row in (*layout.sample, *end) if row.marked and is_wide_comment(row, plain)]
    if layout.width == 1:
        notes = [row for row in notes if row.cells[0].startswith("# ") and layout.above]
    else:
        notes += footnotes(end, plain)
    cells = frozenset(tuple(row.cells) for row in notes)
    return replace(layout, end=tuple(row for row in end if row.filled), notes=cells)


def _first_lines(file: DataFile, dialect: Dialect) -> list[str]:
    lines, size, rows = [], 0, -(dialect.skip_rows or 0)
    for line in islice(file.lines("replace"), 1_000_000):
        lines.append(line)
        size += len(line)
        is_comment = line.startswith(dialect.comment or (MARKS if rows <= 0 else "#"))
        rows += rows < 0 or (not is_comment and bool(line.strip(" \r\n" + SEPARATORS)))
        if rows > SAMPLE_ROWS or (size > _SAMPLE_CHARACTERS and rows > 3):
            break
    return lines
