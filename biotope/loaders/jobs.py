"""The folder in which one run of a loader leaves its log and its bad rows."""

from __future__ import annotations

import datetime
import itertools
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from biotope.core.errors import BiotopeError
from biotope.core.files import replacing
from biotope.core.project import HIDDEN, Project
from biotope.engine.duckdb import DuckDB
from biotope.sql.quoting import literal, spreadsheet_text

DETAILS = "error_details"
_CSV_CELL = r"""CASE WHEN regexp_matches(cell, '[",;\t\r\n]') THEN '"' || replace(cell, '"', '""') || '"'
    ELSE coalesce(cell, '') END"""


@dataclass(frozen=True)
class LoaderJob:
    folder: Path
    log_file: Path

    @property
    def name(self) -> str:
        return self.folder.name

    def log(self, message: object) -> None:
        now = datetime.datetime.now(datetime.UTC)
        with self.log_file.open("a", encoding="utf-8", errors="backslashreplace") as log:
            log.write(f"{now:%Y-%m-%dT%H:%M:%SZ} {message}\n")

    def write_bad_rows(
        self, engine: DuckDB, name: str, query: str, header: Sequence[str], folder: str = "error_files"
    ) -> Path:
        """Write `<folder>/<name>.csv`, in which nothing runs as a spreadsheet's formula.

        The query gives a row's number (from 1), then a column for each name in `header`, then what is wrong with it.
        """
        path = self.folder / folder / (re.sub(r"[^\w.-]|^\.", "_", name)[:200] + ".csv")
        titles = [*header, DETAILS]
        columns = [f"c{index}" for index in range(len(titles))]
        texts = ", ".join(f"CAST({column} AS VARCHAR)" for column in columns)
        # The header travels as row 0, so that its names may repeat and are guarded like any other cell.
        lines = f"""
            SELECT 0 AS n, {literal(titles)} AS cells
            UNION ALL SELECT n, [{texts}] FROM ({query}) AS bad(n, {", ".join(columns)})"""
        # Each line is one text, since the engine's time for separate cells grows with the square of their number.
        guarded = f"list_transform(cells, lambda cell: {spreadsheet_text('cell')})"
        line = f"array_to_string(list_transform({guarded}, lambda cell: {_CSV_CELL}), ',')"
        options = "FORMAT csv, HEADER false, QUOTE '', ESCAPE '', USE_TMP_FILE false"
        with replacing(path) as draft:
            engine.copy("bad_rows", f"SELECT {line} FROM ({lines}) ORDER BY n", draft, options)
        return path


@contextmanager
def running_job(project: Project, command: str, log_name: str) -> Iterator[LoaderJob]:
    """Make `.biotope/jobs/<command>-<time>/`. The findings of an error that ends the block go to its log."""
    jobs = project.permit(project.root / HIDDEN / "jobs")
    stem = f"{command}-{datetime.datetime.now(datetime.UTC):%Y%m%d-%H%M%S}"
    names = (f"{stem}-{number:02}" if number > 1 else stem for number in itertools.count(1))
    folder = next(jobs / name for name in names if not (jobs / name).exists() and not (jobs / name).is_symlink())
    job = LoaderJob(folder, folder / "logs" / log_name)
    job.log_file.parent.mkdir(parents=True)
    job.log(f"{command} started")
    try:
        yield job
    except BiotopeError as error:
        with suppress(OSError):  # a full disk must not hide the error
            for finding in error.findings:
                job.log(f"{finding.severity}: {finding}")
            job.log(f"{command} failed")
        raise
    with suppress(OSError):
        job.log(f"{command} finished")
