"""PostgreSQL as the database to fill. Rows cross in both directions as the bytes of a bulk COPY."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from biotope.core.errors import BiotopeError, UsageError
from biotope.engine.duckdb import DuckDB
from biotope.loaders.ingest.casts import ColumnType, type_named
from biotope.loaders.ingest.database import StoredTable, TableColumn, TargetDatabase
from biotope.sql.quoting import file_literal, quote
from biotope.sql.relation import Relation

_CHECKED_BY_THE_SERVER = ColumnType("VARCHAR", "a value")
_BLOCK = 1 << 20

_TABLES = """
    SELECT n.nspname, c.relname, pg_table_is_visible(c.oid), c.oid::regclass::text
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname !~ '^(pg_|information_schema$)' ORDER BY 1, 2"""
_COLUMNS = """
    SELECT a.attname,
        CASE t.typtype WHEN 'd' THEN format_type(t.typbasetype, t.typtypmod) ELSE format_type(t.oid, a.atttypmod) END,
        a.attnotnull, a.atthasdef OR a.attidentity <> '' OR t.typdefault IS NOT NULL,
        coalesce(pg_get_serial_sequence(a.attrelid::regclass::text, a.attname), (
            SELECT s.seqrelid::regclass::text FROM pg_attrdef f
            JOIN pg_depend d ON d.classid = 'pg_attrdef'::regclass AND d.objid = f.oid
            JOIN pg_sequence s ON s.seqrelid = d.refobjid
            WHERE f.adrelid = a.attrelid AND f.adnum = a.attnum LIMIT 1))
    FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
    WHERE a.attrelid = %s::regclass AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum"""
_PARENTS = "SELECT confrelid::regclass::text FROM pg_constraint WHERE contype = 'f' AND conrelid = %s::regclass"
_MOVABLE = """
    SELECT 1 FROM pg_sequence WHERE seqrelid = %s::regclass AND seqincrement > 0
        AND has_sequence_privilege(seqrelid, 'SELECT') AND has_sequence_privilege(seqrelid, 'UPDATE')"""


@contextmanager
def connect(engine: DuckDB, url: str) -> Iterator[Postgres]:
    settings = parse_url(url)
    host = ":".join(str(settings[key]) for key in ("host", "port") if key in settings)
    shown = f"postgresql://{host}/{settings.get('dbname', '')}"
    try:
        connection = psycopg.connect(**{"connect_timeout": 10, **settings, "client_encoding": "UTF8"}, autocommit=True)
    except psycopg.Error as error:
        # Once the URL is parsed, the password has a field of its own, which neither client nor server repeats.
        raise BiotopeError(
            f"cannot connect to {shown}: {_cause(error)}", code="connection_failed", database=shown
        ) from None
    with connection:
        yield Postgres(engine, connection, shown)


def parse_url(url: str) -> dict[str, Any]:
    """A URL's settings. A faulty one is never repeated: a stray `@` or `/` turns a password into a host or a port."""
    fix = "Write it as postgresql://user:password@host:port/name, with @ / ? % in a password as %40 %2F %3F %25."
    try:
        if not re.fullmatch(r"\w+://([^@/?]*@)?[^@]*", url):
            raise ValueError
        settings = conninfo_to_dict(url)
        if not re.fullmatch(r"[0-9,]*", str(settings.get("port", ""))):
            raise ValueError
        if any("password=" in str(value).lower() for key, value in settings.items() if key != "password"):
            raise ValueError
    except (psycopg.Error, ValueError):
        raise UsageError(
            f"the URL of --database is malformed. {fix}", code="invalid_option", option="--database"
        ) from None
    return settings


def _cause(error: psycopg.Error) -> str:
    said = error.diag
    parts = [said.message_primary, said.message_detail] if said.message_primary else [str(error)]
    return " ".join(": ".join(filter(None, parts)).split())


@contextmanager
def _reporting() -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        raise BiotopeError(f"PostgreSQL: {_cause(error)}", code="database_error", sqlstate=error.sqlstate) from None


