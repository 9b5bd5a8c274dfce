"""Kills, full disks, locks, passwords, and files from strangers."""

import random
import resource
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

from biotope.core.project import Project

# Runs `biotope`, and dies without any clean-up once the named file is written but not committed.
KILLED_AFTER = """
import os, signal, sys
from biotope.cli.app import main
from biotope.loaders.ingest.loading import FileLoader

def load_and_die(self, file, load=FileLoader.load):
    count = load(self, file)
    if file.outcome.file == sys.argv[1]:
        os.kill(os.getpid(), signal.SIGKILL)
    return count

FileLoader.load = load_and_die
main(sys.argv[2:])
""".strip()


def test_a_kill_before_the_commit_leaves_whole_files(project, db, markers, tsv):
    markers(db)
    files = tsv("a.marker", "name|platform_name", "a|GBS"), tsv("b.marker", "name|platform_name", "b|GBS", "c|GBS")
    command = ["ingest", *files, "--database", db.location]
    assert subprocess.run([sys.executable, "-c", KILLED_AFTER, "b.marker", *command]).returncode == -9
    assert db.sql("SELECT name FROM marker") == [("a",)]
    project.run(*command)
    assert db.sql("SELECT name FROM marker ORDER BY name") == [("a",), ("b",), ("c",)]
    assert not (project.root / ".biotope/tmp").exists()


def test_a_disk_that_fills_up_loads_nothing(project, duck, markers, tsv):
    markers(duck)
    file = tsv("a.marker", "name|platform_name", *(f"marker-{n}|GBS" for n in range(20_000)))
    run = subprocess.run(
        [sys.executable, "-m", "biotope", "ingest", file],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
        capture_output=True,
        text=True,
    )
    assert run.returncode == 1
    assert "nothing of this file was loaded" in run.stderr
    assert "Traceback" not in run.stderr
    assert duck.sql("SELECT count(*) FROM marker") == [(0,)]
    project.run("ingest", file)
    assert duck.sql("SELECT count(*) FROM marker") == [(20_000,)]


def test_a_second_command_is_refused(project, duck, markers, tsv):
    markers(duck)
    with Project(project.root).lock():
        run = project.run("ingest", tsv("a.marker", "name|platform_id", "m|1"), code=1)
    assert "another biotope command" in run.err


def test_no_password_is_shown_or_logged(project, postgres, markers, tsv):
    markers(postgres)
    file, url = tsv("a.marker", "name|platform_id", "m|1"), postgres.location
    place, port = url.partition("@")[2], urlsplit(url).port
    attempts = [
        (0, url),
        (0, f"postgresql://tester@{place}?password=tiger-lily-42"),
        (1, url.replace("lily-42", "lily-43")),
        (1, url + "_none"),
        (2, url.replace("lily-42", "lily%zz")),
        (2, f"postgresql://tester@{place}&password=tiger-lily-42"),
        (2, url + "?no_such_option=1"),
        (2, url.replace("postgresql:", "postgresql+psycopg:")),
        (2, url.replace("://", ":/")),
        (2, f"host=127.0.0.1 port={port} password=tiger-lily-42"),
    ]
    said = [project.run("ingest", file, "--database", given, "--json", code=code).text for code, given in attempts]
    said.append(project.run("ingest", file, url, code=2).text)
    said += [path.read_text() for path in project.root.glob(".biotope/jobs/*/logs/*")]
    assert "password authentication failed" in said[2]
    assert not [text for text in said if "tiger" in text or "lily" in text]


