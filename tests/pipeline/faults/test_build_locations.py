"""Subfolders, awkward paths and the C locale."""

import os
import subprocess
import sys

import pytest
from pipeline.faults.harness import MAPPING, genes, results


@pytest.mark.parametrize("name", ["mes données", 'it\'s "a" [1]*? {a,b} $HOME %s', "k=v\\x;#.gz"])
def test_from_a_subfolder_of_an_awkward_path(lab, monkeypatch, name):
    lab.build("--target", "csv")
    expected = results(lab.root / "build")
    lab.root = lab.root.rename(lab.root.with_name(name))
    monkeypatch.chdir(lab.root / "data/lab")
    lab.build("--target", "csv", "--temp-dir", name)
    assert results(lab.root / "build") == expected
    assert "Nothing changed" in lab.build("--target", "csv").out
    assert "gene" in lab.run("view").out
    assert not (lab.root / "data/lab/build").exists()


def test_in_the_c_locale(project):
    project.root = project.root.rename(project.root.with_name("Zürich"))
    project.source("gènes", {"genes.csv": genes("été 基因")}, MAPPING.replace("{name:", "{désignation:"))
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("LANG", "LC_", "PYTHONUTF8"))}
    command = [sys.executable, "-m", "biotope", "build", "--target", "jsonl"]
    run = subprocess.run(command, env=environment | {"LC_ALL": "C"}, capture_output=True)
    assert run.returncode == 0, run.stderr
    assert "mappings/gènes.mapping.yaml" in project.read("build/graph/graph.json").replace("\\u00e8", "è")
    assert "Zürich".encode() in run.stdout
    assert project.nodes()["g0"][1] == {"désignation": "été 基因 0"}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
def test_a_name_that_is_not_utf_8_is_refused(lab, monkeypatch):
    mapping = (lab.root / "mappings/lab.mapping.yaml").rename(lab.root / os.fsdecode(b"mappings/caf\xe9.yaml"))
    assert "not valid UTF-8. Rename it" in lab.build(code=1).err
    mapping.rename(lab.root / "mappings/lab.mapping.yaml")
    lab.root.rename(lab.root.with_name(os.fsdecode(b"caf\xe9")))
    assert "not valid UTF-8. Rename it" in lab.build(code=1).err
