"""Find the header among a table's first rows: below titles and comments, or as the last of the comments."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from biotope.formats.delimited.cells import TextRow
from biotope.formats.delimited.likeness import heads_numbers, is_number, likeness
from biotope.formats.dialect import Dialect
from biotope.values.shape import name_key

_ID = re.compile(r"(\w+[_ ])?id", re.IGNORECASE)
_NAMES_ROWS = re.compile(r"(\w+[_ ])?(id|name)|gene|symbol|sample|accession", re.IGNORECASE)
_RULE = re.compile(r"\W*")
_TYPE_NAMES = {"string", "number", "boolean"}


def body_of(rows: Sequence[TextRow]) -> list[TextRow]:
    """The rows that are neither blank nor comments."""
    filled = [row for row in rows if row.filled]
    return [row for row in filled if not row.marked] or filled[-1:]


def find_header(rows: Sequence[TextRow], dialect: Dialect) -> TextRow:
    """The row that names the columns. There must be a row that is not blank."""
    body = body_of(rows)
    if (widened := over_row_names(body[0], body[1:])) is not body[0]:
        return widened
    first = _below_titles(body, {row.line + 1 for row in rows if not row.filled})
    above = [row for row in rows if row.line < first.line and row.filled]
    below = [row for row in body if row.line > first.line]
    return _marked_header(above, first, below, dialect) or over_row_names(first, below)


def over_row_names(header: TextRow, below: Sequence[TextRow]) -> TextRow:
    """The header, with a blank first cell if the rows begin with names of their own, as R writes them.

    A header that is one cell short may as well lack its last name, or be a title. So R's quotes are needed, or else
    tabs or spaces, and either rows that count from 1 or a name that then stands above numbers.
    """
    width = len(header.cells) + 1
    if not below or header.filled < width - 1 or any(len(row.cells) != width for row in below):
        return header
    if len({row.cells[0] for row in below}) < len(below) or not any(row.cells[-1].strip() for row in below):
        return header
    widened = replace(header, cells=["", *header.cells])
    is_next = below[0].line == header.line + len(header.lines)
    if not is_next or heads_numbers(below[0], below[1:]) or _names_ids(below[0], header):
        return header
    has_numbers = any(map(is_number, below[0].cells))
    if all(row.lines[0].startswith('"') for row in (header, *below)):
        is_write_table = len(header.cells[0].split()) == 1 and bool(re.match(r'"[^"]*"[\t ]', below[0].lines[0]))
        return widened if width > 2 or has_numbers or is_write_table else header
    if width == 2 or any(map(is_number, header.cells)):
        return header
    is_spaced = not any(each in header.lines[0] for each in ",;|")
    names_first_column = _NAMES_ROWS.fullmatch(header.cells[0].strip())
    is_counted = [row.cells[0] for row in below] == [str(number + 1) for number in range(len(below))]
    heads_number = is_number(below[0].cells[1]) or is_number(below[0].cells[-1])
    return widened if is_spaced and (is_counted or (heads_number and not names_first_column)) else header


def _usual_width(body: Sequence[TextRow]) -> int:
    """The most common number of cells. Single cells above the first wider row are titles, and do not count."""
    widths = [len(row.cells) for row in body]
    wide = widths[next((index for index, width in enumerate(widths) if width > 1), 0) :]
    counts = Counter(wide if len(wide) > 1 and len(widths) - len(wide) < 10 else widths)
    return max(counts, key=lambda width: (counts[width], width > 1), default=1)


def _below_titles(body: Sequence[TextRow], after_blank: set[int]) -> TextRow:
    """The first row that is no title, detail of the export or row of group names: all these have fewer cells."""
    width, header = _usual_width(body), body[0]
    for index, row in enumerate(body[1:30], 1):
        above = body[:index]
        most = max(other.filled for other in above)
        if len(row.cells) < width or row.filled < most:
            continue
        worded = not any(map(is_number, row.cells))
        if row.filled == most:  # a title with a comma in it is as wide as a table of two columns
            apart = row.line in after_blank or _is_prose(above[-1], row)
            preamble = worded and apart and (bool(heads_numbers(row, body[index + 1 :])) or _names_ids(row, above[-1]))
        elif row.line in after_blank:
            preamble = most <= 2 or worded
        elif row is body[-1] and len(above[0].cells) < len(row.cells):
            preamble = False  # more likely a header and a ragged row
        elif most == 1:
            titled = len(above[-1].cells) == 1 or (worded and all(other.cells[0].strip() for other in above))
            preamble = (row.filled > 2 or titled or _names_ids(row, above[-1])) and not _names_ids(above[0], row)
        else:
            labelled = all(other.filled == 1 or other.cells[0].strip().endswith(":") for other in above)
            preamble = worded and (labelled or (most <= row.filled / 2 and bool(heads_numbers(row, body[index + 1 :]))))
        # Below a header that was found, a fuller row is data, unless an empty row sets it apart.
        if preamble and (header is body[0] or (row.line in after_blank and worded and most <= 2)):
            header = row
    return header


def _is_prose(row: TextRow, below: TextRow) -> bool:
    """Whether the row's separators are punctuation: a space follows each, unlike in the row below."""
    spaced = [all(cell.startswith(" ") for cell in each.cells[1:]) for each in (row, below)]
    return spaced == [True, False]


