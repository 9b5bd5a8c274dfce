"""Whole builds and loads give on Spark what they give on DuckDB."""

import json
import os
import shutil
from pathlib import Path

import pytest

pytestmark = [pytest.mark.spark, pytest.mark.xdist_group("spark"), pytest.mark.usefixtures("shared_spark")]

ACCEPTANCE = Path(os.environ.get("BIOTOPE_SHARED", "absent")).resolve() / "acceptance"
CASES = [
    f"{group}/{case.parent.name}"
    for group in ("compat", "core", "merge")
    for case in sorted((ACCEPTANCE / group).glob("*/case.json"))
]


def outcome(project, *arguments):
    """The exit code, the messages, and the graph and reports in the order in which they are written."""
    shutil.rmtree(project.root / "build", ignore_errors=True)
    run = project.build(*arguments, code=None)
    written = [*project.root.glob("build/biocypher-out/*"), *project.root.glob("build/reports/*")]
    return run.code, run.err, {path.name: path.read_bytes().decode() for path in written}


def same_on_both(project, *arguments):
    expected = outcome(project, *arguments)
    assert outcome(project, "--engine", "spark", *arguments) == expected
    return expected[0]


@pytest.mark.parametrize("name", CASES or [pytest.param("", marks=pytest.mark.skip("BIOTOPE_SHARED is not set"))])
def test_acceptance_case(project, name):
    shutil.copytree(ACCEPTANCE / name, project.root, dirs_exist_ok=True, copy_function=shutil.copyfile)
    for folder, _, _ in os.walk(project.root):
        Path(folder).chmod(0o755)
    case = json.loads(project.read("case.json"))
    folders = [] if (project.root / ".biotope/datasets").exists() else sorted(project.root.glob("data/*"))
    for arguments in case.get("add", [[folder] for folder in folders]):
        project.run("add", *arguments)
    assert same_on_both(project, *case.get("build", [])) == int("fails" in case)
