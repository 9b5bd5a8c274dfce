import csv

import pytest

GENES = """\
id\tsymbol\tprevious\tlength\tstatus
G:1\tABX\tOLD1|TWICE\t10\tlive
G:1\tABX\t\t10\tlive
G:2\tCDY\tABX|TWICE\t9\tlive
G:3\tSAME\t\t100\tlive
G:4\tSAME\t\t20\tlive
G:5\tCDY\t\t1\twithdrawn
"""
HITS = """\
screen,symbol,symbols,up
s1,ABX,CDY;NONE;OLD1;ABX,TRUE
s2,OLD1,NONE,FALSE
s3,SAME,TWICE;ABX,
s4,NONE,,
s5,,,
"""
TABLE = "croissant: .biotope/datasets/data/ref.jsonld, record_set: genes, where: status = 'live'"
GENE = f'{TABLE}, key: [symbol, {{field: previous, split: "|"}}], value: id'
ENDS = "source: {entity: screen, field: screen}, target: {entity: gene, field: symbol, lookup: gene}"
HIT = f"hit: {{record_set: hits, {ENDS}}}"


@pytest.fixture
def lab(project):
    project.source("ref", {"genes.tsv": GENES}, "entities: {gene: {record_set: genes, id: id}}")
    project.source("lab", {"hits.csv": HITS}, "")
    return project


def write_mapping(project, lookups, properties="", relations=HIT):
    project.write(
        "mappings/lab.mapping.yaml",
        "croissant: .biotope/datasets/data/lab.jsonld\nlookups:\n"
        + "".join(f"  {name}: {{{spec}}}\n" for name, spec in lookups.items())
        + f"entities:\n  screen: {{record_set: hits, id: screen, properties: {{{properties}}}}}\n"
        + f"relations:\n  {relations}\n",
    )


def test_properties_by_each_policy(lab):
    lookups = {
        "gene": GENE,
        "every": f"{GENE}, ambiguous: all, missing: keep",
        "size": f"{TABLE}, key: symbol, value: length, ambiguous: all",
        "sign": "values: {true: 1, false: -1}",
        "short": "values: {'G:1': one}, missing: keep",
        "chained": f"{TABLE}, key: symbol, value: {{field: id, lookup: short}}",
    }
    properties = {
        "one": "field: symbol, lookup: gene, transform: as_curie, args: {prefix: x}",
        "items": "field: symbols, split: ;, lookup: gene",
        "all": "field: symbols, split: ;, lookup: every",
        "sizes": "field: symbol, lookup: size",
        "sign": "field: up, lookup: sign",
        "short": "field: symbol, lookup: chained",
    }
    write_mapping(lab, lookups, ", ".join(f"{name}: {{{spec}}}" for name, spec in properties.items()))
    lab.build()
    assert {id_: values for id_, (label, values) in lab.nodes().items() if label == "screen"} == {
        "s1": {"one": "x:G:1", "items": ["G:2", "G:1", "G:1"], "all": ["G:1", "G:2", "NONE"], "sizes": [10], "sign": 1}
        | {"short": "one"},
        "s2": {"one": "x:G:1", "items": [], "all": ["NONE"], "sign": -1},
        "s3": {"items": ["G:1"], "all": ["G:1", "G:2"], "sizes": [20, 100]},
        "s4": {},
        "s5": {},
    }
    explained = {each["name"]: each["winner"] for each in lab.run("explain", "s1", "--json").json["properties"]}
    assert [(each["value"], each["row"]) for each in explained["items"]["lookups"]] == [
        ("CDY", 3),
        ("OLD1", 1),
        ("ABX", 1),
    ]
    assert explained["sign"]["lookups"][0]["line"] == 6


def test_misses_are_warned_of_listed_previewed_and_kept_in_the_cache(lab):
    write_mapping(lab, {"gene": GENE})
    first = lab.build().text
    assert "no answer for 1 of 4 values, such as 'NONE' (data/lab/hits.csv row 4)" in first
    assert "'SAME' (data/lab/hits.csv row 3: G:3|G:4)" in first
    report = lab.read("build/reports/lookups.csv")
    listed = [
        (row["value"], row["problem"], row["candidates"], row["row"]) for row in csv.DictReader(report.splitlines())
    ]
    assert listed == [("SAME", "ambiguous", "G:3|G:4", "3"), ("NONE", "missing", "", "4")]
    assert "data/ref/genes.tsv row 1" in lab.run("explain", "s2", "hit", "G:1").text
    assert "2 of 4 values (50%) hit in the lookup gene" in lab.run("map", "preview").text

    lab.write("schemas/model.yaml", "classes: {}")
    again = lab.build("--profile").text
    assert "'NONE'" in again
    assert "lookup_0_gene" not in again
    assert lab.read("build/reports/lookups.csv") == report


def test_an_edit_of_the_table_rereads_only_what_uses_it(lab):
    lab.source("other", {"t.csv": "id,n\no1,1\n"}, "entities: {other: {record_set: t, id: id}}")
    write_mapping(lab, {"gene": GENE})
    lab.build()
    lab.write("data/ref/genes.tsv", GENES + "G:6\tNONE\t\t1\tlive\n")
    steps = [step["name"] for step in lab.build("--profile", "--json").json["steps"]]
    assert "lookup_0_gene" in steps
    assert not any("records_other" in step for step in steps)
    assert ("s4", "hit", "G:6", {}) in lab.edges()


def test_an_axis_looks_each_item_up(lab):
    scan = "{explode: {g: {field: symbols, split: ;, lookup: gene}}, where: \"$g <> 'G:2' OR screen = 's3'\"}"
    ends = "source: {entity: screen, field: screen}, target: {entity: gene, field: $g}"
    write_mapping(
        lab, {"gene": f"{GENE}, ambiguous: all"}, relations=f"hit: {{record_set: hits, scan: {scan}, {ends}}}"
    )
    assert "dropped" not in lab.build().text
    assert [(source, target) for source, _, target, _ in lab.edges()] == [("s1", "G:1"), ("s3", "G:1"), ("s3", "G:2")]


def test_faults_come_together_before_a_row_is_read(lab):
    lookups = {
        "a": f"{TABLE}, key: symbol, value: {{field: id, lookup: b}}",
        "b": f"{TABLE}, key: {{field: symbol, lookup: a}}, value: id",
        "c": f"{TABLE}, key: [symbol, previus], value: id",
        "d": "record_set: hits, key: symbol",
        "genes": "values: {a: b}, missing: ignore",
    }
    write_mapping(lab, lookups)
    errors = [(each["line"], each["code"]) for each in lab.run("check", "--json", code=1).json["findings"]]
    assert sorted(errors) == [
        (4, "circular_lookups"),
        (5, "unknown_field"),
        (6, "missing_key"),
        (7, "invalid_value"),
        (11, "unknown_lookup"),
    ]
