"""`explain` and `view` on random projects, against the oracle's graph and networkx."""

import os
from collections import Counter

import networkx as nx
import pytest
from random_project import REFERENCES, buildable_project

import biotope
from biotope.graph.explain import explain_nodes
from biotope.graph.graph import reader_of

SEEDS = range(*map(int, os.environ.get("BIOTOPE_SEEDS", "2").split(":")))


@pytest.fixture(scope="module", params=SEEDS)
def built(request, tmp_path_factory):
    made = buildable_project(request.param)
    with biotope.build(made.write(tmp_path_factory.mktemp("random")), **made.options) as graph:
        yield made, made.expected(), graph


def test_each_node_is_explained_by_its_own_claims(built):
    made, expected, graph = built
    with reader_of(graph).store() as store:
        explained = {
            found["id"]: found
            for node in store.catalog.nodes
            if (ids := [key for key, (label, _) in expected.nodes.items() if label == node.label])
            for found in explain_nodes(store, node, ids, 1000)
        }
    for node_id, (_, properties) in expected.nodes.items():
        found, ids = explained[node_id], {node_id, *properties.get("same_as", ())}
        claims = [claim for claim in made.claims() if len(claim.ends) == 1 and claim.ends[0] in ids]
        assert {node_id, *found["same_as"]} == ids
        assert [(r["source"], r["id"], r["row"]) for r in found["records"]] == [
            (claim.source, claim.ends[0], claim.position[2] + 1) for claim in claims
        ]
        values = {each["name"]: each["value"] for each in found["properties"]}
        targets = {
            (label.rsplit("_", 1)[1], end)
            for start, label, end, _ in expected.edges
            if start == node_id and "_" in label
        }
        if made.rules.orphans == "keep":
            assert {(name, value) for name, value in values.items() if name in REFERENCES} <= targets
        assert {k: v for k, v in values.items() if k not in REFERENCES} == {
            k: v for k, v in properties.items() if k != "same_as"
        }
        joins = [join for record in found["records"] for join in record["joined_by"]]
        assert all(None not in join["values"].values() for join in joins)
        if len(ids) > 1:
            assert {record["id"] for record in found["records"] if record["joined_by"]} == ids
    with_losers = sum(bool(each["losers"]) for found in explained.values() for each in found["properties"])
    labels = {label for label, _ in expected.nodes.values()}
    assert with_losers == sum(each["count"] for each in graph.summary()["conflicts"] if each["label"] in labels)


def test_edges_are_explained_with_their_own_values(built):
    _, expected, graph = built
    pairs = Counter(edge[:3] for edge in expected.edges)
    for label in {pair[1] for pair in pairs}:
        pair = max((pair for pair in pairs if pair[1] == label), key=pairs.get)
        written = [edge for edge in graph.explain(*pair, limit=1000)["edges"] if edge["written"]]
        values = [{each["name"]: each["value"] for each in edge["properties"]} for edge in written]
        wanted = [edge[3] or {} for edge in expected.edges if edge[:3] == pair]
        if label.rpartition("_")[2] in REFERENCES:
            wanted = [{label.rpartition("_")[2]: pair[2]}]
        assert len(values) == len(wanted)
        assert all(each in values for each in wanted)
        assert all(edge["record_count"] for edge in written)


def test_the_summary_agrees_with_networkx(built):
    _, expected, graph = built
    summary = graph.summary()
    network = nx.MultiGraph([(edge[0], edge[2]) for edge in expected.edges])
    network.add_nodes_from(expected.nodes)
    found, degrees = summary["structure"], {node: network.degree(node) for node in expected.nodes}
    sizes = sorted(map(len, nx.connected_components(network.subgraph(expected.nodes))), reverse=True)
    assert found["components"] == {"count": len(sizes), "largest": sizes[:5]}
    assert found["isolated"] == list(degrees.values()).count(0)
    assert sum(found["self_loops"].values()) == nx.number_of_selfloops(network)
    assert [hub["degree"] for hub in found["hubs"]] == sorted(filter(None, degrees.values()), reverse=True)[:10]
    assert sum(each["count"] for each in summary["conflicts"]) == expected.conflicts
    filled = Counter((label, name) for label, properties in expected.nodes.values() for name in properties)
    assert {
        (n["label"], p["name"]): p["filled"] for n in summary["nodes"] for p in n["properties"] if p["filled"]
    } == filled
    assert all(sum(cause["edges"] for cause in group["causes"]) == group["edges"] for group in summary["orphans"])
    in_sets = sum(each["count"] for found in summary["overlaps"] if found["unit"] == "nodes" for each in found["sets"])
    assert in_sets + sum(node["stubs"] for node in summary["nodes"]) == len(expected.nodes)