def _names_ids(row: TextRow, above: TextRow) -> bool:
    """Whether the row, unlike the one above, has a cell such as `id` or `gene_id`."""
    named = [any(_ID.fullmatch(cell.strip(" #")) for cell in each.cells) for each in (row, above)]
    return named == [True, False]


def _marked_header(
    above: Sequence[TextRow], first: TextRow, below: Sequence[TextRow], dialect: Dialect
) -> TextRow | None:
    """The last comment with a name for each cell of the first plain row, unless that row is the header itself."""
    width = len(first.cells)
    full = [row for row in reversed(above) if len(row.cells) == width and row.filled >= min(width, 2)]
    full = [row for row in full if not _RULE.fullmatch("".join(row.cells))]
    row = next((row for row in full if _names_ids(row, full[0])), full[0]) if full else None
    if not row or not row.marked or all(map(is_number, row.cells[1:] or ["x"])):
        return None
    if width == 1:
        return row if re.fullmatch(r"#\w+", row.cells[0]) else None
    if any(_keys(each) == _keys(first) or set(_keys(each)) <= _TYPE_NAMES for each in full):
        return None  # the comments describe the columns
    is_remark = _is_prose(row, first) or ":" in row.cells[0]
    has_one_hash = bool(re.match("#(?!#)", row.cells[0].lstrip()))
    if has_one_hash and any(map(is_number, first.cells)) and not heads_numbers(first, below):
        return row
    compared = likeness(first, below)
    if compared.is_plainly_data or (compared.may_be_data and has_one_hash):
        is_repeated = len(set(_keys(row)[1:])) < (width - 1) / 2 or "=" in row.cells[0]  # as in GEO's `!Sample_` lines
        return None if is_remark or is_repeated else row
    if is_remark or heads_numbers(first, below) or _names_ids(first, row) or (dialect.header and dialect.comment):
        return None
    has_tabs = "\t" in row.lines[0]
    if has_one_hash:
        is_terse = all(len(cell.split()) <= 4 for cell in row.cells)
        return row if is_terse or (has_tabs and len(row.cells[0].split()) == 1) else None
    is_last_hash = row is above[-1] and re.fullmatch(r"## ?\w+", row.cells[0])
    return row if is_last_hash and has_tabs and not (compared.names or compared.words) else None


def _keys(row: TextRow) -> list[str]:
    return [name_key(cell.lstrip("# ")) for cell in row.cells]
