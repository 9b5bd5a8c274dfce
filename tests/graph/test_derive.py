"""Relations from `schemas/derived.yaml`."""

import random

import networkx
import pytest

import biotope
from biotope.graph import closure

MAPPING = """
    entities:
      term: {record_set: terms, id: id, properties: {name: name}}
    relations:
      is_a:
        record_set: edges
        source: {entity: term, field: child}
        target: {entity: term, field: parent}
    """


@pytest.fixture
def ontology(project):
    def write(rules, edges=(("a", "b"), ("b", "c")), terms="abc"):
        files = {
            "terms.csv": "id,name\n" + "".join(f"{term},term {term}\n" for term in terms),
            "edges.csv": "child,parent\n" + "".join(f"{child},{parent}\n" for child, parent in edges),
        }
        project.source("onto", files, MAPPING)
        project.write("schemas/derived.yaml", rules)
        return project

    return write


def pairs(project, label):
    return [(source, target) for source, name, target, _ in project.edges() if name == label]


@pytest.mark.parametrize("seed", range(2))
def test_a_closure_in_many_batches_equals_networkx(ontology, monkeypatch, seed):
    monkeypatch.setattr(closure, "_BATCH_PAIRS", 50)
    chance, terms = random.Random(seed), [f"t{n}" for n in range(40)]
    edges = [(chance.choice(terms), chance.choice(terms)) for _ in range(50)]
    project = ontology("above: {closure: [is_a]}", edges, terms)
    project.build()
    graph = networkx.DiGraph(edges)
    assert pairs(project, "above") == sorted((term, far) for term in graph for far in networkx.descendants(graph, term))


def test_derived_edges_are_explained_exported_and_rebuilt_without_reading_data(ontology):
    rules = """
        above: {closure: [is_a]}
        summary:
          sql: |
            SELECT source, max(target) AS Target, sum(1) AS id, 1.5 AS _share, list(target ORDER BY target) AS every,
              TIMESTAMP '2024-01-02 03:04:05' AS "at"
            FROM above, range(2) GROUP BY source;
        """
    project = ontology(rules)
    project.write(".biotope/project.yaml", "name: test\nrequired_relations: [above]\n")
    project.build("--target", "csv,neo4j,kgx,rdf,graphml,parquet")
    values = {"id": 4, "_share": 1.5, "every": ["b", "b", "c", "c"], "at": "2024-01-02 03:04:05"}
    assert ("a", "summary", "c", values) in project.edges()
    assert "above" in project.read("build/biocypher-out/graph.nt")
    shown = project.run("explain", "a", "above", "c").out
    assert "Derived by the rule above (schemas/derived.yaml:1): closure of is_a" in shown
    with biotope.Graph(".") as graph:
        assert graph.explain("a", "summary", "c")["rule"]["line"] == 2
        assert {"label": "above", "direction": "out", "count": 2, "nodes": ["b", "c"]} in graph.explain("a")["edges"]
        assert [edge["ends"] for edge in graph.summary(full=True)["edges"]] == [[["term", "term"]]] * 3

    project.write("schemas/derived.yaml", "above: {sql: FROM is_a WHERE false}")
    steps = [step["name"] for step in project.build("--json").json["steps"]]
    assert not [name for name in steps if name.startswith("records_")]
    assert pairs(project, "above") == pairs(project, "summary") == []
    project.run("view", "--full")


def test_ends_that_are_no_nodes_are_orphans_and_repeats_are_one_edge(ontology):
    rows = "VALUES ('a', 'b'), ('a', 'b'), ('a', 'gone'), ('a', NULL)"
    project = ontology(f'odd: {{sql: "FROM ({rows}) AS t(source, target)"}}')
    assert [finding["code"] for finding in project.build("--json").json["findings"]] == [
        "derived_null_ends",
        "orphan_edges",
    ]
    assert pairs(project, "odd") == [("a", "b")]
    assert "odd,a,gone,target,derived,schemas/derived.yaml,1" in project.read("build/reports/orphans.csv")
    assert "gone" in project.run("view").out
    project.build("--orphans", "keep")
    assert pairs(project, "odd") == [("a", "b"), ("a", "gone")]
    assert "odd has 1 orphan" in project.build("--orphans", "fail", code=1).err


def test_check_finds_all_faults_of_the_rules_with_their_lines(ontology):
    project = ontology(
        """
        early: {closure: [late, isa]}
        late: {sql: "COPY term TO 'stolen.csv'"}
        reads: {sql: "FROM read_csv('data/onto/edges.csv')"}
        typo: {sql: "WITH own AS (FROM is_a) FROM own, terms"}
        term: {closure: [is_a]}
        both: {closure: [is_a], sql: FROM is_a}
        Upper: {closure: [is_a]}
        """
    )
    findings = project.run("check", "--json", code=1).json["findings"]
    assert {finding["file"] for finding in findings} == {"schemas/derived.yaml"}
    assert sorted((finding["line"], finding["code"]) for finding in findings) == [
        (1, "unknown_label"),
        (1, "unknown_label"),
        (2, "query_not_read_only"),
        (3, "query_not_read_only"),
        (4, "unknown_view"),
        (5, "label_clash"),
        (6, "invalid_value"),
        (7, "invalid_name"),
    ]


@pytest.mark.parametrize(
    ("rule", "code"),
    [
        ("{closure: [is_a], max_edges: 2}", "derived_too_large"),
        ("{sql: 'SELECT 1 AS source, range AS target FROM range(1000000000000)', max_edges: 9}", "derived_too_large"),
        ("{sql: SELECT source FROM is_a}", "missing_column"),
        ("{sql: 'SELECT *, {a: 1} AS nested FROM is_a'}", "nested_property"),
        ("{sql: 'SELECT *, CAST(source AS INT) AS n FROM is_a'}", "invalid_query"),
    ],
)
def test_a_rule_that_fails_on_the_data_is_named(ontology, rule, code):
    project = ontology(f"\n\n# a comment\nbad: {rule}")
    (finding,) = project.build("--json", code=1).json["findings"]
    assert (finding["code"], finding["file"], finding["line"]) == (code, "schemas/derived.yaml", 2)
