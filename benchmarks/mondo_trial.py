#!/usr/bin/env python3
"""How well does a build recover curated matches that it has not seen?

    mondo_trial.py DIR     # writes a project into DIR, builds it with $BIOTOPE, and scores it

The links are Mondo's exact matches to six vocabularies, then the Disease Ontology's cross-references, from
$BIOTOPE_SHARED/corpus/mondo as published. The answers are Mondo's own matches to the Disease Ontology, which the
project never reads. Precision counts only the terms that Mondo maps.
"""

from __future__ import annotations

import csv
import gzip
import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

CORPUS = Path(os.environ.get("BIOTOPE_SHARED", ".")) / "corpus" / "mondo"
SETS = [f"mondo_exactmatch_{name}.sssom" for name in ("mesh", "ncit", "omim", "orphanet", "sctid", "umls")]
LEAST_PRECISION, LEAST_RECALL = 0.97, 0.895
FILES = {
    ".biotope/project.yaml": "name: mondo_trial\n",
    "mappings/mondo.mapping.yaml": "croissant: .biotope/datasets/data/mondo.jsonld\nlinks:\n  exact:\n"
    + "".join(f"    - {{entity: disease, record_set: {name}, sssom: true}}\n" for name in SETS),
    "mappings/doid.mapping.yaml": """croissant: .biotope/datasets/data/doid.jsonld
entities:
  disease: {record_set: allXREFinDO, id: id, properties: {name: label}}
links:
  xref: {entity: disease, record_set: allXREFinDO, a: id, b: xref}
""",
    "schemas/identity.yaml": "disease: {prefixes: [MONDO, DOID], unique: [MONDO, DOID], links: [mondo, doid]}\n",
    "schemas/prefixes.yaml": """- {prefix: MESH}
- {prefix: NCIT, prefix_synonyms: [NCI]}
- {prefix: OMIM, prefix_synonyms: [MIM]}
- {prefix: Orphanet, prefix_synonyms: [ORDO]}
- {prefix: SCTID, prefix_synonyms: ["SNOMEDCT*"]}
- {prefix: UMLS, prefix_synonyms: [UMLS_CUI]}
""",
}


def rows(name: str) -> list[dict[str, str]]:
    with gzip.open(CORPUS / f"{name}.tsv.gz", "rt", encoding="utf-8") as file:
        return list(csv.DictReader((line for line in file if not line.startswith("#")), delimiter="\t"))


def score(nodes: Iterable[list[str]]) -> tuple[float, float, int]:
    """Precision, recall, and the number of nodes with two ids of a unique prefix."""
    matches = {(row["subject_id"], row["object_id"]) for row in rows("mondo_exactmatch_doid.sssom")}
    mapped, linked = {term for _, term in matches}, {row["id"] for row in rows("allXREFinDO")}
    answers = {pair for pair in matches if pair[1] in linked}
    found, broken = set(), 0
    for ids in nodes:
        mondo, doid = ([each for each in ids if each.startswith(prefix)] for prefix in ("MONDO:", "DOID:"))
        broken += len(mondo) > 1 or len(doid) > 1
        found |= {(a, b) for a in mondo for b in doid if b in mapped}
    right = len(found & answers)
    return right / max(len(found), 1), right / len(answers), broken


def main() -> int:
    project = Path(sys.argv[1])
    for name, text in FILES.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text, encoding="utf-8")
    for folder, names in (("mondo", SETS), ("doid", ["allXREFinDO"])):
        (project / "data" / folder).mkdir(parents=True, exist_ok=True)
        for name in names:
            shutil.copyfile(CORPUS / f"{name}.tsv.gz", project / "data" / folder / f"{name}.tsv.gz")
    biotope = shlex.split(os.environ.get("BIOTOPE", "biotope"))
    for command in (["add", "data/mondo", "data/doid", "--force"], ["build", "--target", "jsonl"]):
        if subprocess.run(biotope + command, cwd=project, stdout=subprocess.DEVNULL).returncode:
            print(f"biotope {command[0]} failed")
            return 1
    with (project / "build" / "biocypher-out" / "nodes.jsonl").open(encoding="utf-8") as file:
        nodes = [[node["id"], *(node["properties"].get("same_as") or [])] for node in map(json.loads, file)]
    precision, recall, broken = score(nodes)
    print(f"precision {precision:.1%}, recall {recall:.1%}, {broken} nodes with two ids of a unique prefix")
    return int(precision < LEAST_PRECISION or recall < LEAST_RECALL or broken > 0)


if __name__ == "__main__":
    sys.exit(main())
