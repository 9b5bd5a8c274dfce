"""Damaged ontologies, RDF, XML and SQLite files give a record set or an error that names them."""

import random
from pathlib import Path

import pytest
import rdflib

CASES = Path(__file__).parent.parent / "end_to_end/cases/formats"
PIECES = [
    *(bytes([byte]) for byte in b'"\\{}[]<>!:&;#\n\r\0\xff /='),
    b"null",
    b"\\ud800",
    b"<a/>",
    b"xmlns:",
    b"_line",
]


def damaged(content, chance):
    for _ in range(chance.randint(1, 2)):
        at, other = chance.randrange(len(content) + 1), chance.randrange(len(content) + 1)
        piece = chance.choice([b"", chance.choice(PIECES), content[other : other + 30]])
        content = content[:at] + piece + content[at + chance.choice([0, 1, len(piece), len(piece), 20, 10**6]) :]
    return content


@pytest.mark.parametrize("count", [5, pytest.param(150, marks=pytest.mark.slow)])
@pytest.mark.parametrize("case", ["obo", "obograph", "owl", "rdfxml", "triples", "xml", "items", "sqlite"])
def test_a_damaged_file_is_read_or_refused(data, case, count):
    (sample,) = (CASES / case.replace("rdfxml", "owl") / "data/d").iterdir()
    content, chance = sample.read_bytes(), random.Random(f"{case}{count}")
    if case == "rdfxml":
        graph = rdflib.Graph(store="SimpleMemory").parse(sample)
        content = graph.skolemize().serialize(format="xml", encoding="utf-8")
    files = [data.write(f"f{number}{sample.suffix}", damaged(content, chance)).name for number in range(count)]
    result = data.add("--json", *["--format", case] * (case in ("items", "obograph")), code=None)
    report = result.json
    findings = report["findings"]
    assert result.code in (0, 1)
    assert not {finding["code"] for finding in findings} & {"internal_error", "step_failed", "engine_failed"}, findings
    read = {each["file"] for each in report["datasets"][0]["record_sets"]}
    assert read | {Path(finding["file"]).name for finding in findings} == set(files)
