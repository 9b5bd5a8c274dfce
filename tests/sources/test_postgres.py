"""Snapshots of a PostgreSQL that the tests start."""

import json
import shutil

import duckdb
import pytest

MANIFEST, FOLDER = ".biotope/datasets/data/snapshots/postgres.jsonld", "data/snapshots/postgres"
PASSWORD = "tiger-lily-42"


@pytest.fixture
def url(postgres, monkeypatch):
    """The URL, without its password, of a database with wards and their patients."""
    postgres.sql("""
        CREATE TABLE ward (id int PRIMARY KEY, name text);
        CREATE TABLE "Patient" (id text PRIMARY KEY, ward int REFERENCES ward);
        CREATE VIEW named AS SELECT name FROM ward;
        INSERT INTO ward VALUES (1, 'North'), (2, NULL); INSERT INTO "Patient" VALUES ('p1', 1)""")
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    return postgres.location.replace(f":{PASSWORD}", "")


def rows(table, columns="*"):
    with duckdb.connect() as connection:
        return connection.execute(f"SET TimeZone = 'UTC'; SELECT {columns} FROM '{FOLDER}/{table}.parquet'").fetchall()


def test_a_snapshot_has_keys_and_references_and_builds_offline_until_it_is_renewed(project, postgres, url):
    assert "ward (ward.parquet): 2 rows" in project.run("add", url).out
    patient, ward = json.loads(project.read(MANIFEST))["recordSet"]
    assert (patient["key"], ward["key"]) == ([{"@id": "Patient/id"}], [{"@id": "ward/id"}])
    assert patient["field"][1]["references"] == {"field": {"@id": "ward/id"}}
    project.write("mappings/m.yaml", f"croissant: {MANIFEST}\nentities:\n  patient: {{record_set: Patient, id: id}}\n")
    project.write(MANIFEST, json.dumps(json.loads(project.read(MANIFEST)) | {"license": "CC0-1.0"}))
    project.write(f"{FOLDER}/notes.txt", "mine")
    postgres.sql("""INSERT INTO "Patient" VALUES ('p2', 2); ALTER TABLE ward ADD beds int""")

    assert "Already there" in project.run("fetch").out
    project.build()
    assert list(project.nodes()) == ["p1"]
    assert "Patient (2 rows)" in project.run("fetch", "--force").out
    assert "changed since" not in project.build().err
    assert list(project.nodes()) == ["p1", "p2"]
    assert all(text in project.read(MANIFEST) for text in ("CC0-1.0", "ward/beds"))
    assert project.read(f"{FOLDER}/notes.txt") == "mine"


def test_tables_and_views_are_chosen_by_name(project, url):
    assert "there is no table 'wart'. Did you mean 'ward'?" in project.run("add", url, "--table", "wart", code=1).err
    project.run("add", url, "--table", "patient")
    assert "references" not in json.loads(project.read(MANIFEST))["recordSet"][0]["field"][1]
    project.run("add", url, "--table", "public.named")
    assert json.loads(project.read(MANIFEST))["biotope:snapshotTables"] == ["public.Patient", "public.named"]
    assert rows("named") == [("North",), (None,)]


def test_a_failure_leaves_the_last_snapshot_whole(project, postgres, url):
    postgres.sql("CREATE VIEW z AS SELECT 1 / (3 - id) AS n FROM ward")
    project.run("add", url, "--table", "ward", "--table", "z")
    manifest = project.read(MANIFEST)
    postgres.sql("INSERT INTO ward VALUES (3, 'West')")
    assert "PostgreSQL: division by zero" in project.run("fetch", "--force", code=1).err
    assert (project.read(MANIFEST), len(rows("ward"))) == (manifest, 2)


