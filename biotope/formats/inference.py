"""Infer the types of columns of text from all their rows, and say why a column that looks typed is not."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from biotope.formats.dialect import Dialect
from biotope.sql.expressions import count_where, matches
from biotope.values import detect, grammar
from biotope.values.detect import text_shape
from biotope.values.notation import Notation
from biotope.values.probe import Example, TypeProbe, misfit
from biotope.values.shape import Column, Shape

_CERTAIN_POINT = re.compile(r"^-?0\.|\.(?![0-9]{3}\b)")  # one that cannot mark thousands, as in 0.125 or 1.25
_TEXT, _INTEGER = text_shape("text"), text_shape("integer")
_FLOAT, *_LOCAL_NUMBERS = (*detect.number_candidates("."), *detect.number_candidates(","))


@dataclass
class Guess:
    """A column's type. `doubt` is a remark on it for the user, and `example` the value that raised it.

    `ambiguous` says that only the user can tell the type.
    """

    shape: Shape = _TEXT
    doubt: str = ""
    example: Example | None = None
    ambiguous: bool = False


def infer(probe: TypeProbe, texts: Sequence[str], dialect: Dialect) -> list[Guess]:
    """The type that every value of each text column fits without loss."""
    aggregates = [
        aggregate
        for text in texts
        for aggregate in (f"count({text})", count_where(_numeric(text)), f"min({text})", f"max({text})")
    ]
    summary = probe.aggregate(aggregates)
    filled, numeric, least, greatest = (summary[offset::4] for offset in range(4))
    columns = [index for index, count in enumerate(filled) if count]

    def fitting(candidates: dict[int, list[Shape]]) -> dict[int, list[Shape]]:
        trials = [(Column(texts[index], shape), ()) for index, shapes in candidates.items() for shape in shapes]
        fits = iter(probe.fit(trials))
        return {index: [shape for shape in shapes if next(fits)] for index, shapes in candidates.items()}

    numbers = [index for index in columns if numeric[index] == filled[index]]
    whole = {index for index in numbers if "." not in least[index]}
    fits = fitting({i: _boolean_or_dates(least[i]) + [_INTEGER] * (i in whole) for i in columns})
    guesses = [Guess() for _ in texts]
    _choose_dates({index: shapes for index, shapes in fits.items() if shapes}, guesses, dialect)
    number_fits = fitting({index: [_FLOAT] for index in numbers if not fits[index]})
    # Most fractions are plain, with a point that cannot mark thousands. They are spared the local notations.
    plain = {i for i in number_fits if number_fits[i] and any(map(_CERTAIN_POINT.search, (least[i], greatest[i])))}
    for index, shapes in fitting({index: _LOCAL_NUMBERS for index in number_fits if index not in plain}).items():
        number_fits[index] += shapes
    _choose_numbers(number_fits, guesses, dialect)
    culprits = list(texts)
    for i in columns:
        if not fits[i] and not number_fits.get(i):
            guesses[i].doubt, culprits[i] = _why_text(texts[i], least[i], numeric[i] / filled[i], dialect)
    doubted = [index for index in columns if guesses[index].doubt]
    for index, example in zip(doubted, probe.first([culprits[index] for index in doubted]), strict=True):
        guesses[index].example = example
    return guesses


def _numeric(text: str) -> str:
    return matches(f"ltrim({text})", grammar.NUMBER_LIKE)


def _boolean_or_dates(example: str) -> list[Shape]:
    """The types other than numbers that a column with this value could have."""
    if example.strip().lower() in grammar.BOOLEAN_WORDS:
        return [text_shape("boolean")]
    return detect.date_candidates(example)


def _choose_dates(fits: dict[int, list[Shape]], guesses: list[Guess], dialect: Dialect) -> None:
    """Give each column the first shape that fits it, unless its days and months could be swapped."""
    order = dialect.date_order or detect.agreed_date_order(fits.values())
    for index, shapes in fits.items():
        if len(detect.date_orders(shapes)) < 2:
            guesses[index].shape = shapes[0]
        elif order is None:
            fix = "Pass --date-order dmy or mdy, or --date-order text to keep such dates as they are."
            guesses[index] = Guess(doubt=f"could have the day or the month first. {fix}", ambiguous=True)
        elif order != "text":
            guesses[index].shape = next(shape for shape in shapes if shape.notation.date_order == order)


def _choose_numbers(fits: dict[int, list[Shape]], guesses: list[Guess], dialect: Dialect) -> None:
    """Give each column the first shape with the file's decimal mark. Without a mark, `1,234` stays text."""
    mark = dialect.decimal or detect.agreed_decimal_mark(fits.values(), dialect.separator)
    for index, shapes in fits.items():
        agreeing = [shape for shape in shapes if shape.notation.decimal == mark]
        if agreeing:
            guesses[index].shape = agreeing[0]
        elif _FLOAT in shapes and dialect.decimal != ",":
            guesses[index].shape = _FLOAT
            if dialect.separator == ";" and len(detect.decimal_marks(shapes)) > 1:
                guesses[index].doubt = "is read with a decimal point. If it marks thousands, pass --decimal-mark ,"
        elif shapes:
            guesses[index].doubt = "has more than one reading as a number. To read it, pass --decimal-mark . or ,"


def _why_text(text: str, least: str, numeric_share: float, dialect: Dialect) -> tuple[str, str]:
    """Why a column that is nearly typed stays text, and the SQL of the values that are to blame."""
    fix = "If it stands for no value, pass --null-value."
    if detect.date_candidates(least):
        trials = [misfit(Column(text, shape)) for shape in _boolean_or_dates(least)]
        alien = f"CASE WHEN {' AND '.join(f'{trial} IS NOT NULL' for trial in trials)} THEN {text} END"
        return f"is no date like {least!r}. {fix}", alien
    if numeric_share == 1:
        number = text_shape("float", Notation(dialect.decimal or "."))
        return "is no plain number, or would not be the same as one.", misfit(Column(text, number))
    if numeric_share >= 0.5:
        return f"is no number. {fix}", f"CASE WHEN NOT {_numeric(text)} THEN {text} END"
    return "", text
