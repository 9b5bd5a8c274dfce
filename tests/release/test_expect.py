"""Expectations, the baseline, `--strict` and `biotope expect`."""

import json
import shutil

import jsonschema
import pytest
from ruamel.yaml import YAML

import biotope

LAB = """
entities:
  gene: {record_set: t, id: id, properties: {code: code, name: name}}
relations:
  near: {record_set: t, source: {entity: gene, field: id}, target: {entity: gene, field: to}}
"""
ROWS = "id,code,name,to\na,A,Ash,b\nb,B,,b\nc,C,Cedar,zz\nd,D,Date,a\n"


@pytest.fixture
def lab(project):
    """Five genes: four of the lab, one of which merges with one of the clinic's two. Four edges, and an orphan."""
    project.source("lab", {"t.csv": ROWS}, LAB)
    project.source("more", {"t.csv": "id,code,name,to\nx,A,Ash,c\ny,Y,Yew,\n"}, LAB)
    project.write("schemas/more_keys.properties", "Gene.key_code = code\n")
    return project


def errors(run):
    return [(each["line"], each["message"]) for each in run.json["findings"] if each["severity"] == "error"]


def test_all_failures_come_at_once_with_their_figures_and_rows(lab):
    lab.build()
    lab.write("data/lab/t.csv", ROWS)
    lab.write(
        "schemas/expect.yaml",
        """
        - {nodes: gene, min: 5, max: 5}
        - {nodes: "*", source: "*", min: 3}
        - {edges: near, source: lab, max: 2}
        - {orphans: near, max: 20%}
        - {orphans: "*", source: "*", max: 20%}
        - {filled: "*.name", min: 80.1%}
        - {ids_per_node: gene, max: 1}
        - {name: no loops, sql: "FROM near WHERE source = target"}
        - {filled: gene.name, min: 5, severity: warn}
        """,
    )
    run = lab.build("--json", code=1)
    assert errors(run)[:-1] == [
        (2, "gene has 2 nodes from more, below the min of 3. Rows by source: more 2."),
        (3, "near has 3 edges from lab, above the max of 2. Rows by source: lab 4. It has 1 orphan."),
        (5, "near has 1 orphan in 4 edges from lab (25%), above the max of 20%."
            " The first: 'c -> zz' (data/lab/t.csv row 3)."),
        (6, "gene.name is filled in 4 of 5 (80%), below the min of 80.1%."
            " Without a value: 'b' (data/lab/t.csv row 2)."),
        (7, "a node of gene has 2 ids, above the max of 1. The largest: 'a' (2 ids)."),
        (8, 'no loops: the query must give no row, but gives 1, such as {"source":"b","target":"b"}.'),
    ]  # fmt: skip
    assert "warning: schemas/expect.yaml:9" in run.err


def test_a_drop_is_rejected_until_it_is_accepted_and_can_be_looked_at(lab):
    lab.write("schemas/expect.yaml", '- {nodes: "*", source: "*", max_drop: 25%, max_growth: 0}')
    lab.build()
    shutil.copytree("build", "first")
    good = lab.nodes()
    lab.write("data/lab/t.csv", "id,code,name,to\na,A,Ash,b\nb,B,,b\n")
    for _ in range(2):
        err = lab.build(code=1).err
        assert "2 fewer (50%) than the baseline's 4, beyond the max_drop of 25%. Rows by source: lab 2 (was 4)" in err
        assert "`biotope diff build .build.rejected`" in err
    assert lab.nodes() == good
    assert lab.run("diff", "build", ".build.rejected", "--json").json["nodes"]["removed"] == 2
    assert lab.run("view", "--build-dir", ".build.rejected", "--json").json["changes"]["nodes"][0]["removed"] == 2

    lab.build("--accept-changes")
    assert not (lab.root / ".build.rejected").exists()
    assert "Nothing changed" in lab.build().out
    with pytest.raises(biotope.BiotopeError, match="max_drop"):
        biotope.build(baseline="first", targets=["jsonl"])
    (lab.root / "mappings/more.mapping.yaml").rename(lab.root / "mappings/other.mapping.yaml")
    (lab.root / "schemas/more_keys.properties").rename(lab.root / "schemas/other_keys.properties")
    assert "gene has 0 nodes from more" in lab.build(code=1).err

    assert "nowhere: the baseline cannot be used" in lab.build("--baseline", "nowhere", code=1).err
    (lab.root / "build/graph/nodes/gene.parquet").unlink()
    assert "gene.parquet is missing" in lab.build("--force", code=1).err
    lab.build("--accept-changes")


def test_gates_hold_with_nothing_to_do_and_a_new_file_reads_no_data(lab):
    lab.build()
    assert "{allow: orphan_edges}" in lab.build("--strict", code=1).err
    codes = {finding["code"] for finding in lab.build("--json").json["findings"]}
    lab.write("schemas/expect.yaml", "".join(f"- {{allow: {code}}}\n" for code in codes))
    steps = []
    biotope.build(targets=["jsonl"], strict=True, on_step=steps.append).close()
    assert steps == []
    assert "warning" not in lab.run("query", "FROM gene").err
    lab.write("schemas/expect.yaml", "- {nodes: gene, min: 6}")
    lab.build(code=1)
    lab.write("schemas/expect.yaml", "- {nodes: gen, max: 6}")
    assert "Did you mean 'gene'?" in lab.build(code=1).err


