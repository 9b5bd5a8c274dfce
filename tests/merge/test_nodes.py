"""Which records are one node, and which id and label it gets."""

import biotope


def test_claims_with_one_id_are_one_node_with_all_their_properties(project, mine):
    mine.source("a", gene="id,symbol,name g1,TP53, g1,,p53 G1,EGFR,")
    mine.source("b", gene="id,length g1,7")
    run = project.build()
    assert project.nodes() == {
        "g1": ("gene", {"symbol": "TP53", "name": "p53", "length": 7}),
        "G1": ("gene", {"symbol": "EGFR"}),
    }
    assert run.err == ""


def test_unrelated_classes_on_one_node_are_refused(project, mine):
    mine.source("a", gene="id,acc x,1 g,2", drug="id x", protein="id,acc p,2")
    mine.classes(gene="bio_entity", protein="bio_entity")
    mine.keys(a="BioEntity.key = acc")
    text = project.build(code=1).err
    assert "1 id, such as 'x', would be both gene (mappings/a.mapping.yaml:1) and drug" in text
    assert "keys make 1 node, such as the one of 'g' and 'p', both gene" in text


def test_keys_are_inherited_from_every_parent_and_the_most_specific_class_is_the_label(project, mine):
    mine.source("a", feature="id,primary_identifier f1,P1 f2,P2 same,", marker="id,probe m1,X")
    mine.source("b", gene="id,primaryIdentifier,probe g1,P1,X same,,")
    mine.classes(gene="feature marker", feature="BioEntity")
    mine.keys(b="BioEntity.one = PrimaryIdentifier\nmarker.two = probe")
    project.build()
    assert {id_: label for id_, (label, _) in project.nodes().items()} == {
        "f1": "gene",
        "f2": "feature",
        "same": "gene",
    }
    assert mine.merged()["f1"] == ["g1", "m1"]


def test_a_match_needs_the_key_on_one_side_and_equal_values_in_all_its_fields(project, mine):
    mine.source("a", gene="id,symbol,taxon a1,A,1 a2,B,1 a3,C, a4,d,1 a5,,")
    mine.source("b", gene="id,symbol,taxon b1,A,1 b2,B,2 b3,C, b4,D,1 b5,, b6,E,1 b7,E,1")
    mine.source("c", gene="id,symbol,taxon c6,E,1")
    mine.keys(a="Gene.key = symbol, taxon", b="")
    project.build()
    assert {id_: others for id_, others in mine.merged().items() if others} == {"a1": ["b1"]}
    assert len(mine.merged()) == 12


def test_a_number_equals_its_text(project, mine):
    mine.source("a", gene="id,entrez a1,7157 a2,12 a3,9007199254740993")
    mine.source("b", gene="id,entrez b1,7157 b2,012 b3,x")
    mine.source("c", gene="id,entrez c1,7157.0 c2,12.5")
    mine.keys(a="Gene.key = entrez")
    project.build()
    assert {id_: others for id_, others in mine.merged().items() if others} == {"a1": ["b1", "c1"]}


def test_references_match_to_any_depth_and_are_written_as_edges(project, mine):
    for name, taxon in ("a", 1), ("b", 1), ("c", 2):
        levels = " ".join(f"{name}{n},part,{name}{n - 1}," for n in (3, 2, 1))
        genes = f"id,name,parent,organism {levels} {name}0,root,,{name}o"
        mine.source(name, gene=genes, organism=f"id,taxon {name}o,{taxon}")
    keys = "Gene.below = name, parent\nGene.top = name, organism\nOrganism.key = taxon"
    mine.keys(a=keys, c=keys)
    project.build()
    assert mine.merged() == {f"a{n}": [f"b{n}"] for n in "0123o"} | {f"c{n}": [] for n in "0123o"}
    assert project.nodes()["a1"] == ("gene", {"name": "part", "same_as": ["b1"]})
    assert [edge[:3] for edge in project.edges() if edge[0] in ("a0", "a1")] == [
        ("a0", "gene_organism", "ao"),
        ("a1", "gene_parent", "a0"),
    ]
    assert project.metrics()["conflicts"] == 0


def test_references_in_a_circle_prove_nothing_and_dangling_ones_match_by_text(project, mine):
    mine.source("a", gene="id,name,parent a1,x,a1 a2,y,gone a3,z,lost")
    mine.source("b", gene="id,name,parent b1,x,b1 b2,y,gone b3,z,missing")
    mine.keys(a="Gene.key = name, parent")
    project.build()
    assert {id_: others for id_, others in mine.merged().items() if others} == {"a2": ["b2"]}


