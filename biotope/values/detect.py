"""Detect the local notation of numbers and dates, such as `1.234,5` or `31.12.2024`. A tie is never settled by a guess.

The candidates are the same for every command. There are two rules for choosing among them:

- `add` and `ingest` take a notation that all of a column's values fit. The file's other columns settle a tie:
  `agreed_...`, which `exact_notations` applies to columns of known types.
- `load` reports wrong rows one by one, so it takes the notation that more values fit than any other: `best_...`.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from biotope.sql.expressions import count_where, has_match
from biotope.sql.query import select
from biotope.values import grammar
from biotope.values.grammar import ValueKind
from biotope.values.notation import STANDARD, Notation
from biotope.values.policies import Policy
from biotope.values.probe import TypeProbe
from biotope.values.shape import TEXT, Column, Shape

DECIMAL_POINT = Notation(".", grouped=True)  # 1,234.5
DECIMAL_COMMA = Notation(",", grouped=True)  # 1.234,5

_NUMBERS = ("integer", "float")
_FOUR_DIGITS = "[0-9]{4}"
_LONGEST_DATE = 40
_DATE_EXAMPLES = 20


@dataclass(frozen=True)
class TypedText:
    """The SQL of a column's text, which is null where a cell is blank, and the kind of value that it should hold."""

    text: str
    kind: ValueKind


@dataclass(frozen=True)
class Detection:
    """The notations in which to read a column. There are none if the standard one is as good, or if several tie."""

    notations: tuple[Notation, ...] = ()
    ambiguous: bool = False


def text_shape(kind: ValueKind, notation: Notation = STANDARD) -> Shape:
    """The shape of a value that is read from text."""
    return Shape(kind, stored=TEXT, notation=notation)


def number_candidates(mark: str) -> list[Shape]:
    """The ways to read numbers with this decimal mark, other than as plain integers. The plainest comes first."""
    grouped = Notation(mark, grouped=True)
    return [text_shape("float", Notation(mark)), text_shape("integer", grouped), text_shape("float", grouped)]


def date_candidates(example: str) -> list[Shape]:
    """The ways to read a text as a date or a time: `01/02/2024` has two."""
    example = example.strip()
    if len(example) > _LONGEST_DATE or not re.search(_FOUR_DIGITS, example):
        return []
    shapes = [text_shape("date")] if re.fullmatch(grammar.ISO_DATE, example) else []
    if re.fullmatch(f"{grammar.ISO_DATE}({grammar.ISO_TIME})?", example):
        shapes.append(text_shape("datetime"))
    for time in grammar.LOCAL_TIMES if ":" in example else ("",):
        for date in grammar.LOCAL_DATES:
            try:
                datetime.strptime(example, date + time)
            except ValueError:
                continue
            shapes.append(text_shape("datetime" if time else "date", Notation(date_format=date + time)))
    return shapes


def _local_dates(examples: Iterable[str], kind: ValueKind) -> list[Notation]:
    """The local notations in which one of the examples is a value of `kind`. A date alone is a time, too."""
    shapes = (shape for example in examples for shape in date_candidates(example) if shape.kind in ("date", kind))
    return list(dict.fromkeys(shape.notation for shape in shapes if shape.notation.date_format))


def date_orders(shapes: Iterable[Shape]) -> set[str]:
    """Which of `dmy` and `mdy` are among the ways to read a column."""
    return {order for shape in shapes if (order := shape.notation.date_order)}


def agreed_date_order(columns: Iterable[Sequence[Shape]]) -> str | None:
    """The order of day and month, if the columns that fit only one agree. Each comes as the shapes that fit it."""
    return _sole({order for orders in map(date_orders, columns) if len(orders) == 1 for order in orders})


def decimal_marks(shapes: Iterable[Shape]) -> set[str]:
    """Which of `.` and `,` are among the ways to read a column."""
    return {shape.notation.decimal for shape in shapes}


def agreed_decimal_mark(columns: Iterable[Sequence[Shape]], separator: str | None) -> str | None:
    """The decimal mark, if the columns of fractions that fit only one mark agree."""
    columns = [shapes for shapes in columns if shapes]
    certain = (shapes[0] for shapes in columns if len(decimal_marks(shapes)) == 1)
    marks = decimal_marks(shape for shape in certain if shape.kind == "float")
    # In a comma-separated file, "1,2" may be a list. Only a value such as "1.234,5" shows a decimal comma there.
    if separator == "," and all(shapes[0] != text_shape("float", DECIMAL_COMMA) for shapes in columns):
        marks -= {","}
    return _sole(marks)


def _sole(choices: set[str]) -> str | None:
    return next(iter(choices)) if len(choices) == 1 else None


