"""What a dataset offers to a mapping: its record sets and fields and, where the data is at hand, their values."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from biotope.authoring.profile import Profile, profiles, sample_rows
from biotope.core.errors import BiotopeError, Findings
from biotope.core.project import Project
from biotope.croissant.manifest import Field, Manifest, RecordSet
from biotope.engine.base import Settings
from biotope.engine.duckdb import DuckDB
from biotope.sources.records import open_records, record_files
from biotope.values.shape import Shape, name_key


@dataclass
class Listing:
    """One record set, under the name that a mapping gives it."""

    record_set: RecordSet
    name: str
    samples: list[dict[str, Any]] = field(default_factory=list)
    note: str | None = None  # why there are no samples
    rows: int | None = None  # how many were profiled
    is_whole: bool = False  # whether those are all
    profiles: dict[tuple[str, ...], Profile] = field(default_factory=dict)

    def profile(self, path: Sequence[Field]) -> Profile | None:
        return self.profiles.get(tuple(name_key(step.name) for step in path))


def mapping_name(manifest: Manifest, record_set: RecordSet) -> str:
    """What a mapping calls a record set: its name or, if another has that name too, its @id."""
    is_shared = sum(other.name == record_set.name for other in manifest.record_sets) > 1
    return record_set.id if is_shared else record_set.name


def is_identifier_like(name: str) -> bool:
    return bool(re.search(r"^id$|_(id|key|curie)$", name, re.IGNORECASE))


def field_paths(fields: Sequence[Field], parents: tuple[Field, ...] = ()) -> Iterator[tuple[Field, ...]]:
    """Each field, followed by its sub-fields, as the path that leads to it."""
    for child in fields:
        yield (*parents, child)
        yield from field_paths(child.sub_fields, (*parents, child))


def path_name(path: Sequence[Field]) -> str:
    """A path as it is shown: `genes[].id` is the member `id` of each item of the list `genes`."""
    return "".join(f"{parent.name}{'[]' * bool(parent.shape.item)}." for parent in path[:-1]) + path[-1].name


def type_text(shape: Shape) -> str:
    return f"list of {type_text(shape.item)}" if shape.item else shape.kind


def brief(text: str, length: int) -> str:
    """The text on one line, cut to a length."""
    line = " ".join(text.split())
    return line if len(line) <= length else f"{line[: length - 3]}..."


def percent(share: float) -> str:
    """A share in whole percent. It is never rounded to 0% or 100%."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def list_record_sets(
    project: Project,
    manifest: Manifest,
    findings: Findings,
    *,
    samples: int,
    profiled: int = 0,
    only: Sequence[RecordSet] = (),
    settings: Settings | None = None,
) -> list[Listing]:
    """List the record sets, each with its first `samples` rows and a profile of the first `profiled`.

    One that cannot be read gets a note, not an error.
    """
    listings = [Listing(each, mapping_name(manifest, each)) for each in only or manifest.record_sets]
    for listing in listings if samples or profiled else ():
        try:
            if (inline := _inline_rows(listing.record_set)) and (not profiled or (manifest.resources and not only)):
                listing.samples = inline[:samples]
                continue
            record_files(project, manifest, listing.record_set)
            with tempfile.TemporaryDirectory(prefix="biotope-") as scratch, DuckDB(Path(scratch), settings) as engine:
                _read(engine, project, manifest, listing, samples, profiled, findings)
        except BiotopeError as error:
            first = error.findings[0]
            listing.note = first.message if first.place.file == project.shown(manifest.path) else str(first)
    return listings


def _inline_rows(record_set: RecordSet) -> list[dict[str, Any]]:
    """The rows that the manifest itself holds. It may have dozens of short lists of codes, so no engine is started."""
    return [
        {declared.name: value for key, value in row.raw.items() if (declared := record_set.field(key))}
        for row in record_set.node.nodes("data")
    ]


def _read(
    engine: DuckDB,
    project: Project,
    manifest: Manifest,
    listing: Listing,
    samples: int,
    profiled: int,
    findings: Findings,
) -> None:
    fields = listing.record_set.fields
    usable = [declared.name for declared in fields if not declared.unsupported]
    if not usable:
        reason = f": {fields[0].unsupported}" if fields else ""
        raise BiotopeError(f"no field can be read{reason}.", code="no_readable_field", record_set=listing.name)
    limit = max(samples, profiled + 1)
    records = open_records(engine, project, manifest, listing.record_set, "records", usable, limit=limit)
    listing.samples = sample_rows(engine, records.relation, records.columns, samples)
    if samples and not listing.samples:
        listing.note = "it has no rows."
    if profiled:
        count = engine.row("count", f"SELECT count(*) FROM {records.relation}")[0]
        listing.rows, listing.is_whole = min(count, profiled), count <= profiled
        rows = engine.table("profiled", f"SELECT * FROM {records.relation} LIMIT {profiled}")
        for name, column in records.columns.items():
            listing.profiles.update(profiles(engine, rows, name, column))
    findings.extend(records.warnings)
