"""`biotope.add` and `biotope.check` give what the commands give. docs/python.md runs the rest of the API."""

import inspect
import json

import pytest

import biotope
from biotope.cli import app


def test_add_and_check_work_on_a_project_elsewhere(project, tmp_path, monkeypatch, capsys):
    project.write("data/lab/genes.txt", "! a note\ng1;NA\ng2;1,5\n")
    project.write(
        "mappings/lab.mapping.yaml",
        "croissant: .biotope/datasets/data/lab.jsonld\nentities:\n  gene: {record_set: genes, id: idd}\n",
    )
    monkeypatch.chdir(tmp_path)
    reading = {"comment": "!", "columns": ["id", "dose"], "null_values": "NA", "metadata": {"version": "7"}}
    added = biotope.add("data/lab", project="project", **reading)
    checked = biotope.check("project")
    assert capsys.readouterr() == ("", "")
    assert [(each["rows"], each["fields"]) for each in added["datasets"][0]["record_sets"]] == [(2, ["id", "dose"])]
    assert json.loads(project.read(".biotope/datasets/data/lab.jsonld"))["version"] == "7"
    assert [(each["code"], each["line"]) for each in checked["findings"]] == [("unknown_field", 3)]

    monkeypatch.chdir(project.root)
    assert checked == project.run("check", "--json", code=1).json
    flags = ("--comment", "!", "--columns", "id,dose", "--null-value", "NA")
    assert added == project.run("add", "data/lab", "--force", "--json", *flags).json


def test_add_raises_once_the_other_paths_are_described(project):
    ragged, whole = project.write("data/a.csv", "id,name\n1,x\n2,y,z\n"), project.write("data/b.csv", "id,name\n1,x\n")
    with pytest.raises(biotope.BiotopeError, match=r"data/a\.csv:3"):
        biotope.add(ragged, whole)
    assert "recordSet" in project.read(".biotope/datasets/data/b.jsonld")
    with pytest.raises(biotope.BiotopeError, match="does not exist"):
        biotope.add("data/none")


def test_add_reads_as_its_flags_do(project):
    project.write("data/taxa.txt", 'id\tparent\tname\nT1\t0\t"root"\nT2\t1\t0\n')
    added = biotope.add("data/taxa.txt", separator="tab", null_in={"parent": 0}, no_quotes=True, memory_limit="300MB")
    manifest = project.read(added["datasets"][0]["manifest"])
    project.run("add", "data/taxa.txt", "--force", "--separator", "tab", "--null-in", "parent=0", "--no-quotes")
    assert project.read(added["datasets"][0]["manifest"]) == manifest


OTHER_NAMES = {"table": "tables", "option": "options", "null_value": "null_values", "target": "targets"}
ONLY_FOR_PRINTING = {"as_json", "markdown", "show_sql", "profile"}
IN_METADATA = {
    "name", "description", "license", "creator", "creator_email", "url", "citation", "version", "keyword",
    "access_restrictions", "legal_obligations", "collaboration_partner", "rai", "status", "derived_from",
}  # fmt: skip


@pytest.mark.parametrize("name", ["add", "build", "check", "diff"])
def test_each_flag_has_its_argument(name):
    flags = {OTHER_NAMES.get(flag.name, flag.name) for flag in app.command.commands[name].params}
    arguments = set(inspect.signature(getattr(biotope, name)).parameters)
    assert flags - arguments - ONLY_FOR_PRINTING - {"no_header", *IN_METADATA} == set()
