"""Names, duplicates, types and order, on both databases."""

import csv
import datetime
import json
from decimal import Decimal

import pytest

MARKERS = "SELECT name, platform_id FROM marker ORDER BY marker_id"


@pytest.fixture
def ingest(project, db, markers):
    markers(db)
    return lambda *arguments, code=0: project.run("ingest", *arguments, "--database", db.location, "--json", code=code)


def counts(run):
    keys = "loaded", "duplicates_in_file", "duplicates_in_table", "bad_rows"
    return [tuple(file[key] for key in keys) for file in run.json["files"]]


def listed(project, run, kind="error_file"):
    return list(csv.reader(project.read(run.json["files"][0][kind]).splitlines()))


def test_names_become_ids_and_duplicates_are_counted(project, db, ingest, tsv):
    file = tsv("a.marker", "name|platform_name", "007|KASP", "7|KASP", "007|GBS", "007|KASP", "NA|KASP", "na|KASP")
    first = ingest(file)
    assert db.sql(MARKERS) == [("007", 1), ("7", 1), ("007", 2), ("NA", 1), ("na", 1)]
    assert db.sql("SELECT DISTINCT status FROM marker") == [(7,)]
    assert counts(first) == [(5, 1, 0, 0)]
    assert listed(project, first, "duplicates_file")[1:] == [["007", "KASP", "repeats row 1"]]
    assert counts(ingest(file)) == [(0, 1, 5, 0)]
    assert len(db.sql(MARKERS)) == 5


def test_a_lost_row_and_a_doubled_row_do_not_cancel_out(project, db, ingest, tsv):
    file = tsv("a.marker", "name|platform_name", "m1|kasp", "m2|twice", "m3|GBS", "=1+1|?")
    run = ingest(file, code=1)
    assert db.sql(MARKERS) == []
    assert listed(project, run) == [
        ["name", "platform_name", "error_details"],
        ["m1", "kasp", "platform_name 'kasp' matches no row of platform"],
        ["m2", "twice", "platform_name 'twice' matches 2 rows of platform"],
        ["'=1+1", "?", "platform_name '?' matches no row of platform"],
    ]
    assert "--skip-bad-rows" in run.err
    assert counts(ingest(file, "--skip-bad-rows")) == [(1, 0, 0, 3)]
    assert db.sql(MARKERS) == [("m3", 2)]


def test_a_blank_name_gives_a_null_id_only_where_the_column_allows_one(db, ingest, tsv):
    ingest(tsv("a.marker", "name|platform_name", "m1|", r"m2|\N", "m3|GBS"))
    assert db.sql(MARKERS) == [("m1", None), ("m2", None), ("m3", 2)]
    db.create(run="name TEXT, platform_id INTEGER NOT NULL")
    tsv("schemas/run.nmap", "platform_name|platform_id|platform|name|platform_id|")
    assert "platform_name '' matches no row" in ingest(tsv("a.run", "name|platform_name", "r1|"), code=1).err


def test_a_dropped_condition_counts_the_rows_that_it_would_have_told_apart(db, ingest, tsv):
    db.sql("INSERT INTO marker (name, platform_id) VALUES ('both', 1), ('both', 2), ('one', 1)")
    db.create(call="marker_id INTEGER")
    tsv("schemas/call.nmap", "marker,platform|marker_id|marker|name,platform_id|marker_id|")
    run = ingest(tsv("a.call", "marker", "both", "one", "both"), "--skip-bad-rows")
    assert "matched without it. That would have told the matches of 2 rows apart." in run.err


def test_postgresql_takes_long_keys_and_reads_times_in_utc(project, postgres, tsv, monkeypatch):
    monkeypatch.setenv("PGTZ", "Asia/Tokyo")
    postgres.create(t="k TEXT, times TIMESTAMPTZ[]")
    postgres.sql("INSERT INTO t (k) VALUES (repeat('x', 3000000))")
    tsv("schemas/t.dupmap", "k|k|text")
    project.run("ingest", tsv("a.t", "k|times", 'a|{"1970-01-01 00:01"}'), "--database", postgres.location)
    assert postgres.sql("SELECT extract(epoch FROM times[1]) FROM t WHERE k = 'a'") == [(60,)]


