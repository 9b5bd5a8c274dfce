"""SQL that spells a value as Python prints it, which biotope 0.8 did in hashed ids and in CSV files."""

from __future__ import annotations

from functools import partial

from biotope.sql.expressions import each, member_of
from biotope.sql.quoting import literal
from biotope.values.shape import Shape

_ESCAPES = {"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t", "\0": "\\x00"}


def python_repr(raw: str, shape: Shape) -> str:
    """Python's `repr`, but null for null. Dates are quoted like text."""
    if shape.item:
        items = each(raw, partial(_or_none, shape=shape.item))
        return f"'[' || array_to_string({items}, ', ') || ']'"
    if shape.kind == "struct":
        members = " || ', ' || ".join(
            f"{literal(f'{name!r}: ')} || {_or_none(member_of(raw, name), member)}" for name, member in shape.members
        )
        return f"CASE WHEN {raw} IS NOT NULL THEN '{{' || {members or literal('')} || '}}' END"
    text = shape.text(raw)
    return text if shape.kind in ("integer", "float", "boolean") else _quoted(text)


def _or_none(raw: str, shape: Shape) -> str:
    return f"coalesce({python_repr(raw, shape)}, 'None')"


def _quoted(text: str) -> str:
    escaped, special = text, literal(r"['\\\n\r\t\x00]")
    for character, escape in _ESCAPES.items():
        escaped = f"replace({escaped}, {literal(character)}, {literal(escape)})"
    return (
        f"CASE WHEN NOT regexp_matches({text}, {special}) THEN '''' || {text} || ''''"
        f""" WHEN contains({text}, '''') AND NOT contains({text}, '"') THEN '"' || {escaped} || '"'"""
        f" ELSE '''' || replace({escaped}, '''', '\\''') || '''' END"
    )
