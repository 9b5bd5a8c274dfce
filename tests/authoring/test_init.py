import io
import shutil
import subprocess

import pytest

from biotope.authoring.json_schema import MODELS, schema_text
from biotope.core.yamlfile import read_yaml
from biotope.loaders.ingest.arguments import DEFAULT_DATABASE

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")


def git(folder, *arguments):
    return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True).stdout.splitlines()


def test_a_new_project_passes_check_without_git(project, monkeypatch):
    monkeypatch.setenv("PATH", "")
    run = project.run("init", "my atlas", "--dir", "work", "-p", "Why: not?")
    root = project.root / "work/my atlas"
    assert "cd 'work/my atlas'" in run.out
    assert read_yaml(root / ".biotope/project.yaml", "").data == {
        "name": "my atlas", "purpose": "Why: not?", "required_entities": [], "required_relations": [],
        "data_sources": [], "notes": "",
    }  # fmt: skip
    assert (root / "schemas/mapping.schema.json").read_text() == schema_text()
    monkeypatch.chdir(root / "data")
    assert "0 errors" in project.run("check").out


def test_a_second_init_is_refused(project):
    assert "already" in project.run("init", ".", code=1).err
    assert project.read(".biotope/project.yaml") == "name: test\n"


def test_files_that_were_there_are_kept(project):
    project.write("a/.gitignore", b"caf\xe9\n/build/")
    project.write("a/AGENTS.md", "mine")
    project.run("init", "a", "--no-git", "--visible", "--agents-md")
    lines = (project.root / "a/.gitignore").read_bytes().splitlines()
    assert lines[:2] == [b"caf\xe9", b"/build/"]
    assert lines.count(b"/build/") == 1
    assert project.read("a/AGENTS.md") == "mine"
    assert "name: a" in project.read("a/project.yaml")
    assert not (project.root / "a/.git").exists()


def test_interactive_asks_for_the_intent(project, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("Who grows what?\nseed lot, grower\n\n"))
    project.run("init", "a", "--interactive", "--no-git", "--agents-md")
    intent = read_yaml(project.root / "a/.biotope/project.yaml", "").data
    assert (intent["purpose"], intent["required_entities"]) == ("Who grows what?", ["seed lot", "grower"])
    assert "biotope map preview" in project.read("a/AGENTS.md")


@needs_git
def test_git_keeps_manifests_and_ignores_data_and_results(project, monkeypatch):
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Ada")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "ada@example.org")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(project.root / "none"))
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(project.root))
    project.write("a/private.txt", "")
    project.run("init", "a")
    schemas = [f"schemas/{name}.schema.json" for name in sorted(MODELS)]
    assert git(project.root / "a", "ls-files") == [".biotope/project.yaml", ".gitignore", *schemas]
    made = ["data/x/t.csv", "build/x", ".build.new/x", ".biotope/tmp/x", ".biotope/jobs/1/x", DEFAULT_DATABASE]
    for name in [*made, ".biotope/datasets/data/x.jsonld"]:
        project.write(f"a/{name}", "")
    new = git(project.root / "a", "ls-files", "--others", "--exclude-standard")
    assert new == [".biotope/datasets/data/x.jsonld", "private.txt"]
