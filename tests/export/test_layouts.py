"""The files of each target, as their users rely on them."""

import json
import runpy
import xml.etree.ElementTree as ElementTree

import networkx
import pytest
from export.graphs import Sample
from export.readers import READERS, json_lines

from biotope.core.errors import BiotopeError
from biotope.core.yamlfile import read_yaml
from biotope.engine.base import Settings
from biotope.export.registry import BUILT_IN, BuiltInTarget


def test_csv_is_the_default_and_has_the_columns_of_0_8(farm):
    farm.run("build")
    assert (farm.out / "seed_lot.csv").read_bytes().decode() == (
        ",node_id,node_label,grams,organic,tags,note,sown,id,preferred_id\n"
        """0,lot:1,seed lot,9007199254740993,True,"['x', 'y']","a, b",2024-02-29,lot:1,lot\n"""
        "1,lot:2,seed lot,,,,,,lot:2,lot\n"
    )
    assert (farm.out / "supplies.csv").read_bytes().decode() == (
        ",relationship_id,source_id,target_id,relationship_label,year\n"
        "0,,ann,lot:1,supplies,2023\n1,,ann,lot:1,supplies,2024\n2,,bo,lot:2,supplies,\n"
    )


def test_csv_tells_empty_text_from_null(tmp_path):
    out, _ = Sample({"a": ("gene", {"name": ""}), "b": ("gene", {})}).export(tmp_path, "csv")
    assert (out / "gene.csv").read_text().splitlines()[1:] == ['0,a,gene,"",a,ns', "1,b,gene,,b,ns"]


def test_the_pandas_script_reads_every_file_whatever_the_terms(tmp_path, monkeypatch):
    terms = {"a": "class", "b": "3' end (x)", "c": "pd"}
    out, _ = Sample({label: (label, {}) for label in terms}, terms=terms).export(tmp_path, "csv")
    monkeypatch.chdir(out)
    frames = [value for value in runpy.run_path("import_pandas_csv.py").values() if hasattr(value, "node_label")]
    assert [frame.node_label[0] for frame in frames] == list(terms.values())


def test_the_schema_has_the_terms_and_types(farm):
    farm.run("build")
    schema = read_yaml(farm.root / "build/config/schema_config.yaml", "schema").data
    assert schema["seed lot"] == {
        "represented_as": "node",
        "input_label": "seed_lot",
        "namespace": "lot",
        "properties": {"grams": "int", "organic": "bool", "tags": "str[]", "note": "str", "sown": "str"},
    }
    assert (schema["supplies"]["source"], schema["supplies"]["target"]) == ("grower", "seed lot")


def test_neo4j_has_typed_headers_and_ancestors_as_labels(farm):
    farm.write("schemas/model.yaml", "classes: {seed_lot: {is_a: [plant_material]}, plant_material: {}}")
    farm.run("build", "--target", "neo4j")
    assert (farm.out / "SeedLot-header.csv").read_text() == (
        ":ID,grams:long,organic:boolean,tags:string[],note,sown:date,id,preferred_id,:LABEL"
    )
    assert (farm.out / "Supplies-header.csv").read_text() == ":START_ID,id,year:long,:END_ID,:TYPE"
    assert (farm.out / "SeedLot-part000.csv").read_text().splitlines()[0] == (
        '"lot:1","9007199254740993","true","x;y","a, b","2024-02-29","lot:1","lot","SeedLot;PlantMaterial"'
    )


def test_kgx_takes_category_and_predicate_from_the_terms(tmp_path):
    terms = {"gene": "biolink:Gene", "drug": "small molecule", "hits": "physically interacts with"}
    graph = Sample({"g:1": ("gene", {}), "d:1": ("drug", {})}, [("d:1", "hits", "g:1", {})], terms)
    (tmp_path / "schemas").mkdir()
    (tmp_path / "schemas/targets.yaml").write_text("rdf:\nkgx: {agent_type: manual_agent}")
    out, _ = graph.export(tmp_path, "kgx:jsonl")
    assert [node["category"] for node in json_lines(out / "kgx_nodes.jsonl")] == [
        ["biolink:Gene"],
        ["biolink:SmallMolecule"],
    ]
    (edge,) = json_lines(out / "kgx_edges.jsonl")
    assert (edge["predicate"], edge["agent_type"]) == ("biolink:physically_interacts_with", "manual_agent")


def rdf_subjects(root, ids, settings=""):
    (root / "schemas").mkdir()
    (root / "schemas/targets.yaml").write_text(settings)
    out, _ = Sample({id_: ("gene", {}) for id_ in ids}).export(root, "rdf")
    return list(dict.fromkeys(line.split()[0] for line in (out / "graph.nt").read_text().splitlines()))


def test_rdf_expands_the_prefixes_of_the_project_and_keeps_other_ids_apart(tmp_path):
    settings = "rdf: {base: 'https://x.example/', prefixes: {HP: 'http://purl.obolibrary.org/obo/HP_'}}"
    assert rdf_subjects(tmp_path, ["HP:1", "g:1", "p:1", "a b", "a%20b", "https://y.example/1"], settings) == [
        "<http://purl.obolibrary.org/obo/HP_1>",
        *(f"<https://x.example/node/{rest}>" for rest in ("g:1", "p:1", "a%20b", "a%2520b")),
        "<https://y.example/1>",
    ]


