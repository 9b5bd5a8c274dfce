"""Formats that Python parses into Arrow batches. The engines read the Parquet that is kept of them."""

from __future__ import annotations

import inspect
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import biotope
from biotope.core.errors import nearest
from biotope.core.files import temporary_folder
from biotope.engine.duckdb import DuckDB
from biotope.engine.scans import ParquetScan
from biotope.formats.base import FileRows, Format, ReadRequest, TableSpec
from biotope.formats.file import DataFile
from biotope.formats.parquet import parquet_types
from biotope.formats.parse_cache import LINE, ParseCache, Parsed, ParsedFile, stamp
from biotope.formats.typed import native_column
from biotope.sql.query import select
from biotope.sql.quoting import quote


class ParsedFormat(Format):
    """A format that Python parses. A file is parsed once, and again only when it or the format changes."""

    parses_by_table: ClassVar[bool] = False  # whether a parse gives only the request's table, as from a database

    @abstractmethod
    def parse_with(self, engine: DuckDB, file: DataFile, request: ReadRequest) -> Iterable[Parsed]:
        """Yield what `ArrowFormat.parse` does or, in place of a table's batches, a Parquet file in `engine.scratch`.

        The engine and its folder are this parse's own.
        """

    def tables(self, request: ReadRequest) -> Sequence[TableSpec]:
        return [table.spec for table in self._parsed(request, request.files[0])[1].tables]

    def read(self, request: ReadRequest) -> FileRows:
        paths, warnings = [], []
        for file in request.files:
            folder, parsed = self._parsed(request, file)
            paths.append(folder / _file_of(parsed, request.table, file))
            warnings += parsed.warnings
        types = parquet_types(request.engine, paths)
        has_lines = types.pop(LINE, None) is not None
        names = list(dict.fromkeys(request.choose(types)))
        scan = ParquetScan(tuple(paths), (*names, LINE) if has_lines else tuple(names))
        scanned = [quote(column) for column in scan.names]
        relation = request.engine.scan(request.step, scan)
        if has_lines:
            line = f"CAST({scanned.pop()} AS BIGINT) AS _row"
            relation = request.engine.view(f"{request.step}_by_line", select([*scanned, "_file", line], relation))
        columns = {name: native_column(column, types[name]) for name, column in zip(names, scanned, strict=True)}
        rows = request.rows(relation, columns, list(types))
        return replace(rows, warnings=warnings, numbering="line" if has_lines else "row")

    def _parsed(self, request: ReadRequest, file: DataFile) -> tuple[Path, ParsedFile]:
        code = biotope.__version__, self.package, stamp(Path(inspect.getfile(type(self))))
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


def _file_of(parsed: ParsedFile, table: str, file: DataFile) -> str:
    known = [each.spec.name for each in parsed.tables]
    if table not in known:
        message = f"it has no table '{table}'. {nearest(table, known)}" if table else "it holds no rows."
        fix = "If the file has changed, run `biotope add --rebake`."
        raise file.error(f"{message} {fix}", code="missing_table", table=table, known=known)
    return parsed.file_name(known.index(table))
