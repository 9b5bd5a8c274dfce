"""How DuckDB reads each kind of scan."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol

from biotope.engine.scans import (
    JSON_RECORD_BYTES,
    POSITION_COLUMNS,
    DatabaseScan,
    DelimitedScan,
    JsonScan,
    Leniency,
    LineScan,
    ParquetScan,
    Scan,
    TextScan,
    column_names,
)
from biotope.sql.expressions import any_of
from biotope.sql.query import select, subquery, with_steps
from biotope.sql.quoting import file_literal, literal, quote
from biotope.sql.relation import Relation

_CSV_ROW_BYTES = 2_000_000  # DuckDB's default
_LINE_BUFFER_BYTES = 8 << 20  # by default it is 16 times the longest line
_PLACEHOLDER = "TRUE AS _present"  # a table needs a column, even if only its rows are counted


class Database(Protocol):
    """What reading asks of the DuckDB engine."""

    def table(self, name: str, query: str) -> Relation: ...
    def table_of_size(self, name: str, query: str, size: int) -> Relation: ...
    def view(self, name: str, query: str) -> Relation: ...
    def run(self, name: str, statement: str) -> list[tuple[Any, ...]]: ...
    def columns(self, query: str) -> Sequence[tuple[str, Any]]: ...


def read(engine: Database, name: str, scan: Scan) -> Relation:
    match scan:
        case DelimitedScan():
            return _numbered(engine, name, rows_query(scan), scan.names, scan.file.stat().st_size)
        case JsonScan() | LineScan():
            return _numbered(engine, name, rows_query(scan), scan.names)
        case ParquetScan():
            return engine.view(name, parquet_query(engine, scan))
        case TextScan():
            return engine.table(name, _text_query(scan))
        case DatabaseScan():
            return _database(engine, name, scan)


def _numbered(engine: Database, name: str, query: str, names: Sequence[str], size: int = 0) -> Relation:
    """Keep a query's rows, and number them. `size` is given for rows of plain text.

    Numbering rows while they are read would take the reader's threads away; a table's rowid is free.
    """
    rows = engine.table_of_size(f"{name}_unnumbered", query, size)
    return engine.view(name, select([*map(quote, names), "0 AS _file", "rowid + 1 AS _row"], rows))


def rows_query(scan: DelimitedScan | JsonScan | LineScan) -> str:
    """The scan's own columns, in the order of the file, without `_file` and `_row`."""
    if isinstance(scan, LineScan):
        return _line_query(scan)
    return _delimited_query(scan) if isinstance(scan, DelimitedScan) else _json_query(scan)


def _delimited_query(scan: DelimitedScan) -> str:
    cells, leniency = [quote(name) for name in scan.header], scan.leniency
    spare = [f"_spare{number}" for number in range(leniency.spare_cells if leniency else 0)]
    mark, escape = (literal(character if scan.quoted else "") for character in ('"', scan.escape))
    newline = scan.newline.replace("\r", r"\r").replace("\n", r"\n")
    types = ", ".join(f"{literal(name)}: 'VARCHAR'" for name in (*scan.header, *spare))
    # With no text for null, only a cell that a row lacks is null.
    padding = " null_padding = true, nullstr = chr(10)," if leniency else ""
    source = (
        f"read_csv({file_literal(scan.file)},"
        f"\n  delim = {literal(scan.separator)}, quote = {mark}, escape = {escape}, new_line = '{newline}',"
        f" skip = {scan.skip}, header = false, auto_detect = false,{padding}"
        f"\n  {_storage(gzip=False)}, max_line_size = {max(_CSV_ROW_BYTES, scan.longest_row)},"
        f"\n  columns = {{{types}}})"
    )
    # The first test settles nearly every row, so that the other cells are not looked at.
    filled = f"CASE WHEN {cells[0]} >= '!' THEN TRUE ELSE trim(concat({', '.join([*cells, *spare])}), ' ') <> '' END"
    if not leniency:
        return select([*map(quote, scan.names)] or [_PLACEHOLDER], source, where=filled)
    values = [f"nullif({name}, '') AS {name}" for name in map(quote, scan.names)]
    return select(values or [_PLACEHOLDER], source, where=_is_row(cells, spare, filled, leniency))


def _is_row(cells: Sequence[str], spare: Sequence[str], filled: str, leniency: Leniency) -> str:
    """Whether a line is a row of data. One with too few cells or too many fails the query."""
    skipped = [f"starts_with(ltrim({cells[0]}), {literal(start)})" for start in leniency.comments]
    if leniency.header:
        skipped.append(" AND ".join(map("{} = {}".format, cells, map(literal, leniency.header))))
    ragged = [f"{cells[leniency.least_cells - 1]} IS NULL", *(f"trim({cell}) <> ''" for cell in spare)]
    return (
        f"CASE WHEN {any_of(skipped)} OR NOT {filled} THEN FALSE"
        f"\n  WHEN {any_of(ragged)} THEN error('a row has too few cells or too many') ELSE TRUE END"
    )


