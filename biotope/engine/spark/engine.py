"""Run the steps on Spark. Each table is a folder of Parquet, so it outlives the worker that computed it."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

from duckdb.sqltypes import BIGINT
from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame

from biotope.core.files import remove, temporary_folder
from biotope.engine.base import Engine, EngineError, Settings
from biotope.engine.duckdb import DuckDB
from biotope.engine.scans import Scan
from biotope.engine.spark import files, scans
from biotope.engine.spark.failures import failure
from biotope.engine.spark.files import Part
from biotope.engine.spark.oracle import Oracle
from biotope.engine.spark.queries import Columns, Relation, translate
from biotope.engine.spark.session import open_session
from biotope.engine.spark.terms import NOT_CARRIED, Refusal, kind_of
from biotope.sql.quoting import file_literal

_SMALL = 1 << 20  # bytes of input up to which one task, with nothing compiled, is quickest
_PARTITION = 8 << 20  # bytes of compressed input for each task after a shuffle
_MOST_PARTS = 1 << 15


class Spark(Engine):
    """`local` is a DuckDB on the driver, which tells types and converts the files that Spark cannot read."""

    def __init__(self, scratch: Path, settings: Settings | None = None, master: str | None = None) -> None:
        super().__init__(scratch, settings)
        self._relations: dict[str, Relation] = {}
        self._sizes: dict[str, int] = {}
        self._folders: dict[str, Path] = {}
        self._numbers = itertools.count()
        self._tuning: dict[str, str] = {}
        with ExitStack() as stack:
            own = Settings(self.settings.threads, self.settings.memory_limit, self.settings.temp_dir)
            self.local = stack.enter_context(DuckDB(scratch, own))
            self._oracle = Oracle(self.local)
            self._work = stack.enter_context(temporary_folder(self.settings.temp_dir or scratch)).resolve()
            self.session = stack.enter_context(open_session(master, self.settings, self._work, self._memory()))
            self._stack = stack.pop_all()

    def _memory(self) -> int:
        """In MiB. DuckDB reads the limit, so that both engines take the same spellings; its default is 80% of all."""
        (limit,) = self.local.row("memory", "SELECT parse_formatted_bytes(current_setting('memory_limit'))")
        return int(limit >> 20 if self.settings.memory_limit else limit >> 21)

    def scan(self, name: str, scan: Scan) -> str:
        with self._running(name, f"-- {scan}"):
            scans.read(self, name, scan)
        return self._made(name)

    def table(self, name: str, query: str) -> str:
        relation, folder = self._translated(name, query), self.new_folder()
        with self._running(name, relation.sql):
            parts = files.write(self._frame(relation), folder)
            if relation.is_sorted:
                frame = files.in_order([files.read(self.session, part.path, relation.columns) for part in parts])
            else:
                frame = files.read(self.session, folder, relation.columns)
            self.register(name, frame, relation.columns, parts, folder)
        return self._made(name)

    def view(self, name: str, query: str) -> str:
        relation = self._translated(name, query)
        with self._step(name, relation.sql):
            self._relations[name.lower()] = relation
        return self._made(name)

    def store(self, name: str, query: str, path: Path) -> int:
        relation = self._translated(name, query)
        remove(path)
        with self._running(name, relation.sql):
            parts = files.write(self._frame(relation), path.resolve())
        if len(parts) > _MOST_PARTS:
            mend = "Raise spark.sql.files.maxPartitionBytes."
            raise EngineError(name, f"the table has more than {_MOST_PARTS:,} parts. {mend}", of_data=False)
        return sum(part.rows for part in parts)

    def stored(self, name: str, path: Path) -> str:
        paths = sorted(path.glob("*.parquet")) if path.is_dir() else [path]
        with self._running(name, f"-- {path}"):
            folder = self.new_folder()
            parts = [Part.at(files.link(file, folder / files.part_name(n))) for n, file in enumerate(paths)]
            columns = tuple(
                self.local.columns(f"FROM read_parquet({file_literal(paths[0])}, hive_partitioning = false)")
            )
            position = f"shiftleft({files.PART_NUMBER}, 33) + _metadata.row_index AS _n"
            frame = files.read(self.session, folder, columns).selectExpr("*", position)
            self.register(name, frame, (*columns, ("_n", BIGINT)), parts, folder)
        return self._made(name)

    def rows(self, name: str, query: str) -> list[tuple[Any, ...]]:
        relation = self._translated(name, query)
        with self._running(name, relation.sql):
            found = self._frame(relation).collect()
        whole = [kind_of(type_) == "integer" for _, type_ in relation.columns]  # the widest are decimals in Spark
        return [
            tuple(int(v) if is_whole and isinstance(v, Decimal) else v for v, is_whole in zip(row, whole, strict=True))
            for row in found
        ]

    def drop(self, *names: str) -> None:
        for each in names:
            self._relations.pop(each.lower(), None)
            if folder := self._folders.pop(each.lower(), None):
                remove(folder)

    def _column_names(self, name: str) -> list[str]:
        return [column for column, _ in self._relations[name.lower()].columns]

    def passes(self, size: int) -> int:
        return 1  # all of Spark's aggregates spill

    def close(self) -> None:
        self._stack.close()

    def new_folder(self) -> Path:
        return self._work / str(next(self._numbers))

    def register(self, name: str, frame: DataFrame, columns: Columns, parts: Sequence[Part], folder: Path) -> None:
        """Give a frame a name for later steps. `folder` is removed when the name is dropped or given again."""
        self.drop(name)
        view = "r_" + name.lower().encode().hex()
        self._sizes[view] = size = sum(part.size for part in parts)
        # Spark needs no shuffle to group or join what it knows to be one partition.
        (frame.coalesce(1) if size <= _SMALL and len(parts) == 1 else frame).createOrReplaceTempView(view)
        self._relations[name.lower()] = Relation(view, columns, frozenset([view]))
        self._folders[name.lower()] = folder

    def tune(self, size: int) -> None:
        """Suit the next job to the bytes that it reads."""
        is_large = str(size > _SMALL).lower()
        wanted = {
            "shuffle.partitions": str(max(4, math.ceil(size / _PARTITION)) if size > _SMALL else 1),
            "adaptive.enabled": is_large,
            "codegen.wholeStage": is_large,
            "codegen.factoryMode": "FALLBACK" if size > _SMALL else "NO_CODEGEN",
        }
        for key, value in wanted.items() - self._tuning.items():
            self.session.conf.set(f"spark.sql.{key}", value)
        self._tuning = wanted

    def _frame(self, relation: Relation) -> DataFrame:
        self.tune(sum(self._sizes[table] for table in relation.tables))
        return self.session.sql(relation.sql)

    def _translated(self, name: str, query: str) -> Relation:
        try:
            return translate(query, self._relations, self._oracle)
        except Refusal as refusal:
            shown = refusal.expression or query
            shown = shown if len(shown) <= 200 else f"{shown[:140]} ... {shown[-50:]}"
            cause = f"`{shown}` {NOT_CARRIED}, because {refusal}. Write it another way, or use --engine duckdb."
            raise EngineError(name, cause, of_data=False) from refusal

    @contextmanager
    def _running(self, name: str, sql: str) -> Iterator[None]:
        with self._step(name, sql):
            try:
                yield
            except KeyboardInterrupt:
                with suppress(PySparkException, Py4JError):
                    self.session.interruptAll()
                raise
            except (PySparkException, Py4JError, ConnectionError) as error:
                raise failure(name, error) from error
