import pytest

import biotope

TP53 = "ensembl:ENSG00000141510"


def words(text):
    return " ".join(text.split())


def test_any_id_gives_the_same_node(example):
    found = example.run("explain", "ncbigene:7157", "--json").json
    with biotope.Graph(example.root) as graph:
        assert found == graph.explain(TP53) == graph.explain("registry:R1")
    assert (found["id"], found["same_as"]) == (TP53, ["ncbigene:7157", "registry:R1"])
    assert [(r["source"], r["file"], r["row"], [j["values"] for j in r["joined_by"]]) for r in found["records"]] == [
        ("clinic", "data/clinic/diseases.jsonl", 1, [{"ncbiId": 7157}]),
        ("genome", "data/genome/genes.csv", 1, [{"symbol": "TP53"}]),
        ("registry", "data/registry/genes.tsv", 1, [{"ncbiId": 7157}, {"symbol": "TP53"}]),
    ]


def test_a_value_has_its_winner_losers_and_rule(example):
    text = words(example.run("explain", TP53).out)
    assert (
        'name = "tumor protein p53" from registry, data/registry/genes.tsv row 1'
        ' beats "cellular tumor antigen p53" from genome, data/genome/genes.csv row 1'
        " by Gene.name = registry, genome (schemas/example_priorities.properties:3)"
    ) in text
    assert "Gene.key_symbol = symbol (schemas/genome_keys.properties:1)" in text
    assert "gene_associated_with_disease out 1 clinic:D1" in text


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["entrez:7157"], 1, "Did you mean 'ncbigene:7157'?"),
        (["REGISTRY:r1 "], 1, "Did you mean 'registry:R1'?"),
        (["TP53'; --"], 1, "`biotope query` finds a node"),
        (["caf\udce9"], 1, "UTF-8"),
        ([TP53, "gene_associated_with_diseas", "clinic:D1"], 1, "Did you mean 'gene_associated_with_disease'?"),
        (["clinic:D1", "gene_associated_with_disease", TP53], 1, "the other way round"),
        ([TP53, "gene_associated_with_disease", "clinic:D99"], 1, "No node has the id 'clinic:D99'"),
        ([TP53, "clinic:D1"], 2, "source, label and target"),
        ([TP53, "--limit", "0"], 2, "from 1 to"),
    ],
)
def test_what_is_not_there(example, arguments, code, message):
    assert message in example.run("explain", *arguments, code=code).err


def test_parallel_edges_are_told_apart_by_their_key(project):
    project.source(
        "lab",
        {"t.csv": "a,b,method,score,paper\nx,y,m1,1,p2\nx,y,m2,5,p1\nx,y,m1,2,p1\nx,y,,7,\n"},
        """
        entities:
          gene: {record_set: t, id: a}
          term: {record_set: t, id: b}
        relations:
          has:
            record_set: t
            source: {entity: gene, field: a}
            target: {entity: term, field: b}
            key: [method]
            properties: {method: method, score: score, papers: {field: paper, merge: collect}}
        """,
    )
    project.build()
    edges = project.run("explain", "x", "has", "y", "--json").json["edges"]
    assert [[record["row"] for record in edge["records"]] for edge in edges] == [[1, 3], [2], [4]]
    text = words(project.run("explain", "x", "has", "y").out)
    assert "3 edges, which differ in method." in text
    assert "score = 1 from lab, data/lab/t.csv row 1 beats 2 from lab, data/lab/t.csv row 3 by the first value" in text
    assert 'papers = ["p1", "p2"] adds ["p2"] from lab, data/lab/t.csv row 1 adds ["p1"]' in text


def test_orphans_and_stubs(linked):
    project = linked(["g"], ["t"], [("g", "lost")])
    assert "An orphan, set aside" in project.run("explain", "g", "has", "lost").out
    assert "an end of 1 orphan of has" in project.run("explain", "lost", code=1).err
    project.build("--orphans", "keep")
    edges = project.run("explain", "g", "has", "lost", "--json").json["edges"]
    assert [(edge["missing"], edge["written"]) for edge in edges] == [(["target"], True)]
    project.build("--orphans", "stub")
    assert "A stub" in project.run("explain", "lost").out


def test_a_hub_gives_bounded_output_and_true_counts(project):
    rows = "".join(f"r{n},-,name {n},{n}\n" for n in range(5000))
    project.source(
        "lab",
        {"t.csv": "id,code,name,n\n" + rows},
        """
        entities:
          gene: {record_set: t, id: id, properties: {code: code, name: name, n: {field: n, merge: collect}}}
        """,
    )
    project.write("schemas/lab_keys.properties", "Gene.key = code\n")
    project.build()
    found = project.run("explain", "r4999", "--json", "--limit", 3).json
    _, name, collected = found["properties"]
    assert (found["id_count"], found["record_count"], len(found["same_as"]), len(found["records"])) == (
        5000,
        5000,
        3,
        3,
    )
    assert (found["records"][0]["joined_by"][0]["ids"], name["loser_count"], len(name["losers"])) == (5000, 4999, 3)
    assert (collected["value"], collected["item_count"]) == ([0, 1, 2], 5000)
    assert len(project.run("explain", "r4999").out.splitlines()) < 80
    text = words(project.run("view").out)
    assert "gene 1,000-9,999 1 r0 (5,000 ids)" in text
    assert "5,000 ids of lab merge into 1 node" in text


def test_names_that_the_tables_use_may_be_properties(project):
    names = ["id", "element", "node", "label", "v0", "same_as", "_claim", "value", "_element", 'it\'s "odd"']
    properties = ", ".join("'{}': {{field: v, merge: collect}}".format(name.replace("'", "''")) for name in names)
    project.source(
        "lab",
        {"t.csv": "k,v\n\x1b[31m',\x1b[2J\n"},
        f"""
        entities:
          gene: {{record_set: t, id: k, properties: {{{properties}}}}}
        relations:
          loop:
            record_set: t
            source: {{entity: gene, field: k}}
            target: {{entity: gene, field: k}}
            properties: {{{properties}}}
        """,
    )
    project.build()
    project.build("--force")
    node = "\x1b[31m'"
    wanted = {name: ["\x1b[2J"] for name in names}
    for found in (
        project.run("explain", node, "--json").json,
        project.run("explain", node, "loop", node, "--json").json["edges"][0],
    ):
        assert {each["name"]: each["value"] for each in found["properties"]} == wanted
    for arguments in (["explain", node], ["view"], ["query", "FROM gene"]):
        assert "\x1b" not in project.run(*arguments).out
    assert project.run("view", "--json").json["clusters"] == []


def test_winners_and_losers_are_those_of_the_build(project):
    mapping = "entities: {gene: {record_set: genes, id: id, properties: {code: code, level: level}}}"
    project.source("a", {"genes.csv": "id,code,level\ng,250.10,0.0\n"}, mapping)
    project.source("b", {"genes.csv": "id,code,level\ng,250.10,-0.0\ng,E11,1.5\n"}, mapping)
    with biotope.build(targets=["jsonl"]) as graph:
        explained = graph.explain("g")["properties"]
    assert (
        {each["name"]: each["value"] for each in explained} == project.nodes()["g"][1] == {"code": "250.10", "level": 0}
    )
    assert [[loser["value"] for loser in each["losers"]] for each in explained] == [["E11"], [1.5]]
    assert [each["agreeing_count"] for each in explained] == [1, 1]
