"""What released versions stored must keep opening. The archives beside this file are never written again.

graph-1.zip is the example project with its build, in format version 1. graph-2.zip, in version 2, adds links, curation
and a derived relation. graph-3.zip, in version 3, has a shared table of claims, and labels whose tables are those of
their claims. The tests of `load` open tables-1.zip and tables-2.zip.
"""

import json
import shutil
from pathlib import Path

import pytest

import biotope

TP53 = "ensembl:ENSG00000141510"


@pytest.fixture
def stored(project):
    shutil.unpack_archive(Path(__file__).with_name("graph-1.zip"), project.root)
    return project


def test_a_graph_of_version_1_opens_without_its_data(stored):
    shutil.rmtree(stored.root / "data")
    with biotope.Graph(stored.root) as graph:
        assert graph.metrics["nodes"] == {"disease": 6, "gene": 7}
        assert graph.edges("gene_associated_with_disease").num_rows == 7
        gene = next(row for row in graph.nodes("gene").to_pylist() if row["id"] == TP53)
        assert (gene["name"], gene["same_as"]) == ("tumor protein p53", ["ncbigene:7157", "registry:R1"])
    assert "13 nodes and 7 edges; 0 orphans, 2 conflicts" in stored.run("view").out
    assert 'beats   "cellular tumor antigen p53" from genome' in stored.run("explain", "registry:R1").out
    assert stored.run("query", "--json", "SELECT count(*) AS n FROM nodes").json == [{"n": 13}]


def test_a_project_of_version_1_builds_the_same_graph_again(stored):
    stored.run("check")
    stored.build()
    assert "No node or edge changed." in stored.run("view").out


def test_a_newer_graph_is_refused_by_its_version(stored):
    catalog = json.loads(stored.read("build/graph/graph.json"))
    stored.write("build/graph/graph.json", json.dumps(catalog | {"format_version": 99}))
    for command in (["view"], ["explain", TP53], ["query", "SELECT 1"], ["build"]):
        assert "format version 99" in stored.run(*command, code=1).err
    stored.build("--force")
    assert len(stored.nodes()) == 13


def test_a_graph_of_version_2_opens_without_its_data_and_builds_the_same_again(project):
    shutil.unpack_archive(Path(__file__).with_name("graph-2.zip"), project.root)
    (project.root / "data").rename(project.root / "away")
    with biotope.Graph(project.root) as graph:
        assert graph.metrics["edges"] == {"gene_associated_with_disease": 7, "shares_disease": 1}
        assert graph.explain("registry:R2")["id"] == "HGNC:1100"
    shown = project.run("explain", "registry:R1").out
    assert "curation: a shorter name" in shown
    assert "ncbigene:7157 = HGNC:11998 (xrefs, data/xrefs/xrefs.csv row 1)" in shown
    assert (
        "schemas/derived.yaml" in project.run("explain", "HGNC:1100", "shares_disease", "ensembl:ENSG00000139618").out
    )
    (project.root / "away").rename(project.root / "data")
    project.build()
    assert "No node or edge changed." in project.run("view").out
    assert "xrefs,data/xrefs/xrefs.csv,1,contested" in project.read("build/reports/refused_links.csv")


def test_a_graph_of_version_3_opens_without_its_data_and_builds_the_same_again(project):
    shutil.unpack_archive(Path(__file__).with_name("graph-3.zip"), project.root)
    (project.root / "data").rename(project.root / "away")
    with biotope.Graph(project.root) as graph:
        assert graph.nodes("gene").column_names == ["id", "name"]
        edges = graph.edges("causes").to_pylist()
        assert (len(edges), edges[0]) == (9, {"source": "g:0", "target": "d0", "score": 0.5})
        assert [record["row"] for record in graph.explain("g:0")["records"]] == [1, 1, 4, 7, 10, 11]
    (project.root / "away").rename(project.root / "data")
    project.build()
    assert "No node or edge changed." in project.run("view").out