def best_number_notation(
    probe: TypeProbe, policy: Policy, columns: Sequence[TypedText], unfit: Sequence[TypedText]
) -> Detection:
    """One notation for all of a file's numbers: `1.250` is over a thousand where other columns have decimal commas.

    `unfit` are the columns with values that the policy cannot read.
    """
    rescued = [
        f"NOT {policy.fits(column.kind, column.text)} AND {policy.fits(column.kind, column.text, [notation])}"
        for column in unfit
        for notation in (DECIMAL_POINT, DECIMAL_COMMA)
    ]
    if not _count(probe, rescued):  # plain mistakes: the file's other columns need not be read
        return Detection()
    has_commas = _count(probe, [f"contains({column.text}, ',')" for column in columns])
    by_point = _count_fitting(probe, policy, columns, [DECIMAL_POINT])
    by_comma = _count_fitting(probe, policy, columns, [DECIMAL_COMMA]) if has_commas else 0
    if max(by_point, by_comma) <= _count_fitting(probe, policy, columns):
        return Detection()
    if by_point == by_comma:
        return Detection(ambiguous=True)
    return Detection((DECIMAL_COMMA if by_comma > by_point else DECIMAL_POINT,))


def best_date_notations(probe: TypeProbe, policy: Policy, column: TypedText, order: str | None) -> Detection:
    """The notations of a column's dates. It may mix several, if they agree on the `order` of day and month."""
    odd = f"NOT {policy.fits(column.kind, column.text)} AND {has_match(column.text, _FOUR_DIGITS)}"
    query = select([f"DISTINCT {column.text} AS example"], probe.relation, where=odd, order_by="example")
    examples = [example for (example,) in probe.engine.rows("date_examples", f"{query}\nLIMIT {_DATE_EXAMPLES}")]
    notations = _local_dates(examples, column.kind)
    orders = [order] if order else ["dmy", "mdy"]
    choices = {tuple(each for each in notations if each.date_order in (None, order)) for order in orders} - {()}
    standard = _count_fitting(probe, policy, [column])
    gains = {choice: _count_fitting(probe, policy, [column], choice) - standard for choice in choices}
    best = [choice for choice, gain in gains.items() if gain == max(gains.values())]
    # A few odd dates among proper ones are mistakes, unless the user has said how to read them.
    if not best or gains[best[0]] <= (0 if order else standard):
        return Detection()
    return Detection(best[0]) if len(best) == 1 else Detection(ambiguous=True)


def exact_notations(probe: TypeProbe, misfits: Mapping[TypedText, str | None]) -> dict[TypedText, Shape]:
    """The local notation of each of a file's columns that has one, given its first value that is not standard, if any.

    A column without such a value may still have one: `1.250` is over a thousand beside a column with `0,5`.
    """
    candidates = {column: _local_shapes(column.kind, example) for column, example in misfits.items()}
    fits = iter(probe.fit([(Column(each.text, shape), ()) for each, shapes in candidates.items() for shape in shapes]))
    readings = {column: [shape for shape in shapes if next(fits)] for column, shapes in candidates.items()}
    mark = agreed_decimal_mark((shapes for column, shapes in readings.items() if column.kind in _NUMBERS), None)
    order, chosen = agreed_date_order(readings.values()), {}
    for column, shapes in readings.items():
        values = [f"CAST({shape.value(column.text)} AS VARCHAR)" for shape in shapes]
        if not _count(probe, [f"{value} <> {values[0]}" for value in values[1:]]):
            agreeing = shapes if misfits[column] is not None else []
        elif column.kind in _NUMBERS:
            agreeing = [shape for shape in shapes if shape.notation.decimal == mark]
        else:
            agreeing = [shape for shape in shapes if order and shape.notation.date_order == order]
        if agreeing:
            chosen[column] = agreeing[0]
    return chosen


def _local_shapes(kind: ValueKind, example: str | None) -> list[Shape]:
    """The local ways to read values of a kind. Integers are tried as floats, or `2,000` would seem to have only one."""
    if kind in _NUMBERS:
        return [text_shape("float", notation) for notation in (DECIMAL_POINT, DECIMAL_COMMA)]
    return [text_shape(kind, notation) for notation in _local_dates([example] if example else [], kind)]


def _count_fitting(
    probe: TypeProbe, policy: Policy, columns: Sequence[TypedText], notations: Sequence[Notation] = ()
) -> int:
    return _count(probe, [policy.fits(column.kind, column.text, notations) for column in columns])


def _count(probe: TypeProbe, conditions: Sequence[str]) -> int:
    """How often the conditions hold, over all rows."""
    return sum(probe.aggregate([count_where(condition) for condition in conditions]))
