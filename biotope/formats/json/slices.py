"""Read one large JSON object, such as `{"meta": ..., "results": [...]}`, in little memory.

The engine needs some thirty times an object's size to parse it. So the object is rewritten as lines, each with one key
and its value or a slice of its list. The engine reads these, and joins them into one record again.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TextIO

from biotope.engine.base import Engine
from biotope.sql.query import select
from biotope.sql.relation import Relation
from biotope.values.shape import Shape, name_key

LARGE_DOCUMENT = 16 << 20  # bytes, beyond which slices pay
_SLICE = 1 << 18  # characters
_LONGEST_VALUE = 3 << 20  # characters: in UTF-8, a line with one more such item is still within a record's limit
_SPACE = re.compile(r"[ \t\r\n]*")
_DECODER = json.JSONDecoder()


def write_slices(document: Path, lines: Path) -> bool:
    """Write a document as lines. False unless it is one sound object with distinct keys, large only in its lists."""
    with document.open(encoding="utf-8-sig") as source, lines.open("w", encoding="utf-8") as target:
        try:
            for key, value in _members(_Scanner(source)):
                target.write(f"{{{key}:{value}}}".replace("\n", " ") + "\n")
        except (ValueError, RecursionError):
            return False
    return True


def rejoined(engine: Engine, slices: Relation, columns: Mapping[str, Shape]) -> Relation:
    """The one record whose slices were read. `columns` are by their quoted names."""
    values = [
        f"flatten(list({column} ORDER BY _row) FILTER (WHERE {column} IS NOT NULL)) AS {column}"
        if shape.kind == "list"
        else f"first({column} ORDER BY _row) FILTER (WHERE {column} IS NOT NULL) AS {column}"
        for column, shape in columns.items()
    ]
    return engine.table(f"{slices.name}_rejoined", select([*values, "0 AS _file", "min(_row) AS _row"], slices))


class _Scanner:
    """Steps through JSON text, of which it holds a few megabytes. Raises ValueError at what it does not expect."""

    def __init__(self, source: TextIO) -> None:
        self._source, self._text, self._at, self._refill_at = source, "", 0, 0

    def peek(self) -> str:
        """The next character that is no space, or "" at the end."""
        while True:
            if self._at >= self._refill_at:
                more = self._source.read(2 * _LONGEST_VALUE - len(self._text) + self._at)
                self._text, self._at, self._refill_at = self._text[self._at :] + more, 0, _LONGEST_VALUE
            if space := _SPACE.match(self._text, self._at):
                self._at = space.end()
            if self._at < self._refill_at:
                return self._text[self._at : self._at + 1]

    def take(self, characters: str) -> str:
        if not (character := self.peek()) or character not in characters:
            raise ValueError(character)
        self._at += 1
        return character

    def value(self) -> str:
        """The next value, as it is written."""
        self.peek()
        start, self._at = self._at, _DECODER.raw_decode(self._text, self._at)[1]
        if self._at - start >= _LONGEST_VALUE:
            raise ValueError("too long")
        return self._text[start : self._at]


def _members(scanner: _Scanner) -> Iterator[tuple[str, str]]:
    """Each key with its value, or with each slice of its list."""
    seen, mark = set[str](), scanner.take("{")
    while mark != "}":
        key = scanner.value()
        if not key.startswith('"') or (name := name_key(json.loads(key))) in seen:
            raise ValueError(key)
        seen.add(name)
        scanner.take(":")
        for value in _slices(scanner) if scanner.peek() == "[" else [scanner.value()]:
            yield key, value
        mark = scanner.take(",}")
    if scanner.peek():
        raise ValueError("a second object")


def _slices(scanner: _Scanner) -> Iterator[str]:
    items, size, mark = list[str](), 0, scanner.take("[")
    if scanner.peek() == "]":
        mark = scanner.take("]")
    while mark != "]":
        if size > _SLICE:
            yield f"[{','.join(items)}]"
            items, size = [], 0
        items.append(scanner.value())
        size += len(items[-1])
        mark = scanner.take(",]")
    yield f"[{','.join(items)}]"
