"""Time HPO's ontology and annotations from the raw files to KGX, beside Koza, and compare the two graphs.

    python -m venv koza && koza/bin/pip install 'koza==2.7.*' 'duckdb<2'
    python benchmarks/hpo.py hp.obo.gz phenotype.hpoa.gz --koza koza/bin/koza [--repeats 3]

Both write the terms, the diseases, `subclass_of` and one `has_phenotype` edge for each distinct annotation that is not
negated. Koza reads no OBO, so its ingest has a plain loop for that. Our time is that of `add` and `build`.
"""

from __future__ import annotations

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

import duckdb
from timing import BIOTOPE, Run, print_medians, timed

from biotope.formats import DataFile

MAPPING = """croissant: .biotope/datasets/data/hpo.jsonld
entities:
  phenotypic_feature: {record_set: hp_terms, id: id, properties: [name]}
  disease: {record_set: phenotype, id: database_id, properties: {name: disease_name}}
relations:
  subclass_of:
    record_set: hp_edges
    where: predicate = 'is_a'
    source: {entity: phenotypic_feature, field: subject}
    target: {entity: phenotypic_feature, field: object}
  has_phenotype:
    record_set: phenotype
    where: qualifier IS DISTINCT FROM 'NOT'
    source: {entity: disease, field: database_id}
    target: {entity: phenotypic_feature, field: hpo_id}
    properties: {publications: {field: reference, split: ";"}, has_evidence_of_type: evidence}
"""
KOZA_CONFIG = """name: hpo
reader: {format: csv, delimiter: "\\t", files: [data/hpo/phenotype.hpoa]}
transform: {code: ingest.py}
writer:
  node_properties: [id, category, name]
  edge_properties: [id, subject, predicate, object, publications, has_evidence_of_type, knowledge_level, agent_type]
"""
KOZA_INGEST = """
import uuid

import koza
from biolink_model.datamodel.pydanticmodel_v2 import Association, Disease, PhenotypicFeature

seen = set()


def edge(subject, predicate, object, **values):
    return Association(
        id=str(uuid.uuid4()), subject=subject, predicate=predicate, object=object,
        knowledge_level="not_provided", agent_type="not_provided", **values,
    )


@koza.on_data_begin()
def ontology(run):
    for stanza in open("data/hpo/hp.obo", encoding="utf-8").read().split("\\n\\n"):
        if stanza.startswith("[Term]"):
            tags = [line.split(": ", 1) for line in stanza.splitlines()[1:]]
            term = dict(tags)
            run.write(PhenotypicFeature(id=term["id"], name=term["name"]))
            for parent in (value.split()[0] for tag, value in tags if tag == "is_a"):
                run.write(edge(term["id"], "biolink:subclass_of", parent))


@koza.transform_record()
def annotation(run, row):
    disease, key = row["database_id"], (row["database_id"], row["hpo_id"], row["reference"], row["evidence"])
    if disease not in seen:
        seen.add(disease)
        run.write(Disease(id=disease, name=row["disease_name"]))
    if row["qualifier"] != "NOT" and key not in seen:
        seen.add(key)
        values = {"publications": row["reference"].split(";"), "has_evidence_of_type": [row["evidence"]]}
        run.write(edge(disease, "biolink:has_phenotype", row["hpo_id"], **values))
"""


def ours(folder: Path) -> Run:
    for made in (".biotope/datasets", ".biotope/parsed", "build"):
        shutil.rmtree(folder / made, ignore_errors=True)
    add, build = timed([*BIOTOPE, "add", "data/hpo"], folder), timed([*BIOTOPE, "build", "--target", "kgx"], folder)
    return Run(add.seconds + build.seconds, add.cpu_seconds + build.cpu_seconds, max(add.peak_mb, build.peak_mb), "")


def edges(path: Path) -> list[tuple[str, ...]]:
    table = duckdb.read_csv(str(path), delimiter="\t", quotechar="", all_varchar=True)
    return table.project("subject, predicate, object, has_evidence_of_type").order("ALL").fetchall()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("ontology", type=Path)
    parser.add_argument("annotations", type=Path)
    parser.add_argument("--koza", type=Path, required=True)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        timed([*BIOTOPE, "init", ".", "--no-prompt", "--no-git"], folder)
        (folder / "data/hpo").mkdir()
        for given, copy in ((options.ontology, "hp.obo"), (options.annotations, "phenotype.hpoa")):
            DataFile(given, given.name).decoded(folder / "data/hpo" / copy)
        for file, text in {
            "mappings/hpo.mapping.yaml": MAPPING,
            "hpo.yaml": KOZA_CONFIG,
            "ingest.py": KOZA_INGEST,
        }.items():
            (folder / file).write_text(text)
        runs: dict[str, list[Run]] = {"biotope": [], "Koza": []}
        for _ in range(options.repeats):
            runs["biotope"].append(ours(folder))
            runs["Koza"].append(timed([options.koza.absolute(), "transform", "hpo.yaml", "-o", "koza"], folder))
        written = edges(folder / "build/biocypher-out/kgx_edges.tsv")
        if written != edges(folder / "koza/hpo_edges.tsv"):
            sys.exit("the two graphs have different edges")
    print(f"{len(written):,} edges, the same in both")
    print_medians(runs)


if __name__ == "__main__":
    main()
