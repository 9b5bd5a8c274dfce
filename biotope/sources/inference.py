"""Find the types that columns of text have, and check the ones that a manifest declares. All rows count."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, cast

from biotope.engine.base import Engine
from biotope.formats.delimited.dialect import Dialect
from biotope.sql.expressions import each, member_of, struct_of
from biotope.sql.quoting import literal, quote
from biotope.values.notation import Notation, date_notations, date_order
from biotope.values.shape import TEXT, Column, Route, Shape, ValueKind

_BATCH = 200  # aggregates in one query
_MANY = 50  # columns of one type
_FILE = 1 << 40
_POSITION = f"CAST(_file AS BIGINT) * {_FILE} + _row"
_NUMERIC = literal("[-+\u2212(]? *[0-9.,]*[0-9][0-9.,' \u00a0\u202f\u2019]*([eE][-+]?[0-9]+)?[-)]? *")

_FRACTION = re.compile(r"^-?0\.|\.(?![0-9]{3}\b)")

_shape = partial(Shape, stored=TEXT)
_INTEGER = _shape("integer")
_NUMBERS = [
    _shape(kind, spelling=Notation(mark, grouped))
    for mark in ".,"
    for kind, grouped in cast("list[tuple[ValueKind, bool]]", [("float", False), ("integer", True), ("float", True)])
]


@dataclass(frozen=True)
class Example:
    text: str
    file: int
    row: int


@dataclass
class Guess:
    """`doubt` says why a column that looks typed is text; `ambiguous` that only the user can tell its type."""

    shape: Shape = field(default_factory=lambda: _shape("text"))
    doubt: str = ""
    example: Example | None = None
    ambiguous: bool = False


@dataclass(frozen=True)
class TypeProbe:
    """A relation with `_file` and `_row`, to ask about."""

    engine: Engine
    relation: str

    def aggregate(self, aggregates: Sequence[str]) -> list[Any]:
        found: list[Any] = []
        for start in range(0, len(aggregates), _BATCH):
            query = f"SELECT {', '.join(aggregates[start : start + _BATCH])} FROM {quote(self.relation)}"
            found += self.engine.row(f"{self.relation}_types", query)
        return found

    def first(self, texts: Sequence[str]) -> list[Example | None]:
        """The first value of each expression that is not null."""
        positions = self.aggregate([f"min(CASE WHEN {text} IS NOT NULL THEN {_POSITION} END)" for text in texts])
        met = [(text, at) for text, at in zip(texts, positions, strict=True) if at is not None]
        values = iter(self.aggregate([f"min(CASE WHEN {_POSITION} = {at} THEN {text} END)" for text, at in met]))
        return [None if at is None else Example(next(values), *divmod(at, _FILE)) for at in positions]

    def fit(self, trials: Sequence[tuple[Column, Route]]) -> list[bool]:
        """Whether all values at each route fit their type."""
        alike, found = defaultdict(list), dict[tuple[Column, Route], bool]()
        for column, route in trials:
            if not route and column.shape.stored == TEXT:
                alike[column.shape].append(column.raw)
        for shape, texts in alike.items():
            if len(texts) > _MANY:
                failed = self._misfits_among(texts, shape)
                found |= {(Column(text, shape), ()): n not in failed for n, text in enumerate(texts)}
        rest = [trial for trial in trials if trial not in found]
        counts = self.aggregate([f"count({misfit(*trial)})" for trial in rest])
        found |= {trial: not count for trial, count in zip(rest, counts, strict=True)}
        return [found[trial] for trial in trials]

    def _misfits_among(self, texts: Sequence[str], shape: Shape) -> set[int]:
        """Stack the columns and test them as one, since planning a test for each of thousands takes minutes."""
        test, failed = misfit(Column(member_of("_cell", "text"), shape)), set[int]()
        for start in range(0, len(texts), _BATCH):
            cells = (
                struct_of([("n", str(n)), ("text", t)]) for n, t in enumerate(texts[start : start + _BATCH], start)
            )
            stacked = f"SELECT unnest([{', '.join(cells)}]) AS _cell FROM {quote(self.relation)}"
            query = f"SELECT DISTINCT {member_of('_cell', 'n')} FROM ({stacked}) AS cells WHERE {test} IS NOT NULL"
            failed |= {n for (n,) in self.engine.rows(f"{self.relation}_types", query)}
        return failed


def misfit(column: Column, route: Route = ()) -> str:
    """The text of a value at `route` that does not fit its type, or null."""
    raw, shape = column.raw, column.shape
    if not route:
        text = shape.text(raw)
        return f"CASE WHEN NOT ({shape.spelling.fits(shape.kind, text)}) THEN {text} END"
    if route[0] is not None:
        return misfit(Column(member_of(raw, route[0]), dict(shape.members)[route[0]]), route[1:])
    texts = each(raw, lambda item: misfit(Column(item, shape.item or shape), route[1:]))
    return f"list_filter({texts}, lambda _text: _text IS NOT NULL)[1]"


def infer(rows: TypeProbe, texts: Sequence[str], dialect: Dialect) -> list[Guess]:
    """The type that every value of each text column fits without loss."""
    probes = [
        probe
        for text in texts
        for probe in (f"count({text})", f"count(CASE WHEN {_numeric(text)} THEN 1 END)", f"min({text})", f"max({text})")
    ]
    found = rows.aggregate(probes)
    filled, numeric, least, greatest = (found[offset::4] for offset in range(4))
    columns = [index for index, count in enumerate(filled) if count]

    def fitting(candidates: dict[int, list[Shape]]) -> dict[int, list[Shape]]:
        trials = [(Column(texts[index], shape), ()) for index, shapes in candidates.items() for shape in shapes]
        fits = iter(rows.fit(trials))
        return {index: [shape for shape in shapes if next(fits)] for index, shapes in candidates.items()}

    numbers = [index for index in columns if numeric[index] == filled[index]]
    whole = {index for index in numbers if "." not in least[index]}
    fits = fitting({i: _other_candidates(least[i]) + [_INTEGER] * (i in whole) for i in columns})
    guesses = [Guess() for _ in texts]
    _choose_dates({index: shapes for index, shapes in fits.items() if shapes}, guesses, dialect)
    spelled = fitting({index: _NUMBERS[:1] for index in numbers if not fits[index]})
    # Most fractions are plain, with a point that cannot mark thousands. They are spared the other spellings.
    plain = {i for i in spelled if spelled[i] and any(map(_FRACTION.search, (least[i], greatest[i])))}
    for index, shapes in fitting({index: _NUMBERS[1:] for index in spelled if index not in plain}).items():
        spelled[index] += shapes
    _choose_numbers(spelled, guesses, dialect)
    culprits = list(texts)
    for i in columns:
        if not fits[i] and not spelled.get(i):
            guesses[i].doubt, culprits[i] = _why_text(texts[i], least[i], numeric[i] / filled[i], dialect)
    doubted = [index for index in columns if guesses[index].doubt]
    for index, example in zip(doubted, rows.first([culprits[index] for index in doubted]), strict=True):
        guesses[index].example = example
    return guesses


def _numeric(text: str) -> str:
    return f"regexp_full_match(ltrim({text}), {_NUMERIC})"


def _other_candidates(example: str) -> list[Shape]:
    if example.strip().lower() in ("true", "false"):
        return [_shape("boolean")]
    return [_shape(cast("ValueKind", kind), spelling=spelling) for kind, spelling in date_notations(example)]


def _choose_dates(fits: dict[int, list[Shape]], guesses: list[Guess], dialect: Dialect) -> None:
    """Where day and month could be swapped, the user or another column of the file must say which comes first."""
    orders = {index: {date_order(shape.spelling) for shape in shapes} - {None} for index, shapes in fits.items()}
    shown = {order for found in orders.values() if len(found) == 1 for order in found}
    order = dialect.date_order or (shown.pop() if len(shown) == 1 else None)
    for index, shapes in fits.items():
        if len(orders[index]) < 2:
            guesses[index].shape = shapes[0]
        elif order is None:
            mend = "Pass --date-order dmy or mdy, or --date-order text to keep such dates as they are."
            guesses[index] = Guess(doubt=f"could have the day or the month first. {mend}", ambiguous=True)
        elif order != "text":
            guesses[index].shape = next(shape for shape in shapes if date_order(shape.spelling) == order)


def _choose_numbers(fits: dict[int, list[Shape]], guesses: list[Guess], dialect: Dialect) -> None:
    """`1,234` has two readings, and `1,2` may be a list: the user or the file's other numbers must bear one out."""
    marks = {index: {shape.spelling.decimal for shape in shapes} for index, shapes in fits.items()}
    shown = {
        fits[index][0].spelling.decimal for index in fits if len(marks[index]) == 1 and fits[index][0].kind == "float"
    }
    if dialect.separator == "," and not any(shapes and shapes[0] == _NUMBERS[-1] for shapes in fits.values()):
        shown -= {","}
    mark = dialect.decimal or (shown.pop() if len(shown) == 1 else None)
    for index, shapes in fits.items():
        agreeing = [shape for shape in shapes if shape.spelling.decimal == mark]
        if agreeing:
            guesses[index].shape = agreeing[0]
        elif _NUMBERS[0] in shapes and dialect.decimal != ",":
            guesses[index].shape = _NUMBERS[0]
            if dialect.separator == ";" and len(marks[index]) > 1:
                guesses[index].doubt = "is read with a decimal point. If it marks thousands, pass --decimal-mark ,"
        elif shapes:
            guesses[index].doubt = "has more than one reading as a number. To read it, pass --decimal-mark . or ,"


def _why_text(text: str, least: str, numeric_share: float, dialect: Dialect) -> tuple[str, str]:
    """For a column that is nearly typed: the doubt, and the SQL of the values that raise it."""
    mend = "If it stands for no value, pass --null-value."
    if date_notations(least):
        trials = [misfit(Column(text, shape)) for shape in _other_candidates(least)]
        alien = f"CASE WHEN {' AND '.join(f'{trial} IS NOT NULL' for trial in trials)} THEN {text} END"
        return f"is no date like {least!r}. {mend}", alien
    if numeric_share == 1:
        number = _shape("float", spelling=Notation(dialect.decimal or "."))
        return "is no plain number, or would not be the same as one.", misfit(Column(text, number))
    if numeric_share >= 0.5:
        return f"is no number. {mend}", f"CASE WHEN NOT {_numeric(text)} THEN {text} END"
    return "", text


Rows = TypeProbe  # the old name, until its users have moved
