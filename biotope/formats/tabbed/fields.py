"""The fields of a line, each as SQL over `cells`: the list of the line's texts between tabs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from biotope.engine.checks import Check
from biotope.sql.expressions import matches
from biotope.sql.quoting import literal, one_of
from biotope.values.shape import TEXT_SHAPE, Shape

TEXT_LIST = Shape("list", TEXT_SHAPE)
INTEGER = Shape("integer", stored="BIGINT")
FLOAT = Shape("float", stored="DOUBLE")
BOOLEAN = Shape("boolean", stored="BOOLEAN")
DATE = Shape("date", stored="DATE")


@dataclass(frozen=True)
class LineField:
    """A field: the SQL of its value, which never fails, and the checks that tell whether a line has a true one."""

    name: str
    value: str
    shape: Shape = TEXT_SHAPE
    checks: Sequence[Check] = ()


def cell(number: int, null: str = "") -> str:
    """The text of a column, counted from 1. It is null if it is empty, or is the format's mark `null`."""
    filled = f"nullif(cells[{number}], '')"
    return f"nullif({filled}, {literal(null)})" if null else filled


def refusal(name: str, fails: str, text: str, expected: str) -> Check:
    """A check whose cause quotes the value: `start is 'x', which is no whole number`."""
    before, after = literal(f"{name} is '"), literal(f"', which is {expected}")
    return Check("malformed_row", fails, f"concat({before}, left({text}, 60), {after})")


def filled(name: str, text: str) -> Check:
    return Check("malformed_row", f"{text} IS NULL", literal(f"{name} is empty, but the format requires it"))


def required(name: str, text: str) -> LineField:
    return LineField(name, text, checks=[filled(name, text)])


def as_integer(text: str) -> str:
    """The whole number that a text spells, or null. A cast alone would round `1.5`, and read `0x10` and `1_000`."""
    return f"CASE WHEN {matches(text, '[+-]?[0-9]+')} THEN TRY_CAST({text} AS BIGINT) END"


def as_float(text: str) -> str:
    return f"CASE WHEN NOT contains({text}, '_') THEN TRY_CAST({text} AS DOUBLE) END"


def converted(name: str, text: str, value: str, shape: Shape, expected: str) -> LineField:
    """A field whose `value` is made from `text`, and is null where that is not as `expected`."""
    return LineField(name, value, shape, [refusal(name, f"{text} IS NOT NULL AND {value} IS NULL", text, expected)])


def integer(name: str, text: str) -> LineField:
    return converted(name, text, as_integer(text), INTEGER, "no whole number")


def number(name: str, text: str) -> LineField:
    return converted(name, text, as_float(text), FLOAT, "no number")


def date(name: str, text: str) -> LineField:
    """A day as `20250301`, `2025-03-01` or `2025/03/01`. GPAD 2.0 may add a time, which is left out."""
    digits = f"replace(replace(left({text}, 10), '-', ''), '/', '')"
    day = f"CASE WHEN strlen({digits}) = 8 THEN CAST(try_strptime({digits}, '%Y%m%d') AS DATE) END"
    return converted(name, text, day, DATE, "no date with the year first")


def choice(name: str, text: str, choices: Sequence[str]) -> Check:
    return refusal(name, f"NOT {one_of(text, choices)}", text, f"not one of {' '.join(choices)}")


def items(texts: str, null: str = "") -> str:
    """A list of texts without the empty ones and the format's mark `null`. A list without items is null."""
    kept = "_text <> ''" + (f" AND _text <> {literal(null)}" if null else "")
    return f"nullif(list_filter({texts}, lambda _text: {kept}), [])"


def listed(name: str, text: str, separator: str = "|") -> LineField:
    return LineField(name, items(f"string_split({text}, {literal(separator)})"), TEXT_LIST)
