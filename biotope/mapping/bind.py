"""Bind slots: check mapping files against their manifests, without reading a row."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from biotope.core.errors import BiotopeError, Findings, nearest
from biotope.core.project import Project
from biotope.croissant.manifest import Manifest, RecordSet, manifest_path, read_manifest
from biotope.engine.duckdb import DuckDB
from biotope.mapping.checks import check_selector, check_slot
from biotope.mapping.lookups.bind import BoundLookup, LookupBinder
from biotope.mapping.maps import MapTable, bind_duplicate_map, bind_name_map
from biotope.mapping.other_fields import with_other_fields
from biotope.mapping.prefixes import read_prefixes
from biotope.mapping.query import compile_slot
from biotope.mapping.read import Mapping, read_mapping
from biotope.mapping.row import declared_fields
from biotope.mapping.slot import Slot, slots_of
from biotope.mapping.transforms import RecordTransform, SlotInputs, fields_to_read
from biotope.model.claims import ClaimedProperty
from biotope.model.prefixes import PrefixMap


@dataclass(frozen=True)
class BoundSlot:
    """A slot that will give claims, with the types that its manifest declares."""

    number: int  # its position among the project's bound slots, where those of links come last
    slot: Slot
    manifest: Manifest
    record_set: RecordSet
    transforms: tuple[RecordTransform, ...]
    fields: tuple[str, ...]  # to read from the record set
    typed: tuple[str, ...]  # those of them whose values must fit their declared types
    properties: tuple[ClaimedProperty, ...]
    prefixes: PrefixMap
    keep_text: tuple[str, ...] = ()  # properties that another slot gives in another type: see `ClaimedProperty.written`
    members: tuple[tuple[str, str], ...] = ()  # a field and a member, for structs of which only some are needed
    lookups: tuple[BoundLookup, ...] = ()  # those that it uses, directly or not

    @property
    def inputs(self) -> SlotInputs:
        """The slot's own record set, then all that its transforms and lookups read."""
        own = SlotInputs(record_sets=((self.manifest, self.record_set),))
        others = [transform.inputs for transform in self.transforms] + [lookup.inputs for lookup in self.lookups]
        return sum(others, own)


@dataclass
class Mappings:
    """All of a project's mappings, in build order."""

    files: list[Mapping] = field(default_factory=list)
    manifests: dict[Path, Manifest] = field(default_factory=dict)
    slots: list[Slot] = field(default_factory=list)  # stubs, deferred and faulty ones too
    bound: list[BoundSlot] = field(default_factory=list)  # only those without a fault
    link_slots: list[Slot] = field(default_factory=list)  # links make no element, and are in neither list above
    bound_links: list[BoundSlot] = field(default_factory=list)
    prefixes: PrefixMap = field(default_factory=PrefixMap)
    complete: bool = True  # false if a file could not be read, so that names may be missing

    @property
    def all_bound(self) -> list[BoundSlot]:
        """Every slot that reads rows, by number."""
        return [*self.bound, *self.bound_links]


def bind_mappings(project: Project, paths: Sequence[Path], checker: DuckDB, findings: Findings) -> Mappings:
    """Read and check the mapping files. Every fault goes to `findings`; `checker` types the expressions."""
    mappings = Mappings(prefixes=read_prefixes(project, findings))
    for path in paths:
        with findings.catching():
            mappings.files.append(read_mapping(project, path, findings))
    mappings.complete = len(mappings.files) == len(paths)
    for mapping in mappings.files:
        manifest = None
        with findings.catching(mapping.place("croissant")):
            manifest = _manifest_of(project, mapping, mappings.manifests)
        lookups = LookupBinder(
            mapping, manifest, partial(_manifest_at, project, mapping, mappings.manifests), checker, findings
        )
        for name, selector in mapping.content.ids.items():
            check_selector(mapping, selector, ("ids", name), findings)
        for slot in slots_of(mapping):
            listed = mappings.link_slots if slot.link else mappings.slots
            listed.append(slot)
            if slot.is_deferred or slot.content.is_stub:
                continue
            faults = Findings()
            check_slot(slot, faults)
            if manifest and slot.content.record_set:
                with faults.catching(slot.place("record_set")):
                    bound = _bind(project, mappings, slot, manifest, lookups, faults)
                    listed[-1] = bound.slot  # with the properties that `other_fields` stands for
                    if not (faults.errors or mapping.is_damaged(slot.place())) and all(
                        lookup.is_sound for lookup in bound.lookups
                    ):
                        (mappings.bound_links if slot.link else mappings.bound).append(bound)
            findings.extend(faults)
    mappings.bound_links = [replace(link, number=n) for n, link in enumerate(mappings.bound_links, len(mappings.bound))]
    return mappings