def test_conditions_are_cast_and_one_table_may_be_used_twice(project, db, ingest, tsv):
    db.create(pair="a_id INTEGER, b_id INTEGER")
    db.sql("INSERT INTO marker (name, platform_id) VALUES ('m', 1), ('m', 2), ('n', 2), ('', 1)")
    tsv(
        "schemas/pair.nmap",
        "a,platform|a_id|marker|name,platform_id|marker_id|m1",
        "b,absent|b_id|marker|name,code|marker_id|m2",
        "other,platform|c_id|no_such_table|name,platform_id|id|",
    )
    file = tsv("x.pair", "a|platform|b", "m|01|n", "m| 2|", "m|1.5|n", "m|1|m")
    run = ingest(file, "--skip-bad-rows")
    assert db.sql("SELECT * FROM pair") == [(1, 3), (2, 4)]
    assert [row[-1] for row in listed(project, run)[1:]] == [
        "platform '1.5' is not an integer of 32 bits",
        "b 'm' matches 2 rows of marker",
    ]
    assert "no column 'absent'" in run.err


def test_text_arrives_unchanged(db, ingest, tsv):
    names = ["a,b", 'say "hi"', " pad ", "\\.", "", "two\nlines", "back\\slash", "Ünï", "'); DROP TABLE marker; --"]
    quoted = ['"' + name.replace('"', '""') + '"|KASP' for name in names]
    file = tsv("a.marker", "name|platform_name", *quoted)
    ingest(file)
    assert [name for name, _ in db.sql(MARKERS)] == names
    assert counts(ingest(file)) == [(0, 0, len(names), 0)]


def test_values_get_their_columns_type_or_are_refused(project, db, ingest, tsv):
    db.create(t="n INTEGER NOT NULL, d DECIMAL(6,3), day DATE, alts TEXT[], ok BOOLEAN, j JSONB, s TEXT")
    tsv("schemas/t.dupmap", "n|n|text")
    good = ["007|1.23456|2024-02-29|{A,C}|t|[1]|", r"8.0||||||\N", "7||||||"]
    bad = ["1.5||||||", "|1000|||||", "9|1,5x|16/03/17||maybe|{|"]
    run = ingest(tsv("a.t", "n|d|day|alts|ok|j|s", *good, *bad), "--skip-bad-rows")
    assert db.sql("SELECT n, d, day, alts, ok, CAST(j AS TEXT), s FROM t") == [
        (7, Decimal("1.235"), datetime.date(2024, 2, 29), ["A", "C"], True, "[1]", ""),
        (8, None, None, None, None, None, None),
    ]
    causes = [[cause.split()[0] for cause in row[-1].split("; ")] for row in listed(project, run)[1:]]
    assert causes == [["n"], ["n", "d"], ["d", "day", "ok", "j"]]
    assert "d '1.23456' is stored as 1.235" in run.err


def test_a_null_key_equals_nothing_stored(db, ingest, tsv):
    file = tsv("a.marker", "name|platform_id", r"m|\N", "m|")
    assert counts(ingest(file)) == [(1, 1, 0, 0)]
    run = ingest(file)
    assert counts(run) == [(1, 1, 0, 0)]
    assert "platform_id is NULL" in run.err


def test_files_wait_for_what_they_need_and_a_dry_run_changes_nothing(db, ingest, tsv):
    tsv("schemas/platform.dupmap", "name|name|text")
    files = tsv("a.marker", "name|platform_name", "m|new"), tsv("b.platform", "name", "new", "GBS")
    assert counts(ingest(*files, "--dry-run")) == [(1, 0, 1, 0), (1, 0, 0, 0)]
    assert db.sql("SELECT count(*) FROM platform") == [(4,)]
    assert db.sql(MARKERS) == []
    assert counts(ingest(*files)) == [(1, 0, 1, 0), (1, 0, 0, 0)]
    assert db.sql("SELECT marker_id, platform_id FROM marker") == [(1, 5)]


