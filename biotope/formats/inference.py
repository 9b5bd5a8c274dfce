"""Infer the types of columns of text from all their rows, and say why a column that looks typed is not."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from biotope.formats.dialect import Dialect
from biotope.formats.placeholders import is_placeholder, null_advice
from biotope.sql.expressions import count_where, matches
from biotope.sql.quoting import literal
from biotope.values import detect, grammar
from biotope.values.detect import text_shape
from biotope.values.notation import Notation
from biotope.values.probe import Example, TypeProbe, misfit
from biotope.values.shape import TEXT_SHAPE, Column, Shape

_CERTAIN_POINT = re.compile(r"^-?0\.|\.(?![0-9]{3}\b)")  # one that cannot mark thousands, as in 0.125 or 1.25
_NAMES_CODES = re.compile(r"(.*[\W_])?((phe|dx)?codes?|icd\w*|ids?|version)([\W_].*)?|.*[a-z](?-i:Code|ID|Id)s?", re.I)
_NAMES_LISTS = re.compile(r"(.*[\W_])?(pm|gene|tax)?ids|.*[a-z](?-i:IDs|Ids)|(.*[\W_])?list", re.IGNORECASE)
# Such as the EC number 1.1.1.1, but not 1.234.567 or 31.12.24
_DOTTED_CODE = re.compile(r"(?![0-9]{1,3}(\.[0-9]{3})+\b(?!\.)|([0-9]{2}\.){2}[0-9]{2}$)[0-9]+\.[0-9]+\.[-\w.]+")
_PAIR_OF_IDS = "[0-9]{3,},[0-9]{3,}"
_NO_NUMBER = "is no number."
_AS_TEXT = "set the field's dataType to sc:Text in the manifest."
_INTEGER = text_shape("integer")
_FLOAT, *_LOCAL_NUMBERS = (*detect.number_candidates("."), *detect.number_candidates(","))


@dataclass
class Guess:
    """A column's type. `doubt` is a remark on it for the user, and `example` the value that raised it.

    `ambiguous` says that only the user can tell the type.
    """

    shape: Shape = TEXT_SHAPE
    doubt: str = ""
    example: Example | None = None
    has_values: bool = True
    ambiguous: bool = False
    drops_zeros: bool = False  # it has numbers such as 1.10 beside 1.2, which may be codes


@dataclass(eq=False)
class _TextColumn:
    """A column's SQL and name, a summary of its values, and the guess so far."""

    text: str
    name: str
    values: int
    numbers: int  # values that a reader would take for a number
    least: str
    greatest: str
    guess: Guess = field(default_factory=Guess)
    doubted: str = ""  # the SQL of the values that raised the guess's doubt

    def doubt(self, remark: str, where: str = "") -> None:
        """Remark on the values that meet a condition, or on all."""
        self.guess.doubt, self.doubted = remark, f"CASE WHEN {where} THEN {self.text} END" if where else self.text


_Readings = dict[_TextColumn, list[Shape]]  # the ways to read each column, the plainest first


def infer(probe: TypeProbe, texts: Sequence[str], dialect: Dialect, names: Sequence[str] = ()) -> list[Guess]:
    """The type that every value of each text column fits without loss. The columns' `names` tell codes from numbers."""
    summaries = probe.aggregate_each(
        texts, lambda text: (f"count({text})", count_where(_numeric(text)), f"min({text})", f"max({text})")
    )
    named = zip(texts, names or [""] * len(texts), summaries, strict=True)
    columns = [_TextColumn(text, name, *summary) for text, name, summary in named]
    for column in columns:
        column.guess.has_values = bool(column.values)
    plain = _fitting(probe, {column: _plain_candidates(column) for column in columns if column.values})
    _choose_plain({column: shapes for column, shapes in plain.items() if shapes}, dialect)
    others = [column for column, shapes in plain.items() if not shapes]
    numbers = _number_readings(probe, [column for column in others if column.numbers == column.values])
    if not dialect.decimal:
        numbers = _without_lists_of_ids(probe, numbers, dialect)
    _choose_numbers(numbers, dialect)
    _find_dotted_codes(probe, [column for column in numbers if column.guess.shape == _FLOAT])
    for column in others:
        if not numbers.get(column) and not column.guess.doubt:
            _say_why_text(probe, column, dialect)
    _find_examples(probe, [column for column in columns if column.guess.doubt])
    return [column.guess for column in columns]


def _numeric(text: str) -> str:
    return matches(f"ltrim({text})", grammar.NUMBER_LIKE)


