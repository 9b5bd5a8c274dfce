"""`biotope.add` and `biotope.check` give what the commands give. docs/python.md runs the rest of the API."""

import json

import pytest

import biotope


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
