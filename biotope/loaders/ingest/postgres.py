"""PostgreSQL as the database to fill. Rows cross in both directions as the bytes of a bulk COPY."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from biotope.engine.duckdb import DuckDB
from biotope.loaders.ingest.casts import ColumnType, type_named
from biotope.loaders.ingest.database import StoredTable, TableColumn, TargetDatabase
from biotope.sources.postgres.connection import Connection, connected, copy_out, reporting
from biotope.sql.query import select
from biotope.sql.quoting import quote
from biotope.sql.relation import Relation

_CHECKED_BY_THE_SERVER = ColumnType("VARCHAR", "a value")
_ZONED_BY_THE_SERVER = ColumnType("VARCHAR", "a value with a time zone")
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
def connect(engine: DuckDB, url: str) -> Iterator[PostgresTarget]:
    with connected(url, "--database") as (connection, shown):
        yield PostgresTarget(engine, connection, shown)


class PostgresTarget(TargetDatabase):
    def __init__(self, engine: DuckDB, connection: Connection, shown: str) -> None:
        self.engine, self.connection, self.shown = engine, connection, shown
        tables = self._run(_TABLES)
        self.names = {f"{schema}.{name}": sql for schema, name, _, sql in tables}
        self.names |= {name: sql for _, name, visible, sql in tables if visible}

    def _run(self, statement: str, *values: object) -> list[Any]:
        with reporting():
            cursor = self.connection.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else []

    def describe(self, name: str) -> StoredTable:
        sql = self.names[name]
        fields = {column[0]: _field(*column) for column in self._run(_COLUMNS, sql)}
        return StoredTable(name.rpartition(".")[2], sql, fields, frozenset(p for (p,) in self._run(_PARENTS, sql)))

    @contextmanager
    def transaction(self, *, keep: bool) -> Iterator[None]:
        with reporting(), self.connection.transaction(force_rollback=not keep):
            yield

    def reserve(self, table: StoredTable) -> None:
        self._run("SELECT pg_advisory_xact_lock(%s::regclass::oid::bigint)", table.sql)

    def fetch(self, name: str, table: StoredTable, columns: Sequence[str]) -> Relation:
        fields = [table.fields[column] for column in dict.fromkeys(columns)]
        texts, names = [f"{quote(field.name)}::text" for field in fields], [field.name for field in fields]
        rows = copy_out(self.connection, texts, table.sql, self.engine.scratch / "fetched.csv", names)
        typed = (f"TRY_CAST({quote(field.name)} AS {field.type.sql}) AS {quote(field.name)}" for field in fields)
        return self.engine.table(name, select(typed, rows))

    def insert(self, table: StoredTable, columns: Sequence[str], query: str) -> None:
        # UTC is set only where it is needed, since it also changes what a default such as `current_date` gives.
        is_zoned = any(table.fields[column].type == _ZONED_BY_THE_SERVER for column in columns)
        if is_zoned:
            self._run("SET LOCAL TimeZone = 'UTC'")
        self._send(f"{table.sql} ({', '.join(map(quote, columns))})", query)
        if is_zoned:
            self._run("SET LOCAL TimeZone TO DEFAULT")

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
        with reporting(), path.open("rb") as file, self.connection.cursor().copy(statement) as copy:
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
    is_zoned = "with time zone" in type_name or type_name.startswith("tstz")
    type_ = type_named(type_name) or (_ZONED_BY_THE_SERVER if is_zoned else _CHECKED_BY_THE_SERVER)
    return TableColumn(
        name, type_, required, has_default, sequence, int(length[1]) if length else None, type_name == "numeric"
    )