def test_matches_chain_and_a_source_with_two_records_in_a_node_is_listed(project, mine):
    mine.source("a", gene="id,x,y a2,1, a10,,2 a3,5,5")
    mine.source("b", gene="id,x,y b1,1,2")
    mine.keys(b="Gene.x = x\nGene.y = y")
    assert "keys merge 2 ids of a into 1 node" in project.build().err
    assert mine.merged() == {"a10": ["a2", "b1"], "a3": []}
    assert mine.report("duplicates", "node", "source", "id", "file") == [
        ("a10", "a", "a2", "data/a/gene.csv"),
        ("a10", "a", "a10", "data/a/gene.csv"),
    ]


def test_files_of_one_source_share_its_keys_and_may_each_give_part_of_one(project, mine):
    mine.source("one", gene="id,symbol x1,A x2,B", top={"source": "x"})
    mine.source("two", gene="id,taxon x1,9606 x2,7227", top={"source": "x"})
    mine.source("y", gene="id,symbol,taxon y1,A,9606 y2,B,9606")
    mine.keys(x="Gene.key = symbol, taxon")
    project.build()
    assert mine.merged() == {"x1": ["y1"], "x2": [], "y2": []}


def test_the_id_comes_from_the_class_entry_then_the_first_file_then_the_smallest(project, mine):
    mine.source("a", gene="id,key z1,1 z2,2 y2,2", drug="id,key zd,1")
    mine.source("b", gene="id,key b1,1 b2,2", drug="id,key bd,1")
    mine.source("c", gene="id,key c1,1")
    mine.keys(b="Gene.key = key\nDrug.key = key")
    mine.classes(gene="feature")
    mine.priorities("Feature = c, *", "Drug.key = b, a")
    project.build()
    assert mine.merged() == {"c1": ["b1", "z1"], "y2": ["b2", "z2"], "zd": ["bd"]}


def test_an_alignment_is_a_key_whose_a_side_gives_the_id_and_label(project, mine):
    links = {"near": {end: {"entity": "locus", "field": end} for end in ("source", "target")}}
    mine.source("a", locus="id,code,band l1,1,p l2,2,q l3,2,q", near="source,target l1,l2", slots=links)
    mine.source("b", gene="id,entrez g1,1 g4,4 g5,4")
    mine.align(("b.gene.entrez", "a.locus.code"))
    mine.priorities("Gene.band = a")
    project.build()
    assert project.nodes()["g1"] == ("gene", {"entrez": 1, "code": 1, "band": "p", "same_as": ["l1"]})
    assert mine.merged() == {"g1": ["l1"], "l2": [], "l3": [], "g4": [], "g5": []}
    assert project.edges() == [("g1", "near", "l2", {})]


def test_an_alignment_names_only_the_nodes_that_it_joined(project, mine):
    mine.source("a", gene="id,code,symbol a1,1, a2,2,S a3,3,")
    mine.source("b", gene="id,code b1,1 b3,3")
    mine.source("c", gene="id,code,symbol c1,1, c2,,S")
    mine.align(("b.gene.code", "a.gene.code"), ("c.gene.code", "b.gene.code"))
    mine.keys(c="Gene.key = symbol")
    project.build()
    assert mine.merged() == {"c1": ["a1", "b1"], "a2": ["c2"], "b3": ["a3"]}


def test_a_node_that_swallows_many_records_gets_a_warning_with_the_value(project, mine):
    rows = [f"a{n:02},unknown" for n in range(12)] + [f"b{n},TP53" for n in range(9)]
    mine.source("a", gene=" ".join(["id,symbol", *rows]))
    mine.keys(a="# by symbol\nGene.key_symbol = symbol")
    warnings = [line for line in project.build().err.splitlines() if "swallows" in line]
    assert len(warnings) == 1
    assert "a_keys.properties:2: the node a00 swallows 12 records of a" in warnings[0]
    assert "Gene.key_symbol joins 12 of them on symbol = 'unknown'" in warnings[0]


def test_a_chain_in_id_order_takes_logarithmically_many_steps(project, mine):
    mine.keys(a="Gene.left = left\nGene.right = right")

    def steps(length):
        rows = (f"g{n:05},{n // 2},{(n + 1) // 2}" for n in range(length))
        project.write("data/a/gene.csv", "\n".join(["id,left,right", *rows]))
        built = biotope.build(force=True)
        assert built.metrics["nodes"] == {"gene": 1}
        return len(built.steps)

    mine.source("a", gene="id,left,right g,0,0")
    short, long = steps(64), steps(64 * 64)
    assert short < long <= short + 60


def test_a_value_that_many_records_share_is_not_compared_pair_by_pair(project, mine):
    mine.source("a", gene=" ".join(["id,symbol", *(f"g{n},same" for n in range(30_000))]))
    mine.keys(a="Gene.key = symbol")
    assert biotope.build(memory_limit="200MB").metrics["nodes"] == {"gene": 1}
