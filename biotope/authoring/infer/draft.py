"""A mapping with the evidence for each choice, and its YAML."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from biotope.core.yaml_edit import flow_text, visible

Selector = dict[str, Any]

LOOSE_XREFS = "Xrefs are often looser than identity. Limit them in identity.yaml first."
_FEW_FIELDS = 12  # more than these are not worth listing only to leave some out


@dataclass
class Property:
    name: str
    selector: Selector
    evidence: str = ""
    is_list: bool = False
    is_doubtful: bool = False  # it is then commented out

    @property
    def is_plain(self) -> bool:
        return self.selector == {"field": self.name} and not self.evidence


@dataclass
class SlotDraft:
    """One slot. `keys` are all but its properties, and `evidence` has a comment for some of them.

    `other_fields` says that the plain properties are the fields that no selector names, apart from those `left_out`.
    """

    section: str
    name: str
    keys: dict[str, Any]
    properties: list[Property] = field(default_factory=list)
    evidence: dict[str, str] = field(default_factory=dict)
    comment: str = ""
    other_fields: bool = False
    left_out: bool = False
    is_doubtful: bool = False


@dataclass
class Draft:
    slots: list[SlotDraft] = field(default_factory=list)
    lookups: dict[str, dict[str, Any]] = field(default_factory=dict)

    def add(self, slot: SlotDraft) -> SlotDraft:
        self.slots.append(slot)
        return slot

    @property
    def doubts(self) -> int:
        return sum(slot.is_doubtful or sum(each.is_doubtful for each in slot.properties) for slot in self.slots)

    def lines(self) -> Iterator[str]:
        if self.lookups:
            yield from ("", "lookups:", *(f"  {name}: {flow_text(spec)}" for name, spec in self.lookups.items()))
        for section in ("entities", "relations", "links"):
            by_name: dict[str, list[SlotDraft]] = {}
            for slot in self.slots:
                if slot.section == section:
                    by_name.setdefault(slot.name, []).append(slot)
            yield from ("", f"{section}:") if by_name else ()
            for name, slots in by_name.items():
                yield from _indented(_named_slots(name, slots))


def _named_slots(name: str, slots: list[SlotDraft]) -> Iterator[str]:
    """One slot, or a list of them. Those under one name are all doubtful, or none is."""
    lines = [f"{flow_text(name)}:"]
    for slot in slots:
        first, *rest = _slot(slot)
        own = [first, *rest] if len(slots) == 1 else [f"- {first}", *_indented(rest)]
        lines += _indented([*_comment(slot.comment), *own])
    return (f"# {line}" if slots[0].is_doubtful else line for line in lines)


def _slot(slot: SlotDraft) -> Iterator[str]:
    for key, value in slot.keys.items():
        yield _entry(key, value, slot.evidence.get(key, ""))
    plain = [each for each in slot.properties if each.is_plain]
    special = [each for each in slot.properties if not each.is_plain]
    must_list = not slot.other_fields or (slot.left_out and len(plain) <= _FEW_FIELDS)
    if must_list and plain and not special:
        yield _entry("properties", [each.name for each in plain])
    elif listed := slot.properties if must_list else special:
        yield "properties:"
        for each in listed:
            yield f"  {'# ' * each.is_doubtful}{_entry(each.name, each.selector, each.evidence)}"
    if plain and not must_list:
        yield "other_fields: true"


def _entry(key: str, value: Any, evidence: str = "") -> str:
    is_short = isinstance(value, dict) and list(value) == ["field"]
    return f"{flow_text(key)}: {flow_text(value['field'] if is_short else value)}" + (
        f"  # {visible(evidence)}" if evidence else ""
    )


def _comment(text: str) -> list[str]:
    return [f"# {line}" for line in textwrap.wrap(visible(text), 110)]


def _indented(lines: Iterator[str] | list[str]) -> Iterator[str]:
    return (f"  {line}" for line in lines)
