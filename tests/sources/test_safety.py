"""A stranger's project, limits, kills and a full disk."""

import gzip
import os
import resource
import signal
import subprocess
import sys
import zipfile

import openpyxl
import pytest

from biotope.core.errors import BiotopeError
from biotope.core.project import Project
from biotope.formats import file


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/t.csv").write_text("id\nsecret\n")
    return tmp_path / "outside"


@pytest.mark.parametrize(
    "terms",
    [
        {"contentUrl": "../../../outside/t.csv"},
        {"contentUrl": "OUTSIDE/t.csv"},
        {"contentUrl": "..%2F..%2F..%2Foutside/t.csv"},
        {"contentUrl": "linked/t.csv"},
        {"includes": "../../../outside/*.csv"},
        {"includes": "OUTSIDE/*.csv"},
        {"includes": "*.csv"},
    ],
)
def test_a_manifest_cannot_read_outside_the_project(data, project, outside, terms):
    data.write("note.txt", "").with_name("linked").symlink_to(outside)
    terms = {term: value.replace("OUTSIDE", str(outside)) for term, value in terms.items()}
    data.describe([{"@id": "f", **terms}], t=[data.field("id", "f")])
    project.write("mappings/m.yaml", f"croissant: {data.MANIFEST}\nentities:\n  x: {{record_set: t, id: id}}\n")
    assert "--allow-outside" in project.build(code=1).err
    project.build("--allow-outside", outside)
    assert set(project.nodes()) == {"secret"}


def test_add_follows_a_link_out_only_when_told(data, project, outside):
    data.write("u.csv", "id\na\n").with_name("t.csv").symlink_to(outside / "t.csv")
    assert "--allow-outside" in data.add(code=1).err
    assert [each["name"] for each in data.manifest["recordSet"]] == ["u"]
    assert "--allow-outside" in project.run("add", outside, code=1).err
    assert "t (" in project.run("add", outside, "--allow-outside", outside).out


def test_a_manifest_is_not_written_through_a_link(data, project, outside):
    data.write("t.csv", "id\na\n")
    (project.root / ".biotope/datasets").symlink_to(outside)
    data.add(code=1)
    assert [path.name for path in outside.iterdir()] == ["t.csv"]


def test_a_loop_of_links_and_a_pipe_do_not_hang(data):
    table = data.write("t.csv", "id\na\n")
    table.with_name("loop").symlink_to(table.parent)
    os.mkfifo(table.with_name("pipe.csv"))
    data.add()
    assert [file["contentUrl"] for file in data.manifest["distribution"]] == ["t.csv"]


def test_a_file_name_is_no_pattern(data):
    data.write("a.csv", "id\nother\n")
    assert data.added("[a]*'.csv", "id\nown\n") == [{"id": "own"}]


@pytest.fixture
def low_limit(monkeypatch):
    monkeypatch.setattr(file, "FREE_EXPANSION", 100_000)


@pytest.mark.parametrize(("name", "line"), [("t.csv.gz", b"a,b\n"), ("t.jsonl.gz", b'{"a":1}\n')])
def test_a_compressed_file_may_not_expand_without_bound(data, low_limit, name, line):
    data.write(name, gzip.compress(line * 1_000_000))
    assert f"{name}: it unpacks beyond the limit" in data.add(code=1).err


def test_an_archive_may_not_expand_without_bound(data, low_limit):
    with zipfile.ZipFile(data.write("all.zip", b""), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("t.csv", "id\n" * 1_000_000)
    data.describe([data.file("all.zip"), data.file("t.csv", containedIn="all.zip")], t=[data.field("id", "t.csv")])
    with pytest.raises(BiotopeError, match="unpacks beyond the limit"):
        data.rows()


def test_a_sheet_of_far_off_cells_is_refused(data, low_limit):
    book = openpyxl.Workbook()
    for row in range(1, 200):
        book.active.cell(row, 16_000, "x")
    book.save(data.write("t.xlsx", b""))
    assert "unpacks beyond the limit" in data.add(code=1).err


def test_containers_and_joins_that_loop_are_refused(data):
    data.describe([data.file("a", containedIn="b"), data.file("b", containedIn="a")], t=[data.field("id", "a")])
    with pytest.raises(BiotopeError, match="containedIn loops"):
        data.rows()
    data.describe([], t=[{"@id": "t/id", "name": "id", "source": {"field": {"@id": "t/id"}}}])
    with pytest.raises(BiotopeError, match="form a loop"):
        data.rows()


@pytest.mark.parametrize("depth", [200, 100_000])
def test_deep_json_is_refused(data, project, depth):
    deep = '{"a":' * depth + "1" + "}" * depth
    data.write("t.json", deep)
    assert "t.json: nested deeper than the limit" in data.add(code=1).err
    project.write(data.MANIFEST, f'{{"@type": "sc:Dataset", "x": {deep}}}')
    assert "d.jsonld: nested deeper than the limit" in project.run("check", code=1).err


def test_add_is_refused_while_another_command_runs(data, project):
    data.write("t.csv", "id\na\n")
    with Project.find(project.root).lock():
        assert "another biotope command" in data.add(code=1).err


KILLED_AT_THE_LAST_MOMENT = """
import os, pathlib, signal
from biotope.cli.app import main
pathlib.Path.replace = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
main(["add", "data/d", "--rebake"])
"""


def test_a_killed_add_leaves_the_manifest_whole(data, project):
    data.added("t.csv", "id\na\n")
    before = data.path.read_bytes()
    data.write("t.csv", "id,v\na,b\n".encode("utf-16"))
    assert subprocess.run([sys.executable, "-c", KILLED_AT_THE_LAST_MOMENT]).returncode == -signal.SIGKILL
    assert data.path.read_bytes() == before
    data.add("--rebake")
    assert data.rows() == [{"id": "a", "v": "b"}]
    left = {path.name for path in (project.root / ".biotope").rglob("*") if path.is_file()}
    assert left <= {"project.yaml", ".lock", "d.jsonld"}


@pytest.mark.parametrize("rows", [1, 5000], ids=["for the manifest", "for a copy of the data"])
def test_without_room_the_manifest_stays_whole(data, rows):
    data.added("t.csv", "id\na\n")
    before = data.path.read_bytes()
    data.write("t.csv", ("id,v\n" + "a,b\n" * rows).encode("utf-16"))
    run = subprocess.run(
        [sys.executable, "-B", "-m", "biotope", "add", "data/d", "--rebake"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        capture_output=True,
        text=True,
    )
    assert run.returncode == 1
    assert "passes the limit on a file's size" in run.stderr
    assert data.path.read_bytes() == before
