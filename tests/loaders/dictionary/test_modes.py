"""Create, overwrite and append; staging now and finalising later; split tables."""

import json

import pytest

PATIENTS = "SELECT * EXCLUDE (dx_ingested_at) FROM patient"


@pytest.fixture
def loaded(clinic):
    clinic.load()
    clinic.write("more/patient.csv", clinic.patients + "p4,2000,1,70,asthma,2\n")
    clinic.write("more/visit.csv", "patient,seen\np3,2025\np4,2025\n")
    return clinic


def test_create_refuses_tables_that_exist(loaded):
    assert "'patient' exists already. Pass --mode overwrite" in loaded.load(code=1).err


def test_overwrite_replaces_tables_and_drops_those_that_went(loaded):
    loaded.write("one.csv", "entity,name,type,primary_key_type\npatient,k,integer,global\n")
    loaded.write("one/patient.csv", "k\n5\n")
    assert "no longer has the entity 'visit'" in loaded.run("one", "--dictionary", "one.csv", "--mode", "overwrite").err
    assert loaded.tables() == ["dx_codings", "patient"]
    assert loaded.sql(PATIENTS) == [(5,)]
    assert loaded.sql("FROM dx_codings") == []


def test_append_needs_no_dictionary_and_only_the_files_that_change(loaded):
    entities = loaded.run("more", "--mode", "append", "--json").json["entities"]
    assert [(entity["rows"], entity["total"]) for entity in entities] == [(0, 2), (1, 4), (2, 5)]
    assert loaded.column("SELECT diagnoses_ancestors FROM patient")[-1] == ["asthma", "lung"]
    assert "'p4' is loaded already" in loaded.run("more", "--mode", "append", code=1).err
    assert loaded.sql("SELECT count(*) FROM visit") == [(5,)]


def test_append_adds_codes_but_changes_none(loaded):
    loaded.write("new.csv", "coding_name,code,meaning,parent_code\ndisease,flu,Flu,lung\n")
    loaded.run("--mode", "append", "--codings", "new.csv")
    loaded.edit("more/patient.csv", "asthma", "flu|gout")
    loaded.run("more", "--mode", "append")
    assert loaded.column("SELECT diagnoses_ancestors FROM patient")[-1] == ["flu", "gout", "lung"]
    loaded.edit("new.csv", "Flu,lung", "Flu,gout")
    assert "another meaning or parent" in loaded.run("--mode", "append", "--codings", "new.csv", code=1).err


@pytest.mark.parametrize(("old", "new"), [("born,date", "born,string"), ("answer,yes", "answer,no")])
def test_append_refuses_changed_fields(loaded, old, new):
    loaded.edit("dictionary.csv", old, new)
    assert "the stored 'patient' differ in" in loaded.load("--mode", "append", folder="more", code=1).err


def test_a_mode_for_each_entity(loaded):
    loaded.write("modes.json", json.dumps({"Visit": "overwrite"}))
    loaded.run("more", "--mode", "append", "--mode-config", "modes.json")
    assert loaded.column("SELECT patient FROM visit") == ["p3", "p4"]
    assert len(loaded.sql(PATIENTS)) == 4
    assert "Did you mean 'visit'?" in loaded.load("--mode-config", '{"visits": "append"}', code=1).err


def test_overwriting_a_parent_leaves_no_orphans(loaded):
    loaded.write("h/hospital.csv", "hospital_id,name\n1,North\n")
    run = loaded.run("h", "--mode", "append", "--mode-config", '{"hospital": "overwrite"}', code=1)
    assert "1 loaded row of 'patient' would lose the hospital" in run.err


def test_the_manifest_remembers_the_database(clinic):
    clinic.load("--database", "my tables/é.duckdb")
    clinic.write("more/hospital.csv", "hospital_id,name\n3,West\n")
    clinic.run("more", "--mode", "append")
    assert clinic.sql("SELECT count(*) FROM hospital", "my tables/é.duckdb") == [(3,)]


def test_datasets_share_a_database_but_no_table(loaded):
    other = ["--name", "other", "--database", "data/clinic.duckdb"]
    assert "belongs to the dataset 'clinic'" in loaded.load(*other, "--mode", "overwrite", code=1).err
    assert loaded.one_field("integer", ["1"], *other) == [1]
    assert loaded.sql("SELECT count(*) FROM dx_codings") == [(7,)]


