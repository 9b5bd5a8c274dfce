"""Spark reads the rows that DuckDB reads, in their order, however it splits the files."""

import csv
from dataclasses import replace

import pytest

from biotope.engine.base import EngineError
from biotope.engine.scans import DelimitedScan, JsonScan, LineScan, ParquetScan, TextScan

pytestmark = [pytest.mark.spark, pytest.mark.xdist_group("spark")]


def file_of(engines, content, name="_data.gz"):
    """By its name alone, a reader would unpack this file."""
    path = engines[0].scratch / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def same_rows(engines, scan, columns="*"):
    """The rows, as each engine stores them. DuckDB reads both results, so only the engines' work can differ."""
    duckdb = engines[0]
    results = []
    for number, engine in enumerate(engines):
        path = duckdb.scratch / f"stored{number}"
        with engine.scope():
            engine.store("store", f"SELECT {columns} FROM {engine.scan('rows', scan)}", path)
        results.append(duckdb.rows("read", f"SELECT * EXCLUDE (_n) FROM {duckdb.stored('back', path)} ORDER BY _n"))
    assert results[1] == results[0]
    return results[0]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ('\ufeffa,b,c\n1,"x,""y""",\n\n , ,\n#2,5" nail,""\n\\,\0é, z ,,\n3,4,5', {"skip": 1}),
        ('1;"a\r\nb";c\r\n2;"\n";"""\r\n"""\r\n', {"separator": ";", "newline": "\r\n"}),
        ('title\r"1\t"b\tc\r2\t\t.\r', {"separator": "\t", "newline": "\r", "quoted": False, "skip": 1}),
    ],
)
def test_delimited(engines, content, options):
    assert same_rows(engines, DelimitedScan(file_of(engines, content), ("a", "b", "c"), (2, 0, 1), **options))


@pytest.mark.parametrize("content", [b"1,2\n3\n", b"1,2,3\n", b'1,"2\n', b'1,"2"x\n', b"1,\xe9\n", b"1,2\r\n"])
def test_a_file_that_breaks_its_description_is_a_fault_of_the_data(engines, content):
    with pytest.raises(EngineError) as error:
        engines[1].scan("rows", DelimitedScan(file_of(engines, content), ("a", "b"), (0,)))
    assert error.value.of_data


@pytest.mark.parametrize("sizes", ["on_workers"], indirect=True)
@pytest.mark.parametrize("lines_in_a_cell", [1, 900])
def test_rows_keep_their_order_across_partitions(engines, lines_in_a_cell):
    """The middle of the file is between two rows, or inside a cell."""
    duckdb, spark = engines
    path = duckdb.scratch / "rows.csv"
    with path.open("w", newline="") as file:
        rows = ([row, 'a "line"\n' * lines_in_a_cell * (row == 50) + "x|y"] for row in range(300))
        csv.writer(file, lineterminator="\n").writerows(rows)
    assert (
        len(
            same_rows(engines, DelimitedScan(path, ("n", "text"), (0, 1)), "*, unnest(string_split(text, '|')) AS item")
        )
        == 600
    )
    assert len(list((duckdb.scratch / "stored1").iterdir())) > 1
    query = "SELECT _n, n, item FROM back ORDER BY _n"
    spark.stored("back", duckdb.scratch / "stored1")
    assert spark.rows("numbers", query) == duckdb.rows("numbers", query)


@pytest.mark.parametrize("sizes", ["on_workers"], indirect=True)
def test_a_task_that_reads_several_files_keeps_their_order(engines):
    """Each file fills a row group, and leaves some rows over."""
    duckdb, spark = engines
    parts, count = duckdb.scratch / "parts", 32_000
    for part in range(4):
        numbers = f"SELECT range AS n FROM range({part * count}, {(part + 1) * count})"
        duckdb.store("part", numbers, parts / f"part-{part}.parquet")
    spark.sizes = replace(spark.sizes, task=3 << 20)
    spark.store("copy", f"SELECT n FROM {spark.stored('parts', parts)}", duckdb.scratch / "copy")
    copied = duckdb.rows("read", f"SELECT n FROM {duckdb.stored('back', duckdb.scratch / 'copy')} ORDER BY _n")
    assert [n for (n,) in copied] == list(range(4 * count))