class Postgres(TargetDatabase):
    def __init__(self, engine: DuckDB, connection: psycopg.Connection[Any], shown: str) -> None:
        self.engine, self.connection, self.shown = engine, connection, shown
        self._run("SET DateStyle = ISO; SET extra_float_digits = 3")
        tables = self._run(_TABLES)
        self.names = {f"{schema}.{name}": sql for schema, name, _, sql in tables}
        self.names |= {name: sql for _, name, visible, sql in tables if visible}

    def _run(self, statement: str, *values: object) -> list[Any]:
        with _reporting():
            cursor = self.connection.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else []

    def describe(self, name: str) -> StoredTable:
        sql = self.names[name]
        fields = {column[0]: _field(*column) for column in self._run(_COLUMNS, sql)}
        return StoredTable(name.rpartition(".")[2], sql, fields, frozenset(p for (p,) in self._run(_PARENTS, sql)))

    @contextmanager
    def transaction(self, *, keep: bool) -> Iterator[None]:
        with _reporting(), self.connection.transaction(force_rollback=not keep):
            yield

    def reserve(self, table: StoredTable) -> None:
        self._run("SELECT pg_advisory_xact_lock(%s::regclass::oid::bigint)", table.sql)

    def fetch(self, name: str, table: StoredTable, columns: Sequence[str]) -> Relation:
        fields = [table.fields[column] for column in dict.fromkeys(columns)]
        path = self.engine.scratch / "fetched.csv"
        texts = ", ".join(f"{quote(field.name)}::text" for field in fields)
        statement = f"COPY (SELECT 0, {texts} FROM {table.sql}) TO STDOUT (FORMAT csv, FORCE_QUOTE *)"
        with _reporting(), path.open("wb") as file, self.connection.cursor().copy(statement) as copy:
            file.writelines(copy)
        names = ", ".join(f"c{index}: 'VARCHAR'" for index in range(len(fields) + 1))
        typed = ", ".join(f"TRY_CAST(c{n} AS {f.type.sql}) AS {quote(f.name)}" for n, f in enumerate(fields, 1))
        dialect = """auto_detect = false, header = false, delim = ',', quote = '"', escape = '"', new_line = '\\n'"""
        rows = f"read_csv({file_literal(path)}, columns = {{{names}}}, {dialect}, allow_quoted_nulls = false)"
        return self.engine.table(name, f"SELECT {typed} FROM {rows}")

    def insert(self, table: StoredTable, columns: Sequence[str], query: str) -> None:
        self._send(f"{table.sql} ({', '.join(map(quote, columns))})", query)

    def merge_json(self, table: StoredTable, id_column: str, json_column: str, query: str) -> None:
        key, column = quote(id_column), quote(json_column)
        self._run(f"CREATE TEMP TABLE patches AS SELECT {key} AS id, NULL::jsonb AS patch FROM {table.sql} LIMIT 0")
        self._send("pg_temp.patches", query)
        old = f"coalesce(nullif(nullif(stored.{column}::text, ''), 'null'), '{{}}')::jsonb"
        self._run(
            f"""ANALYZE pg_temp.patches;
            UPDATE {table.sql} AS stored SET {column} = {old} || patches.patch
            FROM pg_temp.patches WHERE stored.{key} = patches.id;
            DROP TABLE pg_temp.patches"""
        )

    def _send(self, destination: str, query: str) -> None:
        path = self.engine.scratch / "sent.csv"
        self.engine.copy("send", query, path, "FORMAT csv, HEADER false, FORCE_QUOTE *, USE_TMP_FILE false")
        statement = f"COPY {destination} FROM STDIN (FORMAT csv)"
        with _reporting(), path.open("rb") as file, self.connection.cursor().copy(statement) as copy:
            while block := file.read(_BLOCK):
                copy.write(block)

    def catch_up(self, table: StoredTable, field: TableColumn) -> None:
        if not self._run(_MOVABLE, field.sequence):
            return
        highest = f"SELECT max({quote(field.name)})::bigint FROM {table.sql}"
        for (value,) in self._run(
            f"SELECT n FROM ({highest}) AS t(n), {field.sequence} WHERE n >= last_value + is_called::int"
        ):
            self._run("SELECT setval(%s, %s)", field.sequence, value)


def _field(name: str, type_name: str, required: bool, has_default: bool, sequence: str | None) -> TableColumn:
    length = re.fullmatch(r"character(?: varying)?\(([0-9]+)\)", type_name)
    type_ = type_named(type_name) or _CHECKED_BY_THE_SERVER
    return TableColumn(
        name, type_, required, has_default, sequence, int(length[1]) if length else None, type_name == "numeric"
    )
