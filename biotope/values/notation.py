"""How numbers, booleans and dates are spelled in text: SQL that tests a spelling, and SQL that reads it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import datetime

from biotope.sql.quoting import literal

_GROUP_MARKS = " \u00a0\u202f'\u2019"
_MINUS = "\u2212"
_ISO_DATE = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_ISO_TIME = r"[T ]([01][0-9]|2[0-3]):[0-9]{2}(:[0-9]{2}(\.[0-9]{1,9})?(Z| ?UTC|[+-][0-9]{2}(:?[0-9]{2})?)?)?"
_DAYS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%d %b %Y", "%d-%b-%Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y"),
)
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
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
}


@dataclass(frozen=True)
class Notation:
    """`grouped` allows marks between thousands. `date_format` is for strptime; without one, dates are ISO 8601."""

    decimal: str = "."
    grouped: bool = False
    date_format: str = ""

    def fits(self, kind: str, text: str) -> str:
        """A test, never null for a text, of whether it is a value of `kind` that loses nothing by being read."""
        match kind:
            case "integer":
                plain = _matches(text, "0|-?[1-9][0-9]{0,17}")
                spelled = _matches(text, f" *(0|[-{_MINUS}]?({self._whole})) *")
                exact = f"{spelled} AND TRY_CAST({self._bare(text)} AS BIGINT) IS NOT NULL"
                return f"CASE WHEN {plain} THEN TRUE ELSE {exact} END"
            case "float":
                return self._fits_float(text)
            case "boolean":
                return f"lower(trim({text})) IN ('true', 'false')"
            case "date" | "datetime" if self.date_format:
                # strptime takes 24 for the year 24.
                least = 1000 if "%Y" in self.date_format else 0
                return f"coalesce(year(try_strptime(trim({text}), {literal(self.date_format)})) >= {least}, FALSE)"
            case "date":
                return f"({_matches(text, f' *{_ISO_DATE} *')} AND TRY_CAST({text} AS DATE) IS NOT NULL)"
            case "datetime":
                spelled = _matches(text, f" *{_ISO_DATE}({_ISO_TIME})? *")
                return f"({spelled} AND TRY_CAST({text} AS TIMESTAMP) IS NOT NULL)"
        return "TRUE"

    def read(self, kind: str, text: str) -> str:
        """The value of a text that fits."""
        match kind:
            case "integer" | "float":
                sql_type = "BIGINT" if kind == "integer" else "DOUBLE"
                spelled = f"CAST({self._bare(text)} AS {sql_type})"
                return f"coalesce(TRY_CAST({text} AS {sql_type}), {spelled})" if self == Notation() else spelled
            case "boolean":
                return f"(lower(trim({text})) = 'true')"
            case "date" | "datetime" if self.date_format:
                moment = f"strptime(trim({text}), {literal(self.date_format)})"
                return f"CAST({moment} AS {'DATE' if kind == 'date' else 'TIMESTAMP'})"
            case "date":
                return f"CAST({text} AS DATE)"
            case "datetime":
                return f"CAST(CAST({text} AS TIMESTAMPTZ) AS TIMESTAMP)"
        return text

    @property
    def _groups(self) -> str:
        return f"[{_GROUP_MARKS}{',' if self.decimal == '.' else '.'}]"

    @property
    def _whole(self) -> str:
        return "[1-9][0-9]*" + (f"|[1-9][0-9]{{0,2}}({self._groups}[0-9]{{3}})+" if self.grouped else "")

    def _bare(self, text: str) -> str:
        """A number as SQL spells it."""
        if self.grouped:
            text = f"regexp_replace({text}, {literal(self._groups)}, '', 'g')"
        if self.decimal != ".":
            text = f"replace({text}, {literal(self.decimal)}, '.')"
        return f"replace({text}, '{_MINUS}', '-')"

    def _fits_float(self, text: str) -> str:
        whole, fraction = f"(0|{self._whole})", f"[{self.decimal}][0-9]+"
        # Codes such as 0E8 and 2310009E13 are no numbers: an exponent needs a sign, a fraction, or the form 1e5.
        forms = f"{whole}([eE][+-][0-9]+)?|{whole}?{fraction}([eE][+-]?[0-9]+)?|[1-9]e[0-9]+"
        short = f"length({text}) <= 15 AND {_matches(text, f'-?(0|[1-9][0-9]*)({fraction})?')}"
        number = f"TRY_CAST({self._bare(text)} AS DOUBLE)"
        shortest, longest = _digits(f"CAST({number} AS VARCHAR)"), _digits(f"printf('%.16e', {number})")
        kept = f"{_digits(text)} = {shortest} OR (contains({text}, '{self.decimal}') AND {_digits(text)} = {longest})"
        spelled = _matches(text, f" *[-{_MINUS}]?({forms}) *")
        few_digits = f"length({text}) <= 15 AND abs({number}) BETWEEN 1e-300 AND 1e300"
        return (  # the cheap tests come first
            f"CASE WHEN {short} THEN TRUE WHEN NOT {spelled} THEN FALSE"
            f" WHEN {few_digits} THEN TRUE WHEN {text} = CAST({number} AS VARCHAR) THEN TRUE"
            f" ELSE coalesce({kept}, FALSE) END"
        )


def _matches(text: str, pattern: str) -> str:
    return f"regexp_full_match({text}, {literal(pattern)})"


def _digits(number: str) -> str:
    """The significant digits of a number's text."""
    return f"trim(regexp_replace({number}, '[eE].*|[^0-9]', '', 'g'), '0')"


def date_notations(example: str) -> list[tuple[str, Notation]]:
    """The kinds and spellings of which `example` could be a value. Two-digit years are never guessed at."""
    example = example.strip()
    if len(example) > 40 or not re.search("[0-9]{4}", example):
        return []
    found = [("date", Notation())] if re.fullmatch(_ISO_DATE, example) else []
    if re.fullmatch(f"{_ISO_DATE}({_ISO_TIME})?", example):
        found.append(("datetime", Notation()))
    for time in _TIMES if ":" in example else ("",):
        for day in _DAYS:
            try:
                datetime.strptime(example, day + time)
            except ValueError:
                continue
            found.append(("datetime" if time else "date", Notation(date_format=day + time)))
    return found


def date_order(spelling: Notation) -> str | None:
    """`dmy` or `mdy` for a spelling that could be taken for the other one."""
    return {"%d/%m": "dmy", "%d-%m": "dmy", "%m/%d": "mdy", "%m-%d": "mdy"}.get(spelling.date_format[:5])


def strptime_format(pattern: str) -> str:
    """A manifest's date pattern, written as `%d/%m/%Y` or as `dd/MM/yyyy`. Empty if it is neither."""
    if "%" not in pattern:
        pattern = re.sub("'([^']*)'|([A-Za-z])\\2*", lambda part: part[1] or _CLDR.get(part[0], "%?"), pattern)
    return pattern if re.fullmatch("[^%]*(%[YymdbBHIMSpfzjaA][^%]*)+", pattern) else ""
