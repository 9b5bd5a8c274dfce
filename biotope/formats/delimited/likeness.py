"""Tell a row of names from a row of data, by how much it is like the rows below it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from biotope.formats.delimited.cells import TextRow
from biotope.formats.placeholders import is_placeholder

_NUMBER = re.compile(r"[-+]?[0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?|[0-9]+([-/.])[0-9]+\2[0-9]+([T ][0-9:]+)?")
_CODE = re.compile(r"\S*[0-9]\S*")
_LONG_CODE = re.compile(r"[0-9]{3}|:")
_URL = re.compile(r"\w+://\S+")
_SYMBOL = re.compile(r"[A-Z][A-Z0-9-]{2,}")
_COLUMN_NAME = re.compile(
    r"#?([\w ]+[_. ])?(ids?|name|symbol|accession|label|description|date)"
    r"|#?(genes?|protein|sample|subject|object|source|target|from|to|key|value|code|term|country|year|type|score)[12]?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Likeness:
    """How a row compares with those below it. Each field counts columns."""

    codes: int = 0  # it has a long code, such as GO:0005515, shaped like those below
    numbers: int = 0  # the same for a number or a short code, as names can be
    names: int = 0  # it has a usual name of a column
    words: int = 0  # it has a word above numbers or codes
    oddities: int = 0  # it differs in a lesser way, such as letter case

    @property
    def is_plainly_data(self) -> bool:
        alike = self.codes or (self.numbers and not self.oddities)
        return bool(alike) and not self.names and not self.words

    @property
    def may_be_data(self) -> bool:
        return self.codes + self.numbers > 2 * self.words and not self.names


def is_number(cell: str) -> bool:
    """Whether a cell looks like a number or a date, as names of columns seldom do."""
    return bool(_NUMBER.fullmatch(cell.strip()))


def values_at(index: int, rows: Sequence[TextRow]) -> list[str]:
    """What the rows have in one column, less blanks and texts such as `NA`."""
    cells = (row.cells[index].strip() for row in rows if len(row.cells) > index)
    return [cell for cell in cells if cell and not is_placeholder(cell)]


def heads_numbers(row: TextRow, below: Sequence[TextRow]) -> list[int]:
    """The columns in which the row has a word, and the rows below have only numbers."""
    words = (index for index in range(len(row.cells)) if values_at(index, [row]) and not is_number(row.cells[index]))
    return [index for index in words if len(values := values_at(index, below)) > 1 and all(map(is_number, values))]


def likeness(row: TextRow, below: Sequence[TextRow]) -> Likeness:
    """Compare a row with the rows below, in its first 200 columns."""
    cells = [cell.strip() for cell in row.cells[:200]]
    verdicts = [_verdict(cell, values_at(index, below)) for index, cell in enumerate(cells)]
    if _is_series(cells) or (not cells[0] and len(values_at(0, below)) == len(below)):  # as over a data frame's index
        verdicts.append("names")
    return Likeness(*map(verdicts.count, ("codes", "numbers", "names", "words", "oddities")))


def blends_in(row: TextRow, below: Sequence[TextRow]) -> bool:
    """Whether a row that is not plainly data may still be: it has a URL, a symbol or a value like those below it."""
    compared, cells = likeness(row, below), [cell.strip() for cell in row.cells[:200]]
    columns = [(cell, values) for index, cell in enumerate(cells) if (values := values_at(index, below))]
    repeated = sum(len(cell) > 1 and cell in values for cell, values in columns)
    urls = sum(all(map(_URL.fullmatch, (cell, *values))) for cell, values in columns)
    symbols = sum(
        bool(_CODE.fullmatch(cell)) and all(map(_SYMBOL.fullmatch, (cell, *values))) for cell, values in columns
    )
    has_long_code = any(cell in values and _LONG_CODE.search(cell) for cell, values in columns)
    stands_out = compared.names or compared.oddities or compared.words
    return has_long_code or (repeated + urls + symbols > 0 and not stands_out)


def _verdict(cell: str, values: Sequence[str]) -> str:
    """The field of `Likeness` in which a column counts, if any."""
    if not cell or not values or is_placeholder(cell):
        return ""
    if cell not in values and _COLUMN_NAME.fullmatch(cell):
        return "names"
    if is_number(cell):
        if sum(map(is_number, values)) < len(values) / 2:
            return "" if any(map(is_number, values)) else "oddities"
        kinds = set(map(_number_kind, values))
        if _number_kind(cell) in kinds:
            return "numbers"
        return "words" if _number_kind(cell) == "date" else "oddities"
    if all(map(is_number, values)):
        return "words"
    if _CODE.fullmatch(cell):
        is_long = bool(_LONG_CODE.search(cell))
        if _shape(cell, is_long) in {_shape(value, is_long) for value in values}:
            return "codes" if is_long else "numbers"
        if is_long or cell.isupper():  # symbols such as TP53 have too many shapes to tell
            return ""
    elif all(map(_CODE.fullmatch, values)):
        is_symbol = cell.isupper() and all(value.isupper() and not _LONG_CODE.search(value) for value in values)
        return "" if is_symbol else "words"
    return "" if _case(cell) in map(_case, values) else "oddities"


def _number_kind(number: str) -> str:
    if re.fullmatch("(19|20)[0-9]{2}", number):
        return "year"
    return "date" if re.search("[0-9]([-/.])[0-9]+\\1", number) else "number"


def _shape(code: str, is_long: bool) -> str:
    """`A:9`, for `GO:0005515`. A short code keeps its letters, since `s1` may be a name above `g1`."""
    code = re.sub("[0-9]+", "9", code)
    return re.sub("[a-z]+", "a", re.sub("[A-Z]+", "A", code)) if is_long else code


def _case(text: str) -> tuple[bool, bool]:
    return text.isupper(), text[0].isupper()


def _is_series(cells: Sequence[str]) -> bool:
    """Whether a word is followed by years or by even steps, as in the header `region,2019,2020`."""
    if is_number(cells[0]) or _CODE.fullmatch(cells[0]) or not all(re.fullmatch("[0-9]{1,4}", c) for c in cells[1:]):
        return False
    numbers = list(map(int, cells[1:]))
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    are_years = all(1900 <= number <= 2100 for number in numbers) and len(set(numbers)) == len(numbers) > 1
    return are_years or (len(numbers) > 2 and len(steps) == 1 and steps != {0})
