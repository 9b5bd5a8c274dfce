"""`biotope.add`: describe files, folders, downloads and databases in manifests."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from biotope.core.errors import Findings, UsageError, finding_json
from biotope.core.project import Project
from biotope.engine.base import Settings
from biotope.formats.dialect import Dialect
from biotope.sources import add as local
from biotope.sources.add import Added, AddRequest
from biotope.sources.postgres.snapshot import add_database
from biotope.sources.postgres.url import MAY_HOLD_A_PASSWORD, is_postgres_url
from biotope.sources.reasons import why_unread
from biotope.sources.remote import can_download

PathLike = str | os.PathLike[str]
SEPARATOR_WORDS = {"tab": "\t", r"\t": "\t", "space": " "}


def add(
    *paths: PathLike,
    project: PathLike = ".",
    into: PathLike | None = None,
    rebake: bool = False,
    force: bool = False,
    union: bool = False,
    tables: Sequence[str] = (),
    format: str | None = None,
    options: Mapping[str, str] | None = None,
    record: str | None = None,
    null_values: Sequence[str] = (),
    null_in: Mapping[str, Sequence[str]] | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal_mark: str | None = None,
    date_order: str | None = None,
    skip_rows: int | None = None,
    comment: str | None = None,
    columns: Sequence[str] = (),
    header: bool | None = None,
    pad_short_rows: bool = False,
    no_quotes: bool = False,
    metadata: Mapping[str, Any] | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
    allow_outside: Iterable[PathLike] = (),
) -> dict[str, Any]:
    """Describe files, folders or URLs in manifests. The result is what `biotope add --json` prints.

    Relative paths start at `project`. `metadata` holds Croissant's terms for the dataset, such as `license`, and
    `null_in` the text or texts that are null in each column. The other arguments are the command's flags.
    What cannot be read raises BiotopeError, once all the rest is described.
    """
    if not paths:
        raise UsageError("name a file, a folder or a URL to add.", code="invalid_argument", argument="paths")
    dialect = Dialect(
        encoding=encoding,
        separator=SEPARATOR_WORDS.get(separator or "", separator),
        quoted=False if no_quotes else None,
        skip_rows=skip_rows,
        header=False if columns and header is None else header,
        comment=comment,
        columns=_texts(columns),
        pad_short_rows=pad_short_rows or None,
        decimal=decimal_mark,
        date_order=date_order,
        null_values=_texts(null_values),
        null_in=tuple((column, text) for column, texts in (null_in or {}).items() for text in _texts(texts)),
    )
    options = {**(options or {}), **({"record": record} if record else {})}
    request = AddRequest(metadata or {}, dialect, force, rebake, format, options, union)
    places = [str(each if _is_url(str(each)) else Path(project, each)) for each in paths]
    folder = Path(project, into) if into else None
    check_places(places, folder, tables)
    found = Project.find(project, allow_outside)
    datasets, findings = add_each(found, places, request, folder, _texts(tables), Settings(threads, memory_limit))
    findings.stop_on_errors()
    return {"datasets": datasets, "findings": [finding_json(finding) for finding in findings]}


def _texts(given: Sequence[str]) -> tuple[str, ...]:
    """One value, or a list of them, as texts."""
    return (str(given),) if isinstance(given, str | int | float) else tuple(map(str, given))


def _is_url(place: str) -> bool:
    return can_download(place) or is_postgres_url(place)


def check_places(places: Sequence[str], into: Path | None, tables: Sequence[str]) -> None:
    """Refuse a path that does not exist, and flags that none of the paths and URLs can use."""
    for place in places:
        if not _is_url(place) and not Path(place).exists():
            if MAY_HOLD_A_PASSWORD.search(place):
                message = "one of the paths does not exist. A URL must begin with https, http, ftp or postgresql."
                raise UsageError(message, code="missing_file")
            raise UsageError(f"'{place}' does not exist.", code="missing_file", file=place)
    if tables and not any(map(is_postgres_url, places)):
        message = "--table chooses among the tables of a postgresql:// URL. Of a file, all tables are described."
        raise UsageError(message, code="invalid_argument", argument="--table")
    if any(map(can_download, places)) != bool(into):
        message = "--into is for URLs of files." if into else "a file's URL needs --into FOLDER, as in --into data/hpo."
        raise UsageError(message, code="invalid_argument", argument="--into")


def add_each(
    project: Project,
    places: Sequence[str],
    request: AddRequest,
    into: Path | None,
    tables: Sequence[str],
    settings: Settings,
    on_file: Callable[[str], None] = lambda name: None,
    on_download: Callable[[str, int, int | None], None] = lambda name, done, size: None,
) -> tuple[list[dict[str, Any]], Findings]:
    """Write one manifest for the URLs of files, and one for each other place. A fault in one stops no other."""
    findings, results = Findings(), []

    def keep(added: Added) -> None:
        results.append(added_json(project, added))
        findings.extend(added.findings)

    if into:
        from biotope.sources.fetch.added import add_urls
        from biotope.sources.fetch.downloader import downloading

        with findings.catching(), downloading(project, on_download) as downloader:
            keep(add_urls(downloader, list(filter(can_download, places)), into, request, on_file, settings))
    for place in places:
        with findings.catching():
            if is_postgres_url(place):
                keep(add_database(project, place, list(tables), request, on_file, settings))
            elif not can_download(place):
                keep(local.add(project, Path(place), request, on_file, settings))
    return results, findings


def added_json(project: Project, added: Added) -> dict[str, Any]:
    """What was written into a manifest, as `--json` shows it."""
    tables = [(entry, table) for entry in added.entries for table in entry.tables]
    others = [entry for entry in added.entries if not entry.tables and not entry.is_archive]
    return {
        "manifest": project.shown(added.manifest),
        "written": bool(added.entries),
        "partial": added.is_partial,
        "record_sets": [
            {
                "name": name,
                "file": entry.path,
                "files": len(entry.files),
                "rows": table.rows,
                "rows_before": entry.rows_before.get(table.table.name),
                "fields": list(table.columns),
                "notes": table.notes,
            }
            for name, (entry, table) in zip(added.record_sets, tables, strict=False)
        ],
        "other_files": [entry.path for entry in others],
        "reasons": {entry.path: why_unread(entry) for entry in others},
    }
