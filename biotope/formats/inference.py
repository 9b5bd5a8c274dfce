"""Infer the types of columns of text from all their rows, and say why a column that looks typed is not."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from biotope.formats.dialect import Dialect
from biotope.formats.placeholders import is_placeholder, null_advice
from biotope.sql.expressions import count_where, matches
from biotope.values import detect, grammar
from biotope.values.detect import text_shape
from biotope.values.notation import Notation
from biotope.values.probe import Example, TypeProbe, misfit
from biotope.values.shape import TEXT_SHAPE, Column, Shape

_CERTAIN_POINT = re.compile(r"^-?0\.|\.(?![0-9]{3}\b)")  # one that cannot mark thousands, as in 0.125 or 1.25
_NAMES_CODES = re.compile(r"(.*[\W_])?((phe|dx)?codes?|icd\w*|ids?|version)([\W_].*)?|.*[a-z](?-i:Code|ID|Id)s?", re.I)
_NAMES_LISTS = re.compile(r"(.*[\W_])?(pm|gene|tax)?ids|.*[a-z](?-i:IDs|Ids)|(.*[\W_])?list", re.IGNORECASE)
_NO_NUMBER = "is no number."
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


def infer(probe: TypeProbe, texts: Sequence[str], dialect: Dialect, names: Sequence[str] = ()) -> list[Guess]:
    """The type that every value of each text column fits without loss. The columns' `names` tell codes from numbers."""
    summaries = probe.aggregate_each(
        texts, lambda text: (f"count({text})", count_where(_numeric(text)), f"min({text})", f"max({text})")
    )
    filled, numeric, least, greatest = ([summary[offset] for summary in summaries] for offset in range(4))
    columns = [index for index, count in enumerate(filled) if count]

    def fitting(candidates: dict[int, list[Shape]]) -> dict[int, list[Shape]]:
        trials = [(Column(texts[index], shape), ()) for index, shapes in candidates.items() for shape in shapes]
        fits = iter(probe.fit(trials))
        return {index: [shape for shape in shapes if next(fits)] for index, shapes in candidates.items()}

    numbers = [index for index in columns if numeric[index] == filled[index]]
    whole = {index for index in numbers if "." not in least[index]}
    fits = fitting({i: _boolean_or_dates(least[i]) + [_INTEGER] * (i in whole) for i in columns})
    guesses = [Guess(has_values=bool(count)) for count in filled]
    _choose_dates({index: shapes for index, shapes in fits.items() if shapes}, guesses, dialect)
    number_fits = fitting({index: [_FLOAT] for index in numbers if not fits[index]})
    # Most fractions are plain, with a point that cannot mark thousands. They are spared the local notations.
    plain = {i for i in number_fits if number_fits[i] and any(map(_CERTAIN_POINT.search, (least[i], greatest[i])))}
    for index, shapes in fitting({index: _LOCAL_NUMBERS for index in number_fits if index not in plain}).items():
        number_fits[index] += shapes
    culprits, names = list(texts), names or [""] * len(texts)
    with_commas = [index for index, shapes in number_fits.items() if detect.decimal_marks(shapes) == {","}]
    for i in _lists_of_ids(probe, {i: (texts[i], names[i]) for i in with_commas if not dialect.decimal}, dialect):
        del number_fits[i]
        guesses[i].doubt = "looks like a list of ids. If its comma is a decimal mark, pass --decimal-mark ,"
        culprits[i] = f"CASE WHEN contains({texts[i]}, ',') THEN {texts[i]} END"
    _choose_numbers(number_fits, guesses, dialect)
    positive = [
        i for i in number_fits if guesses[i].shape == _FLOAT and (least[i] >= "1" or _NAMES_CODES.fullmatch(names[i]))
    ]
    for i, guess in _dotted_codes(probe, {i: (texts[i], names[i]) for i in positive}).items():
        guesses[i], culprits[i] = guess, f"CASE WHEN {texts[i]} LIKE '%.%0' THEN {texts[i]} END"
    for i in columns:
        if not fits[i] and not number_fits.get(i) and not guesses[i].doubt:
            guesses[i].doubt, culprits[i] = _why_text(probe, texts[i], least[i], numeric[i] / filled[i], dialect)
    doubted = [index for index in columns if guesses[index].doubt]
    for index, example in zip(doubted, probe.first([culprits[index] for index in doubted]), strict=True):
        guesses[index].example = example
        if example and guesses[index].doubt.startswith((_NO_NUMBER, "is no date")):
            guesses[index].doubt += _advice(example.text)
    return guesses