def by_record_set(slots: Iterable[BoundSlot]) -> list[list[BoundSlot]]:
    """The slots in groups that share a record set, which is then read once for each group."""
    groups: dict[tuple[Path, str], list[BoundSlot]] = {}
    for bound in slots:
        groups.setdefault((bound.manifest.path, bound.record_set.id), []).append(bound)
    return list(groups.values())


def _manifest_of(project: Project, mapping: Mapping, known: dict[Path, Manifest]) -> Manifest | None:
    """The manifest that `croissant` names. None if that key is faulty, which has been reported."""
    named = mapping.content.croissant
    if named is None:
        if mapping.is_damaged(mapping.place("croissant")):
            return None
        raise BiotopeError(
            "the key is missing. It names the manifest: `croissant: .biotope/datasets/data/NAME.jsonld`.",
            code="missing_key",
            key="croissant",
        )
    return _manifest_at(project, mapping, known, named)


def _manifest_at(project: Project, mapping: Mapping, known: dict[Path, Manifest], named: str) -> Manifest:
    from_mapping = project.shown(mapping.path.parent / named)
    if named.startswith("../") and (project.root / from_mapping).is_relative_to(project.datasets):
        raise BiotopeError(
            f"the path starts at the project's root, not here. Write `croissant: {from_mapping}`.",
            code="unknown_manifest",
            manifest=named,
            known=[from_mapping],
        )
    path = project.permit(project.root / named)
    if path.suffix.lower() not in (".jsonld", ".json") and (added := manifest_path(project, path)).is_file():
        raise BiotopeError(
            f"{named} is the data, not its manifest. Write `croissant: {project.shown(added)}`.",
            code="unknown_manifest",
            manifest=named,
            known=[project.shown(added)],
        )
    if not path.is_file():
        choices = sorted(map(project.shown, project.datasets.rglob("*.jsonld")))
        hint = nearest(named, choices) if choices else "Describe the data with `biotope add` first."
        raise BiotopeError(
            f"there is no manifest {named}. {hint}", code="unknown_manifest", manifest=named, known=choices
        )
    if path not in known:
        known[path] = read_manifest(project, path)
    return known[path]


def _bind(
    project: Project, mappings: Mappings, slot: Slot, manifest: Manifest, lookups: LookupBinder, faults: Findings
) -> BoundSlot:
    record_set = _record_set_of(slot, manifest, faults)
    transforms = _transforms_of(project, slot, MapTable(manifest, record_set), faults)
    shapes = {declared.name: declared.shape for declared in record_set.fields}
    for transform in transforms:
        shapes |= transform.fields_added
    if slot.content.other_fields and not slot.link:
        slot = with_other_fields(slot, lookups.compiler(declared_fields(record_set, shapes), Findings()), faults)
    row = declared_fields(record_set, shapes)
    query = compile_slot(slot, lookups.compiler(row, faults))
    fields, typed = fields_to_read(row.used, transforms), fields_to_read(row.typed, transforms)
    number = len(mappings.bound)
    whole = fields_to_read((), transforms)
    members = tuple((name, member) for name, member in row.used_members() if name not in whole)
    return BoundSlot(
        number, slot, manifest, record_set, transforms, fields, typed, query.properties, mappings.prefixes,
        members=members, lookups=lookups.used_by(query.steps),
    )  # fmt: skip


def _record_set_of(slot: Slot, manifest: Manifest, faults: Findings) -> RecordSet:
    name = slot.content.record_set or ""
    record_set = manifest.record_set(name)
    namesakes = [other.id for other in manifest.record_sets if other.name == name]
    if len(namesakes) > 1 and record_set.id != name:
        faults.warn(
            f"{len(namesakes)} record sets are called '{name}', and only the first is read."
            f" Use one of their ids: {', '.join(namesakes)}",
            slot.place("record_set"),
            code="ambiguous_record_set",
            record_set=name,
            candidates=namesakes,
        )
    return record_set


def _transforms_of(project: Project, slot: Slot, own: MapTable, faults: Findings) -> tuple[RecordTransform, ...]:
    """The slot's record transforms, in the order in which they run. If one is faulty, the slot is not compiled."""
    transforms: list[RecordTransform] = []
    findings = Findings()
    if nmap := slot.content.nmap:
        with findings.catching(slot.place("nmap")):
            transforms.append(bind_name_map(project, own, nmap, findings))
    # A name map that cannot be read leaves the added fields unknown, so the keys of a duplicate map cannot be checked.
    if (dupmap := slot.content.dupmap) and (transforms or not nmap):
        with findings.catching(slot.place("dupmap")):
            added = [name for transform in transforms for name in transform.fields_added]
            transforms.append(bind_duplicate_map(project, own, dupmap, added, findings))
    findings.stop_on_errors()
    faults.extend(findings)
    return tuple(transforms)
