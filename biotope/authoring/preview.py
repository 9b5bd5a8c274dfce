"""What mappings would give: their faults, their schema, sample nodes and edges, and whether the edges find nodes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from biotope.authoring.preview_edges import EdgeSlot, Resolution, edge_slots, resolve_ends
from biotope.core.errors import BiotopeError, Finding, Findings, counted
from biotope.core.project import Project
from biotope.engine.base import Settings
from biotope.mapping.bind import BoundSlot
from biotope.mapping.slot import Slot
from biotope.merge.checks.prefix_variants import warn_of_prefix_variants
from biotope.merge.columns import unite_properties
from biotope.merge.identity.identify import identify
from biotope.model.claim_tables import ClaimTables
from biotope.model.claims import ClaimedProperty, Claims, LookupUse, ValueType
from biotope.pipeline.check import Checked, check_with, open_checker
from biotope.pipeline.column_labels import with_column_labels
from biotope.pipeline.dry_run import DryRun, open_dry_run
from biotope.pipeline.folder import pointing_to
from biotope.pipeline.plan import Plan
from biotope.sources.records import record_files
from biotope.sql.quoting import quote

LARGE = 50_000_000  # bytes, from which only the first rows of a record set are read, unless all its nodes are needed
FIRST_ROWS = 100_000


@dataclass
class FilePreview:
    """What one mapping would give. `nodes` and `edges` are samples, as the tuples that BioCypher takes."""

    path: Path
    slots: list[Slot]
    findings: list[Finding] = field(default_factory=list)
    properties: dict[str, Sequence[ClaimedProperty]] = field(default_factory=dict)  # of the sound slots, by path
    nodes: list[tuple[str, str, dict[str, Any]]] = field(default_factory=list)
    edges: list[tuple[None, str, str, str, dict[str, Any]]] = field(default_factory=list)
    links: list[dict[str, Any]] = field(default_factory=list)  # each slot of links, with its count and samples
    resolutions: list[Resolution] = field(default_factory=list)
    lookups: list[LookupUse] = field(default_factory=list)


@dataclass(frozen=True)
class Preview:
    plan: Plan
    files: list[FilePreview]
    types: dict[str, dict[str, ValueType]]  # each label's properties, as all mappings together give them
    findings: list[Finding]  # those that lie in no mapping

    @property
    def all_findings(self) -> Findings:
        return Findings([*(finding for file in self.files for finding in file.findings), *self.findings])


def preview(project: Project, chosen: Sequence[Path], rows: int, settings: Settings) -> Preview:
    """Preview the `chosen` mappings, or all. The others are read too, since their nodes may be ends of these edges."""
    with open_checker() as checker:
        checked = check_with(checker, project, list(dict.fromkeys([*project.mapping_files(), *chosen])))
        return _preview(project, checked, chosen, rows, settings)


def _preview(project: Project, checked: Checked, chosen: Sequence[Path], rows: int, settings: Settings) -> Preview:
    own = project.mapping_files()
    plan, findings = checked.plan, Findings(each for each in checked.findings if each.code != "unconfirmed_label")
    if not own and not chosen:
        findings.warn("mappings/ has no mapping. Start one with `biotope map scaffold`.", code="no_mapping")
    files = {
        project.shown(path): FilePreview(path, [slot for slot in plan.mappings.slots if slot.mapping.path == path])
        for path in chosen or own
    }
    shown = [bound for bound in plan.mappings.bound if bound.slot.place().file in files]
    for bound in shown:
        files[bound.slot.place().file].properties[bound.slot.place().path] = bound.properties
    with open_dry_run(project, settings) as dry_run:
        read = _read(dry_run, plan, shown, findings)
        with findings.catching():
            plan, read = with_column_labels(plan, read, findings)
        tables = dry_run.tables(read)
        for claims in tables.slots:
            if file := files.get(claims.place.file):
                file.properties[claims.place.path] = claims.properties
                _add_samples(file, tables, claims, rows)
        for claims in tables.of_links:
            if file := files.get(claims.place.file):
                query = f"SELECT a, kind, b FROM {tables.view(claims)} ORDER BY _n LIMIT {rows}"
                samples = tables.engine.rows("samples", query)
                file.links.append({"slot": claims.place.path, "count": claims.count, "samples": samples})
        for claims in (*tables.slots, *tables.of_links):
            if (file := files.get(claims.place.file)) and claims.family in (None, claims.slot):  # once for a column
                file.lookups += [use for use in claims.lookups if use.column or use not in file.lookups]
        slots = [edges for claims in tables.slots if claims.place.file in files for edges in edge_slots(claims)]
        for edges, resolution in _resolve(tables, plan, slots, findings):
            files[edges.claims.place.file].resolutions.append(resolution)
        types = _types(tables, plan, findings)
    findings = Findings(pointing_to(None, findings))
    others = {project.shown(path) for path in own} - files.keys()
    if faulty := sorted({error.place.file for error in findings.errors} & others):
        findings.warn(
            f"errors in {', '.join(faulty)} may leave nodes out. `biotope check` lists them.",
            code="errors_in_other_mappings",
            files=faulty,
        )
    for name, file in files.items():
        file.findings = [finding for finding in findings if finding.place.file == name]
    rest = [finding for finding in findings if finding.place.file not in {*files, *others}]
    return Preview(plan, list(files.values()), types, rest)


def _read(dry_run: DryRun, plan: Plan, shown: Sequence[BoundSlot], findings: Findings) -> list[Claims]:
    """Every slot's claims. Of a large record set only the first rows are read, unless its nodes are needed."""
    numbers = {bound.number for bound in shown}
    has_edges = any(bound.slot.ends or any(given.entity for given in bound.properties) for bound in shown)
    claims = []
    for slots in plan.by_record_set:
        first, read = slots[0], list[Claims]()
        try:
            size = sum(path.stat().st_size for path in record_files(dry_run.project, first.manifest, first.record_set))
        except BiotopeError:
            continue  # `check` has said why
        if size > LARGE and not (has_edges and any(not bound.slot.ends for bound in slots)):
            read = dry_run.read(slots, findings, FIRST_ROWS)
        if not read or any(each.slot in numbers and not each.count for each in read):
            read = dry_run.read(slots, findings)
        claims += read
    return claims


