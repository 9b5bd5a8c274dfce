"""Check mapping files against their manifests, without reading a row."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from biotope.core.errors import BiotopeError, Findings, nearest
from biotope.core.project import Project
from biotope.croissant.manifest import Manifest, RecordSet, manifest_path, read_manifest
from biotope.engine.duckdb import DuckDB
from biotope.mapping.maps import SlotMaps, read_slot_maps
from biotope.mapping.model import EntitySpec, RelationSpec
from biotope.mapping.read import Mapping, read_mapping
from biotope.mapping.row import RowFields
from biotope.mapping.selector import check_selector
from biotope.mapping.slot import Slot, compile_slot
from biotope.model.claims import ClaimedProperty
from biotope.sql.quoting import quote
from biotope.values.shape import Column


@dataclass(frozen=True)
class BoundSlot:
    """A slot that will give claims, with the types that its manifest declares."""

    number: int
    slot: Slot
    manifest: Manifest
    record_set: RecordSet
    maps: SlotMaps | None
    fields: tuple[str, ...]
    typed: tuple[str, ...]
    properties: tuple[ClaimedProperty, ...]
    keep_text: tuple[str, ...] = ()  # properties that meet another type, so their claims keep the file's text too


@dataclass
class Mappings:
    """All of a project's mappings, in build order."""

    files: list[Mapping] = field(default_factory=list)
    manifests: dict[Path, Manifest] = field(default_factory=dict)
    slots: list[Slot] = field(default_factory=list)  # stubs, deferred and faulty ones too
    bound: list[BoundSlot] = field(default_factory=list)  # only those without a fault
    complete: bool = True  # false if a file could not be read, so that names may be missing


def bind_mappings(project: Project, paths: Sequence[Path], checker: DuckDB, findings: Findings) -> Mappings:
    mappings = Mappings()
    for path in paths:
        with findings.catching():
            mappings.files.append(read_mapping(project, path, findings))
    mappings.complete = len(mappings.files) == len(paths)
    for mapping in mappings.files:
        manifest = None
        with findings.catching(mapping.place("croissant")):
            manifest = _manifest_of(project, mapping, mappings.manifests)
        for name, selector in mapping.content.ids.items():
            check_selector(mapping, selector, ("ids", name), findings)
        parts: list[tuple[str, EntitySpec | RelationSpec]] = [
            *mapping.content.entities.items(),
            *mapping.content.relations.items(),
        ]
        for label, content in parts:
            slot, faults = Slot(mapping, label, content), Findings()
            mappings.slots.append(slot)
            if slot.is_deferred or content.is_stub:
                continue
            _check_grammar(slot, faults)
            if manifest and content.record_set:
                with faults.catching(slot.place("record_set")):
                    bound = _bind(project, len(mappings.bound), slot, manifest, checker, faults)
                    if not faults.errors and not mapping.is_damaged(slot.place()):
                        mappings.bound.append(bound)
            findings.extend(faults)
    return mappings


def _manifest_of(project: Project, mapping: Mapping, known: dict[Path, Manifest]) -> Manifest | None:
    named = mapping.content.croissant
    if named is None:
        if mapping.is_damaged(mapping.place("croissant")):
            return None
        raise BiotopeError(
            "the key is missing. It names the manifest: `croissant: .biotope/datasets/data/NAME.jsonld`."
        )
    from_mapping = project.shown(mapping.path.parent / named)
    if named.startswith("../") and (project.root / from_mapping).is_relative_to(project.datasets):
        raise BiotopeError(f"the path starts at the project's root, not here. Write `croissant: {from_mapping}`.")
    path = project.permit(project.root / named)
    if path.suffix.lower() not in (".jsonld", ".json") and (added := manifest_path(project, path)).is_file():
        raise BiotopeError(f"{named} is the data, not its manifest. Write `croissant: {project.shown(added)}`.")
    if not path.is_file():
        choices = sorted(map(project.shown, project.datasets.rglob("*.jsonld")))
        hint = nearest(named, choices) if choices else "Describe the data with `biotope add` first."
        raise BiotopeError(f"there is no manifest {named}. {hint}")
    if path not in known:
        known[path] = read_manifest(project, path)
    return known[path]


def _check_grammar(slot: Slot, findings: Findings) -> None:
    mapping, content = slot.mapping, slot.content
    absent = {key: slot.place(key) for key, part in content.required.items() if not part}
    if missing := [key for key, at in absent.items() if not (mapping.is_damaged(at) or mapping.is_misspelt(at))]:
        other = "defer it with `deferred: true`" if isinstance(content, RelationSpec) else "leave it empty"
        findings.error(
            f"the slot is half bound: it lacks {' and '.join(missing)}. Complete it, or {other}.", slot.place()
        )
    for name, selector in slot.identity.items():
        check_selector(mapping, selector, (*slot.keys, name), findings)
        if getattr(selector, "entity", "") is None and not mapping.is_damaged(slot.place(name)):
            findings.error("the end names no entity. Add `entity: NAME`.", slot.place(name))
    for name, wanted in content.properties.items():
        place = slot.place("properties", name)
        check_selector(mapping, wanted, (*slot.keys, "properties", name), findings)
        if not name.strip() or "\0" in name:
            findings.error("a property needs a name.", place)
        elif wanted.entity and isinstance(content, RelationSpec):
            findings.error("only an entity can have a reference. Remove `entity`.", place)
        elif wanted.entity and (wanted.merge or wanted.split):
            findings.error("a reference points at one node. For several, write a relation with an explode.", place)
        elif wanted.entity and not re.fullmatch(r"\w{1,100}", name, re.ASCII):
            findings.error("a reference's name becomes an edge label: use letters, digits and underscores.", place)


def _bind(
    project: Project, number: int, slot: Slot, manifest: Manifest, checker: DuckDB, faults: Findings
) -> BoundSlot:
    content = slot.content
    record_set = manifest.record_set(content.record_set or "")
    namesakes = [found.id for found in manifest.record_sets if found.name == content.record_set]
    if len(namesakes) > 1 and record_set.id != content.record_set:
        faults.warn(
            f"{len(namesakes)} record sets are called '{content.record_set}', and only the first is read."
            f" Use one of their ids: {', '.join(namesakes)}",
            slot.place("record_set"),
        )
    shapes = {found.name: found.shape for found in record_set.fields}
    maps = None
    if content.nmap or content.dupmap:
        unreadable = Findings()
        with unreadable.catching(slot.place("nmap" if content.nmap else "dupmap")):
            maps = read_slot_maps(project, manifest, record_set, content.nmap, content.dupmap)
        unreadable.stop_on_errors()
    added = maps.outputs if maps else {}
    row = RowFields(
        record_set.name,
        {name: Column(quote(name), shape) for name, shape in (shapes | added).items()},
        {found.name: found.unsupported for found in record_set.fields if found.unsupported},
    )
    query = compile_slot(slot, row, checker, faults)
    inputs = maps.inputs if maps else ()
    fields, typed = (tuple(name for name in names if name not in added) + inputs for names in (row.used, row.typed))
    return BoundSlot(number, slot, manifest, record_set, maps, fields, typed, tuple(query.properties))
