"""What reads a graph, on one that has labels from a column, a symmetric relation, prefixes and curation at once."""

import pytest
from serving import serving

FILES = {
    "things.csv": "id,kind,name\nZ:1,Protein,one\nZ:2,Gene,two\nZ:3,Protein,three\nZ:4,Gene,\n",
    "diseases.csv": "id,name\nD:1,flu\nD:2,cold\n",
    "pairs.csv": "a,how,b\nZ:1,binds,Z:2\nZ:3,binds,Z:3\n",
    "causes.csv": "thing,disease\nZ:1,D:1\nZ:2,D:2\nZ:2,D:9\nZ:8,D:2\n",
}
MAPPING = """
lookups:
  verb: {values: {binds: binds}}
entities:
  thing: {record_set: things, id: id, label: kind, properties: [name]}
  disease: {record_set: diseases, id: id, other_fields: true}
relations:
  pair:
    record_set: pairs
    label: {field: how, lookup: verb}
    symmetric: true
    source: {entity: thing, field: a}
    target: {entity: thing, field: b}
  near:
    record_set: causes
    symmetric: true
    source: {entity: thing, field: thing}
    target: {entity: disease, field: disease}
"""
OTHER = """
relations:
  near: {record_set: t, source: {entity: disease, field: disease}, target: {entity: thing, field: thing}}
"""


@pytest.fixture
def lab(project):
    project.source("lab", FILES, MAPPING)
    project.source("other", {"t.csv": "disease,thing\nD:1,Y:1\n"}, OTHER)
    project.write("schemas/prefixes.yaml", "- {prefix: Z, prefix_synonyms: [Y]}")
    project.write("schemas/curation.yaml", "- {drop: [Z:2, near, D:2], reason: retracted}")
    return project


def test_view_and_explain_follow_symmetry_prefixes_and_labels_from_a_column(lab):
    lab.write("schemas/derived.yaml", "spelled: {sql: \"SELECT 'y:1' AS source, 'Y:2' AS target\"}")
    lab.build()
    assert ("Z:1", "spelled", "Z:2", {}) in lab.edges()
    summary = lab.run("view", "--json").json
    orphans = [
        (each["end"], each["entity"], each["examples"], each["causes"][0]["kinds"]) for each in summary["orphans"]
    ]
    assert orphans == [("source", "thing", ["Z:8"], ["absent"]), ("target", "disease", ["D:9"], ["absent"])]
    (overlap,) = (each["sets"] for each in summary["overlaps"] if each["label"] == "near")
    assert overlap == [{"sources": ["lab", "other"], "count": 1}]

    node = lab.run("explain", "y:1", "--json").json
    assert node["id"] == "Z:1"
    assert lab.run("explain", "Y:1", "near", "D:1", "--json").json["edges"][0]["record_count"] == 2
    assert "drops it: retracted" in lab.run("explain", "Z:2", "near", "D:2", code=1).err
    assert "gave the label binds" in lab.run("explain", "Z:1", "pair", "Z:2", code=1).err
    with serving(lab.root / "build") as client:
        assert client.ask("node", id="y:1") == node
        assert client.ask("edge", source="Y:1", label="binds", target="Y:2")["count"] == 1
        assert client.ask("neighbours", id="Z:3")["total"] == 1
        assert len(client.ask("neighbours.csv", {"ids": ["Z:3"]}).splitlines()) == 2


def test_preview_counts_a_lookup_once_for_all_labels_of_a_column(lab):
    (use,) = lab.run("map", "preview", "lab", "--json").json["mappings"]["lab.mapping.yaml"]["lookups"]
    assert (use["selector"], use["hits"]) == ("relations.pair.label", 2)


def test_properties_may_have_the_names_of_columns_that_view_computes(project):
    mapping = """
        entities:
          gene: {record_set: t, id: a}
        relations:
          near: {record_set: t, source: {entity: gene, field: a}, target: {entity: gene, field: b}, other_fields: true}
        """
    project.source("lab", {"t.csv": "a,b,slot,edges,swapped\ng1,g8,1,1,1\ng1,g9,2,2,2\n"}, mapping)
    project.build()
    assert [group["edges"] for group in project.run("view", "--json").json["orphans"]] == [2]


def test_a_failed_expectation_names_the_right_row_of_a_label_from_a_column(lab):
    lab.write("schemas/expect.yaml", "- {filled: gene.name, min: 100%}")
    assert "'Z:4' (data/lab/things.csv row 4)" in lab.build(code=1).err
