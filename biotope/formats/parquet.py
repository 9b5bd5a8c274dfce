"""Parquet files, and folders of them whose subfolders may be partitions."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

from duckdb.sqltypes import DuckDBPyType

from biotope.core.errors import BiotopeError
from biotope.engine.base import Engine
from biotope.engine.scans import ParquetScan
from biotope.formats.base import Description, FileRows, Format, ReadRequest
from biotope.formats.dialect import Dialect
from biotope.formats.file import DataFile
from biotope.formats.inference import infer
from biotope.formats.typed import as_fault_of, column_per_file, exact_shapes, local_engine, native_column
from biotope.sql.quoting import file_literal, quote
from biotope.values.probe import TypeProbe
from biotope.values.shape import name_key

_NULL_PARTITIONS = (None, "", "__HIVE_DEFAULT_PARTITION__", "NULL")


class Parquet(Format):
    name = "parquet"
    suffixes = (".parquet", ".pq")
    media_type = "application/x-parquet"
    media_type_part = "parquet"
    spans_files = True

    def read(self, request: ReadRequest) -> FileRows:
        paths = _unpacked(request.engine, request.step, request.files)
        with as_fault_of(request.files[0], "Parquet"):
            types = parquet_types(request.engine, paths)
            partitions = {key: values for key, values in _partitions(request.files).items() if key not in types}
            known = [*types, *partitions]
            scan = ParquetScan(paths, tuple(name for name in dict.fromkeys(request.choose(known)) if name in types))
            columns = {
                name: native_column(quote(column), types[name])
                for name, column in zip(scan.columns, scan.names, strict=True)
            }
            columns |= {key: column_per_file(values) for key, values in partitions.items()}
            return request.rows(request.engine.scan(request.step, scan), columns, known)

    def describe(self, request: ReadRequest) -> Description:
        """Describe the files' own columns with their types, and those of partitions by their text."""
        rows = self.read(request)
        columns, probe = dict(rows.columns), TypeProbe(request.engine, rows.relation)
        with as_fault_of(request.files[0], "Parquet"):
            own = parquet_types(request.engine, _unpacked(request.engine, f"{request.step}_types", request.files))
            shapes, (count,) = exact_shapes(probe, {name: columns[name] for name in own}), probe.aggregate(["count(*)"])
        partitions = [key for key in _partitions(request.files) if name_key(key) not in map(name_key, own)]
        guesses = infer(probe, [columns[key].raw for key in partitions], Dialect())
        return Description(shapes | {key: guess.shape for key, guess in zip(partitions, guesses, strict=True)}, count)

    def is_one_table(self, engine: Engine, files: Sequence[DataFile], *, numbered: bool) -> bool:
        """Whether they have one schema. Numbered parts may also have gained or lost a column over time."""
        try:
            types = (parquet_types(engine, _unpacked(engine, "schema", [file])) for file in files)
            schemas = [{name: str(kind) for name, kind in each.items()} for each in types]
        except BiotopeError:
            return numbered  # reading the table names the broken file
        widest = max(schemas, key=len)
        return all(schema.items() <= widest.items() if numbered else schema == widest for schema in schemas)


def _unpacked(engine: Engine, step: str, files: Sequence[DataFile]) -> tuple[Path, ...]:
    """The files' paths or, of those that are compressed as a whole, those of unpacked copies."""
    return tuple(file.unpacked(engine.scratch / f"{step}.{index}.parquet").path for index, file in enumerate(files))


def parquet_types(engine: Engine, paths: Sequence[Path]) -> dict[str, DuckDBPyType]:
    """The columns that any of the files has, with their types."""
    files = ", ".join(map(file_literal, paths))
    with local_engine(engine) as local:
        return dict(local.columns(f"FROM read_parquet([{files}], hive_partitioning = false, union_by_name = true)"))


def _partitions(files: Sequence[DataFile]) -> dict[str, list[str | None]]:
    """The columns that folders such as `year=2020` stand for, with each file's value."""
    of_files = [
        dict(unquote(part).split("=", 1) for part in Path(file.name).parent.parts if "=" in part[1:]) for file in files
    ]
    keys = dict.fromkeys(key for values in of_files for key in values)
    return {key: [None if values.get(key) in _NULL_PARTITIONS else values[key] for values in of_files] for key in keys}