def test_bad_entries_are_named_together_before_any_row_is_read(lab):
    faults = {
        "{nodes: near, min: 1}": "no node label 'near'",
        "{edges: near, source: lba, min: 1}": "no source 'lba'. Did you mean 'lab'?",
        "{filled: gene.nam, min: 1%}": "gene has no property 'nam'",
        "{filled: gene, min: 1%}": "name a label and a property",
        "{nodes: gene}": "has no limit",
        "{nodes: gene, edges: near, min: 1}": "has nodes and edges",
        "{merged: near, max: 0}": "no node label 'near'",
        "{split: gene, max_drop: 1}": "max_drop does not go with split",
        "{nodes: gene, min: 5%}": "is a count",
        "{nodes: gene, max_drop: 0.05}": "a share such as 2.5%",
        "{nodes: gene, minimum: 1}": "unknown key 'minimum'",
        "{sql: FROM genes}": "no view 'genes'",
        "{sql: \"FROM read_csv('data/lab/t.csv')\"}": "cannot call read_csv",
        "{sql: \"COPY gene TO 'out.csv'\"}": "only reads the graph",
    }
    lab.write("schemas/expect.yaml", "".join(f"- {entry}\n" for entry in faults))
    for command in ("check", "build"):
        found = dict(errors(lab.run(command, "--json", code=1)))
        assert [text for line, text in enumerate(faults.values(), 1) if text not in found[line]] == []
    assert not (lab.root / ".build.rejected").exists()


def test_the_draft_holds_for_its_build_and_stops_a_loss(lab):
    lab.build()
    lab.run("expect")
    assert "- {nodes: gene, source: lab, min: 3, max_drop: 5%}\n" in lab.read("schemas/expect.yaml")
    assert '- {merged: "*", max: 0}\n' in lab.read("schemas/expect.yaml")
    again = lab.build()
    assert "expect.yaml" not in again.err
    assert "Nothing changed" in again.out
    jsonschema.validate(
        YAML().load(lab.read("schemas/expect.yaml")), json.loads(lab.read("schemas/expect.schema.json"))
    )
    assert "--force" in lab.run("expect", code=1).err
    lab.write("data/lab/t.csv", ROWS.replace("d,D,Date,a\n", ""))
    lab.build(code=1)


def test_a_build_warns_of_ids_that_no_longer_stay(lab):
    lab.build()
    lab.write("data/lab/t.csv", ROWS + "0,Y,Yew,\n")
    (moved,) = [each["facts"] for each in lab.build("--json").json["findings"] if each["code"] == "ids_changed"]
    assert moved == {"count": 1, "example": {"old": "y", "new": "0"}}
    assert "Nodes: 1 renamed." in lab.run("diff").out
    assert "no longer" not in lab.build("--force").err


def test_one_merge_or_split_stops_a_release_until_it_is_accepted(lab):
    lab.write("schemas/expect.yaml", '- {merged: gene, max: 0}\n- {split: "*", max: 0}\n- {merged: "*", max: 1}\n')
    lab.build()
    lab.write("data/more/t.csv", "id,code,name,to\nx,X,Ash,c\ny,D,Yew,\n")  # the counts stay as they were
    run = lab.build("--json", code=1)
    assert [(line, message.partition(" If that")[0]) for line, message in errors(run)[:-1]] == [
        (1, "gene has 1 merge since the baseline, above the max of 0. The first: 'd' (was 'd', 'y')."),
        (2, "gene has 1 split since the baseline, above the max of 0. The first: 'a' (now 'a', 'x')."),
    ]
    hint = lab.run("diff", "build", ".build.rejected").out.splitlines()[-1]
    assert hint == "To see why an id moved: biotope explain x --path-to a --build-dir .build.rejected"
    assert "not one node" in lab.run(*hint.split()[7:]).out
    lab.build("--accept-changes")
    assert "Nothing changed" in lab.build().out


def test_ids_are_held_against_a_named_baseline_without_a_last_build(lab):
    codes = {finding["code"] for finding in lab.build("--json").json["findings"]} | {"file_changed"}
    lab.write("schemas/expect.yaml", "".join(f"- {{allow: {code}}}\n" for code in codes))
    shutil.move("build", "last")
    lab.write("data/lab/t.csv", ROWS + "0,Y,Yew,\n")
    err = lab.build("--strict", "--baseline", "last", code=1).err
    assert "1 id that stayed in the baseline no longer does" in err
    assert "`biotope diff last .build.rejected`." in err
    assert "warning: 1 id that stayed" in lab.build("--strict", "--baseline", "last", "--accept-changes").err


def test_labels_from_a_column_and_symmetric_edges(project):
    mapping = """
    entities:
      thing: {record_set: t, label: kind, id: id, properties: {code: code}}
    relations:
      link:
        record_set: t
        label: how
        symmetric: true
        source: {entity: thing, field: id}
        target: {entity: thing, field: to}
    """
    rows = "id,kind,code,how,to\nb,Gene,B,binds,c\nc,Drug,C,treats,d\nd,Gene,D,binds,b\n"
    project.source("lab", {"t.csv": rows}, mapping)
    project.write("schemas/lab_keys.properties", "Thing.key_code = code\n")
    entries = ["nodes: thing, min: 3", "nodes: gene, min: 2", 'edges: "*", min: 1', "edges: link, source: lab, min: 3"]
    entries += ["filled: drug.code, min: 100%", "sql: FROM binds WHERE false", "orphans: bnids, max: 0"]
    project.write("schemas/expect.yaml", "".join(f"- {{{entry}}}\n" for entry in entries))
    assert "expect.yaml:7: no row gave the label 'bnids'. Did you mean 'binds'?" in project.build().err
    project.write("data/lab/t.csv", rows + "a,Gene,D,,\n")  # d becomes a, which turns its edges round
    project.build()
    assert project.run("diff").out.startswith("Nodes: 1 renamed.\nEdges: no change.")
