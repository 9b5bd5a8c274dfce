"""Whose value wins, and what is said of the conflicts that nothing settles."""

import re


def test_the_highest_source_with_a_value_wins_and_every_loser_is_listed(project, mine):
    mine.source("a", gene="id,name,band,note g1,A,pa, g2,same,,")
    mine.source("b", gene="id,name,band,note g1,B,pb,nb g2,same,,")
    mine.source("c", gene="id,name,band,note g1,C,,nc")
    mine.classes(gene="feature")
    mine.priorities("Feature = a, b, c", "feature.NAME = c, *, a")
    assert project.build().err == ""
    assert project.nodes() == {
        "g1": ("gene", {"name": "C", "band": "pa", "note": "nb"}),
        "g2": ("gene", {"name": "same"}),
    }
    rule = "schemas/test_priorities.properties:"
    assert mine.report("conflicts", "id", "property", "value", "source", "winning_value", "winning_source", "rule") == [
        ("g1", "band", "pb", "b", "pa", "a", f"{rule}1"),
        ("g1", "name", "A", "a", "C", "c", f"{rule}2"),
        ("g1", "name", "B", "b", "C", "c", f"{rule}2"),
        ("g1", "note", "nc", "c", "nb", "b", f"{rule}1"),
    ]
    assert project.metrics()["conflicts"] == 3


def test_without_priorities_the_first_value_wins_with_a_warning(project, mine):
    mine.source("a", gene="id,name g1, g1,second g1,first", feature="id,name,band g1,slot,p")
    mine.source("b", gene="id,name,band g1,file,q")
    mine.classes(gene="feature")
    assert "gene.name: 1 conflict settled by order" in project.build().err
    assert project.nodes() == {"g1": ("gene", {"name": "second", "band": "p"})}
    assert mine.report("conflicts", "value") == [("q",), ("first",), ("slot",), ("file",)]


def test_within_one_source_the_first_value_wins_whatever_the_priorities(project, mine):
    mine.source("a", gene="id,name g1,first g1,second")
    mine.source("b", gene="id,name g1,first")
    mine.priorities("# none")
    assert "g1 keeps 'first' over 'second'" in project.build().err
    assert project.metrics()["conflicts"] == 1


def test_all_unsettled_conflicts_come_at_once_with_lines_that_settle_them(project, mine):
    for name in "abc":
        rows = " ".join(f"g{n},{name}{n},{name if n < 2 else ''},same" for n in range(5))
        mine.source(name, gene=f"id,name,band,kind {rows}", go_term=f"id,name t1,{name}")
    entries = ["Gene.band = a, *", "Gene.kind = b, a"]
    mine.priorities(*entries)
    text = project.build(code=1).err
    assert text.count("error:") == 4
    assert "warning:" not in text
    assert "Gene.name: conflict: sources differ on 5 nodes, and no entry ranks them." in text
    assert "g0: 'a0' in a, 'b0' in b, 'c0' in c" in text
    assert "g3: 'a3'" not in text
    assert (
        "test_priorities.properties:1: Gene.band: conflict: the sources under * in `Gene.band = a, *` differ on 2"
        in text
    )
    assert "5 merged nodes got a value from a source that `Gene.kind = b, a` omits" in text
    lines = re.findall(r"most trusted first\):  (.*)", text)
    assert sorted(lines) == [
        "Gene.band = a, b, c, *",
        "Gene.kind = b, a, c",
        "Gene.name = a, b, c",
        "GoTerm.name = a, b, c",
    ]
    mine.priorities(*lines)
    assert project.build().err == ""


def test_a_class_and_its_subclass_are_offered_one_line(project, mine):
    mine.source("a", gene="id,name,x:y g,A,1", feature="id,name f,A")
    mine.source("b", feature="id,name g,B f,B")
    mine.source("c", gene="id,name,x:y g,C,2")
    mine.classes(gene="feature")
    mine.priorities("# none")
    lines = re.findall(r"most trusted first\):  (.*)", project.build(code=1).err)
    assert lines == ["Feature.name = a, b, c", r"Gene.x\:y = a, c", "Feature.name = a, b, c"]
    mine.priorities(*lines)
    assert project.build().err == ""


def test_warn_settles_by_order_what_the_entries_leave_open(project, mine):
    for name in "abc":
        mine.source(name, gene=f"id,free,wild,top,omits g1,{name},{name},{name},{name}")
    mine.priorities("Gene.wild = *, a", "Gene.top = c, *", "Gene.omits = c")
    assert project.build("--on-conflict", "warn").err.count("conflict: ") == 4
    assert project.nodes() == {"g1": ("gene", {"free": "a", "wild": "b", "top": "c", "omits": "c"})}
    assert project.metrics()["conflicts"] == 4


def test_an_unlisted_source_may_make_nodes_and_give_nulls(project, mine):
    mine.source("a", gene="id,name g1,A")
    mine.source("b", gene="id,name g1, g2,B g2,B")
    mine.priorities("Gene = a")
    project.build()
    assert project.nodes() == {"g1": ("gene", {"name": "A"}), "g2": ("gene", {"name": "B"})}


def test_a_reference_is_ranked_like_a_value_and_a_collected_property_is_not(project, mine):
    collect = {"gene": {"properties": {"tag": {"field": "tag", "merge": "collect"}}}}
    mine.source("a", gene="id,organism,tag g1,o1,z g1,,m", organism="id o1 o2", slots=collect)
    mine.source("b", gene="id,organism,tag g1,o2,m g2,o1,", slots=collect)
    mine.priorities("Gene.organism = b, a")
    project.build()
    assert project.edges() == [("g1", "gene_organism", "o2", {}), ("g2", "gene_organism", "o1", {})]
    assert project.nodes()["g1"] == ("gene", {"tag": ["m", "z"]})
    assert mine.report("conflicts", "property", "value", "winning_value") == [("organism", "o1", "o2")]


def test_a_property_of_several_types_takes_the_one_that_holds_all_values(project, mine):
    mine.source("a", gene="id,size,code g1,1,7 g2,2,8")
    mine.source("b", gene="id,size,code g1,1.0,7 g3,2.5,x")
    mine.priorities("# none")
    assert "gene.code is integer at mappings/a.mapping.yaml:1, text at" in project.build().err
    assert [project.nodes()[id_][1] for id_ in ("g1", "g3")] == [{"size": 1, "code": "7"}, {"size": 2.5, "code": "x"}]
