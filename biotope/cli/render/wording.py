"""How `view` and `explain` write places, values and sections."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from typing import Any

from biotope.cli.render.output import say, say_table

Json = dict[str, Any]
_WIDTH = 100


def at(place: Json) -> str:
    return f"{place['file']}:{place['line']}" if place["line"] else str(place["file"])


def position(origin: Json) -> str:
    """`row 3`, or `line 3` where rows are numbered by the file's lines."""
    return f"{'line' if 'line' in origin else 'row'} {origin['row']:,}"


def source_and_row(origin: Json) -> str:
    return f"{origin['source']}, {origin['file']} {position(origin)}"


def shown(value: object) -> str:
    """A value on one line, with text in quotes so that its ends show. `--json` has long values whole."""
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _WIDTH else f"{text[: _WIDTH - 3]}..."


def name(text: str) -> str:
    """An id or a name as it is, unless white space at its ends or a character that does not print needs quotes."""
    return text if text.isprintable() and text == text.strip() else repr(text)


def some(items: Sequence[str], total: int) -> str:
    """`a, b and 12 more`."""
    return ", ".join(items) + (f" and {total - len(items):,} more" if total > len(items) else "")


def heading(title: str) -> None:
    say()
    say(title, bold=True)


def section(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A titled table, or nothing if it has no row."""
    if body := list(rows):
        heading(title)
        say_table(header, body)
