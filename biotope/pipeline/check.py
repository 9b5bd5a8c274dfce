"""Find every fault that shows without reading a row."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from biotope.core.errors import Finding, Findings, finding_json
from biotope.core.project import Project
from biotope.croissant.manifest import all_manifests, read_manifest
from biotope.croissant.validate import validate_manifest
from biotope.engine.duckdb import DuckDB
from biotope.mapping.bind import BoundSlot
from biotope.pipeline.plan import Plan, make_plan
from biotope.sources.drift import changed_files, new_files
from biotope.sources.records import open_records

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Checked:
    """What `check` looked at, and what it found."""

    plan: Plan
    manifests: list[Path]
    findings: Findings

    @property
    def counts(self) -> dict[str, int]:
        return {"manifests": len(self.manifests), "mappings": len(self.plan.mappings.files)}


def check(
    path: PathLike = ".",
    *,
    mappings_dir: PathLike | None = None,
    alignment: PathLike | None = None,
    allow_outside: Iterable[PathLike] = (),
) -> dict[str, Any]:
    """Check the project that holds `path`, reading no rows. The result is what `biotope check --json` prints.

    Faults in the project are not raised: they are the `findings` whose `severity` is `error`.
    """
    folder, aligned = (Path(each).resolve() if each else None for each in (mappings_dir, alignment))
    project = Project.find(path, [*allow_outside, *filter(None, (folder, aligned))])
    checked = check_project(project, project.mapping_files(folder), aligned)
    return {**checked.counts, "findings": [finding_json(finding) for finding in checked.findings]}


def check_project(project: Project, mapping_files: list[Path] | None = None, alignment: Path | None = None) -> Checked:
    with open_checker() as checker:
        return check_with(checker, project, mapping_files, alignment)


@contextmanager
def open_checker() -> Iterator[DuckDB]:
    """The engine that checks a plan. It must stay open while the plan may be made again, for labels from a column."""
    with tempfile.TemporaryDirectory() as scratch, DuckDB(Path(scratch)) as checker:
        yield checker


def check_with(
    checker: DuckDB, project: Project, mapping_files: list[Path] | None, alignment: Path | None = None
) -> Checked:
    findings = Findings()
    plan = make_plan(project, checker, findings, mapping_files, alignment)
    for slots in plan.by_record_set:
        with findings.catching(slots[0].slot.place("record_set")):
            findings.extend(_check_columns(checker, project, slots))
    for fault in plan.unconfirmed:
        message = f"{fault.message} That holds unless a `label:` gives it, which only the rows can show."
        findings.warn(message, fault.place, code="unconfirmed_label", **fault.facts)
    manifests = sorted({*all_manifests(project), *plan.mappings.manifests})
    told = {finding.place.file for finding in findings.warnings if finding.code == "file_changed"}
    errors = {finding.message for finding in findings.errors}
    for path in manifests:
        with findings.catching():
            findings.extend(validate_manifest(project, path))
            manifest = read_manifest(project, path)
            changed = [*changed_files(project, manifest), *new_files(project, manifest)]
            findings.extend(
                finding for finding in changed if finding.place.file not in told and finding.message not in errors
            )
    return Checked(plan, manifests, findings)


def _check_columns(checker: DuckDB, project: Project, slots: Sequence[BoundSlot]) -> tuple[Finding, ...]:
    """Open the start of the slots' record set, and of their lookups'. Raises if a file or a column is gone."""
    first, fields = slots[0], [field for bound in slots for field in bound.fields]
    tables = [(first.manifest, first.record_set, tuple(fields))]
    tables += [(*lookup.table, lookup.fields) for bound in slots for lookup in bound.lookups if lookup.table]
    warnings: list[Finding] = []
    for manifest, record_set, names in tables:
        with checker.scope():
            warnings += open_records(
                checker, project, manifest, record_set, "checked", names, typed=(), limit=1
            ).warnings
    return tuple(warnings)
