"""SQL that writes CSV text, for files whose lines are built in a query because that is quicker than COPY's quoting."""

from __future__ import annotations

from collections.abc import Iterable

from biotope.sql.expressions import has_any

SPECIAL = ',"\n\r'  # a field that holds one of these needs quotes


def csv_quoted(text: str) -> str:
    """The text in double quotes, with its own doubled."""
    return f"""'"' || replace({text}, '"', '""') || '"'"""


def csv_field(text: str, special: str = SPECIAL, *, quote_empty: bool = True) -> str:
    """The text, in quotes if it needs them. Null stays null; the empty text is `""`, so that the two differ."""
    needs_quotes = f"{text} = '' OR {has_any(text, special)}" if quote_empty else has_any(text, special)
    return f"CASE WHEN {needs_quotes} THEN {csv_quoted(text)} ELSE {text} END"


def csv_line(fields: Iterable[str]) -> str:
    """Fields that are quoted already, with commas between them. Null is written as nothing."""
    return "concat(" + ", ',', ".join(fields) + ")"
