"""The files that the driver and Spark's workers share, and how Spark is told of them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession

from biotope.core.errors import BiotopeError
from biotope.core.files import remove
from biotope.engine.spark.queries import Columns
from biotope.engine.spark.terms import name, spark_type

PART_NUMBER = "bigint(substr(_metadata.file_name, 6, 6))"
_ROW = 16  # bytes that a row counts for at least, however well it compresses


@dataclass(frozen=True)
class Part:
    """A Parquet file."""

    path: Path
    rows: int

    @classmethod
    def at(cls, path: Path) -> Part:
        with path.open("rb") as file:
            return cls(path, pq.read_metadata(file).num_rows)

    @property
    def size(self) -> int:
        return max(self.path.stat().st_size, self.rows * _ROW)


def part_name(number: int) -> str:
    return f"part-{number:06}.parquet"


def link(file: Path, at: Path) -> Path:
    """Give a file a plain name. Spark skips one that begins with `_` or `.`, and unpacks one by its extension."""
    at.parent.mkdir(exist_ok=True)
    at.symlink_to(file.resolve())
    return at


def pattern(path: Path) -> str:
    """The path of one file or folder to read. Readers take patterns, so the characters of a pattern are escaped."""
    return "file:" + re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", path.as_posix())


def read(session: SparkSession, path: Path, columns: Columns) -> DataFrame:
    """Spark reads one file in order, but the files of a folder by size."""
    schema = ", ".join(f"{name(column)} {spark_type(type_)}" for column, type_ in columns)
    return session.read.schema(schema).parquet(pattern(path))


def in_order(frames: Sequence[DataFrame]) -> DataFrame:
    half = len(frames) // 2
    return in_order(frames[:half]).union(in_order(frames[half:])) if half else frames[0]


def write(frame: DataFrame, folder: Path) -> list[Part]:
    """The parts, named in the order of the frame's partitions. Empty ones are left out, unless there is no other."""
    frame.write.parquet(f"file:{folder.as_posix()}")
    found = [Part.at(path) for path in sorted(folder.glob("part-*.parquet"), key=_position)]
    if not found:
        raise BiotopeError(f"what Spark wrote is not in {folder}. All machines must have that folder at that path.")
    kept = [part for part in found if part.rows] or found[:1]
    parts = [Part(part.path.rename(folder / part_name(number)), part.rows) for number, part in enumerate(kept)]
    for other in set(folder.iterdir()) - {part.path for part in parts}:
        remove(other)
    return parts


def _position(path: Path) -> tuple[int, int]:
    """Of `part-00012-<job>-c003.snappy.parquet`: the partition, and the file in it."""
    pieces = path.name.partition(".")[0].split("-")
    return int(pieces[1]), int(pieces[-1][1:])
