"""Rows that are cut into partitions, each of which is a query over Parquet files that every machine can read."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import pyarrow.parquet as pq
from duckdb.sqltypes import DuckDBPyType

from biotope.engine.spark.task import Excerpt
from biotope.sql.quoting import file_literal, quote

Columns = Sequence[tuple[str, DuckDBPyType]]

_ROW_BYTES = 32  # what a row counts for at least, however well it compresses


@dataclass(frozen=True)
class Sizes:
    """How work is shared out, by the bytes that it reads."""

    on_driver: int = 4 << 20  # a job below this size is done sooner than Spark could start it
    broadcast: int = 8 << 20  # every task of a join may read all of a table up to this size
    task: int = 32 << 20
    most_tasks: int = 256  # beyond that, tasks grow: in a shuffle, each reads from the files of all the others

    def is_for_driver(self, size: int) -> bool:
        return size < self.on_driver

    def tasks(self, size: int) -> int:
        return max(1, min(self.most_tasks, math.ceil(size / self.task)))


@dataclass(frozen=True)
class Partition:
    """A query that needs nothing but files, and about how many bytes it reads."""

    sql: str
    size: int
    excerpt: Excerpt | None = None  # to be made before the query runs


@dataclass(frozen=True)
class Dataset:
    """The rows of all the partitions, in their order. If it `is_stored`, reading it computes nothing."""

    partitions: Sequence[Partition]
    is_stored: bool = False

    @property
    def size(self) -> int:
        return sum(partition.size for partition in self.partitions)

    @property
    def whole(self) -> Partition:
        return concatenated(self.partitions)

    def map(self, query: Callable[[str], str]) -> Dataset:
        """Apply a query to each partition. `query` is given what to write after FROM."""
        return Dataset([Partition(query(f"({each.sql})"), each.size) for each in self.partitions])

    def renamed(self, names: Iterable[str]) -> Dataset:
        listed = ", ".join(map(quote, names))
        return Dataset(self.map(lambda rows: f"FROM {rows} AS renamed({listed})").partitions, self.is_stored)

    def coalesced(self, sizes: Sizes) -> Dataset:
        """Join neighbouring partitions that together are no more than one task's work."""
        limit = max(sizes.task, self.size // sizes.most_tasks)
        groups: list[list[Partition]] = []
        for partition in self.partitions:
            if not groups or sum(each.size for each in groups[-1]) + partition.size > limit:
                groups.append([])
            groups[-1].append(partition)
        return Dataset([concatenated(group) for group in groups], self.is_stored)


@dataclass(frozen=True)
class ParquetFile:
    path: Path
    rows: int

    @classmethod
    def at(cls, path: Path) -> ParquetFile:
        with path.open("rb") as file:
            return cls(path.resolve(), pq.read_metadata(file).num_rows)

    @property
    def size(self) -> int:
        return max(self.path.stat().st_size, self.rows * _ROW_BYTES)

    @property
    def source(self) -> str:
        """What to write after FROM."""
        return f"read_parquet({file_literal(self.path)}, hive_partitioning = false)"

    def slices(self, query: str, row_number: str, first: int, sizes: Sizes) -> list[Partition]:
        """Cut a query of this file into ranges of rows, one for each task. `row_number` counts from `first`."""
        count = min(sizes.tasks(self.size), self.rows)
        if count <= 1:
            return [Partition(query, self.size)]
        bounds = (first + self.rows * index // count for index in range(count + 1))
        return [
            Partition(f"{query} WHERE {row_number} BETWEEN {start} AND {end - 1}", self.size // count)
            for start, end in pairwise(bounds)
        ]

    def read(self, columns: str, sizes: Sizes) -> list[Partition]:
        return self.slices(f"SELECT {columns} FROM {self.source}", "file_row_number", 0, sizes)


def concatenated(partitions: Sequence[Partition]) -> Partition:
    """One partition with the rows of all. They are joined by halves, since DuckDB limits the depth of a query."""
    if len(partitions) == 1:
        return partitions[0]
    first, second = concatenated(partitions[: len(partitions) // 2]), concatenated(partitions[len(partitions) // 2 :])
    return Partition(f"({first.sql}) UNION ALL ({second.sql})", first.size + second.size)


def bound(query: str, tables: Mapping[str, Partition]) -> Partition:
    """A query in which each name of a table stands for a partition."""
    steps = ", ".join(f"{quote(name)} AS NOT MATERIALIZED ({each.sql})" for name, each in tables.items())
    return Partition(f"{'WITH ' * bool(tables)}{steps} FROM (\n{query}\n)", sum(each.size for each in tables.values()))
