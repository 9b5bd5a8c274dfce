"""Time GFF3, GAF and VCF against a tidy TSV of the same size, and FASTA under a memory limit.

    python benchmarks/line_formats.py [--megabytes 200] [--fasta-megabytes 1000] [--repeats 3]

Each time is that of `add` and then `build`, as whole processes. The tidy TSV has the same records with a column for
each tag, and filler up to the same size; both mappings give the same graph. One FASTA file has records of 600 residues,
and the other has four records.
"""

from __future__ import annotations

import argparse
import random
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import duckdb
from timing import BIOTOPE, Run, print_medians, timed


@dataclass(frozen=True)
class Workload:
    header: str
    line: str  # with `{column}` for each column of the tidy table
    columns: dict[str, str]  # SQL of the row number `i`
    mapping: str  # with `{name}` for each of `names`
    names: dict[str, tuple[str, str]]  # in the format, and in the tidy table


WORKLOADS = {
    "gff3": Workload(
        "##gff-version 3\n",
        "{seqid}\t{source}\t{type}\t{start}\t{stop}\t.\t+\t.\t"
        "ID={id};Parent={parent};Name={name};Dbxref={xrefs};biotype={biotype};product={product}",
        {"seqid": "'chr' || i % 23", "source": "'RefSeq'", "type": "'exon'", "start": "i * 7", "stop": "i * 7 + 99"}
        | {"id": "'exon' || i", "parent": "'exon' || i // 9", "name": "'ABC' || hash(i) % 20000"}
        | {"xrefs": "'GeneID:' || i // 9 || ',HGNC:' || i // 7", "biotype": "'protein_coding'"}
        | {"product": "'binding cassette subfamily member ' || i % 999"},
        """entities:
  feature: {{record_set: t, id: {id}, properties: {{type: type, start: start, name: {name}}}}}
relations:
  part_of: {{record_set: t, source: {{entity: feature, field: {id}}}, {parent}}}""",
        {
            "id": ("attributes.ID", "id"),
            "name": ("attributes.Name", "name"),
            "parent": (
                "scan: {explode: attributes.Parent}, target: {entity: feature, field: $item}",
                "target: {entity: feature, field: parent}",
            ),
        },
    ),
    "gaf": Workload(
        "!gaf-version: 2.2\n",
        "{db}\t{db_object_id}\t{db_object_symbol}\t{relation}\t{go_id}\t{paper}\t{evidence_code}\t{other}\tF\t{name}"
        "\t{synonyms}\tprotein\t{taxon}\t{day}\t{assigned_by}\t\t",
        {"db": "'UniProtKB'", "db_object_id": "'P' || i // 30", "db_object_symbol": "'ABC' || i // 30"}
        | {"relation": "'enables'", "go_id": "'GO:' || hash(i) % 20000", "paper": "'PMID:' || hash(i) % 999999"}
        | {"evidence_code": "'IPI'", "other": "'UniProtKB:Q' || i", "name": "'Mitogen-activated kinase ' || i // 30"}
        | {"synonyms": "'MEK' || i // 30 || '|MKK'", "taxon": "'taxon:9606'", "day": "20250301"}
        | {"assigned_by": "'IntAct'"},
        """entities:
  gene: {{record_set: t, id: db_object_id, properties: {{symbol: db_object_symbol}}}}
  term: {{record_set: t, id: go_id}}
relations:
  annotation:
    record_set: t
    where: {kept}
    source: {{entity: gene, field: db_object_id}}
    target: {{entity: term, field: go_id}}
    properties: {{evidence: evidence_code}}""",
        {"kept": ("NOT negated", "relation NOT LIKE 'NOT%'")},
    ),
    "vcf": Workload(
        "##fileformat=VCFv4.3\n##INFO=<ID=ALLELEID,Number=1,Type=Integer>\n##INFO=<ID=AF,Number=1,Type=Float>\n"
        + "".join(f"##INFO=<ID={tag},Number=1,Type=String>\n" for tag in ("CLNDN", "CLNSIG", "CLNVC", "GENEINFO"))
        + "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n",
        "{chrom}\t{pos}\t{id}\t{ref}\t{alt}\t.\tPASS\t"
        "ALLELEID={allele};AF={share};CLNDN={disease};CLNSIG={meaning};CLNVC={kind};GENEINFO={gene}",
        {"chrom": "'chr' || i % 23", "pos": "i * 7", "id": "'rs' || i", "ref": "'A'", "alt": "'G'", "allele": "i"}
        | {"share": "i % 997 / 1000", "disease": "'Inborn_genetic_disease_' || i % 999", "meaning": "'Likely_benign'"}
        | {"kind": "'single_nucleotide_variant'", "gene": "'ABC' || i // 99"},
        """entities:
  variant: {{record_set: {rows}, id: {id}, properties: {{chrom: chrom, pos: pos, share: {share}, gene: {gene}}}}}""",
        {
            "rows": ("t_variants", "t"),
            "id": ("info.ALLELEID", "allele"),
            "share": ("info.AF", "share"),
            "gene": ("info.GENEINFO", "gene"),
        },
    ),
}


