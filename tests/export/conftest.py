import json
import os
import subprocess
import sys

import pytest

MAPPING = """
entities:
  grower: {record_set: t, id: grower}
  seed_lot:
    record_set: t
    id: {field: lot, transform: as_curie, args: {prefix: lot}}
    properties: {grams: grams, organic: organic, tags: tags, note: note, sown: {expr: "CAST(sown AS DATE)"}}
relations:
  supplies:
    record_set: t
    source: {entity: grower, field: grower}
    target: {entity: seed_lot, field: lot, transform: as_curie, args: {prefix: lot}}
    properties: {year: year}
"""
LOT = {"grams": 9007199254740993, "organic": True, "tags": ["x", "y"], "note": "a, b", "sown": "2024-02-29"}
ROWS = [
    {"lot": 1, "grower": "ann", "year": 2023, **LOT},
    {"lot": 1, "grower": "ann", "year": 2024},
    {"lot": 2, "grower": "bo", "year": None},
]


@pytest.fixture
def farm(project):
    """A project with a property of each kind, nulls and two parallel edges."""
    project.source("farm", {"t.jsonl": "".join(json.dumps(row) + "\n" for row in ROWS)}, MAPPING)
    project.out = project.root / "build/biocypher-out"
    return project


@pytest.fixture
def calls(tmp_path):
    """Run a script with stand-ins for the databases' programs. Gives each call as (program, folder, arguments)."""
    programs, log = tmp_path / "programs", tmp_path / "calls.jsonl"
    programs.mkdir()
    for name in ("neo4j-admin", "psql", "arangoimp"):
        (programs / name).write_text(
            f"#!{sys.executable} -S\nimport json, os, sys\n"
            f"print(json.dumps([{name!r}, os.getcwd(), sys.argv[1:]]), file=open({str(log)!r}, 'a'))\n"
            "print('5.26.0')\n"
        )
        (programs / name).chmod(0o755)

    def run(script, *arguments, **variables):
        log.write_text("")
        environment = {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}", **variables}
        subprocess.run([script, *arguments], env=environment, check=True, capture_output=True)
        return [tuple(json.loads(line)) for line in log.read_text().splitlines()]

    run.programs = programs
    return run
