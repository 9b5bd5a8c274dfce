"""The Spark engine. Each table is a folder of Parquet files, so it outlives the worker that computed it."""

from __future__ import annotations

import itertools
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from biotope.core.files import remove, temporary_folder
from biotope.engine.base import Engine, EngineError, Settings
from biotope.engine.duckdb import DuckDB
from biotope.engine.scans import Scan
from biotope.engine.spark import scans
from biotope.engine.spark.exchange import Exchange
from biotope.engine.spark.partitions import Dataset, ParquetFile, Sizes
from biotope.engine.spark.planner import Planner
from biotope.engine.spark.session import open_session
from biotope.engine.spark.syntax import CannotSplitError, Parser, folded
from biotope.engine.spark.workers import Workers
from biotope.sql.quoting import quote
from biotope.sql.relation import Relation

_ROW_BITS = 33  # `_n` is the number of the part, followed by this many bits for the row in it
_TREE_DEPTH = 10_000  # DuckDB nests expressions 1,000 deep, and each level takes several Python calls


class Spark(Engine):
    """`local` is a DuckDB on the driver. It parses queries, tells their types and runs the smallest of them."""

    sizes = Sizes()

    def __init__(self, scratch: Path, settings: Settings | None = None, master: str | None = None) -> None:
        super().__init__(scratch, settings)
        self._tables: dict[str, Dataset] = {}  # these three go by folded name
        self._views: dict[str, str] = {}
        self._folders: dict[str, Path] = {}
        self._numbers = itertools.count()
        with ExitStack() as stack:
            self.local = stack.enter_context(DuckDB(scratch, replace(self.settings, on_step=None)))
            self._catalog = stack.enter_context(DuckDB(scratch, Settings(threads=1)))  # a view for each relation
            self._parser = Parser(self.local)
            self._work = stack.enter_context(temporary_folder(self.settings.temp_dir or scratch)).resolve()
            self.session = stack.enter_context(open_session(master, self.settings, self._work, self._memory()))
            self._workers = Workers(self.session, self.local, self.sizes, self._work)
            stack.callback(sys.setrecursionlimit, sys.getrecursionlimit())
            sys.setrecursionlimit(max(sys.getrecursionlimit(), _TREE_DEPTH))
            self._stack = stack.pop_all()

    def _memory(self) -> int:
        """In MiB. DuckDB reads the limit, so that both engines take the same spellings."""
        (limit,) = self.local.row("memory", "SELECT parse_formatted_bytes(current_setting('memory_limit'))")
        return int(limit >> 20)

    def scan(self, name: str, scan: Scan) -> Relation:
        with self._running(name, f"-- {scan}") as exchange:
            folder = self._new_folder()
            return self._register(name, scans.read(exchange, scan, folder), folder)

    def table(self, name: str, query: str) -> Relation:
        with self._running(name, query) as exchange:
            folder = self._new_folder()
            return self._register(name, exchange.computed(self._plan(exchange, query), folder), folder)

    def view(self, name: str, query: str) -> Relation:
        with self.step(name, query):
            self._catalog.view(name, query)
        self._forget(name)
        self._views[folded(name)] = query
        return self._made(name)

    def store(self, name: str, query: str, path: Path) -> int:
        remove(path)
        with self._running(name, query) as exchange:
            return sum(file.rows for file in exchange.write(self._plan(exchange, query), path.resolve()))

    def stored(self, name: str, path: Path) -> Relation:
        with self.step(name, f"-- {path}"):
            files = map(ParquetFile.at, sorted(path.glob("*.parquet")) if path.is_dir() else [path])
            partitions = [
                partition
                for number, file in enumerate(files)
                for partition in file.read(f"*, {number << _ROW_BITS} + file_row_number AS _n", self.sizes)
            ]
        return self._register(name, Dataset(partitions, is_stored=True))

    def rows(self, name: str, query: str) -> list[tuple[Any, ...]]:
        with self._running(name, query) as exchange:
            result = self._plan(exchange, query)
            whole = result.whole if self.sizes.is_for_driver(result.size) else exchange.gathered(result)
            return self.local.rows(name, whole.sql)

    def drop(self, *relations: Relation) -> None:
        for relation in relations:
            self._forget(relation.name)
        self._catalog.drop(*relations)

    def passes(self, size: int) -> int:
        return 1  # the shuffles cut the work already

    def close(self) -> None:
        self._stack.close()

    def _column_names(self, name: str) -> list[str]:
        return [column for column, _ in self._catalog.columns(f"FROM {quote(name)}")]

    def _new_folder(self) -> Path:
        return self._work / str(next(self._numbers))

    def _register(self, name: str, rows: Dataset, folder: Path | None = None) -> Relation:
        """Give rows a name for later steps. `folder` is removed when the name is dropped or given again."""
        self._forget(name)
        self._catalog.view(name, rows.partitions[0].sql)
        self._tables[folded(name)] = rows.coalesced(self.sizes)
        if folder:
            self._folders[folded(name)] = folder
        return self._made(name)

    def _forget(self, name: str) -> None:
        self._tables.pop(folded(name), None)
        self._views.pop(folded(name), None)
        if folder := self._folders.pop(folded(name), None):
            remove(folder)

    @contextmanager
    def _running(self, name: str, sql: str) -> Iterator[Exchange]:
        """A step. The files of its shuffles go when it ends."""
        exchange = Exchange(self._workers, name, self._new_folder())
        try:
            with self.step(name, sql):
                yield exchange
        finally:
            remove(exchange.folder)
        if exchange.has_unsplit_query:
            self.steps[-1] = replace(self.steps[-1], sql=f"-- All or part of this ran in one task.\n{sql}")

    def _plan(self, exchange: Exchange, query: str) -> Dataset:
        def planned(sql: str) -> Dataset:
            return planner.plan(self._parser.query(sql))

        with self._catalog.explaining(exchange.step):
            self._catalog.connection.sql(query)  # a fault in the SQL is told as on one machine
        tables: dict[str, Callable[[], Dataset]] = {
            name: partial(self._tables.__getitem__, name) for name in self._tables
        }
        tables |= {name: cache(partial(planned, view)) for name, view in self._views.items()}
        planner = Planner(exchange, self._parser, tables)
        try:
            return planned(query)
        except CannotSplitError as error:
            cause = "Spark runs only a SELECT, and a PIVOT only with IN (...). Rewrite it, or use --engine duckdb."
            raise EngineError(exchange.step, cause, of_data=False, code="unsupported_on_spark") from error
