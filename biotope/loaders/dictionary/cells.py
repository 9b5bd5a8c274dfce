"""SQL that reads the text of a cell as a value of its field's type."""

from __future__ import annotations

import sys
from collections.abc import Sequence

from biotope.loaders.dictionary.model import FieldType
from biotope.sql.expressions import each, matches
from biotope.sql.quoting import literal
from biotope.values.grammar import ValueKind
from biotope.values.notation import Notation
from biotope.values.policies import LOAD

EXPECTED: dict[FieldType, str] = {
    "string": "text",
    "integer": "an integer",
    "float": "a number",
    "date": "a date (YYYY-MM-DD)",
    "datetime": "a date and time (YYYY-MM-DD hh:mm:ss)",
}

KINDS: dict[FieldType, ValueKind] = {
    "string": "text",
    "integer": "integer",
    "float": "float",
    "date": "date",
    "datetime": "datetime",
}

_JSON_ITEM = r'"[^"\\|]*"|[-+.0-9eE]+'


def cleaned(text: str) -> str:
    """The text without the spaces around it; null if nothing is left."""
    return f"nullif(trim({text}), '')"


def items(text: str) -> str:
    """The items of a multi-select cell, written `a|b` or, as exports do, `["a", "b"]`. An empty item is null."""
    array = matches(text, rf"\[ *(({_JSON_ITEM})( *, *({_JSON_ITEM}))*)? *\]")
    listed = each(f"regexp_extract_all({text}, {literal(_JSON_ITEM)}, 0)", lambda item: f"trim({item}, '\"')")
    split = f"CASE WHEN NOT starts_with({text}, '[') OR NOT {array} THEN string_split({text}, '|') ELSE {listed} END"
    return each(split, cleaned)


def parsed(kind: FieldType, text: str, notations: Sequence[Notation] = ()) -> str:
    """The value of a cleaned text, or null if it is none."""
    return LOAD.parse(KINDS[kind], text, notations)


def clamped(kind: FieldType, value: str) -> str:
    """The value, with the extreme double of its sign in place of an infinity."""
    if kind != "float":
        return value
    return f"CASE WHEN isinf({value}) THEN sign({value}) * {literal(sys.float_info.max)} ELSE {value} END"
