"""Plan, read and merge: from a project's files to a stored graph."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from biotope.core.errors import BiotopeError, Findings, Place, counted
from biotope.core.files import share
from biotope.core.project import Project
from biotope.engine.base import Engine
from biotope.engine.duckdb import DuckDB
from biotope.mapping.bind import BoundSlot
from biotope.mapping.claims import ClaimWriter, claims_of, warn_of_slot
from biotope.merge.run import GraphWriter
from biotope.model.catalog import Catalog
from biotope.model.claims import Claims, RecordSetOutput
from biotope.pipeline.cache import digest, stamps
from biotope.pipeline.folder import pointing_to
from biotope.pipeline.options import Options
from biotope.pipeline.plan import Plan, make_plan
from biotope.sources.records import record_files


@dataclass(frozen=True)
class Prepared:
    """A plan without errors, and the digest of what each of its readings depends on."""

    plan: Plan
    digests: list[str]
    findings: Findings


def prepare(project: Project, options: Options, checker: DuckDB) -> Prepared:
    findings, files = Findings(), project.mapping_files(options.mappings_dir)
    if not files:
        raise BiotopeError(
            f"{project.shown(options.mappings_dir)}/ has no mapping. Start one with `biotope map scaffold`."
        )
    plan = make_plan(project, checker, findings, files, options.alignment)
    digests = []
    for slots in plan.readings:
        with findings.catching(slots[0].slot.place("record_set")):
            digests.append(_digest_of(project, slots))
    if not findings.errors and not plan.mappings.bound:
        findings.error("no slot is bound yet. Give an entity a record_set and an id.", Place(project.shown(files[0])))
    findings.stop_on_errors()
    return Prepared(plan, digests, findings)


def _digest_of(project: Project, slots: list[BoundSlot]) -> str:
    first = slots[0]
    files = [first.manifest.path, *record_files(project, first.manifest, first.record_set)]
    files += [path for bound in slots if bound.maps for path in bound.maps.files(project)]
    contents = [
        (bound.slot.label, bound.slot.content, bound.slot.mapping.content.ids, bound.keep_text) for bound in slots
    ]
    return digest(first.record_set.id, stamps(files), contents)


def read_claims(
    writer: ClaimWriter, prepared: Prepared, last_graph: Path, last: dict[str, RecordSetOutput]
) -> tuple[list[Claims], dict[str, RecordSetOutput]]:
    """Every slot's claims, taken from the last build where nothing that they depend on has changed."""
    findings, readings, claims = prepared.findings, {}, []
    for slots, name in zip(prepared.plan.readings, prepared.digests, strict=True):
        with findings.catching(slots[0].slot.place("record_set")):
            reading = readings[name] = last.get(name) or writer.write(slots, f"claims/{name}")
            findings.extend(reading.warnings)
            for bound, emitted in zip(slots, reading.slots, strict=True):
                if name in last:
                    share(last_graph / emitted.table, writer.folder / emitted.table)
                warn_of_slot(bound, emitted, findings)
                claims.append(claims_of(bound, emitted))
    findings.stop_on_errors()
    return sorted(claims, key=lambda each: each.slot), readings


def store_graph(engine: Engine, folder: Path, prepared: Prepared, claims: list[Claims], options: Options) -> Catalog:
    plan, findings = prepared.plan, prepared.findings
    writer = GraphWriter(engine, folder, options.orphans, options.on_conflict, findings)
    written = writer.write(claims, plan.labels, plan.rules)
    for label, count in written.stubs.items():
        findings.warn(f"{counted(count, f'{label} stub')} added, for ends that were no node.")
    if findings.errors:
        raise BiotopeError(pointing_to(None, findings))
    intent = plan.intent
    catalog = Catalog(
        intent.content.name, intent.content.purpose, tuple(intent.entities), tuple(intent.relations), written.nodes,
        written.edges, plan.deferred, tuple(claims), plan.rules.keys, options.orphans, written.conflicts, written.stubs,
        tuple(findings),
    )  # fmt: skip
    catalog.write(folder)
    return catalog
