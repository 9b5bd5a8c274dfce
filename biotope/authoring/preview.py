"""What mappings would give: their faults, their schema, sample nodes and edges, and whether the edges find nodes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from biotope.authoring.preview_edges import Link, Resolution, links_of, resolve_ends
from biotope.core.errors import BiotopeError, Finding, Findings, counted
from biotope.core.project import Project
from biotope.engine.base import Settings
from biotope.mapping.bind import BoundSlot
from biotope.mapping.slot import Slot
from biotope.merge.checks.prefix_variants import warn_of_spellings
from biotope.merge.identity.identify import identify
from biotope.merge.resolve.columns import unite
from biotope.model.claim_tables import Claimed
from biotope.model.claims import ClaimedProperty, Claims, ValueType
from biotope.pipeline.check import check
from biotope.pipeline.dry_run import Trial, open_trial
from biotope.pipeline.plan import Plan
from biotope.sources.records import record_files

LARGE = 50_000_000  # bytes, from which only the first rows of a record set are read, unless all its nodes are needed
FIRST_ROWS = 100_000


@dataclass
class FilePreview:
    path: Path
    slots: list[Slot]
    findings: list[Finding] = field(default_factory=list)
    properties: dict[str, Sequence[ClaimedProperty]] = field(default_factory=dict)  # by label, of the sound slots
    nodes: list[tuple[str, str, dict[str, Any]]] = field(default_factory=list)
    edges: list[tuple[None, str, str, str, dict[str, Any]]] = field(default_factory=list)
    resolutions: list[Resolution] = field(default_factory=list)


@dataclass(frozen=True)
class Preview:
    plan: Plan
    files: list[FilePreview]
    types: dict[str, dict[str, ValueType]]  # each label's properties, as all mappings together give them
    findings: list[Finding]  # those that lie in no mapping

    @property
    def all_findings(self) -> Findings:
        return Findings([*(found for file in self.files for found in file.findings), *self.findings])


def preview(project: Project, chosen: Sequence[Path], rows: int, settings: Settings) -> Preview:
    """Of the `chosen` mappings, or of all. The others take part, since their nodes may be the ends of these edges."""
    own = project.mapping_files()
    checked = check(project, list(dict.fromkeys([*own, *chosen])))
    plan, findings = checked.plan, checked.findings
    if not own and not chosen:
        findings.warn("mappings/ has no mapping. Start one with `biotope map scaffold`.")
    files = {
        project.shown(path): FilePreview(path, [slot for slot in plan.mappings.slots if slot.mapping.path == path])
        for path in chosen or own
    }
    shown = [bound for bound in plan.mappings.bound if bound.slot.place().file in files]
    for bound in shown:
        files[bound.slot.place().file].properties[bound.slot.label] = bound.properties
    with open_trial(project, settings) as trial:
        claimed = trial.claimed(_read(trial, plan, shown, findings))
        for claims in claimed.slots:
            if file := files.get(claims.place.file):
                file.properties[claims.label] = claims.properties
                _add_samples(file, claimed, claims, rows)
        links = [link for claims in claimed.slots if claims.place.file in files for link in links_of(claims)]
        for link, resolution in _resolve(claimed, plan, links, findings):
            files[link.claims.place.file].resolutions.append(resolution)
        types = _types(claimed, plan, findings)
    others = {project.shown(path) for path in own} - files.keys()
    if faulty := sorted({found.place.file for found in findings.errors} & others):
        findings.warn(f"errors in {', '.join(faulty)} may leave nodes out. `biotope check` lists them.")
    for name, file in files.items():
        file.findings = [found for found in findings if found.place.file == name]
    rest = [found for found in findings if found.place.file not in {*files, *others}]
    return Preview(plan, list(files.values()), types, rest)


def _read(trial: Trial, plan: Plan, shown: Sequence[BoundSlot], findings: Findings) -> list[Claims]:
    numbers = {bound.number for bound in shown}
    has_edges = any(bound.slot.ends or any(found.entity for found in bound.properties) for bound in shown)
    claims = []
    for slots in plan.readings:
        first, read = slots[0], list[Claims]()
        try:
            size = sum(path.stat().st_size for path in record_files(trial.project, first.manifest, first.record_set))
        except BiotopeError:
            continue  # `check` has said why
        if size > LARGE and not (has_edges and any(not bound.slot.ends for bound in slots)):
            read = trial.read(slots, findings, FIRST_ROWS)
        if not read or any(each.slot in numbers and not each.count for each in read):
            read = trial.read(slots, findings)
        claims += read
    return claims


def _add_samples(file: FilePreview, claimed: Claimed, claims: Claims, rows: int) -> None:
    """What single rows say, before nodes merge."""
    engine, view = claimed.engine, claimed.view(claims)
    values = {found.name: found.column for found in claims.properties if not found.entity}
    columns = ", ".join([*(("source", "target") if claims.ends else ("id",)), *values.values()])
    for row in engine.rows("samples", f"SELECT {columns} FROM {view} ORDER BY _n LIMIT {rows}"):
        properties = dict(zip(values, row[len(row) - len(values) :], strict=True))
        if claims.ends:
            file.edges.append((None, row[0], row[1], claims.label, properties))
        else:
            file.nodes.append((row[0], claims.label, properties))
    for link in () if claims.ends else links_of(claims):
        target = link.columns[1]
        query = f"SELECT id, {target} FROM {view} WHERE {target} IS NOT NULL ORDER BY _n LIMIT {rows}"
        file.edges += [(None, start, end, link.label, {}) for start, end in engine.rows("samples", query)]


def _resolve(claimed: Claimed, plan: Plan, links: Sequence[Link], findings: Findings) -> list[tuple[Link, Resolution]]:
    """Keys count, as a merge can give a node another class; but they need a project that is whole and sound."""
    rules = replace(plan.rules, keys=()) if findings.errors or not links else plan.rules
    resolved = []
    with findings.catching():
        identity = identify(claimed, plan.labels.entities, rules, findings)
        if rules.keys == plan.rules.keys:
            warn_of_spellings(claimed, identity, findings)
        resolved = [(link, resolve_ends(claimed, identity, link)) for link in links]
    for link, resolution in resolved:
        for name, end in (("source", resolution.source), ("target", resolution.target)):
            if missing := resolution.sampled - end.resolved:
                known = f"One that exists is {end.node_example!r:.80}." if end.node_example else "There is none."
                share = f"{missing:,} of {counted(resolution.sampled, f'sampled {name}')}"
                examples = ", ".join(f"{example!r:.80}" for example in end.unresolved_examples)
                findings.warn(
                    f"{link.label} finds no {end.entity} for {share}, such as {examples}. {known}", link.claims.place
                )
    return resolved


def _types(claimed: Claimed, plan: Plan, findings: Findings) -> dict[str, dict[str, ValueType]]:
    """As the build unites them; for a slot whose data is not at hand, as its manifest declares them."""
    types: dict[str, dict[str, ValueType]] = {}
    for bound in plan.mappings.bound:
        declared = {found.name: found.type for found in bound.properties if not found.entity}
        types[bound.slot.label] = types.get(bound.slot.label, {}) | declared
    for label, known in types.items():
        slots = [claims for claims in claimed.slots if claims.label == label]
        united = unite(claimed, label, slots, plan.rules.priorities, (), findings)
        known |= {found.name: found.type for found in united if not found.reference}
    return types