COLUMNS = (("a", "VARCHAR"), ("b.`c", "VARCHAR[]"), ("s", 'STRUCT("k" VARCHAR)'))


@pytest.mark.parametrize(
    "content",
    [
        (
            '{"a": 1.10, "b.`c": [1e5, -0, null, 12345678901234567890123, 1E-7, "1.10", true], "s": {"k": "\\u00e9"}}'
            '\r\n\n{"A": 2, "s": null, "z": [1.5]}\n{"a": {"x": [1, "y"]}, "s": {}}'
        ),
        '{"a": {"x": 2.50}}\n',
        '{"a": NaN}\nnull\n',
    ],
)
def test_json_lines(engines, content):
    assert same_rows(engines, JsonScan(file_of(engines, content), COLUMNS))


@pytest.mark.parametrize("content", ['{"a": 1} {"a": 2}', '{"a": 1, "a": 2}', '{"s": 1}', "{'a': 1}"])
def test_faulty_json_lines(engines, content):
    for engine in engines:
        with pytest.raises(EngineError):
            engine.scan("rows", JsonScan(file_of(engines, content), COLUMNS))


def test_json_arrays_and_texts(engines):
    path = file_of(engines, '[{"a": 1},\n{"s": {"k": 2}}]')
    assert len(same_rows(engines, JsonScan(path, COLUMNS, "array"))) == 2
    assert len(same_rows(engines, TextScan((path, path), by_line=True))) == 4


def test_lines_keep_their_numbers(engines):
    path = file_of(engines, '\n\n"a\n\nb\tc,\n \n' * 20 + "end")
    rows = same_rows(engines, LineScan(path, ("size",), 'SELECT length("text") AS size FROM lines'))
    assert len(rows) == 121


def parquet_of(engines, *selects):
    paths = tuple(engines[0].scratch / f".{number}.parquet" for number in range(len(selects)))
    for path, select in zip(paths, selects, strict=True):
        engines[0].store("write", f"SELECT {select}", path)
    return paths


def test_parquet(engines):
    rich = (
        "200::UTINYINT AS n, 1.5::FLOAT AS f, 0.50 AS d, 18446744073709551615::UBIGINT AS u, DATE '1500-01-02' AS day,"
        " TIMESTAMP '2020-01-02 03:04:05.6' AS m, [{'a b': 1}] AS v, MAP {'k': 1} AS pairs, 'x' AS \"s.t\""
    )
    paths = parquet_of(engines, "7::UTINYINT AS N", f"{rich} FROM range(2)", "1 AS unused")
    scan = ParquetScan(paths, ("N", "f", "d", "u", "day", "m", "v", "pairs", "s.t"))
    assert len(same_rows(engines, scan)) == 4


def test_parquet_files_with_one_schema(engines):
    paths = parquet_of(engines, "range AS n FROM range(7)", "range AS n FROM range(0)", "-range AS n FROM range(5)")
    assert len(same_rows(engines, ParquetScan(paths, ("n",)))) == 12


def test_parquet_with_types_that_spark_lacks(engines):
    select = "TIME '01:02:03.5' AS t, uuid() AS u, TIMESTAMP_NS '2020-01-02 03:04:05.123456789' AS m, 1 AS n"
    scan = ParquetScan(parquet_of(engines, select, "2.5::DOUBLE AS n"), ("t", "u", "m", "n"))
    columns = "CAST(t AS VARCHAR), CAST(u AS VARCHAR), CAST(m AS VARCHAR), n, _file"
    assert len(same_rows(engines, scan, columns)) == 2
