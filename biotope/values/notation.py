"""Read numbers, booleans and dates from text without loss, in the standard notation or in a local one."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from biotope.sql.expressions import matches
from biotope.sql.quoting import literal, one_of
from biotope.values.grammar import (
    BOOLEAN_WORDS,
    GROUP_MARKS,
    ISO_DATE,
    ISO_TIME,
    MINUS,
    SQL_TYPES,
    UNPADDED,
    ZERO_FRACTION,
    ValueKind,
)

_NOT_FINITE = "(?i) *(nan|[+-]?inf(inity)?) *"
# The letters of Unicode's date patterns, as strptime writes them.
_CLDR = {
    "yyyy": "%Y",
    "YYYY": "%Y",
    "yy": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "M": "%m",
    "dd": "%d",
    "DD": "%d",
    "d": "%d",
    "HH": "%H",
    "H": "%H",
    "hh": "%I",
    "h": "%I",
    "mm": "%M",
    "ss": "%S",
    "a": "%p",
    **{"S" * digits: "%f" for digits in range(1, 7)},
    **{letter * count: "%z" for letter in "XxZ" for count in (1, 2, 3)},
}


@dataclass(frozen=True)
class Notation:
    """How a file writes its numbers and dates: `Notation(",", grouped=True)` reads `1.234,5`.

    `grouped` allows marks between thousands. `date_format` is for strptime; without one, dates are ISO 8601.
    `declared` allows what only a declared type makes plain: the boolean `1`, the integer `3.0`, the float `NaN`.
    """

    decimal: str = "."
    grouped: bool = False
    date_format: str = ""
    declared: bool = False

    def fits(self, kind: ValueKind, text: str) -> str:
        """SQL for whether a text is a value of `kind` that loses nothing by being read. Null only for null."""
        if self.declared:
            fits = replace(self, declared=False).fits(kind, _respelled(kind, text))
            return f"({matches(text, _NOT_FINITE)} OR {fits})" if kind == "float" else fits
        match kind:
            case "integer":
                plain = matches(text, "0|-?[1-9][0-9]{0,17}")
                spelled = matches(text, f" *(0|[-{MINUS}]?({self._whole})) *")
                exact = f"{spelled} AND TRY_CAST({self._bare(text)} AS BIGINT) IS NOT NULL"
                return f"CASE WHEN {plain} THEN TRUE ELSE {exact} END"
            case "float":
                return self._fits_float(text)
            case "boolean":
                return one_of(f"lower(trim({text}))", BOOLEAN_WORDS)
            case "date" | "datetime" if self.date_format:
                # strptime takes 24 for the year 24.
                least = 1000 if "%Y" in self.date_format else 0
                return f"coalesce(year(try_strptime(trim({text}), {literal(self.date_format)})) >= {least}, FALSE)"
            case "date":
                return f"({matches(text, f' *{ISO_DATE} *')} AND TRY_CAST({text} AS DATE) IS NOT NULL)"
            case "datetime":
                spelled = matches(text, f" *{ISO_DATE}({ISO_TIME})? *")
                return f"({spelled} AND TRY_CAST({text} AS TIMESTAMP) IS NOT NULL)"
        return "TRUE"

    def read(self, kind: ValueKind, text: str) -> str:
        """SQL for the value of a text that fits."""
        if self.declared:
            return replace(self, declared=False).read(kind, _respelled(kind, text))
        match kind:
            case "integer" | "float":
                sql_type = SQL_TYPES[kind]
                spelled = f"CAST({self._bare(text)} AS {sql_type})"
                return f"coalesce(TRY_CAST({text} AS {sql_type}), {spelled})" if self == STANDARD else spelled
            case "boolean":
                return f"(lower(trim({text})) = 'true')"
            case "date" | "datetime" if self.date_format:
                moment = f"strptime(trim({text}), {literal(self.date_format)})"
                return f"CAST({moment} AS {SQL_TYPES[kind]})"
            case "date":
                return f"CAST({text} AS DATE)"
            case "datetime":
                return f"CAST(CAST({text} AS TIMESTAMPTZ) AS TIMESTAMP)"
        return text

    @property
    def date_order(self) -> str | None:
        """`dmy` or `mdy`, for a date format that could be taken for the other one."""
        return {"%d/%m": "dmy", "%d-%m": "dmy", "%m/%d": "mdy", "%m-%d": "mdy"}.get(self.date_format[:5])

    @property
    def _groups(self) -> str:
        """The pattern of a mark between thousands."""
        return f"[{GROUP_MARKS}{',' if self.decimal == '.' else '.'}]"

    @property
    def _whole(self) -> str:
        """The pattern of the digits before the decimal mark."""
        return UNPADDED + (f"|[1-9][0-9]{{0,2}}({self._groups}[0-9]{{3}})+" if self.grouped else "")

    def _bare(self, text: str) -> str:
        """The number's text in the notation that SQL can cast."""
        if self.grouped:
            text = f"regexp_replace({text}, {literal(self._groups)}, '', 'g')"
        if self.decimal != ".":
            text = f"replace({text}, {literal(self.decimal)}, '.')"
        return f"replace({text}, '{MINUS}', '-')"

    def _fits_float(self, text: str) -> str:
        """SQL for whether a text is a float whose significant digits come back when the double is printed."""
        whole, fraction = f"(0|{self._whole})", f"[{self.decimal}][0-9]+"
        # Codes such as 0E8 and 2310009E13 are no numbers: an exponent needs a sign, a fraction, or the form 1e5.
        forms = f"{whole}([eE][+-][0-9]+)?|{whole}?{fraction}([eE][+-]?[0-9]+)?|[1-9]e[0-9]+"
        short = f"length({text}) <= 15 AND {matches(text, f'-?(0|[1-9][0-9]*)({fraction})?')}"
        number = f"TRY_CAST({self._bare(text)} AS DOUBLE)"
        shortest, longest = _digits(f"CAST({number} AS VARCHAR)"), _digits(f"printf('%.16e', {number})")
        kept = f"{_digits(text)} = {shortest} OR (contains({text}, '{self.decimal}') AND {_digits(text)} = {longest})"
        spelled = matches(text, f" *[-{MINUS}]?({forms}) *")
        few_digits = f"length({text}) <= 15 AND abs({number}) BETWEEN 1e-300 AND 1e300"
        return (  # the cheap tests come first
            f"CASE WHEN {short} THEN TRUE WHEN NOT {spelled} THEN FALSE"
            f" WHEN {few_digits} THEN TRUE WHEN {text} = CAST({number} AS VARCHAR) THEN TRUE"
            f" ELSE coalesce({kept}, FALSE) END"
        )


STANDARD = Notation()


def _respelled(kind: ValueKind, text: str) -> str:
    """A declared boolean or integer in its standard spelling."""
    if kind == "boolean":
        return f"CASE trim({text}) WHEN '1' THEN 'true' WHEN '0' THEN 'false' ELSE {text} END"
    return f"regexp_replace({text}, {literal(f'{ZERO_FRACTION} *$')}, '')" if kind == "integer" else text


def _digits(number: str) -> str:
    """The significant digits of a number's text."""
    return f"trim(regexp_replace({number}, '[eE].*|[^0-9]', '', 'g'), '0')"


def strptime_format(pattern: str) -> str:
    """A manifest's date pattern, written as `%d/%m/%Y` or as `dd/MM/yyyy`. Empty if it is neither."""
    if "%" not in pattern:
        pattern = re.sub("'([^']*)'|([A-Za-z])\\2*", lambda part: part[1] or _CLDR.get(part[0], "%?"), pattern)
    return pattern if re.fullmatch("[^%]*(%[YymdbBHIMSpfzjaA][^%]*)+", pattern) else ""
