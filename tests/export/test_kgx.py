"""KGX's provenance and ids, and what KGX's validator and Koza make of them."""

import json
import shutil
from hashlib import md5
from pathlib import Path

import pytest
from end_to_end.acceptance import add_commands, copy_case
from export.graphs import Sample
from export.readers import HERE, KgxOwn, installed, json_lines, run

import biotope

MAPPING = """
    entities:
      gene: {record_set: t, id: gene, properties: {symbol: symbol}}
      disease: {record_set: t, id: disease}
    relations:
      causes:
        record_set: t
        source: {entity: gene, field: gene}
        target: {entity: disease, field: disease}
        properties: {score: score}
    """
HEADER = "gene,symbol,disease,score\n"


def records(project, kind):
    return json_lines(project.root / f"build/biocypher-out/kgx_{kind}.jsonl")


def test_provenance_comes_from_the_claims(project):
    project.source("a", {"t.csv": HEADER + "HGNC:1,A,MONDO:1,1\n"}, MAPPING)
    project.source("b", {"t.csv": HEADER + "lab:1,A,MONDO:1,1\nlab:1,A,MONDO:1,2\nlab:2,B,MONDO:2,1\n"}, MAPPING)
    project.write("schemas/b_keys.properties", "Gene.key = symbol\n")
    project.write("schemas/targets.yaml", "kgx: {sources: {a: 'infores:hgnc', c: 'infores:gone'}}")
    assert "names the source 'c'" in project.run("build", "--target", "kgx:jsonl,kgx").err
    nodes = {
        node["id"]: (node["provided_by"], node.get("equivalent_identifiers")) for node in records(project, "nodes")
    }
    assert nodes["HGNC:1"] == (["infores:hgnc", "b"], ["lab:1"])
    assert nodes["lab:2"] == nodes["MONDO:2"] == (["b"], None)
    fields = ("subject", "score", "primary_knowledge_source", "supporting_data_source", "original_subject")
    assert [tuple(map(edge.get, fields)) for edge in records(project, "edges")] == [
        ("HGNC:1", 1, "infores:hgnc", ["b"], None),
        ("HGNC:1", 2, "b", None, "lab:1"),
        ("lab:2", 1, "b", None, None),
    ]
    assert "\tinfores:hgnc|b\t" in project.read("build/biocypher-out/kgx_nodes.tsv")


def test_an_edge_keeps_its_id_in_every_release_and_target(project):
    def ids(rows, mapping=MAPPING):
        project.source("a", {"t.csv": HEADER + rows}, mapping)
        with biotope.build(".", targets=["kgx:jsonl", "rdf", "graphml"]) as graph:
            by_edge = {(source, values["score"]): own for own, source, _, _, values in graph.get_edges()}
        assert [edge["id"] for edge in records(project, "edges")] == list(by_edge.values())
        for file in ("graph.nt", "graph.graphml"):
            assert all(own in project.read(f"build/biocypher-out/{file}") for own in by_edge.values())
        shutil.rmtree(project.root / ".biotope/datasets")
        return by_edge

    first = ids("g:1,A,d:1,1\ng:1,A,d:1,2\n")
    assert first["g:1", 1] == "causes:" + md5(b"4:test6:causes3:g:13:d:15:score1:1").hexdigest()  # in every release
    second = ids(
        "g:0,Z,d:1,1\ng:1,A,d:1,2\ng:1,A,d:1,1\n", MAPPING.replace("{score:", "{a: {expr: 'NULL::TEXT'}, score:")
    )
    assert first.items() < second.items() and len(set(second.values())) == 3
    project.write(".biotope/project.yaml", "name: other\n")
    assert not set(ids("g:1,A,d:1,1\n").values()) & set(first.values())


def test_relations_share_a_predicate_and_stay_apart_as_types(project):
    denied = """  does_not_cause:
        schema_term: causes
        record_set: t
        source: {entity: gene, field: gene}
        target: {entity: disease, field: disease}
    """
    project.source("a", {"t.csv": HEADER + "g:1,A,d:1,1\n"}, MAPPING + denied)
    project.write("schemas/derived.yaml", "leads_to: {closure: [causes], schema_term: causes}")
    project.run("build", "--strict", "--target", "kgx:jsonl,neo4j")
    assert [edge["predicate"] for edge in records(project, "edges")] == ["biolink:causes"] * 3
    types = {path.name.removesuffix("-header.csv") for path in project.root.glob("build/*/*-header.csv")}
    assert types == {"Gene", "Disease", "Causes", "DoesNotCause", "LeadsTo"}


