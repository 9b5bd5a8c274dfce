"""`biotope map inspect`: list a dataset's fields."""

from __future__ import annotations

from typing import Annotated

import typer

from biotope.cli.arguments import find_dataset
from biotope.cli.options import AllowOutside, Croissant, MemoryLimit, PreviewRows
from biotope.cli.outcome import Outcome
from biotope.cli.render.output import progress
from biotope.core.errors import BiotopeError, Findings, UsageError


def inspect(
    croissant: Croissant,
    record_set: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this one. Repeatable.")] = None,
    preview_rows: PreviewRows = 3,
    profile_rows: Annotated[
        int, typer.Option(min=0, max=10**15, help="Rows to measure in each record set.")
    ] = 1_000_000,
    allow_outside: AllowOutside = None,
    memory_limit: MemoryLimit = None,
) -> Outcome:
    """List a dataset's record sets and fields; where the data is at hand, also samples, nulls and uniqueness.

    \b
    Example:
      biotope map inspect data/genes
    """
    from biotope.authoring.inspect import list_record_sets
    from biotope.cli.render.inspection import inspection_json, say_inspection
    from biotope.croissant.manifest import read_manifest
    from biotope.engine.base import Settings

    project, path = find_dataset(croissant, allow_outside, anywhere=True)
    manifest, findings = read_manifest(project, path), Findings()
    try:
        only = [manifest.record_set(name) for name in record_set or ()]
    except BiotopeError as error:
        raise UsageError(error.findings) from error
    with progress("Inspecting"):
        listings = list_record_sets(
            project,
            manifest,
            findings,
            samples=preview_rows,
            profiled=profile_rows,
            only=only,
            settings=Settings(memory_limit=memory_limit),
        )
    return Outcome(inspection_json(manifest, listings), findings, summary=lambda: say_inspection(manifest, listings))
