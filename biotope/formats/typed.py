"""What columns a Parquet or database file has. DuckDB finds that out, whichever engine reads them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import cast

import duckdb
from duckdb.sqltypes import DuckDBPyType

from biotope.core.errors import BiotopeError, Place, nearest
from biotope.croissant.model import LOADED_FORMAT
from biotope.engine.base import Engine, EngineError
from biotope.engine.duckdb import DuckDB
from biotope.sources.locate import DataFile
from biotope.sql.expressions import each, member_of
from biotope.sql.quoting import file_literal, literal, quote
from biotope.values.shape import Column, Shape, native_kind, struct_column


@contextmanager
def local_engine(engine: Engine, shown: str, what: str) -> Iterator[DuckDB]:
    """The engine itself, if it is DuckDB, and else one that is started for the block."""
    with nullcontext(engine) if isinstance(engine, DuckDB) else DuckDB(engine.scratch) as local, blaming(shown, what):
        yield local


@contextmanager
def blaming(shown: str, what: str) -> Iterator[None]:
    """Report an engine's failure as a fault of one file."""
    try:
        yield
    except EngineError as error:
        if isinstance(error.__cause__, duckdb.OutOfMemoryException):
            raise
        cause = re.sub(r""" in file "[^"]*",?""", "", error.cause.splitlines()[0]).strip(". ")
        line = re.search(r"in line ([0-9]+)", cause)
        raise BiotopeError(f"not readable as {what}: {cause}.", Place(shown, int(line[1]) if line else None)) from error


def parquet_types(engine: DuckDB, paths: Sequence[Path]) -> dict[str, DuckDBPyType]:
    files = ", ".join(map(file_literal, paths))
    return dict(engine.columns(f"FROM read_parquet([{files}], hive_partitioning = false, union_by_name = true)"))


def database_types(
    engine: DuckDB, file: DataFile, schema: str, tables: Sequence[str]
) -> dict[str, tuple[str, DuckDBPyType]]:
    """Each column's first table and type. Views and computed columns could read other files, and are refused."""
    engine.run("attach", f"ATTACH {literal(file.path)} AS loaded (TYPE duckdb, READ_ONLY)")
    listed = "SELECT schema_name, table_name FROM duckdb_tables() WHERE database_name = 'loaded'"
    stored = engine.rows("tables", f"{listed} AND sql NOT LIKE '%GENERATED ALWAYS%'")
    if ("_biotope", "datasets") in stored:
        (version,) = engine.row("version", "SELECT max(format_version) FROM loaded._biotope.datasets")
        if isinstance(version, int) and version > LOADED_FORMAT:
            message = f"its tables have format version {version}, and this biotope reads {LOADED_FORMAT}. Upgrade it."
            raise BiotopeError(message, Place(file.shown))
    found: dict[str, tuple[str, DuckDBPyType]] = {}
    for table in tables:
        if (schema, table) not in stored:
            known = nearest(table, [name for _, name in stored])
            raise BiotopeError(f"there is no plain table '{table}' in schema {schema}. {known}", Place(file.shown))
        for name, kind in engine.columns(f"FROM loaded.{quote(schema)}.{quote(table)}"):
            found.setdefault(name, (table, kind))
    return found


def native_column(raw: str, kind: DuckDBPyType) -> Column:
    """A typed column. A map becomes a list of structs with `key` and `value`."""
    if kind.id in ("list", "array", "map"):
        children = cast("list[tuple[str, DuckDBPyType]]", kind.children)
        item = duckdb.struct_type(dict(children)) if kind.id == "map" else children[0][1]
        items = {"map": f"map_entries({raw})", "array": f"CAST({raw} AS {item}[])"}.get(kind.id, raw)
        return Column(each(items, lambda x: native_column(x, item).raw), Shape("list", native_column("x", item).shape))
    if kind.id == "struct":
        children = cast("list[tuple[str, DuckDBPyType]]", kind.children)
        return struct_column(raw, {name: native_column(member_of(raw, name), child) for name, child in children})
    if kind.id in ("enum", "union", "variant", "geometry", "null") or str(kind) == "JSON":
        return Column(f"CAST({raw} AS VARCHAR)", Shape("text", stored="VARCHAR"))
    return Column(raw, Shape(native_kind(str(kind)), stored=str(kind)))
