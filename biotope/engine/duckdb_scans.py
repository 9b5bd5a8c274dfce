"""How DuckDB reads each kind of scan."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from biotope.engine.scans import ROWS, DatabaseScan, DelimitedScan, JsonScan, ParquetScan, Scan, TextScan
from biotope.sql.quoting import file_literal, literal, quote

if TYPE_CHECKING:
    from biotope.engine.duckdb import DuckDB

_CSV_ROW_BYTES = 2_000_000  # DuckDB's defaults
_JSON_ROW_BYTES = 16_777_216


def read(engine: DuckDB, name: str, scan: Scan) -> str:
    match scan:
        case DelimitedScan():
            return _numbered(engine, name, _delimited(scan), [f"c{index}" for index in scan.picked])
        case JsonScan():
            return _numbered(engine, name, _json(scan), [f"c{index}" for index in range(len(scan.columns))])
        case ParquetScan():
            return engine.view(name, _parquet(engine, scan))
        case TextScan():
            return engine.table(name, _text(scan))
        case DatabaseScan():
            return _database(engine, name, scan)


def _numbered(engine: DuckDB, name: str, source: str, columns: list[str]) -> str:
    """Numbering rows while they are read would take the reader's threads away; a table's rowid is free."""
    table = engine.table(name + ROWS, f"SELECT {', '.join(columns) or 'TRUE AS present'} FROM {source}")
    return engine.view(name, f"SELECT {_listed(columns)}0 AS _file, rowid + 1 AS _row FROM {quote(table)}")


def _listed(columns: Iterable[str]) -> str:
    return "".join(f"{column}, " for column in columns)


def _delimited(scan: DelimitedScan) -> str:
    cells = [f"c{index}" for index in range(scan.width)]
    mark = literal('"' if scan.quoted else "")
    newline = scan.newline.replace("\r", r"\r").replace("\n", r"\n")
    types = ", ".join(f"{cell}: 'VARCHAR'" for cell in cells)
    # The first test settles nearly every row, so that the other cells are not looked at.
    filled = f"CASE WHEN c0 >= '!' THEN TRUE ELSE trim(concat({', '.join(cells)}), ' ') <> '' END"
    return (
        f"read_csv({file_literal(scan.file)}, auto_detect = false, header = false, skip = {scan.skip},"
        f" delim = {literal(scan.separator)}, quote = {mark}, escape = {mark}, new_line = '{newline}',"
        f" {_storage(gzip=False)}, max_line_size = {max(_CSV_ROW_BYTES, scan.longest_row)},"
        f"\n  columns = {{{types}}})\nWHERE {filled}"
    )


def _json(scan: JsonScan) -> str:
    columns = scan.columns or (("_", "VARCHAR"),)
    types = ", ".join(f"{literal(key)}: {literal(kind)}" for key, kind in columns)
    names = ", ".join(f"c{index}" for index in range(len(columns)))
    return (
        f"read_json({file_literal(scan.file)}, {json_options(scan)}, records = true,"
        f"\n  columns = {{{types}}}) AS t({names})" + ("" if scan.limit is None else f" LIMIT {scan.limit}")
    )


def json_options(scan: JsonScan) -> str:
    size = max(_JSON_ROW_BYTES, scan.longest_row)
    return f"format = {literal(scan.layout)}, {_storage(scan.gzip)}, maximum_object_size = {size}"


def _storage(gzip: bool) -> str:
    return f"compression = '{'gzip' if gzip else 'uncompressed'}', hive_partitioning = false"


def _parquet(engine: DuckDB, scan: ParquetScan) -> str:
    files = ", ".join(map(file_literal, scan.files))
    source = f"read_parquet([{files}], hive_partitioning = false, union_by_name = true)"
    # All columns are renamed, since one called file_row_number would hide DuckDB's own.
    renamed = {name: f"p{index}" for index, (name, _) in enumerate(engine.columns(f"FROM {source}"))}
    columns = _listed(f"{renamed[name]} AS c{index}" for index, name in enumerate(scan.columns))
    return (
        f"SELECT {columns}CAST(file_index AS INTEGER) AS _file, file_row_number + 1 AS _row"
        f"\nFROM {source} AS t({', '.join(renamed.values())})"
    )


def _text(scan: TextScan) -> str:
    paths = ", ".join(map(file_literal, scan.files))
    files = (
        f"(SELECT content, CAST(number - 1 AS INTEGER) AS _file FROM read_text([{paths}])"
        " WITH ORDINALITY AS t(path, content, size, modified, number))"
    )
    if not scan.by_line:
        return f"SELECT content AS c0, _file, CAST(1 AS BIGINT) AS _row FROM {files}"
    lines = r"string_split_regex(regexp_replace(content, '\r?\n$', ''), '\r?\n')"
    return (
        "SELECT unnest(lines) AS c0, _file, generate_subscripts(lines, 1) AS _row"
        f"\nFROM (SELECT {lines} AS lines, _file FROM {files} WHERE content <> '')"
    )


def _database(engine: DuckDB, name: str, scan: DatabaseScan) -> str:
    """The rows are copied, so that the file is not held while the build goes on."""
    database = quote(f"{name}__file")
    aliases = {table: f"t{index}" for index, table in enumerate(scan.tables)}
    tables = [f"{database}.{quote(scan.schema)}.{quote(table)} AS {alias}" for table, alias in aliases.items()]
    columns = {f"c{index}": f"{aliases[table]}.{quote(column)}" for index, (table, column) in enumerate(scan.columns)}
    picked = _listed(f"{column} AS {alias}" for alias, column in columns.items())
    engine.run(name, f"ATTACH {literal(scan.file)} AS {database} (TYPE duckdb, READ_ONLY)")
    try:
        source = f"(SELECT {picked}TRUE AS present FROM {' POSITIONAL JOIN '.join(tables)})"
        return _numbered(engine, name, source, list(columns))
    finally:
        engine.connection.execute(f"DETACH {database}")
