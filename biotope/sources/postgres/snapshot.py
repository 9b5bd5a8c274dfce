"""Copy chosen tables of a PostgreSQL database into `data/snapshots/<name>/`, and describe them in a manifest."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from biotope.core.errors import BiotopeError, Findings, Place, UsageError
from biotope.core.files import exchange, is_folder, remove, share
from biotope.core.project import Project
from biotope.croissant.manifest import read_manifest
from biotope.croissant.model import Manifest
from biotope.croissant.writing import Json, write_manifest
from biotope.engine.base import Settings
from biotope.engine.duckdb import DuckDB
from biotope.formats.dialect import Dialect
from biotope.formats.file import DataFile
from biotope.formats.registry import Formats
from biotope.sources.add import Added, AddRequest, dataset_terms
from biotope.sources.bake import Baker
from biotope.sources.describe import Describer
from biotope.sources.postgres.known import known_tables_file, remember_tables, unknown_tables
from biotope.sources.postgres.url import require_psycopg, without_secrets
from biotope.sources.survey import AddedFile
from biotope.sql.quoting import distinct_names

if TYPE_CHECKING:
    from biotope.sources.postgres.catalog import ServerTable

_FOLDER = Path("data", "snapshots")
_URL, _TABLES = "snapshotOf", "snapshotTables"
# One transaction sees all tables at one moment. The other settings make the rows come in their stored order.
_BEGIN = """BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
    SET TimeZone = 'UTC'; SET synchronize_seqscans = off; SET max_parallel_workers_per_gather = 0"""


@dataclass(frozen=True)
class _Copied:
    table: ServerTable
    entry: AddedFile
    columns: Mapping[str, str]  # their names in the file, by those on the server


def add_database(
    project: Project,
    url: str,
    tables: Sequence[str],
    request: AddRequest,
    on_table: Callable[[str], None],
    settings: Settings,
) -> Added:
    """Take a snapshot of the database that the user named. The tables of an earlier one stay chosen, unless forced."""
    require_psycopg()
    from biotope.sources.postgres.connection import parse_url

    if request != AddRequest(request.metadata, force=request.force, rebake=request.rebake):
        raise UsageError("a database takes no flags that say how to read a file.", code="conflicting_flags")
    database = parse_url(url, "the database").get("dbname") or "postgres"
    name = _file_name(request.metadata.get("name") or database)
    public, path = without_secrets(url), project.permit(project.datasets / _FOLDER / f"{name}.jsonld")
    with project.lock() as scratch, DuckDB(scratch, settings) as engine:
        old = read_manifest(project, path) if path.is_file() and not request.force else None
        if old and old.node.text(_URL) != public:
            message = "this describes other data. Choose another --name, or pass --force to replace it."
            raise BiotopeError(message, Place(project.shown(path)), code="manifest_exists", dataset=name)
        if old and not tables and request == AddRequest():
            return Added(path)
        snapshot = _Snapshot(project, engine, path, old)
        copied = snapshot.copy(url, [*(old.node.texts(_TABLES) if old else ()), *tables], on_table)
        try:
            remember_tables(public, (each.table.full_name for each in copied))
        except OSError as error:
            message = f"cannot write it ({error.strerror}), so `fetch` cannot renew the snapshot. Use `add --rebake`."
            snapshot.findings.warn(message, Place(str(known_tables_file())), code="file_error")
        return snapshot.publish(public, copied, request.metadata)


def renew_snapshot(
    project: Project, path: Path, on_table: Callable[[str], None], settings: Settings, *, force: bool
) -> Added | None:
    """Take a manifest's snapshot again, if forced or if a file is missing. None if it describes no snapshot."""
    old = read_manifest(project, path)
    url, tables, name = old.node.text(_URL), old.node.texts(_TABLES), path.stem
    if not url:
        return None
    folder = project.root / _FOLDER / name
    if not force and all((folder / resource.url).is_file() for resource in old.resources.values()):
        return Added(path)
    is_in_place = path.resolve().parent == (project.datasets / _FOLDER).resolve() and name == _file_name(name)
    if not tables or unknown_tables(url, tables) or not is_in_place:
        command = shlex.join(["biotope", "add", without_secrets(url), "--name", name, "--rebake"])
        raise BiotopeError(
            f"it asks for {', '.join(tables[:10]) or 'tables'} of a database, which you have not added on this machine."
            f" If you trust the host with your password, and the project with those tables, run: {command}",
            Place(project.shown(path)),
            code="database_not_trusted",
            database=without_secrets(url),
            tables=tables,
        )
    require_psycopg()
    with project.lock() as scratch, DuckDB(scratch, settings) as engine:
        snapshot = _Snapshot(project, engine, project.permit(path), old)
        return snapshot.publish(url, snapshot.copy(url, tables, on_table), {})


