"""How `map preview` shows its result."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

from biotope.authoring.inspect import brief
from biotope.authoring.preview import FilePreview, Preview
from biotope.cli.render.output import say, say_table
from biotope.core.errors import counted, finding_json
from biotope.export.schema import type_name
from biotope.mapping.model import EntitySpec
from biotope.mapping.slot import Slot
from biotope.model.claims import ClaimedProperty, LookupUse, ValueType


def _state(slot: Slot) -> str:
    return "deferred" if slot.is_deferred else "resolved" if slot.content.is_bound else "unresolved"


def _slots(slots: Iterable[Slot], state: str) -> list[Slot]:
    return [slot for slot in slots if _state(slot) == state]


def _own_types(file: FilePreview, slot: Slot) -> dict[str, ValueType]:
    return {prop.name: _merged_type(prop) for prop in file.properties.get(slot.place().path, ()) if not prop.entity}


def _merged_type(prop: ClaimedProperty) -> ValueType:
    if prop.aggregate:
        return ValueType("integer" if prop.aggregate == "count" else prop.type.scalar)
    return ValueType(prop.type.scalar, prop.type.is_list or prop.collect)


def _entry(preview: Preview, slot: Slot, types: Mapping[str, ValueType]) -> dict[str, Any]:
    labels = preview.plan.labels
    entry: dict[str, Any] = {"key": slot.label, "schema_term": labels.term(slot.label)}
    if isinstance(slot.content, EntitySpec):
        entry["namespace"] = labels.namespaces.get(slot.label, "id")
    else:
        entry["source_entity_key"], entry["target_entity_key"] = slot.ends or (None, None)
    return entry | {"properties": {name: type_name(type_) for name, type_ in types.items()}}


def preview_json(preview: Preview) -> dict[str, Any]:
    slots = preview.plan.mappings.slots
    schema: dict[str, dict[str, Any]] = {"entities": {}, "relations": {}}
    for slot in _slots(slots, "resolved"):
        entry = _entry(preview, slot, preview.types.get(slot.label, {}))
        schema[slot.section].setdefault(slot.label, entry).setdefault("sources", []).append(slot.mapping.path.name)
    whole: dict[str, Any] = {"schema": {section: list(entries.values()) for section, entries in schema.items()}}
    for key, state in (
        ("slot_resolution", "resolved"),
        ("slot_unresolved", "unresolved"),
        ("slot_deferred", "deferred"),
    ):
        whole[key] = {}
        for slot in _slots(slots, state):
            whole[key].setdefault(slot.place().path, []).append(slot.mapping.path.name)
    whole["findings"] = [finding_json(finding) for finding in preview.findings]
    return {"global": whole, "mappings": {file.path.name: _file_json(preview, file) for file in preview.files}}


def _file_json(preview: Preview, file: FilePreview) -> dict[str, Any]:
    schema: dict[str, list[dict[str, Any]]] = {"entities": [], "relations": []}
    for slot in _slots(file.slots, "resolved"):
        entry = _entry(preview, slot, _own_types(file, slot)) | {"input_label": slot.label, "represented_as": "node"}
        if not isinstance(slot.content, EntitySpec):
            source, target = map(preview.plan.labels.term, slot.ends or ("", ""))
            entry |= {"represented_as": "edge", "source": source, "target": target}
        schema[slot.section].append(entry)
    return {
        **{
            f"{state}_slots": [slot.place().path for slot in _slots(file.slots, state)]
            for state in ("resolved", "unresolved", "deferred")
        },
        "findings": [finding_json(finding) for finding in file.findings],
        "schema": schema,
        "samples": {"nodes": file.nodes, "edges": file.edges},
        "links": file.links,
        "ends": [asdict(resolution) for resolution in file.resolutions],
        "lookups": [_lookup_json(use) for use in file.lookups],
    }


def _lookup_json(use: LookupUse) -> dict[str, Any]:
    hits = use.asked - use.missing - use.ambiguous
    counts = {"asked": use.asked, "hits": hits, "missing": use.missing, "ambiguous": use.ambiguous}
    return {"lookup": use.lookup, "selector": use.selector, **counts, "share": hits / use.asked if use.asked else None}


def _say_lookup(use: dict[str, Any]) -> None:
    share = f" ({use['hits'] * 1000 // use['asked'] / 10:g}%)" if use["asked"] else ""  # 100% only if none missed
    say(
        f"{use['selector']}: {use['hits']:,} of {counted(use['asked'], 'value')}{share} hit in the lookup"
        f" {use['lookup']}; {use['missing']:,} missing, {use['ambiguous']:,} ambiguous."
    )


def say_preview(preview: Preview) -> None:
    for file in preview.files:
        say(file.path.name, bold=True)
        if file.slots:
            say_table(("slot", "state", "properties"), [_slot_row(file, slot) for slot in file.slots])
        for node, label, properties in file.nodes:
            say(f"  ({label} {node}){_properties(properties)}")
        for _, source, target, label, properties in file.edges:
            say(f"  {source} -[{label}]-> {target}{_properties(properties)}")
        for use in file.lookups:
            _say_lookup(_lookup_json(use))
        for links in file.links:
            say(f"{links['slot']}: {counted(links['count'], 'link')} read.")
            for a, kind, b in links["samples"]:
                say(f"  {a} <{kind}> {b}")
        for ends in (each for each in file.resolutions if each.sampled):
            say(
                f"{ends.relation}: {ends.resolved:,} of {counted(ends.sampled, 'sampled edge')} resolve"
                f" (sources {ends.source.resolved:,}, targets {ends.target.resolved:,})."
            )
        say()


def _slot_row(file: FilePreview, slot: Slot) -> tuple[str, str, str]:
    sound = "bound" if slot.place().path in file.properties else "faulty"
    state = "deferred" if slot.is_deferred else "stub" if slot.content.is_stub else sound
    ends = f" ({' -> '.join(slot.ends)})" if slot.ends else ""
    return slot.place().path + ends, state, ", ".join(f"{n}: {kind}" for n, kind in _own_types(file, slot).items())


def _properties(properties: Mapping[str, Any]) -> str:
    return f" {brief(json.dumps(properties, ensure_ascii=False, default=str), 300)}" if properties else ""
