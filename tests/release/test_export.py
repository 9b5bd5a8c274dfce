"""`biotope export`, from a copy of the stored graph with no project around it."""

import json
import shutil
from pathlib import Path

import pytest

MAPPING = """
entities:
  gene: {record_set: t, where: "kind = 'gene'", id: id, properties: {code: code}}
  term: {record_set: t, where: "kind = 'term'", id: id}
relations:
  near: {record_set: t, where: "near <> ''", source: {entity: gene, field: id}, target: {entity: gene, field: near}}
  has: {record_set: t, where: "has <> ''", source: {entity: gene, field: id}, target: {entity: term, field: has}}
"""
ROWS = "id,kind,code,near,has\na,gene,A,b,t\na2,gene,A,,\nb,gene,B,,\nc,gene,C,b,t\nd,gene,D,c,\nt,term,,,\nu,term,,,\n"


@pytest.fixture
def alone(project, tmp_path, monkeypatch):
    project.source("lab", {"t.csv": ROWS}, MAPPING)
    project.write("schemas/lab_keys.properties", "Gene.key_code = code\n")
    project.write("schemas/targets.yaml", "rdf: {base: 'https://lab.example/'}\n")
    project.build("--target", "rdf")
    shutil.copytree("build/graph", tmp_path / "elsewhere/release/graph")
    monkeypatch.chdir(tmp_path / "elsewhere")
    return lambda *more, code=0: project.run("export", "--build-dir", "release", "--out", "out", *more, code=code)


def test_the_whole_graph_is_as_the_build_wrote_it_and_other_files_stay(project, alone):
    Path("out").mkdir()
    Path("out/notes.txt").write_text("mine")
    alone("--target", "jsonl,rdf")
    for name in ("nodes.jsonl", "edges.jsonl", "graph.nt"):
        assert Path("out", name).read_text() == project.read(f"build/biocypher-out/{name}")

    alone("--target", "parquet")
    Path("out/nodes/mine.parquet").write_text("mine")
    alone("--target", "parquet", "--label", "term")
    assert sorted(path.name for path in Path("out/nodes").iterdir()) == ["mine.parquet", "term.parquet"]
    Path("out/nodes.jsonl").write_text("edited")
    assert "nodes.jsonl: the export writes this name" in alone("--target", "jsonl", code=1).err
    assert [Path("out", name).read_text() for name in ("notes.txt", "nodes.jsonl")] == ["mine", "edited"]
    assert Path("out/graph.nt").exists()
    assert "belongs to the build" in alone("--target", "jsonl", "--out", "release/graph", code=1).err


def test_a_subgraph_by_labels_or_around_seeds(alone):
    def cut(*arguments):
        alone("--target", "jsonl", *arguments)
        nodes, edges = (map(json.loads, Path(f"out/{n}.jsonl").read_text().splitlines()) for n in ("nodes", "edges"))
        return "".join(node["id"] for node in nodes), [edge["source"] + edge["target"] for edge in edges]

    Path("seeds.txt").write_bytes(" a2 \r\n\r\nunknown\r\n".encode("utf-16"))
    assert cut("--label", "gene") == ("abcd", ["ab", "cb", "dc"])
    assert cut("--label", "has") == ("act", ["at", "ct"])
    assert cut("--seeds", "seeds.txt", "--hops", "0") == ("a", [])
    assert cut("--seeds", "seeds.txt") == ("abt", ["ab", "at"])
    assert cut("--seeds", "seeds.txt", "--hops", "2") == ("abct", ["ab", "cb", "at", "ct"])
    assert cut("--seeds", "seeds.txt", "--hops", "9", "--label", "near") == ("abcd", ["ab", "cb", "dc"])
    assert "of 1 line, such as 'unknown'" in alone("--target", "csv", "--seeds", "seeds.txt").err
    assert "no line is the id" in alone("--target", "csv", "--seeds", "seeds.txt", "--label", "term", code=1).err
    assert "Did you mean 'gene'?" in alone("--target", "csv", "--label", "genes", code=2).err
    alone("--target", "csv", "--hops", "1", code=2)


def test_a_part_lists_only_the_identities_of_its_own_nodes(alone):
    for label, has_identity in (("gene", True), ("term", False)):
        alone("--target", "sssom", "--label", label)
        assert (":a2\t" in Path("out/identities.sssom.tsv").read_text()) == has_identity
