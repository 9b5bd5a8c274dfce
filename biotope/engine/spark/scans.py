"""How Spark reads each kind of scan.

Delimited text and JSON lines are read as lines, which Spark can split among its workers, and cut up in SQL: its own
readers of those formats mend or drop what they do not expect. What Spark cannot read at all, or not as DuckDB does,
the driver's DuckDB first converts to Parquet.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

from duckdb.sqltypes import BIGINT, INTEGER, VARCHAR
from duckdb.sqltypes import DuckDBPyType as Type
from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame

from biotope.core.files import remove
from biotope.engine.base import EngineError
from biotope.engine.scans import ROWS, DelimitedScan, JsonScan, ParquetScan, Scan
from biotope.engine.spark import files, floats
from biotope.engine.spark.failures import failure
from biotope.engine.spark.files import Part
from biotope.engine.spark.queries import Columns
from biotope.engine.spark.terms import each, kind_of, kinds_in, matches, name, spark_type, text, with_text
from biotope.sql.quoting import file_literal, quote

if TYPE_CHECKING:
    from biotope.engine.spark.engine import Spark

_POSITION = (("_file", INTEGER), ("_row", BIGINT))
_LAST_RETURN = r"\r\z"
_STRING = r'"(?:[^"\\]++|\\.)*+"'
_FRACTION = r"-?(?:0|[1-9]\d*+)(?:\.\d++(?:[eE][+-]?\d++)?|[eE][+-]?\d++)"
_OBJECT, _BLANK = r"(?s)\s*\{.*", r"\s*"
_RESPELLED_IN_A_LEAF = r'(?s)"[\[{].*\\"-?[0-9i]'  # a list or an object, kept as text, that shows those strings
_TOKEN = f'{_STRING}|{_FRACTION}|[^"0-9-]++|-?[0-9]++|(?s:.)'


def read(engine: Spark, step: str, scan: Scan) -> None:
    match scan:
        case DelimitedScan():
            _delimited(engine, step, scan)
        case JsonScan(layout="newline_delimited", limit=None) if _json_lines(engine, step, scan):
            pass
        case ParquetScan() if _parquet(engine, step, scan):
            pass
        case _:
            _converted(engine, step, scan)


def _lines(engine: Spark, scan: DelimitedScan | JsonScan, separator: str = "\n") -> DataFrame:
    """The column `value`, in order."""
    path = files.link(scan.file, engine.new_folder() / "lines")
    engine.tune(path.stat().st_size)
    return engine.session.read.text(files.pattern(path), lineSep=separator)


def _numbered(engine: Spark, step: str, rows: DataFrame, columns: Columns) -> None:
    """Keep the rows. Each part's footer has its count, so numbering them takes no further pass."""
    folder = engine.new_folder()
    try:
        parts = files.write(rows, folder)
    except (PySparkException, Py4JError) as error:
        remove(folder)
        raise failure(step, error) from error
    frames = [
        files.read(engine.session, part.path, columns or (("present", VARCHAR),)).selectExpr(
            *(column for column, _ in columns), "0 AS _file", f"_metadata.row_index + {before + 1} AS _row"
        )
        for part, before in zip(parts, accumulate((part.rows for part in parts), initial=0), strict=False)
    ]
    engine.register(step, files.in_order(frames), (*columns, *_POSITION), parts, folder)


def _delimited(engine: Spark, step: str, scan: DelimitedScan) -> None:
    lines = _lines(engine, scan, scan.newline[-1])
    # The first partition's rows have the ids from 0.
    lines = lines.selectExpr("value", "monotonically_increasing_id() AS line").where(f"line >= {scan.skip}")
    columns = tuple((f"c{index}", VARCHAR) for index in scan.picked)
    try:
        _numbered(engine, step, _cells(lines, scan), columns)
    except EngineError as error:
        if not (error.of_data and scan.quoted) or lines.where("""regexp_count(value, '"') % 2 = 1""").isEmpty():
            raise
        _numbered(engine, step, _cells(_rejoined(engine, lines, scan), scan), columns)


