import gzip
import json
import re
from collections import Counter

import fastobo
import pytest
import rdflib

OBO = r"""format-version: 1.4
default-namespace: plants
! a comment

[Term]
id: PX:1
name: N-{2-[x]}amide {note="a } and a !"} ! comment
def: "Says \"no\"\nand a \\n! {a=b}" [BOOK:1 "why"] {source="x"}
subset: slim
xref: WEB:a\:b "described ! so"
xref: ART:1

[Term]
id: PX_Union:2
name: two \
lines
namespace: other
synonym: "b" EXACT LAY []
synonym: "a" BROAD []
narrow_synonym: "c" []
is_a: PX:1 ! parent
relationship: part_of PX:1 {cardinality="1"}
relationship: never_in PX:1
relationship: part_of PX:9 {gci_relation="part_of", gci_filler="PX:1"}
unknown_tag: is legal

[Instance]
id: PX:7

[Term]
id: PX:1
is_obsolete: true
replaced_by: PX_Union:2
alt_id: PX:8

[Typedef]
id: part_of
name: part of
xref: OTHER:1
xref: BFO:0000050

[Typedef]
id: never_in
name: never in
xref: RO:0002161
is_metadata_tag: true
"""
TURTLE = r"""@prefix : <http://purl.obolibrary.org/obo/> .
@prefix o: <http://www.geneontology.org/formats/oboInOwl#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:PX_1 a owl:Class ; rdfs:label "Amid"@de, "N-{2-[x]}amide"@en ; :IAO_0000115 "Says \"no\"\nand a \\n! {a=b}" ;
  o:hasOBONamespace "plants" ; o:inSubset <http://purl.obolibrary.org/obo/px#slim> ; o:hasDbXref "WEB:a:b", "ART:1" ;
  owl:deprecated true ; :IAO_0100001 :PX_Union_2 ; o:hasAlternativeId "PX:8" ; rdfs:subClassOf owl:Thing .
:PX_Union_2 a owl:Class ; rdfs:label "two lines" ; o:hasOBONamespace "other" ; o:hasExactSynonym "b" ;
  o:hasBroadSynonym "a" ; o:hasNarrowSynonym "c" ; :RO_0002161 :PX_1 ; rdfs:seeAlso :PX_1 ;
  rdfs:subClassOf :PX_1, [ owl:onProperty :BFO_0000050 ; owl:someValuesFrom :PX_1 ],
    [ owl:onProperty :BFO_0000050 ; owl:allValuesFrom :PX_9 ] .
[ a owl:Class ; owl:unionOf ( :PX_1 :PX_9 ) ] .
:BFO_0000050 a owl:ObjectProperty ; rdfs:label "part of" .
:RO_0002161 rdfs:label "never in" ; o:is_metadata_tag true .
"""
TERMS = [
    {
        "id": "PX:1",
        "name": "N-{2-[x]}amide",
        "definition": 'Says "no"\nand a \\n! {a=b}',
        "namespace": "plants",
        "is_obsolete": True,
        "xrefs": ["ART:1", "WEB:a:b"],
        "alt_ids": ["PX:8"],
        "replaced_by": ["PX_Union:2"],
        "subsets": ["slim"],
    },
    {
        "id": "PX_Union:2",
        "name": "two lines",
        "namespace": "other",
        "is_obsolete": False,
        "synonyms": ["a", "b", "c"],
        "exact_synonyms": ["b"],
        "broad_synonyms": ["a"],
        "narrow_synonyms": ["c"],
    },
]
EDGES = {
    ("PX_Union:2", "is_a", "rdfs:subClassOf", "PX:1"),
    ("PX_Union:2", "part_of", "BFO:0000050", "PX:1"),
    ("PX_Union:2", "never_in", "RO:0002161", "PX:1"),
}


def terms(data, name):
    rows = sorted(data.rows(f"{name}_terms"), key=lambda row: row["id"])
    return [{key: value for key, value in row.items() if value is not None} for row in rows]


def edges(data, name):
    return sorted(tuple(row.values()) for row in data.rows(f"{name}_edges"))


def test_each_syntax_gives_the_same_rows(data):
    data.write("a.obo", OBO)
    data.write("b.obo.gz", gzip.compress(OBO.replace("\n", "\r\n").encode("utf-16")))
    data.write("c.ttl", TURTLE)
    data.write("d.owl", rdflib.Graph().parse(data=TURTLE).serialize(format="xml"))
    assert "a.obo:24: no edge is made of 1 line with gci_relation" in data.add().err
    for name in "abcd":
        assert (terms(data, name), edges(data, name)) == (TERMS, sorted(EDGES)), name