def test_mapped_values_take_the_place_of_kgx_s_own_where_they_can(tmp_path):
    nodes = {
        "g:1": ("gene", {"category": "biolink:Protein"}),
        "g:2": ("gene", {}),
        "d:1": ("drug", {"category": "new"}),
    }
    edges = [
        ("d:1", "hits", "g:1", {"id": "e:1", "predicate": "biolink:affects", "agent_type": "manual_agent"}),
        ("d:1", "hits", "g:2", {"negated": False, "note": '"so to speak'}),
        *(("d:1", "misses", gene, {"id": "twice"}) for gene in ("g:1", "g:2")),
    ]
    out, warnings = Sample(nodes, edges).export(tmp_path, "kgx:jsonl", "kgx")
    assert [(node["category"], node.get("category_")) for node in json_lines(out / "kgx_nodes.jsonl")] == [
        (["biolink:Protein", "biolink:Gene"], None),
        (["biolink:Gene"], None),
        (["biolink:Drug"], "new"),
    ]
    written = json_lines(out / "kgx_edges.jsonl")
    assert [(edge["id"][:5], edge["predicate"], edge["agent_type"]) for edge in written[:3]] == [
        ("e:1", "biolink:affects", "manual_agent"),
        ("hits:", "biolink:hits", "not_provided"),
        ("misse", "biolink:misses", "not_provided"),
    ]
    assert all(text in warnings for text in ("'twice' of misses is on several", "'negated' is false", "Koza reads on"))


@pytest.mark.consumers
def test_a_merged_public_graph_with_biolink_s_names_passes_the_validator(project):
    python = KgxOwn.require()
    case = copy_case("real/biomed_by_key", project.root)
    names = {
        "  phenotype:\n": "phenotypic feature",
        "  disease_has_phenotype:\n": "has phenotype",
        "  gene_associated_with_disease:\n": "gene associated with condition",
        "  phenotype_is_a:\n": "subclass of",
        "  drug_warned_for:\n": "has side effect",
    }
    for path in project.root.glob("mappings/*"):
        text = path.read_text()
        for slot, term in names.items():
            text = text.replace(slot, f"{slot}    schema_term: {term}\n")
        text = text.replace(
            "    id: id\n    properties: {symbol", "    id: {expr: \"replace(id, '::', ':')\"}\n    properties: {symbol"
        )
        path.write_text(text.replace(', separator: "::"', ""))
    hpo = project.read("mappings/hpo.mapping.yaml")  # Biolink has no prefix for the diseases of DECIPHER
    known = "    id: database_id\n    where: database_id NOT LIKE 'DECIPHER:%'\n"
    project.write("mappings/hpo.mapping.yaml", hpo.replace("    id: database_id\n", known))
    prefixes = {"NCBIGene": ["Gene"], "CHEMBL.COMPOUND": ["chembl"], "orphanet": ["ORPHA"]}
    entries = [{"prefix": prefix, "prefix_synonyms": synonyms} for prefix, synonyms in prefixes.items()]
    project.write("schemas/prefixes.yaml", json.dumps([*entries, {"prefix": "HP", "uri_prefix": "HP_"}]))
    (model,) = Path(python).parents[1].glob("lib/*/site-packages/biolink_model/schema/biolink_model.yaml")
    shutil.copyfile(model, project.root / "schemas/biolink-model.yaml")
    for command in add_commands(case, project.root):
        project.run(*command)
    project.run("build", "--target", "kgx")
    run(python, HERE / "kgx_reader.py", "validate", "-i", "tsv", *sorted(project.root.glob("build/*/kgx_*.tsv"))[::-1])


@pytest.mark.consumers
def test_koza_merges_two_graphs_and_keeps_every_edge(tmp_path):
    koza, arguments = installed("BIOTOPE_TEST_KOZA", "Koza"), []
    for name in "ab":
        genes = [f"HGNC:{name}{number}" for number in range(3)]
        graph = Sample({gene: ("gene", {}) for gene in genes}, [(genes[0], "affects", gene, {}) for gene in genes[1:]])
        out, _ = graph.export(tmp_path / name, "kgx")
        arguments += ["-n", (out / "kgx_nodes.tsv").rename(tmp_path / f"{name}_nodes.tsv")]
        arguments += ["-e", (out / "kgx_edges.tsv").rename(tmp_path / f"{name}_edges.tsv")]
    run(koza, "merge", *arguments, "--skip-normalize", "-o", tmp_path / "merged.duckdb", cwd=tmp_path)
    count = "import duckdb; print(*duckdb.connect('merged.duckdb').sql('SELECT count(*) FROM edges').fetchone())"
    assert run(Path(koza).with_name("python"), "-c", count, cwd=tmp_path).stdout == "4\n"
