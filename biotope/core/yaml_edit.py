"""Change one entry in the text of a YAML file, and leave every other byte as it was typed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.reader import Reader

from biotope.core.files import replacing

_BREAK = re.compile(r"\r\n|\r|\n")
_PLAIN = re.compile(r"([^\W\d_]|\$|\.[a-z]+/)([\w./$ -]*[\w.])?")
_NO_TEXT = ("null", "true", "false", "yes", "no", "on", "off")


@dataclass
class Span:
    """Where a value is written. `end` is after its last character: comments and blank lines below are no part of it."""

    start: int
    end: int
    name: str | None = None  # a scalar's text
    entries: list[tuple[Span, Span]] | None = None  # a mapping's keys and values
    items: list[Span] = field(default_factory=list)  # a list's
    is_flow: bool = False  # it has brackets of its own
    in_flow: bool = False  # it stands inside brackets
    is_open: bool = False  # it ends in a `|` or `>` block, which a line after it could change
    key: Span | None = field(default=None, repr=False)

    @property
    def is_blank(self) -> bool:
        return self.start == self.end

    def get(self, name: str | int) -> Span | None:
        if isinstance(name, int):
            return self.items[name] if name < len(self.items) else None
        return next((value for key, value in self.entries or () if key.name == name), None)


def read_typed(path: Path) -> tuple[str, str]:
    """A file's text, with its byte order mark and line ends, and its encoding."""
    content = path.read_bytes()
    encoding = str(Reader(content).encoding)
    return content.decode(encoding), encoding


def write_typed(path: Path, text: str, encoding: str) -> None:
    with replacing(path.resolve()) as draft:
        draft.write_bytes(text.encode(encoding))


def flow_text(value: object) -> str:
    """Text, a boolean, or a mapping or list of such, as YAML on one line. It may stand anywhere, even in a comment."""
    if isinstance(value, dict):
        return f"{{{', '.join(f'{flow_text(key)}: {flow_text(item)}' for key, item in value.items())}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(flow_text, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    text = str(value)
    if _PLAIN.fullmatch(text) and text.lower() not in _NO_TEXT:
        return text
    return '"' + visible(text.replace("\\", "\\\\").replace('"', '\\"')) + '"'


def visible(text: str) -> str:
    """The text with escapes, which YAML shares with Python, for line breaks and all else that does not print."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def find(text: str, *keys: str | int) -> Span | None:
    """The value under these keys and positions, if it is written there and does not come from an alias."""
    stream = iter(YAML(typ="safe", pure=True).parse(text))
    first = next((event for event in stream if isinstance(event, events.NodeEvent)), None)
    span = _span(first, stream, in_flow=False) if first else None
    for key in keys:
        span = span and span.get(key)
    return span


def _span(event: Any, stream: Iterator[Any], *, in_flow: bool) -> Span:
    span = Span(event.start_mark.index, event.end_mark.index, in_flow=in_flow)
    if isinstance(event, events.ScalarEvent):
        span.name, span.is_open = event.value, event.style in ("|", ">")
    if not isinstance(event, events.CollectionStartEvent):
        return span
    span.is_flow, children = bool(event.flow_style), []
    while not isinstance(inner := next(stream), events.CollectionEndEvent):
        children.append(_span(inner, stream, in_flow=span.is_flow))
    if isinstance(event, events.MappingStartEvent):
        span.entries = list(zip(children[::2], children[1::2], strict=True))
        for key, value in span.entries:
            value.key = key
            if value.is_blank:
                value.start = value.end = key.end
    else:
        span.items = children
    span.end = inner.end_mark.index if span.is_flow else children[-1].end
    span.is_open = not span.is_flow and children[-1].is_open
    return span


def line_start(text: str, index: int) -> int:
    return max(text.rfind("\n", 0, index), text.rfind("\r", 0, index), -(text[:1] != "\ufeff")) + 1


def line_end(text: str, index: int) -> int:
    line_break = _BREAK.search(text, index)
    return line_break.start() if line_break else len(text)


def new_line(text: str, under: Span, deeper: int = 0) -> str:
    """The file's line break, and the spaces that reach the column of `under`."""
    line_break = _BREAK.search(text)
    return (line_break[0] if line_break else "\n") + " " * (under.start - line_start(text, under.start) + deeper)


def with_value(text: str, span: Span, value: str) -> str:
    """The text with another value in place of this one."""
    if not span.is_blank:
        return text[: span.start] + value + text[span.end :]
    colon = re.match(r"[ \t]*:", text[span.start :])
    return f"{text[: span.start]}: {value}{text[span.start + (colon.end() if colon else 0) :]}"


def with_entry(text: str, parent: Span, entry: str) -> str:
    """The text with `entry` as the last one of a mapping, or in place of a null."""
    if parent.is_flow:
        at = parent.entries[-1][1].end if parent.entries else text.index("{", parent.start) + 1
        if parent.entries and parent.entries[-1][1].is_blank and text[at] == ":":
            at += len(re.split(r"[^: ]", text[at:], maxsplit=1)[0])
        return text[:at] + (", " if parent.entries else "") + entry + text[at:]
    if parent.entries:
        closed = [value.end for _, value in parent.entries if not value.is_open]
        first = parent.entries[0][0]
        if not closed:
            return text[: first.start] + entry + new_line(text, first) + text[first.start :]
        at = line_end(text, closed[-1])
        return text[:at] + new_line(text, first) + entry + text[at:]
    if parent.key and parent.is_blank and not parent.in_flow:
        at = line_end(text, parent.start)
        return text[:at] + new_line(text, parent.key, 2) + entry + text[at:]
    return with_value(text, parent, f"{{{entry}}}")


def without_entry(text: str, value: Span) -> str:
    """The text less an entry and what `with_entry` puts before it. A comment on the entry's line goes too."""
    start = value.key.start if value.key else value.start
    if value.in_flow:
        return text[:start].removesuffix(", ") + text[value.end :]
    return re.sub(r"(\r\n|\r|\n) *\Z", "", text[:start]) + text[line_end(text, value.end) :]
