"""`biotope map` without flags: ask for the intent, and then how one dataset binds it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from biotope.authoring.fill import id_selector, with_keys
from biotope.authoring.inspect import list_record_sets, mapping_name
from biotope.authoring.scaffold import default_path, scaffold_text, write_scaffold
from biotope.cli.prompts import ENTITIES, PURPOSE, RELATIONS, ask, ask_names
from biotope.cli.render.output import say
from biotope.core.errors import BiotopeError, Findings, nearest
from biotope.core.project import Project
from biotope.core.yaml_edit import read_typed, write_typed
from biotope.croissant.manifest import Manifest, RecordSet, all_manifests, read_manifest
from biotope.mapping.intent import Intent, read_intent, update_intent
from biotope.mapping.read import Mapping, read_mapping


def run_wizard(project: Project, manifest_path: Path | None, path: Path | None) -> None:
    """Ask how each open slot is bound. Each is saved when it is answered, so a second run asks only about the rest."""
    intent = _ask_intent(project)
    if not (path and path.exists()):
        if not (manifest_path := manifest_path or _ask_manifest(project)):
            return
        path = path or project.permit(default_path(project, manifest_path))
        if not path.exists():
            listings = list_record_sets(project, read_manifest(project, manifest_path), Findings(), samples=3)
            write_scaffold(project, path, scaffold_text(project, manifest_path, intent, listings, path), force=False)
    content = _read(project, path).content
    manifest = read_manifest(project, project.root / (content.croissant or ""))
    entities, prefixes = list(dict.fromkeys([*intent.entities, *content.entities])), dict[str, str]()
    sections = {"entities": entities, "relations": list(dict.fromkeys([*intent.relations, *content.relations]))}
    for section, labels in sections.items():
        for label in labels:
            slot = getattr(content, section).get(label)
            is_open = slot is None or (getattr(slot, "is_stub", False) and not getattr(slot, "deferred", False))
            if is_open and (
                values := _ask_slot(manifest, label, entities if section == "relations" else None, prefixes)
            ):
                with project.lock():
                    text, encoding = read_typed(path)
                    write_typed(path, with_keys(text, section, label, values), encoding)
    say(f"The mapping is {project.shown(path)}. Next: biotope map preview")


def _read(project: Project, path: Path) -> Mapping:
    findings = Findings()
    mapping = read_mapping(project, path, findings)
    findings.stop_on_errors()
    if not mapping.content.croissant:
        raise BiotopeError(
            "the key is missing. It names the manifest.",
            mapping.place("croissant"),
            code="missing_key",
            key="croissant",
        )
    return mapping


def _ask_intent(project: Project) -> Intent:
    findings = Findings()
    content = read_intent(project, findings).content
    findings.stop_on_errors()
    if not content.required_entities:
        purpose = content.purpose or ask(f"{PURPOSE} (Enter to skip)")
        names = {"required_entities": ask_names(ENTITIES), "required_relations": ask_names(RELATIONS)}
        update_intent(project, {"purpose": purpose}, names)
    return read_intent(project, findings)


def _ask_manifest(project: Project) -> Path | None:
    known = {path.relative_to(project.datasets).with_suffix("").as_posix(): path for path in all_manifests(project)}
    if not known:
        say("There is no dataset to map yet. Describe one with `biotope add data/NAME`.")
        return None
    return known.get(_choose("Which dataset do you want to map?", list(known), optional=True))


def _ask_slot(
    manifest: Manifest, label: str, entities: Sequence[str] | None, prefixes: dict[str, str]
) -> dict[str, object]:
    """Ask for one slot's keys. `entities` are the choices for a relation's ends, or None if the slot is an entity."""
    names = [mapping_name(manifest, record_set) for record_set in manifest.record_sets]
    if entities == [] or not (
        name := _choose(f"\n{label}: which record set has a row for each?", names, optional=True)
    ):
        return {}
    fields, values = _scalar_fields(manifest.record_set(name)), dict[str, object](record_set=name)
    if not fields:
        say(f"{name} has no plain field. Bind {label} by hand.")
        return {}
    if entities is None:
        field = _choose("Which field is its id?", fields)
        prefixes[label] = ask("A prefix for that id, such as hgnc (Enter for none)")
        values["id"] = id_selector(field, prefixes[label])
    for end in ("source", "target") if entities else ():
        entity = _choose(f"Which entity is its {end}?", entities or ())
        field = _choose(f"Which field has the id of that {entity}?", fields)
        if entity not in prefixes:
            prefixes[entity] = ask(f"The prefix that ids of {entity} get (Enter for none)")
        values[end] = {"entity": entity, **id_selector(field, prefixes[entity])}
    while unknown := set(chosen := ask_names("Its properties, if any")) - set(fields):
        say(f"There is no '{min(unknown)}'. {nearest(min(unknown), fields)}")
    return values | ({"properties": {field: field for field in chosen}} if chosen else {})


def _scalar_fields(record_set: RecordSet) -> list[str]:
    return [f.name for f in record_set.fields if not f.unsupported and f.shape.kind not in ("list", "struct")]


def _choose(question: str, choices: Sequence[str], *, optional: bool = False) -> str:
    say(f"{question}{' (Enter to skip)' * optional}")
    while (answer := ask(f"  {', '.join(choices)}")) not in (*choices, *[""] * optional):
        say(f"There is no '{answer}'. {nearest(answer, choices)}")
    return answer