def _fitting(probe: TypeProbe, candidates: _Readings) -> _Readings:
    """Those of each column's candidates that all its values fit."""
    fits = iter(probe.fit([(Column(each.text, shape), ()) for each, shapes in candidates.items() for shape in shapes]))
    return {column: [shape for shape in shapes if next(fits)] for column, shapes in candidates.items()}


def _plain_candidates(column: _TextColumn) -> list[Shape]:
    """The types without a decimal mark that a column could have, to judge by its least value."""
    if column.least.strip().lower() in grammar.BOOLEAN_WORDS:
        return [text_shape("boolean")]
    may_be_whole = column.numbers == column.values and "." not in column.least
    return detect.date_candidates(column.least) + [_INTEGER] * may_be_whole


def _choose_plain(readings: _Readings, dialect: Dialect) -> None:
    """Give each column the first shape that fits it, unless its days and months could be swapped."""
    order = dialect.date_order or detect.agreed_date_order(readings.values())
    for column, shapes in readings.items():
        if len(detect.date_orders(shapes)) < 2:
            column.guess.shape = shapes[0]
        elif order is None:
            fix = "Pass --date-order dmy or mdy, or --date-order text to keep such dates as they are."
            column.doubt(f"could have the day or the month first. {fix}")
            column.guess.ambiguous = True
        elif order != "text":
            column.guess.shape = next(shape for shape in shapes if shape.notation.date_order == order)


def _number_readings(probe: TypeProbe, columns: Sequence[_TextColumn]) -> _Readings:
    """The ways to read each column as numbers. Most show a point that cannot mark thousands, and need one trial."""
    readings = _fitting(probe, {column: [_FLOAT] for column in columns})
    unsure = [c for c in columns if not (readings[c] and any(map(_CERTAIN_POINT.search, (c.least, c.greatest))))]
    for column, shapes in _fitting(probe, dict.fromkeys(unsure, _LOCAL_NUMBERS)).items():
        readings[column] += shapes
    return readings


def _without_lists_of_ids(probe: TypeProbe, readings: _Readings, dialect: Dialect) -> _Readings:
    """The readings, less the columns that would pass for decimal commas but hold ids, as `41234567,42345678`.

    In a file with semicolons, decimal commas are the rule. Elsewhere, `7157,672` beside `25,5290` tells too: a program
    that writes a final zero gives all its numbers as many decimals. Alone, `7157,672` is a number, with a warning.
    """
    columns = [column for column, shapes in readings.items() if detect.decimal_marks(shapes) == {","}]
    answers = probe.aggregate([test for column in columns for test in _signs_of_list(column, dialect)])
    has_decimals = not all(answers[::3])  # as `0,5`, which is no pair of ids
    lists = set()
    for column, may_be_list, is_list, has_pair in zip(columns, answers[::3], answers[1::3], answers[2::3], strict=True):
        has_comma = f"contains({column.text}, ',')"
        if may_be_list and is_list:
            lists.add(column)
            column.doubt("looks like a list of ids. If its comma is a decimal mark, pass --decimal-mark ,", has_comma)
        elif has_pair and not has_decimals and dialect.separator != ";":
            fix = f"If that is right, pass --decimal-mark , and if it is a list of ids, {_AS_TEXT}"
            column.doubt(f"is read with a decimal comma. {fix}", matches(column.text, _PAIR_OF_IDS))
    return {column: shapes for column, shapes in readings.items() if column not in lists}


def _signs_of_list(column: _TextColumn, dialect: Dialect) -> tuple[str, str, str]:
    """Aggregates for whether all values could be one id or two, some are plainly two, and some are likely to be."""
    text, long = column.text, f"[0-9]{{{6 if dialect.separator == ';' else 4},}}"
    pair = "[0-9]+,[0-9]+" if _NAMES_LISTS.fullmatch(column.name) else f"{long},{long}"
    is_list = f"bool_or({matches(text, pair)})"
    if dialect.separator != ";":
        decimals = _decimals(text, ",")
        is_list += f" OR bool_or({matches(text, '[0-9]+,[0-9]{2,}0')}) AND min({decimals}) < max({decimals})"
    could_be_ids = matches(text, f"{grammar.UNPADDED}(,{grammar.UNPADDED})?")
    return f"bool_and({could_be_ids})", is_list, f"bool_or({matches(text, _PAIR_OF_IDS)})"


def _decimals(text: str, mark: str) -> str:
    """SQL for the number of digits after the mark, which is null without any."""
    return f"strlen(nullif(split_part({text}, {literal(mark)}, 2), ''))"


