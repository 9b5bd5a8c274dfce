"""Find a table's separator and header in its first lines."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

from biotope.formats.delimited.cells import Splitter, TextRow
from biotope.formats.dialect import Dialect
from biotope.formats.file import DataFile
from biotope.values.shape import name_key

SAMPLE_ROWS = 100
MAX_COLUMNS = 100_000
_SAMPLE_CHARACTERS = 4 << 20
_SEPARATORS = "\t;,|"
_ID = re.compile(r"(\w+[_ ])?id", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?[0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?|[0-9]+([-/.])[0-9]+\2[0-9]+([T ][0-9:]+)?")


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

    @property
    def width(self) -> int:
        return len(self.first.cells)

    @property
    def titles(self) -> list[str]:
        """The header's cells, trimmed; some may be empty or the same."""
        if self.dialect.header is False:
            return [""] * self.width
        first, *others = (cell.strip() for cell in self.first.cells)
        return [first.removeprefix("#").strip() or first, *others]

    @property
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
        rows = [row for row in self.sample if not row.hashed]
        even = sum(len(row.cells) == self.width for row in rows)
        prose = self.dialect.separator != "\t" and any(len(title.split()) > 5 for title in self.titles)
        return self.width > 1 and even > len(rows) / 2 and not prose and len(self.above) - _comments(self.above) < 10


def _comments(lines: Sequence[str]) -> int:
    return sum(line.startswith("#") for line in lines)


def usual_separator(file: DataFile) -> str:
    return "," if file.suffix == ".csv" else "\t"


def is_number(cell: str) -> bool:
    """Whether a cell looks like a number or a date, as names of columns seldom do."""
    return bool(_NUMBER.fullmatch(cell.strip()))


def find_layout(file: DataFile, dialect: Dialect) -> Layout:
    """Find the separator, the header and whatever else `dialect` leaves open."""
    lines = _first_lines(file, dialect)
    if lines and lines[0].startswith("PK\3\4"):
        raise file.error("this is a workbook or a zip archive. Give it its true extension.", code="wrong_extension")
    told = re.fullmatch(r'"?sep=([^"\r\n])"?[,;\t]*\s*', lines[0], re.IGNORECASE) if lines else None
    start = dialect.skip_rows if dialect.skip_rows is not None else int(bool(told))
    quoted = dialect.quoted is not False
    separator = dialect.separator or (told[1] if told else _separator(lines[start:], usual_separator(file), quoted))
    rows = list(Splitter(lines[start:], separator, quoted=quoted, first_line=start + 1))
    if not any(row.filled for row in rows):
        raise file.error("the file holds no table: it is empty.", code="empty_file")
    if dialect.skip_rows is not None or dialect.header is False:
        first = next((row for row in rows if row.filled and (dialect.skip_rows is not None or not row.hashed)), rows[0])
    else:
        first = _header(rows)
    if len(first.cells) > MAX_COLUMNS:
        message = f"the table has more than the limit of {MAX_COLUMNS:,} columns."
        raise file.error(message, first.line, code="too_many_columns", limit=MAX_COLUMNS)
    sample = [row for row in rows if row.line > first.line and row.filled]
    padded = _is_padded(first, sample, separator) or None
    detected = Dialect(file.encoding, separator, skip_rows=first.line - 1, padded=padded)
    if separator == "\t" and any(cell not in first.lines[0].rstrip("\r\n").split("\t") for cell in first.cells):
        detected = replace(detected, quoted=True)
    return Layout(dialect.over(detected), tuple(lines[: first.line - 1]), first, tuple(sample))


def _is_padded(first: TextRow, sample: Sequence[TextRow], separator: str) -> bool:
    """Whether a space follows every separator."""
    rows = (row for row in (first, *sample) if len(row.cells) == len(first.cells))
    unquoted = (re.sub('"[^"]*"', '"', "".join(row.lines)) for row in rows)
    tight = re.compile(f'{re.escape(separator)}[^ "\\r\\n]')
    return f"{separator} " in first.lines[0] and not any(map(tight.search, unquoted))


def _first_lines(file: DataFile, dialect: Dialect) -> list[str]:
    lines, size, rows = [], 0, -(dialect.skip_rows or 0)
    for line in islice(file.lines("replace"), 1_000_000):
        lines.append(line)
        size += len(line)
        rows += not line.startswith("#") and bool(line.strip(" \r\n" + _SEPARATORS))
        if rows > SAMPLE_ROWS or (size > _SAMPLE_CHARACTERS and rows > 3):
            break
    return lines


