"""Real manifests and data, from the public corpus."""

import json
import math
import os
import re
import shutil
from pathlib import Path

import pytest
from end_to_end.acceptance import CASES

from biotope.core.project import Project
from biotope.croissant.manifest import read_manifest
from biotope.croissant.validate import validate_manifest


def cases(pattern):
    root = os.environ.get("BIOTOPE_SHARED")
    found = sorted(path.name for path in Path(root, "corpus/croissant").glob(pattern)) if root else []
    return pytest.mark.parametrize("case", found or ["absent"])


@pytest.fixture
def corpus(shared):
    return shared / "corpus" / "croissant"


def test_every_manifest_loads_with_all_its_fields(corpus):
    def count(fields):
        return sum(1 + count(field.sub_fields) for field in fields)

    index = json.loads((corpus / "manifests.index.json").read_bytes())
    assert len(index) == len(list((corpus / "manifests").iterdir()))
    for name, facts in index.items():
        manifest = read_manifest(Project(corpus), corpus / "manifests" / name)
        for key, sizes in facts.get("record_sets", {}).items():
            fields = (manifest.record_sets[int(key[1:])] if key[0] == "#" else manifest.record_set(key)).fields
            assert (len(fields), count(fields)) == (sizes["top_level_fields"], sizes["all_fields"]), name


def same(found, expected):
    if isinstance(expected, dict):
        named = {key: found.get(key, found.get(key.rpartition("/")[2])) for key in expected} if found else None
        return named is not None and all(same(named[key], value) for key, value in expected.items())
    if isinstance(expected, list):
        return isinstance(found, list) and len(found) == len(expected) and all(map(same, found, expected))
    if isinstance(expected, float) and isinstance(found, float):
        return math.isclose(found, expected, rel_tol=1e-12)
    return found == expected


@cases("records/*")
def test_record_sets_give_the_expected_rows(corpus, read_records, case):
    project, path = Project(corpus), corpus / "records" / case / "metadata.json"
    for name, facts in json.loads((corpus / "records.index.json").read_bytes())[case]["record_sets"].items():
        record_set = read_manifest(project, path).record_set(name)
        read = read_records(project, path, name)
        rows, misfits = read.rows, re.findall(r"'(\w+)' is declared integer", read.warnings)
        assert misfits == (["area"] if name == "bounding_boxes" else [])  # it has fractions, which the oracle cuts off
        assert len(rows) == facts["rows"]
        lines = (path.parent / facts["expected"]).read_bytes().splitlines()
        for row, line in zip(rows, lines, strict=False):
            expected = {record_set.field(key).name: value for key, value in json.loads(line).items()}
            expected |= {field: row[field] for field in misfits}
            assert same(row, expected), f"{name}: {row} is not {expected}"


@cases("invalid/*")
def test_an_invalid_manifest_is_rejected_with_its_cause(corpus, project, case):
    folder = corpus / "invalid" / case
    shutil.copyfile(folder / "metadata.json", project.write(".biotope/datasets/m.jsonld", ""))
    said = " ".join(project.run("check", code=1).err.split())
    errors = re.split(r"Found the following \d+ warning", (folder / "output.txt").read_text())[0]
    assert re.search(r"m\.jsonld:\d+: ", said)
    for cause in errors.split("\n  -  ")[1:]:
        assert " ".join(cause.split()) in said


def test_manifests_of_biotope_0_8_are_no_error():
    paths = sorted((CASES / "compat").rglob("*.jsonld"))
    assert paths
    for path in paths:
        assert [found for found in validate_manifest(Project(CASES), path) if found.severity == "error"] == []


def test_real_folders_are_described_and_valid(shared, project):
    shutil.copytree(shared / "corpus" / "real", project.root / "data", copy_function=shutil.copyfile)
    added = project.run("add", "data/flights", "data/biomed-links", "--json").json
    rows = {table["name"]: table["rows"] for dataset in added["datasets"] for table in dataset["record_sets"]}
    assert rows == {
        "airports": 3376,
        "flights-20k": 20000,
        "flights-airport": 5366,
        "DaG-association": 4439,
        "nodes": 21082,
        "disease_hpo": 31529,
        "drug_warning": 2302,
    }
    project.run("check")
