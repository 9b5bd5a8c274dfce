"""Read the sources' keys, and bind each to the slots that it applies to."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from biotope.errors import Findings, Place, nearest
from biotope.mapping.bind import BoundSlot, Mappings
from biotope.mapping.values import ClaimedProperty
from biotope.merge.classes import Class, Model, fold
from biotope.merge.properties import Entry, read_entries
from biotope.merge.schema import Key, KeyMember
from biotope.project import Project

KEYS_FILE, DEFINITIONS_FILE = "_keys.properties", "_keyDefs.properties"


@dataclass
class _Listed:
    """One class and set of fields, whatever each source calls it."""

    definition: Entry
    of_class: Class
    sources: set[str] = field(default_factory=set)
    places: list[Place] = field(default_factory=list)


def read_keys(
    project: Project, model: Model, mappings: Mappings, types: Mapping[str, str], findings: Findings
) -> list[Key]:
    """`types` has every known source, with the type whose keys file serves if it has none of its own."""
    files = {path.name.removesuffix(KEYS_FILE): path for path in sorted(project.schemas.glob(f"*{KEYS_FILE}"))}
    central = {
        (fold(entry.of_class), entry.part): entry
        for path in sorted(project.schemas.glob(f"*{DEFINITIONS_FILE}"))
        for entry in read_entries(project, path, findings)
    }
    listed: dict[tuple[str, frozenset[str]], _Listed] = {}
    for name, path in files.items():
        users = {source for source, kind in types.items() if name == (source if source in files else kind)}
        if not users and mappings.complete and name not in types.values():
            findings.warn(
                f"no source is called '{name}', so these keys are unused. {nearest(name, types)}",
                Place(project.shown(path)),
            )
        for entry in read_entries(project, path, findings):
            of_class = _class_of(entry, model, findings)
            for definition in _definitions(entry, central, findings) if of_class else ():
                if of_class and _has_fields(definition, of_class, model, mappings, findings):
                    identity = of_class.label, frozenset(map(fold, definition.items))
                    key = listed.setdefault(identity, _Listed(definition, of_class))
                    key.sources |= users
                    key.places += [entry.place] if users else []
    bound = (_bind(key, model, mappings, findings) for key in listed.values())
    return [key for key in bound if key]


def check_key_types(name: str, place: Place, columns: list[list[ClaimedProperty]], findings: Findings) -> None:
    """`columns` has, for each field of a key, the properties that it compares."""
    for properties in columns:
        if listing := next((found for found in properties if found.type.is_list or found.collect), None):
            findings.error(
                f"{name}: '{listing.name}' is a list, which cannot be part of a key. Use a property with one value.",
                place,
            )
        elif len({found.entity is None for found in properties}) > 1:
            findings.error(
                f"{name}: '{properties[0].name}' is a reference in one mapping and a value in another.", place
            )


def _class_of(entry: Entry, model: Model, findings: Findings) -> Class | None:
    found = model.get(entry.of_class)
    if not found:
        hint = nearest(entry.of_class, model.names)
        findings.warn(f"unknown class '{entry.of_class}', so the key is ignored. {hint}", entry.place)
    elif found.is_relation:
        findings.error(f"'{entry.of_class}' is a relation. Its key is `key: [...]` in the mapping.", entry.place)
        return None
    return found


def _definitions(entry: Entry, central: Mapping[tuple[str, str], Entry], findings: Findings) -> list[Entry]:
    """An inline key, or the central ones that `Class = key, key` selects."""
    if entry.part:
        return [entry]
    defined = {name: found for (of_class, name), found in central.items() if of_class == fold(entry.of_class)}
    for name in entry.items:
        if name not in defined:
            hint = nearest(name, defined) if defined else f"To define a key here, write `{entry.name}.key = {name}`."
            findings.error(f"no *{DEFINITIONS_FILE} defines {entry.name}.{name}. {hint}", entry.place)
    return [defined[name] for name in entry.items if name in defined]


def _has_fields(key: Entry, of_class: Class, model: Model, mappings: Mappings, findings: Findings) -> bool:
    known, faults = model.fields(of_class), [] if key.items else ["the key names no field."]
    for name in key.items:
        named = model.get(name)
        if model.is_collection(of_class, name):
            faults.append(f"'{name}' is a collection, which cannot be part of a key.")
        elif fold(name) not in known and named and named.is_relation:
            faults.append(f"'{name}' is a relation, which cannot be part of a key. A property with `entity:` can.")
        elif fold(name) not in known and mappings.complete:
            faults.append(f"{key.of_class} has no field '{name}'. {nearest(name, known.values())}")
    for fault in faults:
        findings.error(f"{key.name}: {fault}", key.place)
    return not faults


def _bind(key: _Listed, model: Model, mappings: Mappings, findings: Findings) -> Key | None:
    fields = tuple({fold(name): name for name in key.definition.items}.values())
    slots = [bound for bound in mappings.bound if model.is_a(bound.slot.label, key.of_class)]
    held = [[property_named(bound, name) for name in fields] for bound in slots]
    columns = [[found for found in column if found] for column in zip(*held, strict=True)]
    check_key_types(key.definition.name, key.definition.place, columns, findings)
    members = tuple(
        KeyMember(
            bound.number, tuple(p.name if p else None for p in properties), bound.slot.mapping.source in key.sources
        )
        for bound, properties in zip(slots, held, strict=True)
        if any(properties)
    )
    if not all(columns) or not any(member.lists_key for member in members):
        return None
    return Key(key.definition.name, fields, members, tuple(key.places))


def property_named(bound: BoundSlot, name: str) -> ClaimedProperty | None:
    """The property of that very name, or else the one that differs only in case and underscores."""
    alike = [found for found in bound.properties if fold(found.name) == fold(name)]
    return next((found for found in alike if found.name == name), alike[0] if alike else None)
