"""The DuckDB file that holds loaded datasets: their tables, and a record of the dictionary of each."""

from __future__ import annotations

import dataclasses
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from biotope.core.errors import BiotopeError, Place, UsageError
from biotope.core.files import replacing
from biotope.engine.base import Engine, EngineError
from biotope.engine.duckdb import DuckDB
from biotope.formats.loaded_tables import LOADED_FORMAT, check_version
from biotope.loaders.access import cannot_open
from biotope.loaders.dictionary.model import CODINGS_TABLE, DataModel, Entity, Mode
from biotope.loaders.dictionary.names import name_fault
from biotope.sql.quoting import file_literal, literal, quote
from biotope.sql.relation import Relation

MAX_TABLES = 500  # of one entity

_STORAGE_VERSION = "v1.0.0"  # of new files, so that any DuckDB from 1.0 on opens them. DuckDB keeps that of a file

State = Literal["loaded", "staged"]
Tables = dict[str, dict[str, str]]  # the tables of one entity, each with the SQL types of its columns

_RECORDS = "loaded._biotope.datasets"
CODINGS_COLUMNS = {
    **dict.fromkeys(("dataset", "coding_name", "code", "meaning", "parent_code"), "VARCHAR"),
    "display_order": "BIGINT",
    "concept": "VARCHAR",
}


@dataclass(frozen=True)
class DatasetRecord:
    """What the database remembers of a dataset, or of the rows staged for it."""

    model: DataModel
    modes: dict[str, Mode]
    job: str
    schema: str | None = None


def split(entity: Entity, name: str, max_columns: int, stored: Tables) -> Tables:
    """One table or, for a wide entity, several that each begin with the key. New columns follow `stored` ones."""
    key = {entity.key.name: entity.key.sql_type} if entity.key else {}
    is_wide = len(entity.columns) > max_columns
    parts = [dict(columns) for columns in stored.values()] or [dict(key) if is_wide else {}]
    placed = {column for part in parts for column in part}
    for column, kind in entity.columns.items():
        if column not in placed:
            if len(parts[-1]) >= max_columns:
                parts.append(dict(key))
            parts[-1][column] = kind
    if len(parts) == len(stored):
        return dict(zip(stored, parts, strict=True))
    if len(parts) > MAX_TABLES:
        raise UsageError(
            f"'{entity.name}' would need more than the limit of {MAX_TABLES} tables. Raise --max-columns.",
            code="too_many_tables",
            entity=entity.name,
            limit=MAX_TABLES,
        )
    return {f"{name}-{number}" if len(parts) > 1 else name: part for number, part in enumerate(parts, 1)}


def staging_name(entity: str) -> str:
    return f"{entity}_staging"


def qualified(table: str) -> str:
    return f"loaded.main.{quote(table)}"


def side_by_side(tables: Tables, *, inside: bool = False) -> str:
    """A query that reads an entity's tables as one. A view that is stored `inside` the file names no database."""
    holder = {column: table for table in reversed(tables) for column in tables[table]}
    ordered = dict.fromkeys(column for columns in tables.values() for column in columns)
    columns = ", ".join(f"{quote(holder[column])}.{quote(column)}" for column in ordered)
    return f"SELECT {columns} FROM {' POSITIONAL JOIN '.join(map(quote if inside else qualified, tables))}"


def table_with(tables: Tables, column: str) -> str:
    return qualified(next(table for table, columns in tables.items() if column in columns))


def hand_over(name: str, query: str, source: Engine, target: Engine) -> Relation:
    """Make the rows of a query on one engine a relation of the other. Between two engines, their order is lost."""
    if source is target:
        return target.view(name, query)
    path = source.scratch / f"{name}.parquet"
    source.store(name, query, path)
    return target.stored(name, path)


def from_python(db: DuckDB, name: str, columns: Mapping[str, str], rows: Iterable[Sequence[object]]) -> str:
    """A query for rows that Python holds. They go through a file, which is far quicker than parameters."""
    path = db.scratch / f"{name}.jsonl"
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(dict(zip(columns, row, strict=True)), default=str) + "\n" for row in rows)
    types = ", ".join(f"{literal(column)}: {literal(kind)}" for column, kind in columns.items())
    options = f"format = 'newline_delimited', hive_partitioning = false, columns = {{{types}}}"
    return f"SELECT * FROM read_json({file_literal(path)}, {options})"