@pytest.mark.parametrize("other", ["b:1", "https://x.example/b1"])
def test_rdf_refuses_two_ids_with_one_iri(tmp_path, other):
    settings = "rdf: {prefixes: {a: 'https://x.example/', b: 'https://x.example/b'}}"
    with pytest.raises(BiotopeError, match=f"'a:b1' and '{other}' would both be <https://x.example/b1>"):
        rdf_subjects(tmp_path, ["a:b1", other], settings)


def test_wrong_target_settings_are_refused_together(farm):
    farm.write("schemas/targets.yaml", "rdf:\n  base: my genes\n  prefix: {}\n")
    text = farm.run("check", code=1).text
    assert "targets.yaml:2" in text and "not the start of an IRI" in text
    assert "targets.yaml:3" in text and "Did you mean 'prefixes'?" in text


@pytest.mark.parametrize("target", ["csv", "neo4j", "kgx"])
def test_two_terms_that_give_one_name_are_refused(tmp_path, target):
    graph = Sample({"1": ("a", {}), "2": ("b", {})}, terms={"a": "sample.tissue", "b": "Sample tissue"})
    with pytest.raises(BiotopeError, match="would both be written as"):
        graph.export(tmp_path, target)


@pytest.mark.parametrize(
    ("target", "value", "warning"),
    [
        ("jsonl", float("nan"), "NaN or infinite"),
        ("neo4j", [], "reads as no value"),
        ("neo4j", ["a", None], "null item"),
        ("neo4j:parquet", "", "reads as no value"),
        ("kgx", "a\nb", "written as a space"),
        ("kgx", "a|b", "where KGX splits it"),
        ("graphml", "a\x01", "U+FFFD"),
        ("rdf", ["a", "a"], "each value once"),
    ],
)
def test_a_value_that_a_target_cannot_hold_is_reported(tmp_path, target, value, warning):
    _, warnings = Sample({"a": ("gene", {}), "b": ("gene", {"x": value})}).export(tmp_path, target)
    assert "in 1 node of gene, such as 'b'" in warnings and "'x'" in warnings and warning in warnings


@pytest.mark.parametrize(("target", "id_"), [("kgx", "a\tb"), ("graphml", "a\x01")])
def test_an_id_that_a_target_cannot_hold_is_refused(tmp_path, target, id_):
    with pytest.raises(BiotopeError, match="an id has a"):
        Sample({id_: ("gene", {})}).export(tmp_path, target)


def test_kept_orphans_are_written_or_reported(tmp_path):
    READERS["ladybug"].require()
    nodes, whole = {"a": ("gene", {})}, ("a", "binds", "a", {})
    graph = Sample(nodes, [whole, ("a", "binds", "gone", {})])
    out, warnings = graph.export(tmp_path, "ladybug", "graphml", "neo4j", "jsonl")
    READERS["jsonl"](graph).assert_same(out)
    READERS["ladybug"](Sample(nodes, [whole])).assert_same(out)
    assert warnings.count("in 1 edge of binds, such as 'a -> gone', an end is no node") == 2
    assert "--skip-bad-relationships=true" in (out / "neo4j-admin-import-call.sh").read_text()
    assert [node.get("id") for node in ElementTree.parse(out / "graph.graphml").iterfind(".//{*}node")] == ["a", "gone"]


@pytest.mark.parametrize("target", [target for target in READERS if target[:3] not in ("neo", "bio")])
def test_an_empty_graph_gives_files_that_load(tmp_path, target):
    READERS[target].require()
    out, _ = Sample({}).export(tmp_path, target)
    assert list(READERS[target](Sample({})).read(out)) == []


def test_targets_whose_files_clash_get_a_folder(farm):
    text = farm.run("build", "--target", "neo4j", "--target", "neo4j:parquet").text
    assert "biocypher-out/neo4j-parquet/" in text
    assert (farm.out / "Grower-part000.csv").is_file() and (farm.out / "neo4j-parquet/Grower-part000.parquet").is_file()


def test_an_unknown_or_missing_target_is_refused_with_its_fix(farm, monkeypatch):
    assert "Did you mean 'neo4j'?" in farm.run("build", "--target", "neo4", code=2).text
    monkeypatch.setitem(BUILT_IN, "ladybug", BuiltInTarget("absent", extra="absent_package"))
    assert "pip install '.[absent_package]'" in farm.run("build", "--target", "ladybug", code=1).text


def test_output_larger_than_the_memory_limit_is_written_in_order(tmp_path):
    graph = Sample({str(number): ("gene", {"text": "x" * 1000}) for number in range(120_000)}, parts=2)
    out, _ = graph.export(tmp_path, "jsonl", settings=Settings(threads=2, memory_limit="100MB"))
    assert [json.loads(line)["id"] for line in (out / "nodes.jsonl").read_bytes().splitlines()] == list(graph.nodes)


def test_graphml_has_names_as_captions_and_one_type_for_each_name(tmp_path):
    nodes = {"g:1": ("gene", {"symbol": "TP53", "size": 1, "rank": 1}), "d:1": ("drug", {"size": "large", "rank": 2})}
    out, warnings = Sample(nodes).export(tmp_path, "graphml")
    assert dict(networkx.read_graphml(out / "graph.graphml").nodes(data=True)) == {
        "g:1": {"label": "TP53", "node_label": "gene", "symbol": "TP53", "size": "1", "rank": 1},
        "d:1": {"label": "d:1", "node_label": "drug", "size": "large", "rank": 2},
    }
    assert "'size' has different types" in warnings