def test_a_term_is_traced_to_its_line_and_a_build_does_not_parse_again(project):
    mapping = """
        entities:
          term: {record_set: a_terms, id: id, properties: {name: name}}
        relations:
          link: {record_set: a_edges, source: {entity: term, field: subject}, target: {entity: term, field: object}}
    """
    project.source("d", {"a.obo": OBO}, mapping)
    (parse,) = (project.root / ".biotope/parsed").glob("*/index.json")
    written = parse.stat().st_mtime_ns
    project.build()
    assert re.search(r"a\.obo\D+13\b", project.run("explain", "PX_Union:2").out)
    assert [each.stat().st_mtime_ns for each in parse.parent.parent.glob("*/index.json")] == [written]


def test_each_malformed_file_is_named_with_its_line_and_the_others_are_described(data):
    faults = {
        "a.obo": ('[Term]\nid: A:1\ndef: "cut', "3: not readable as OBO: def needs a text between"),
        "b.obo": ("[Term]\nid: A:1\nis_", "3: not readable as OBO: 'is_' is not a tag"),
        "c.obo": ("[Term]\nid: A:1\n\n[Term]\n", "4: not readable as OBO: the stanza has no id"),
        "d.obo": ("[Term]\nid: A:1\nid: A:2\n", "3: not readable as OBO: the stanza has a second id"),
        "e.obo": ("[Term]\nid: A:1\nrelationship: part_of\n", "3: not readable as OBO: relationship needs"),
        "h.obo": ("[Term]\nid: A:1\nname: wrapped\nby mail: x\n", "4: not readable as OBO: 'by mail: x' is not a tag"),
        "f.json": ('{"graphs": [{"nodes": [\n{"lbl": "cu', "2: not valid JSON"),
        "g.json": ('{"graphs": [{"nodes": [{"lbl": "x"}]}]}', " not readable as OBO Graph JSON: graphs[0].nodes[0]"),
    }
    for name, (content, _) in faults.items():
        data.write(name, content)
    data.write("t.json", json.dumps({"graphs": [{"nodes": [{"id": "n"}], "edges": [{"source": "n"}]}]}))
    said = " ".join(data.add(code=1).err.split())
    assert [name for name, (_, message) in faults.items() if f"{name}:{message}" not in said] == []
    assert [each["name"] for each in data.manifest["recordSet"]] == ["t"]


def by_fastobo(path):
    """The number of each kind of clause, and each term's name, definition, synonyms, xrefs and parents."""
    counts, known = Counter(), {}
    for frame in fastobo.load(path):
        if isinstance(frame, fastobo.term.TermFrame):
            counts.update(clause.raw_tag() for clause in frame)
            of = {tag: [each for each in frame if each.raw_tag() == tag] for tag in counts}
            known[str(frame.id)] = (
                next((each.name for each in of.get("name", ())), None),
                next((each.definition for each in of.get("def", ())), None),
                {each.synonym.desc for each in of.get("synonym", ())},
                len({str(each.xref.id) for each in of.get("xref", ())}),
                {str(each.term) for each in of.get("is_a", ())},
            )
    return counts, known


@pytest.mark.parametrize(
    ("path", "count"),
    [("formats/obo/go-nucleus.obo", 176), pytest.param("real/hpo/hp.obo.gz", 19_484, marks=pytest.mark.slow)],
)
def test_a_published_ontology_is_read_as_fastobo_reads_it(data, shared, path, count):
    content = (shared / "corpus" / path).read_bytes()
    file = data.write("t.obo", gzip.decompress(content) if path.endswith(".gz") else content)
    data.add()
    counts, known = by_fastobo(str(file))
    rows, links, parents = terms(data, "t"), edges(data, "t"), {term: set() for term in known}
    for subject, predicate, _, target in links:
        parents[subject] |= {target} if predicate == "is_a" else set()
    assert len(rows) == count
    for row in rows:
        texts = row.get("name"), row.get("definition"), set(row.get("synonyms", ()))
        assert (*texts, len(row.get("xrefs", ())), parents[row["id"]]) == known[row["id"]]
    assert len(links) == counts["is_a"] + counts["relationship"]
    assert sum(row["is_obsolete"] for row in rows) == counts["is_obsolete"]
    for column, tag in {"synonyms": "synonym", "alt_ids": "alt_id", "replaced_by": "replaced_by"}.items():
        assert sum(len(row.get(column, ())) for row in rows) == counts[tag], tag


def test_a_published_obo_graph_has_the_rows_of_its_obo_file(data, shared):
    """Its publisher's converter also writes each alt_id as an obsolete class."""
    for name, suffix in {"a": "obo", "b": "json"}.items():
        data.write(f"{name}.{suffix}", (shared / f"corpus/formats/obo/go-nucleus.{suffix}").read_bytes())
    data.add()
    of_json = terms(data, "b")
    assert (len(of_json), len(data.rows("b")[0]["graphs"][0]["nodes"])) == (204, 318)
    assert [row for row in of_json if not row["is_obsolete"]] == terms(data, "a")
    assert edges(data, "b") == edges(data, "a")
