"""Formats that Python parses into Arrow batches. The engines read the Parquet that is kept of them."""

from __future__ import annotations

import inspect
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from duckdb.sqltypes import DuckDBPyType

import biotope
from biotope.core.files import stamp_of, temporary_folder
from biotope.engine.duckdb import DuckDB
from biotope.engine.scans import ParquetScan
from biotope.formats.base import FileRows, Format, ReadRequest, TableSpec
from biotope.formats.file import DataFile
from biotope.formats.parquet import parquet_types
from biotope.formats.parse_cache import LINE, ParseCache, Parsed, ParsedFile
from biotope.formats.typed import local_engine, native_column
from biotope.formats.widen import null_of, widened, widest
from biotope.sql.query import select
from biotope.sql.quoting import quote
from biotope.sql.relation import Relation
from biotope.values.shape import Column

_Types = Mapping[str, DuckDBPyType]
_Scanned = tuple[Relation, dict[str, Column]]


class ParsedFormat(Format):
    """A format that Python parses. A file is parsed once, and again only when it or the format changes."""

    parses_by_table: ClassVar[bool] = False  # whether a parse gives only the request's table, as from a database

    @abstractmethod
    def parse_with(self, engine: DuckDB, file: DataFile, request: ReadRequest) -> Iterable[Parsed]:
        """Yield what `ArrowFormat.parse` does or, in place of a table's batches, a Parquet file in `engine.scratch`.

        The engine and its folder are this parse's own.
        """

    def tables(self, request: ReadRequest) -> Sequence[TableSpec]:
        specs = (table.spec for file in request.files for table in self._parsed(request, file)[1].tables)
        return list({spec.name: spec for spec in specs}.values())

    def read(self, request: ReadRequest) -> FileRows:
        """Read the kept Parquet. Some files may lack the table or a column, or hold a column in a narrower shape."""
        parses = [self._parsed(request, file) for file in request.files]
        paths = _table_files(parses, request)
        with local_engine(request.engine) as local:
            types = {index: parquet_types(local, [path]) for index, path in paths.items()}
        has_lines = all(LINE in own for own in types.values())
        known = list(dict.fromkeys(name for own in types.values() for name in own if name != LINE))
        names, first = list(dict.fromkeys(request.choose(known))), next(iter(types.values()))
        if len(paths) == len(parses) and all(own == first for own in types.values()):
            relation, columns = _scan(request, request.step, [*paths.values()], {n: first[n] for n in names}, has_lines)
        else:
            parts = {
                index: _scan(request, request.step_of(index), [paths[index]], _among(own, names), has_lines)
                for index, own in types.items()
            }
            relation, columns = _united(request, parts, names)
        rows, warnings = request.rows(relation, columns, known), [w for _, parsed in parses for w in parsed.warnings]
        return replace(rows, warnings=warnings, numbering="line" if has_lines else "row")

    def _parsed(self, request: ReadRequest, file: DataFile) -> tuple[Path, ParsedFile]:
        code = biotope.__version__, self.package, stamp_of(Path(inspect.getfile(type(self))))
        cache = ParseCache(request.project, request.engine.scratch)

        def parse() -> Iterator[Parsed]:
            settings = replace(request.engine.settings, on_step=None)
            with temporary_folder(request.engine.scratch) as scratch, DuckDB(scratch, settings) as engine:
                yield from self.parse_with(engine, file, request)

        options = {**request.options, "table": request.table} if self.parses_by_table else request.options
        return cache.get(file, self.name, code, options, parse)


class ArrowFormat(ParsedFormat):
    """A format that needs only `parse`."""

    @abstractmethod
    def parse(self, file: DataFile, options: Mapping[str, str]) -> Iterable[Parsed]:
        """Yield the file's rows as `pyarrow.RecordBatch`es, in the file's order.

        For a file with several tables, yield pairs of a `TableSpec` and a batch, in any mix. All batches of a table
        have one schema, and an empty batch declares a table without rows. A column `_line`, which must rise from row
        to row, numbers the rows by the line on which each begins. Raise `file.error(...)` for a malformed file, and
        yield `file.warning(...)` for what is left out.
        """

    def parse_with(self, engine: DuckDB, file: DataFile, request: ReadRequest) -> Iterable[Parsed]:
        return self.parse(file, request.options)


def _table_files(parses: Sequence[tuple[Path, ParsedFile]], request: ReadRequest) -> dict[int, Path]:
    """The Parquet of the request's table, by the position of each file that has it."""
    table, names = request.table, [[each.spec.name for each in parsed.tables] for _, parsed in parses]
    paths = {i: parses[i][0] / ParsedFile.file_name(own.index(table)) for i, own in enumerate(names) if table in own}
    if not paths:
        raise request.files[0].missing_table(table, names[0])
    return paths


def _among(types: _Types, names: Sequence[str]) -> _Types:
    return {name: types[name] for name in names if name in types}


def _scan(request: ReadRequest, step: str, paths: Sequence[Path], types: _Types, has_lines: bool) -> _Scanned:
    """The columns of `types`, from files that all have them."""
    scan = ParquetScan(tuple(paths), (*types, LINE) if has_lines else tuple(types))
    scanned = [quote(column) for column in scan.names]
    relation = request.engine.scan(step, scan)
    if has_lines:
        line = f"CAST({scanned.pop()} AS BIGINT) AS _row"
        relation = request.engine.view(f"{step}_by_line", select([*scanned, "_file", line], relation))
    return relation, {name: native_column(column, types[name]) for name, column in zip(types, scanned, strict=True)}


def _united(request: ReadRequest, parts: Mapping[int, _Scanned], names: Sequence[str]) -> _Scanned:
    """One relation from those of files whose columns differ."""
    shapes = {name: widest([own[name].shape for _, own in parts.values() if name in own]) for name in names}

    def values(own: Mapping[str, Column]) -> list[str]:
        return [
            widened(own[name].raw, own[name].shape, wide) if name in own else null_of(wide)
            for name, wide in shapes.items()
        ]

    relation, columns = request.unite([(rows, values(own)) for rows, own in parts.values()], names, list(parts))
    return relation, {name: Column(column, shapes[name]) for name, column in zip(names, columns, strict=True)}
