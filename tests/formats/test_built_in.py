"""JSON, Parquet, workbooks and databases."""

import datetime
import gzip
import io
import json

import duckdb
import openpyxl
import pyarrow.parquet
import pytest

from biotope.core.errors import BiotopeError
from biotope.formats.file import CHUNK

RECORDS = [
    {"id": "a", "n": 1, "tags": ["x", "y"], "at": {"chr": "1", "pos": 5}, "refs": [{"db": "é", "ids": [1]}]},
    {"id": "b", "n": None, "tags": [], "at": None, "refs": None},
]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.json", json.dumps(RECORDS, indent=1)),
        ("t.json", LINES),
        ("t.json", json.dumps(RECORDS).encode("utf-8-sig")),
        ("t.jsonl", LINES.replace("\n", "\r\n\r\n")),
        ("t.jsonl", LINES.encode("utf-16")),
        ("t.jsonl", LINES.encode("cp1252")),
        ("t.ndjson.gz", gzip.compress(LINES.encode("utf-8-sig"))),
    ],
    ids=["array", "lines in .json", "bom", "crlf", "utf-16", "windows-1252", "gzip"],
)
def test_json_layouts(data, name, content):
    assert data.added(name, content) == RECORDS
    assert data.read(limit=1).rows == RECORDS[:1]


@pytest.mark.parametrize(
    ("written", "values"),
    [
        (['"2020-01-02"', '"7"', '""'], ["2020-01-02", "7", ""]),
        (["1", '"b"'], ["1", "b"]),
        (["1", "2.5"], [1.0, 2.5]),
        (["9007199254740993", "null"], [9007199254740993, None]),
        (["9007199254740993", "0.5"], ["9007199254740993", "0.5"]),
        (["1" * 41, "2"], ["1" * 41, "2"]),
        (["true", "false"], [True, False]),
        (['["x"]', '"y"'], [["x"], ["y"]]),
    ],
)
def test_json_values_are_exact(data, written, values):
    rows = data.added("t.jsonl", "".join(f'{{"v": {value}}}\n' for value in written))
    assert [repr(row["v"]) for row in rows] == list(map(repr, values))


def test_a_whole_number_among_fractions_keeps_its_text_in_ids(project):
    lines = '{"id": 1}\n{"id": 2.5}\n'
    project.source("d", {"t.jsonl": lines}, "entities:\n  x: {record_set: t.jsonl, id: id}\n")
    project.build()
    assert set(project.nodes()) == {"1", "2.5"}


def test_a_key_that_first_occurs_late_is_found(data):
    rows = data.added("t.jsonl", '{"id": 1, "at": {"a": 1}}\n' * 3000 + '{"id": 2, "late": "x", "at": {"b": 2}}\n')
    assert rows[-1] == {"id": 2, "late": "x", "at": {"a": None, "b": 2}}
    assert data.rows(fields=["at"])[-1] == {"at": {"a": None, "b": 2}}


@pytest.mark.parametrize(
    ("name", "content", "place"),
    [("t.jsonl", '{"a": 1}\n\n{"a": 2}\n{"a": }\n', "t.jsonl:4"), ("t.json", '[\n{"a": 1},\n{"a" 2}\n]', "t.json:3")],
)
def test_broken_json_names_its_line(data, name, content, place):
    data.write(name, content)
    assert f"{place}: not valid JSON" in data.add(code=1).err


def parquet(data, name, query):
    path = data.write(name, b"")
    duckdb.connect().sql(query).write_parquet(str(path))


def test_parquet_keeps_its_types(data):
    columns = (
        "18446744073709551615::UBIGINT AS big, 1.50::DECIMAL(4,2) AS price, DATE '2020-01-02' AS day,"
        " TIMESTAMPTZ '2020-01-02 03:00:00+02' AS moment, [{'k': 1}] AS items, MAP {'a': 1} AS lookup"
    )
    parquet(data, "t.parquet", f"SELECT {columns}")
    data.add()
    assert data.rows() == [
        {
            "big": "18446744073709551615",
            "price": 1.5,
            "day": datetime.date(2020, 1, 2),
            "moment": datetime.datetime(2020, 1, 2, 1),
            "items": [{"k": 1}],
            "lookup": [{"key": "a", "value": 1}],
        }
    ]