def _rejoined(engine: Spark, lines: DataFrame, scan: DelimitedScan) -> DataFrame:
    """Join the lines of each row. A line begins one if the quotes before it are even in number."""
    counted = lines.selectExpr("*", "shiftright(line, 33) AS part", """regexp_count(value, '"') AS quotes""")
    totals = sorted(counted.groupBy("part").sum("quotes").collect())
    running = accumulate((quotes for _, quotes in totals), initial=0)
    odd = [str(part) for (part, _), before in zip(totals, running, strict=False) if before % 2]
    before = f"int(part IN ({', '.join([*odd, '-1'])})) + sum(quotes) OVER (PARTITION BY part ORDER BY line) - quotes"
    starts = counted.selectExpr("*", f"CASE WHEN ({before}) % 2 = 0 THEN line END AS start")
    starts = starts.selectExpr("value", "line", "part", "max(start) OVER (PARTITION BY part ORDER BY line) AS start")
    # The first lines of a partition may end a row that an earlier one began.
    last = sorted(starts.groupBy("part").max("start").collect()) if odd else []
    carried = accumulate((start or 0 for _, start in last), max, initial=0)
    cases = "".join(f" WHEN {part} THEN {start}L" for (part, _), start in zip(last, carried, strict=False))
    starts.selectExpr(
        "value", "line", f"coalesce(start, CASE part WHEN -1 THEN 0{cases} END) AS start"
    ).createOrReplaceTempView("lines")
    joined = f"array_join(array_sort(collect_list(struct(line, value))).value, {text(scan.newline[-1])})"
    return engine.session.sql(f"SELECT {joined} AS value FROM lines GROUP BY start ORDER BY start")


def _cells(rows: DataFrame, scan: DelimitedScan) -> DataFrame:
    mark = re.escape(scan.separator)
    row = f"regexp_replace(value, {text(_LAST_RETURN)}, '')" if scan.newline == "\r\n" else "value"
    plain = rf"(?:(?!{mark})[^\r\n])*+"
    is_plain = " AND ".join(f"NOT contains(row, {text(special)})" for special in "\r\n" + '"' * scan.quoted)
    cells = f"WHEN {is_plain} THEN split(row, {text(mark)}, -1)"
    if scan.quoted:
        cell = rf'(?:"(?:[^"]++|"")*+"|(?! *"){plain})'
        found = f"regexp_extract_all(concat({text(scan.separator)}, row), {text(f'{mark}({cell})')}, 1)"
        bare = each(
            found, lambda c: f"""if(startswith({c}, '"'), replace(substr({c}, 2, length({c}) - 2), '""', '"'), {c})"""
        )
        cells += f" WHEN {matches('row', f'{cell}(?:{mark}{cell})*+')} THEN {bare}"
    split = (
        f"CASE WHEN NOT is_valid_utf8(row) THEN raise_error('a row is not UTF-8') {cells}"
        " ELSE raise_error('a quote or a line break is out of place') END"
    )
    beyond = f"array_max(slice(cells, {scan.width + 1}, size(cells)))"
    fits = f"size(cells) = {scan.width} OR size(cells) > {scan.width} AND {beyond} = ''"
    kept = (
        "CASE WHEN cells[0] < '!' AND btrim(array_join(cells, '')) = '' THEN FALSE"
        f" WHEN {fits} THEN TRUE ELSE raise_error('a row does not have {scan.width} cells') END"
    )
    # A generator keeps Spark from copying the split into the filter, which would cut each row several times.
    rows = rows.selectExpr(f"{row} AS row").selectExpr(f"explode(array({split})) AS cells").where(kept)
    return rows.selectExpr(*[f"nullif(cells[{index}], '') AS c{index}" for index in scan.picked] or ["'' AS present"])


def _json_lines(engine: Spark, step: str, scan: JsonScan) -> bool:
    """False if a line is anything but one plain object. DuckDB then reads the file, or says what is wrong with it."""
    types = [engine.local.connection.sqltype(kind) for _, kind in scan.columns]
    schema = ", ".join(f"{name(key)} {spark_type(type_)}" for (key, _), type_ in zip(scan.columns, types, strict=True))
    rows = _records(_lines(engine, scan), schema or "_ STRING")
    picked = [f"record.{name(key)} AS c{index}" for index, (key, _) in enumerate(scan.columns)]
    try:
        _numbered(engine, step, rows.selectExpr(*picked or ["'' AS present"]), _named(types))
    except EngineError as error:
        if error.of_data:
            return False
        raise
    return True


