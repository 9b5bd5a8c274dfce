"""Read the sources' keys, and bind each to the slots that it applies to."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from biotope.core.errors import Findings, Place, nearest
from biotope.core.project import Project
from biotope.mapping.bind import BoundSlot, Mappings
from biotope.model.claims import ClaimedProperty
from biotope.model.schema import Key, KeyMember
from biotope.rules.classes import Class, Model, fold
from biotope.rules.folder import DEFINITIONS_FILE, Schemas
from biotope.rules.properties_file import Entry, mend, read_entries


@dataclass
class _Listed:
    """One class and set of fields, whatever each source calls it."""

    definition: Entry
    of_class: Class
    sources: dict[str, Place] = field(default_factory=dict)  # each with the line on which it lists the key


def read_keys(
    project: Project, files: Schemas, model: Model, mappings: Mappings, types: Mapping[str, str], findings: Findings
) -> list[Key]:
    """`types` has every known source, with the type whose keys file serves if it has none of its own."""
    central = _central(project, files, findings)
    listed: dict[tuple[str, frozenset[str]], _Listed] = {}
    for name, path in files.keys.items():
        users = {source for source, kind in types.items() if name == (source if source in files.keys else kind)}
        if not users and model.complete and name not in types.values():
            findings.warn(
                f"no source is called '{name}', so these keys are unused. {nearest(name, types)}",
                Place(project.shown(path)),
            )
        if not users and name == "class":
            continue  # class_keys.properties configures InterMine's web application, in another syntax
        for entry in read_entries(project, path, findings):
            if not (of_class := _class_of(entry, model, findings)):
                continue
            for definition in _definitions(entry, central, findings):
                if _has_fields(definition, of_class, model, findings):
                    identity = of_class.label, frozenset(map(fold, definition.items))
                    key = listed.setdefault(identity, _Listed(definition, of_class))
                    key.sources |= dict.fromkeys(sorted(users), entry.place)
    bound = (_bind(key, model, mappings, findings) for key in listed.values())
    return [key for key in bound if key]


def _central(project: Project, files: Schemas, findings: Findings) -> dict[tuple[str, str], Entry]:
    central: dict[tuple[str, str], Entry] = {}
    for entry in (entry for path in files.definitions for entry in read_entries(project, path, findings)):
        first = central.setdefault((fold(entry.of_class), entry.part), entry)
        if set(map(fold, first.items)) != set(map(fold, entry.items)):
            findings.error(f"{entry.name} is also defined at {first.place}, with other fields. Keep one.", entry.place)
    return central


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
    if not found and model.complete:
        hint = nearest(entry.of_class, model.names)
        findings.warn(f"unknown class '{entry.of_class}', so the key is ignored. {hint}", entry.place)
    elif found and found.is_relation:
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
            hint = mend(name, defined) if defined else f"To define a key here, write `{entry.name}.key = {name}`."
            findings.error(f"no *{DEFINITIONS_FILE} defines {entry.name}.{name}. {hint}", entry.place)
    return [defined[name] for name in entry.items if name in defined]


def _has_fields(key: Entry, of_class: Class, model: Model, findings: Findings) -> bool:
    is_unused = any(found.is_mapped for found in model.classes.values()) and not model.below(of_class)
    if is_unused and model.complete and not of_class.is_modelled:
        findings.warn(f"no mapping has a {of_class.label} or a subclass of it, so {key.name} is ignored.", key.place)
        return False
    faults = [] if key.items else ["the key names no field."]
    for name in key.items:
        named = model.get(name)
        if model.is_collection(of_class, name):
            faults.append(f"'{name}' is a collection, which cannot be part of a key.")
        elif model.lacks(of_class, name) and named and named.is_relation:
            faults.append(f"'{name}' is a relation, which cannot be part of a key. A property with `entity:` can.")
        elif model.lacks(of_class, name):
            faults.append(f"{key.of_class} has no field '{name}'. {mend(name, model.fields(of_class).values())}")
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
    _warn_if_idle(key, fields, model, mappings, findings)
    if not all(columns) or not any(member.lists_key for member in members):
        return None
    return Key(key.definition.name, fields, members, tuple(dict.fromkeys(key.sources.values())))


def _warn_if_idle(key: _Listed, fields: Sequence[str], model: Model, mappings: Mappings, findings: Findings) -> None:
    """Warn of a source that lists the key and maps its class, but not all its fields."""
    slots = [slot for slot in mappings.slots if not slot.content.is_stub and model.is_a(slot.label, key.of_class)]
    for source, place in key.sources.items():
        own = [slot for slot in slots if slot.mapping.source == source]
        mapped = {fold(name) for slot in own for name in slot.content.properties}
        if own and model.complete and (absent := [name for name in fields if fold(name) not in mapped]):
            findings.warn(
                f"{key.definition.name} matches nothing for {source}, whose {own[0].label} has no property"
                f" '{absent[0]}'. Map it at {own[0].place()}, or remove the key.",
                place,
            )


def property_named(bound: BoundSlot, name: str) -> ClaimedProperty | None:
    """The property of that very name, or else the one that differs only in case and underscores."""
    alike = [found for found in bound.properties if fold(found.name) == fold(name)]
    return next((found for found in alike if found.name == name), alike[0] if alike else None)