def _line_query(scan: LineScan) -> str:
    source = (
        f"read_csv({file_literal(scan.file)},"
        "\n  delim = chr(10), quote = '', escape = '', new_line = '\\n', header = false, auto_detect = false,"
        f"\n  {_storage(gzip=False)}, max_line_size = {max(_CSV_ROW_BYTES, scan.longest_row)},"
        f" buffer_size = {max(_LINE_BUFFER_BYTES, 2 * scan.longest_row)}, columns = {{'text': 'VARCHAR'}})"
    )
    return with_steps({"lines": select(['"text"'], source)}, select(map(quote, scan.names), subquery(scan.query)))


def _json_query(scan: JsonScan) -> str:
    if scan.query:
        objects = f"FROM read_json_objects({file_literal(scan.file)},\n  {json_options(scan)})"
        return with_steps({"records": objects if scan.limit is None else f"{objects}\nLIMIT {scan.limit}"}, scan.query)
    types = ", ".join(f"{literal(key)}: {literal(kind)}" for key, kind in scan.columns or (("_", "VARCHAR"),))
    source = f"read_json({file_literal(scan.file)},\n  {json_options(scan)}, records = true,\n  columns = {{{types}}})"
    if scan.names != tuple(key for key, _ in scan.columns):
        source += f" AS records({', '.join(map(quote, scan.names))})"
    query = select([*map(quote, scan.names)] or [_PLACEHOLDER], source)
    return query if scan.limit is None else f"{query}\nLIMIT {scan.limit}"


def json_options(scan: JsonScan) -> str:
    size = max(JSON_RECORD_BYTES, scan.longest_row)
    return f"format = {literal(scan.layout)}, {_storage(scan.gzip)}, maximum_object_size = {size}"


def _storage(gzip: bool) -> str:
    return f"compression = '{'gzip' if gzip else 'uncompressed'}', hive_partitioning = false"


def parquet_query(engine: Database, scan: ParquetScan) -> str:
    """The scan's columns, with `_file` and `_row`."""
    files = ", ".join(map(file_literal, scan.files))
    source = f"read_parquet([{files}], hive_partitioning = false, union_by_name = true)"
    stored = {name: name for name, _ in engine.columns(f"FROM {source}")}
    if any(name.lower() in POSITION_COLUMNS for name in stored):
        stored = dict(zip(stored, column_names(stored), strict=True))
        source += f" AS files({', '.join(map(quote, stored.values()))})"
    columns = [_named(quote(stored[column]), name) for column, name in zip(scan.columns, scan.names, strict=True)]
    return select([*columns, "CAST(file_index AS INTEGER) AS _file", "file_row_number + 1 AS _row"], source)


def _named(value: str, name: str) -> str:
    return value if value == quote(name) else f"{value} AS {quote(name)}"


def _text_query(scan: TextScan) -> str:
    paths = ", ".join(map(file_literal, scan.files))
    files = f"read_text([{paths}]) WITH ORDINALITY AS files(path, content, size, modified, number)"
    file = "CAST(number - 1 AS INTEGER) AS _file"
    if not scan.by_line:
        return select(['content AS "text"', file, "CAST(1 AS BIGINT) AS _row"], files)
    lines = r"string_split_regex(regexp_replace(content, '\r?\n$', ''), '\r?\n') AS lines"
    split = select([lines, file], files, where="content <> ''")
    return select(['unnest(lines) AS "text"', "_file", "generate_subscripts(lines, 1) AS _row"], f"({split})")


def _database(engine: Database, name: str, scan: DatabaseScan) -> Relation:
    """Copy the rows, so that the file is not held while the build goes on."""
    database = quote(f"{name}_file")
    tables = " POSITIONAL JOIN ".join(f"{database}.{quote(scan.schema)}.{quote(table)}" for table in scan.tables)
    columns = [
        f"{quote(table)}.{_named(quote(column), own)}"
        for (table, column), own in zip(scan.columns, scan.names, strict=True)
    ]
    engine.run(name, f"ATTACH {literal(scan.file)} AS {database} (TYPE duckdb, READ_ONLY)")
    try:
        return _numbered(engine, name, select(columns or [_PLACEHOLDER], tables), scan.names)
    finally:
        engine.run(name, f"DETACH {database}")