def _records(lines: DataFrame, schema: str) -> DataFrame:
    """DuckDB respells a number that has a fraction or an exponent, so here it first becomes a string of that text."""

    def respelled(token: str) -> str:
        return f"""if({matches(token, _FRACTION)}, '"' || {floats.as_text(f"double({token})")} || '"', {token})"""

    tokens = each(f"regexp_extract_all(value, {text(_TOKEN)}, 0)", respelled)
    has_fractions = f"rlike(regexp_replace(value, {text(_STRING)}, ''), '[0-9][.eE]')"
    record = f"from_json(if(fractions, array_join({tokens}, ''), value), {text(schema)}, map('mode', 'FAILFAST'))"
    # Inside braces, nothing can follow the object unseen. A variant takes no key twice.
    enclosed = """concat('{"":', value, ',"_":0}')"""
    is_plain = f"is_valid_utf8(value) AND {matches('value', _OBJECT)} AND try_parse_json({enclosed}) IS NOT NULL"
    stop = "raise_error('the line is no plain object')"
    return (
        lines.where(f"NOT {matches('value', _BLANK)}")
        .selectExpr("value", f"{has_fractions} AS fractions")
        .selectExpr("fractions", f"explode(array(if({is_plain}, {record}, {stop}))) AS record")
        .where(f"if(fractions AND rlike(to_json(record), {text(_RESPELLED_IN_A_LEAF)}), {stop}, TRUE)")
    )


def _named(types: Sequence[Type]) -> Columns:
    return tuple((f"c{index}", type_) for index, type_ in enumerate(types))


def _parquet(engine: Spark, step: str, scan: ParquetScan) -> bool:
    """False if a column has a type that Spark lacks, or several types."""
    local, folder = engine.local, engine.new_folder()
    schemas = [
        dict(local.columns(f"FROM read_parquet({file_literal(file)}, hive_partitioning = false)"))
        for file in scan.files
    ]
    spelled = [{column.lower(): column for column in schema} for schema in schemas]
    held = [[names.get(column.lower()) for column in scan.columns] for names in spelled]
    found = [
        {str(schema[own]): schema[own] for schema, own in zip(schemas, in_each, strict=True) if own}
        for in_each in zip(*held, strict=True)
    ]
    types = [type_ for choices in found for type_ in choices.values()]
    if any(len(choices) != 1 for choices in found) or any(kinds_in(type_) & {"other", "null"} for type_ in types):
        return False
    if _is_odd(engine, scan):
        return False
    parts = [Part.at(files.link(file, folder / files.part_name(number))) for number, file in enumerate(scan.files)]
    frames = []
    for number, (part, names) in enumerate(zip(parts, held, strict=True)):
        own_columns = tuple((own, type_) for own, type_ in zip(names, types, strict=True) if own)
        picked = [
            f"{name(own) if own else f'CAST(NULL AS {spark_type(type_)})'} AS c{index}"
            for index, (own, type_) in enumerate(zip(names, types, strict=True))
        ]
        frame = files.read(engine.session, part.path, own_columns or (("_absent", VARCHAR),))
        frames.append(frame.selectExpr(*picked, f"{number} AS _file", "_metadata.row_index + 1 AS _row"))
    engine.register(step, files.in_order(frames), (*_named(types), *_POSITION), parts, folder)
    return True


def _is_odd(engine: Spark, scan: ParquetScan) -> bool:
    """Whether the files hold what DuckDB's types do not show: nanoseconds, half floats, or names that clash."""
    schema = f"parquet_schema([{', '.join(map(file_literal, scan.files))}])"
    odd = (
        "type = 'INT96' OR regexp_matches(CAST(logical_type AS VARCHAR), 'NANOS=Nano|Float16') OR precision > 38"
        " OR name IN ('_metadata', '_absent')"
    )
    names = (
        f"SELECT count(DISTINCT name) > count(DISTINCT lower(name)) OR bool_or({odd}) FROM {schema} GROUP BY file_name"
    )
    return any(found for (found,) in engine.local.rows("schema", names))


def _converted(engine: Spark, step: str, scan: Scan) -> None:
    local, folder = engine.local, engine.new_folder()
    path = folder / files.part_name(0)
    columns = tuple(local.columns(f"FROM {quote(local.scan(step, scan))}"))
    carried = (f"CAST({column} AS {with_text(type_, _is_text)}) AS {column}" for column, type_ in columns)
    local.copy(step, f"SELECT {', '.join(carried)} FROM {quote(step)}", path, "FORMAT parquet")
    local.drop(step, step + ROWS)
    engine.register(step, files.read(engine.session, path, columns), columns, [Part.at(path)], folder)


def _is_text(leaf: Type) -> bool:
    return kind_of(leaf) in ("other", "text")
