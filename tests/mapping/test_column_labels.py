import pytest

from biotope.mapping.column_labels import label_of

NODES = """\
id,category,name,code
g1,,first,1
g1,biolink:Gene,second,1
g2,gene,early,2
g2,,late,2
c1,biolink:SmallMolecule,salt,3
u1, ,unknown,4
,biolink:Ghost,no id,5
"""
EDGES = "s,p,o,score\nc1,biolink:affects,g1,1\nc1,affects,g1,2\nc1,,g1,3\ng1,binds,x9,4\ng2,binds,gone,5\n"
MAPPING = """
    entities:
      thing: {record_set: nodes, label: category, id: id, properties: [name, code]}
    relations:
      link:
        record_set: edges
        label: p
        source: {entity: thing, field: s}
        target: {entity: gene, field: o}
        key: []
        properties: [score]
"""


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("biolink:SmallMolecule", "small_molecule"),
        ("https://w3id.org/biolink/vocab/RNAProduct", "rna_product"),
        (" part of ", "part_of"),
        ("5_prime_UTR", "5_prime_utr"),
        ("Protéine", "proteine"),
    ],
)
def test_a_label_is_the_snake_case_of_what_follows_the_prefix(text, label):
    assert label_of(text) == label


def test_labels_from_a_column_merge_like_named_ones(project):
    project.source("kg", {"nodes.csv": NODES, "edges.csv": EDGES}, MAPPING)
    gene = "entities: {gene: {record_set: t, id: id, properties: [name, code]}}"
    project.source("lab", {"t.csv": "id,name,code\nx9,trusted,2\n"}, gene)
    project.write("schemas/lab_keys.properties", "Thing.key = code")
    project.write("schemas/kg_priorities.properties", "Thing = lab, kg\nSmallMolecule.name = lab, kg")
    for _ in ("read", "cached"):
        project.write("schemas/model.yaml", f"# {_}")
        project.build()
        assert project.nodes() == {
            "g1": ("gene", {"name": "first", "code": 1}),
            "x9": ("gene", {"name": "trusted", "code": 2, "same_as": ["g2"]}),
            "c1": ("small_molecule", {"name": "salt", "code": 3}),
            "u1": ("thing", {"name": "unknown", "code": 4}),
        }
        assert project.edges() == [
            ("c1", "affects", "g1", {"score": 1}),
            ("c1", "link", "g1", {"score": 3}),
            ("g1", "binds", "x9", {"score": 4}),
        ]
    assert "binds,x9,gone,target,kg,data/kg/edges.csv,5" in project.read("build/reports/orphans.csv")
    assert [record["row"] for record in project.run("explain", "c1", "--json").json["records"]] == [5]
    assert "nothing was built" not in project.run("view").text
    assert "(small_molecule c1)" in project.run("map", "preview").text
    assert "unless a `label:` gives it" in project.run("check").text


@pytest.mark.parametrize(
    ("values", "said"),
    [
        (
            [f"kind {n}" for n in range(1001)],
            "yaml:3: entities.thing.label: the column gives more than the limit of 1,000",
        ),
        (["gene", "RO:0002200"], "'RO:0002200' (data/kg/nodes.csv row 2) gives no label"),
        (["protein"], "yaml:9: relations.link.target.entity: no entity 'gene'"),
        (["gene", "binds"], "clashes with"),
    ],
)
def test_labels_that_cannot_be(project, values, said):
    nodes = "id,category,name,code\n" + "".join(f"n{n},{value},x,1\n" for n, value in enumerate(values))
    project.source("kg", {"nodes.csv": nodes, "edges.csv": EDGES}, MAPPING)
    assert said in project.build(code=1).text


def test_preview_checks_queries_on_the_labels_that_the_rows_give(project):
    project.source("d", {"t.csv": "id,kind\na,Gene\n"}, "entities:\n  thing: {record_set: t, id: id, label: kind}")
    project.write("schemas/derived.yaml", "self: {sql: 'SELECT id AS source, id AS target FROM gene'}")
    assert "(gene a)" in project.run("map", "preview").text


def test_orphans_of_only_one_of_a_columns_labels_are_listed(project):
    mapping = """
    entities:
      thing: {record_set: t, id: a}
    relations:
      link: {record_set: t, label: kind, source: {entity: thing, field: a}, target: {entity: thing, field: b}}
    """
    project.source("d", {"t.csv": "a,kind,b\nx,binds,y\ny,treats,z\n"}, mapping)
    project.build()
    assert project.read("build/reports/orphans.csv").splitlines()[1:] == ["treats,y,z,target,d,data/d/t.csv,2"]
