"""Split delimited text into cells, forgiving what people's files hold and strict readers refuse.

This is the rule of what a file means. A clean file never comes here beyond its first lines: the engine reads it.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from biotope.formats.dialect import Dialect
from biotope.formats.file import MAX_LINE

_INSIDE_QUOTES = re.compile(r'(?:[^"]++|"")*+')
_INSIDE_ESCAPING_QUOTES = re.compile(r'(?:[^"\\]++|\\.)*+', re.DOTALL)
_ESCAPED = re.compile(r'\\(["\\])')
_ALIGNED_CELL = re.compile(r'"((?:[^"\\]|\\.|"")*)"(?=\s|\Z)|([^ \t\r\n]+)')


@dataclass(slots=True)
class TextRow:
    """One row as it stands in the file. `line` is the number of its first line."""

    line: int
    cells: list[str]
    lines: list[str]  # as in the file; several if a quoted cell holds line breaks
    stray: bool = False  # a cell begins with a quote that nothing closes, so the quote is text
    marked: bool = False  # it begins with the mark of a comment, as some headers and values do too

    @property
    def filled(self) -> int:
        """The number of cells that are not blank."""
        return sum(bool(cell.strip()) for cell in self.cells)


class Splitter:
    """The rows of some lines. A cell is quoted only if its closing quote ends it; any other quote is text."""

    def __init__(
        self, lines: Iterable[str], dialect: Dialect, marks: tuple[str, ...] = (), first_line: int = 1
    ) -> None:
        self._lines, self._returned, self._number = iter(lines), list[str](), first_line
        self._separator = separator = dialect.separator or ","
        self._quoted, self._escaping = dialect.quoted is not False, dialect.doubles_quotes is False
        self._marks, self._comment, self._aligned = marks, dialect.comment, dialect.is_aligned
        self._indent = "" if separator == " " and not self._aligned else " "
        spaces = "" if separator == " " else " *"
        self._opening = re.compile(f'{spaces}"')
        self._closing = re.compile(rf'"{spaces}(?={re.escape(separator)}|[\r\n]|\Z)')

    def __iter__(self) -> Iterator[TextRow]:
        while line := self._next_line():
            row = TextRow(self._number, [], [line])
            is_comment = bool(self._comment and line.lstrip(self._indent).startswith(self._comment))
            if self._aligned:
                row.cells = self._between_spaces(line)
            elif self._quoted and '"' in line and not is_comment:
                self._split(row)
            else:
                row.cells = line.rstrip("\r\n").split(self._separator)
            row.marked = is_comment or row.cells[0].lstrip(" ").startswith(self._marks)
            if row.marked and self._comment and not is_comment:  # in quotes, the mark is a value's
                row.marked = row.filled == 1
            self._number += len(row.lines)
            yield row

    def _next_line(self) -> str:
        return self._returned.pop() if self._returned else next(self._lines, "")

    def _between_spaces(self, line: str) -> list[str]:
        if not self._quoted or '"' not in line:
            return re.split("[ \t]+", line.strip(" \t\r\n"))
        return [bare or self._unescaped(quoted) for quoted, bare in _ALIGNED_CELL.findall(line)]

    def _unescaped(self, text: str) -> str:
        return _ESCAPED.sub(r"\1", text) if self._escaping else text.replace('""', '"')

    def _split(self, row: TextRow) -> None:
        start = 0
        while True:
            opening = self._opening.match(row.lines[-1], start)
            closed = self._quoted_cell(row, opening.end()) if opening else None
            row.stray |= bool(opening) and closed is None
            line = row.lines[-1]
            end = line.find(self._separator, start if closed is None else closed)
            if closed is None:
                row.cells.append(line[start:].rstrip("\r\n") if end < 0 else line[start:end])
            if end < 0:
                return
            start = end + 1

    def _quoted_cell(self, row: TextRow, start: int) -> int | None:
        """Add the cell to the row, with any further lines, and return where it ends. None if it is not closed."""
        line, parts, further, size = row.lines[-1], [], list[str](), 0
        while line and size < MAX_LINE:
            inside = (_INSIDE_ESCAPING_QUOTES if self._escaping else _INSIDE_QUOTES).match(line, start)
            end = inside.end() if inside else start
            parts.append(line[start:end])
            if closing := self._closing.match(line, end):
                row.cells.append(self._unescaped("".join(parts)))
                row.lines += further
                return closing.end()
            if end < len(line):
                break
            line, start = self._next_line(), 0
            further.append(line)
            size += len(line)
        self._returned += filter(None, reversed(further))
        return None
