"""Folders as one table, archives as folders, and files that get no record set."""

import gzip
import io
import tarfile
import zipfile

import openpyxl
import pytest


def zipped(members):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return saved.getvalue()


def tarred(members):
    saved = io.BytesIO()
    with tarfile.open(fileobj=saved, mode="w:gz") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(f"./{name}")
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content.encode()))
    return saved.getvalue()


def test_a_union_matches_columns_by_name_and_takes_in_later_files(data, project):
    data.write("a.csv", "id,n\na,1\n")
    data.write("b.csv.gz", gzip.compress(b"Title\nN;ID;note\n2;b;late\n"))
    data.write("README.txt", "Words\n")
    data.write("about.json", '{"v": 1}')
    assert "d (2 files): 2 rows, 3 fields; not in every file: note" in data.add("--union").out
    assert data.rows("d") == [{"id": "a", "n": 1, "note": None}, {"id": "b", "n": 2, "note": "late"}]
    data.write("c.csv", "id\nc\n")
    assert data.rows("d", ["n"]) == [{"n": 1}, {"n": 2}, {"n": None}]
    assert "3 rows (was 2)" in data.add("--rebake").out
    assert [each["name"] for each in data.manifest["recordSet"]] == ["d", "about"]
    assert "0 errors, 0 warnings" in project.run("check").out

    data.write("c.csv", "id,n\nc,1\nd\n")
    assert "c.csv:3: the row has 1 cell" in data.add("--rebake", code=1).err
    data.write("c.csv", "id\nc\n")
    assert "d (3 files)" in data.add().out


def workbook(title, *rows):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.title = title
    for row in rows:
        book.active.append(row)
    book.save(saved)
    return saved.getvalue()


@pytest.mark.parametrize(
    "files",
    [
        {"a.jsonl": '{"id": "a", "n": 1}', "b.jsonl": '{"n": 2.5, "id": "b"}'},
        {"a.xlsx": workbook("May", ["id", "n"], ["a", 1]), "b.xlsx": workbook("June", ["n", "id"], [2.5, "b"])},
        {"a.zip": zipped({"a.csv": "id,n\na,1\n"}), "b.tgz": tarred({"x/b.csv": "n,id\n2.5,b\n"})},
    ],
    ids=["json", "xlsx", "archives"],
)
def test_unions_of_other_kinds(data, project, files):
    for name, content in files.items():
        data.write(name, content)
    data.add("--union")
    assert data.rows("d") == [{"id": "a", "n": 1.0}, {"id": "b", "n": 2.5}]
    assert "0 errors, 0 warnings" in project.run("check").out


@pytest.mark.parametrize(("name", "pack"), [("all.zip", zipped), ("all.tar.gz", tarred)])
def test_an_archive_is_read_like_a_folder(data, project, name, pack):
    members = {"x/t.csv": "id\na\n", "u.jsonl": '{"id": 1}', "bad.csv": "a,b\nx,y\nz\n", ".hidden.csv": "id\nb\n"}
    data.write(name, pack(members))
    assert f"data/d/{name}/bad.csv:3" in data.add(code=1).err
    assert (data.rows("t"), data.rows("u")) == ([{"id": "a"}], [{"id": 1}])
    data.write(name, pack({"x/t.csv": "id\na\nb\n"}))
    assert "2 rows (was 1)" in data.add("--rebake").out
    assert [each["name"] for each in data.manifest["distribution"]] == [name, "t.csv"]
    assert "0 errors, 0 warnings" in project.run("check").out


def test_an_archive_added_alone_builds(project):
    project.write("data/all.zip", zipped({"t.csv": "id\na\n", "u.csv": "id\nb\n"}))
    project.run("add", "data/all.zip", "--union")
    mapping = "croissant: .biotope/datasets/data/all.jsonld\nentities:\n  x: {record_set: all, id: id}\n"
    project.write("mappings/all.mapping.yaml", mapping)
    project.build()
    assert project.nodes().keys() == {"a", "b"}
    assert "data/all.zip/u.csv" in project.run("explain", "b").out


def test_each_file_without_a_record_set_has_a_reason(data):
    files = {"t.csv": "id\na\n", "notes.txt": "Some words.\n", "x.bin": b"\0\1\2\0\0\0\xff" * 9, "cut.zip": b"PK\3\4"}
    for name, content in files.items():
        data.write(name, content)
    reasons = data.add("--json", code=1).json["datasets"][0]["reasons"]
    assert reasons.keys() == files.keys() - {"t.csv"}
    assert "--separator" in reasons["notes.txt"] and "--format" in reasons["x.bin"] and "unpacked" in reasons["cut.zip"]


def test_a_flag_for_delimited_text_makes_any_file_a_plain_table(data):
    assert data.added("t.gmt", "set\tabout\tA\n", "--no-header") == [
        {"column_1": "set", "column_2": "about", "column_3": "A"}
    ]
    data.add("--rebake")
    assert "column_1" in data.rows()[0]


def test_a_new_file_in_an_added_folder_is_warned_of(project):
    project.source("d", {"t.csv": "id\na\n"}, "entities:\n  x: {record_set: t, id: id}\n")
    project.build()
    project.write("data/d/u.csv", "id\nb\n")
    for command in ("check", "build"):
        assert "nothing reads: u.csv. Run `biotope add --rebake data/d`" in project.run(command).err
    project.run("add", "data/d/u.csv")
    assert "u.csv" not in project.run("check").err


def test_no_file_of_an_archive_is_lost(data):
    data.write("up.zip", zipped({"../t.csv": "id\na\n"}))
    with tarfile.open(data.write("twins.tar", b""), "w") as archive:
        first = data.project.write("u.csv", "id\nb\n")
        first.with_name("v.csv").hardlink_to(first)
        for name in ("u.csv", "v.csv"):
            archive.add(name)
    data.add()
    assert [data.rows(name) for name in "tuv"] == [[{"id": "a"}], [{"id": "b"}], [{"id": "b"}]]
