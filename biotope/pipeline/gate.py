"""Decide whether a draft may replace the last build: its expectations, its baseline and `--strict`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from biotope.core.errors import BiotopeError, Finding, Findings, Place, counted
from biotope.core.project import Project
from biotope.graph.graph import GRAPH
from biotope.graph.locate import find_stored_graph
from biotope.model.catalog import Catalog
from biotope.pipeline.folder import pointing_to
from biotope.pipeline.publish import Draft

if TYPE_CHECKING:
    from biotope.engine.duckdb import DuckDB
    from biotope.graph.store import Store
    from biotope.release.expect_file import Expectation

_IDS_CHANGED = "ids_changed"  # the one warning that `--accept-changes` lets pass


@dataclass
class Gate:
    """`engine` gives the one engine in which the draft is read. It is called only if a row must be."""

    project: Project
    draft: Draft
    engine: Callable[[], DuckDB]
    baseline_dir: Path | None = None
    accept_changes: bool = False
    strict: bool = False
    _expectations: list[Expectation] = field(default_factory=list)
    _baseline: Store | None = None

    @property
    def is_used(self) -> bool:
        return self.strict or bool(self._expectations)

    def prepare(self) -> None:
        """Read the expectations and open the baseline, so that a damaged one is named before any row is read.

        Faults in the file are left to the plan, which reports them with all others.
        """
        if self.project.expectation_files:
            from biotope.release.expect_file import read_expectations

            self._expectations = read_expectations(self.project, Findings())
        limits_change = any(each.entry.needs_baseline for each in self._expectations)
        if self.baseline_dir:
            self._baseline = self._open(self.baseline_dir, "Name another --baseline.")
        elif limits_change and not self.accept_changes and self.draft.last.files:
            self._baseline = self._open(self.draft.build_dir / GRAPH, "Name a --baseline, or pass --accept-changes.")

    def _open(self, path: Path, fix: str) -> Store:
        from biotope.graph.store import Store

        try:
            folder = find_stored_graph(path)
            store = Store(self.engine(), folder, Catalog.read(folder), "baseline")
            store.verify()
        except BiotopeError as error:
            cause = error.findings[0].message.partition(". ")[0].rstrip(".")
            raise BiotopeError(
                f"the baseline cannot be used: {cause}. {fix}",
                Place(self.project.shown(path)),
                code="unusable_baseline",
                cause=error.findings[0].code,
            ) from error
        return store

    def check(self, graph: Callable[[], Store]) -> list[Finding]:
        """The failures of the expectations, and a warning if ids of a named baseline no longer stay."""
        findings = []
        if self.baseline_dir and self._baseline:
            from biotope.graph.diff.matching import warn_of_moved_ids

            with self.engine().scope(), self.engine().about("the comparison with the baseline"):
                findings += warn_of_moved_ids(self._baseline, graph(), "the baseline")
        if self._expectations:
            from biotope.release.gates import check_graph

            findings += check_graph(self._expectations, graph(), None if self.accept_changes else self._baseline)
        return findings

    def admit(self, findings: Sequence[Finding]) -> None:
        """Raise if a finding is an error, or a warning that `--strict` forbids. The draft is then kept aside."""
        allowed = {each.entry.allow for each in self._expectations} | ({_IDS_CHANGED} if self.accept_changes else set())
        judged = [
            _as_error(finding)
            if self.strict and finding.severity == "warning" and finding.code not in allowed
            else finding
            for finding in findings
        ]
        if errors := sum(finding.severity == "error" for finding in judged):
            folder, build_dir = self.draft.reject(), self.draft.build_dir
            rejected, last = self.project.shown(folder), self.project.shown(build_dir)
            commands = f"`biotope view --build-dir {rejected}`"
            if self.baseline_dir or self.draft.last.files:
                commands += f" or `biotope diff {self.project.shown(self.baseline_dir or build_dir)} {rejected}`"
            if self.draft.last.files:
                commands += f". {last}/ is as it was"
            message = f"the build is rejected, for {counted(errors, 'failure')}. Look at it with {commands}."
            facts = {"failures": errors, "build_dir": str(folder)}
            raise BiotopeError([*pointing_to(rejected, judged), Finding(message, code="build_rejected", facts=facts)])


def _as_error(warning: Finding) -> Finding:
    once = "--accept-changes or " * (warning.code == _IDS_CHANGED)
    message = f"--strict, without {once}`{{allow: {warning.code}}}` in schemas/expect.yaml: {warning.message}"
    return replace(warning, severity="error", message=message)
