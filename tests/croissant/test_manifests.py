"""What other programs write into manifests."""

import datetime
import io
import json
import tarfile
import zipfile

import pytest

from biotope.core.errors import BiotopeError


def zipped(members):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return saved.getvalue()


def tarred(members):
    saved = io.BytesIO()
    with tarfile.open(fileobj=saved, mode="w:gz") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return saved.getvalue()


def file_set(**terms):
    return {"@type": "cr:FileSet", "@id": "set", **terms}


@pytest.mark.parametrize(
    ("cell", "transform", "data_type", "value"),
    [
        ("HP_0001", {"regex": r"HP_(\d+)"}, "sc:Text", "0001"),
        ("other", {"regex": r"HP_(\d+)"}, "sc:Text", "other"),
        ("n=12", {"regex": r"n=(\d+)"}, "sc:Integer", 12),
        ("a|b", {"separator": "|"}, "sc:Text", ["a", "b"]),
        ("1;2", {"delimiter": ";"}, "sc:Integer", [1, 2]),
        ("HP_1_2", {"replace": "_/:"}, "sc:Text", "HP:1:2"),
        ("01/02/2024", {"format": "%d/%m/%Y"}, "sc:Date", datetime.date(2024, 2, 1)),
        ("20240201", {"format": "yyyyMMdd"}, "sc:Date", datetime.date(2024, 2, 1)),
        ('"{""a"": {""b"": 5}}"', {"jsonPath": "$.a.b"}, "sc:Integer", 5),
    ],
)
def test_transforms(data, cell, transform, data_type, value):
    data.write("t.csv", f"id,v\na,{cell}\n")
    data.describe([data.file("t.csv")], t=[data.field("v", "t.csv", data_type, transform=[transform])])
    assert data.rows() == [{"v": value}]


def test_json_paths_make_rows_of_a_document(data):
    data.write("t.json", json.dumps({"items": [{"id": "a", "of": {"n": 1}}, {"id": "b"}], "version": "3"}))
    paths = {"id": "$.items[*].id", "n": "$.items[*].of.n", "version": "$.version"}
    fields = [data.field(name, "t.json", extract={"jsonPath": path}) for name, path in paths.items()]
    data.describe([data.file("t.json")], t=fields)
    assert data.rows() == [{"id": "a", "n": "1", "version": "3"}, {"id": "b", "n": None, "version": "3"}]
    assert data.rows(fields=["version"]) == [{"version": "3"}] * 2


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_a_file_set_in_an_archive(data, pack):
    data.write("all.pack", pack({"x/b.csv": b"v,id\n2,b\n", "x/a.csv": b"id,v\na,1\n", "x/skip.csv": b"id,v\nz,9\n"}))
    files = file_set(containedIn={"@id": "all.pack"}, includes="*.csv", excludes="*skip*")
    fields = [data.field("id", "set"), data.field("file", "set", extract={"fileProperty": "filename"})]
    data.describe([data.file("all.pack"), files], t=fields)
    assert data.rows() == [{"id": "a", "file": "a.csv"}, {"id": "b", "file": "b.csv"}]


def test_an_archive_that_was_not_fetched_is_not_replaced_by_other_files(data, project):
    project.write("data/other/a.csv", "id\na\n")
    archive = data.file("all.zip", contentUrl="http://127.0.0.1/all.zip")
    data.describe([archive, file_set(containedIn={"@id": "all.zip"}, includes="*.csv")], t=[data.field("id", "set")])
    with pytest.raises(BiotopeError, match="biotope fetch"):
        data.rows()


def test_a_join_keeps_rows_without_a_match(data):
    data.write("proteins.csv", "acc,seq\nP1,MKV\n")
    data.write("assays.csv", "acc,value\nP1,3\nP9,4\n")
    data.describe(
        [data.file("proteins.csv"), data.file("assays.csv")],
        proteins=[data.field(name, "proteins.csv", **{"@id": f"proteins/{name}"}) for name in ("acc", "seq")],
        t=[
            data.field("acc", "assays.csv", references={"field": {"@id": "proteins/acc"}}),
            {"name": "seq", "source": {"field": {"@id": "proteins/seq"}}},
        ],
    )
    assert data.rows() == [{"acc": "P1", "seq": "MKV"}, {"acc": "P9", "seq": None}]


def test_inline_data(data):
    fields = [{"@id": "t/id", "dataType": "sc:Text"}, {"@id": "t/n", "dataType": "sc:Integer"}]
    data.describe([], t={"field": fields, "data": [{"t/id": "a", "t/n": 1}, {"t/id": "b"}]})
    assert data.rows() == [{"id": "a", "n": 1}, {"id": "b", "n": None}]


def test_a_type_that_does_not_fit_leaves_text_and_names_the_first_value(data):
    data.write("t.csv", "id,n\na,1\nb,>90\nc,007\n")
    data.describe([data.file("t.csv")], t=[data.field("n", "t.csv", "sc:Integer")])
    read = data.read()
    assert [row["n"] for row in read.rows] == ["1", ">90", "007"]
    assert "'n' is declared integer, but '>90' in row 2" in read.warnings


def test_what_is_not_supported_is_refused_only_when_used(data):
    data.write("t.csv", "id,photo\na,a.png\n")
    data.write("t.dta", b"\x75\0\1\0")
    repository = data.file("repo", contentUrl="https://example.org/x", encodingFormat="git+https")
    data.describe(
        [data.file("t.csv"), data.file("t.dta", encodingFormat="application/x-stata"), repository],
        t=[data.field("id", "t.csv"), data.field("photo", "t.csv", "sc:ImageObject")],
        hub=[data.field("id", "repo")],
        stata=[data.field("id", "t.dta")],
    )
    assert data.rows(fields=["id"]) == [{"id": "a"}]
    for record_set, field, cause in [("t", "photo", "images"), ("hub", "id", "git"), ("stata", "id", "x-stata")]:
        with pytest.raises(BiotopeError, match=cause):
            data.rows(record_set, [field])


def test_a_member_of_an_archive_never_becomes_a_path(data, project, tmp_path):
    data.write("all.zip", zipped({"../../../../../escaped.csv": "id\na\n", str(tmp_path / "absolute.csv"): "id\nb\n"}))
    files = file_set(containedIn={"@id": "all.zip"}, includes="*.csv")
    data.describe([data.file("all.zip"), files], t=[data.field("id", "set")])
    project.write("mappings/m.yaml", f"croissant: {data.MANIFEST}\nentities:\n  x: {{record_set: t, id: id}}\n")
    project.build()
    assert set(project.nodes()) == {"a", "b"}
    assert not [path for name in ("escaped.csv", "absolute.csv") for path in tmp_path.rglob(name)]


def test_a_link_in_an_archive_is_not_followed(data, tmp_path):
    (tmp_path / "secret.csv").write_text("id\nsecret\n")
    with tarfile.open(data.write("all.tar", b""), "w") as archive:
        link = tarfile.TarInfo("a.csv")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "secret.csv")
        archive.addfile(link)
    files = file_set(containedIn={"@id": "all.tar"}, includes="*.csv")
    data.describe([data.file("all.tar"), files], t=[data.field("id", "set")])
    with pytest.raises(BiotopeError, match=r"no file in all\.tar matches"):
        data.rows()
