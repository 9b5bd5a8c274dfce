"""Every acceptance case gives its expected graph, or its expected refusal."""

import json
from collections import Counter

import pytest
from end_to_end.acceptance import CASES, add_commands, case_names, copy_case


def elements(path):
    """The nodes or edges of a JSON Lines file, as comparable texts with their counts."""
    counts = Counter()
    for line in path.read_bytes().splitlines():
        element = json.loads(line)
        names = {key: element.get(key) for key in ("id", "source", "target", "label")}
        properties = {name: value for name, value in element["properties"].items() if value is not None}
        counts[json.dumps({**names, "properties": properties}, sort_keys=True, ensure_ascii=False)] += 1
    return counts


def check_graph(project, expected, metrics):
    graph = {kind: elements(project.root / f"build/biocypher-out/{kind}.jsonl") for kind in ("nodes", "edges")}
    for kind, written in graph.items():
        if (expected / f"{kind}.jsonl").exists():
            assert written == elements(expected / f"{kind}.jsonl")
    if (expected / "some_nodes.jsonl").exists():
        assert not elements(expected / "some_nodes.jsonl") - graph["nodes"]
    if (expected / "counts.json").exists():
        metrics = json.loads((expected / "counts.json").read_bytes()) | metrics
        for kind, written in graph.items():
            assert Counter(json.loads(element)["label"] for element in written.elements()) == metrics[kind]
    assert {name: project.metrics().get(name) for name in metrics} == metrics


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] if name.startswith("real/") else []) for name in case_names()]
)
def test_case(project, name):
    case = copy_case(name, project.root)
    output = ""
    for command in [*add_commands(case, project.root), ["build", "--target", "jsonl", *case.get("build", [])]]:
        run = project.run(*command, code=None)
        output += run.text
        if run.code:
            break
    assert run.code == int("fails" in case), output
    for text in case.get("fails", []) + case.get("says", []):
        assert text.lower() in output.lower()
    for text in case.get("silent", []):
        assert text.lower() not in output.lower()
    if "fails" not in case:
        check_graph(project, CASES / name / "expected", case.get("metrics", {}))
