"""Find the lines of a table that are no rows: comments, by their mark, and footnotes."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Sequence
from itertools import takewhile

from biotope.formats.delimited.cells import TextRow
from biotope.formats.delimited.likeness import heads_numbers, is_number, values_at
from biotope.formats.file import DataFile

MARKS = ("#", "!", "%", "^", "//", "--", ";", "@", "*")

_LAST_LINES, _LAST_BYTES = 100, 64 << 10
_SMALL_FILE = 256 << 10  # bytes
_FOOTNOTE = re.compile(
    r"([*\u2020\u2021\u00a7\u00a9]+|(data )?(sources?|notes?|abbreviations?|legend|footnotes?) ?:|\([0-9]+ rows?\))",
    re.IGNORECASE,
)


def find_marks(lines: Sequence[str]) -> tuple[str, ...]:
    """The marks of comments: `#`, and any other that begins the file with lines which are unlike its rows."""
    filled = [line for line in lines if line.strip()]
    top = list(takewhile(lambda line: line.startswith(MARKS), filled))
    if len(top) == len(filled):
        return ("#",)
    first = filled[len(top)]
    unlike = [line for line in top if any(line.count(each) != first.count(each) for each in "\t,|" if each in first)]
    if not any(each in first for each in "\t,|"):
        unlike = [line for line in top if (line.count(";"), line.count(" ")) != (first.count(";"), first.count(" "))]
    others = (mark for mark in MARKS[1:] if any(line.startswith(mark) for line in unlike))
    return ("#", *(mark for mark in others if mark != ";" or ";" not in first))


def last_lines(file: DataFile) -> list[str]:
    """The end of the text. There is none if a large file would have to be unpacked or decoded for it."""
    size = file.path.stat().st_size
    if size <= _SMALL_FILE and (file.compression or file.encoding != "utf-8" or size <= _LAST_BYTES):
        return list(deque(file.lines("replace"), _LAST_LINES))
    if file.compression or file.encoding != "utf-8":
        return []
    with file.path.open("rb") as stream:
        stream.seek(size - _LAST_BYTES)
        return [line.decode(errors="replace") for line in stream.read().splitlines(True)[1:][-_LAST_LINES:]]


def is_wide_comment(row: TextRow, data: Sequence[TextRow]) -> bool:
    """Whether a marked line with a cell for each column is a comment all the same, unlike the row `#ff0000,red`."""
    opening = row.cells[0].strip()
    if heads_numbers(row, data) not in ([], [0]):
        return True
    if any(is_number(cell) for cell in row.cells[1:]):
        return False
    return bool(re.match(r"\W\W|\W$|\W\w[\w ]*:", opening)) or (row.filled == 1 and " " in opening)


def footnotes(end: Sequence[TextRow], sample: Sequence[TextRow]) -> list[TextRow]:
    """The sentences under a table, among its last rows. `sample` are its first rows."""
    under = list(takewhile(lambda row: row.marked or _is_one_text(row), reversed(end)))[::-1]
    under_cells = [row.cells for row in under]
    data = [row for row in sample if not row.marked and row.cells not in under_cells]
    if not data or len(under) == len(end):
        return []
    most_words = max((len(value.split()) for value in values_at(0, data)), default=1)
    has_sentences = most_words > 2
    is_apart = False
    for index, row in enumerate(under):
        is_apart |= not row.filled
        if row.filled and not row.marked:
            text = " ".join(row.cells).strip()
            words = len(text.split())
            is_sentence = words > 2 and text.endswith(".") if has_sentences else words > (most_words if is_apart else 3)
            if (is_sentence and (is_apart or not has_sentences)) or (_FOOTNOTE.match(text) and (words > 1 or is_apart)):
                return [each for each in under[index:] if each.filled and not each.marked]
    return []


def _is_one_text(row: TextRow) -> bool:
    """Whether the row is blank, or has only a first cell, or is a sentence that was cut at its commas."""
    first, *others = row.cells
    is_cut = len(first.split()) > 2 and all(re.match(" [A-Za-z]", cell) for cell in others if cell.strip())
    return is_cut or not "".join(others).strip()
