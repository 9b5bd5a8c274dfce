"""Share out the reading of files. DuckDB reads them on each worker as it does on one machine."""

from __future__ import annotations

import mmap
from dataclasses import replace
from itertools import accumulate, pairwise
from pathlib import Path

from biotope.engine import duckdb_scans
from biotope.engine.base import EngineError
from biotope.engine.scans import DelimitedScan, JsonScan, LineScan, ParquetScan, Scan
from biotope.engine.spark.exchange import PARQUET, Exchange, decoded, encoded
from biotope.engine.spark.partitions import Dataset, ParquetFile, Partition

_BYTE_ORDER_MARK = "\ufeff".encode()


def read(exchange: Exchange, scan: Scan, folder: Path) -> Dataset:
    """The scan's rows. Those that are not Parquet already are kept in `folder`."""
    folder.mkdir()
    match scan:
        case ParquetScan():
            return _parquet(exchange, scan)
        case DelimitedScan() | JsonScan() | LineScan():
            return _numbered(exchange, scan, folder)
        case _:
            return _converted_by_driver(exchange, scan, folder)


def _parquet(exchange: Exchange, scan: ParquetScan) -> Dataset:
    rows = f"FROM ({duckdb_scans.parquet_query(exchange.local, scan)})"
    files = [ParquetFile.at(path) for path in scan.files]
    if exchange.sizes.tasks(size := sum(file.size for file in files)) == 1:
        return Dataset([Partition(rows, size)], is_stored=True)
    schemas = [exchange.local.columns(f"FROM {file.source}") for file in files]
    are_alike = all(schema == schemas[0] for schema in schemas)
    partitions = []
    for number, file in enumerate(files):
        if are_alike:  # then a task opens only its own file, and DuckDB skips the other rows in it
            alone = duckdb_scans.parquet_query(exchange.local, replace(scan, files=(file.path,)))
            query = f"SELECT * REPLACE ({number} AS _file) FROM ({alone})"
        else:
            query = f"FROM ({rows} WHERE _file = {number})"
        partitions += file.slices(query, "_row", 1, exchange.sizes)
    return Dataset(partitions, is_stored=True)


def _numbered(exchange: Exchange, scan: DelimitedScan | JsonScan | LineScan, folder: Path) -> Dataset:
    """Each task reads a range of lines. Their counts then give every row its number, with no further pass."""
    whole = Partition(duckdb_scans.rows_query(scan), scan.file.stat().st_size)
    columns = exchange.local.columns(whole.sql)

    def write(partitions: list[Partition]) -> list[ParquetFile]:
        encoding = [replace(each, sql=f"SELECT {encoded(columns)} FROM ({each.sql})") for each in partitions]
        return exchange.workers.write(exchange.step, encoding, folder, PARQUET)

    excerpts = _excerpts(scan, exchange.sizes.tasks(whole.size), exchange.new_folder())
    try:
        files = write(excerpts or [whole])
    except EngineError as error:
        if not (excerpts and error.of_data):
            raise
        files = write([whole])  # a cut fell inside quotes, or the file has a fault, which needs its true line number
    own = f"{decoded(columns)}, " if scan.names else ""
    partitions = [
        partition
        for file, before in zip(files, accumulate((file.rows for file in files), initial=0), strict=False)
        for partition in file.read(f"{own}0 AS _file, file_row_number + {before + 1} AS _row", exchange.sizes)
    ]
    return Dataset(partitions, is_stored=True)


def _excerpts(scan: DelimitedScan | JsonScan | LineScan, count: int, folder: Path) -> list[Partition]:
    """Up to `count` ranges of whole lines, or none if the file cannot be cut."""
    if count == 1 or (isinstance(scan, JsonScan) and (scan.layout != "newline_delimited" or scan.limit is not None)):
        return []
    folder.mkdir(parents=True)
    newline, skip = (scan.newline, scan.skip) if isinstance(scan, DelimitedScan) else ("\n", 0)
    excerpts = []
    for number, (start, end) in enumerate(pairwise(_cuts(scan.file, newline.encode(), skip, count))):
        part = replace(scan, file=folder / str(number))
        if number and isinstance(part, DelimitedScan):
            part = replace(part, skip=0)
        excerpt = str(scan.file.resolve()), start, end, str(part.file)
        excerpts.append(Partition(duckdb_scans.rows_query(part), end - start, excerpt))
    return excerpts


def _cuts(path: Path, newline: bytes, skip: int, count: int) -> list[int]:
    """The file's start, the starts of lines at about equal distances after the first `skip` lines, and its end."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        size = len(content)

        def next_line(position: int) -> int:
            at = content.find(newline, position)
            return size if at < 0 else at + len(newline)

        body = 0
        for _ in range(skip):
            body = next_line(body)
        starts = (next_line(body + (size - body) * index // count) for index in range(1, count))
        return sorted({0, size, *(at for at in starts if content[at : at + 3] != _BYTE_ORDER_MARK)})


def _converted_by_driver(exchange: Exchange, scan: Scan, folder: Path) -> Dataset:
    local, path = exchange.local, folder / "rows.parquet"
    with local.scope():
        rows = local.scan(exchange.step, scan)
        columns = local.columns(f"FROM {rows}")
        count = local.copy(exchange.step, f"SELECT {encoded(columns)} FROM {rows}", path, PARQUET)
    return Dataset(ParquetFile(path, count).read(decoded(columns), exchange.sizes), is_stored=True)
