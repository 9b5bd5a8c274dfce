"""Kills, a full disk, locks, and files that cannot be trusted."""

import resource
import shutil
import signal
from pathlib import Path

import pytest
from loaders.dictionary.kills import killed_after
from pipeline.faults.harness import Process, cap

from biotope.core.project import Project

OVERWRITE = ["load", "first", "--name", "clinic", "--dictionary", "dictionary.csv", "--codings", "codings.csv"]
OVERWRITE += ["--mode", "overwrite"]
MANIFEST = ".biotope/datasets/clinic.jsonld"
COUNTS = "SELECT (SELECT count(*) FROM hospital), (SELECT count(*) FROM visit)"


def debris(clinic):
    return [path for pattern in ("*.part*", "*.wal", ".biotope/tmp") for path in clinic.root.rglob(pattern)]


@pytest.fixture
def changed(clinic):
    """Loaded, with a new row in two files and a new title in the dictionary."""
    clinic.load()
    clinic.edit("first/hospital.csv", "2,South", "2,South\n3,West")
    clinic.edit("first/visit.csv", "p2,", "p3,2025\np2,")
    clinic.edit("dictionary.csv", "Date of birth", "Birthday")
    return clinic


@pytest.mark.parametrize(("step", "counts"), [("drop_table", (2, 3)), ("write_codings", (2, 3)), ("commit", (3, 4))])
def test_a_kill_leaves_all_old_tables_or_all_new_ones(changed, step, counts):
    assert Process(*OVERWRITE, prepare=(killed_after, step)).wait().code == -signal.SIGKILL
    assert changed.sql(COUNTS) == [counts]
    changed.load(code=1)  # even a run that is refused brings the manifest up to the tables
    assert ("Birthday" in changed.read(MANIFEST)) == (step == "commit")
    changed.project.run(*OVERWRITE)
    assert changed.sql(COUNTS) == [(3, 4)]
    assert debris(changed) == []


def test_an_append_that_was_killed_after_its_commit_is_not_repeated_unawares(clinic):
    clinic.load()
    clinic.write("more/visit.csv", "patient,seen\np3,2025\n")
    append = ["load", "more", "--name", "clinic", "--mode", "append"]
    assert Process(*append, prepare=(killed_after, "commit")).wait().code == -signal.SIGKILL
    assert "stored its rows" in clinic.project.run(*append, code=1).err
    assert clinic.sql(COUNTS) == [(2, 4)]
    clinic.project.run(*append)


@pytest.mark.parametrize("step", ["add_column", "replace_hospital", "commit"])
def test_a_killed_upsert_leaves_rows_fields_and_ledger_as_before_or_as_after(clinic, step):
    clinic.load()
    clinic.write("dictionary.csv", clinic.read("dictionary.csv") + "hospital,beds,integer,,,,,,,,\n")
    clinic.write("more/hospital.csv", "hospital_id,name,beds\n1,East,9\n")
    upsert = ["load", "more", "--name", "clinic", "--dictionary", "dictionary.csv", "--mode", "upsert"]
    state = "SELECT * EXCLUDE (dx_ingested_at), (SELECT count(*) FROM _biotope.deliveries) FROM hospital"
    before, after = [(1, "North", 3), (2, "South", 3)], [(2, "South", None, 4), (1, "East", 9, 4)]
    assert Process(*upsert, prepare=(killed_after, step)).wait().code == -signal.SIGKILL
    assert clinic.sql(state) == (after if step == "commit" else before)
    clinic.project.run(*upsert)
    assert clinic.sql("SELECT beds FROM hospital") == [(None,), (9,)]


@pytest.mark.parametrize("step", ["create_database", "write_patient"])
def test_a_killed_first_load_can_be_repeated(clinic, step):
    assert Process(*OVERWRITE, prepare=(killed_after, step)).wait().code == -signal.SIGKILL
    clinic.load()
    assert clinic.sql(COUNTS) == [(2, 3)]
    assert debris(clinic) == []


@pytest.mark.parametrize("size", [2_000, 100_000])  # stops the manifest; stops the database
def test_a_full_disk_leaves_the_last_result(changed, size):
    manifest = changed.read(MANIFEST)
    changed.write("first/hospital.csv", "hospital_id,name\n" + "".join(f"{n},{n**9}\n" for n in range(9000)))
    run = Process(*OVERWRITE, prepare=(cap, resource.RLIMIT_FSIZE, size)).wait()
    assert run.code == 1
    assert "the limit on a file's size" in run.text
    assert changed.sql(COUNTS) == [(2, 3)]
    assert changed.read(MANIFEST) == manifest
    changed.project.run(*OVERWRITE)
    assert changed.sql(COUNTS) == [(9000, 4)]


def test_a_second_command_is_refused(clinic):
    with Project(clinic.root).lock():
        assert "another biotope command" in clinic.load(code=1).err


def test_a_newer_format_is_refused_by_name(changed):
    changed.sql("UPDATE _biotope.datasets SET format_version = 7")
    assert "format version 7" in changed.project.run(*OVERWRITE, code=1).err


