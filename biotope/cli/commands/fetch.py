"""`biotope fetch`: download the files that manifests name."""

from __future__ import annotations

from typing import Annotated, Any

import typer

from biotope.cli.options import AllowOutside, MemoryLimit, Threads
from biotope.cli.outcome import Outcome
from biotope.cli.render.added import added_lines, download_step
from biotope.cli.render.output import progress, say_lines
from biotope.core.errors import Findings, counted


def fetch(
    manifests: Annotated[
        list[str] | None, typer.Argument(help="Manifests, by path or URL. Default: all of the project's.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", "-f", help="Renew files and snapshots that are there.")] = False,
    update: Annotated[
        bool, typer.Option("--update", help="Ask each server whether its file has changed; renew and describe those.")
    ] = False,
    threads: Threads = None,
    memory_limit: MemoryLimit = None,
    allow_outside: AllowOutside = None,
) -> Outcome:
    """Download the files that manifests name and that are missing, and check their checksums.

    With --force, snapshots of PostgreSQL tables are taken anew.

    \b
    Example:
      biotope fetch
      biotope fetch --update data/hpo
      biotope fetch https://example.org/census/metadata.json
    """
    from biotope.authoring.add import added_json
    from biotope.core.project import Project
    from biotope.croissant.manifest import all_manifests, find_manifest
    from biotope.engine.base import Settings
    from biotope.sources.fetch.downloader import downloading
    from biotope.sources.fetch.files import fetch_files
    from biotope.sources.fetch.manifests import fetch_manifest, source_url
    from biotope.sources.postgres.snapshot import renew_snapshot
    from biotope.sources.remote import is_remote

    project, findings, files, written = Project.find(allow_outside=allow_outside or ()), Findings(), [], []
    snapshots, datasets, settings = [], [], Settings(threads, memory_limit)
    with progress("Fetching") as show, downloading(project, lambda *step: show(download_step(*step))) as downloader:
        for argument in manifests or map(str, all_manifests(project)):
            with findings.catching():
                if is_remote(argument):
                    path, is_written = fetch_manifest(downloader, argument, force=force, update=update)
                else:
                    path, is_written = find_manifest(project, argument), False
                    if update and (url := source_url(project, path)):
                        path, is_written = fetch_manifest(downloader, url, force=False, update=True)
                written += [project.shown(path)] * is_written
                fetched = fetch_files(downloader, path, force=force, update=update, settings=settings)
                files += [vars(file) | {"path": project.shown(file.path)} for file in fetched.files]
                datasets += [added_json(project, fetched.described)] if fetched.described else []
                findings.extend(fetched.findings)
                if snapshot := renew_snapshot(project, path, show, settings, force=force):
                    rows = {entry.name: entry.tables[0].rows for entry in snapshot.entries}
                    snapshots.append({"manifest": project.shown(path), "renewed": bool(rows), "rows": rows})
                    findings.extend(snapshot.findings)
    lines = [f"Wrote {manifest}." for manifest in written]
    lines += [_file_line(file, update=update) for file in files]
    lines += [line for dataset in datasets for line in added_lines(dataset)]
    lines += map(_snapshot_line, snapshots)
    data = {"files": files, "manifests": written, "datasets": datasets, "snapshots": snapshots}
    return Outcome(data, findings, details=lambda: say_lines(lines or ["Nothing was downloaded."]))


def _file_line(file: dict[str, Any], *, update: bool) -> str:
    if file["changed"]:
        return f"Changed: {file['path']}"
    state = "Downloaded" if file["downloaded"] else "Unchanged:" if update else "Already there:"
    checked = "checksum verified" if file["verified"] else "the manifest has no checksum for it"
    return f"{state} {file['path']} ({checked})"


def _snapshot_line(snapshot: dict[str, Any]) -> str:
    if not snapshot["renewed"]:
        return f"Already there: the snapshot of {snapshot['manifest']}. To renew it, pass --force."
    tables = ", ".join(f"{name} ({counted(rows, 'row')})" for name, rows in snapshot["rows"].items())
    return f"Renewed the snapshot of {snapshot['manifest']}: {tables}"
