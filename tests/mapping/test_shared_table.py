"""A large record set is stored once, and nothing that users see differs from the small case."""

import shutil

import pytest

import biotope
from biotope.model import claims

GENES = """
entities:
  gene: {record_set: genes, id: {field: id, transform: as_curie, args: {prefix: g}}, properties: [name]}
"""
EVIDENCE = """
ids:
  gene: {field: a, transform: as_curie, args: {prefix: g}}
entities:
  gene: {record_set: pairs, id: {use: gene}}
  %s
relations:
  causes:
    record_set: pairs
    where: status <> 'retracted'
    source: {entity: gene, use: gene}
    target: {entity: disease, field: b}
    properties: [score]
"""
ALL_DISEASES = "disease: {record_set: pairs, id: b}"
SOME_DISEASES = "disease: {record_set: pairs, id: b, where: \"b <> 'd7'\"}"
ROWS = [f"{n % 50},d{n * 7 % 53},{n % 9 or ''},{'ok' if n % 11 else 'retracted'}" for n in range(600)]
ROWS += [*ROWS[::20], ",d1,1,ok", "1, ,1,ok", "1,d2,0.0,ok", "1,d2,-0.0,ok", "2,only_retracted,1,retracted", "3,d3,1,"]


def seen(project):
    """The exports, the reports, and what each reader of the stored graph says."""
    build, graph = project.root / "build", biotope.Graph(project.root / "build")
    files = [*build.glob("biocypher-out/*.*"), *build.glob("reports/*")]
    commands = [
        ("explain", "g:1"),
        ("explain", "only_retracted"),
        ("explain", "g:1", "causes", "d2"),
        ("view", "--full"),
    ]
    commands += [("query", "FROM causes"), ("query", "FROM gene")]
    return (
        {path.name: path.read_text() for path in files},
        [project.run(*command, "--json").json for command in commands],
        [graph.edges("causes").to_pylist(), graph.nodes("gene").to_pylist(), list(graph.to_networkx().edges.data())],
    )


@pytest.mark.parametrize(
    ("diseases", "more_rows", "is_shared", "are_edges"),
    [
        (ALL_DISEASES, [], True, True),
        (SOME_DISEASES, [], True, False),
        (ALL_DISEASES, ['1,"d\n5",1,ok', "1,d 5,1,ok"], False, False),
        (ALL_DISEASES, ROWS, False, False),
    ],
    ids=["clean", "orphans", "line break", "mostly repeats"],
)
def test_a_shared_table_changes_no_result(project, monkeypatch, diseases, more_rows, is_shared, are_edges):
    project.source("core", {"genes.csv": "id,name\n" + "".join(f"{n},gene {n}\n" for n in range(50))}, GENES)
    project.source("evidence", {"pairs.csv": "\n".join(["a,b,score,status", *ROWS, *more_rows])}, EVIDENCE % diseases)
    warnings, small = biotope.build(project.root, targets=["csv"]).warnings, seen(project)

    monkeypatch.setattr(claims, "LARGE", 0)
    shutil.rmtree(project.root / "build")
    assert biotope.build(project.root, targets=["csv"]).warnings == warnings
    assert seen(project) == small
    graph = project.root / "build" / "graph"
    shared = list(graph.glob("claims/*-shared.parquet"))
    assert bool(shared) == is_shared
    assert any(table.samefile(graph / "edges/causes.parquet") for table in shared) == are_edges
    assert next(graph.glob("claims/gene-from-genes-*")).samefile(graph / "nodes/gene.parquet")


def test_shared_claims_serve_a_later_build_that_merges(project, monkeypatch):
    monkeypatch.setattr(claims, "LARGE", 0)
    project.source("core", {"genes.csv": "id,name\n" + "".join(f"{n},gene {n // 2}\n" for n in range(50))}, GENES)
    project.source("evidence", {"pairs.csv": "\n".join(["a,b,score,status", *ROWS])}, EVIDENCE % ALL_DISEASES)
    project.build("--target", "csv")
    project.write("schemas/core_keys.properties", "Gene.key_name = name\n")
    project.build("--target", "csv")
    assert list((project.root / "build").glob("graph/claims/*-shared.parquet"))
    incremental = seen(project)
    project.build("--target", "csv", "--force")
    assert seen(project) == incremental