@pytest.mark.parametrize("width", [400, 3])
def test_staging_in_any_order_gives_the_tables_of_one_run(clinic, width):
    clinic.load("--name", "whole")
    lines = clinic.read("first/patient.data.csv").splitlines(keepends=True)
    clinic.write("a/visit.csv", clinic.read("first/visit.csv"))
    clinic.write("a/patient.csv", "".join(lines[:2]))
    clinic.write("b/patient.csv", "".join([lines[0], *lines[2:]]))
    clinic.write("b/hospital.csv", clinic.read("first/hospital.csv"))

    clinic.load("--stage-only", "--max-columns", width, folder="a")
    assert clinic.column("SELECT patient_id FROM patient_staging") == ["p1"]
    assert "visit" not in clinic.tables()
    assert not (clinic.root / ".biotope/datasets/clinic.jsonld").exists()
    assert "no rows are staged for the entity 'hospital'" in clinic.run("--finalize", code=1).err
    assert "'p1' is staged already" in clinic.run("a", "--stage-only", code=1).err
    clinic.run("b", "--stage-only")
    clinic.run("--finalize")

    assert clinic.tables() == ["dx_codings", "hospital", "patient", "visit"]
    for query in (PATIENTS, "SELECT patient, seen FROM visit"):
        assert clinic.sql(query) == clinic.sql(query, "data/whole.duckdb")


def test_references_are_checked_on_finalising_and_staged_rows_can_be_discarded(loaded):
    (loaded.root / "more/patient.csv").unlink()
    loaded.run("more", "--mode", "append", "--stage-only")
    assert "--finalize or --discard-staged" in loaded.run("more", "--mode", "append", code=1).err
    loaded.run("--finalize", code=1)
    assert [row["patient"] for row in loaded.bad_rows()["visit"]] == ["p4"]
    loaded.run("--discard-staged")
    assert loaded.tables() == ["dx_codings", "hospital", "patient", "visit"]
    assert loaded.sql("SELECT count(*) FROM visit") == [(3,)]


def test_the_decimal_mark_of_the_files_does_not_apply_to_staged_rows(clinic):
    clinic.edit("first/patient.data.csv", "61.5", '"61,125"')
    clinic.load("--stage-only", "--decimal-mark", ",")
    clinic.run("--finalize", "--decimal-mark", ",")
    assert clinic.column("SELECT weight FROM patient") == [61.125, -1, None]


def test_skip_ingestion_describes_and_loads_nothing(clinic):
    assert "no tables of this dataset yet" in clinic.load("--skip-ingestion").err
    assert not (clinic.root / "data").exists()
    clinic.load()
    before = clinic.sql("FROM patient")
    clinic.edit("dictionary.csv", "Date of birth", "Birthday")
    clinic.write("first/patient.data.csv", "not even a table")
    clinic.load("--skip-ingestion")
    assert "Birthday" in clinic.read(".biotope/datasets/clinic.jsonld")
    assert clinic.sql("FROM patient") == before


def test_skip_ingestion_describes_the_tables_of_another_program(clinic):
    (clinic.root / "data").mkdir()
    clinic.sql("""
        CREATE TABLE hospital AS SELECT 1 AS Hospital_ID, 'North' AS name, 7 AS extra;
        CREATE TABLE visit AS SELECT 'p1' AS patient, 'yesterday' AS seen;
        CREATE TABLE patient AS SELECT 'p1' AS patient_id, DATE '1980-01-01' AS born, 0 AS sex, 61.5 AS weight,
            ['gout'] AS diagnoses, 1 AS hospital""")
    errors = clinic.load("--skip-ingestion", code=1).err
    assert "seen (stored as VARCHAR, but declared as TIMESTAMP)" in errors
    assert "overwrite" not in errors
    clinic.edit("dictionary.csv", "seen,datetime", "seen,string")
    for template in ("Global Defaults", "Custom"):
        clinic.load("--skip-ingestion", "--scaffold", "--dashboard-template", template)
    assert "Date of birth" in clinic.read("dashboards/clinic.html")
    clinic.project.build("--orphans", "fail")
    assert clinic.project.nodes()["patient:p1"][1]["weight"] == 61.5
    assert clinic.sql("FROM hospital") == [(1, "North", 7)]


@pytest.mark.parametrize("width", [2, 4])
def test_split_tables_read_as_one_and_keep_their_shape_on_append(loaded, width):
    whole = loaded.sql(PATIENTS)
    loaded.load("--mode", "overwrite", "--max-columns", width)
    tables = loaded.tables()
    assert {"patient-1", "patient-2", "patient-3"} <= set(tables)
    assert all(len(loaded.sql(f'DESCRIBE "{table}"')) <= width for table in tables if table != "dx_codings")
    assert loaded.column('SELECT patient_id FROM "patient-3"') == ["p1", "p2", "p3"]
    assert loaded.sql(PATIENTS) == whole

    loaded.run("more", "--mode", "append")
    assert loaded.tables() == tables
    assert loaded.sql("SELECT patient, year(seen) FROM visit")[2:] == [("p2", 2024), ("p3", 2025), ("p4", 2025)]

    loaded.load("--mode", "overwrite")
    assert loaded.tables() == ["dx_codings", "hospital", "patient", "visit"]
