"""The tables and views of a DuckDB file, such as the one that `load` writes."""

from __future__ import annotations

import shutil
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from duckdb.sqltypes import DuckDBPyType

from biotope.core.errors import nearest
from biotope.engine.base import EngineError
from biotope.engine.duckdb import DuckDB
from biotope.engine.scans import DatabaseScan
from biotope.formats.base import FileRows, ReadRequest, TableSpec
from biotope.formats.database import Budget, DatabaseFormat, left_out, require_closed, with_known_references
from biotope.formats.deliveries import read_numbering, trace
from biotope.formats.file import DataFile
from biotope.formats.loaded_tables import DATABASE_FORMAT, check_version
from biotope.formats.parse_cache import LINE, Parsed
from biotope.formats.typed import as_fault_of, native_column
from biotope.sql.query import select
from biotope.sql.quoting import distinct_names, literal, quote

_WHAT = "a DuckDB database"
# Views and computed columns could read other files, so only a confined engine computes them.
_PLAIN_TABLES = """SELECT schema_name, table_name
FROM duckdb_tables()
WHERE database_name = 'loaded' AND sql NOT LIKE '%GENERATED ALWAYS%'
ORDER BY ALL"""
_RELATIONS = """SELECT schema_name, table_name FROM duckdb_tables() WHERE database_name = 'loaded'
UNION ALL
SELECT schema_name, view_name FROM duckdb_views() WHERE database_name = 'loaded' AND NOT internal
ORDER BY ALL"""
_KEYS = """SELECT schema_name, table_name, constraint_column_names, referenced_table, referenced_column_names
FROM duckdb_constraints()
WHERE database_name = 'loaded' AND constraint_type IN ('PRIMARY KEY', 'FOREIGN KEY')
ORDER BY constraint_index"""
_COLUMNS = """SELECT schema_name, table_name, list(column_name)
FROM duckdb_columns()
WHERE database_name = 'loaded'
GROUP BY ALL"""
_SECONDS_BETWEEN_CHECKS = 0.1


class DuckDBFile(DatabaseFormat):
    """A DuckDB file. A record set may name a `biotope:schema`, and `biotope:tables` that share its columns."""

    name = "duckdb"
    media_type = media_type_part = DATABASE_FORMAT
    suffixes = (".duckdb",)
    mark = 8, b"DUCK"

    def tables(self, request: ReadRequest) -> Sequence[TableSpec]:
        require_closed(request.files[0], ".wal")
        with _attached(request) as (private, _):
            specs = {name: TableSpec(name) for name in _relations(private)}
            for schema, table, own, other, targets in private.rows("keys", _KEYS):
                if spec := specs.get(_full_name(schema, table)):
                    pairs = zip(own, targets or (), strict=False)
                    references = {column: (_full_name(schema, other), target) for column, target in pairs}
                    key = spec.key if other else tuple(own)
                    specs[spec.name] = replace(spec, key=key, references={**spec.references, **references})
            columns = {_full_name(schema, table): names for schema, table, names in private.rows("columns", _COLUMNS)}
        return with_known_references(list(specs.values()), columns)

    def read(self, request: ReadRequest) -> FileRows:
        if request.table and not request.terms("schema") and not _is_plain(request):
            return super().read(request)
        file, terms = request.files[0], request.terms
        schema = next(iter(terms("schema")), "") or "main"
        tables = [request.table] if request.table else terms("tables") or (terms("name") or terms("@id"))[:1]
        with _attached(request) as (private, stored):
            stored_columns = _columns(private, stored, file, schema, tables)
            has_ledger = schema == "main" and {("_biotope", "deliveries"), ("_biotope", "gaps")} <= set(stored)
            numbering = read_numbering(private, tables[0]) if has_ledger and tables else None
        names = list(dict.fromkeys(request.choose(stored_columns)))
        used = tuple(dict.fromkeys(stored_columns[name][0] for name in names)) or tuple(tables[:1])
        scan = DatabaseScan(file.path, schema, used, tuple((stored_columns[name][0], name) for name in names))
        columns = {
            name: native_column(quote(own), stored_columns[name][1])
            for name, own in zip(names, scan.names, strict=True)
        }
        with as_fault_of(file, _WHAT):
            rows = request.engine.scan(request.step, scan)
            if not numbering:
                return request.rows(rows, columns, list(stored_columns))
            traced = trace(request.engine, rows, scan, file.display_path, numbering)
            read = request.rows(traced.relation, columns, list(stored_columns))
            return replace(read, origins=traced.files, row_number=traced.row_number)

    def parse_with(self, engine: DuckDB, file: DataFile, request: ReadRequest) -> Iterator[Parsed]:
        """Compute a view in an engine that can open no file but its output and a copy of the database.

        It gets a copy because DuckDB lets a query write to any file that it may read.
        """
        require_closed(file, ".wal")
        copy, output = engine.scratch / "copy.duckdb", engine.scratch / "rows.parquet"
        with file.open_bytes() as source, copy.open("wb") as target:
            shutil.copyfileobj(source, target)
        with as_fault_of(file, _WHAT):
            engine.run("attach", f"SET allow_persistent_secrets = false; {_attach(copy)}")
            relations = _relations(engine)
        if request.table not in relations:
            raise file.missing_table(request.table, relations)
        engine.run(
            "confine", f"USE loaded; SET allowed_paths = [{literal(output)}]; SET enable_external_access = false"
        )
        engine.run("lock", "SET lock_configuration = true")
        budget = Budget(file, request.table)
        try:
            with _watched(engine, budget, output):
                engine.store("view", _storable(engine, relations[request.table]), output)
        except EngineError as error:
            if budget.is_spent():
                raise budget.refusal() from error
            cause = error.cause.splitlines()[0].rstrip(".")
            raise left_out(file, request.table, f"it cannot be computed from this file alone ({cause})") from error
        yield TableSpec(request.table), output


