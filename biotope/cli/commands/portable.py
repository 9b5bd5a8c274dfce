"""`biotope portable`: write a copy of a manifest that other programs can load."""

from __future__ import annotations

from biotope.cli.arguments import find_dataset
from biotope.cli.options import AllowOutside, Croissant
from biotope.cli.outcome import Outcome


def portable(croissant: Croissant, allow_outside: AllowOutside = None) -> Outcome:
    """Write a copy of a manifest beside its data, for mlcroissant and other programs to load.

    \b
    Example:
      biotope portable data/genes
    """
    from biotope.croissant.manifest import read_manifest
    from biotope.sources.portable import write_portable_copy

    project, path = find_dataset(croissant, allow_outside)
    copy, findings = write_portable_copy(project, read_manifest(project, path))
    return Outcome({"manifest": project.shown(copy)}, findings, summary=[f"Wrote {project.shown(copy)}."])
