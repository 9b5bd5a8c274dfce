"""Compute claims as a build does, but in a temporary folder, so that the project is only read."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from biotope.core.errors import Findings
from biotope.core.project import Project
from biotope.engine.base import Settings
from biotope.engine.duckdb import DuckDB
from biotope.mapping.bind import BoundSlot
from biotope.mapping.claims import ClaimWriter, claims_of
from biotope.mapping.slot_warnings import warn_of_slot
from biotope.model.claim_tables import ClaimTables
from biotope.model.claims import Claims


@dataclass(frozen=True)
class DryRun:
    """The engines and the temporary folder of one dry run."""

    project: Project
    engine: DuckDB
    checker: DuckDB
    folder: Path

    def read(self, slots: Sequence[BoundSlot], findings: Findings, limit: int | None = None) -> list[Claims]:
        """The claims of slots that share a record set; none if it cannot be read."""
        writer = ClaimWriter(self.engine, self.checker, self.project, self.folder, limit)
        with findings.catching(slots[0].slot.place("record_set")), closing(writer):
            output = writer.write(slots, f"claims/{slots[0].number}-{limit or 'all'}")
            findings.extend(output.warnings)
            pairs = list(zip(slots, output.slots, strict=True))
            for bound, stored in () if limit else pairs:  # counts in a part of the rows would mislead
                warn_of_slot(bound, stored, findings)
            return [claims_of(bound, stored) for bound, stored in pairs]
        return []

    def tables(self, claims: Sequence[Claims]) -> ClaimTables:
        return ClaimTables(self.engine, self.folder, sorted(claims, key=lambda each: each.slot))


@contextmanager
def open_dry_run(project: Project, settings: Settings) -> Iterator[DryRun]:
    with tempfile.TemporaryDirectory(prefix="biotope-") as name:
        folder = Path(name)
        with DuckDB(folder, settings) as engine, DuckDB(folder, Settings(threads=1)) as checker:
            yield DryRun(project, engine, checker, folder)
