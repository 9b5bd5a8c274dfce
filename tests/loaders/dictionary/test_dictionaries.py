"""The arguments, the dictionaries as a model, and the files against it."""

import gzip
import random

import pytest


def test_all_wrong_arguments_come_together(clinic):
    wrong = ["--dictionary", "none.csv", "--max-columns", 1, "--mode", "merge", "--mode-config", '{"visit": "apend"}']
    run = clinic.project.run(
        "load", "nowhere", "--name", "../x", "--engine", "sparc", "--encoding", "utf-9", *wrong, code=2
    )
    log = (clinic.job / "logs/data_loader.log").read_text()
    for words in (
        "nowhere",
        "--name",
        "none.csv",
        "from 2 to 400",
        "'merge'",
        "'sparc'",
        "'utf-9'",
        "Did you mean 'append'?",
    ):
        assert words in run.err
        assert words in log


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["first"], "--dictionary is missing"),
        (["first", "--mode", "append"], "--dictionary is missing"),
        (["--dictionary", "dictionary.csv"], "DATA_DIR"),
        (["first", "--finalize"], "reads no data files"),
        (["first", "--stage-only", "--skip-ingestion"], "cannot be combined"),
        (["first", "--mode-config", "codings.csv"], "codings.csv:1: not valid JSON"),
        (["first", "--database", "postgresql://me:secret@127.0.0.1/x"], "not a URL"),
    ],
)
def test_wrong_usage(clinic, arguments, words):
    run = clinic.run(*arguments, code=2)
    assert words in run.err
    assert "secret" not in run.text + (clinic.job / "logs/data_loader.log").read_text()


def test_all_errors_of_the_model_come_together_with_their_lines(clinic):
    clinic.write(
        "dictionary.csv",
        """
        entity,name,type,primary_key_type,coding_name,is_sparse_coding,is_multi_select,referenced_entity_field,relationship
        patient,id,string,global,,,,,
        patient,Select,string,,,,,,
        patient,current_age,integer,,,,,,
        patient,ID,string,,,,,,
        patient,2nd,string,,,,,,
        patient,age,intger,,,,,,
        patient,sex,integer,,gender,,,,
        patient,other,string,local,,,,,
        patient,pain,integer,,,yes,,,
        order,id,string,global,,,,,
        order,a,string,,,,,patiant:id,
        order,b,string,,,,,patient:idd,
        order,c,integer,,,,,patient:id,
        order,d,integer,,,,,patient:sex,
        order,e,string,,,,,patient:id,one_to_many
        order,f,string,,,,yes,patient:id,
        order,g,string,,,maybe,,,
        order,dx_ingested_at,string,,,,,,
        """,
    )
    errors = clinic.load(code=1).err.splitlines()
    expected = [
        (3, "'Select' is a reserved word"),
        (4, "'current_'"),
        (5, "declared twice, first on line 2"),
        (6, "must start with a letter"),
        (7, "Did you mean 'integer'?"),
        (8, "'gender', of 1 field, has no codes"),
        (9, "second primary key"),
        (10, "no coding_name"),
        (11, "'order' is a reserved word"),
        (11, "a dataset has one"),
        (12, "Did you mean 'patient'?"),
        (13, "Did you mean 'id'?"),
        (14, "Make them equal"),
        (15, "must point at the primary key"),
        (16, "relationship cannot be"),
        (17, "holds one value"),
        (18, "is_sparse_coding cannot be 'maybe'"),
        (19, "taken by the loader"),
    ]
    for line, words in expected:
        assert any(f"dictionary.csv:{line}: " in error and words in error for error in errors), (line, words)
    assert len(errors) == len(expected)


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        (
            "dictionary.csv",
            ",type,",
            ",typ,",
            "dictionary.csv:1: the data dictionary has no column 'type'. Rename 'typ'",
        ),
        ("dictionary.csv", "global", "local", "no field is the global key"),
        ("dictionary.csv", "patient,born", "patient,diagnoses_ancestors", "needs the name 'diagnoses_ancestors'"),
        ("dictionary.csv", "visit,", "patient_staging,", "is staged under the name"),
        ("codings.csv", "sex,1,", "sex,0,", "codings.csv:3: the code '0' is in 'sex' twice"),
        ("codings.csv", "sex,1,", "sex,00,", "codings.csv:3: the code '00' of 'sex' is the same integer as '0'"),
        ("codings.csv", "answer,-1", "answer,none", "codings.csv:4: the code 'none' of 'answer' is not a number"),
        ("codings.csv", "COPD,lung", "COPD,lungs", "codings.csv:7: the parent_code 'lungs'"),
        ("codings.csv", "Lung disease,", "Lung disease,copd", "its own ancestor"),
        ("codings.csv", "meaning", "label", "has no column 'meaning'"),
        ("first/hospital.csv", "1,North", "1,North,East", "first/hospital.csv:2: the row has 3 cells"),
    ],
)
def test_one_mistake_gives_one_error(clinic, file, old, new, words):
    clinic.edit(file, old, new)
    (error,) = clinic.load(code=1).err.splitlines()
    assert words in error
    assert not (clinic.root / "data").exists()