def _attach(path: Path) -> str:
    return f"ATTACH {literal(path)} AS loaded (TYPE duckdb, READ_ONLY)"


def _full_name(schema: str, table: str) -> str:
    return table if schema == "main" else f"{schema}.{table}"


def _relations(private: DuckDB) -> dict[str, str]:
    """The SQL for each table and view, but for those in which `load` keeps its own notes."""
    return {
        _full_name(schema, table): f"loaded.{quote(schema)}.{quote(table)}"
        for schema, table in private.rows("relations", _RELATIONS)
        if schema != "_biotope"
    }


def _is_plain(request: ReadRequest) -> bool:
    """Whether any engine can read the request's table straight from the file."""
    if len(request.files) > 1 or request.files[0].compression:
        return False
    with _attached(request) as (_, stored):
        return ("main", request.table) in stored


def _storable(engine: DuckDB, relation: str) -> str:
    """The relation's rows in types that Parquet holds exactly: a sum, of 128 bits, would become a float."""
    columns = engine.columns(f"FROM {relation}")
    values = (
        f"CAST({quote(name)} AS DECIMAL(38, 0))" if "hugeint" in kind.id else native_column(quote(name), kind).raw
        for name, kind in columns
    )
    names = distinct_names((name for name, _ in columns), [LINE])
    return select((f"{value} AS {quote(name)}" for value, name in zip(values, names, strict=True)), relation)


@contextmanager
def _watched(engine: DuckDB, budget: Budget, output: Path) -> Iterator[None]:
    """Interrupt the engine once the time or the size of `output` passes the budget."""
    done = threading.Event()

    def watch() -> None:
        while not done.wait(_SECONDS_BETWEEN_CHECKS):
            with suppress(FileNotFoundError):
                budget.bytes_used = output.stat().st_size
            if budget.is_spent():
                engine.connection.interrupt()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


@contextmanager
def _attached(request: ReadRequest) -> Iterator[tuple[DuckDB, list[tuple[str, str]]]]:
    """An engine of its own in which the file is `loaded`, and the schema and name of each plain table."""
    file = request.files[0]
    with DuckDB(request.engine.scratch) as private, as_fault_of(file, _WHAT):
        private.run("attach", _attach(file.unpacked(request.engine.scratch / f"{request.step}.duckdb").path))
        stored = [(schema, table) for schema, table in private.rows("tables", _PLAIN_TABLES)]
        if ("_biotope", "datasets") in stored:
            (version,) = private.row("version", "SELECT max(format_version) FROM loaded._biotope.datasets")
            check_version(version, file.display_path)
        yield private, stored


def _columns(
    private: DuckDB, stored: Sequence[tuple[str, str]], file: DataFile, schema: str, tables: Sequence[str]
) -> dict[str, tuple[str, DuckDBPyType]]:
    """For each column, the first of the tables that has it, and its type."""
    stored_columns: dict[str, tuple[str, DuckDBPyType]] = {}
    for table in tables:
        if (schema, table) not in stored:
            known = [name for _, name in stored]
            message = f"there is no plain table '{table}' in schema {schema}. {nearest(table, known)}"
            raise file.error(message, code="missing_table", table=table, known=known)
        for name, kind in private.columns(f"FROM loaded.{quote(schema)}.{quote(table)}"):
            stored_columns.setdefault(name, (table, kind))
    return stored_columns
