"""Read the sources' keys, and bind each to the slots that it applies to."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from biotope.core.errors import Finding, Findings, Place, nearest
from biotope.core.project import Project
from biotope.mapping.bind import BoundSlot, Mappings
from biotope.model.claims import ClaimedProperty
from biotope.model.schema import Key, KeyMember
from biotope.rules.classes import Class, Model, fold
from biotope.rules.folder import DEFINITIONS_FILE, SchemaFiles
from biotope.rules.properties_file import PropertiesEntry, hint_for_item, read_entries


@dataclass
class _ListedKey:
    """A key that some sources list. Keys with the same class and fields are one, whatever each source calls it."""

    definition: PropertiesEntry
    of_class: Class
    sources: dict[str, Place] = field(default_factory=dict)  # each with the line on which it lists the key


def read_keys(
    project: Project, files: SchemaFiles, model: Model, mappings: Mappings, types: Mapping[str, str], findings: Findings
) -> list[Key]:
    """Read all keys files. `types` maps each source to its type, whose file it uses if it has none of its own."""
    central = _read_definitions(project, files, findings)
    listed: dict[tuple[str, frozenset[str]], _ListedKey] = {}
    for name, path in files.keys.items():
        users = {source for source, kind in types.items() if name == (source if source in files.keys else kind)}
        if not users and model.complete and name not in types.values():
            findings.warn(
                f"no source is called '{name}', so these keys are unused. {nearest(name, types)}",
                Place(project.shown(path)),
                code="unknown_source",
                source=name,
                known=list(types),
            )
        if not users and name == "class":
            continue  # class_keys.properties configures InterMine's web application, in another syntax
        for entry in read_entries(project, path, findings):
            if not (of_class := _class_of(entry, model, findings)):
                continue
            for definition in _definitions(entry, of_class, model, central, findings):
                if _has_fields(definition, of_class, model, findings):
                    identity = of_class.label, frozenset(map(fold, definition.items))
                    key = listed.setdefault(identity, _ListedKey(definition, of_class))
                    key.sources |= dict.fromkeys(sorted(users), entry.place)
    of_binding = Findings()
    bound = [_bind(key, model, mappings, of_binding) for key in listed.values()]
    findings.extend(_with_unmapped_folded(list(of_binding)))
    return [key for key in bound if key]


def _with_unmapped_folded(findings: list[Finding]) -> list[Finding]:
    """One warning for all keys whose fields are not mapped. A mine's stock keys give many, which bury the rest."""
    unmapped = [finding for finding in findings if finding.code == "key_field_not_mapped"]
    if len(unmapped) < 2:
        return findings
    first, *others = unmapped
    listed = ", ".join(f"{other.facts['key']} for {other.facts['source']} ({other.place})" for other in others)
    facts = first.facts | {"others": [other.facts | {"at": str(other.place)} for other in others]}
    folded = replace(first, message=f"{first.message} So it is with {listed}.", facts=facts)
    return [folded, *(finding for finding in findings if finding not in unmapped)]


def _read_definitions(
    project: Project, files: SchemaFiles, findings: Findings
) -> dict[tuple[str, str], PropertiesEntry]:
    """The keys of the keyDefs files, by folded class and name."""
    central: dict[tuple[str, str], PropertiesEntry] = {}
    for entry in (entry for path in files.definitions for entry in read_entries(project, path, findings)):
        first = central.setdefault((fold(entry.of_class), entry.part), entry)
        if set(map(fold, first.items)) != set(map(fold, entry.items)):
            findings.error(
                f"{entry.name} is also defined at {first.place}, with other fields. Keep one.",
                entry.place,
                code="key_defined_twice",
                key=entry.name,
                other=str(first.place),
            )
    return central


def check_key_types(name: str, place: Place, columns: list[list[ClaimedProperty]], findings: Findings) -> None:
    """Refuse lists, and references that meet values. `columns` has the properties that each field compares."""
    for properties in columns:
        if listing := next((claimed for claimed in properties if claimed.type.is_list or claimed.collect), None):
            findings.error(
                f"{name}: '{listing.name}' is a list, which cannot be part of a key. Use a property with one value.",
                place,
                code="invalid_key_field",
                key=name,
                field=listing.name,
            )
        elif combined := next((claimed for claimed in properties if claimed.aggregate), None):
            findings.error(
                f"{name}: '{combined.name}' is a {combined.aggregate} of several rows, which cannot be part of a key.",
                place,
                code="invalid_key_field",
                key=name,
                field=combined.name,
            )
        elif len({claimed.entity is None for claimed in properties}) > 1:
            findings.error(
                f"{name}: '{properties[0].name}' is a reference in one mapping and a value in another.",
                place,
                code="reference_and_value",
                key=name,
                property=properties[0].name,
            )