def _advice(text: str) -> str:
    """What to do about a value that keeps a column from having a type, if anything is known."""
    if is_placeholder(text):
        return f" {null_advice(text)}"
    if several := re.fullmatch(r"[-0-9.]+(?:([|;/]) ?[-0-9.]+)+", text.strip()):
        return f" It holds several: a mapping can `split` it at {several[1]!r}."
    return ""


def _lists_of_ids(probe: TypeProbe, columns: dict[int, tuple[str, str]], dialect: Dialect) -> list[int]:
    """Of the columns that would pass for numbers with decimal commas, those that hold ids, as `41234567,42345678`.

    A column comes as its SQL and its name. In a file with semicolons, decimal commas are the rule. Elsewhere,
    `7157,672` beside `25,5290` tells too: a program that writes a final zero gives all its numbers as many decimals.
    """
    long = f"[0-9]{{{6 if dialect.separator == ';' else 4},}}"
    aggregates = []
    for text, name in columns.values():
        pair = "[0-9]+,[0-9]+" if _NAMES_LISTS.fullmatch(name) else f"{long},{long}"
        unpadded = matches(text, f"{grammar.UNPADDED}(,{grammar.UNPADDED})?")
        signs = [f"{count_where(matches(text, pair))} > 0"]
        if dialect.separator != ";":
            decimals = f"strlen(nullif(split_part({text}, ',', 2), ''))"
            final_zeros = count_where(matches(text, "[0-9]+,[0-9]{2,}0"))
            signs.append(f"{final_zeros} > 0 AND min({decimals}) < max({decimals})")
        aggregates.append(f"{count_where(f'NOT {unpadded}')} = 0 AND ({' OR '.join(signs)})")
    return [index for index, is_list in zip(columns, probe.aggregate(aggregates), strict=True) if is_list]


def _dotted_codes(probe: TypeProbe, columns: dict[int, tuple[str, str]]) -> dict[int, Guess]:
    """Of the columns that pass for floats, those that may hold codes, in which 812.1 and 812.10 differ.

    A column comes as its SQL and its name. Its name must say so, or else two such values must both be there.
    """

    def decimals_vary(text: str) -> list[str]:
        decimals = f"strlen(nullif(split_part({text}, '.', 2), ''))"
        return [f"min({decimals}) < max({decimals}) AND max({decimals}) <= 3 AND bool_or({text} LIKE '%.%0')"]

    answers = probe.aggregate_each([text for text, _ in columns.values()], decimals_vary)
    varying = [index for index, (varies,) in zip(columns, answers, strict=True) if varies]
    guesses = {}
    for index in varying:
        text, name = columns[index]
        dotted = f"CASE WHEN contains({text}, '.') THEN {text} END"
        has_twins = f"count(DISTINCT {dotted}) > count(DISTINCT rtrim({dotted}, '0'))"
        twins, unlike_icd = probe.aggregate([has_twins, count_where(f"strlen(split_part({text}, '.', 1)) <> 3")])
        if _NAMES_CODES.fullmatch(name) or (twins and not unlike_icd):
            guesses[index] = Guess(doubt="looks like a code, which as a number would lose its last zero.")
        elif twins:
            fix = "If they are codes, set the field's dataType to sc:Text in the manifest."
            guesses[index] = Guess(_FLOAT, f"and the same without its last zero are read as one number. {fix}")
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


def _why_text(probe: TypeProbe, text: str, least: str, numeric_share: float, dialect: Dialect) -> tuple[str, str]:
    """Why a column that is nearly typed stays text, and the SQL of the values that are to blame."""
    if detect.date_candidates(least):
        trials = [misfit(Column(text, shape)) for shape in _boolean_or_dates(least)]
        alien = f"CASE WHEN {' AND '.join(f'{trial} IS NOT NULL' for trial in trials)} THEN {text} END"
        aliens, values = probe.aggregate([f"count({alien})", f"count({text})"])
        if aliens <= values / 2:
            return f"is no date like {least!r}.", alien
    if numeric_share == 1:
        number = text_shape("float", Notation(dialect.decimal or "."))
        return "is no plain number, or would not be the same as one.", misfit(Column(text, number))
    if numeric_share >= 0.5:
        return _NO_NUMBER, f"CASE WHEN NOT {_numeric(text)} THEN {text} END"
    return "", text
