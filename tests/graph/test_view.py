import shutil

import pytest

from biotope.graph.stats import summary


def words(text):
    return " ".join(text.split())


def causes(project):
    return {
        cause["example"]: (cause["kinds"], cause["match"], cause["edges"])
        for group in project.run("view", "--json").json["orphans"]
        for cause in group["causes"]
    }


def test_the_example(example):
    text = words(example.run("view").out)
    assert text.startswith("example Which genes")
    assert "13 nodes and 7 edges; 0 orphans, 2 conflicts, 1 deferred relation." in text
    assert "drug_treats_disease relation yes no 0 deferred at mappings/clinic.mapping.yaml:" in text
    assert "gene 3 6 ensembl:ENSG00000141510 (3 ids)" in text
    assert "gene 6 nodes clinic + genome + registry" in text
    assert "gene ncbi_id integer 6 86%" in text
    assert example.run("view", "--no-header").out.startswith("13 nodes")


def test_a_build_folder_may_stand_anywhere(example, tmp_path, monkeypatch):
    shutil.move(example.root / "build", tmp_path / "moved")
    assert "Run `biotope build` first" in example.run("view", code=1).err
    monkeypatch.chdir(tmp_path)
    assert example.run("view", "--build-dir", "moved", "--json").json["metrics"]["nodes"] == {"disease": 6, "gene": 7}
    (example.root / "other").mkdir()
    assert "other" in example.run("view", "--build-dir", example.root / "other", code=1).err


def test_a_damaged_graph_is_refused(example):
    example.write("build/graph/nodes/gene.parquet", b"not parquet")
    for arguments in (["view"], ["explain", "registry:R1"], ["query", "FROM gene"]):
        assert "gene.parquet" in example.run(*arguments, code=1).err


def test_each_way_to_misspell_an_id_is_told(linked):
    terms = ["HP:0000001", "HP:0000002", "HP:0000003", "HP:Abc", "HP:77", "HP:9.1"]
    wrong = {
        "HP_0000001": (["prefix"], "HP:0000001"),
        "0000002": (["prefix"], "HP:0000002"),
        "http://purl.org/obo/HP_0000002": (["prefix"], "HP:0000002"),
        "hp:0000001": (["case"], "HP:0000001"),
        "HP:\u00a00000001": (["whitespace"], "HP:0000001"),
        "HP:3": (["padding"], "HP:0000003"),
        "HP:0000003.12": (["version"], "HP:0000003"),
        "HP:77.0": (["decimal"], "HP:77"),
        "HP_ABC.2": (["prefix", "case", "version"], "HP:Abc"),
        "g2": (["class"], None),
        "MP:0000500": (["namespace"], None),
        "HP:0000500": (["absent"], None),
    }
    project = linked(["g1", "g2"], terms, [("g1", term) for term in wrong])
    assert causes(project) == {term: (*cause, 1) for term, cause in wrong.items()}


def test_an_accent_in_its_other_unicode_form_is_told(linked):
    project = linked(["g1"], ["caf\u00e9"], [("g1", "cafe\u0301")])
    assert causes(project) == {"cafe\u0301": (["accents"], "caf\u00e9", 1)}


def test_the_cause_is_counted_and_put_in_words(linked):
    links = [(gene, f"HP_{n}") for gene in ("g1", "g2") for n in range(4)] + [("HP:1", "g1"), ("g1", None)]
    text = words(linked(["g1", "g2"], [f"HP:{n}" for n in range(3)], links).run("view").out)
    assert "has from lab (mappings/lab.mapping.yaml:6): 9 edges whose target is no term" in text
    assert '3 targets would match with prefix `HP:` in place of `HP_` (6 edges; "HP_0" -> "HP:0")' in text
    assert "1 edge would match with source and target swapped" in text
    assert "Dropped for a null or blank id" in text
    assert "has lab 1 mappings/lab.mapping.yaml:6" in text


