"""A LinkML schema in `schemas/` gives classes and predicates. The schema here is a small one in Biolink's manner."""

import json

import pytest

SCHEMA = """
    id: https://example.org/lab
    default_prefix: biolink
    prefixes: {LAB: "https://example.org/"}
    imports: [linkml:types]
    slots:
      name:
      related to: {domain: named thing, range: named thing, symmetric: true}
      causes: {is_a: related to, domain: gene or product, range: disease, aliases: [leads to]}
      directly causes: {is_a: causes}
      in taxon: {is_a: related to, range: organism taxon}
    classes:
      entity:
      named thing: {is_a: entity}
      gene or product: {mixin: true}
      gene: {is_a: named thing, mixins: [gene or product], id_prefixes: [NCBIGene, HGNC]}
      RNA gene: {is_a: gene}
      disease: {is_a: named thing, aliases: [condition], id_prefixes: [MONDO]}
      organism taxon: {is_a: named thing}
    """
FILES = {"t.csv": "g,d,taxon\nHGNC:1,mondo:1,LAB:9606\nHGNC:2,MONDO:2,9606\n"}


@pytest.fixture
def lab(project):
    project.write("schemas/lab-model.yaml", SCHEMA)
    return project


def test_the_schema_gives_ancestors_and_names_and_every_prefix_is_checked(lab):
    mapping = """
        entities:
          rna_gene: {record_set: t, id: g, properties: {in_taxon: {field: taxon, entity: organism_taxon}}}
          illness: {record_set: t, id: d, schema_term: "biolink:Disease"}
          organism_taxon: {record_set: t, id: taxon}
        relations:
          directly_causes: {record_set: t, source: {entity: gene, field: g}, target: {entity: illness, field: d}}
        """
    lab.source("lab", FILES, mapping)
    lab.write("schemas/derived.yaml", "onward: {closure: [directly_causes], schema_term: causes}")
    findings = lab.run("build", "--target", "kgx:jsonl", "--json").json["findings"]
    assert [(each["code"], each["facts"]["prefix"], each["line"]) for each in findings] == [
        ("unlisted_id_prefix", "mondo", 4),
        ("unlisted_id_prefix", "", 5),
    ]
    assert "- {prefix: MONDO}" in findings[0]["message"]
    nodes, edges = (
        list(map(json.loads, lab.read(f"build/biocypher-out/kgx_{kind}.jsonl").splitlines()))
        for kind in ("nodes", "edges")
    )
    categories = {node["id"]: node["category"] for node in nodes}
    assert categories["HGNC:1"] == ["biolink:RNAGene", "biolink:Gene", "biolink:NamedThing"]
    assert categories["MONDO:2"] == ["biolink:Disease", "biolink:NamedThing"]
    assert {edge["predicate"] for edge in edges} == {"biolink:directly_causes", "biolink:in_taxon", "biolink:causes"}


def test_check_names_each_wrong_category_predicate_and_end_with_its_line(lab):
    mapping = """
        entities:
          gene: {record_set: t, id: g}
          disease: {record_set: t, id: d}
          condition: {record_set: t, id: d}
          organism_taxxon: {record_set: t, id: taxon}
          gene_or_product: {record_set: t, id: g}
          lab_gene: {record_set: t, id: g}
        relations:
          leads_to: {record_set: t, source: {entity: gene, field: g}, target: {entity: disease, field: d}}
          directly_causes:
            record_set: t
            source: {entity: disease, field: d}
            target: {entity: lab_gene, field: g}
          causes: {record_set: t, source: {entity: named_thing, field: g}, target: {entity: disease, field: d}}
          name: {record_set: t, source: {entity: gene, field: g}, target: {entity: gene, field: g}}
        """
    lab.source("lab", FILES, mapping)
    lab.write("schemas/model.yaml", "classes: {lab_gene: {is_a: gene}}")
    findings = lab.run("check", "--json", code=1).json["findings"]
    expected = [
        (5, "unknown_category", "Did you mean 'disease'?"),
        (6, "unknown_category", "Did you mean 'organism_taxon'?"),
        (7, "unknown_category", "It is a mixin of gene."),
        (10, "unknown_predicate", "Did you mean 'causes'?"),
        (13, "wrong_domain_or_range", "Swap source and target."),
        (14, "wrong_domain_or_range", "the range of directly_causes is 'disease'"),
        (16, "unknown_predicate", "'name' is no predicate"),
    ]
    errors = [each for each in findings if each["severity"] == "error"]
    assert [(each["line"], each["code"]) for each in errors] == [entry[:2] for entry in expected]
    assert all(text in each["message"] for each, (*_, text) in zip(errors, expected, strict=True))


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("id: x\nclasses: [a]", "invalid_value"),
        ("id: x\nclasses: {a: {mixins: {b: c}}}", "invalid_value"),
        ("id: x\nclasses: {a: b: c}", "invalid_yaml"),
        ("id: x\nclasses: " + "[" * 100 + "]" * 100, "yaml_too_large"),
    ],
    ids=range(4),
)
def test_a_damaged_schema_is_named(project, text, code):
    project.source("lab", FILES, "entities: {gene: {record_set: t, id: g}}")
    project.write("schemas/broken.yaml", text)
    (finding,) = project.run("check", "--json", code=1).json["findings"]
    assert (finding["code"], finding["file"]) == (code, "schemas/broken.yaml")


def test_labels_from_a_column_get_the_schema_s_names_or_a_warning(lab):
    files = {
        "n.csv": "id,kind\nHGNC:1,biolink:RNAGene\nMONDO:1,biolink:Disease\nLAB:1,biolink:Deseese\n",
        "e.csv": "s,p,o\nHGNC:1,biolink:causes,MONDO:1\nHGNC:1,biolink:cures,MONDO:1\n",
    }
    mapping = """
        entities:
          node: {record_set: n, id: id, label: kind}
        relations:
          edge: {record_set: e, label: p, source: {entity: node, field: s}, target: {entity: node, field: o}}
        """
    lab.source("lab", files, mapping)
    lab.run("check")
    findings = lab.run("build", "--target", "kgx:jsonl", "--json").json["findings"]
    assert [(each["code"], each["facts"]["name"]) for each in findings] == [
        ("unknown_category", "deseese"),
        ("unknown_predicate", "cures"),
    ]
    assert '["biolink:RNAGene","biolink:Gene","biolink:NamedThing"]' in lab.read("build/biocypher-out/kgx_nodes.jsonl")


def test_the_schema_s_order_of_prefixes_chooses_the_id_unless_identity_yaml_has_its_own(lab):
    mapping = """
        entities:
          rna_gene: {record_set: t, id: lab, properties: {prefix: hgnc}}  # the check of prefixes has such a column
        links:
          xref: [{entity: rna_gene, record_set: t, a: lab, b: hgnc}, {entity: rna_gene, record_set: t, a: lab, b: ncbi}]
        """
    lab.source("lab", {"t.csv": "lab,hgnc,ncbi\nLAB:1,HGNC:1,NCBIGene:1\nLAB:2,HGNC:2,\n"}, mapping)
    lab.build()
    assert set(lab.nodes()) == {"NCBIGene:1", "HGNC:2"}
    lab.write("schemas/identity.yaml", "gene: {prefixes: [HGNC]}")
    lab.build()
    assert set(lab.nodes()) == {"HGNC:1", "HGNC:2"}
