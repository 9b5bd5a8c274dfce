"""Turn what the user named into files, maps and an open database."""

from __future__ import annotations

import glob
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from biotope.core.errors import BiotopeError, Findings, Place, UsageError, nearest
from biotope.core.project import HIDDEN, Project
from biotope.engine.duckdb import DuckDB
from biotope.formats.file import plain_name
from biotope.loaders.access import allowing
from biotope.loaders.ingest.database import TargetDatabase
from biotope.loaders.ingest.duckdb_file import DuckDBTarget
from biotope.loaders.ingest.mapfiles import find_name, read_dupmap, read_kvp_map, read_nmap
from biotope.loaders.ingest.plan import Maps
from biotope.sources.postgres.url import MAY_HOLD_A_PASSWORD, is_postgres_url, require_psycopg

DEFAULT_DATABASE = f"{HIDDEN}/tables.duckdb"


def input_files(project: Project, named: Sequence[Path]) -> list[Path]:
    """The files to load. A folder stands for the files in it."""
    inputs: list[Path] = []
    for path in named:
        if not path.exists():
            if MAY_HOLD_A_PASSWORD.search(str(path)):
                raise UsageError(
                    "one of the files does not exist. If it is a database's URL, put --database before it.",
                    code="missing_file",
                )
            raise UsageError("there is no such file.", Place(str(path)), code="missing_file")
        files = [path] if not path.is_dir() else sorted(p for p in path.iterdir() if p.is_file() and p.name[0] != ".")
        if not files:
            raise UsageError("this folder holds no files.", Place(str(path)), code="no_data_files")
        inputs += map(project.permit, files)
    return list(dict.fromkeys(inputs))


def table_name(path: Path) -> str:
    """The table that a file is for: its last extension, before any for compression."""
    return plain_name(path.name).name.rpartition(".")[2]


def read_maps(project: Project, folder: Path, tables: dict[str, Place], findings: Findings) -> dict[str, Maps]:
    """The maps of each table. `tables` gives the input file that needs each, for messages."""
    shown = project.shown(folder)
    if not project.permit(folder).is_dir():
        raise BiotopeError(
            "there is no such folder. Put the map files there, or name another with --maps.",
            Place(shown),
            code="missing_folder",
            folder=shown,
        )
    names = sorted(path.name for path in folder.iterdir())

    def find(name: str) -> Path | None:
        return folder / spelled if (spelled := find_name(name, names)) else None

    kvp_map = find("kvp.map")
    targets = read_kvp_map(project, kvp_map, findings) if kvp_map else {}
    maps = {}
    for table, place in tables.items():
        nmap, dupmap, target = find(f"{table}.nmap"), find(f"{table}.dupmap"), find_name(table, targets)
        if not (nmap or dupmap or target):
            known = [name.rpartition(".")[0] for name in names if name.lower().endswith((".nmap", ".dupmap"))]
            findings.error(
                f"{shown} has no {table}.nmap or {table}.dupmap. {nearest(table, [*known, *targets])}"
                " The table comes from the file's last extension, or from --table.",
                place,
                code="no_map_file",
                table=table,
                known=[*known, *targets],
            )
        elif not (dupmap or target):
            findings.warn(
                f"{shown} has no {table}.dupmap, so no row is skipped as a duplicate.",
                place,
                code="no_duplicate_key",
                table=table,
            )
        elif dupmap and not target and dupmap.is_file() and not dupmap.stat().st_size:
            message = "the file is empty, so no row is skipped as a duplicate. If that is meant, write a # comment."
            findings.warn(message, Place(project.shown(dupmap)), code="no_duplicate_key", table=table)
        maps[table] = Maps(
            read_nmap(project, nmap, findings) if nmap else [],
            read_dupmap(project, dupmap, findings) if dupmap else [],
            targets[target] if target else None,
        )
    return maps


@contextmanager
def open_database(project: Project, engine: DuckDB, named: str | None) -> Iterator[TargetDatabase]:
    if named and is_postgres_url(named):
        require_psycopg()
        from biotope.loaders.ingest.postgres import connect

        with connect(engine, named) as database:
            yield database
        return
    path = project.root / DEFAULT_DATABASE if named is None else Path(named)
    if named and MAY_HOLD_A_PASSWORD.search(named) and not path.is_file():
        raise UsageError(
            "--database must be a DuckDB file that exists, or a URL that begins with postgresql://",
            code="invalid_option",
            option="--database",
        )
    if not allowing(project, [path]).permit(path).is_file():
        others = ", ".join(map(project.shown, sorted(project.root.glob("data/*.duckdb"))))
        fix = "Create it and its tables first, or name another with --database"
        raise BiotopeError(
            f"there is no such database. {fix}{f', such as {others}' if others else ''}.",
            Place(project.shown(path)),
            code="missing_database",
        )
    real = path.resolve()
    for beside in real.parent.glob(f"{glob.escape(real.name)}.wal*"):  # DuckDB writes its log through a link
        if beside.is_symlink():
            project.permit(beside)
    yield DuckDBTarget(engine, path, project.shown(path))
