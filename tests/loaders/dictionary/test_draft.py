"""`load --draft-dictionary`: what it declares, and that the draft loads as it is."""

import csv
import io

import duckdb

DRAFT = ("load", "in", "--name", "d", "--draft-dictionary", "draft.csv")
LOAD = ("load", "in", "--name", "d", "--dictionary", "draft.csv")


def drafted(project):
    return {(row["entity"], row["name"]): row for row in csv.DictReader(io.StringIO(project.read("draft.csv")))}


def sql(query):
    with duckdb.connect("data/d.duckdb") as connection:
        return connection.execute(query).fetchall()


def test_a_draft_with_refused_names_local_notations_and_codings_loads_without_a_flag(project):
    rows = (
        f"{n};{13 + n}.01.2024;{'NA' if n == 1 else '70,5'};{'mf'[n % 2]};{'a|b' if n % 2 else 'a'};00{n};1;2;3"
        for n in range(1, 13)
    )
    project.write("in/patients.csv", "id;START;Weight (kg);sex;tags;zip;a%;a#;年齢\n" + "\n".join(rows))
    project.write("in/order.csv", "patient_id,code,description,rank\n1,7,x,1\n0,7,x,2\n2,8,y,1\n")
    project.write("in/lab results.csv", "patient_id,value\n1,1\n1,2\n77,3\n")
    project.write("in/README.txt", "About\nthese files\n")
    project.run(*DRAFT)
    fields = drafted(project)

    assert not (project.root / "data").exists()
    assert fields["patients", "id"]["primary_key_type"] == "global"
    assert (fields["patients", "Weight_kg"]["null_values"], fields["patients", "zip"]["type"]) == ("NA", "string")
    assert {name: row["referenced_entity_field"] for name, row in fields.items() if row["referenced_entity_field"]} == {
        ("order_", "patient_id"): "patients:id"
    }
    assert "may refer" in fields["lab_results", "patient_id"]["evidence"]
    assert "order_.code,8,y" in project.read("draft.codings.csv")

    project.run(*LOAD)
    assert sql("SELECT CAST(START_ AS VARCHAR), Weight_kg, tags FROM patients LIMIT 2") == [
        ("2024-01-14", None, ["a", "b"]),
        ("2024-01-15", 70.5, ["a"]),
    ]
    assert sql("SELECT patient_id FROM order_") == [(1,), (None,), (2,)]
    assert sql("SELECT code FROM dx_codings WHERE coding_name = 'patients.sex' ORDER BY 1") == [("f",), ("m",)]


def test_a_draft_replaces_no_file_unless_forced_and_loads_nothing(project):
    project.write("in/t.csv", "name,size\nab,1\ncd,1\n")
    project.write("draft.codings.csv", "mine")
    assert "draft.codings.csv: the file exists" in project.run(*DRAFT, code=1).err
    assert project.read("draft.codings.csv") == "mine"

    assert project.run(*DRAFT, "--force", "--json").json["entities"][0]["key"] == "name"
    assert "draft.csv: the file exists" in project.run(*DRAFT, code=1).err
    assert "loads nothing" in project.run(*DRAFT, "--mode", "append", code=2).err
    project.run(*LOAD)


def test_data_without_any_key_gets_a_warning(project):
    project.write("in/t.csv", "name,size\nab,1\nab,1\n")
    assert [finding["code"] for finding in project.run(*DRAFT, "--json").json["findings"]] == ["no_global_key"]