def test_a_partitioned_folder_is_one_table(data, project):
    parquet(data, "t/year=2020/p.parquet", "SELECT 'a' AS id")
    parquet(data, "t/year=2021/p.parquet", "SELECT 'b' AS id")
    data.write("t/_SUCCESS", b"")
    data.add()
    assert [each["name"] for each in data.manifest["recordSet"]] == ["t"]
    assert data.rows() == [{"id": "a", "year": 2020}, {"id": "b", "year": 2021}]
    project.run("check")
    parquet(data, "t/year=2022/p.parquet", "SELECT 'c' AS id")
    assert "data/d/t: changed since it was described" in data.read().warnings


def test_parquet_files_of_two_schemas_are_two_tables(data):
    parquet(data, "x/genes.parquet", "SELECT 'a' AS gene")
    parquet(data, "x/drugs.parquet", "SELECT 'b' AS drug")
    data.write("broken.parquet", b"PAR1 and no more")
    assert "broken.parquet: not readable as Parquet" in data.add(code=1).err
    assert (data.rows("genes"), data.rows("drugs")) == ([{"gene": "a"}], [{"drug": "b"}])


def workbook(**sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


def test_each_sheet_is_a_record_set(data, project):
    genes = [["Our genes"], [], ["id", "zip", "seen", "ok"], [7157, "02139", datetime.date(2024, 2, 1), True]]
    data.write("book.xlsx", workbook(genes=genes, empty=[], drugs=[["id", "dose"], ["a, b", 0.1], [], ["c", 2]]))
    data.write("~$book.xlsx", b"open in Excel")
    data.add()
    assert [each["name"] for each in data.manifest["recordSet"]] == ["genes", "drugs"]
    assert data.rows("genes") == [{"id": 7157, "zip": "02139", "seen": datetime.date(2024, 2, 1), "ok": True}]
    assert data.rows("drugs") == [{"id": "a, b", "dose": 0.1}, {"id": "c", "dose": 2.0}]
    project.run("check")

    data.write("book.xlsx", workbook(genes=genes))
    with pytest.raises(BiotopeError, match=r"no sheet 'drugs'.*--rebake"):
        data.rows("drugs")
    data.add("--rebake")
    assert [each["name"] for each in data.manifest["recordSet"]] == ["genes"]


def test_a_formula_without_a_stored_result_is_not_taken_for_an_empty_cell(data):
    data.write("t.xlsx", workbook(t=[["id", "n"], ["a", "=1+1"]]))
    assert "B2" in data.add(code=1).err


def test_workbooks_that_cannot_be_read_are_named(data):
    data.write("t.xlsx", b"PK\3\4 cut off")
    data.write("old.xls", b"\xd0\xcf\x11\xe0\0\0")
    data.write("renamed.csv", workbook(t=[["id"], ["a"]]))
    said = data.add(code=1).err
    assert "t.xlsx: not a readable xlsx workbook" in said
    assert "old.xls: this kind of workbook is not read" in said
    assert "renamed.csv: this is a workbook or a zip archive" in said


def database(data, statements):
    path = data.write("x.duckdb", b"")
    path.unlink()
    with duckdb.connect(path) as connection:
        connection.execute(statements)
    return data.file("x.duckdb", encodingFormat="application/vnd.duckdb")


def test_a_record_set_may_span_tables_of_a_database(data):
    file = database(data, "CREATE TABLE a AS FROM range(2) t(id); CREATE TABLE b AS VALUES (['x']), (NULL)")
    fields = [data.field("id", "x.duckdb", "cr:Int64"), data.field("col0", "x.duckdb", isArray=True)]
    data.describe([file], t={"field": fields, "biotope:tables": ["a", "b"]})
    assert data.rows() == [{"id": 0, "col0": ["x"]}, {"id": 1, "col0": None}]


def test_a_view_does_not_stand_in_for_a_loaded_table(data):
    data.describe([database(data, "CREATE VIEW t AS SELECT 1 AS id")], t=[data.field("id", "x.duckdb")])
    with pytest.raises(BiotopeError, match="no plain table 't'"):
        data.rows()


def test_a_named_format_is_stored_and_kept(data):
    data.write("README.md", "About these files\n")
    assert data.added("t.dat", '{"id": "a"}\n', "--format", "json") == [{"id": "a"}]
    data.add("--rebake")
    assert data.rows() == [{"id": "a"}]
    data.add("--format", "text")
    assert data.rows() == [{"text": '{"id": "a"}'}]
    assert "unknown format 'jsno'. Did you mean 'json'?" in data.add("--format", "jsno", code=1).err


def test_a_database_is_added_by_the_name_of_its_format(data):
    database(data, "CREATE TABLE a AS FROM range(2) t(id); CREATE VIEW v AS SELECT 1 AS id")
    data.add("--format", "duckdb")
    assert [each["name"] for each in data.manifest["recordSet"]] == ["a", "v"]
    assert data.rows("a") == [{"id": 0}, {"id": 1}]


def test_a_json_record_that_is_too_large_names_its_line(data):
    data.write("t.jsonl", '{"v": "a"}\n{"v": "' + "A" * 40_000_000 + '"}\n')
    assert "t.jsonl:2: a record is larger than the limit of 16 MB" in data.add(code=1).err


def test_a_letter_across_the_end_of_a_chunk_is_still_utf8(data):
    start, end = '[{"v": "', '"}, {"v": "Sj'
    content = start + "x" * (2 * CHUNK - 1 - len(start) - len(end)) + end + 'ögren"}]'
    assert data.added("t.json", content)[1] == {"v": "Sjögren"}


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl", "t.parquet"])
def test_columns_may_have_the_names_that_the_engine_uses(data, project, name):
    names = ["rowid", "_row", "_file", "file_row_number", "file_index", "filename", "a b", "a_b", "select", "%", "t"]
    rows = [{column: f"{column}{number}" for column in names} for number in range(2)]
    if name == "t.parquet":
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), data.write(name, b""))
    elif name == "t.csv":
        data.write(name, "".join(",".join(cells) + "\n" for cells in (names, *(row.values() for row in rows))))
    else:
        data.write(name, "\n".join(map(json.dumps, rows)))
    data.add()
    assert data.rows() == rows
    assert data.rows(fields=["a_b"]) == [{"a_b": "a_b0"}, {"a_b": "a_b1"}]