class LoadedDatabase:
    """The DuckDB file, attached to `db` as `loaded`. One that does not exist is made by the first change."""

    def __init__(self, db: DuckDB, path: Path, shown: str) -> None:
        self.db, self.path, self.shown = db, path, shown
        self._catalog: Tables = {}
        self._views: set[str] = set()
        self.own_tables: set[str] = set()  # those in the schema `_biotope`
        self._records: dict[tuple[str, State], str] = {}
        if path.exists():
            self._attach()

    def _attach(self) -> None:
        try:
            self.db.run("open_database", f"ATTACH {literal(self.path)} AS loaded (TYPE duckdb)")
            self._read_catalog()
        except EngineError as error:
            raise cannot_open(error, self.shown) from error

    def _read_catalog(self) -> None:
        columns = self.db.rows(
            "read_catalog",
            "SELECT schema_name, table_name, t.table_oid IS NOT NULL, column_name, data_type FROM duckdb_columns()"
            " LEFT JOIN duckdb_tables() t USING (database_name, schema_name, table_name)"
            " WHERE database_name = 'loaded' ORDER BY table_name, column_index",
        )
        self._catalog, self._views = {}, set()
        for schema, table, stored, column, kind in columns:
            if schema == "main" and stored:
                self._catalog.setdefault(table, {})[column] = kind
            elif schema == "main":
                self._views.add(table.lower())
        self.own_tables = {table for schema, table, stored, *_ in columns if schema == "_biotope" and stored}
        if "datasets" in self.own_tables:
            (version,) = self.db.row("read_version", f"SELECT max(format_version) FROM {_RECORDS}")
            check_version(version, self.shown)
            rows = self.db.rows("read_records", f"SELECT name, state, record FROM {_RECORDS}")
            self._records = {(name, state): record for name, state, record in rows}

    def record(self, dataset: str, state: State) -> DatasetRecord | None:
        if (dataset, state) not in self._records:
            return None
        from pydantic import TypeAdapter, ValidationError

        with suppress(ValidationError):
            record = TypeAdapter(DatasetRecord).validate_json(self._records[dataset, state])
            if _is_sound(record.model):
                return record
        raise BiotopeError(
            f"the record of '{dataset}' is damaged. Load it into a new database.",
            Place(self.shown),
            code="damaged_database",
            dataset=dataset,
        )

    def owners(self, dataset: str) -> dict[str, str]:
        """The other datasets in this file, by the lower-case names of their entities."""
        records = [(name, self.record(name, state)) for name, state in self._records if name != dataset]
        return {entity.name.lower(): name for name, record in records if record for entity in record.model.entities}

    def tables(self, name: str) -> Tables:
        """The table of this name, or the numbered ones that it is split into."""
        pattern = re.compile(rf"{re.escape(name)}(-[0-9]+)?", re.IGNORECASE)
        names = sorted(filter(pattern.fullmatch, self._catalog), key=lambda table: (len(table), table))
        return {table: self._catalog[table] for table in names}

    def holds(self, name: str) -> bool:
        return bool(self.tables(name)) or name.lower() in self._views

    def count(self, tables: Tables) -> int:
        return int(self.db.row("count_rows", f"SELECT count(*) FROM {qualified(next(iter(tables)))}")[0])

    @contextmanager
    def changing(self) -> Iterator[None]:
        """One transaction. If the block fails, closing the engine rolls it back."""
        if not self.path.exists():
            with replacing(self.path) as draft:  # a file that a kill cut short could never be opened
                options = f"TYPE duckdb, STORAGE_VERSION {literal(_STORAGE_VERSION)}"
                self.db.run("create_database", f"ATTACH {literal(draft)} AS made ({options}); DETACH made")
            self._attach()
        self.db.run("begin", "BEGIN")
        self.db.run(
            "create_records",
            f"CREATE SCHEMA IF NOT EXISTS loaded._biotope; CREATE TABLE IF NOT EXISTS {_RECORDS}"
            " (name VARCHAR, state VARCHAR, format_version INTEGER, record VARCHAR)",
        )
        yield
        self.db.run("commit", "COMMIT")
        self._read_catalog()

    def drop(self, name: str) -> None:
        if name.lower() in self._views:
            self.db.run("drop_view", f"DROP VIEW IF EXISTS {qualified(name)}")
        for table in self.tables(name):
            self.db.run("drop_table", f"DROP TABLE {qualified(table)}")
            del self._catalog[table]

    def add_rows(self, name: str, tables: Tables, queries: Sequence[str]) -> None:
        """Add the rows of each query, less their `_row`, to its table, making the tables if they are new."""
        new = not self.tables(name)
        for (table, columns), query in zip(tables.items(), queries, strict=True):
            if new:
                self._create(table, columns)
            self.db.run(f"write_{name}", f"INSERT INTO {qualified(table)} SELECT * EXCLUDE (_row) FROM ({query})")
        if new:
            self._create_view(name, tables)

    def widen(self, name: str, tables: Tables) -> None:
        """Give an entity the columns and tables that it lacks of `tables`. They are null in the rows that it has."""
        stored, first = list(self.tables(name).items()), qualified(next(iter(tables)))
        if name.lower() in self._views:
            self.db.run("drop_view", f"DROP VIEW {qualified(name)}")
        for (table, columns), (old_name, old_columns) in zip(tables.items(), stored, strict=False):
            for column, kind in columns.items():
                if column not in old_columns:
                    self.db.run("add_column", f"ALTER TABLE {qualified(old_name)} ADD COLUMN {quote(column)} {kind}")
            if table != old_name:
                self.db.run("rename_table", f"ALTER TABLE {qualified(old_name)} RENAME TO {quote(table)}")
                del self._catalog[old_name]
        for table, columns in list(tables.items())[len(stored) :]:
            values = ", ".join(quote(column) if column in stored[0][1] else "NULL" for column in columns)
            self._create(table, columns)
            self.db.run("add_table", f"INSERT INTO {qualified(table)} SELECT {values} FROM {first}")
        self._catalog |= tables
        self._create_view(name, tables)

    def _create_view(self, name: str, tables: Tables) -> None:
        if len(tables) > 1:
            self.db.run("create_view", f"CREATE VIEW {qualified(name)} AS {side_by_side(tables, inside=True)}")

    def _create(self, table: str, columns: Mapping[str, str]) -> None:
        declared = ", ".join(f"{quote(column)} {kind}" for column, kind in columns.items())
        self.db.run("create_table", f"CREATE TABLE IF NOT EXISTS {qualified(table)} ({declared})")

    def forget(self, dataset: str, state: State) -> None:
        self.db.run("forget", f"DELETE FROM {_RECORDS} WHERE name = {literal(dataset)} AND state = {literal(state)}")

    def remember(self, dataset: str, state: State, record: DatasetRecord) -> None:
        self.forget(dataset, state)
        row = dataset, state, LOADED_FORMAT, json.dumps(record, default=_members)
        self.db.run("remember", f"INSERT INTO {_RECORDS} VALUES ({', '.join(map(literal, row))})")
        if state == "loaded":
            self._write_codings(dataset, record.model)

    def _write_codings(self, dataset: str, model: DataModel) -> None:
        rows = (
            (dataset, name, code, entry.meaning or None, entry.parent, entry.order, entry.concept or None)
            for name, coding in model.codings.items()
            for code, entry in coding.items()
        )
        table = qualified(CODINGS_TABLE)
        self._create(CODINGS_TABLE, CODINGS_COLUMNS)
        self.db.run("clear_codings", f"DELETE FROM {table} WHERE dataset = {literal(dataset)}")
        self.db.run("write_codings", f"INSERT INTO {table} {from_python(self.db, 'codings', CODINGS_COLUMNS, rows)}")


def _is_sound(model: DataModel) -> bool:
    """Whether a stored model has valid names and keys. It may be a stranger's, and scratch files take its names."""
    keys = {(entity.name, entity.key.name) for entity in model.entities if entity.key}
    links = {(link.entity, link.field) for entity in model.entities for _, link in entity.links}
    named = all(entity.fields and not name_fault("entity", entity.name, True) for entity in model.entities)
    return bool(keys) and named and links <= keys


def _members(value: DatasetRecord) -> dict[str, object]:
    return {member.name: getattr(value, member.name) for member in dataclasses.fields(value)}