def test_numbers_that_coincide_between_namespaces_are_no_cause(linked):
    terms = ["OMIM:1", "OMIM:2", "DOID:7"]
    links = [("g", term) for term in ("ORPHA:1", "ORPHA:2", "ORPHA:50", "MP:1", "OMIM:7")]
    assert causes(linked(["g"], terms, links)) == {
        "ORPHA:1": (["namespace"], None, 3),
        "MP:1": (["namespace"], None, 1),
        "OMIM:7": (["absent"], None, 1),
    }
    assert causes(linked(["g"], terms, links[:2])) == {"ORPHA:1": (["prefix"], "OMIM:1", 2)}


def test_a_source_without_nodes_and_the_schema_diff(project):
    project.write(".biotope/project.yaml", "name: t\nrequired_entities: [gene, term]\n")
    project.source(
        "nodes",
        {"t.csv": "id\na\n"},
        """
        entities:
          gene: {record_set: t, id: id}
          term: {record_set: t, id: id, where: "id = 'none'"}
        """,
    )
    project.source(
        "links",
        {"t.csv": "a,b\nx,y\n"},
        "relations: {is_in: {record_set: t, source: {entity: gene, field: a}, target: {entity: term, field: b}}}",
    )
    project.build()
    text = words(project.run("view").out)
    assert "1 source id is in no source of gene nodes, and links maps none itself" in text
    assert "1 target cannot match, as no source gives any term node" in text
    found = {e["label"]: (e["declared"], e["status"]) for e in project.run("view", "--json").json["schema"]}
    assert found == {
        "gene": (True, "built"),
        "term": (True, "empty"),
        "is_in": (False, "empty"),
    }


@pytest.fixture
def rebuilt(linked):
    first = linked(["g1", "g2", "g3"], ["t"], [("g1", "t"), ("g2", "t")])
    assert first.run("view", "--json").json["changes"] is None
    return linked(["g1", {"id": "g2", "name": "y"}, "g4"], ["t"], [("g1", "t"), ("g4", "t"), ("g3", "t")])


def test_what_changed_since_the_previous_build(rebuilt):
    changes = rebuilt.run("view", "--json").json["changes"]
    assert [(e["label"], e["examples"]) for e in changes["nodes"] + changes["edges"]] == [
        ("gene", {"added": ["g4"], "removed": ["g3"], "changed": ["g2"]}),
        ("has", {"added": ["g4 -> t"], "removed": ["g2 -> t"]}),
    ]
    text = words(rebuilt.run("view").out)
    assert "gene 3 3 1 1 1" in text
    assert "Orphans went from 0 to 1." in text

    mapping = rebuilt.read("mappings/lab.mapping.yaml")
    rebuilt.write("mappings/lab.mapping.yaml", mapping.replace("{name: name}", "{title: name}").replace("has:", "got:"))
    rebuilt.build()
    text = words(rebuilt.run("view").out)
    assert "gene 3 3 0 0 3 property added: title property removed: name" in text
    assert "got 0 2 2 0 0 has 2 0 0 2 0" in text
    for again in ([], ["--target", "csv"], ["--force"]):  # none gives another graph
        rebuilt.build(*again)
        assert words(rebuilt.run("view").out) == text


def test_a_large_graph_says_what_was_not_measured(rebuilt, monkeypatch):
    monkeypatch.setattr(summary, "QUICK_ROWS", 1)
    found = rebuilt.run("view", "--json").json
    assert found["skipped"] == ["causes", "structure", "changes"]
    assert (found["structure"], found["orphans"][0]["causes"], found["orphans"][0]["examples"]) == (None, None, ["g3"])
    text = rebuilt.run("view").out
    assert "`biotope view --full` adds the causes of orphans; degrees" in text
    assert "No node or edge changed" not in text
    assert rebuilt.run("view", "--full", "--json").json["skipped"] == []
