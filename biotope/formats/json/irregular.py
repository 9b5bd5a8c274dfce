"""SQL over the text of JSON records, for those that the engine's own reader would refuse or change.

Such records have one value where others have a list, spell a key in several cases, or hold a number that is too small
for a double.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from biotope.sql.expressions import each, has_match, struct_of
from biotope.sql.quoting import literal
from biotope.values.shape import Shape

KeyPath = tuple[str, ...]  # from a record to a value: keys, and `*` for a list's items

_TINY_EXPONENT = "[eE]-0*(?:32[5-9]|3[3-9][0-9]|[4-9][0-9]{2}|[1-9][0-9]{3,})"
_TINY = rf"-?[0-9]+(?:\.[0-9]+)?{_TINY_EXPONENT}\b"
_UP_TO_TINY = rf'(?s)((?:"(?:[^"\\]|\\.)*"|[^"])*?)({_TINY}|$)'  # steps over strings, which may hold anything


def tiny_number(record: str) -> str:
    """The first number in a record's text that would become 0, or null."""
    first = f"nullif(regexp_extract({record}, {literal(_UP_TO_TINY)}, 2), '')"
    return f"CASE WHEN {has_match(record, _TINY_EXPONENT)} THEN {first} END"


def with_tiny_numbers_quoted(record: str) -> str:
    """A record in which those numbers are strings. The pattern matches at the end too: those quotes are cut off."""
    quoted = f"""rtrim(regexp_replace({record}, {literal(_UP_TO_TINY)}, '\\1"\\2"', 'g'), '"')"""
    return f"CASE WHEN {has_match(record, _TINY_EXPONENT)} THEN CAST({quoted} AS JSON) ELSE {record} END"


def under_key(value: str, spellings: Sequence[str]) -> str:
    """What an object has under any spelling of a key, as JSON. It is null where JSON has null."""
    pointers = (literal("/" + key.replace("~", "~0").replace("/", "~1")) for key in spellings)
    values = [f"nullif(json_extract({value}, {pointer}), 'null')" for pointer in pointers]
    return values[0] if len(values) == 1 else f"coalesce({', '.join(values)})"


def items_of(value: str) -> str:
    """The items of an array, or a list of any other value alone."""
    return (
        f"CASE WHEN json_type({value}) = 'ARRAY' THEN json_extract({value}, '$[*]')"
        f" WHEN json_type({value}) <> 'NULL' THEN [{value}] END"
    )


def converted(value: str, shape: Shape, at: KeyPath, spellings: Mapping[KeyPath, Sequence[str]]) -> str:
    """A JSON value in the shape that a scan gives it: lists and structs, whose leaves are text."""
    if item := shape.item:
        return each(items_of(value), lambda one: converted(one, item, (*at, "*"), spellings))
    if not shape.members:
        return f"json_extract_string({value}, '$')"
    members = ((name, converted_member(value, member, (*at, name), spellings)) for name, member in shape.members)
    return f"CASE WHEN json_type({value}) = 'OBJECT' THEN {struct_of(members)} END"


def converted_member(holder: str, shape: Shape, at: KeyPath, spellings: Mapping[KeyPath, Sequence[str]]) -> str:
    """What the object `holder` has under the last key of `at`, in the shape that a scan gives it."""
    return converted(under_key(holder, spellings.get(at, at[-1:])), shape, at, spellings)
