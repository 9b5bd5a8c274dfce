"""The graph as Python objects."""

import datetime
import sys

import pyarrow as pa
import pytest
from export.graphs import Sample
from export.readers import require_biocypher, run

import biotope
from biotope.graph.tables import biocypher_edges, biocypher_nodes, to_networkx

LOT = {"grams": 9007199254740993, "organic": True, "tags": ["x", "y"], "note": "a, b"}
SOWN = datetime.date(2024, 2, 29)
ADAPTER = """
import biotope
from biocypher import BioCypher

graph = biotope.Graph("..")
writer = BioCypher(
    dbms="neo4j", biocypher_config_path="own.yaml", schema_config_path="config/schema_config.yaml",
    output_directory="own",
)
assert writer.write_nodes(graph.get_nodes()) and writer.write_edges(graph.get_edges())
"""


@pytest.fixture
def graph(farm):
    with biotope.build(farm.root) as built:
        yield built


def test_nodes_and_edges_are_arrow_tables_with_the_stored_types(graph):
    lots = graph.nodes("seed_lot")
    assert lots.to_pylist()[0] == {"id": "lot:1", **LOT, "sown": SOWN}
    assert (lots.schema.field("grams").type, lots["grams"].null_count) == (pa.int64(), 1)
    assert graph.edges("supplies").to_pydict() == {
        "source": ["ann", "ann", "bo"],
        "target": ["lot:1", "lot:1", "lot:2"],
        "year": [2023, 2024, None],
    }


def test_an_unknown_label_names_the_nearest(graph):
    with pytest.raises(biotope.BiotopeError, match="Did you mean 'seed_lot'"):
        graph.nodes("SeedLot")


def test_networkx_keeps_parallel_edges(graph):
    found = graph.to_networkx()
    assert found.nodes["lot:1"] == {"label": "seed_lot", **LOT, "sown": SOWN}
    assert found.nodes["lot:2"] == {"label": "seed_lot"}
    assert [edge["year"] for edge in found["ann"]["lot:1"].values()] == [2023, 2024]


def test_a_property_with_a_reserved_name_is_kept_under_another(tmp_path):
    row = {"id": "own", "label": "mine", "key": 1}
    store = Sample({"a": ("gene", row)}, [("a", "binds", "a", row)]).store(tmp_path)
    with store.engine:
        renamed = {"id": "own", "label_": "mine", "key": 1}
        assert list(to_networkx(store.folder, store.catalog).edges(data=True)) == [
            ("a", "a", {"label": "binds", **renamed})
        ]
        renamed = {"id_": "own", "label": "mine", "key": 1}
        assert list(biocypher_nodes(store.folder, store.catalog)) == [("a", "gene", renamed)]
        assert [edge[1:] for edge in biocypher_edges(store.folder, store.catalog)] == [("a", "a", "binds", renamed)]


def test_the_graph_serves_as_a_biocypher_adapter(farm, graph):
    require_biocypher()
    settings = "biocypher: {offline: true, head_ontology: null, log_to_disk: false}\nneo4j: {file_format: csv}"
    build = farm.write("build/own.yaml", settings).parent
    run(sys.executable, "-c", ADAPTER, cwd=build)
    assert (build / "own/SeedLot-part000.csv").read_text().splitlines() == [
        'lot:1,9007199254740993,true,"x;y","a, b","2024-02-29","lot:1","lot","SeedLot"',
        'lot:2,,,,,,"lot:2","lot","SeedLot"',
    ]
    assert len((build / "own/Supplies-part000.csv").read_text().splitlines()) == 3
