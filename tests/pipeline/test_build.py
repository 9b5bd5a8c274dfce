"""Merging by id, edges, orphans, and what a build writes."""

import csv
import json
import subprocess
import sys

import pytest

import biotope

GENES = "entities:\n  gene: {record_set: t, id: id, properties: {v: v}}\n"
LINKS = """
    entities:
      gene: {record_set: genes, id: id}
      drug: {record_set: drugs, id: id}
    relations:
      binds: {record_set: links, source: {entity: drug, field: s}, target: {entity: gene, field: o}}
"""


def report(project, name):
    with (project.root / f"build/reports/{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def linked(project):
    links = "s,o\nd1,g1\nd1,=gone\nd1,=gone\nd1,d2\nlost,g1\n"
    project.source("d", {"genes.csv": "id\ng1\n", "drugs.csv": "id\nd1\nd2\n", "links.csv": links}, LINKS)
    return project


def test_orphans_are_set_aside_counted_once_and_listed(linked):
    assert "binds has 3 orphans" in linked.build().err
    assert linked.edges() == [("d1", "binds", "g1", {})]
    metrics = linked.metrics()
    assert [metrics[key] for key in ("orphaned_count", "total_edges", "importable_edges")] == [3, 4, 1]
    assert [(r["source"], r["target"], r["missing"], r["file"], r["row"]) for r in report(linked, "orphans")] == [
        ("d1", "'=gone", "target", "data/d/links.csv", "2"),
        ("d1", "d2", "target", "data/d/links.csv", "4"),
        ("lost", "g1", "source", "data/d/links.csv", "5"),
    ]


def test_orphans_can_be_kept(linked):
    linked.build("--orphans", "keep")
    assert len(linked.edges()) == linked.metrics()["total_edges"] == 4
    assert linked.metrics()["orphaned_count"] == 3


def test_stubs_are_added_unless_the_id_is_another_node(linked):
    linked.build("--orphans", "stub")
    labels = {key: label for key, (label, _) in linked.nodes().items()}
    assert labels == {"g1": "gene", "=gone": "gene", "d1": "drug", "d2": "drug", "lost": "drug"}
    assert len(linked.edges()) == 3
    assert linked.metrics()["by_relationship"] == {"binds": 1}


def test_a_failed_build_leaves_the_last_one(linked):
    linked.build()
    before = {path: path.read_bytes() for path in (linked.root / "build").rglob("*") if path.is_file()}
    assert "'=gone'" in linked.build("--orphans", "fail", code=1).err
    assert {path: path.read_bytes() for path in (linked.root / "build").rglob("*") if path.is_file()} == before
    assert not list(linked.root.glob(".build*"))


def test_every_losing_value_is_listed_with_its_origin(project):
    project.source("a", {"t.csv": "id,v\ng1,\ng1,first\ng1,second\ng1,second\ng2,same\n"}, GENES)
    project.source("b", {"t.csv": "id,v\ng2,same\ng1,third\n"}, GENES)
    assert "g1 keeps 'first' over 'second'" in project.build().err
    assert project.nodes() == {"g1": ("gene", {"v": "first"}), "g2": ("gene", {"v": "same"})}
    assert project.metrics()["conflicts"] == 1
    assert [
        (r["value"], r["source"], r["file"], r["row"], r["winning_value"]) for r in report(project, "conflicts")
    ] == [
        ("second", "a", "data/a/t.csv", "3", "first"),
        ("third", "b", "data/b/t.csv", "2", "first"),
    ]


@pytest.mark.parametrize(
    ("first", "second", "expected", "warns"),
    [
        (1, 2.5, [1.0, 2.5], False),
        (9007199254740993, 2.5, ["9007199254740993", "2.5"], True),
        (1, "X", ["1", "X"], True),
        (None, 7, [None, 7], False),
        ("a", ["b"], [["a"], ["b"]], True),
    ],
)
def test_sources_that_differ_in_type_lose_nothing(project, first, second, expected, warns):
    for name, value in (("a", first), ("b", second)):
        project.source(name, {"t.jsonl": json.dumps({"id": name, "v": value}) + "\n"}, GENES)
    assert ("gene.v is" in project.build().err) == warns
    assert json.dumps([found.get("v") for _, found in project.nodes().values()]) == json.dumps(expected)


def test_edges_are_one_across_files_unless_a_property_differs(project):
    mapping = """
        entities:
          gene: {{record_set: t, id: {{value: g}}}}
        relations:
          near:
            record_set: t
            source: {{entity: gene, value: g}}
            target: {{entity: gene, value: g}}
            properties: {{source: v, rows: {{field: id, merge: collect}}{more}}}
    """
    project.source("a", {"t.csv": "id,v,w\n2,x,\n1,y,\n"}, mapping.format(more=""))
    project.source("b", {"t.csv": "id,v,w\n1,x,\n3,x,z\n"}, mapping.format(more=", w: w"))
    project.build()
    assert [edge[3] for edge in project.edges()] == [
        {"source": "x", "rows": [1, 2]},
        {"source": "y", "rows": [1]},
        {"source": "x", "rows": [3], "w": "z"},
    ]


def test_mappings_whose_names_are_alike_are_all_built(project):
    for name in ("a-b", "a_b"):
        project.source(name, {"t.csv": f"id,v\n{name},1\n"}, GENES)
    project.write("mappings/a_b.yaml", "hidden: by a_b.mapping.yaml")
    project.build()
    assert list(project.nodes()) == ["a-b", "a_b"]


def test_two_entities_with_one_term_are_both_written(project):
    slots = "".join(f"  {name}: {{record_set: t, id: {name}, schema_term: thing}}\n" for name in "ab")
    project.source("d", {"t.csv": "a,b\nx,y\n"}, f"entities:\n{slots}")
    assert "b is written as 'b'" in project.run("build").err
    assert {path.name for path in (project.root / "build/biocypher-out").glob("*.csv")} == {"thing.csv", "b.csv"}


def test_piped_output_and_the_script_serve_pipelines_made_for_0_8(linked):
    printed = json.loads(linked.build("--out", "x/y").out.split("\n", 2)[2])
    assert list(printed) == [
        "project_dir", "schema_config", "biocypher_config", "dbms", "build_script", "alignment", "generated_packages",
    ]  # fmt: skip
    linked.write("data/d/genes.csv", "id\ng1\ng2\n")
    subprocess.run([sys.executable, printed["build_script"]], cwd="/", check=True, capture_output=True)
    assert '"g2"' in linked.read("x/y/biocypher-out/nodes.jsonl")


def test_show_sql_and_profile_name_the_steps(linked):
    linked.build()
    assert '-- ids\nCREATE OR REPLACE TEMP TABLE "ids" AS' in linked.build("--show-sql").out
    assert "loading and planning" in linked.build("--force", "--profile").out


def test_users_files_in_the_build_folder_are_kept(linked):
    linked.build()
    for name in ("build/notes/todo.txt", "build/config/ontology.ttl"):
        linked.write(name, "mine")
    linked.build("--force")
    assert linked.read("build/notes/todo.txt") == linked.read("build/config/ontology.ttl") == "mine"


@pytest.mark.parametrize("out", [".", "..", "paper", "data/d/genes.csv"])
def test_a_folder_that_is_no_build_is_not_replaced(linked, out):
    linked.write("paper/reports/draft.txt", "mine")
    assert "Choose another --out" in linked.build("--out", out, code=1).err
    assert linked.read("paper/reports/draft.txt") == "mine"


def test_the_python_api(linked):
    with pytest.raises(biotope.BiotopeError, match="biotope build"):
        biotope.Graph(linked.root)
    with pytest.raises(biotope.BiotopeError, match="3 orphans"):
        biotope.build(linked.root, orphans="fail")
    with biotope.build(linked.root / "data") as graph:
        assert graph.metrics["nodes"] == {"gene": 1, "drug": 2}
        assert "3 orphans" in str(graph.warnings[0])
    assert biotope.Graph(linked.root).edges("binds").to_pylist() == [{"source": "d1", "target": "g1"}]
