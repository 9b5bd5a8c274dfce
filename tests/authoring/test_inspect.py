import json
import shutil

from biotope.core.yamlfile import read_yaml

TERMS = [
    {"id": "HP:1", "page": "https://x.org/t/1", "tags": ["a", "b"], "genes": [{"gene_id": "ENSG01", "n": 1}]},
    {"id": "HP:2", "page": "https://x.org/t/2", "tags": [], "genes": [{"gene_id": "ENSG02"}, {"gene_id": "ENSG02"}]},
    {"id": "MP:1", "page": None, "tags": ["a"], "genes": []},
    {"id": "HP:3", "page": "https://x.org/t/2", "tags": None, "genes": [{"gene_id": "ENSG03", "n": 2}]},
]


def add(project, name, content):
    project.write(f"data/d/{name}", content)
    project.run("add", "data/d")


def inspect(project, *arguments):
    (record_set,) = project.run("map", "inspect", "data/d", "--json", *arguments).json["record_sets"]
    return record_set, {field["name"]: field for field in record_set["fields"]}


def test_fields_have_the_keys_of_0_8_and_a_profile(project):
    add(project, "terms.jsonl", "\n".join(map(json.dumps, TERMS)))
    record_set, fields = inspect(project, "--preview-rows", "1")
    assert record_set.items() >= {
        "name": "terms", "source": None, "array_fields": ["tags", "genes"], "identifier_like_fields": ["id"],
        "sample_rows": TERMS[:1], "sample_note": None, "profiled_rows": 4, "profiled_all": True,
    }.items()  # fmt: skip
    assert fields["id"].items() >= {"kind": "string", "data_type": "sc:Text", "is_identifier_like": True}.items()
    assert fields["genes"].items() >= {"kind": "array", "repeated": True, "sub_fields": ["gene_id", "n"]}.items()
    gene_id, n = fields["genes"]["members"]
    assert [
        list(field["profile"].values()) for field in (fields["id"], fields["page"], fields["tags"], gene_id, n)
    ] == [
        [0, 4, True, {"HP:": 0.75}],
        [0.25, 2, False, {"https://x.org/t/": 1}],
        [0.5, 2, False, {}],
        [0, 3, False, {"ENSG": 1}],
        [0.5, 2, True, {}],
    ]
    assert "genes[].gene_id" in project.run("map", "inspect", "data/d").out


def test_samples_are_the_text_of_the_file_and_a_part_is_called_a_part(project):
    add(project, "t.csv", "zip;kg;day\n02139;1,50;31.01.2020\n10001;2,5;\n10001;3;\n")
    record_set, fields = inspect(project, "--profile-rows", "2")
    assert record_set["sample_rows"][0] == {"zip": "02139", "kg": "1,50", "day": "31.01.2020"}
    assert [field["kind"] for field in fields.values()] == ["string", "float", "date"]
    assert (len(record_set["sample_rows"]), record_set["profiled_all"]) == (3, False)
    assert fields["zip"]["profile"]["unique"]
    assert "the first 2 rows" in project.run("map", "inspect", "data/d", "--profile-rows", "2").out


def test_changed_and_missing_data_is_named_and_the_fields_are_still_listed(project):
    add(project, "t.csv", "a,b\n1,2\n")
    project.write("data/d/t.csv", "a,b\n1,2\n3,4\n")
    assert "changed since" in project.run("map", "inspect", "data/d").err
    project.write("data/d/t.csv", "a,c\n1,2\n")
    assert "add --rebake" in inspect(project)[0]["sample_note"]
    (project.root / "data/d/t.csv").unlink()
    record_set, fields = inspect(project)
    assert "is missing" in record_set["sample_note"]
    assert [field["profile"] for field in fields.values()] == [None, None]


def test_a_manifest_needs_no_project(project, tmp_path, monkeypatch):
    add(project, "t.csv", "a\nx\n")
    shutil.copytree(project.root / "data/d", tmp_path / "alone")
    shutil.copy(project.root / ".biotope/datasets/data/d.jsonld", tmp_path / "alone/m.json")
    refused = project.run("map", "inspect", tmp_path / "alone/m.json", "--json").json["record_sets"][0]
    assert "--allow-outside" in refused["sample_note"]
    monkeypatch.chdir(tmp_path)
    assert '{"a": "x"}' in project.run("map", "inspect", "alone/m.json").out
    assert "record_set: t" in project.run("map", "scaffold", "alone/m.json", "--stdout").out
    project.run("map", "scaffold", "alone/m.json", "-o", "m.yaml")
    assert read_yaml(tmp_path / "m.yaml", "").data["croissant"] == "alone/m.json"
    assert not (tmp_path / ".biotope").exists()
    assert "Did you mean 't'" in project.run("map", "inspect", "alone/m.json", "--record-set", "tt", code=2).err


def test_every_real_manifest_is_inspected_and_scaffolded(project, shared):
    corpus = shared / "corpus/croissant"
    index = json.loads((corpus / "manifests.index.json").read_text())
    project.run("map", "-e", "thing", "-r", "link")
    for name, expected in index.items():
        found = project.run("map", "inspect", corpus / "manifests" / name, "--json").json["record_sets"]
        counts = [counts["top_level_fields"] for counts in expected.get("record_sets", {}).values()]
        assert not counts or sorted(len(each["fields"]) for each in found) == sorted(counts), name
        project.run("map", "scaffold", corpus / "manifests" / name, "-o", "m.yaml", "--force")
        assert read_yaml(project.root / "m.yaml", name).data == {
            "croissant": str(corpus / "manifests" / name),
            "entities": {"thing": {"scan": "row"}},
            "relations": {"link": {"scan": "row"}},
        }
        assert project.read("m.yaml").count("\n# record_set: ") == len(found)
