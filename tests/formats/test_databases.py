import datetime
import gzip
import sqlite3
from contextlib import closing

import duckdb
import pytest

from biotope.formats import database

KEYED = """
CREATE TABLE site (code TEXT PRIMARY KEY, area DOUBLE);
CREATE TABLE plot (n INTEGER, site TEXT REFERENCES SITE, twice INTEGER GENERATED ALWAYS AS (2 * n),
    PRIMARY KEY (n, site));
INSERT INTO site VALUES ('007', 1.5); INSERT INTO plot VALUES (4, '007');
CREATE VIEW total AS SELECT sum(n) AS n FROM plot;
CREATE VIEW endless AS WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT count(*) AS n FROM r;
"""


def make(data, name, statements):
    path = data.write(name, b"")
    path.unlink()
    with closing(duckdb.connect(path) if "duck" in name else sqlite3.connect(path)) as connection:
        (connection.execute if "duck" in name else connection.executescript)(statements)
    return path


def names(data):
    return [each["name"] for each in data.manifest["recordSet"]]


@pytest.mark.parametrize("name", ["x.sqlite", "duck.db"])
def test_tables_and_views_are_record_sets_with_their_keys(data, monkeypatch, name):
    monkeypatch.setattr(database, "FREE_SECONDS", 1)
    monkeypatch.setattr(database, "SECONDS_PER_MB", 0)
    path = make(data, name, KEYED)
    before = path.read_bytes()
    assert "'endless' is not read: it passes the limit" in data.add().err
    assert names(data) == ["plot", "site", "total"]
    plot = data.manifest["recordSet"][0]
    assert plot["key"] == [{"@id": "plot/n"}, {"@id": "plot/site"}]
    assert plot["field"][1]["references"] == {"field": {"@id": "site/code"}}
    assert data.rows("plot") == [{"n": 4, "site": "007", "twice": 8}]
    assert (data.rows("site"), data.rows("total")) == ([{"code": "007", "area": 1.5}], [{"n": 4}])
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], before)


def test_a_sqlite_column_has_the_type_that_holds_all_its_values(data):
    path = make(
        data,
        "x.sqlite",
        """CREATE TABLE t (mixed INTEGER, number, large, flag BOOLEAN, day DATE, bytes BLOB, none INT);
        INSERT INTO t VALUES (1, 1, 9007199254740993, 1, '2024-02-01', x'00ff', NULL),
            ('n/a', 0.5, 0.5, 0, NULL, NULL, NULL);
        CREATE TABLE empty (id TEXT)""",
    )
    data.write("x.sqlite.gz", gzip.compress(path.read_bytes()))
    path.unlink()
    data.add()
    assert [tuple(row.values()) for row in data.rows()] == [
        ("1", 1.0, "9007199254740993", True, datetime.date(2024, 2, 1), "00ff", None),
        ("n/a", 0.5, "0.5", False, None, None, None),
    ]
    assert data.rows("empty") == []


def test_a_virtual_table_is_not_opened(data):
    views = "CREATE VIEW v AS SELECT * FROM words; CREATE VIEW w AS SELECT load_extension('absent')"
    make(data, "x.sqlite", f"CREATE TABLE t (id); CREATE VIRTUAL TABLE words USING fts5(word); {views}")
    said = data.add().err
    assert all(f"'{name}' is not read" in said for name in ("words", "v", "w"))
    assert names(data) == ["t"]


def test_a_duckdb_view_reads_no_other_file(data, tmp_path):
    (other := tmp_path / "other.csv").write_text("id\nprivate\n")
    make(
        data,
        "x.duckdb",
        f"""CREATE VIEW direct AS FROM '{other}';
        CREATE MACRO m() AS TABLE FROM read_text('{other}'); CREATE VIEW by_macro AS FROM m();
        CREATE MACRO next(n) AS n + 1; CREATE SCHEMA s; CREATE TABLE s.t AS SELECT 1 AS n;
        CREATE VIEW v AS SELECT next(n) AS n FROM s.t""",
    )
    said = data.add().err
    assert all(f"'{name}' is not read" in said for name in ("direct", "by_macro"))
    assert names(data) == ["v", "s.t"]
    assert (data.rows("v"), data.rows("s.t")) == ([{"n": 2}], [{"n": 1}])


def test_a_cut_or_open_database_is_refused(data):
    rows = (
        "CREATE TABLE t AS WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT n + 1 FROM r WHERE n < 5000) SELECT * FROM r"
    )
    for name in ("a.sqlite", "b.duckdb"):
        path = make(data, name, rows)
        path.write_bytes(path.read_bytes()[:20_000])
    with closing(sqlite3.connect(path.with_name("c.sqlite"))) as writer:
        writer.executescript(f"PRAGMA journal_mode = WAL; {rows}")
        said = data.add(code=1).err
    assert "a.sqlite: not readable as a SQLite database" in said
    assert "b.duckdb: not readable as a DuckDB database" in said
    assert "c.sqlite: some of its changes are in c.sqlite-wal" in said
