"""Compute datasets into files, and move rows between partitions: by hash for joins and groups, by range for sorts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import duckdb
from duckdb.sqltypes import VARCHAR, DuckDBPyType

from biotope.engine.spark.partitions import Columns, Dataset, ParquetFile, Partition
from biotope.engine.spark.workers import Workers
from biotope.sql.quoting import file_literal, quote

PARQUET = "FORMAT parquet, WRITE_BLOOM_FILTER false, DICTIONARY_SIZE_LIMIT 1000, ROW_GROUP_SIZE 30720"
_SHUFFLED = "FORMAT parquet, WRITE_BLOOM_FILTER false, DICTIONARY_SIZE_LIMIT 100, ROW_GROUP_SIZE 8192"
_SAMPLE = 100  # keys from each partition, to choose the ranges of a sort
_LOSSY_IN_PARQUET = {"hugeint", "uhugeint", "bignum", "bit", "interval", "time with time zone"}


class Exchange:
    """Runs the jobs of one step. Their files go into `folder`."""

    def __init__(self, workers: Workers, step: str, folder: Path) -> None:
        self.workers, self.step, self.folder = workers, step, folder
        self.sizes, self.local = workers.sizes, workers.local
        self.has_unsplit_query = False
        self._jobs = 0

    def columns(self, dataset: Dataset) -> Columns:
        return self.local.columns(dataset.partitions[0].sql)

    def new_folder(self) -> Path:
        self._jobs += 1
        return self.folder / str(self._jobs)

    def computed(self, dataset: Dataset, folder: Path | None = None) -> Dataset:
        """Run each partition's query, and give the same rows as a dataset that only reads them."""
        columns = self.columns(dataset)
        rows = dataset.map(lambda rows: f"SELECT {encoded(columns)} FROM {rows}")
        files = self.write(rows, folder or self.new_folder())
        return Dataset([each for file in files for each in file.read(decoded(columns), self.sizes)], is_stored=True)

    def write(self, dataset: Dataset, folder: Path) -> list[ParquetFile]:
        """Write a file for each task, with the rows in their order."""
        partitions = [_in_order(each) for each in dataset.coalesced(self.sizes).partitions]
        return self.workers.write(self.step, partitions, folder, PARQUET)

    def gathered(self, dataset: Dataset) -> Partition:
        """All the rows in one partition, which any number of tasks can read without computing them again."""
        return (dataset if dataset.is_stored else self.computed(dataset)).whole

    def hashed(self, dataset: Dataset, keys: Sequence[str], count: int, alias: str = "keyed") -> Dataset:
        """`count` partitions, in which rows with equal keys lie together. The keys may call the rows `alias`."""
        if count == 1:
            return Dataset([self.gathered(dataset)], is_stored=True)
        return self._shuffled(dataset, f"hash({', '.join(keys)}) % {count}", count, alias)

    def ranged(self, dataset: Dataset, key: str) -> Dataset:
        """Partitions of about one size, each with lower keys than the next. The key is a BLOB."""
        dataset = dataset if dataset.is_stored else self.computed(dataset)
        count = self.sizes.tasks(dataset.size)
        if count == 1:
            return Dataset([dataset.whole], is_stored=True)
        samples = dataset.map(lambda rows: f"SELECT {key} AS key FROM {rows} USING SAMPLE {_SAMPLE} ROWS")
        sample = self.local.rows(self.step, f"SELECT hex(key) FROM ({self.gathered(samples).sql}) ORDER BY key")
        bounds = sorted({sample[len(sample) * index // count][0] for index in range(1, count) if sample})
        number = f"list_transform([{key}], lambda key: {_range_number(bounds, 0, len(bounds))})[1]"
        return self._shuffled(dataset, number, len(bounds) + 1, "keyed")

    def _shuffled(self, dataset: Dataset, number: str, count: int, alias: str) -> Dataset:
        """Each task writes one file, sorted by each row's new partition, so that a reader skips the others' rows."""
        columns, folder = self.columns(dataset), self.new_folder()
        listed = f"{encoded(columns)}, CAST({number} AS INTEGER) AS _partition"
        order = len(columns) + 1
        numbered = dataset.map(lambda rows: f"SELECT {listed} FROM {rows} AS {quote(alias)} ORDER BY {order}")
        files = self.workers.write(self.step, numbered.coalesced(self.sizes).partitions, folder, _SHUFFLED)
        size = sum(file.size for file in files)
        source = f"read_parquet({file_literal(folder)} || '/*.parquet', hive_partitioning = false) AS shuffled"
        query = f"SELECT {decoded(columns)} FROM {source} WHERE shuffled._partition = "
        return Dataset([Partition(f"{query}{index}", size // count) for index in range(count)], is_stored=True)


def _in_order(partition: Partition) -> Partition:
    """The partition, sorted by its own order if it may be a union, which writing would mix: see `Engine.store`."""
    if "UNION ALL" not in partition.sql:
        return partition
    return replace(partition, sql=f"FROM ({partition.sql}) ORDER BY row_number() OVER ()")


def _range_number(bounds: Sequence[str], low: int, high: int) -> str:
    """A binary search, in SQL, for how many of the bounds `key` has reached."""
    if low == high:
        return str(low)
    middle = (low + high) // 2
    below, above = _range_number(bounds, low, middle), _range_number(bounds, middle + 1, high)
    return f"CASE WHEN key < unhex('{bounds[middle]}') THEN {below} ELSE {above} END"


def encoded(columns: Columns) -> str:
    """The select list that writes columns so that Parquet loses nothing. They go by position, whatever their names."""
    return ", ".join(f"CAST(#{n} AS {_carrier(type_)}) AS c{n}" for n, (_, type_) in enumerate(columns, 1))


def decoded(columns: Columns) -> str:
    """The select list that reads back what `encoded` wrote."""
    return ", ".join(f"CAST(#{n} AS {type_}) AS {quote(name)}" for n, (name, type_) in enumerate(columns, 1))


def _carrier(type_: DuckDBPyType) -> DuckDBPyType:
    """The type, with text wherever Parquet would change a value: it keeps a sum, which is a HUGEINT, as a float."""
    if type_.id not in ("list", "array", "struct", "tuple", "map"):
        return VARCHAR if type_.id in _LOSSY_IN_PARQUET else type_
    members = [(name, _carrier(member)) for name, member in type_.children if isinstance(member, DuckDBPyType)]
    types = [member for _, member in members]
    if type_.id in ("struct", "tuple"):
        return duckdb.struct_type(dict(members) if type_.id == "struct" else types)
    return duckdb.map_type(*types) if type_.id == "map" else duckdb.list_type(*types)
