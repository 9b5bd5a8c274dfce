import pytest

from biotope.core.yamlfile import read_yaml

GENES = """
entities:
  gene:
    record_set: genes
    id: {field: id, transform: as_curie, args: {prefix: g}}
    properties: {length: length, seen: seen}
"""
LINKS = """
entities:
  gene: {scan: row}
  term:
    record_set: links
    schema_term: ontology term
    id: term
relations:
  has:
    record_set: links
    source: {entity: gene, field: gene, transform: as_curie, args: {prefix: g}}
    target: {entity: term, field: term}
    properties: {score: score}
  treats: {deferred: true}
"""


@pytest.fixture
def two(project):
    project.source("genes", {"genes.csv": "id,length,seen\n1,10,2020-01-31\n2,20,\n3,30,\n"}, GENES)
    project.source("links", {"links.csv": "gene,term,score\n3,T1,0.5\n9,T1,1\n9,T2,2\n8,T2,3\n"}, LINKS)
    return project


def preview(project, *arguments, code=0):
    return project.run("map", "preview", "--json", *arguments, code=code).json


def test_the_keys_of_0_8_agree_with_the_build(two):
    found = preview(two, "--rows", "1")
    genes, links = found["mappings"]["genes.mapping.yaml"], found["mappings"]["links.mapping.yaml"]
    assert genes["samples"] == {"nodes": [["g:1", "gene", {"length": 10, "seen": "2020-01-31"}]], "edges": []}
    assert links["samples"]["edges"] == [[None, "g:3", "T1", "has", {"score": 0.5}]]
    assert [links[f"{state}_slots"] for state in ("resolved", "unresolved", "deferred")] == [
        ["entities.term", "relations.has"], ["entities.gene"], ["relations.treats"],
    ]  # fmt: skip
    assert found["global"]["slot_resolution"]["entities.gene"] == ["genes.mapping.yaml"]
    assert found["global"]["slot_unresolved"] == {"entities.gene": ["links.mapping.yaml"]}
    assert found["global"]["schema"]["relations"] == [
        {
            "key": "has", "schema_term": "has", "source_entity_key": "gene", "target_entity_key": "term",
            "properties": {"score": "float"}, "sources": ["links.mapping.yaml"],
        }
    ]  # fmt: skip
    two.build()
    built = read_yaml(two.root / "build/config/schema_config.yaml", "").data
    for entry in (entry for file in (genes, links) for entries in file["schema"].values() for entry in entries):
        assert entry.items() >= built[entry["schema_term"]].items()
    assert two.nodes()["g:1"] == tuple(genes["samples"]["nodes"][0][1:])


def test_ends_are_tried_against_all_nodes_of_all_mappings(two):
    found = preview(two, "mappings/links.mapping.yaml", "--rows", "1")
    (links,) = found["mappings"].values()
    assert links["ends"] == [
        {
            "relation": "has", "sampled": 4, "resolved": 1,
            "source": {"entity": "gene", "resolved": 1, "unresolved_examples": ["g:9", "g:8"], "node_example": "g:1"},
            "target": {"entity": "term", "resolved": 4, "unresolved_examples": [], "node_example": "T1"},
        }
    ]  # fmt: skip
    run = two.run("map", "preview")
    assert "has: 1 of 4 sampled edges resolve" in run.out
    assert "links.mapping.yaml:9: relations.has: has finds no gene for 3 of 4 sampled sources, such as 'g:9'" in run.err


def test_subclasses_alignments_and_references_resolve_as_in_a_build(project):
    project.write("schemas/model.yaml", "classes: {gene: {is_a: feature}}")
    project.source(
        "a", {"t.csv": "id,code\nG1,x\n"}, "entities: {gene: {record_set: t, id: id, properties: {c: code}}}"
    )
    project.source(
        "b",
        {"t.csv": "id,code,near\nP1,x,P1\nP2,y,G1\nP3,z,P2\nP4,w,\n"},
        "entities: {protein: {record_set: t, id: id, properties: {c: code, near: {entity: feature, field: near}}}}",
    )
    project.write(
        "alignment.yaml",
        "equivalences:\n"
        "- {a: {mapping: a, node_type: gene}, b: {mapping: b, node_type: protein}, join_on: {a: c, b: c}}",
    )
    file = preview(project, "b")["mappings"]["b.mapping.yaml"]
    assert [(ends["sampled"], ends["target"]["unresolved_examples"]) for ends in file["ends"]] == [(3, ["P2"])]
    assert file["samples"]["edges"][0] == [None, "P1", "P1", "protein_near", {}]
    project.build()
    assert project.metrics()["by_relationship"] == {"protein_near": 1}


def test_it_finds_what_check_finds_and_still_shows_the_rest(two):
    two.write("mappings/links.mapping.yaml", two.read("mappings/links.mapping.yaml").replace("e: score", "e: scor"))
    two.write("mappings/broken.yaml", "entities: [")
    two.write("schemas/x_priorities.properties", "Gene = genes")
    two.write("schemas/genes_keys.properties", "Gen.key = length")
    found = preview(two, code=1)
    findings = [*found["global"]["findings"], *(f for file in found["mappings"].values() for f in file["findings"])]
    assert sorted(findings, key=str) == sorted(two.run("check", "--json", code=1).json["findings"], key=str)
    assert len(found["mappings"]["links.mapping.yaml"]["samples"]["nodes"]) == 3
    assert "faulty" in two.run("map", "preview", code=1).out
    assert "errors in mappings/broken.yaml, mappings/links" in two.run("map", "preview", "genes").err


def test_a_fault_that_only_the_data_shows_is_found(two):
    two.write(
        "mappings/links.mapping.yaml",
        two.read("mappings/links.mapping.yaml").replace("id: term", "id: {expr: 'term::INT'}"),
    )
    assert "TRY_CAST" in two.run("map", "preview", code=1).err


def test_without_data_there_is_still_a_schema(two):
    (two.root / "data/genes/genes.csv").unlink()
    found = preview(two, code=1)
    assert found["global"]["schema"]["entities"][0]["properties"] == {"length": "int", "seen": "str"}


def test_a_large_table_of_edges_is_read_in_part_unless_that_gives_nothing(project, monkeypatch):
    monkeypatch.setattr("biotope.authoring.preview.LARGE", 0)
    monkeypatch.setattr("biotope.authoring.preview.FIRST_ROWS", 2)
    ends = "source: {entity: n, field: a}, target: {entity: n, field: a}"
    files = {"n.csv": "a\nw\nx\ny\nz\n", "e.csv": "a\nz\ny\nx\nw\n", "f.csv": "a\nz\ny\nx\nw\n"}
    project.source(
        "d",
        files,
        f"entities: {{n: {{record_set: n, id: a}}}}\n"
        f"relations: {{e: {{record_set: e, {ends}}}, f: {{record_set: f, where: a = 'w', {ends}}}}}",
    )
    found = preview(project)["mappings"]["d.mapping.yaml"]
    assert [(ends["sampled"], ends["resolved"]) for ends in found["ends"]] == [(2, 2), (1, 1)]


def test_a_draft_is_previewed_and_the_project_is_left_as_it_is(two):
    def state():
        return {path: path.stat().st_mtime_ns for path in two.root.rglob("*")}

    two.build()
    two.write("draft.yaml", two.read("mappings/genes.mapping.yaml").replace("prefix: g", "prefix: new"))
    before = state()
    assert "(gene new:1)" in two.run("map", "preview", "draft.yaml").out
    assert state() == before