@pytest.mark.parametrize("password", ["tiger@lily", "tiger/lily", "tiger?lily"])
def test_a_password_is_never_taken_for_a_host(password):
    postgres = pytest.importorskip("biotope.sources.postgres.connection")
    with pytest.raises(postgres.UsageError, match="malformed") as refusal:
        postgres.parse_url(f"postgresql://me:{password}@127.0.0.1/db", "--database")
    assert "lily" not in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("marker.nmap", "platform_name|platform_id|platform; DROP TABLE marker; --|name|platform_id|"),
        ("marker.nmap", "platform_name|platform_id|platform|name|(SELECT 1)|"),
        ("marker.dupmap", "name|name|text); DROP TABLE marker; --"),
    ],
)
def test_a_map_file_runs_no_sql(project, db, markers, tsv, name, line):
    markers(db)
    tsv(f"schemas/{name}", line)
    run = project.run("ingest", tsv("a.marker", "name|platform_name", "m|GBS"), "--database", db.location, code=1)
    assert f"schemas/{name}:1" in run.err
    assert db.sql("SELECT count(*) FROM marker") == [(0,)]


def test_awkward_names_are_only_names(project, db, tsv):
    db.sql("""CREATE TABLE "o'd %s" ("i""d" INTEGER, "a; b" TEXT); INSERT INTO "o'd %s" VALUES (4, 'x')""")
    db.sql('CREATE TABLE "select" ("from %" INTEGER, _row TEXT, _n TEXT)')
    tsv("schemas/select.nmap", "it's|from %|o'd %s|a; b|i\"d|); --")
    tsv("schemas/select.dupmap", "_n|_n|text", "_row|_row|text")
    project.run("ingest", tsv("a.select", "it's|_row|_n", "x|r|n"), "--database", db.location)
    assert db.sql('SELECT * FROM "select"') == [(4, "r", "n")]


def test_nothing_outside_the_project_is_read(project, duck, markers, tsv, tmp_path):
    markers(duck)
    outside = tmp_path / "outside.csv"
    outside.write_text("id,word\n1,private\n")
    duck.sql(f"CREATE VIEW leak AS FROM read_csv('{outside}')")
    tsv("schemas/marker.nmap", "id|code|leak|id|word|")
    file = tsv("a.marker", "name|platform_id|id", "m|1|1")
    assert "private" not in project.run("ingest", file, code=1).text
    assert duck.sql("FROM marker") == []
    (project.root / "schemas/marker.nmap").unlink()
    (project.root / "schemas/marker.nmap").symlink_to(outside)
    assert "--allow-outside" in project.run("ingest", file, code=1).err


def test_the_databases_log_is_not_written_through_a_link(project, duck, markers, tsv, tmp_path):
    markers(duck)
    (project.root / ".biotope/tables.duckdb.wal").symlink_to(tmp_path / "outside")
    assert "--allow-outside" in project.run("ingest", tsv("a.marker", "name|platform_id", "m|1"), code=1).err
    assert not (tmp_path / "outside").exists()


def test_mutated_maps_give_a_result_or_a_message(project, duck, markers, tsv):
    markers(duck)
    tsv("schemas/kvp.map", "marker_prop|key|value|marker|marker_id|props")
    tsv("schemas/marker_prop.nmap", "marker_name,platform_id|marker_id|marker|name,platform_id|marker_id|")
    files = [
        tsv("a.marker", "name|platform_name|status", "m|GBS|1"),
        tsv("a.marker_prop", "marker_name|platform_id|key|value", "m|2|k|v"),
    ]
    maps = {path: path.read_bytes() for path in sorted((project.root / "schemas").iterdir())}
    words = [
        b"",
        b"name",
        b"props",
        b"status",
        b"marker",
        b"platform_id",
        b"key",
        b"date",
        b"json",
        b"a,b",
        b'"',
        b"\0",
    ]
    chance, codes = random.Random(1), set()
    for _ in range(25):
        path = chance.choice(list(maps))
        cells = maps[path].split(b"\t")
        at = chance.randrange(len(cells))
        cells[at] = chance.choice([*words, chance.randbytes(3), cells[at][1:], cells[at] + b"\n"])
        path.write_bytes(b"\t".join(cells))
        run = project.run("ingest", *files, "--dry-run", code=None)
        assert run.code == 0 or "error: " in run.err
        assert "Binder" not in run.err and "_value" not in run.err
        codes.add(run.code)
        path.write_bytes(maps[path])
    assert codes == {0, 1}
