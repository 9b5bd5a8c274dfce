"""An open graph answers from one build, in any number of threads."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import biotope
from biotope.graph import reader
from biotope.graph.graph import reader_of

MAPPING = "entities:\n  gene: {record_set: t, id: id, properties: {v: v}}\n  drug: {record_set: t, id: drug}\n"


@pytest.fixture
def graph(project):
    project.source("lab", {"t.csv": "id,v,drug\ng1,old,d1\ng2,old,d2\n"}, MAPPING)
    with biotope.build() as built:
        yield built


def test_a_replaced_graph_refuses_every_read(project, graph, monkeypatch):
    monkeypatch.setattr(reader, "_BATCH", 1)
    begun, waiting = graph.get_nodes(), graph.get_edges()
    assert next(begun) == ("g1", "gene", {"v": "old"})
    project.build()  # another target of the same graph
    assert reader_of(graph).is_current() and graph.nodes("gene")["v"].to_pylist() == ["old", "old"]
    with reader_of(graph).query("FROM gene") as query:
        project.write("data/lab/t.csv", "id,v,drug\ng1,new,d3\n")
        project.build()
        assert not reader_of(graph).is_current()
        for read in (
            query.arrow,
            graph.summary,
            graph.to_networkx,
            lambda: next(begun),
            lambda: next(waiting),
            lambda: graph.nodes("gene"),
            lambda: graph.explain("g1"),
            lambda: graph.query("FROM gene"),
        ):
            with pytest.raises(biotope.BiotopeError, match="Open it again"):
                read()
    assert graph.metrics["nodes"] == {"gene": 2, "drug": 2}


def test_a_build_in_the_middle_of_a_read_is_noticed(graph):
    with pytest.raises(biotope.BiotopeError, match="Open it again"), reader_of(graph).store():
        biotope.build(force=True).close()


def test_threads_read_at_once(graph):
    ids = ["g1", "g2", "d1", "d2"] * 2
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(graph.explain, ids)) == [graph.explain(each) for each in ids]


def test_a_damaged_table_is_named(project, graph):
    project.write("build/graph/nodes/gene.parquet", "not what it was")
    for read in (lambda: graph.nodes("gene"), lambda: graph.query("FROM gene"), lambda: list(graph.get_nodes())):
        with pytest.raises(biotope.BiotopeError, match=r"gene\.parquet is damaged") as error:
            read()
        assert error.value.findings[0].code == "damaged_file"