def _add_samples(file: FilePreview, tables: ClaimTables, claims: Claims, rows: int) -> None:
    """Add the slot's first claims, as single rows give them, before any merging."""
    engine, view = tables.engine, tables.view(claims)
    values = {given.name: quote(given.column) for given in claims.properties if not given.entity}
    columns = ", ".join([*(("source", "target") if claims.ends else ("id",)), *values.values()])
    for row in engine.rows("samples", f"SELECT {columns} FROM {view} ORDER BY _n LIMIT {rows}"):
        properties = dict(zip(values, row[len(row) - len(values) :], strict=True))
        if claims.ends:
            file.edges.append((None, row[0], row[1], claims.label, properties))
        else:
            file.nodes.append((row[0], claims.label, properties))
    for edges in () if claims.ends else edge_slots(claims):
        target = edges.columns[1]
        query = f"SELECT id, {target} FROM {view} WHERE {target} IS NOT NULL ORDER BY _n LIMIT {rows}"
        file.edges += [(None, start, end, edges.label, {}) for start, end in engine.rows("samples", query)]


def _resolve(
    tables: ClaimTables, plan: Plan, slots: Sequence[EdgeSlot], findings: Findings
) -> list[tuple[EdgeSlot, Resolution]]:
    """Try the edges' ends against the nodes, and warn of those that find none.

    Keys are applied, since a merge can change a node's class, but only if the project has no errors.
    """
    rules = replace(plan.rules, keys=(), decisions=()) if findings.errors or not slots else plan.rules
    resolved = []
    with findings.catching():
        identity = identify(tables, plan.labels.entities, rules, findings)
        if rules.keys == plan.rules.keys:
            warn_of_prefix_variants(tables, identity, findings)
        resolved = [(edges, resolve_ends(tables, identity, edges)) for edges in slots]
    for edges, resolution in resolved:
        for name, end in (("source", resolution.source), ("target", resolution.target)):
            if missing := resolution.sampled - end.resolved:
                known = f"One that exists is {end.node_example!r:.80}." if end.node_example else "There is none."
                share = f"{missing:,} of {counted(resolution.sampled, f'sampled {name}')}"
                examples = ", ".join(f"{example!r:.80}" for example in end.unresolved_examples)
                findings.warn(
                    f"{edges.label} finds no {end.entity} for {share}, such as {examples}. {known}",
                    edges.claims.place,
                    code="unresolved_ends",
                    label=edges.label,
                    end=name,
                    entity=end.entity,
                    count=missing,
                    sampled=resolution.sampled,
                    examples=end.unresolved_examples,
                )
    return resolved


def _types(tables: ClaimTables, plan: Plan, findings: Findings) -> dict[str, dict[str, ValueType]]:
    """The types of each label's properties, as a build would choose them. Without data, they are the manifest's."""
    types: dict[str, dict[str, ValueType]] = {}
    for bound in plan.mappings.bound:
        declared = {given.name: given.type for given in bound.properties if not given.entity}
        types[bound.slot.label] = types.get(bound.slot.label, {}) | declared
    for label, known in types.items():
        slots = [claims for claims in tables.slots if claims.label == label]
        united = unite_properties(tables, label, slots, plan.rules.priorities, (), findings)
        known |= {given.name: given.type for given in united if not given.reference}
    return types