def test_a_sheet_with_escapes_and_decimal_commas_as_text(data):
    rows = [["id", "note", "dose"], ["a", "one_x000D_", "1,5"], ["b", "_x005F_x000D_", "0,25"]]
    assert data.added("t.xlsx", workbook(t=rows)) == [
        {"id": "a", "note": "one\r", "dose": 1.5},
        {"id": "b", "note": "_x000D_", "dose": 0.25},
    ]


def test_every_format_tells_of_a_guessed_encoding(data):
    texts = {
        "a.gmt": "Müller\tna\tABX1\n",
        "b.obo": "[Term]\nid: X:1\nname: Müller\n",
        "c.fasta": ">a Müller\nAC\n",
        "d.xml": "<r><a>Müller</a><a/></r>",
        "e.ttl": '<http://a> <http://b> "Müller" .\n',
    }
    for name, text in texts.items():
        data.write(name, text.encode("cp1252"))
    data.write("declared.xml", f'<?xml version="1.0" encoding="windows-1252"?>{texts["d.xml"]}'.encode("cp1252"))
    guessed = [line for line in data.add().err.splitlines() if "read as Windows-1252" in line]
    assert [line.split(":")[1] for line in guessed] == [f" data/d/{name}" for name in texts]


def test_a_flag_that_no_file_takes_is_named(data):
    data.write("t.xml", "<r><a>NA</a><a>x</a></r>")
    assert "--null-value has no effect" in data.add("--null-value", "NA").err
    data.write("u.csv", "id,v\na,NA\n")
    assert "no effect" not in data.add("--null-value", "NA").err
    data.project.write("t.jsonl", '{"a": 1}\n')
    assert "--format delimited" in data.project.run("add", "t.jsonl", "--comment", "#").err


def test_parquet_may_be_compressed_as_a_whole(data):
    path = data.write("t.parquet.gz", b"")
    duckdb.sql("SELECT 1 AS id").write_parquet(str(path))
    assert data.added(path.name, gzip.compress(path.read_bytes())) == [{"id": 1}]
