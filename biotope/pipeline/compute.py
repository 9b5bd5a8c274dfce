"""Plan, read and merge: from a project's files to a stored graph."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from biotope.core.errors import BiotopeError, Findings, Place, counted
from biotope.core.files import share
from biotope.core.project import Project
from biotope.engine.base import Engine
from biotope.engine.duckdb import DuckDB
from biotope.mapping.bind import BoundSlot
from biotope.mapping.claims import ClaimWriter, claims_of
from biotope.mapping.slot_warnings import warn_of_slot
from biotope.mapping.transforms import SlotInputs
from biotope.merge.reuse import LastGraph
from biotope.merge.run import GraphWriter
from biotope.model.catalog import Catalog
from biotope.model.claims import Claims, RecordSetOutput
from biotope.model.merged import MergedLabels
from biotope.pipeline.cache import digest
from biotope.pipeline.column_labels import with_column_labels
from biotope.pipeline.folder import pointing_to
from biotope.pipeline.inputs import DataInputs, stamps
from biotope.pipeline.options import Options
from biotope.pipeline.plan import Plan, make_plan


@dataclass(frozen=True)
class Prepared:
    """A plan without errors, and the digest of what the claims of each record set depend on."""

    plan: Plan
    digests: list[str]
    findings: Findings

    def data(self, project: Project) -> DataInputs:
        return _data_of(project, self.plan.mappings.all_bound)


def prepare(project: Project, options: Options, checker: DuckDB) -> Prepared:
    """Plan the build, or raise every fault that shows without reading a row."""
    findings, files = Findings(), project.mapping_files(options.mappings_dir)
    if not files:
        folder = project.shown(options.mappings_dir) if options.mappings_dir else "mappings"
        raise BiotopeError(
            f"{folder}/ has no mapping. Start one with `biotope map scaffold`.", code="no_mapping", folder=folder
        )
    plan = make_plan(project, checker, findings, files, options.alignment)
    digests = []
    for slots in plan.by_record_set:
        with findings.catching(slots[0].slot.place("record_set")):
            digests.append(_digest_of(project, slots))
    if not findings.errors and not plan.mappings.bound:
        findings.error(
            "no slot is bound yet. Give an entity a record_set and an id.",
            Place(project.shown(files[0])),
            code="no_bound_slot",
        )
    findings.stop_on_errors()
    return Prepared(plan, digests, findings)


def _data_of(project: Project, slots: list[BoundSlot]) -> DataInputs:
    """All that the slots read. The cache sees no edit of a file that is not named here."""
    inputs = sum((bound.inputs for bound in slots), SlotInputs())
    record_sets = [(project.shown(manifest.path), record_set.id) for manifest, record_set in inputs.record_sets]
    files = map(project.shown, inputs.files)
    return DataInputs(tuple(dict.fromkeys(record_sets)), tuple(dict.fromkeys(files)), inputs.any_manifest)


def _digest_of(project: Project, slots: list[BoundSlot]) -> str:
    contents = [
        (bound.slot.label, bound.slot.content, bound.slot.mapping.content.ids, bound.keep_text) for bound in slots
    ]
    lookups = [
        (bound.slot.keys, bound.slot.place().file, lookup.name, lookup.spec, lookup.lines)
        for bound in slots
        for lookup in bound.lookups
    ]
    data = stamps(project, _data_of(project, slots).paths(project))
    return digest(slots[0].record_set.id, data, contents, lookups, slots[0].prefixes)


def read_claims(
    writer: ClaimWriter, prepared: Prepared, last_graph: Path, last: dict[str, RecordSetOutput]
) -> tuple[list[Claims], dict[str, RecordSetOutput]]:
    """Every slot's claims, taken from the last build where nothing that they depend on has changed."""
    findings, outputs, claims, unmerged = prepared.findings, {}, [], _unmerged_relations(prepared.plan)
    for slots, name in zip(prepared.plan.by_record_set, prepared.digests, strict=True):
        with findings.catching(slots[0].slot.place("record_set")):
            output = outputs[name] = last.get(name) or writer.write(slots, f"claims/{name}", unmerged)
            findings.extend(output.warnings)
            for table in {table for stored in output.slots for table in stored.tables} if name in last else ():
                share(last_graph / table, writer.folder / table)
            for bound, stored in zip(slots, output.slots, strict=True):
                warn_of_slot(bound, stored, findings)
                claims.append(claims_of(bound, stored))
    writer.close()
    if findings.errors:
        raise BiotopeError(pointing_to(None, findings))
    return sorted(claims, key=lambda each: each.slot), outputs


def _unmerged_relations(plan: Plan) -> set[str]:
    """The relations whose edges are likely their distinct claims. Only how claims are stored follows from it."""
    labels = plan.labels
    if plan.rules.keys or plan.rules.decisions or labels.keyed:
        return set()
    slot_counts = Counter(bound.slot.label for bound in plan.mappings.bound if bound.slot.ends)
    return {label for label, count in slot_counts.items() if count == 1} - labels.symmetric - labels.edge_keys.keys()


def with_labels_read(prepared: Prepared, claims: list[Claims]) -> tuple[Prepared, list[Claims]]:
    """The plan and the claims, with a slot for each label that a column has given."""
    plan, claims = with_column_labels(prepared.plan, claims, prepared.findings)
    prepared.findings.stop_on_errors()
    return replace(prepared, plan=plan), claims


def store_graph(
    engine: Engine, folder: Path, prepared: Prepared, claims: list[Claims], options: Options, last: LastGraph
) -> tuple[Catalog, MergedLabels]:
    """Merge the claims, and write the tables and their catalog. Also returns how each label was merged."""
    plan, findings = prepared.plan, prepared.findings
    writer = GraphWriter(engine, folder, options.orphans, options.on_conflict, findings, last)
    written = writer.write(claims, plan.labels, plan.rules)
    for label, count in written.stubs.items():
        findings.warn(
            f"{counted(count, f'{label} stub')} added, for ends that were no node.",
            code="stubs_added",
            label=label,
            count=count,
        )
    if findings.errors:
        raise BiotopeError(pointing_to(None, findings))
    intent, of_elements = plan.intent, tuple(each for each in claims if not each.link)
    catalog = Catalog(
        intent.content.name, intent.content.purpose, tuple(intent.entities), tuple(intent.relations), written.nodes,
        written.edges, plan.deferred, of_elements, plan.rules.keys, options.orphans, written.conflicts, written.stubs,
        tuple(findings), identity=written.identity,
        links=tuple(each for each in claims if each.link), prefixes=plan.mappings.prefixes.entries,
    )  # fmt: skip
    catalog.write(folder)
    return catalog, written.merged