def _file_name(name: str) -> str:
    return re.sub(r"[^\w-]+", "_", name)[:100]


class _Snapshot:
    """Writes the files in a draft folder, which takes the place of the last snapshot once all are described."""

    def __init__(self, project: Project, engine: DuckDB, manifest: Path, old: Manifest | None) -> None:
        self._project, self._engine, self._manifest, self._old = project, engine, manifest, old
        self._folder = project.permit(project.root / _FOLDER / manifest.stem).resolve()
        self._shown = (_FOLDER / manifest.stem).as_posix()
        self._draft = project.permit(self._folder.with_name(f".{self._folder.name}.part"))
        self.findings = Findings()

    def copy(self, url: str, wanted: Sequence[str], on_table: Callable[[str], None]) -> list[_Copied]:
        from biotope.sources.postgres.catalog import find_tables
        from biotope.sources.postgres.connection import connected, reporting
        from biotope.sources.postgres.copying import copy_table

        copied = []
        with connected(url, "the database") as (connection, database), reporting():
            connection.execute(_BEGIN)
            tables = find_tables(connection, wanted, database)
            for table, stem in zip(tables, distinct_names(_file_name(table.name) for table in tables), strict=True):
                on_table(table.full_name)
                name = f"{stem}.parquet"
                file = DataFile(self._engine.scratch / "snapshot" / name, f"{self._shown}/{name}", name)
                columns = copy_table(connection, self._engine, table, file.path, file.display_path, self.findings)
                copied.append(_Copied(table, AddedFile([file], table.name, Formats().named("parquet")), columns))
        return copied

    def publish(self, url: str, copied: Sequence[_Copied], metadata: Mapping[str, Any]) -> Added:
        entries, baker = [each.entry for each in copied], Baker(self._old)
        describer = Describer(self._engine, self._project, baker, Formats(), Dialect(), self.findings)
        for entry in entries:
            describer.describe(entry)
        self.findings.stop_on_errors()
        distribution, record_sets = baker.nodes(entries)
        _declare_keys(copied, record_sets)
        dataset = dataset_terms(self._project, self._project.root / self._shown, self._old, metadata, processed=True)
        dataset |= {f"biotope:{_URL}": url, f"biotope:{_TABLES}": [each.table.full_name for each in copied]}
        self._replace_files(entries)
        write_manifest(self._manifest, dataset | {"distribution": distribution, "recordSet": record_sets})
        names = tuple(node["name"] for node in record_sets)
        return Added(self._manifest, tuple(entries), names, tuple(self.findings))

    def _replace_files(self, entries: Sequence[AddedFile]) -> None:
        """Swap in all new files at once. Any others in the folder stay."""
        folder, draft = self._folder, self._draft
        remove(draft)
        for entry in entries:
            share(entry.files[0].path, draft / entry.path)
        if is_folder(folder):
            for other in folder.iterdir():
                if not (draft / other.name).exists():
                    share(other, draft / other.name)
            if not exchange(folder, draft):
                for entry in entries:
                    (draft / entry.path).replace(folder / entry.path)
            remove(draft)
        else:
            draft.rename(folder)


def _declare_keys(copied: Sequence[_Copied], record_sets: Sequence[Json]) -> None:
    """Write the server's primary and foreign keys into the record sets, which are in the order of `copied`."""
    fields: dict[tuple[int, str], Json] = {}
    for each, node in zip(copied, record_sets, strict=False):
        by_column = {field.get("source", {}).get("extract", {}).get("column"): field for field in node["field"][::-1]}
        fields |= {(each.table.oid, column): by_column[name] for column, name in each.columns.items()}
    for each, node in zip(copied, record_sets, strict=False):
        if each.table.key:
            node["key"] = [{"@id": fields[each.table.oid, column]["@id"]} for column in each.table.key]
        for column, target in each.table.references.items():
            fields[each.table.oid, column]["references"] = {"field": {"@id": fields[target]["@id"]}}
