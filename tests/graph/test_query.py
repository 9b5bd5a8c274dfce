import csv
import io
import signal
import subprocess
import sys
import threading

import duckdb
import pytest

import biotope
from biotope.graph.graph import reader_of


def test_a_view_for_each_label(example):
    sql = """
        SELECT g.symbol, g.aliases, d.name FROM gene g
        JOIN gene_associated_with_disease e ON e.source = g.id JOIN disease d ON d.id = e.target
        WHERE g.ncbi_id = 7157; -- a comment
    """
    wanted = [{"symbol": "TP53", "aliases": ["p53", "LFS1"], "name": "Li-Fraumeni syndrome"}]
    assert example.run("query", sql, "--json").json == wanted
    assert (
        example.run("query", sql, "--csv").out
        == 'symbol,aliases,name\nTP53,"[""p53"",""LFS1""]",Li-Fraumeni syndrome\n'
    )
    assert example.run("query", sql).out.split()[4:] == [
        "TP53",
        '["p53","LFS1"]',
        "Li-Fraumeni",
        "syndrome",
        "1",
        "row",
    ]


def test_in_python_and_in_an_awkward_folder(example_build):
    found = biotope.Graph(example_build).query("SELECT label, count(*) AS n FROM nodes GROUP BY 1 ORDER BY 1")
    assert found.to_pylist() == [{"label": "disease", "n": 6}, {"label": "gene", "n": 7}]


def test_the_views_can_be_listed_and_described(example):
    assert example.run("query", "SHOW TABLES", "--csv").out.split() == [
        "name", "disease", "edges", "gene", "gene_associated_with_disease", "nodes",
    ]  # fmt: skip
    assert [c["column_name"] for c in example.run("query", "DESCRIBE disease", "--json").json] == ["id", "name"]


def test_values_come_out_exact(example):
    texts = ["a,b", 'q"', "one\r\ntwo", "", " é ", "=1+1", "NaN"]
    sql = "SELECT unnest(['a,b', 'q\"', 'one\r\ntwo', '', ' é ', '=1+1', 'NaN']) AS \"a,'b\", 9007199254740993 AS n"
    assert list(csv.reader(io.StringIO(example.run("query", sql, "--csv").out, newline=""))) == [
        ["a,'b", "n"],
        *([text, "9007199254740993"] for text in texts),
    ]
    assert example.run("query", sql, "--json").json == [{"a,'b": text, "n": 9007199254740993} for text in texts]
    odd = "SELECT NULL AS a, '' AS a, ['nan'::DOUBLE] AS f, DATE '2020-01-02' AS d"
    assert example.run("query", odd, "--csv").out == 'a,a_1,f,d\n,"",[NaN],2020-01-02\n'
    assert example.run("query", odd, "--json").json == [{"a": None, "a_1": "", "f": ["NaN"], "d": "2020-01-02"}]


def test_no_rows_and_many_rows(example):
    none, many = "SELECT id FROM gene WHERE FALSE", "FROM range(25000) t(n) ORDER BY n DESC"
    assert (example.run("query", none, "--json").json, example.run("query", none, "--csv").out) == ([], "id\n")
    assert example.run("query", many, "--json").json == [{"n": n} for n in reversed(range(25000))]
    assert example.run("query", many).out.endswith("24800\nThe first 200 rows. --csv and --json give all.\n")


def test_rows_are_streamed_until_the_reader_stops(example):
    command = [sys.executable, "-m", "biotope", "query", "FROM range(1000000000000) t(n)", "--csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert [process.stdout.readline() for _ in range(2)] == ["n\n", "0\n"]
        process.stdout.close()
        assert process.stderr.read() == ""


def test_ctrl_c_stops_a_query_that_gives_no_row(example):
    stop = threading.Timer(0.5, signal.raise_signal, [signal.SIGINT])
    with reader_of(biotope.Graph()).query("SELECT sum(hash(n)) FROM range(1000000000000) t(n)") as endless:
        stop.start()
        with pytest.raises(KeyboardInterrupt):
            endless.first(1)


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("SELEC 1", "no valid SQL"),
        ("SELECT symbl FROM gene", '"symbol"'),
        ("FROM genes", "The views are disease, gene,"),
        ("SELECT CAST(symbol AS INTEGER) FROM gene", "TP53"),
        ("", "one SELECT"),
        ("SELECT 'caf\udce9'", "UTF-8"),
        ("PIVOT gene ON chromosome USING count(*)", "must list its values"),
        ("SELECT " + "(SELECT " * 3000 + "1" + ")" * 3000, "error:"),
    ],
    ids=lambda value: value[:20].encode("ascii", "replace").decode(),
)
def test_a_faulty_query_is_told_its_fault(example, sql, message):
    run = example.run("query", sql, "--csv", code=1)
    assert message in run.err
    assert run.out == ""


def test_a_query_only_reads_the_graph(example):
    table = example.root / "build/graph/nodes/gene.parquet"
    before = {path: path.read_bytes() for path in example.root.rglob("*") if path.is_file()}
    for sql in (
        "COPY gene TO 'out.csv'",
        f"WITH x AS (COPY (SELECT 1) TO '{table}' (USE_TMP_FILE false)) FROM x",
        "SELECT 1; CREATE TABLE t AS SELECT 1",
        "SET enable_external_access = true",
        "ATTACH 'other.db'",
        "SELECT (SELECT content FROM read_text('data/genome/genes.csv'))",
        "FROM 'data/genome/genes.csv'",
        "DESCRIBE FROM read_csv('data/genome/genes.csv')",
        "FROM query('FROM glob(''*'')')",
        f"FROM enable_logging(storage = 'file', storage_path = '{table}')",
    ):
        assert "TP53" not in example.run("query", sql, code=1).text
    assert {path: path.read_bytes() for path in example.root.rglob("*") if path.is_file()} == before


def test_the_engine_itself_opens_no_other_file(example):
    with reader_of(biotope.Graph()).query("SELECT 1") as confined:
        for sql in ("FROM read_text('data/genome/genes.csv')", "COPY gene TO 'out.csv'", "RESET allowed_paths"):
            with pytest.raises(duckdb.Error, match="configuration"):
                confined._engine.connection.execute(sql)