def _choose_numbers(readings: _Readings, dialect: Dialect) -> None:
    """Give each column the first shape with the file's decimal mark. Without a mark, `1,234` stays text."""
    mark = dialect.decimal or detect.agreed_decimal_mark(readings.values(), dialect.separator)
    for column, shapes in readings.items():
        if agreeing := [shape for shape in shapes if shape.notation.decimal == mark]:
            column.guess.shape = agreeing[0]
        elif _FLOAT in shapes and dialect.decimal != ",":
            column.guess.shape = _FLOAT
            if dialect.separator == ";" and len(detect.decimal_marks(shapes)) > 1:
                column.doubt("is read with a decimal point. If it marks thousands, pass --decimal-mark ,")
        elif shapes:
            column.doubt("has more than one reading as a number. To read it, pass --decimal-mark . or ,")


def _find_dotted_codes(probe: TypeProbe, floats: Sequence[_TextColumn]) -> None:
    """Make text of the columns that hold codes, in which 812.1 and 812.10 differ, and mark those that may.

    A column's name must say so, or else two such values must both be there.
    """

    def decimals_vary(text: str) -> list[str]:
        decimals = _decimals(text, ".")
        return [f"min({decimals}) < max({decimals}) AND max({decimals}) <= 3 AND bool_or({text} LIKE '%.%0')"]

    columns = [column for column in floats if column.least >= "1" or _NAMES_CODES.fullmatch(column.name)]
    answers = probe.aggregate_each([column.text for column in columns], decimals_vary)
    for column in (column for column, (varies,) in zip(columns, answers, strict=True) if varies):
        text = column.text
        dotted, ends_in_zero = f"CASE WHEN contains({text}, '.') THEN {text} END", f"{text} LIKE '%.%0'"
        has_twins = f"count(DISTINCT {dotted}) > count(DISTINCT rtrim({dotted}, '0'))"
        unlike_icd = count_where(f"strlen(split_part({text}, '.', 1)) <> 3")
        spare_zeros = count_where(f"{text} LIKE '%._%0'")  # programs write 1.0, but never 1.10 beside 1.2
        twins, others, zeros = probe.aggregate([has_twins, unlike_icd, spare_zeros])
        if _NAMES_CODES.fullmatch(column.name) or (twins and not others):
            column.guess.shape = TEXT_SHAPE
            column.doubt("looks like a code, which as a number would lose its last zero.", ends_in_zero)
        elif twins:
            remark = f"and the same without its last zero are read as one number. If they are codes, {_AS_TEXT}"
            column.doubt(remark, ends_in_zero)
        else:
            column.guess.drops_zeros = bool(zeros)


def _say_why_text(probe: TypeProbe, column: _TextColumn, dialect: Dialect) -> None:
    """Remark on the values that keep a column from having a type, if it nearly has one."""
    text = column.text
    if dates := detect.date_candidates(column.least):
        is_no_date = " AND ".join(f"{misfit(Column(text, shape))} IS NOT NULL" for shape in dates)
        if probe.aggregate([count_where(is_no_date)])[0] <= column.values / 2:
            column.doubt(f"is no date like {column.least!r}.", is_no_date)
            return
    if all(map(_DOTTED_CODE.fullmatch, (column.least, column.greatest))):
        return
    if column.numbers == column.values:
        number = Column(text, text_shape("float", Notation(dialect.decimal or ".")))
        column.doubt("is no plain number, or would not be the same as one.", f"{misfit(number)} IS NOT NULL")
    elif column.numbers >= column.values / 2:
        column.doubt(_NO_NUMBER, f"NOT {_numeric(text)}")


def _find_examples(probe: TypeProbe, columns: Sequence[_TextColumn]) -> None:
    """Give each doubt the first value that raised it, and any advice on that."""
    for column, example in zip(columns, probe.first([column.doubted for column in columns]), strict=True):
        column.guess.example = example
        if example and column.guess.doubt.startswith((_NO_NUMBER, "is no date")):
            column.guess.doubt += _advice(example.text)


def _advice(text: str) -> str:
    """What to do about a value that keeps a column from having a type, if anything is known."""
    if is_placeholder(text):
        return f" {null_advice(text)}"
    if several := re.fullmatch(r"[-0-9.]+(?:([|;/]) ?[-0-9.]+)+", text.strip()):
        return f" It holds several: a mapping can `split` it at {several[1]!r}."
    return ""