def test_foreign_keys_also_set_the_order(db, ingest, tsv):
    tsv("schemas/platform.dupmap", "name|name|text")
    ingest(tsv("a.marker", "name|platform_id", "m|5"), tsv("b.platform", "name", "new"))
    assert db.sql(MARKERS) == [("m", 5)]


def test_a_refused_row_undoes_its_file_and_holds_back_those_that_need_it(db, ingest, tsv):
    db.create(call="marker_id INTEGER REFERENCES marker", note="line TEXT")
    for table in ("call", "note"):
        tsv(f"schemas/{table}.dupmap")
    clash = tsv("a.marker", "name|platform_id|code", "m1|1|same", "m2|1|same")
    run = ingest(tsv("b.call", "marker_id", "1"), clash, tsv("c.note", "line", "hello"), code=1)
    assert {file["file"]: file["status"] for file in run.json["files"]} == {
        "a.marker": "failed",
        "b.call": "not tried",
        "c.note": "loaded",
    }
    assert "same" in run.err
    assert db.sql(MARKERS) == []
    assert db.sql("SELECT * FROM note") == [("hello",)]


def test_numbering_continues_after_given_ids(db, ingest, tsv):
    ingest(tsv("a.marker", "marker_id|name|platform_id", "40|m1|1"))
    db.sql("INSERT INTO marker (name) VALUES ('by hand'); INSERT INTO marker (marker_id, name) VALUES (42, 'ahead')")
    ingest(tsv("b.marker", "name|platform_id", "m2|1"))
    assert db.sql("SELECT marker_id FROM marker ORDER BY 1") == [(40,), (41,), (42,), (43,)]


def test_an_id_without_a_default_is_numbered(db, ingest, tsv):
    db.create(plot="plot_id INTEGER PRIMARY KEY, name TEXT")
    tsv("schemas/plot.dupmap", "name|name|text")
    ingest(tsv("a.plot", "name", "p"), tsv("b.plot", "name", "q", "p", "r"))
    assert db.sql("SELECT * FROM plot ORDER BY 1") == [(1, "p"), (2, "q"), (3, "r")]


def test_pairs_merge_into_the_parents_json(project, db, ingest, tsv):
    db.sql("""INSERT INTO marker (name, props) VALUES ('m1', '{"kept": 1, "a": "old"}'), ('m2', NULL)""")
    tsv("schemas/kvp.map", "marker_prop|property_id|property_value|marker|marker_id|props")
    tsv("schemas/marker_prop.nmap", "marker_name|marker_id|marker|name|marker_id|")
    tsv("schemas/marker_prop.dupmap", "marker_id|marker_id|integer")
    lists = tsv("a.marker_prop", "marker_name|props", "m1|a:first, url:http://x:1,a:new", "m1|b/~:2,", "m2|oops", "m2|")
    run = ingest(lists, "--skip-bad-rows")
    assert counts(run) == [(2, 0, 1, 1)]
    assert listed(project, run)[1][-1] == "props item 'oops' is not key:value"
    single = tsv("b.marker_prop", "marker_id|property_id|property_value", "2|5|x", "2|5|y", r"2|6|\N", "9|5|z")
    assert counts(ingest(single, "--skip-bad-rows")) == [(1, 0, 2, 1)]
    assert [json.loads(text) for (text,) in db.sql("SELECT CAST(props AS TEXT) FROM marker ORDER BY name")] == [
        {"kept": 1, "a": "new", "url": "http://x:1", "b/~": "2"},
        {"5": "y"},
    ]
    assert [loaded for loaded, *_ in counts(ingest(lists, single, "--skip-bad-rows"))] == [0, 0]


def test_postgres_types_that_duckdb_lacks(project, postgres, tsv):
    postgres.create(t="t_id INTEGER GENERATED ALWAYS AS IDENTITY, code VARCHAR(3), p NUMERIC, net INET")
    tsv("schemas/t.dupmap", "code|code|varchar(3)")
    file = tsv("a.t", "code|p|net", "abc|1e-30|", "abcd|1|")
    run = project.run("ingest", file, "--database", postgres.location, "--skip-bad-rows")
    assert "code 'abcd' is longer than 3 characters" in run.err
    assert postgres.sql("SELECT * FROM t") == [(1, "abc", Decimal("1e-30"), None)]
