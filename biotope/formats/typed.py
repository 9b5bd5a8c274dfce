"""Help for formats whose files have types of their own. DuckDB finds those out, whichever engine reads the rows."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import cast

import duckdb
from duckdb.sqltypes import DuckDBPyType

from biotope.engine.base import Engine, EngineError
from biotope.engine.duckdb import DuckDB
from biotope.formats.file import DataFile
from biotope.sql.expressions import each, member_of
from biotope.sql.quoting import literal
from biotope.values.grammar import ValueKind
from biotope.values.probe import TypeProbe
from biotope.values.shape import TEXT_SHAPE, Column, Route, Shape, native_kind, struct_column

_FAULTS_OF_A_FILE = ("damaged_file", "file_error", "engine_failed")


@contextmanager
def local_engine(engine: Engine) -> Iterator[DuckDB]:
    """The engine itself, if it is DuckDB, and else one that is started for the block."""
    with nullcontext(engine) if isinstance(engine, DuckDB) else DuckDB(engine.scratch) as local:
        yield local


@contextmanager
def as_fault_of(file: DataFile, what: str) -> Iterator[None]:
    """Report an engine's failure as a fault of the file, which is not readable as `what`, unless the machine did it."""
    try:
        yield
    except EngineError as error:
        if not error.of_data and error.findings[0].code not in _FAULTS_OF_A_FILE:
            raise
        cause = re.sub(r""" in file "[^"]*",?""", "", error.cause.splitlines()[0]).strip(". ")
        cause = cause.replace(str(file.path), file.display_path)
        line = re.search(r"in line ([0-9]+)", cause)
        message = f"not readable as {what}: {cause}."
        raise file.error(message, int(line[1]) if line else None, code="malformed_file", format=what) from error


def native_column(raw: str, kind: DuckDBPyType) -> Column:
    """A column of a DuckDB type, with its shape. A map becomes a list of structs with `key` and `value`."""
    if kind.id in ("list", "array", "map"):
        children = cast("list[tuple[str, DuckDBPyType]]", kind.children)
        item = duckdb.struct_type(dict(children)) if kind.id == "map" else children[0][1]
        items = {"map": f"map_entries({raw})", "array": f"CAST({raw} AS {item}[])"}.get(kind.id, raw)
        return Column(each(items, lambda x: native_column(x, item).raw), Shape("list", native_column("x", item).shape))
    if kind.id == "struct":
        children = cast("list[tuple[str, DuckDBPyType]]", kind.children)
        return struct_column(raw, {name: native_column(member_of(raw, name), child) for name, child in children})
    if kind.id in ("enum", "union", "variant", "geometry", "null") or str(kind) == "JSON":
        return Column(f"CAST({raw} AS VARCHAR)", TEXT_SHAPE)
    return Column(raw, Shape(native_kind(str(kind)), stored=str(kind)))


def column_per_file(values: Sequence[str | None]) -> Column:
    """A text column with one value for each file, such as its name."""
    raw = literal(values[0]) if len(set(values)) == 1 else f"{literal(list(values))}[_file + 1]"
    return Column(f"CAST({raw} AS VARCHAR)", TEXT_SHAPE)


def exact_shapes(probe: TypeProbe, columns: Mapping[str, Column]) -> dict[str, Shape]:
    """The shapes to declare. Numbers that may be too long for an integer or a float are text, if any of them is."""
    hoped = {name: Column(column.raw, column.shape.with_leaves(_as_number)) for name, column in columns.items()}
    leaves = [(name, route) for name, column in hoped.items() for route, leaf in column.shape.leaves() if leaf.parsed]
    fits = probe.fit([(hoped[name], route) for name, route in leaves])
    failed = {leaf for leaf, fit in zip(leaves, fits, strict=True) if not fit}

    def exact(name: str) -> Shape:
        return hoped[name].shape.with_leaves(lambda route, leaf: Shape("text") if (name, route) in failed else leaf)

    return {name: exact(name) for name in columns}


def _as_number(route: Route, leaf: Shape) -> Shape:
    if leaf.stored.startswith("DECIMAL") or leaf.stored in ("UBIGINT", "HUGEINT", "UHUGEINT"):
        kind: ValueKind = "integer" if leaf.stored.endswith((",0)", "INT")) else "float"
        return replace(leaf, kind=kind)
    return leaf
