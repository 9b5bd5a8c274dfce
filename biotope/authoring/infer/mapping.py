"""Draft a dataset's mapping: its usual formats first, and then its plain tables, which may refer to their nodes."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from biotope.authoring.infer.dataset import OpenRecordSet, open_dataset
from biotope.authoring.infer.draft import Draft, SlotDraft
from biotope.authoring.infer.labels import Labels
from biotope.authoring.infer.nodes import KnownNodes, note_prefixes
from biotope.authoring.infer.slots import TableSlots
from biotope.authoring.infer.usual import UsualMappings
from biotope.authoring.scaffold import schema_line
from biotope.core.errors import BiotopeError, Findings, Place
from biotope.core.project import Project
from biotope.core.yaml_edit import flow_text
from biotope.croissant.model import Manifest
from biotope.engine.base import Settings
from biotope.mapping.bind import Mappings, bind_mappings
from biotope.mapping.intent import Intent
from biotope.pipeline.dry_run import open_dry_run
from biotope.rules.folder import PRIORITIES_FILE
from biotope.rules.labels import reference_label
from biotope.sources.structure.keys import find_structure
from biotope.sources.structure.measure import measure

_HEAD = "# Drafted from the data. Comments give the evidence, and doubtful choices are commented out."


@dataclass(frozen=True)
class InferredMapping:
    text: str
    slots: int
    doubts: int


def infer_mapping(
    project: Project, manifest: Manifest, intent: Intent, out: Path, settings: Settings, findings: Findings
) -> InferredMapping:
    """Draft the mapping that is to go to `out`. It reads every row of the dataset, and of the project's other nodes."""
    draft, faults = Draft(), Findings()
    others = [path for path in project.mapping_files() if _stem(path) != _stem(out) or path.parent != out.parent]
    has_priorities = any(path.name.lower().endswith(PRIORITIES_FILE) for path in project.schemas.glob("*"))
    with open_dry_run(project, settings) as dry_run:
        engine = dry_run.engine
        dataset = open_dataset(engine, project, manifest, findings)
        if not dataset:
            message = "it has no record set that can be read, so there is nothing to infer from."
            findings.error(message, Place(project.shown(manifest.path)), code="no_record_set")
            raise BiotopeError(findings)
        mappings = bind_mappings(project, others, dry_run.checker, faults)
        labels = Labels(_stem(manifest.path), mappings, has_priorities=has_priorities)
        known = KnownNodes(engine, labels)
        known.read(dry_run, mappings.bound, faults)
        plain = UsualMappings(engine, draft, labels, known).write(dataset)
        if plain:
            _name_items(plain)
            measured = measure(engine, [*known.tables(), *(opened.table for opened in plain)])
            structure = find_structure(measured, exact=False)
            global_ids = [column for column in measured.columns if column.spread.global_ids]
            note_prefixes(engine, labels, f"FROM {measured.of(global_ids)}")
            TableSlots(draft, labels, structure, plain, intent.entities).write()
    labels.settle_properties(draft.slots)
    _meet_intent(draft, intent, mappings, findings)
    if faulty := sorted({error.place.file for error in faults.errors}):
        message = f"errors in {', '.join(faulty)} may hide nodes to refer to. `biotope check` lists them."
        findings.warn(message, code="errors_in_other_mappings", files=faulty)
    lines = [schema_line(project, out), _HEAD, f"croissant: {flow_text(project.shown(manifest.path))}", *draft.lines()]
    return InferredMapping("\n".join(lines) + "\n", sum(not slot.is_doubtful for slot in draft.slots), draft.doubts)


def _stem(path: Path) -> str:
    return path.stem.removesuffix(".mapping")


def _name_items(sets: list[OpenRecordSet]) -> None:
    """Call each table of an Items file by its class. The file's ids are unique among all its classes."""
    for opened in sets:
        if opened.format_name == "items":
            opened.table.name = opened.record_set.node.text("table") or opened.table.name
            opened.table.id_space = opened.file


def _meet_intent(draft: Draft, intent: Intent, others: Mappings, findings: Findings) -> None:
    """Defer the declared relations that nothing binds, and warn of such entities, which stop a build."""
    slots = [slot for slot in draft.slots if not slot.is_doubtful]
    bound = {slot.name for slot in slots} | {slot.label for slot in others.slots if not slot.content.is_stub}
    bound |= {slot.label for slot in others.slots if slot.is_deferred}
    bound |= {reference_label(s.name, p.name) for s in slots for p in s.properties if not p.is_doubtful}
    bound |= {reference_label(slot.label, name) for slot in others.slots for name in slot.content.properties}
    for name in intent.relations:
        if name not in bound:
            evidence = {"deferred": "project.yaml declares it; give its name to a relation above, or bind it"}
            draft.add(SlotDraft("relations", name, {"deferred": True}, evidence=evidence))
    for name, place in intent.entities.items():
        if name not in bound:
            message = f"no table is named after the declared entity '{name}'. Give a slot its name before you build."
            findings.warn(message, place, code="declared_but_unbound", kind="entity", name=name)