def test_a_dictionary_without_rows(clinic):
    clinic.write("dictionary.csv", "entity,name,type,primary_key_type\n")
    assert "declares no field" in clinic.load(code=1).err


def test_a_hierarchy_has_a_limit_on_its_depth(clinic):
    chain = "".join(f"disease,d{n},,d{n + 1}\n" for n in range(3000)) + "disease,d3000,,\n"
    clinic.write("codings.csv", clinic.read("codings.csv") + chain)
    assert "limit of 100 levels" in clinic.load(code=1).err


def test_the_entity_dictionary_is_held_against_the_data_dictionary(clinic):
    clinic.write("entities.csv", "entity,entity_title\npatient,Patient\npatient,Again\nvisits,Visit\n")
    err = clinic.load("--entities", "entities.csv", code=1).err
    assert "entities.csv:3: the entity 'patient' is described twice" in err
    assert "entities.csv:4: the entity 'visits' is not in the data dictionary. Did you mean 'visit'?" in err


def test_reserved_names_can_be_allowed(clinic):
    clinic.edit("dictionary.csv", "visit,seen", "visit,start")
    clinic.edit("first/visit.csv", "seen", "start")
    assert "--allow-reserved-names" in clinic.load(code=1).err
    clinic.load("--allow-reserved-names")
    assert clinic.sql('SELECT count("start") FROM visit') == [(3,)]


def test_a_misspelt_optional_column_is_pointed_out(clinic):
    clinic.edit("dictionary.csv", ",units", ",unit")
    assert "'unit' has no effect. Did you mean 'units'?" in clinic.load().err


def test_all_errors_of_files_and_columns_come_together(clinic):
    (clinic.root / "first/visit.csv").rename(clinic.root / "first/visits.csv")
    clinic.edit("first/patient.data.csv", "weight", "wieght")
    clinic.write("first/hospital.csv", "hospital_id,name,NAME,\n1,a,b,c\n")
    err = clinic.load(code=1).err
    for words in (
        "first/visits.csv: not loaded: no entity has this name. Did you mean 'visit'?",
        "no file for the entity 'visit'",
        "first/patient.data.csv:1: the column 'wieght' is no field of 'patient'. Did you mean 'weight'?",
        "'patient:weight' has no column",
        "'NAME' is there twice",
        "column 4 has values, but no name",
    ):
        assert words in err


def test_files_as_people_save_them(clinic):
    text = clinic.read("dictionary.csv").replace("primary_key_type", "Primary Key Type").replace("integer", " Integer")
    clinic.write("dictionary.csv", ("Our dictionary\n\n" + text.replace(",", ";")).encode("utf-16"))
    (clinic.root / "first/hospital.csv").unlink()
    clinic.write(
        "first/Hospital.tsv.gz", gzip.compress("hospital.NAME\tHospital ID\r\nZürich\t1\r\n\r\nBern\t2\r\n".encode())
    )
    clinic.load()
    assert clinic.sql("SELECT hospital_id, name FROM hospital") == [(1, "Zürich"), (2, "Bern")]


@pytest.mark.parametrize("seed", range(20))
def test_a_mutated_file_gives_a_result_or_a_clear_error(clinic, seed):
    chance = random.Random(seed)
    file = chance.choice(["dictionary.csv", "dictionary.csv", "codings.csv", "first/patient.data.csv"])
    rows = [line.split(",") for line in clinic.read(file).splitlines()]
    junk = ["", " ", "yes", "global", "date", "float", "a:b:c", ":", "'", '"', "\0", "é", "1e999", "nan", "x" * 300]
    for _ in range(chance.randint(1, 3)):
        row, other = chance.choice(rows), chance.choice(rows)
        at = chance.randrange(len(row))
        row[at] = chance.choice([other[at], other[at], chance.choice(other), chance.choice(junk)])
    if chance.random() < 0.2:
        del rows[chance.randrange(len(rows))]
    clinic.write(file, "\n".join(map(",".join, rows)).encode())
    run = clinic.load("--scaffold", "--max-columns", chance.choice([4, 400]), code=None)
    assert run.code == 0 or (run.code == 1 and "error: " in run.err)
    assert "(in step" not in run.err  # the engine's own words
