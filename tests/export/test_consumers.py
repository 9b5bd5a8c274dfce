"""Two acceptance cases, built for each target, read back equal from the program that the target is for."""

import json
import shutil
from collections import Counter

import pytest
from export.graphs import Sample
from export.readers import READERS, KgxOwn, json_lines

import biotope
from biotope.cli.app import main

CONSUMERS = {
    name: READERS[name] for name in ("neo4j", "neo4j:parquet", "ladybug", "rdf", "graphml", "biocypher:sqlite")
}
CONSUMERS |= {"kgx": KgxOwn, "kgx:jsonl": KgxOwn}

pytestmark = [pytest.mark.consumers, pytest.mark.xdist_group("consumers")]


def read_graph(folder):
    nodes = {node["id"]: (node["label"], node["properties"]) for node in json_lines(folder / "nodes.jsonl")}
    edges = [(e["source"], e["label"], e["target"], e["properties"]) for e in json_lines(folder / "edges.jsonl")]
    return Sample(nodes, edges)


@pytest.fixture(scope="module", params=["core/awkward_text", "real/biomed_by_id"])
def case(request, shared, tmp_path_factory):
    """The case as a project, and its graph: the expected one, or else the built one, held to the expected counts."""
    source, root = shared / "acceptance" / request.param, tmp_path_factory.mktemp("case")
    copies = {".": source} | json.loads((source / "case.json").read_bytes()).get("data", {})
    for folder, original in copies.items():
        for file in filter(lambda path: path.is_file(), (shared / original).rglob("*")):
            copy = root / folder / file.relative_to(shared / original)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as stop:
        patch.chdir(root)
        main(["add", *map(str, sorted((root / "data").iterdir()))])
    assert not stop.value.code
    if (root / "expected/nodes.jsonl").exists():
        return root, read_graph(root / "expected")
    biotope.build(root, targets=["jsonl"]).close()
    graph, counts = read_graph(root / "build/biocypher-out"), json.loads((root / "expected/counts.json").read_bytes())
    assert Counter(label for label, _ in graph.nodes.values()) == counts["nodes"]
    assert Counter(edge[1] for edge in graph.edges) == counts["edges"]
    return root, graph


@pytest.mark.parametrize("target", CONSUMERS)
def test_the_consumer_gives_back_the_graph(case, target):
    root, graph = case
    CONSUMERS[target].require()
    biotope.build(root, targets=[target]).close()
    CONSUMERS[target](graph).assert_same(root / "build/biocypher-out")
