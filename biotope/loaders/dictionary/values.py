"""SQL that reads the text of a cell as a value of its field's type."""

from __future__ import annotations

import sys
from collections.abc import Sequence

from biotope.loaders.dictionary.model import SQL_TYPES, FieldType
from biotope.sql.quoting import literal
from biotope.values.notation import Notation

EXPECTED: dict[FieldType, str] = {
    "string": "text",
    "integer": "an integer",
    "float": "a number",
    "date": "a date (YYYY-MM-DD)",
    "datetime": "a date and time (YYYY-MM-DD hh:mm:ss)",
}

# Tables of data frames write 7.0 for an integer; 7.000 could be seven thousand.
_INTEGER = r"[+-]?[0-9]+(\.00?)?"
_FLOAT = r"(?i)[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|inf|infinity|nan)"
_YEAR = "([1-9][0-9]{3}|0[1-9][0-9]{2}|00[1-9][0-9]|000[1-9])"
_MONTH = f"{_YEAR}-[0-9]{{1,2}}"
_DAY = f"{_MONTH}-[0-9]{{1,2}}"
_MOMENT = rf"{_DAY}[T ]([01]?[0-9]|2[0-3]):[0-9]{{1,2}}(:[0-9]{{1,2}}(\.[0-9]{{1,6}}0*)?)?"
_OFFSET = "[+-](0?[0-9]:[0-5][0-9]|(0[0-9]|1[0-8])(:?[0-5][0-9])?)"
_JSON_ITEM = r'"[^"\\|]*"|[-+.0-9eE]+'


def cleaned(text: str) -> str:
    """Spaces around a value mean nothing, and a cell of spaces is empty."""
    return f"nullif(trim({text}), '')"


def items(text: str) -> str:
    """The items of a multi-select cell, written `a|b` or, as exports do, `["a", "b"]`. An empty item is null."""
    array = _matches(text, rf"\[ *(({_JSON_ITEM})( *, *({_JSON_ITEM}))*)? *\]")
    listed = f"list_transform(regexp_extract_all({text}, {literal(_JSON_ITEM)}, 0), lambda x: trim(x, '\"'))"
    split = f"CASE WHEN NOT starts_with({text}, '[') OR NOT {array} THEN string_split({text}, '|') ELSE {listed} END"
    return f"list_transform({split}, lambda x: {cleaned('x')})"


def parsed(kind: FieldType, text: str, spellings: Sequence[Notation] = ()) -> str:
    """The value of a cleaned text, or null if it is none. `spellings` are those of a file that leaves the format's."""
    plain = _plain(kind, text)
    if not spellings:
        return plain
    if spellings[0].decimal == ",":
        plain = f"CASE WHEN NOT contains({text}, '.') THEN {plain} END"
    spelled = " ".join(f"WHEN {way.fits(kind, text)} THEN {way.read(kind, text)}" for way in spellings)
    return f"CASE {spelled} ELSE {plain} END"


def _plain(kind: FieldType, text: str) -> str:
    def cast(value: str, sql_type: str = SQL_TYPES[kind]) -> str:
        return f"TRY_CAST({value} AS {sql_type})"

    days = (
        f"WHEN {_matches(text, _DAY)} THEN {cast(text)}"
        f" WHEN {_matches(text, _MONTH)} THEN {cast(f'''{text} || '-01' ''')}"
        f" WHEN {_matches(text, _YEAR)} THEN {cast(f'''{text} || '-01-01' ''')}"
    )
    match kind:
        case "integer":
            whole = cast(f"split_part({text}, '.', 1)")
            return f"CASE WHEN {_matches(text, _INTEGER)} THEN {whole} END"
        case "float":
            return f"CASE WHEN {_matches(text, _FLOAT)} THEN {cast(text)} END"
        case "date":
            return f"CASE {days} END"
        case "datetime":
            zoned = cast(rf"regexp_replace({text}, '([+-])([0-9]:[0-9]+)$', '\10\2')", "TIMESTAMPTZ")
            return (
                f"CASE WHEN {_matches(text, f'{_MOMENT}Z?')} THEN {cast(text)}"
                f" WHEN {_matches(text, _MOMENT + _OFFSET)} THEN CAST({zoned} AS TIMESTAMP) {days} END"
            )
    return text


def clamped(kind: FieldType, value: str) -> str:
    """An infinity becomes the extreme double of its sign."""
    if kind != "float":
        return value
    return f"CASE WHEN isinf({value}) THEN sign({value}) * {literal(sys.float_info.max)} ELSE {value} END"


def _matches(text: str, pattern: str) -> str:
    return f"regexp_full_match({text}, {literal(pattern)})"
