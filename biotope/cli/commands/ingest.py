"""`biotope ingest`: load files through name and duplicate maps."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from biotope.cli.options import AllowOutside, MemoryLimit, TempDir, Threads
from biotope.cli.outcome import Outcome
from biotope.cli.render.output import progress, say, say_table

if TYPE_CHECKING:
    from biotope.loaders.ingest.ingest import IngestResult


def ingest(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Files named <anything>.<table>, or folders of them.")
    ],
    database: Annotated[
        str | None,
        typer.Option(
            metavar="FILE|URL",
            help="A DuckDB file or a postgresql:// URL. Its tables must exist. Default: .biotope/tables.duckdb.",
        ),
    ] = None,
    maps: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The .nmap, .dupmap and kvp.map files. Default: schemas/.")
    ] = None,
    table: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The table for all the files. Default: each one's last extension."),
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="For files in neither UTF-8, UTF-16 nor Windows-1252.")
    ] = None,
    skip_bad_rows: Annotated[
        bool, typer.Option("--skip-bad-rows", help="Load the good rows of a file that also has bad ones.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Report what would be loaded, and change no table.")
    ] = False,
    threads: Threads = None,
    memory_limit: MemoryLimit = None,
    temp_dir: TempDir = None,
    allow_outside: AllowOutside = None,
) -> Outcome:
    """Load files into existing tables, turning names into ids and skipping duplicates.

    \b
    Example:
      biotope ingest digest.germplasm digest.dnasample --dry-run
      biotope ingest digest.* --database postgresql://me@localhost/breeding
    """
    from biotope.core.errors import BiotopeError
    from biotope.core.project import Project
    from biotope.engine.base import Settings
    from biotope.loaders.ingest import ingest as library

    try:
        project = Project.find(".", allow_outside or ())
    except BiotopeError:
        if not (database and maps):
            raise
        project = Project(Path.cwd(), tuple(path.resolve() for path in allow_outside or ()))  # only for the job folder
    request = library.IngestRequest(files, database, maps, table, encoding, skip_bad_rows, dry_run)
    with progress("Ingesting") as on_step:
        result = library.ingest(project, request, Settings(threads, memory_limit, temp_dir, on_step))
    return Outcome(
        {"dry_run": dry_run, **asdict(result)},
        result.findings,
        summary=lambda: _say_result(result, dry_run=dry_run),
        failed=any(file.status != "loaded" for file in result.files),
    )


def _say_result(result: IngestResult, *, dry_run: bool) -> None:
    header = [
        "File",
        "Table",
        "Rows",
        "To load" if dry_run else "Loaded",
        "Duplicates in file",
        "Already stored",
        "Bad",
    ]
    rows = []
    for file in result.files:
        counts = file.rows, file.loaded, file.duplicates_in_file, file.duplicates_in_table, file.bad_rows
        rows.append([file.file, file.table, *counts, "" if file.status == "loaded" else file.status])
    say_table([*header, ""], rows)
    say()
    if dry_run:
        say(f"Dry run: {result.database} was not changed.")
    say(f"The log and the rows that were left out are in {result.job}")
