"""`map scaffold --infer`: what it finds, what it must not find, and that its draft builds."""

import sqlite3
from collections import Counter
from contextlib import closing

import pytest


def table(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"


def infer(project, name, files, *flags):
    for file, content in files.items():
        project.write(f"data/{name}/{file}", content)
    project.run("add", f"data/{name}", *flags)
    project.run("map", "scaffold", f"data/{name}", "--infer")
    return project.read(f"mappings/{name}.mapping.yaml")


def build(project):
    project.build("--orphans", "fail")
    assert project.metrics()["conflicts"] == 0
    return project.nodes(), project.edges()


def labels(edges):
    return Counter(label for _, label, _, _ in edges)


def test_numbers_refer_only_where_a_name_says_so_and_never_fuse(project):
    patients = [(n, n % 3 + 1, n % 2, "NA" if n == 1 else n + 0.5, -999 if n == 2 else n, n % 4) for n in range(1, 31)]
    files = {
        "wards.csv": table("id,floor", [(1, 1), (2, 1), (3, 2)]),
        "patients.csv": table("id,ward_id,is_ward,weight,pulse,bed_id", patients),
        "drugs.csv": table("code,tags", [("asa", "pain|fever"), ("ibu", "pain"), ("pen", "-")]),
        "takes.csv": table("patient_id,drug,dose", [(1, "asa", 1), (1, "ibu", 2), (2, "asa", 3)]),
        "notes.csv": table("day,patient_id,drugs", [("2024-01-01", 0, "asa;ibu"), ("2024-01-01", 2, "asa")]),
        "genes.csv": table("gene_id,alias", [*((f"G{n}", f"a{n}") for n in range(10)), ("G1", "other")]),
    }
    text = infer(project, "clinic", files)
    nodes, edges = build(project)

    assert labels(edges) == {"patient_ward": 30, "take": 3, "note_patient": 1, "note_drugs": 3}
    assert nodes["ward:1"] == ("ward", {"floor": 1})
    assert nodes["patient:1"] == ("patient", {"is_ward": 1, "pulse": 1, "bed_id": 1})
    assert nodes["patient:2"][1] == {"is_ward": 0, "weight": 2.5, "bed_id": 2}
    assert (nodes["drug:asa"][1], nodes["drug:pen"][1]) == ({"tags": ["pain", "fever"]}, {})
    assert nodes["gene:G1"][1] == {"alias": ["a1", "other"]}
    assert ("patient:1", "take", "drug:ibu", {"dose": 2}) in edges
    assert "# 3 of 3 values in wards.id" in text
    assert "'0' is no id, so null" in text

    assert "      # bed: {entity: ward" in text
    project.write("mappings/clinic.mapping.yaml", text.replace("# bed:", "bed:"))
    assert labels(build(project)[1])["patient_bed"] == 23


def test_a_second_dataset_refers_to_the_nodes_of_the_first(project):
    first = {
        "patients.csv": table("id,age", [(1, 30), (2, 40)]),
        "terms.csv": table("id,name", [("HP:1", "one"), ("HP:2", "two")]),
    }
    infer(project, "first", first)
    second = {
        "findings.csv": table("patient_id,hpo,gene_id", [(1, "HP_1", ""), (2, "HP_2", ""), (2, "HP_1", "")]),
        "samples.csv": table("id,volume", [(1, 2), (2, 1)]),
        "synonyms.csv": table("id,name", [("HP:1", "uno|eins"), ("HP:2", "uno")]),
        "pairs.csv": table("protein1,protein2", [("P1", "P2"), ("P1", "P3")]),
    }
    infer(project, "second", second)
    nodes, edges = build(project)

    assert labels(edges) == {"finding": 3, "pair": 2}
    assert ("patient:2", "finding", "HP:1", {}) in edges
    assert nodes["HP:1"] == ("term", {"name": "one", "second_name": ["uno", "eins"]})
    assert Counter(label for label, _ in nodes.values()) == {"patient": 2, "sample": 2, "term": 2, "protein": 3}


def test_declared_keys_come_first(project):
    path = project.write("data/shop/shop.sqlite", b"")
    with closing(sqlite3.connect(path)) as database:
        database.executescript("""
            CREATE TABLE staff (id INT, badge INT PRIMARY KEY, mail TEXT UNIQUE, boss INT REFERENCES staff (badge));
            CREATE TABLE shifts (day INT, slot INT, who TEXT REFERENCES staff (mail), PRIMARY KEY (day, slot));
            CREATE TABLE unused (id INT PRIMARY KEY, "a "" b" TEXT);
            INSERT INTO staff VALUES (1, 2, 'a', NULL), (2, 1, 'b', 2);
            INSERT INTO shifts VALUES (1, 1, 'a'), (1, 2, 'a');
        """)
    infer(project, "shop", {})
    nodes, edges = build(project)

    assert [(label, target) for _, label, target, _ in edges] == [
        *[("shift_who", "staff:2")] * 2,
        ("staff_boss", "staff:2"),
    ]
    assert sorted(values["slot"] for label, values in nodes.values() if label == "shift") == [1, 2]


def test_the_usual_mappings_of_an_ontology_its_annotations_and_features(project):
    line = "U\tP1\tabc\t{}\t{}\tPMID:{}\tIDA\t\tC\t\t\tprotein\ttaxon:1\t20240101\tU\t\t\n"
    annotations = [("located_in", "GO:1", 1), ("located_in", "GO:1", 2), ("NOT|located_in", "GO:2", 3)]
    files = {
        "go.obo": "format-version: 1.2\n\n[Term]\nid: GO:1\nname: one\nis_a: GO:2\n\n[Term]\nid: GO:2\nis_a: X:1\n",
        "goa.gaf": "!gaf-version: 2.2\n" + "".join(line.format(*row) for row in annotations),
        "genes.gff3": "##gff-version 3\nc\t.\tmRNA\t1\t90\t.\t+\t.\tID=m\nc\t.\texon\t1\t9\t.\t+\t.\tParent=m\n"
        "c\t.\tCDS\t1\t9\t.\t+\t0\tID=c;Parent=m\nc\t.\tCDS\t20\t29\t.\t+\t1\tID=c;Parent=m\n",
    }
    infer(project, "bio", files)
    nodes, edges = build(project)

    assert labels(edges) == {"is_a": 2, "located_in": 1, "part_of": 2}
    assert next(edge for edge in edges if edge[0] == "U:P1")[3]["references"] == ["PMID:1", "PMID:2"]
    assert (nodes["c"][0], nodes["c"][1]["start"], nodes["c"][1]["end"]) == ("cds", 1, 29)
    assert nodes["c:exon:1:9:+"][0] == "exon"


def test_the_usual_mappings_of_kgx_and_items(project):
    kgx = {
        "nodes.tsv": "id\tcategory\nA:1\tbiolink:NamedThing|biolink:SmallMolecule\n",
        "edges.tsv": "subject\tpredicate\tobject\nA:1\tbiolink:treats\tB:1\n",
    }
    infer(project, "kgx", kgx, "--format", "kgx")
    items = """<items><item id="1_1" class="Gene"><attribute name="symbol" value="eve"/></item>
        <item id="2_1" class="Protein"><collection name="genes"><reference ref_id="1_1"/></collection></item>
        <item id="3_1" class="Synonym"><reference name="subject" ref_id="1_1"/></item>
        <item id="3_2" class="Synonym"><reference name="subject" ref_id="2_1"/></item></items>"""
    infer(project, "mine", {"items.xml": items}, "--format", "items")
    nodes, edges = build(project)

    assert (nodes["A:1"][0], nodes["gene:1_1"]) == ("small_molecule", ("gene", {"symbol": "eve"}))
    assert [edge[:3] for edge in edges] == [
        ("A:1", "treats", "B:1"),
        ("protein:2_1", "protein_genes", "gene:1_1"),
        ("synonym:3_1", "synonym_subject", "gene:1_1"),
        ("synonym:3_2", "synonym_subject", "protein:2_1"),
    ]


def test_rows_of_several_files_and_odd_names_build_and_no_mapping_is_replaced(project):
    rows = table('when,"a ""b"": #c",select', [("x y", 1, "NA"), ("x y", 1, 2)])
    infer(project, "2024 log", {"jan.csv": rows, "feb.csv": rows.replace("x y", "z z")}, "--union")
    nodes, _ = build(project)

    assert Counter(values.get("select") for _, values in nodes.values()) == {None: 2, 2: 2}
    assert "the file exists" in project.run("map", "scaffold", "data/2024 log", "--infer", code=1).err


@pytest.mark.slow
def test_synthea_gives_a_graph_of_all_its_tables_with_nothing_typed(project, shared):
    files = {path.name: path.read_bytes() for path in (shared / "corpus/clinical/synthea").glob("*.csv")}
    text = infer(project, "synthea", files)
    nodes, edges = build(project)

    assert len(files) == 17
    rows = sum(len(content.splitlines()) - 1 for content in files.values())
    assert len(nodes) + labels(edges)["payer_transition"] == rows
    assert len(labels(edges)) == 33  # 32 references, and the table of edges with its two
    assert len(text.splitlines()) < 150


def test_tables_of_xrefs_and_of_sssom_matches_make_no_nodes_of_their_rows(project):
    xrefs = [(f"DOID:{n}", f"disease {n}", f"{db}:{n % 3}") for n in range(1, 5) for db in ("MESH", "NCIT", "UMLS")]
    text = infer(project, "do", {"all.csv": table("database_id,disease_name,xref", xrefs)})
    assert "  # xref:\n" in text
    header, sssom = "subject_id,predicate_id,object_id,mapping_justification", "MONDO:1,skos:exactMatch,{},semapv:X"
    files = {f"{name}.csv": f"{header}\n{sssom.format(id)}\n" for name, id in (("a", "OMIM:7"), ("b", "DOID:1"))}
    infer(project, "mondo", files)
    nodes, _ = build(project)
    assert {label for label, _ in nodes.values()} == {"disease"}
    assert nodes["DOID:1"][1] == {
        "disease_name": "disease 1",
        "xref": ["MESH:1", "NCIT:1", "UMLS:1"],
        "same_as": ["MONDO:1", "OMIM:7"],
    }

    files |= {"omim.csv": table("id,name", [("OMIM:7", "x"), ("OMIM:8", "y")])}
    infer(project, "omim", {"omim.csv": files.pop("omim.csv")})
    again = project.run("map", "scaffold", "data/mondo", "--infer", "--stdout").out
    assert "Some of its ids are linked as omim too" in again
