"""Later deliveries: upserts, added fields, the ledger, and the origin of each row."""

import hashlib
import json
import random
import re

import pytest


@pytest.mark.parametrize("steps", [[[]], [["--stage-only"], ["--finalize"]]])
def test_null_values_hold_for_one_field_and_for_later_deliveries(clinic, steps):
    clinic.write(
        "d.csv",
        "entity,name,type,primary_key_type,null_values\nt,k,integer,global,\nt,age,integer,,0 | n/a\nt,n,integer,,\n",
    )
    clinic.write("a/t.csv", "k,age,n\n0,0,0\n1, n/a ,1\n2,00,2\n")
    clinic.write("b/t.csv", "k,age,n\n3,0.0,0\n")
    clinic.run("a", "--dictionary", "d.csv", *steps[0])
    for step in steps[1:]:
        clinic.run(*step)
    clinic.run("b", "--mode", "append")
    assert clinic.sql("SELECT k, age, n FROM t") == [(0, None, 0), (1, None, 1), (2, 0, 2), (3, None, 0)]


def test_null_values_that_look_like_a_list_are_warned_of(clinic):
    clinic.write("d.csv", 'entity,name,type,primary_key_type,null_values\nt,k,integer,global,"NA, -9"\n')
    assert (
        "d.csv:2: null_values has the one text 'NA, -9'" in clinic.run("--dictionary", "d.csv", "--skip-ingestion").err
    )


PATIENTS = "SELECT patient_id, weight, diagnoses_ancestors FROM patient"
COUNTS = ("added", "changed", "equal", "total")


def counts(run, entity):
    return next(tuple(map(each.get, COUNTS)) for each in run.json["entities"] if each["name"] == entity)


@pytest.fixture
def june(clinic):
    """A second delivery, in which p4 is new, p2 is as it was, and p1 has another weight and other diagnoses."""
    clinic.write(
        "june/patient.csv", clinic.patients + "p4,,,NaN,,1\np2,1975-01-01,1,-1.0,,2\np1,1980-02-29,0,62,copd,1\n"
    )
    return clinic


@pytest.mark.parametrize("width", [400, 3])
def test_an_upsert_replaces_rows_by_key_and_counts_them(june, width):
    june.load("--max-columns", width)
    assert counts(june.run("june", "--mode", "upsert", "--json"), "patient") == (1, 1, 1, 4)
    rows = june.sql(PATIENTS)
    assert [row[0] for row in rows] == ["p2", "p3", "p4", "p1"]
    assert (rows[1], rows[3]) == (("p3", None, ["copd", "lung"]), ("p1", 62, ["copd", "lung"]))

    again = june.run("june", "--mode", "upsert")
    assert re.search(r"patient +upsert +0 +0 +3 +4", again.out)
    assert "loaded the same content before, from june/patient.csv" in again.err


@pytest.mark.parametrize("validate", [[], ["--no-validate"]])
def test_rows_that_no_key_identifies_are_refused_and_nothing_changes(june, validate):
    june.load()
    before = june.sql("FROM patient"), june.sql("FROM _biotope.deliveries")
    june.write("june/patient.csv", june.read("june/patient.csv") + "p4,,,,,\n,,,1,,\n")
    june.write("june/visit.csv", "patient,seen\np1,2025\n")
    errors = june.run("june", "--mode", "upsert", *validate, code=1).err
    assert "june/patient.csv:5: patient_id: 'p4' is in an earlier row too" in errors
    assert "june/visit.csv:2: 'visit' has no primary key to upsert by" in errors
    assert {entity: len(rows) for entity, rows in june.bad_rows().items()} == {"patient": 2, "visit": 1}
    assert (june.sql("FROM patient"), june.sql("FROM _biotope.deliveries")) == before


def test_a_changed_type_and_a_new_key_are_refused_at_their_lines(june):
    june.load()
    june.edit("dictionary.csv", "born,date", "born,string")
    june.write("dictionary.csv", june.read("dictionary.csv") + "visit,k,integer,local,,,,,,,\n")
    errors = june.load("--mode", "upsert", folder="june", code=1).err
    assert re.search(r"dictionary.csv:5: .* born \(stored as DATE, but declared as VARCHAR\)", errors)
    assert re.search(r"dictionary.csv:12: .* k \(a key that is not stored\)", errors)


@pytest.mark.parametrize(("first", "later"), [(400, 400), (3, 3), (8, 8), (3, 400)])
def test_added_fields_are_null_in_older_rows(june, first, later):
    june.load("--max-columns", first)
    added = "patient,cause,string,,disease,,,,,,\nvisit,ward,integer,,,,,hospital:hospital_id,one_to_one,,\n"
    june.write("dictionary.csv", june.read("dictionary.csv") + added + "hospital,beds,integer,,,,,,,,\n")
    june.write("june/patient.csv", june.patients.replace("\n", ",cause\n") + "p1,,,,,,copd\np2,1975,1,-1,,2,\n")
    june.write("june/visit.csv", "patient,seen,ward\np3,2025,2\n")
    modes = ["--mode", "upsert", "--mode-config", '{"visit": "append"}']
    run = june.load(*modes, "--max-columns", later, "--json", folder="june")
    assert counts(run, "patient") == (0, 1, 1, 3)
    assert june.sql("SELECT patient_id, sex, cause_ancestors FROM patient") == [
        ("p2", 1, None),
        ("p3", None, None),
        ("p1", None, ["copd", "lung"]),
    ]
    assert june.sql("SELECT patient, ward FROM visit")[2:] == [("p2", None), ("p3", 2)]
    assert june.column("SELECT beds FROM hospital") == [None, None]
    assert "hospital/beds" in june.read(".biotope/datasets/clinic.jsonld")
    june.run("june", *modes[:2], "--mode-config", '{"visit": "overwrite"}')


