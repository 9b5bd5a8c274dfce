"""The plain tables of a DuckDB file, such as the one that `load` writes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from duckdb.sqltypes import DuckDBPyType

from biotope.core.errors import nearest
from biotope.engine.duckdb import DuckDB
from biotope.engine.scans import DatabaseScan
from biotope.formats.base import Description, FileRows, Format, ReadRequest, TableSpec
from biotope.formats.file import DataFile
from biotope.formats.loaded_tables import DATABASE_FORMAT, LOADED_FORMAT
from biotope.formats.typed import blaming, native_column
from biotope.sql.quoting import literal, quote

_WHAT = "a DuckDB database"
# Views and computed columns could read other files, so they are left out.
_PLAIN_TABLES = """SELECT schema_name, table_name
FROM duckdb_tables()
WHERE database_name = 'loaded' AND sql NOT LIKE '%GENERATED ALWAYS%'
ORDER BY ALL"""


class DuckDBFile(Format):
    """A record set may name a `biotope:schema`, and several `biotope:tables` that share its columns among them."""

    name = "duckdb"
    media_type = media_type_part = DATABASE_FORMAT

    def tables(self, request: ReadRequest) -> Sequence[TableSpec]:
        with _attached(request) as (_, stored):
            return [TableSpec(table) for schema, table in stored if schema == "main"]

    def read(self, request: ReadRequest) -> FileRows:
        file, terms = request.files[0], request.terms
        schema = next(iter(terms("schema")), "") or "main"
        tables = [request.table] if request.table else terms("tables") or (terms("name") or terms("@id"))[:1]
        homes = _columns(request, schema, tables)
        names = list(dict.fromkeys(request.choose(homes)))
        used = tuple(dict.fromkeys(homes[name][0] for name in names)) or tuple(tables[:1])
        scan = DatabaseScan(file.path, schema, used, tuple((homes[name][0], name) for name in names))
        columns = {name: native_column(quote(own), homes[name][1]) for name, own in zip(names, scan.names, strict=True)}
        with blaming(file, _WHAT):
            return request.rows(request.engine.scan(request.step, scan), columns, list(homes))

    def record_set_names(self, stem: str, table: Description, tables: Sequence[Description]) -> list[str]:
        return [table.table.name]


@contextmanager
def _attached(request: ReadRequest) -> Iterator[tuple[DuckDB, list[tuple[str, str]]]]:
    """An engine of its own in which the file is `loaded`, and the schema and name of each plain table."""
    file = request.files[0]
    with DuckDB(request.engine.scratch) as private, blaming(file, _WHAT):
        private.run("attach", f"ATTACH {literal(file.path)} AS loaded (TYPE duckdb, READ_ONLY)")
        stored = [(schema, table) for schema, table in private.rows("tables", _PLAIN_TABLES)]
        if ("_biotope", "datasets") in stored:
            _check_version(private, file)
        yield private, stored


def _check_version(private: DuckDB, file: DataFile) -> None:
    (version,) = private.row("version", "SELECT max(format_version) FROM loaded._biotope.datasets")
    if isinstance(version, int) and version > LOADED_FORMAT:
        message = f"its tables have format version {version}, and this biotope reads {LOADED_FORMAT}. Upgrade it."
        raise file.error(message, code="newer_format", version=version, supported=LOADED_FORMAT)


def _columns(request: ReadRequest, schema: str, tables: Sequence[str]) -> dict[str, tuple[str, DuckDBPyType]]:
    """For each column, the first of the tables that has it, and its type."""
    homes: dict[str, tuple[str, DuckDBPyType]] = {}
    with _attached(request) as (private, stored):
        for table in tables:
            if (schema, table) not in stored:
                known = [name for _, name in stored]
                message = f"there is no plain table '{table}' in schema {schema}. {nearest(table, known)}"
                raise request.files[0].error(message, code="missing_table", table=table, known=known)
            for name, kind in private.columns(f"FROM loaded.{quote(schema)}.{quote(table)}"):
                homes.setdefault(name, (table, kind))
    return homes
