"""`add`, `--rebake`, drift and `check`."""

import hashlib

import pytest

MAPPING = "entities:\n  x: {record_set: t, id: id, properties: {name: name}}\n"


def test_a_manifest_is_valid_and_invents_nothing(data, project):
    table = data.write("my table (2).csv", 'id,a/b,50 %,"q""",é,@id,name\na,1,2,3,4,5,6\n')
    data.write("name.jsonl", '{"at": {"x y": [1]}, "grid": [[1.5]], "none": null, "empty": []}\n')
    data.write("README.md", "Words, words\n")
    assert "Listed without a record set: README.md" in data.add().out
    manifest = data.manifest
    assert not {"license", "creator"} & manifest.keys()
    assert manifest["distribution"][1]["sha256"] == hashlib.sha256(table.read_bytes()).hexdigest()
    assert "0 errors, 0 warnings" in project.run("check").out
    assert data.rows("my table (2)") == [{"id": "a", "a/b": 1, "50 %": 2, 'q"': 3, "é": 4, "@id": 5, "name": 6}]
    assert data.rows("name") == [{"at": {"x y": [1]}, "grid": [[1.5]], "none": None, "empty": []}]


def test_metadata_flags(data, project):
    data.write("t.csv", "id\na\n")
    flags = "--name N --license L --creator C --creator-email c@example.org --keyword a --keyword b --rai dataBiases=x"
    data.add(*flags.split(), "--status", "raw", "--derived-from", "data/e", "--version", "1.0.0", "--citation", "T")
    manifest = data.manifest
    assert manifest["creator"] == {"@type": "sc:Person", "name": "C", "email": "c@example.org"}
    assert [manifest[key] for key in ("name", "keywords", "rai:dataBiases")] == ["N", ["a", "b"], "x"]
    project.run("check")


def test_single_files_get_a_manifest_each(project, read_records, monkeypatch):
    project.write("data/t.csv", "id\na\n")
    project.write("data/t.tsv", "id\nb\n")
    monkeypatch.chdir("data")
    added = project.run("add", "t.csv", "t.tsv", "--json").json["datasets"]
    names = [".biotope/datasets/data/t.jsonld", ".biotope/datasets/data/t.tsv.jsonld"]
    assert [dataset["manifest"] for dataset in added] == names
    for name, entity in zip(names, "xy", strict=True):
        project.write(f"mappings/{entity}.yaml", f"croissant: {name}\nentities:\n  {entity}: {{record_set: t, id: id}}")
    project.build()
    assert project.nodes() == {"a": ("x", {}), "b": ("y", {})}


def test_tables_of_one_name_are_told_apart_by_id(data):
    data.write("a/t.csv", "id\na\n")
    data.write("b/t.csv", "id\nb\n")
    data.add()
    assert data.rows("b__t") == [{"id": "b"}]
    assert data.rows("t") == [{"id": "a"}]


def test_adding_again_changes_nothing(data):
    data.added("t.csv", "id;n\na;1,5\n")
    before = data.path.read_bytes()
    assert "--rebake" in data.add().out
    data.add("--rebake")
    assert data.path.read_bytes() == before


def test_rebaking_keeps_what_a_person_wrote(data, project):
    data.write("gone.csv", "id\na\n")
    data.added("t.csv", "id,code,n,old\na,1,1,x\nb,2,NA,y\n", "--null-value", "NA", "--license", "L")
    manifest = data.manifest
    table = manifest["recordSet"][1]
    manifest["description"], table["description"], table["name"] = "Ours", "Genes", "genes"
    table["field"][0]["description"], table["field"][1]["dataType"] = "The id", "sc:Text"
    own = data.field("upper", manifest["distribution"][1]["@id"], extract={"column": "id"}, transform=[{"regex": "."}])
    table["field"].append(own | {"@id": "t/upper"})
    data.save(manifest)

    (project.root / "data/d/gone.csv").unlink()
    data.write("t.csv", "Export\nid;code;n;new\nä1;1;1,5;x\nb2;2;NA;y\n".encode("cp1252"))
    data.add("--rebake")
    manifest = data.manifest
    (table,) = manifest["recordSet"]
    kept = manifest["description"], manifest["license"], table["description"], table["field"][0]["description"]
    assert kept == ("Ours", "L", "Genes", "The id")
    assert data.rows("genes") == [
        {"id": "ä1", "code": "1", "n": 1.5, "new": "x", "upper": "ä"},
        {"id": "b2", "code": "2", "n": None, "new": "y", "upper": "b"},
    ]
    project.run("check")
    data.add("--force")
    assert "description" not in data.manifest


def test_what_a_person_said_of_the_dialect_outlasts_a_change(data):
    data.added("t.csv", "id,city\na,東京\n".encode("shift_jis"), "--encoding", "shift_jis")
    manifest = data.manifest
    manifest["distribution"][0]["csvw:dialect"]["csvw:delimiter"] = ":"
    data.save(manifest)
    data.write("t.csv", "id:city\nab:京都\n".encode("shift_jis"))
    assert data.rows() == [{"id": "ab", "city": "京都"}]
    data.add("--rebake")
    assert data.rows() == [{"id": "ab", "city": "京都"}]


def test_a_file_saved_anew_is_not_read_in_its_old_dialect(data):
    data.added("t.csv", "Title\nid;name\na;Ménière\n".encode("cp1252"))
    data.write("t.csv", "id,name\na,Ménière\n")
    assert data.rows() == [{"id": "a", "name": "Ménière"}]


@pytest.mark.parametrize("command", ["build", "check"])
@pytest.mark.parametrize(
    ("content", "code", "said"),
    [
        ("id,name,n\na,Eve,1\n", 0, "t.csv: changed since it was described: it has the same size, but other content"),
        ("id,name,new\na,Ada,1\n", 0, "it had 18 bytes and now has 20; new columns: new; gone columns: n."),
        ("id,title,n\na,Ada,1\n", 1, "the column 'name' of the manifest is gone"),
        (None, 1, "the file data/d/t.csv is missing"),
    ],
)
def test_drift(project, command, content, code, said):
    project.source("d", {"t.csv": "id,name,n\na,Ada,1\n"}, MAPPING)
    if content:
        project.write("data/d/t.csv", content)
    else:
        (project.root / "data/d/t.csv").unlink()
    told = project.run(command, code=code).err
    assert told.count(said) == 1 and "add --rebake" in told


def test_check_tells_of_files_that_no_mapping_reads(data, project):
    data.added("t.csv", "id\na\n")
    data.write("t.csv", "id\nb\n")
    assert "warning: data/d/t.csv: changed since" in project.run("check").err


def test_check_fetches_no_context(data, project, site):
    data.save({"@context": {"@import": f"{site.url}/context"}, "@type": "sc:Dataset"})
    assert "would have to be downloaded" in project.run("check").err and site.log == []


def test_a_broken_manifest_is_replaced_only_by_force(data, project):
    data.added("t.csv", "id\na\n")
    project.write(data.MANIFEST, "{\n\n,")
    said = data.add("--rebake", code=1).err
    assert "d.jsonld:3: not valid JSON" in said and "--force" in said
    data.add("--force")
    assert data.rows() == [{"id": "a"}]
