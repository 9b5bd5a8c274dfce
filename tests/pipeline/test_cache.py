"""The cache never outlives an edit, whenever it is made."""

import json

import pytest

import biotope
from biotope.croissant import jsonld

MANIFEST, MAPPING = ".biotope/datasets/data/lab.jsonld", "mappings/lab.mapping.yaml"
SLOTS = "entities:\n  gene: {record_set: t, id: id, properties: {v: v}}\n  drug: {record_set: u, id: id}\n"
EDITS = {
    MANIFEST: (lambda text: text.replace("sc:Float", "sc:Text").replace("cr:Float64", "sc:Text"), {"v": "1.10"}),
    MAPPING: (lambda text: text.replace("{v: v}", "{w: v}"), {"w": 1.1}),
    "data/lab/t.csv": (lambda text: text.replace("1.10", "2.20"), {"v": 2.2}),
}


@pytest.fixture
def lab(project):
    project.source("lab", {"t.csv": "id,v\ng1,1.10\n", "u.csv": "id\nd1\n"}, SLOTS)
    return project


def after_loading_a_manifest(monkeypatch, act):
    load = jsonld.load

    def loading(*arguments):
        dataset = load(*arguments)
        act()
        return dataset

    monkeypatch.setattr(jsonld, "load", loading)


@pytest.mark.parametrize("moment", ["planning", "reporting"])
@pytest.mark.parametrize("name", EDITS)
def test_an_edit_during_a_build_shows_in_the_next(lab, monkeypatch, name, moment):
    edit, expected = EDITS[name]
    pending = [edit(lab.read(name))]

    def save(now):
        if now == moment and pending:
            lab.write(name, pending.pop().encode())

    after_loading_a_manifest(monkeypatch, lambda: save("planning"))
    biotope.build(targets="jsonl", on_step=lambda step: step.startswith("report") and save("reporting")).close()
    assert not pending
    lab.build()
    assert lab.nodes()["g1"][1] == expected


def test_an_edit_that_is_read_and_then_undone_is_not_cached(lab):
    original = lab.read(MAPPING)
    lab.write(MAPPING, EDITS[MAPPING][0](original))
    biotope.build(targets="jsonl", on_step=lambda _: lab.write(MAPPING, original)).close()
    assert f"built before {MAPPING} changed" in lab.run("query", "SELECT 1").err
    lab.build()
    assert lab.nodes()["g1"][1] == {"v": 1.1}


def test_a_manifest_is_parsed_once_and_a_mapping_saved_again_is_unchanged(lab, monkeypatch):
    loads = []
    after_loading_a_manifest(monkeypatch, lambda: loads.append(1))
    lab.build()
    lab.write(MAPPING, lab.read(MAPPING))
    assert json.loads(lab.build("--json").out)["steps"] == []
    assert len(loads) == 2
