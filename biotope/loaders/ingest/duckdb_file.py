"""A DuckDB file as the database to fill."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb

from biotope.engine.base import EngineError
from biotope.engine.duckdb import DuckDB
from biotope.formats.loaded_tables import check_version
from biotope.loaders.access import cannot_open
from biotope.loaders.ingest.casts import ColumnType, ListType, type_named
from biotope.loaders.ingest.database import StoredTable, TableColumn, TargetDatabase
from biotope.sql.quoting import literal, quote

_ALIAS = "target"


class DuckDBTarget(TargetDatabase):
    def __init__(self, engine: DuckDB, path: Path, shown: str) -> None:
        self.engine, self.shown = engine, shown
        try:
            engine.run("attach", f"ATTACH {literal(path.resolve())} AS {_ALIAS} (TYPE duckdb)")
        except EngineError as error:
            raise cannot_open(error, shown) from error
        listed = f"SELECT table_schema, table_name FROM information_schema.tables WHERE table_catalog = '{_ALIAS}'"
        tables = sorted(engine.rows("tables", listed))
        self._tables = {f"{schema}.{name}": (schema, name) for schema, name in tables}
        self._tables |= {name: (schema, name) for schema, name in tables if schema == "main"}
        self.names = {known: _qualified(*table) for known, table in self._tables.items()}
        if records := self.names.get("_biotope.datasets"):
            (version,) = engine.row("version", f"SELECT max(format_version) FROM {records}")
            check_version(version, shown)

    def describe(self, name: str) -> StoredTable:
        schema, table = self._tables[name]
        this = f"database_name = '{_ALIAS}' AND schema_name = {literal(schema)} AND table_name = {literal(table)}"
        columns = self.engine.rows(
            "columns",
            f"""SELECT column_name, data_type, NOT is_nullable, column_default
            FROM duckdb_columns() WHERE {this} ORDER BY column_index""",
        )
        parents = self.engine.rows(
            "parents",
            f"SELECT referenced_table FROM duckdb_constraints() WHERE {this} AND referenced_table IS NOT NULL",
        )
        fields = {
            column: TableColumn(column, _type(type_name), required, default is not None, _sequence(schema, default))
            for column, type_name, required, default in columns
        }
        return StoredTable(table, self.names[name], fields, frozenset(_qualified(schema, p) for (p,) in parents))

    @contextmanager
    def transaction(self, *, keep: bool) -> Iterator[None]:
        self.engine.run("begin", "BEGIN")
        try:
            yield
            if keep:
                self.engine.run("commit", "COMMIT")
        finally:
            with suppress(duckdb.Error):  # there is none to end after a commit, whether it worked or failed
                self.engine.connection.rollback()

    def reserve(self, table: StoredTable) -> None:
        """DuckDB lets only one process write to a file."""

    def fetch(self, name: str, table: StoredTable, columns: Sequence[str]) -> str:
        return table.sql

    def insert(self, table: StoredTable, columns: Sequence[str], query: str) -> None:
        self.engine.run("insert", f"INSERT INTO {table.sql} ({', '.join(map(quote, columns))}) {query}")

    def merge_json(self, table: StoredTable, id_column: str, json_column: str, query: str) -> None:
        old = f"coalesce(nullif(CAST(stored.{quote(json_column)} AS VARCHAR), ''), '{{}}')"
        self.engine.run(
            "merge",
            f"""UPDATE {table.sql} AS stored SET {quote(json_column)} = json_merge_patch({old}, patches.patch)
            FROM ({query}) AS patches WHERE stored.{quote(id_column)} = patches.id""",
        )

    def catch_up(self, table: StoredTable, field: TableColumn) -> None:
        highest = self.engine.row("highest", f"SELECT max({quote(field.name)}) FROM {table.sql}")[0]
        behind = f"""SELECT 1 FROM duckdb_sequences() WHERE database_name = '{_ALIAS}' AND increment_by > 0
            AND lower(database_name || '.' || schema_name || '.' || sequence_name) = lower({literal(field.sequence)})
            AND coalesce(last_value + increment_by, start_value) <= {literal(highest)}"""
        if self.engine.rows("sequence", behind):
            self.engine.run("sequence", f"SELECT setval({literal(field.sequence)}, {literal(highest)})")


def _qualified(schema: str, table: str) -> str:
    return f"{_ALIAS}.{quote(schema)}.{quote(table)}"


def _sequence(schema: str, default: str | None) -> str | None:
    call = re.fullmatch(r"nextval\('(?:(\w+)\.)?(\w+)'\)", default or "")
    return f"{_ALIAS}.{call[1] or schema}.{call[2]}" if call else None


def _type(name: str) -> ColumnType:
    if name.endswith("[]"):
        return ListType(name, "a list such as {a,b} of its type", item=_type(name.removesuffix("[]")))
    return type_named(name) or ColumnType(name, f"a value of type {name}")
