"""`biotope fetch`: download the files that manifests name."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from biotope.cli.options import AllowOutside
from biotope.cli.outcome import Outcome
from biotope.cli.render.output import progress, say_lines
from biotope.core.errors import Findings

if TYPE_CHECKING:
    pass


def fetch(
    manifests: Annotated[
        list[str] | None, typer.Argument(help="Manifests, by path or URL. Default: all of the project's.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", "-f", help="Download what is already there again.")] = False,
    allow_outside: AllowOutside = None,
) -> Outcome:
    """Download the remote files of manifests into data/fetched, and check their checksums.

    \b
    Example:
      biotope fetch .biotope/datasets/census.jsonld
    """
    from biotope.core.project import Project
    from biotope.croissant.manifest import all_manifests, find_manifest
    from biotope.sources import fetch as fetching
    from biotope.sources.locate import is_remote

    project, findings, files, written = Project.find(allow_outside=allow_outside or ()), Findings(), [], []
    with progress("Fetching") as show:

        def on_progress(name: str, done: int, size: int | None) -> None:
            show(f"{name}, {done / 1e6:,.1f}{f' of {size / 1e6:,.1f}' if size else ''} MB")

        for argument in manifests or map(str, all_manifests(project)):
            with findings.catching():
                if is_remote(argument):
                    path = fetching.fetch_manifest(project, argument, on_progress, force=force)
                    written.append(project.shown(path))
                else:
                    path = find_manifest(project, argument)
                fetched, faults = fetching.fetch(project, path, on_progress, force=force)
                files += [vars(file) | {"path": project.shown(file.path)} for file in fetched]
                findings.extend(faults)
    lines = [f"Wrote {manifest}." for manifest in written]
    for file in files:
        checked = "checksum verified" if file["verified"] else "the manifest has no checksum"
        lines.append(f"{'Downloaded' if file['downloaded'] else 'Already there:'} {file['path']} ({checked})")
    data = {"files": files, "manifests": written}
    return Outcome(data, findings, details=lambda: say_lines(lines or ["Nothing was downloaded."]))