def test_an_upsert_may_move_a_one_to_one_link_but_not_share_it(clinic):
    clinic.edit("dictionary.csv", "hospital:hospital_id,many_to_one", "hospital:hospital_id,one_to_one")
    clinic.load()
    clinic.write("b/patient.csv", clinic.patients + "p1,,,,,2\n")
    assert "'2' is loaded already" in clinic.run("b", "--mode", "upsert", code=1).err
    clinic.write("b/patient.csv", clinic.patients + "p1,,,,,2\np2,,,,,1\n")
    clinic.run("b", "--mode", "upsert")


def test_the_ledger_lists_each_file_with_its_checksum_and_job(june):
    june.load()
    june.write("july/patient.csv", june.patients + "p3,,,1,,\n")
    for folder in ("june", "july"):
        june.run(folder, "--mode", "upsert", "--stage-only")
    staging_job = june.job.name
    june.run("--finalize")
    june.write("again/visit.csv", june.read("first/visit.csv"))
    assert "this adds its 3 rows again" in june.run("again", "--mode", "append").err
    assert "same content" not in june.run("again", "--mode", "append", "--mode-config", '{"visit": "overwrite"}').err

    ledger = june.run("--deliveries", "--json").json["deliveries"]
    assert [(each["file"], each["state"], each["added"], each["changed"], each["equal"]) for each in ledger] == [
        ("first/hospital.csv", "loaded", 2, 0, 0),
        ("first/patient.data.csv", "loaded", 3, 0, 0),
        ("first/visit.csv", "replaced", 3, 0, 0),
        ("june/patient.csv", "loaded", 1, 1, 1),
        ("july/patient.csv", "loaded", 0, 1, 0),
        ("again/visit.csv", "replaced", 3, 0, 0),
        ("again/visit.csv", "loaded", 3, 0, 0),
    ]
    checksum = hashlib.sha256(june.read("july/patient.csv").encode()).hexdigest()
    assert (ledger[4]["job"], ledger[4]["sha256"]) == (staging_job, checksum)
    assert checksum[:12] in june.run("--deliveries").out


def origins(clinic, label):
    """The file and row of each node of a label, as the stored graph has them."""
    clinic.project.build()
    (claims,) = (c for c in json.loads(clinic.read("build/graph/graph.json"))["claims"] if c["label"] == label)
    rows = clinic.sql(f"SELECT id, _file, _row FROM 'build/graph/{claims['table']}'")
    return {node: (claims["files"][file], row) for node, file, row in rows}


def test_every_row_is_traced_to_the_file_that_last_changed_it(clinic):
    clinic.write("d.csv", "entity,name,type,primary_key_type\nt,k,integer,global\nt,v,integer,\nt,w,integer,\n")
    chance, values, expected = random.Random(1), {}, {}
    for month, size in enumerate([20, 0, 25, 5, 30, 30]):
        rows = [(key, chance.randrange(2)) for key in chance.sample(range(40), size)]
        clinic.write(f"m{month}/t.csv", "k,v,w\n" + "".join(f"{key},0,{value}\n" for key, value in rows))
        clinic.run(f"m{month}", "--dictionary", "d.csv", "--mode", "upsert", "--scaffold", "--max-columns", 2)
        for number, (key, value) in enumerate(rows, 1):
            if values.get(key) != value:
                values[key], expected[f"t:{key}"] = value, (f"m{month}/t.csv", number)
    assert dict(clinic.sql("SELECT k, w FROM t")) == values
    assert origins(clinic, "t") == expected


def test_rows_without_a_key_keep_their_ids_and_are_traced_until_another_program_removes_one(clinic):
    clinic.load("--scaffold")
    clinic.write("more/visit.csv", "patient,seen\nnobody,2025\n")
    clinic.run("more", "--mode", "append", "--no-validate")
    assert origins(clinic, "visit") == {
        **{f"visit:{row}": ("first/visit.csv", row) for row in (1, 2, 3)},
        "visit:4": ("more/visit.csv", 1),
    }
    assert "more/visit.csv row 1" in clinic.project.run("explain", "visit:4").out
    assert ",more/visit.csv,1" in clinic.read("build/reports/orphans.csv")
    assert "visit:2" in clinic.project.run("map", "preview").out

    clinic.sql("DELETE FROM visit WHERE patient = 'p1'")
    in_database = {f"visit:{row}": ("data/clinic.duckdb", row) for row in (1, 2)}
    assert origins(clinic, "visit") == in_database
    clinic.run("more", "--mode", "append", "--no-validate")
    assert origins(clinic, "visit") == in_database | {"visit:3": ("more/visit.csv", 1)}
