"""Which edges are one, and what becomes of orphans."""

import pytest


def test_edges_follow_their_nodes_and_are_one_unless_a_property_differs(project, mine):
    mine.source("a", gene="id,symbol a1,A a2,B", binds="source,target,score a1,a2,1 a1,a2,1 a1,a2, a2,a1,1")
    mine.source("b", gene="id,symbol b1,A b2,B", binds="source,target,score b1,b2,1 b1,a2,2 a1,b1,1")
    mine.source("c", binds="source,target b1,b2")
    mine.keys(a="Gene.key = symbol")
    project.build()
    assert [(source, target, properties.get("score")) for source, _, target, properties in project.edges()] == [
        ("a1", "a1", 1),
        ("a1", "a2", 1),
        ("a1", "a2", 2),
        ("a1", "a2", None),
        ("a2", "a1", 1),
    ]
    assert project.metrics()["conflicts"] == 0


def test_a_key_names_the_properties_that_count_and_the_rest_merge_like_a_nodes(project, mine):
    slots = {"binds": {"key": ["method"]}, "near": {"key": []}}
    binds = "source,target,method,score g1,g2,x,1 g1,g2,y,2 g1,g2,,3"
    mine.source("a", gene="id g1 g2", binds=binds, near="source,target,kb,side g1,g2,5,", slots=slots)
    binds = "source,target,method,score g1,g2,x,7 g1,g2,,"
    mine.source("b", binds=binds, near="source,target,kb,side g1,g2,5,left")
    mine.priorities("# none")
    text = project.build(code=1).err
    assert "Binds.score: conflict: sources differ on 1 edge" in text
    assert "g1 -> g2: '1' in a, '7' in b" in text
    mine.priorities("Binds.score = b, a")
    project.build()
    assert [edge[3] for edge in project.edges()] == [
        {"method": "x", "score": 7},
        {"method": "y", "score": 2},
        {"score": 3},
        {"kb": 5, "side": "left"},
    ]
    assert mine.report("conflicts", "label", "id", "target", "value") == [("binds", "g1", "g2", "1")]


@pytest.mark.parametrize(
    ("choice", "targets", "stubs", "orphans"),
    [
        ("drop", ["m"], {}, ["d", "f", "gone", "gone"]),
        ("keep", ["d", "f", "gone", "m", "gone"], {}, ["d", "f", "gone", "gone"]),
        ("stub", ["gone", "m", "gone"], {"gone": ("gene", {})}, ["d", "f"]),
    ],
)
def test_an_orphan_has_an_end_that_is_no_node_of_the_declared_class(project, mine, choice, targets, stubs, orphans):
    mine.classes(gene="feature", mirna="gene")
    mine.source(
        "a",
        gene="id g",
        mirna="id m",
        feature="id f",
        drug="id d",
        near="source,target g,gone",
        binds="source,target g,m g,f g,d g,gone",
        slots={"near": {"target": {"entity": "feature", "field": "target"}}},
    )
    project.build("--orphans", choice)
    assert [edge[2] for edge in project.edges()] == targets
    assert {id_: node for id_, node in project.nodes().items() if id_ not in tuple("gmfd")} == stubs
    assert sorted(mine.report("orphans", "target", "missing")) == [(target, "target") for target in orphans]
    assert project.metrics()["orphaned_count"] == len(orphans)


def test_orphans_can_fail_the_build_and_a_dangling_reference_is_one(project, mine):
    mine.source("a", gene="id,parent g,gone")
    assert "gene_parent has 1 orphan, such as 'g' -> 'gone'" in project.build("--orphans", "fail", code=1).err
    assert not (project.root / "build").exists()


@pytest.mark.parametrize("key", [None, []], ids=["distinct", "resolved"])
def test_of_slots_that_declare_different_ends_the_one_that_fits_best_counts(project, mine, key):
    def ends(source, target):
        declared = {"source": {"entity": source, "field": "source"}, "target": {"entity": target, "field": "target"}}
        return {"binds": declared | ({} if key is None else {"key": key})}

    binds = "source,target,score d,d,1 g,gone,1 gone,gone,1 g,g,1 d,g,1"
    mine.source("a", gene="id g", drug="id d", binds=binds, slots=ends("gene", "drug"))
    mine.source("b", binds=binds, slots=ends("drug", "gene"))
    project.build()
    assert project.edges() == [("d", "binds", "g", {"score": 1})]
    assert mine.report("orphans", "source", "target", "missing", "from_source") == [
        ("d", "d", "source", "a"),
        ("g", "gone", "target", "a"),
        ("gone", "gone", "both", "a"),
        ("g", "g", "source", "b"),
    ]
