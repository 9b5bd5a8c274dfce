"""A public graph and awkward text, built for each target, read back equal from the program that the target is for."""

import gc
import json
from collections import Counter

import pytest
from end_to_end.acceptance import copy_case
from export.graphs import Sample
from export.readers import READERS, KgxOwn, json_lines

import biotope
from biotope.cli.app import main

OTHERS = ("neo4j", "neo4j:parquet", "ladybug", "rdf", "graphml", "biocypher:sqlite")
CONSUMERS = {name: READERS[name] for name in OTHERS} | {"kgx": KgxOwn, "kgx:jsonl": KgxOwn}

pytestmark = [pytest.mark.consumers, pytest.mark.xdist_group("consumers")]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """Two acceptance cases as one project, so that each consumer starts once."""
    folder = tmp_path_factory.mktemp("cases")
    for case in ("core/awkward_text", "real/biomed_by_id"):
        copy_case(case, folder)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as stop:
        patch.chdir(folder)
        main(["add", *map(str, sorted((folder / "data").iterdir()))])
    assert not stop.value.code
    gc.disable()  # it would spend most of these tests' time on the graph's million objects
    yield folder
    gc.enable()


@pytest.fixture(scope="module")
def graph(root):
    """The graph as the jsonl target has it, held to what the cases expect."""
    biotope.build(root, targets=["jsonl"]).close()
    nodes, edges = (json_lines(root / f"build/biocypher-out/{kind}.jsonl") for kind in ("nodes", "edges"))
    counts, awkward = (
        json.loads((root / "expected/counts.json").read_bytes()),
        json_lines(root / "expected/nodes.jsonl"),
    )
    assert Counter(node["label"] for node in nodes) == counts["nodes"] | {"thing": len(awkward)}
    assert Counter(edge["label"] for edge in edges) == counts["edges"]
    assert all(node in nodes for node in awkward + json_lines(root / "expected/some_nodes.jsonl"))
    return Sample(
        {node["id"]: (node["label"], node["properties"]) for node in nodes},
        [(edge["source"], edge["label"], edge["target"], edge["properties"]) for edge in edges],
    )


@pytest.mark.parametrize("target", CONSUMERS)
def test_the_consumer_gives_back_the_graph(root, graph, target):
    CONSUMERS[target].require()
    biotope.build(root, targets=[target]).close()
    CONSUMERS[target](graph).assert_same(root / "build/biocypher-out")
    gc.collect()
