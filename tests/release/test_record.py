"""What a build records of its inputs: for citing them, and for telling that they have changed since."""

import hashlib
import json
import shutil

import pytest

import biotope

ROWS = "id,length,tags,seen,is new\na,1,x|y,2020-01-02,true\nb,,z,,false\n"
MAPPING = """
croissant: .biotope/datasets/data/lab.jsonld
entities:
  gene:
    record_set: t
    id: id
    properties: {length: length, tags: {field: tags, split: "|"}, seen: seen, is new: is new}
relations:
  near: {record_set: t, source: {entity: gene, field: id}, target: {entity: gene, field: id}}
"""
LICENCE = "https://creativecommons.org/licenses/by/4.0/"


@pytest.fixture
def built(project):
    project.write("data/lab/t.csv", ROWS)
    project.write("data/lab/unread.csv", "other\n1\n")
    project.run("add", "data/lab", "--license", LICENCE, "--version", "2026-01")
    project.write("mappings/lab.mapping.yaml", MAPPING)
    project.build("--target", "parquet")
    return project


def test_the_record_has_each_inputs_checksum_version_and_licence(built):
    record = json.loads(built.read("build/graph/record.json"))
    (lab,) = record["inputs"]
    assert (record["biotope"], lab["version"], lab["license"]) == (biotope.__version__, "2026-01", LICENCE)
    assert [file["sha256"] for file in lab["files"]] == [hashlib.sha256(ROWS.encode()).hexdigest()]

    built.write("data/lab/t.csv", ROWS.replace("a,1", "a,2"))
    built.build()
    assert json.loads(built.read("build/graph/record.json"))["changed_since_described"] == ["data/lab/t.csv"]
    built.run("add", "data/lab", "--rebake", "--version", "2026-02")
    built.build()
    assert "2026-01 -> 2026-02" in built.run("diff").out


def test_a_reader_is_warned_of_changed_data_but_not_of_a_copy(built, tmp_path, monkeypatch):
    copy = shutil.copytree(built.root, tmp_path / "copy", copy_function=shutil.copyfile)
    monkeypatch.chdir(copy)
    assert built.run("query", "FROM gene").err == ""
    (copy / "data/lab/t.csv").write_text(ROWS.replace("a,1", "a,2"))
    assert "the graph was built before data/lab/t.csv changed" in built.run("query", "FROM gene").err


@pytest.mark.slow
def test_mlcroissant_loads_the_parquet_target(built):
    mlcroissant = pytest.importorskip("mlcroissant")
    path = built.root / "build/biocypher-out/croissant.json"
    dataset = mlcroissant.Dataset(path)
    first, second = dataset.records("gene")
    assert (first["gene/id"], first["gene/length"], list(first["gene/tags"])) == (b"a", 1, [b"x", b"y"])
    assert (second["gene/length"], second["gene/is%20new"]) == (None, False)
    assert len(list(dataset.records("near"))) == 2
    assert json.loads(path.read_text())["isBasedOn"][0]["license"] == LICENCE
