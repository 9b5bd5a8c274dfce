"""The embedded engine."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeVar

import duckdb

from biotope.core.errors import UsageError
from biotope.core.files import temporary_folder
from biotope.core.limits import free_address_space, out_of_memory
from biotope.engine import duckdb_scans
from biotope.engine.base import Engine, EngineError, Settings
from biotope.engine.failures import failure
from biotope.engine.interrupt import wait_for
from biotope.engine.scans import Scan
from biotope.sql.query import select
from biotope.sql.quoting import file_literal, literal, quote
from biotope.sql.relation import Relation

# Dictionaries pay off for a few distinct values only; trying them on ids costs a quarter of the writing time.
# Row groups of a quarter of the usual size spread better over threads, and take less memory to write in order.
# A row group is held in memory whole, so one of long cells is cut short by its bytes.
_PARQUET = (
    "FORMAT parquet, PARQUET_VERSION v2, WRITE_BLOOM_FILTER false, DICTIONARY_SIZE_LIMIT 1000,"
    " ROW_GROUP_SIZE 30720, ROW_GROUP_SIZE_BYTES '32MB'"
)
_Result = TypeVar("_Result")
_LIMITS = "SELECT current_setting('threads'), parse_formatted_bytes(current_setting('memory_limit'))"
# After a lack of memory, joins and sorts get a fifth of it and two threads; then a twelfth and one.
_RETRIES = ((5, 2), (12, 1))
_PART_BITS = 33  # in a table of several files, `_n` has the row in these bits, and the file above them
_ADDRESS_SPACE_PER_THREAD = 500 << 20


class DuckDB(Engine):
    """An in-memory database that spills to disk, and loads no extension, so it cannot reach the network."""

    def __init__(self, scratch: Path, settings: Settings | None = None) -> None:
        super().__init__(scratch, settings)
        self._kinds: dict[str, str] = {}
        self._files: dict[str, Path] = {}  # of the tables that are held as Parquet
        self._held = ExitStack()
        self._spill = self._held.enter_context(temporary_folder(self.settings.temp_dir or scratch))
        self._runner = self._held.enter_context(ThreadPoolExecutor(1))
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "temp_directory": str(self._spill),
        }
        config |= {key: value for key in ("threads", "memory_limit") if (value := getattr(self.settings, key))}
        if room := free_address_space():  # DuckDB goes by the machine's memory and cores, and not by `ulimit -v`
            threads = self.settings.threads or os.cpu_count() or 1
            config["threads"] = max(1, min(threads, room // _ADDRESS_SPACE_PER_THREAD))
        try:
            self.connection = duckdb.connect(config=config)
            self._threads, self._memory = self.connection.execute(_LIMITS).fetchall()[0]
        except duckdb.Error as error:
            self._held.close()
            if not (problem := failure("start", error)).of_data:
                raise problem from error
            raise UsageError(
                "cannot use this number of threads or memory limit. Give them as in --threads 4 --memory-limit 2GB.",
                code="invalid_option",
                threads=self.settings.threads,
                memory_limit=self.settings.memory_limit,
            ) from error
        if room and room // 2 < self._memory:
            self._memory = room // 2
            self._set(memory_limit=f"{self._memory}B")
        if self.settings.memory_limit:  # or the allocator keeps up to half a gigabyte that the limit does not count
            self._set(allocator_flush_threshold="16MB", allocator_bulk_deallocation_flush_threshold="64MB")
        self._set(TimeZone="UTC", enable_progress_bar=False)

    def run(self, name: str, statement: str) -> list[tuple[Any, ...]]:
        """Run any one statement. Every step passes through here."""
        with self.step(name, statement), self.explaining(name):
            return self.interruptibly(lambda: self.connection.execute(statement).fetchall())

    @contextmanager
    def explaining(self, step: str) -> Iterator[None]:
        """Turn DuckDB's errors into EngineError. Put it around any direct use of `connection`."""
        try:
            yield
        except duckdb.Error as error:
            raise failure(step, error) from error
        except MemoryError as error:
            raise EngineError(step, out_of_memory(), of_data=False, code="out_of_memory") from error

    def interruptibly(self, work: Callable[..., _Result], *arguments: object) -> _Result:
        """Call DuckDB so that Ctrl-C stops it."""
        return wait_for(self._runner.submit(work, *arguments), self.connection.interrupt)

    def _run_within_memory(self, name: str, statement: str) -> list[tuple[Any, ...]]:
        """Joins and sorts that each spill well can together exceed the limit. Then try again with less for them."""
        tried = False
        try:
            for share, threads in _RETRIES:
                try:
                    return self.run(name, statement)
                except EngineError as error:
                    if not isinstance(error.__cause__, duckdb.OutOfMemoryException):
                        raise
                tried = True
                self._set(operator_memory_limit=f"{self._memory // share}B", threads=min(threads, self._threads))
            return self.run(name, statement)
        finally:
            if tried:
                self._set(operator_memory_limit=None, threads=self._threads)

    def _set(self, **settings: object) -> None:
        with self.explaining("settings"):
            self.connection.execute("; ".join(f"SET {name} = {literal(value)}" for name, value in settings.items()))

    def scan(self, name: str, scan: Scan) -> Relation:
        return duckdb_scans.read(self, name, scan)

    def table(self, name: str, query: str) -> Relation:
        return self._create("TABLE", name, query)

    def table_of_size(self, name: str, query: str, size: int) -> Relation:
        """Like `table`, with its `rowid`, for rows of about `size` bytes. If they would spill, they go to Parquet.

        That is a quarter of the size of a spilled table, and far quicker to read again.
        """
        if self.passes(size) == 1:
            return self.table(name, query)
        path = self._files[name] = self._spill / f"table-{len(self.steps)}.parquet"
        self.store(name, query, path)
        return self.stored(name, path, ["*", "file_row_number AS rowid"])

    def view(self, name: str, query: str) -> Relation:
        return self._create("VIEW", name, query)

    def _create(self, kind: str, name: str, query: str) -> Relation:
        self._run_within_memory(name, f"CREATE OR REPLACE TEMP {kind} {quote(name)} AS\n{query}")
        self._kinds[name] = kind
        return self._made(name)

    def _column_names(self, name: str) -> list[str]:
        return [column for column, _ in self.columns(f"FROM {quote(name)}")]

    def store(self, name: str, query: str, path: Path) -> int:
        return self.copy(name, query, path, _PARQUET)

    def copy(self, name: str, query: str, path: Path, options: str) -> int:
        """Write a query's rows to one file, with the options of DuckDB's COPY, and count them."""
        path.parent.mkdir(parents=True, exist_ok=True)
        return int(self._run_within_memory(name, f"COPY (\n{query}\n) TO {literal(path)} ({options})")[0][0])

    def stored(self, name: str, path: Path, columns: Sequence[str] = ("*",)) -> Relation:
        parts = sorted(path.glob("*.parquet")) if path.is_dir() else [path]
        position = (
            "file_row_number" if len(parts) == 1 else f"(CAST(file_index AS BIGINT) << {_PART_BITS}) + file_row_number"
        )
        files = f"read_parquet([{', '.join(map(file_literal, parts))}], hive_partitioning = false)"
        return self.view(name, select([*columns, f"{position} AS _n"], files))

    def rows(self, name: str, query: str) -> list[tuple[Any, ...]]:
        return self._run_within_memory(name, query)

    def columns(self, query: str) -> list[tuple[str, duckdb.sqltypes.DuckDBPyType]]:
        """The names and types that a query would give, without running it."""
        with self.explaining("describe"):
            relation = self.connection.sql(query)
        return list(zip(relation.columns, relation.types, strict=True))

    def drop(self, *relations: Relation) -> None:
        for name in (relation.name for relation in relations):
            if kind := self._kinds.pop(name, None):
                with self.explaining(f"drop_{name}"):
                    self.connection.execute(f"DROP {kind} temp.{quote(name)}")
            if path := self._files.pop(name, None):
                path.unlink(missing_ok=True)

    def passes(self, size: int) -> int:
        return max(1, math.ceil(size / (self._memory / 2)))

    def close(self) -> None:
        self.connection.close()
        self._held.close()