def test_no_value_changes(project, postgres, url, monkeypatch):
    monkeypatch.setenv("PGTZ", "Asia/Tokyo")
    cases = [  # the type, a value, and its type and text in the snapshot
        ("text", "", "VARCHAR", ""),
        ("text", ' a,"b"\r\n\\N é ', "VARCHAR", ' a,"b"\r\n\\N é '),
        ("text", "x" * 2_100_000, "VARCHAR", "x" * 2_100_000),
        ("char(4)", "ab", "VARCHAR", "ab"),
        ("real", "0.1", "DOUBLE", "0.1"),
        ("float8", "-Infinity", "DOUBLE", "-inf"),
        ("bool", "no", "BOOLEAN", "false"),
        ("numeric(5,2)", "1.5", "DECIMAL(5,2)", "1.50"),
        ("numeric(5,2)", "NaN", "VARCHAR", "NaN"),
        ("numeric", "12", "BIGINT", "12"),
        ("numeric", "-0.125", "DOUBLE", "-0.125"),
        ("numeric", "0.12345678901234567891", "VARCHAR", "0.12345678901234567891"),
        ("date", "2024-02-29", "DATE", "2024-02-29"),
        ("date", "0044-03-15 BC", "VARCHAR", "0044-03-15 BC"),
        ("timestamp(3)", "infinity", "VARCHAR", "infinity"),
        ("timestamptz", "2024-01-01 12:00+02", "TIMESTAMP WITH TIME ZONE", "2024-01-01 10:00:00+00"),
        ("int[]", "{1,NULL}", "BIGINT[]", "[1, NULL]"),
        ("text[]", '{"a,b","NULL"}', "VARCHAR[]", "['a,b', 'NULL']"),
        ("jsonb", '{"a": 1}', "VARCHAR", '{"a": 1}'),
    ]
    values = ", ".join(f"$${value}$$::{kind} AS v{number}" for number, (kind, value, *_) in enumerate(cases))
    postgres.sql(f"CREATE TABLE t AS SELECT {values}; INSERT INTO t DEFAULT VALUES")
    assert project.run("add", url, "--table", "t").err.count("is kept as text") == 3
    assert rows("t", "typeof(COLUMNS(*))")[0] == tuple(kind for _, _, kind, _ in cases)
    assert rows("t", "CAST(COLUMNS(*) AS VARCHAR)") == [tuple(text for *_, text in cases), (None,) * len(cases)]


def test_a_numeric_gets_a_type_that_holds_its_last_row_too(project, postgres, url):
    postgres.sql("""
        CREATE TABLE t AS SELECT n::numeric AS a, n + 0.5 AS b, n::numeric AS c FROM generate_series(1, 10001) AS n;
        INSERT INTO t VALUES (0.5, 123456789012345678, NULL)""")
    project.run("add", url, "--table", "t")
    copied = rows("t")
    assert (copied[0], copied[-1]) == ((1, "1.5", 1), (0.5, "123456789012345678", None))


def test_the_password_is_stored_and_shown_nowhere(project, postgres, url, monkeypatch, tmp_path):
    monkeypatch.delenv("PGPASSWORD")
    monkeypatch.setenv("PGPASSFILE", str(tmp_path / "none"))
    runs = [
        project.run("add", postgres.location, "--json"),
        project.run("add", f"{url}?pass%77ord={PASSWORD}&sslmode=disable", "--name", "other"),
        project.run("add", postgres.location.replace("postgresql", "mysql"), code=2),
        project.run("add", postgres.location.replace("lily", "lily-x"), "--rebake", code=1),
        project.run("fetch", "--force", code=1),
    ]
    assert "Put the password in PGPASSWORD or ~/.pgpass" in runs[-1].err
    stored = [path.read_bytes() for folder in (project.root, tmp_path) for path in folder.rglob("*") if path.is_file()]
    assert not [text for text in (*stored, *(run.text.encode() for run in runs)) if b"lily" in text]


def test_fetch_takes_only_the_tables_that_the_user_has_added(project, url, tmp_path):
    project.run("add", url, "--table", "ward")
    manifest = project.read(MANIFEST)
    for old, new in (('"public.ward"', '"public.Patient"'), (url, f"{url}?sslmode=disable")):
        project.write(MANIFEST, manifest.replace(old, new))
        assert "have not added on this machine" in project.run("fetch", "--force", code=1).err

    project.write(MANIFEST, manifest)
    for folder in (tmp_path / "state", project.root / "data"):  # as in a colleague's clone
        shutil.rmtree(folder)
    command = project.run("fetch", code=1).err.partition("run: biotope ")[2]
    project.run(*command.split())
    project.run("fetch", "--force")
    assert len(rows("ward")) == 2
