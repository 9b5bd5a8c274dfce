"""`biotope map inspect`: list a dataset's fields."""

from __future__ import annotations

from typing import Annotated

import typer

from biotope.cli.arguments import find_dataset
from biotope.cli.options import AllowOutside, AsJson, Croissant, PreviewRows
from biotope.cli.render.findings import say_findings
from biotope.cli.render.output import progress, say_json
from biotope.core.errors import BiotopeError, Findings, UsageError


def inspect(
    croissant: Croissant,
    record_set: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this one. Repeatable.")] = None,
    preview_rows: PreviewRows = 3,
    profile_rows: Annotated[
        int, typer.Option(min=0, max=10**15, help="Rows to measure in each record set.")
    ] = 1_000_000,
    allow_outside: AllowOutside = None,
    as_json: AsJson = False,
) -> None:
    """List a dataset's record sets and fields; where the data is at hand, also samples, nulls and uniqueness.

    \b
    Example:
      biotope map inspect data/genes
    """
    from biotope.authoring.inspect import list_record_sets
    from biotope.cli.render.inspection import inspection_json, say_inspection
    from biotope.croissant.manifest import read_manifest

    project, path = find_dataset(croissant, allow_outside, anywhere=True)
    manifest, findings = read_manifest(project, path), Findings()
    try:
        only = [manifest.record_set(name) for name in record_set or ()]
    except BiotopeError as error:
        raise UsageError(error.findings) from error
    with progress("Inspecting"):
        listings = list_record_sets(project, manifest, findings, samples=preview_rows, profiled=profile_rows, only=only)
    say_findings(findings)
    if as_json:
        say_json(inspection_json(manifest, listings))
    else:
        say_inspection(manifest, listings)
