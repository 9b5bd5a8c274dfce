"""Find every fault that shows without reading a row."""

from __future__ import annotations

import tempfile
from dataclasses import dataclass
from pathlib import Path

from biotope.croissant.records import record_files
from biotope.croissant.validate import validate_manifest
from biotope.engine.duckdb import DuckDB
from biotope.errors import Findings
from biotope.pipeline.plan import Plan, make_plan
from biotope.project import Project


@dataclass(frozen=True)
class Checked:
    plan: Plan
    manifests: list[Path]
    findings: Findings


def check(project: Project, mapping_files: list[Path] | None = None, alignment: Path | None = None) -> Checked:
    findings = Findings()
    with tempfile.TemporaryDirectory() as scratch, DuckDB(Path(scratch)) as checker:
        plan = make_plan(project, checker, findings, mapping_files, alignment)
    for first, *_ in plan.readings:
        with findings.catching(first.slot.place("record_set")):
            record_files(project, first.manifest, first.record_set)
    manifests = sorted({*project.datasets.rglob("*.jsonld"), *plan.mappings.manifests})
    for path in manifests:
        with findings.catching():
            findings.extend(validate_manifest(project, path))
    return Checked(plan, manifests, findings)
