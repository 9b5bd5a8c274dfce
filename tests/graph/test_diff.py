"""`biotope diff`. Random edits are checked against a comparison of the two exports, made in plain Python."""

import csv
import json
import random
import shutil
from collections import Counter
from pathlib import Path

import pytest

import biotope

MAPPING = """
entities:
  gene: {record_set: genes, where: "kind = 'gene'", id: id, properties: {code: code, name: name}}
  term: {record_set: genes, where: "kind = 'term'", id: id, properties: {name: name}}
relations:
  near:
    record_set: pairs
    source: {entity: gene, field: a}
    target: {entity: gene, field: b}
    key: [how]
    properties: {how: how, note: note}
"""


def table(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def release(project, genes, pairs):
    """Build from these rows. Genes with one code merge."""
    files = {"genes.csv": ["id,kind,code,name", *genes], "pairs.csv": ["a,b,how,note", *pairs]}
    files = {name: "\n".join(lines) + "\n" for name, lines in files.items()}
    if (project.root / "build").exists():
        shutil.rmtree(project.root / "old", ignore_errors=True)
        shutil.copytree(project.root / "build", project.root / "old")
        for name, content in files.items():
            project.write(f"data/lab/{name}", content)
    else:
        project.source("lab", files, MAPPING)
        project.write("schemas/lab_keys.properties", "Gene.key_code = code\n")
    return project.build()


def test_each_kind_of_change_is_counted_listed_and_traced(project):
    same = ["s,gene,cs,same"]
    genes = ["gone,gene,c0,x", "r2,gene,c1,x", "m1,gene,c2,x", "m2,gene,c3,x", "p1,gene,c4,x", "p2,gene,c4,x"]
    pairs = ["r2,s,x,one", "m1,s,x,a", "m2,s,x,b", "s,s,x,before", "gone,s,x,n"]
    release(project, [*same, *genes, "v,gene,c5,a|b", "l,gene,c6,x"], pairs)
    genes = ["new,gene,c7,x", "r1,gene,c1,x", "r2,gene,c1,x", "m1,gene,c2,x", "m2,gene,c2,x", "p1,gene,c4,x"]
    pairs = ["r2,s,x,one", "m1,s,x,a", "m2,s,x,b", "s,s,x,after", "s,s,y,n"]
    release(project, [*same, *genes, "p2,gene,c8,x", "v,gene,c5,=1+1", "l,term,,x"], pairs)

    result = project.run("diff", "old", "build", "--out", "changes", "--json").json
    assert result["nodes"] == {"added": 1, "removed": 1, "renamed": 1, "merged": 1, "split": 1, "changed": 2}
    assert result["edges"] == {"added": 1, "removed": 1, "changed": 1}
    assert result == biotope.diff("old", "build")
    assert table("changes/ids.csv") == [{"old": "m2", "new": "m1"}, {"old": "r2", "new": "r1"}]
    moves = [{"id": "m2", "old": "m2", "new": "m1"}, {"id": "p2", "old": "p1", "new": "p2"}]
    assert table("changes/moves.csv") == result["moves"]["examples"] == moves
    assert "| p2 | p1 | p2 |" in project.run("diff", "old", "--markdown").out
    assert [(row["change"], row["old_id"], row["id"]) for row in table("changes/nodes.csv")] == [
        ("added", "", "new"), ("changed", "v", "v"), ("changed", "l", "l"), ("merged", "m1", "m1"),
        ("merged", "m2", "m1"), ("removed", "gone", "gone"), ("renamed", "r2", "r1"), ("split", "p1", "p1"),
        ("split", "p1", "p2"),
    ]  # fmt: skip
    changed = [",".join(row.values()) for row in table("changes/values.csv") if row["change"] == "changed"]
    assert changed == [
        "changed,gene,v,,,name,a|b,'=1+1,lab,data/lab/genes.csv,8,lab,data/lab/genes.csv,9",
        'changed,near,s,s,{"how":"x"},note,before,after,lab,data/lab/pairs.csv,4,lab,data/lab/pairs.csv,4',
        "changed,term,l,,,code,c6,,lab,data/lab/genes.csv,9,,,",
    ]
    assert "Nodes: 1 added, 1 removed, 1 renamed, 1 merged, 1 split, 2 changed." in project.run("diff", "old").out
    assert r'| gene.name | 1 | lab | v: "a\|b" -> "=1+1" |' in project.run("diff", "old", "--markdown").out
    assert project.run("view", "--json").json["changes"]["nodes"] == result["labels"]["nodes"]

    project.run("diff", "build", "build", "--out", "changes")
    assert table("changes/values.csv") == []
    project.write("changes/nodes.csv", "my own\n")
    assert "would be replaced" in project.run("diff", "old", "build", "--out", "changes", code=1).err
    assert project.read("changes/nodes.csv") == "my own\n"
    assert "nowhere does not exist" in project.run("diff", "nowhere", code=1).err
    project.write("old/graph/edges/near.parquet", "cut")
    assert "near.parquet is damaged" in project.run("diff", "old", code=1).err


def test_a_link_renames_a_node_and_a_correction_is_the_source_of_its_value(project):
    release(project, ["a,gene,c1,Ash", "b,gene,c2,Beech"], ["a,b,x,n"])
    mapping = project.read("mappings/lab.mapping.yaml")
    link = """links:\n  new: {entity: gene, record_set: genes, a: id, b: {expr: "'NEW:' || id"}}\n"""
    project.write("mappings/lab.mapping.yaml", mapping + link)
    project.write("schemas/identity.yaml", "gene: {prefixes: [NEW]}")
    project.write("schemas/curation.yaml", "- {node: a, set: {name: Alder}, reason: a typo}")
    project.build()
    result = project.run("diff", "--out", "changes", "--json").json
    assert (+Counter(result["nodes"]), +Counter(result["edges"])) == ({"renamed": 2, "changed": 1}, {})
    assert [",".join(row.values()) for row in table("changes/values.csv")] == [
        "changed,gene,NEW:a,,,name,Ash,Alder,lab,data/lab/genes.csv,1,curation,schemas/curation.yaml,1"
    ]


def test_a_graph_of_release_1_is_compared_with_todays(project):
    shutil.unpack_archive(Path(__file__).parent.parent / "stored" / "graph-1.zip", project.root)
    shutil.copytree("build", "old")
    project.write("data/registry/genes.tsv", project.read("data/registry/genes.tsv").replace("tumor protein", "the"))
    project.build()
    result = biotope.diff("old", "build")
    assert (sum(result["nodes"].values()), sum(result["edges"].values()), result["inputs"]) == (1, 0, None)
    assert [(e["property"], e["old_source"], e["new_source"], e["example"]["new"]) for e in result["values"]] == [
        ("name", "registry", "registry", "the p53")
    ]


def expected_changes(old, new):
    """The changes between two exports, by the definitions in docs/releases.md."""
    (was, old_edges), (now, new_edges) = old, new
    ids = [{id: {id, *values.pop("same_as", ())} for id, (_, values) in nodes.items()} for nodes in (was, now)]
    news = {a: sorted(b for b in now if ids[0][a] & ids[1][b]) for a in was}
    olds = {b: [a for a in was if b in news[a]] for b in now}
    changes = [("added", b) for b in now if not olds[b]] + [("removed", a) for a in was if not news[a]]
    for a, b in [(a, b) for a, partners in news.items() for b in partners]:
        regrouped = [("merged", b)] * (len(olds[b]) > 1) + [("split", b)] * (len(news[a]) > 1)
        changes += regrouped or [("renamed", b)] * (a != b) + [("changed", b)] * (was[a] != now[b])
    follow = {a: next((b for b in news[a] if a in ids[1][b]), min(news[a], default=a)) for a in was}
    after = {(s, t, values["how"]): values for s, _, t, values in new_edges}
    before = [((follow[s], follow[t], values["how"]), values, (s, t)) for s, _, t, values in old_edges]
    edges = [("removed", *ends) for edge, _, ends in before if edge not in after]
    for edge, values in after.items():
        if values not in (earlier := [each for other, each, _ in before if other == edge]):
            edges.append(("changed" if earlier else "added", *edge[:2]))
    return Counter(changes), Counter(edges)


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 6))])
def test_random_edits_are_reported_exactly(project, seed):
    rng = random.Random(seed)

    def gene(number):
        return f"g{number},{rng.choice(['gene'] * 9 + ['term'])},c{rng.randrange(120)},{rng.choice(['a', 'b', ''])}"

    def pair(number):
        return f"g{number % 40},g{number % 13},{rng.choice('xy')},{rng.choice(['a', 'b', ''])}"

    rows, last = [{n: gene(n) for n in range(100)}, {n: pair(n) for n in range(200)}], None
    for _ in range(3):
        for own, make in zip(rows, (gene, pair), strict=True):
            for number in rng.sample(range(len(own) + 20), len(own) // 3):
                own[number] = make(number) if rng.random() < 0.7 else None
        release(project, *([row for row in rng.sample(list(own.values()), len(own)) if row] for own in rows))
        graph = json.dumps([project.nodes(), project.edges()])
        if last:
            result = biotope.diff("old", "build", out="changes")
            nodes, edges = expected_changes(json.loads(last), json.loads(graph))
            assert Counter((row["change"], row["id"]) for row in table("changes/nodes.csv")) == nodes
            assert Counter((row["change"], row["source"], row["target"]) for row in table("changes/edges.csv")) == edges
            assert +Counter(result["edges"]) == Counter(change for change, *_ in edges.elements())
            assert len(+Counter(result["nodes"])) >= 5
        last = graph
