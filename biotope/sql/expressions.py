"""Small SQL expressions that several packages need. Each function takes SQL and returns SQL."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from biotope.sql.quoting import literal, quote


def matches(text: str, pattern: str) -> str:
    """Whether the whole text matches a regular expression."""
    return f"regexp_full_match({text}, {literal(pattern)})"


def has_match(text: str, pattern: str) -> str:
    """Whether some part of the text matches a regular expression."""
    return f"regexp_matches({text}, {literal(pattern)})"


def has_any(text: str, characters: str) -> str:
    """Whether the text holds one of a few characters."""
    return any_of(f"contains({text}, {literal(character)})" for character in characters)


def any_of(conditions: Iterable[str]) -> str:
    """The conditions joined by OR, in brackets. False if there are none."""
    joined = " OR ".join(conditions)
    return f"({joined})" if joined else "FALSE"


def count_where(condition: str) -> str:
    """An aggregate for the number of rows that meet a condition. Unlike `count_if`, it is 0 for no rows."""
    return f"count(CASE WHEN {condition} THEN 1 END)"


def each(items: str, change: Callable[[str], str]) -> str:
    """A list with `change` applied to the SQL of each item."""
    item = "_item"  # an inner lambda may hide it: none refers to an outer item
    changed = change(item)
    return items if changed == item else f"list_transform({items}, lambda {item}: {changed})"


def member_of(struct: str, name: str) -> str:
    """A struct's member."""
    return f"struct_extract({struct}, {literal(name)})"


def struct_of(members: Iterable[tuple[str, str]]) -> str:
    """A struct, from pairs of a name and a value."""
    return f"struct_pack({', '.join(f'{quote(name)} := {value}' for name, value in members)})"
