"""`biotope fetch`: download the files that manifests name."""

from __future__ import annotations

from typing import Annotated, Any

import typer

from biotope.cli.options import AllowOutside
from biotope.cli.outcome import Outcome
from biotope.cli.render.output import progress, say_lines
from biotope.core.errors import Findings, counted


def fetch(
    manifests: Annotated[
        list[str] | None, typer.Argument(help="Manifests, by path or URL. Default: all of the project's.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", "-f", help="Renew files and snapshots that are there.")] = False,
    allow_outside: AllowOutside = None,
) -> Outcome:
    """Download the remote files of manifests into data/fetched, and check their checksums.

    With --force, snapshots of PostgreSQL tables are taken anew.

    \b
    Example:
      biotope fetch .biotope/datasets/census.jsonld
    """
    from biotope.core.project import Project
    from biotope.croissant.manifest import all_manifests, find_manifest
    from biotope.sources import fetch as fetching
    from biotope.sources.locate import is_remote
    from biotope.sources.postgres.snapshot import renew_snapshot

    project, findings, files, written = Project.find(allow_outside=allow_outside or ()), Findings(), [], []
    snapshots = []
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
                if snapshot := renew_snapshot(project, path, show, force=force):
                    rows = {entry.name: entry.tables[0].rows for entry in snapshot.entries}
                    snapshots.append({"manifest": project.shown(path), "renewed": bool(rows), "rows": rows})
                    findings.extend(snapshot.findings)
    lines = [f"Wrote {manifest}." for manifest in written]
    for file in files:
        checked = "checksum verified" if file["verified"] else "the manifest has no checksum"
        lines.append(f"{'Downloaded' if file['downloaded'] else 'Already there:'} {file['path']} ({checked})")
    lines += map(_snapshot_line, snapshots)
    data = {"files": files, "manifests": written, "snapshots": snapshots}
    return Outcome(data, findings, details=lambda: say_lines(lines or ["Nothing was downloaded."]))


def _snapshot_line(snapshot: dict[str, Any]) -> str:
    if not snapshot["renewed"]:
        return f"Already there: the snapshot of {snapshot['manifest']}. To renew it, pass --force."
    tables = ", ".join(f"{name} ({counted(rows, 'row')})" for name, rows in snapshot["rows"].items())
    return f"Renewed the snapshot of {snapshot['manifest']}: {tables}"