def make_project(root: Path, mapping: str) -> Path:
    for folder in (".biotope", "data", "mappings"):
        (root / folder).mkdir(parents=True)
    (root / ".biotope/project.yaml").write_text("name: benchmark\n")
    (root / "mappings/t.mapping.yaml").write_text(f"croissant: .biotope/datasets/data.jsonld\n{mapping}\n")
    return root


def add_and_build(root: Path, *options: str) -> Run:
    for made in ("build", ".biotope/datasets", ".biotope/parsed"):
        shutil.rmtree(root / made, ignore_errors=True)
    runs = [
        timed([*BIOTOPE, *command, *options], root) for command in (["add", "data"], ["build", "--target", "parquet"])
    ]
    print(f"  {root.name}: CPU s of add {runs[0].cpu_seconds:.2f}, of build {runs[1].cpu_seconds:.2f}")
    seconds, cpu_seconds = sum(run.seconds for run in runs), sum(run.cpu_seconds for run in runs)
    return Run(seconds, cpu_seconds, max(run.peak_mb for run in runs), "")


def compare(folder: Path, name: str, workload: Workload, size: int, repeats: int) -> None:
    own, tidy = (
        make_project(folder / title, workload.mapping.format_map({k: pair[side] for k, pair in workload.names.items()}))
        for side, title in enumerate((name, f"{name} as TSV"))
    )
    values = ", ".join(f"{value} AS {column}" for column, value in workload.columns.items())
    line = "concat('" + workload.line.replace("{", "', ").replace("}", ", '") + "')"
    tabbed = f"concat_ws(chr(9), {', '.join(workload.columns)})"
    ((length,),) = duckdb.sql(f"SELECT strlen({line}) + 1 FROM (SELECT {values} FROM (SELECT 500000 AS i))").fetchall()
    rows = f"(SELECT {values} FROM range({size // length}) t(i))"
    filler = f"repeat('x', strlen({line}) - strlen({tabbed}) - 1) AS filler"
    duckdb.sql(f"SELECT *, {filler} FROM {rows}").write_csv(str(tidy / "data/t.tsv"), sep="\t")
    lines = f"SELECT rtrim('{workload.header}', chr(10)) UNION ALL SELECT {line} FROM {rows}"
    duckdb.sql(f"COPY ({lines}) TO '{own}/data/t.{name}' (FORMAT csv, HEADER false, QUOTE '', ESCAPE '')")
    print_medians({root.name: [add_and_build(root) for _ in range(repeats)] for root in (own, tidy)})
    for root in (own, tidy):
        shutil.rmtree(root)


def fasta(folder: Path, size: int) -> None:
    chance, runs = random.Random(0), {}
    ten_lines = "".join("".join(chance.choices("ACGTacgt", k=60)) + "\n" for _ in range(10))
    for name, repeats in (("short FASTA", 1), ("long FASTA", max(1, size // 4 // len(ten_lines)))):
        mapping = "entities:\n  sequence: {record_set: t, id: id, properties: {length: length, md5: md5}}"
        root = make_project(folder / name, mapping)
        with (root / "data/t.fasta").open("w") as file:
            for number in range(size // len(ten_lines) // repeats):
                file.write(f">s{number} a sequence\n")
                file.writelines(ten_lines for _ in range(repeats))
        runs[name] = [add_and_build(root, "--memory-limit", "1GB")]
        shutil.rmtree(root)
    print_medians(runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--megabytes", type=int, default=200, help="of each GFF3, GAF and VCF file; 0 for none")
    parser.add_argument("--fasta-megabytes", type=int, default=1000, help="of each FASTA file; 0 for none")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name, workload in WORKLOADS.items() if arguments.megabytes else ():
            compare(Path(folder), name, workload, arguments.megabytes * 10**6, arguments.repeats)
        if arguments.fasta_megabytes:
            fasta(Path(folder), arguments.fasta_megabytes * 10**6)


if __name__ == "__main__":
    main()
