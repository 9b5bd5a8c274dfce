import shutil

import rdflib
from rdflib.compare import isomorphic

HEAD = '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:x="urn:x:">\n'
TURTLE = """@prefix x: <urn:x:> .
x:a x:says "", "two\\r\\nlines, \\"quoted\\""@en, 7, "_:b" ; x:has [ x:list ( x:b [] ) ] .
"""


def graph_of(rows):
    def node(text):
        return rdflib.BNode(text[2:]) if text.startswith("_:") else rdflib.URIRef(text)

    graph = rdflib.Graph()
    for row in rows:
        is_typed = not row["language"] and row["datatype"] != str(rdflib.XSD.string)
        literal = rdflib.Literal(row["object"], row["language"], row["datatype"] if is_typed else None)
        graph.add((node(row["subject"]), node(row["predicate"]), literal if row["is_literal"] else node(row["object"])))
    return graph


def test_triples_are_those_of_rdflib_and_blank_nodes_keep_their_names(data):
    known = rdflib.Graph().parse(data=TURTLE)
    data.write("a.ttl", TURTLE)
    data.write("b.nt", known.serialize(format="nt"))
    data.write("c.rdf", known.serialize(format="xml"))
    data.add()
    rows = {name: data.rows(name) for name in "abc"}
    assert all(isomorphic(graph_of(each), known) for each in rows.values())
    assert {row["subject"] for row in rows["a"]} & {row["subject"] for row in rows["c"]} == {"urn:x:a"}
    shutil.rmtree(data.project.root / ".biotope/parsed")
    assert data.rows("a") == rows["a"]


def test_an_entity_may_only_stand_for_a_namespace(data):
    start = '<?xml version="1.0" encoding="ISO-8859-1"?>\n<!DOCTYPE rdf:RDF [\n<!ENTITY x "urn:x:">\n'
    body = HEAD + '<rdf:Description rdf:about="&x;a"><x:p>é</x:p></rdf:Description></rdf:RDF>'
    data.write("t.owl", f'{start}<!-- <!ENTITY x "urn:other:"> -->]>\n{body}'.encode("latin-1"))
    data.write("u.owl", f'{start}<!ENTITY y "&x;&x;">]>\n{body}')
    data.write("v.owl", f'{start}<!ENTITY y SYSTEM "t.owl">]>\n{body}')
    said = data.add(code=1).err
    assert "u.owl:4: it declares the entity 'y'" in said
    assert "v.owl:4: it declares the entity 'y'" in said
    assert [(row["subject"], row["object"]) for row in data.rows()] == [("urn:x:a", "é")]


def test_a_fault_is_named_with_its_line(data):
    faults = {
        "a.nt": ("<urn:a> <urn:b> <urn:c> .\n<urn:a> <urn:b", "2: not readable as N-Triples"),
        "b.ttl": ("\n\nx:a x:b x:c .", "3: not readable as Turtle"),
        "c.rdf": (HEAD + '<rdf:Description rdf:about="urn:a"/>\n', "3: not readable as XML: it ends before"),
        "d.rdf": (HEAD + "\n<y:a/>\n</rdf:RDF>", "3: not readable as RDF/XML"),
        "e.owl": ('<Ontology xmlns="http://www.w3.org/2002/07/owl#"/>', " this syntax of OWL is not RDF"),
        "f.owl": ("Prefix(:=<urn:x:>)\nOntology()", " this syntax of OWL is not RDF"),
        "h.ttl": ("<urn:a> <urn:b> <<( " * 50_000 + "<urn:a> <urn:b> 1" + " )>>" * 50_000, "1: a triple inside"),
        "g.ttl": ("<urn:a> <urn:b> <<( <urn:a> <urn:b> 1 )>> .", "1: a triple inside a triple"),
    }
    for name, (content, _) in faults.items():
        data.write(name, content)
    said = " ".join(data.add(code=1).err.split())
    assert [name for name, (_, message) in faults.items() if f"{name}:{message}" not in said] == []
