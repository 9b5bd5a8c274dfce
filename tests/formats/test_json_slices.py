"""A large JSON object is read in slices, and gives what it would give whole."""

import json

import pytest

from biotope.formats.json import slices

ITEMS = [{"id": f"g{n}", "score": n + 0.5, "name": "é\n]", **({"late": [n]} if n > 20 else {})} for n in range(30)]
MAPPING = """
entities:
  gene:
    record_set: doc
    scan: {explode: results}
    id: $item.id
    properties: {score: $item.score, name: $item.name, late: $item.late, version: version, none: none}
"""


@pytest.fixture
def small_slices(monkeypatch):
    def shrink():
        for limit, value in (("LARGE_DOCUMENT", 10), ("_SLICE", 100), ("_LONGEST_VALUE", 200)):
            monkeypatch.setattr(slices, limit, value)

    return shrink


def test_slices_give_the_same_nodes_in_the_same_order(project, small_slices):
    document = json.dumps({"none": [], "results": ITEMS, "version": 12345}, indent=1)
    project.source("api", {"doc.json": document}, MAPPING)
    project.build()
    whole = list(project.nodes().items())
    small_slices()
    assert "_rejoined" in project.build("--show-sql").out
    assert list(project.nodes().items()) == whole
    assert len(whole) == len(ITEMS)


@pytest.mark.parametrize("text", ['{"a": [1,]}', '{"a": 1, "A": 2}', '{"a": 1} {"a": 2}', '{"a": [1', '{"a": 1,}'])
def test_anything_else_is_left_to_the_engine(tmp_path, text):
    (tmp_path / "doc.json").write_text(text)
    assert not slices.write_slices(tmp_path / "doc.json", tmp_path / "lines")