@pytest.mark.parametrize(
    ("old", "new"), [('"visit"', '"../../visit"'), ('"entity": "patient"', '"entity": "x"'), ("{", "")]
)
def test_a_damaged_record_is_refused(changed, old, new):
    changed.sql(f"UPDATE _biotope.datasets SET record = replace(record, '{old}', '{new}')")
    assert "the record of 'clinic' is damaged" in changed.run("first", "--mode", "append", code=1).err


def test_tables_of_format_1_can_be_added_to_upserted_and_built(project):
    """tables-1.zip is the project that version 1 wrote from the files in conftest.py. Never write it again."""
    shutil.unpack_archive(Path(__file__).parents[2] / "stored" / "tables-1.zip", project.root)
    project.write("more/patient.csv", "patient_id,born,sex,weight,diagnoses,hospital\np4,,,,copd,2\n")
    project.run("load", "more", "--name", "clinic", "--mode", "append")
    project.write("fixed/patient.csv", "patient_id,born,sex,weight,diagnoses,hospital\np1,,,70,,1\n")
    project.run("load", "fixed", "--name", "clinic", "--mode", "upsert")
    project.build("--orphans", "fail")
    for key, origin in {"p1": "fixed/patient.csv row 1", "p3": "data/clinic.duckdb row 2"}.items():
        assert origin in project.run("explain", f"patient:{key}").out
    nodes = project.nodes()
    assert len(nodes) == 9
    assert (
        nodes["patient:p3"][1]["diagnoses_ancestors"]
        == nodes["patient:p4"][1]["diagnoses_ancestors"]
        == ["copd", "lung"]
    )


def test_tables_of_format_2_keep_their_ledger_and_null_values(project):
    """tables-2.zip has the files in conftest.py, and an upsert that gave hospitals `beds`. Never write it again."""
    shutil.unpack_archive(Path(__file__).parents[2] / "stored" / "tables-2.zip", project.root)
    project.write("more/hospital.csv", "hospital_id,name,beds\n2,East,-9\n")
    project.run("load", "more", "--name", "clinic", "--mode", "upsert")
    project.build("--orphans", "fail")
    assert project.nodes()["hospital:2"][1] == {"hospital_id": 2, "name": "East"}
    for key, origin in {1: "second/hospital.csv row 2", 2: "more/hospital.csv row 1"}.items():
        assert origin in project.run("explain", f"hospital:{key}").out


def test_new_files_keep_a_storage_version_that_duckdb_1_reads(changed):
    changed.project.run(*OVERWRITE)
    version = "SELECT tags['storage_version'] FROM duckdb_databases() WHERE database_name = 'clinic'"
    assert changed.column(version) == ["v1.0.0+"]


def test_errors_in_the_arguments_reach_the_log(clinic):
    clinic.load("--mode", "merge", code=2)
    assert "not 'merge'" in (clinic.job / "logs/data_loader.log").read_text()


def test_a_file_that_is_no_database_is_left_alone(clinic):
    before = clinic.read("codings.csv")
    assert "codings.csv: cannot open the database" in clinic.load("--database", "codings.csv", code=1).err
    assert clinic.read("codings.csv") == before


def test_the_manifest_of_other_data_is_left_alone(clinic):
    clinic.write(MANIFEST, '{"@type": "sc:Dataset"}')
    assert "Choose another --name" in clinic.load("--mode", "overwrite", code=1).err


def test_a_path_outside_is_read_only_if_the_user_names_it(clinic, tmp_path):
    (clinic.root / "first").rename(tmp_path / "outside")
    (clinic.root / "first").symlink_to(tmp_path / "outside")
    assert "--allow-outside" in clinic.load(code=2).err
    clinic.load(folder=tmp_path / "outside")

    (clinic.root / "more").mkdir()
    (clinic.root / "more/visit.csv").symlink_to(tmp_path / "outside/visit.csv")
    assert "--allow-outside" in clinic.run("more", "--mode", "append", code=1).err

    clinic.edit(MANIFEST, "data/clinic.duckdb", "../stolen.duckdb")
    assert "--allow-outside" in clinic.load("--mode", "overwrite", folder=tmp_path / "outside", code=1).err
    assert not (tmp_path / "stolen.duckdb").exists()


@pytest.mark.parametrize("name", ["clinic.duckdb", "clinic.duckdb.wal", "clinic.duckdb.wal.checkpoint"])
def test_no_link_leads_the_database_out_of_the_project(clinic, tmp_path, name):
    (clinic.root / "data").mkdir()
    (clinic.root / "data" / name).symlink_to(tmp_path / "victim")
    assert "--allow-outside" in clinic.load(code=1).err
    assert not (tmp_path / "victim").exists()


def test_it_works_from_a_subfolder_of_an_awkward_path(clinic, monkeypatch):
    clinic.root = clinic.root.rename(clinic.root.with_name("é 'a' [b] *"))
    monkeypatch.chdir(clinic.root / "first")
    run = clinic.run(".", "--dictionary", "../dictionary.csv", "--codings", "../codings.csv", "--json")
    assert run.json["database"] == "data/clinic.duckdb"
    assert clinic.sql(COUNTS) == [(2, 3)]
