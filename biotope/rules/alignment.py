"""`alignment.yaml`: each equivalence is one more key, between two entities of two mappings."""

from __future__ import annotations

import re
from itertools import product
from pathlib import Path
from typing import Literal

from biotope.core.errors import BiotopeError, Findings, nearest
from biotope.core.project import Project
from biotope.core.yamlfile import Document, read_yaml
from biotope.mapping.bind import BoundSlot, Mappings
from biotope.mapping.model import EntitySpec, StrictModel
from biotope.model.claims import ClaimedProperty
from biotope.model.schema import Key, KeyMember
from biotope.rules.folder import readable
from biotope.rules.keys import check_key_types, property_named


class Side(StrictModel):
    mapping: str
    node_type: str


class JoinOn(StrictModel):
    a: str
    b: str


class Equivalence(StrictModel):
    a: Side
    b: Side
    kind: Literal["same_node", "similarity"] = "same_node"
    join_on: JoinOn
    confidence: float | None = None
    reason: str | None = None


class AlignmentFile(StrictModel):
    mappings: list[str] = []
    equivalences: list[Equivalence] = []


def read_alignment(project: Project, path: Path, mappings: Mappings, findings: Findings) -> list[Key]:
    document = read_yaml(readable(project, path), project.shown(path))
    keys = []
    for index, entry in enumerate((document.parse(AlignmentFile, findings) or AlignmentFile()).equivalences):
        place, sides = document.place("equivalences", index), []
        if entry.kind == "similarity":
            findings.warn("a similarity merges nothing, and is ignored.", place, code="similarity_ignored")
            continue
        for side in ("a", "b"):
            with findings.catching():
                sides.append(_side(document, index, entry, side, mappings))
        for (a, on_a), (b, on_b) in product(*sides) if len(sides) == 2 else ():
            if a is b and on_a is on_b:
                findings.error(
                    "both sides are the same. To merge the records of one source, give it a key.",
                    place,
                    code="alignment_with_itself",
                )
            name = (
                f"{a.slot.mapping.stem}.{a.slot.label}.{on_a.name} = {b.slot.mapping.stem}.{b.slot.label}.{on_b.name}"
            )
            check_key_types(name, place, [[on_a, on_b]], findings)
            members = KeyMember(a.number, (on_a.name,), True), KeyMember(b.number, (on_b.name,), False)
            keys.append(Key(name, (on_a.name,), members, (place,), aligns=(a.slot.label, b.slot.label)))
    return keys


def _side(
    document: Document, index: int, entry: Equivalence, name: str, mappings: Mappings
) -> list[tuple[BoundSlot, ClaimedProperty]]:
    """The side's slots, each with its property. A slot with a fault, which is reported already, is left out."""
    side, joined = getattr(entry, name), getattr(entry.join_on, name)
    stems = {mapping.stem: mapping for mapping in mappings.files}
    # biotope 0.8 wrote stems as Python identifiers.
    alike = [m for m in mappings.files if _identifier(side.mapping) in map(_identifier, (m.stem, m.path.stem))]
    mapping = stems.get(side.mapping) or (alike[0] if len(alike) == 1 else None)
    if not mapping and not mappings.complete:
        return []
    if not mapping:
        place = document.place("equivalences", index, name, "mapping")
        raise BiotopeError(
            f"no mapping '{side.mapping}'. {nearest(side.mapping, stems)}",
            place,
            code="unknown_mapping",
            mapping=side.mapping,
            known=list(stems),
        )
    own = [slot for slot in mappings.slots if slot.mapping is mapping and isinstance(slot.content, EntitySpec)]
    entities = dict.fromkeys(slot.label for slot in own if not slot.content.is_stub)
    if side.node_type not in entities:
        place = document.place("equivalences", index, name, "node_type")
        raise BiotopeError(
            f"{mapping.stem} binds no entity '{side.node_type}'. {nearest(side.node_type, entities)}",
            place,
            code="unknown_entity",
            entity=side.node_type,
            known=list(entities),
        )
    slots = [bound for bound in mappings.bound if bound.slot.mapping is mapping and bound.slot.label == side.node_type]
    joinable = [(bound, claimed) for bound in slots if (claimed := property_named(bound, joined))]
    if slots and not joinable:
        slot = slots[0].slot
        hint = nearest(joined, slot.content.properties)
        raise BiotopeError(
            f"{slot.label} has no property '{joined}'. {hint} To join on a field, map it at {slot.place()}.",
            document.place("equivalences", index, "join_on", name),
            code="unknown_property",
            label=slot.label,
            property=joined,
            known=list(slot.content.properties),
        )
    return joinable


def _identifier(stem: str) -> str:
    return re.sub(r"\W", "_", stem).lstrip("_")
