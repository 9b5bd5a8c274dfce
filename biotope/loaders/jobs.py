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
from biotope.core.project import HIDDEN, Project
from biotope.engine.bad_rows import write_bad_rows
from biotope.engine.duckdb import DuckDB


@dataclass(frozen=True)
class LoaderJob:
    """One run of `load` or `ingest`."""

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
        """Write `<folder>/<name>.csv`, from a query as `engine.bad_rows.write_bad_rows` takes it."""
        path = self.folder / folder / (re.sub(r"[^\w.-]|^\.", "_", name)[:200] + ".csv")
        write_bad_rows(engine, path, query, header)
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