def _body(rows: Sequence[TextRow]) -> list[TextRow]:
    """The rows that are neither blank nor comments."""
    filled = [row for row in rows if row.filled]
    return [row for row in filled if not row.hashed] or filled[-1:]


def _usual_width(body: Sequence[TextRow]) -> int:
    """The most common number of cells. Single cells above the first wider row are titles, and do not count."""
    widths = [len(row.cells) for row in body]
    wide = widths[next((index for index, width in enumerate(widths) if width > 1), 0) :]
    counts = Counter(wide if len(wide) > 1 and len(widths) - len(wide) < 10 else widths)
    return max(counts, key=lambda width: (counts[width], width > 1), default=1)


def _separator(lines: Sequence[str], usual: str, quoted: bool) -> str:
    """The separator that cuts most rows into the same number of cells."""

    def merit(separator: str) -> tuple[int, ...]:
        rows = list(Splitter(lines, separator, quoted=quoted))
        body = _body(rows)
        if not body or (separator != usual and not any(separator in line for line in lines)):
            return 0, separator == usual
        header = _header(rows)
        width = len(header.cells)
        even = sum(len(row.cells) == width and not row.stray for row in body)
        # Under a single name, values such as `a|b` are one column, unless they all look like a table of their own.
        tabular = _names_columns(header) and even - 1 > sum(row.line > header.line for row in body) / 2
        doubtful = header.line > body[0].line and separator != usual and not tabular
        if width == 1 or doubtful:
            return 0, separator == usual
        punctuation = all(cell.startswith(" ") for cell in header.cells[1:])  # as the comma in `id;dose, mg`
        return max(even, 1), separator == "\t", not punctuation, width, separator == ";", separator == usual

    return max(_SEPARATORS, key=merit)


def _names_columns(row: TextRow) -> bool:
    return not is_number(row.cells[0]) and not re.search(r":\S", row.cells[0])


def _header(rows: Sequence[TextRow]) -> TextRow:
    body = _body(rows)
    first = _below_titles(body, {row.line + 1 for row in rows if not row.filled})
    above = [row for row in rows if row.line < first.line and row.filled]
    return _hashed_header(above, first, [row for row in body if row.line > first.line]) or first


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
            preamble = worded and apart and (_heads_numbers(row, body[index + 1 :]) or _names_ids(row, above[-1]))
        elif row.line in after_blank:
            preamble = most <= 2 or worded
        elif row is body[-1] and len(above[0].cells) < len(row.cells):
            preamble = False  # more likely a header and a ragged row
        elif most == 1:
            titled = len(above[-1].cells) == 1 or (worded and all(other.cells[0].strip() for other in above))
            preamble = (row.filled > 2 or titled or _names_ids(row, above[-1])) and not _names_ids(above[0], row)
        else:
            labelled = all(other.filled == 1 or other.cells[0].strip().endswith(":") for other in above)
            preamble = worded and (labelled or (most <= row.filled / 2 and _heads_numbers(row, body[index + 1 :])))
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


def _heads_numbers(row: TextRow, below: Sequence[TextRow]) -> bool:
    """Whether the row has a word where the rows below have only numbers."""
    for index, cell in enumerate(row.cells):
        values = [other.cells[index] for other in below if len(other.cells) > index and other.cells[index].strip()]
        if len(values) > 1 and cell.strip() and not is_number(cell) and all(map(is_number, values)):
            return True
    return False


def _hashed_header(above: Sequence[TextRow], first: TextRow, below: Sequence[TextRow]) -> TextRow | None:
    """The last `#` line with a name for each cell of the first plain row, unless that row is the header itself."""
    width = len(first.cells)
    full = [row for row in reversed(above) if len(row.cells) == width and row.filled >= min(width, 2)]
    row = next((row for row in full if _names_ids(row, full[0])), full[0]) if full else None
    if not row or not row.hashed or row.cells[0].startswith("##") or all(map(is_number, row.cells[1:] or ["x"])):
        return None
    if width == 1:
        return row if re.fullmatch(r"#\w+", row.cells[0]) else None
    if any(map(is_number, first.cells)):
        return row
    prose = _is_prose(row, first) or ":" in row.cells[0] or any(len(cell.split()) > 4 for cell in row.cells)
    return None if prose or _heads_numbers(first, below) or _names_ids(first, row) else row
