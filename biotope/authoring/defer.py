"""Set or remove a relation's `deferred: true` in the text of a mapping.

Deferring a relation and then undeferring it leaves the file exactly as it was.
"""

from __future__ import annotations

import copy
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from biotope.core.errors import BiotopeError, Findings, UsageError, nearest
from biotope.core.project import Project
from biotope.core.yaml_edit import (
    Span,
    find,
    line_end,
    new_line,
    read_typed,
    with_entry,
    with_value,
    without_entry,
    write_typed,
)
from biotope.mapping.intent import read_intent, slot_name
from biotope.mapping.read import Mapping, read_mapping

_KEY = "deferred"
_WAS = "  # (was {})"  # follows a value that replaced another, and holds that one
_WAS_NOTE = re.compile(r"  # \(was ([^\r\n)]*)\)")
_COMMENTED = re.compile(rf"""(?<=[\r\n]) *(# )["']?{_KEY}\b""")


def set_deferred(project: Project, path: Path, relation: str, wanted: bool) -> bool:
    """Defer or undefer each slot of a relation, and say whether the file changed.

    A declared relation that the file lacks is added.
    """
    with project.lock():
        mapping = read_mapping(project, path, Findings())
        relations, place = mapping.content.relations, mapping.place("relations")
        known = [*relations, *(read_intent(project, Findings()).relations if wanted else ())]
        if relation not in known and slot_name(relation) not in known:
            raise UsageError(
                f"there is no relation '{relation}'. {nearest(relation, known)}",
                place,
                code="unknown_relation",
                relation=relation,
                known=known,
            )
        relation = relation if relation in known else slot_name(relation)
        text, encoding = read_typed(path)
        written = relations.get(relation)
        if not written:
            text, edits = _with_stub(text, relation, mapping), [_Edit(relation, None, wanted)]
        elif isinstance(written, list):
            edits = [_Edit(relation, index, wanted) for index, slot in enumerate(written) if slot.deferred != wanted]
        else:
            edits = [_Edit(relation, None, wanted)] if written.deferred != wanted else []
        for edit in edits if wanted else reversed(edits):
            text = _edited(text, edit, mapping)
        if edits:
            write_typed(path, text, encoding)
        return bool(edits)


def _edited(text: str, edit: _Edit, mapping: Mapping) -> str:
    """The text after the edit. Of the ways to defer, it takes one that undeferring takes back exactly."""
    results = list(edit.results(text))
    if not results:
        raise BiotopeError(
            f"the relation shares its keys with others through a YAML alias, so `{_KEY}` cannot be changed for it"
            " alone. Edit the file by hand.",
            mapping.place("relations", edit.relation),
            code="cannot_edit_mapping",
            slot=edit.relation,
        )
    back = replace(edit, wanted=not edit.wanted)
    undoable = (result for result in results if next(back.results(result), None) == text)
    return next(undoable, results[0]) if edit.wanted else results[0]


def _with_stub(text: str, relation: str, mapping: Mapping) -> str:
    if "relations" not in mapping.document.data and (root := find(text)):
        text = with_entry(text, root, "relations:")
    section = find(text, "relations")
    if not section or not (section.is_blank or section.entries is not None):
        raise BiotopeError(
            f"add `{relation}: {{{_KEY}: true}}` here by hand.",
            mapping.place("relations"),
            code="cannot_edit_mapping",
            slot=relation,
        )
    return with_entry(text, section, f"{relation}: {{}}" if section.is_flow else f"{relation}:")


@dataclass(frozen=True)
class _Edit:
    """Sets one slot's `deferred` to `wanted`, by trying several edits of the text."""

    relation: str
    index: int | None  # of the slot, if the relation has a list of them
    wanted: bool

    @property
    def _keys(self) -> tuple[str | int, ...]:
        return ("relations", self.relation) if self.index is None else ("relations", self.relation, self.index)

    def results(self, text: str) -> Iterator[str]:
        """The ways to make the change, tidiest first. Each is read back, and counts if nothing else has changed."""
        before = self._meaning(text)
        for result in self._attempts(text):
            if before and self._meaning(result) == (self.wanted, before[1]):
                yield result

    def _meaning(self, text: str) -> tuple[bool, Any] | None:
        """Whether the slot is deferred, and all else that the file says."""
        try:
            data = YAML(typ="safe", pure=True).load(text)
            slot = data
            for key in self._keys:  # copies, since an alias elsewhere may share these values
                slot[key] = copy.copy(slot[key]) or {}
                slot = slot[key]
            deferred = slot.pop(_KEY, None)
        except (YAMLError, AttributeError, LookupError, TypeError, ValueError):
            return None
        return str(deferred).lower() in ("true", "yes", "on", "y", "t", "1"), data

    def _attempts(self, text: str) -> Iterator[str]:
        if not (slot := find(text, *self._keys)):
            return
        value, word = slot.get(_KEY), str(self.wanted).lower()
        for span in filter(None, (value, slot)):
            yield from _restored(text, span)
        if value:
            yield from self._removed(text, value)
            if value.key and not value.in_flow:
                yield f"{text[: value.key.start]}# {text[value.key.start :]}"
            yield with_value(text, value, word)
            yield _replaced(text, value, word)
            return
        for comment in _COMMENTED.finditer(text, slot.key.end if slot.key else slot.start):
            yield text[: comment.start(1)] + text[comment.end(1) :]
        if text[slot.start : slot.start + 1] != "*":
            yield with_entry(text, slot, f"{_KEY}: {word}")
        if slot.entries is None:
            alias = f"<<: {text[slot.start : slot.end]} , " if slot.name is None else ""
            yield _replaced(text, slot, f"{{{alias}{_KEY}: {word}}}")

    def _removed(self, text: str, value: Span) -> Iterator[str]:
        """The text without the entry, but only if the opposite command would write it back exactly."""
        for rest in (without_entry(text, value), _without_first_line(text, value)):
            slot = self._meaning(rest) and find(rest, *self._keys)
            if slot and with_entry(rest, slot, f"{_KEY}: {str(not self.wanted).lower()}") == text:
                yield rest


def _without_first_line(text: str, value: Span) -> str:
    start = value.key.start if value.key else value.start
    return text[:start] + text[line_end(text, value.end) :].lstrip()


def _replaced(text: str, span: Span, value: str) -> str:
    """Replace a value, and keep the old one in a comment. Inside `{ }`, the rest of the line moves down."""
    key = span.key or span
    colon = re.match(r"[ \t]*:?", text[span.start :])
    end = span.start + colon.end() if span.is_blank and colon else span.end
    note = _WAS.format(text[span.start : end]) + (new_line(text, key) if span.in_flow else "")
    return f"{text[: span.start]}{': ' * span.is_blank}{value}{note}{text[end:]}"


def _restored(text: str, span: Span) -> Iterator[str]:
    """Undo `_replaced`, if its comment is there."""
    if note := _WAS_NOTE.match(text, span.end):
        key = span.key or span
        rest = text[note.end() :].removeprefix(new_line(text, key) if span.in_flow else "")
        was_blank = note[1].strip() in ("", ":")
        yield text[: key.end if was_blank else span.start] + note[1] + rest