def _class_of(entry: PropertiesEntry, model: Model, findings: Findings) -> Class | None:
    of_class = model.get(entry.of_class)
    if not of_class and model.complete:
        hint = nearest(entry.of_class, model.names)
        findings.warn(
            f"unknown class '{entry.of_class}', so the key is ignored. {hint}",
            entry.place,
            code="unknown_class",
            class_name=entry.of_class,
        )
    elif of_class and of_class.is_relation:
        findings.error(
            f"'{entry.of_class}' is a relation. Its key is `key: [...]` in the mapping.",
            entry.place,
            code="key_on_relation",
            relation=entry.of_class,
        )
        return None
    return of_class


def _definitions(
    entry: PropertiesEntry,
    of_class: Class,
    model: Model,
    central: Mapping[tuple[str, str], PropertiesEntry],
    findings: Findings,
) -> list[PropertiesEntry]:
    """An inline key, or the central ones that `Class = key, key` selects, from the class or its nearest ancestor."""
    if entry.part:
        return [entry]
    owners = [fold(each.label) for each in reversed(model.lineage(of_class.label))]
    defined = {name: key for owner in owners for (of, name), key in central.items() if of == owner}
    for name in entry.items:
        if name not in defined:
            fields = f"key = {name}" if fold(name) in model.fields(of_class) else f"{name} = FIELD, ..."
            hint = hint_for_item(name, defined) if defined else f"To define a key here, write `{entry.name}.{fields}`."
            findings.error(
                f"no *{DEFINITIONS_FILE} defines {entry.name}.{name}. {hint}",
                entry.place,
                code="undefined_merge_key",
                key=f"{entry.name}.{name}",
                known=list(defined),
            )
    return [defined[name] for name in entry.items if name in defined]


def _has_fields(key: PropertiesEntry, of_class: Class, model: Model, findings: Findings) -> bool:
    """Whether the key can be used: its class is mapped or modelled, and has all its fields."""
    is_unused = any(each.is_mapped for each in model.classes.values()) and not model.below(of_class)
    if is_unused and model.complete and not of_class.is_modelled:
        findings.warn(
            f"no mapping has a {of_class.label} or a subclass of it, so {key.name} is ignored.",
            key.place,
            code="unused_merge_key",
            key=key.name,
        )
        return False
    if not key.items:
        findings.error(f"{key.name}: the key names no field.", key.place, code="key_without_fields", key=key.name)
    usable = [name for name in key.items if _is_key_field(name, key, of_class, model, findings)]
    return 0 < len(usable) == len(key.items)


def _is_key_field(name: str, key: PropertiesEntry, of_class: Class, model: Model, findings: Findings) -> bool:
    named = model.get(name)
    if model.is_collection(of_class, name):
        cause = "is a collection, which cannot be part of a key."
    elif not model.lacks(of_class, name):
        return True
    elif named and named.is_relation:
        cause = "is a relation, which cannot be part of a key. A property with `entity:` can."
    else:
        message = (
            f"{key.name}: {key.of_class} has no field '{name}'. {hint_for_item(name, model.fields(of_class).values())}"
        )
        findings.error(message, key.place, code="unknown_class_field", class_name=key.of_class, field=name)
        return False
    findings.error(f"{key.name}: '{name}' {cause}", key.place, code="invalid_key_field", key=key.name, field=name)
    return False


def _bind(key: _ListedKey, model: Model, mappings: Mappings, findings: Findings) -> Key | None:
    """The key with the slots that it applies to. None if it can match nothing."""
    fields = tuple({fold(name): name for name in key.definition.items}.values())
    slots = [bound for bound in mappings.bound if model.is_a(bound.slot.label, key.of_class)]
    held = [[property_named(bound, name) for name in fields] for bound in slots]
    columns = [[claimed for claimed in column if claimed] for column in zip(*held, strict=True)]
    check_key_types(key.definition.name, key.definition.place, columns, findings)
    members = tuple(
        KeyMember(
            bound.number, tuple(p.name if p else None for p in properties), bound.slot.mapping.source in key.sources
        )
        for bound, properties in zip(slots, held, strict=True)
        if any(properties)
    )
    _warn_of_unmapped_fields(key, fields, model, mappings, findings)
    if not all(columns) or not any(member.lists_key for member in members):
        return None
    return Key(key.definition.name, fields, members, tuple(dict.fromkeys(key.sources.values())))


def _warn_of_unmapped_fields(
    key: _ListedKey, fields: Sequence[str], model: Model, mappings: Mappings, findings: Findings
) -> None:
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
                code="key_field_not_mapped",
                key=key.definition.name,
                source=source,
                fields=absent,
            )


def property_named(bound: BoundSlot, name: str) -> ClaimedProperty | None:
    """The property of that very name, or else the one that differs only in case and underscores."""
    alike = [claimed for claimed in bound.properties if fold(claimed.name) == fold(name)]
    return next((claimed for claimed in alike if claimed.name == name), alike[0] if alike else None)
