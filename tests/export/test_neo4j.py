"""The import script and its constraints on the long-term and the current release of Neo4j."""

import pytest
from export.graphs import Sample
from export.readers import READERS, installed, require_biocypher

pytestmark = pytest.mark.consumers

GRAPH = Sample(
    {"g:1": ("gene", {"sizes": [1, 2], "names": ["a", "b"]}), "d:1": ("disease", {"name": "x"})},
    [("g:1", "causes", "d:1", {"years": [2024]})],
    ancestors={"gene": ("feature",)},
)


@pytest.mark.parametrize("target", ["neo4j", "neo4j:parquet"])
def test_the_current_release_imports_the_graph_and_indexes_its_ids(tmp_path, target):
    reader = READERS[target](GRAPH)
    reader.require = lambda: installed("BIOTOPE_TEST_NEO4J_CURRENT", "The current Neo4j")
    reader.assert_same(GRAPH.export(tmp_path, target)[0])
    assert reader.indexed == {"Gene", "Feature", "Disease"}


def test_biocypher_s_files_import_with_lists_of_numbers(tmp_path):
    require_biocypher()
    graph = Sample({"g:1": ("gene", {"sizes": [1, 2]}), "g:2": ("gene", {"sizes": []})})
    out, warnings = graph.export(tmp_path, "biocypher:neo4j")
    assert [row.get("sizes") for *_, row in READERS["neo4j"](graph).read(out)] == [[1, 2], None]
    assert "'sizes' is an empty list" in warnings
