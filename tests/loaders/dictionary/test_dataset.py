"""The manifest of a loaded dataset, its scaffold, and the graph that they build."""

import json

import pytest

MANIFEST, MAPPING = ".biotope/datasets/clinic.jsonld", "mappings/clinic.mapping.yaml"


def test_the_manifest_has_titles_units_codings_keys_and_references(clinic):
    import mlcroissant

    clinic.write("entities.csv", "entity,entity_title\npatient,People\n")
    clinic.load("--entities", "entities.csv", "--schema", "trial-2")
    dataset = json.loads(clinic.read(MANIFEST))
    patient = next(found for found in dataset["recordSet"] if found["name"] == "patient")
    fields = {field["name"]: field for field in patient["field"]}
    assert dataset["biotope:schemaTag"] == "trial-2"
    assert (patient["biotope:title"], patient["key"]) == ("People", {"@id": "patient/patient_id"})
    assert [fields["weight"][f"biotope:{key}"] for key in ("title", "units", "coding")] == ["Weight", "kg", "answer"]
    assert fields["hospital"]["references"] == {"field": {"@id": "hospital/hospital_id"}}
    read = mlcroissant.Dataset(clinic.root / MANIFEST).metadata
    assert [found.name for found in read.record_sets] == ["hospital", "patient", "visit", "dx_codings"]


def test_a_licence_added_to_the_manifest_stays(clinic):
    clinic.load()
    clinic.write(MANIFEST, json.dumps(json.loads(clinic.read(MANIFEST)) | {"license": "CC0-1.0"}))
    clinic.load("--mode", "overwrite")
    assert json.loads(clinic.read(MANIFEST))["license"] == "CC0-1.0"


@pytest.mark.parametrize("width", [400, 3])
def test_the_scaffold_builds_a_node_for_each_row_and_an_edge_for_each_reference(clinic, width):
    clinic.load("--scaffold", "--max-columns", width)
    assert "warning" not in clinic.project.build("--orphans", "fail").err
    nodes = clinic.project.nodes()
    assert nodes["patient:p1"] == (
        "patient",
        {
            "patient_id": "p1",
            "born": "1980-02-29",
            "sex": 0,
            "weight": 61.5,
            "diagnoses": ["gout", "asthma"],
            "diagnoses_ancestors": ["asthma", "gout", "lung"],
        },
    )
    assert len(nodes) == 8
    assert [edge[:3] for edge in clinic.project.edges()] == [
        ("patient:p1", "patient_hospital", "hospital:1"),
        ("patient:p2", "patient_hospital", "hospital:2"),
        ("visit:1", "visit_patient", "patient:p1"),  # two equal rows without a key stay two
        ("visit:2", "visit_patient", "patient:p1"),
        ("visit:3", "visit_patient", "patient:p2"),
    ]


def test_a_build_sees_appended_rows_and_an_edited_mapping_is_kept(clinic):
    clinic.load("--scaffold")
    clinic.project.build()
    clinic.edit(MAPPING, "patient_hospital", "treated_at")
    clinic.write("more/patient.csv", clinic.patients + "p4,,,,,1\n")
    assert "kept as it is" in clinic.run("more", "--mode", "append", "--scaffold").err
    clinic.project.build()
    assert ("patient:p4", "treated_at", "hospital:1", {}) in clinic.project.edges()


def test_keys_that_differ_stay_different_nodes(clinic):
    keys = ["a", "A", "a:b", "t:a", "x:a", "a b", "a_b"]
    clinic.write("one.csv", "entity,name,type,primary_key_type\nT,ID,string,global\nT,label,string,\n")
    clinic.write("one/t.csv", "id,label\n" + "".join(f"{key},x\n" for key in keys))
    clinic.run("one", "--dictionary", "one.csv", "--scaffold")
    clinic.project.build()
    assert sorted(properties["t_id"] for _, properties in clinic.project.nodes().values()) == sorted(keys)


def test_the_commands_for_mappings_read_the_manifest(clinic):
    clinic.load("--scaffold")
    assert "diagnoses_ancestors" in clinic.project.run("map", "inspect", MANIFEST).out
    assert clinic.project.run("check").err == ""
