"""Time an ontology from `add` to a graph against pronto loading it, and a large XML file under a memory limit.

    python benchmarks/trees.py obo hp.obo.gz [--repeats 5]     # needs `pip install pronto`
    python benchmarks/trees.py xml [--megabytes 1000]

pronto only loads the file, and follows no import. Both tools are timed as whole processes, on the unpacked file.
"""

from __future__ import annotations

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from timing import BIOTOPE, Run, print_medians, timed

from biotope.formats import DataFile

PRONTO = "import pronto; pronto.Ontology('data/t.obo', import_depth=0, encoding='utf-8')"
OBO_MAPPING = """
entities:
  term: {record_set: t_terms, id: id, properties: {name: name, definition: definition, synonyms: synonyms}}
relations:
  link:
    record_set: t_edges
    source: {entity: term, field: subject}
    target: {entity: term, field: object}
    properties: {predicate: predicate}
"""
XML_MAPPING = """
entities:
  protein: {record_set: t, id: accession, properties: {name: protein.fullName, sequence: sequence.text}}
"""
ENTRY = """<entry dataset="made" version="{n}">
  <accession>P{n}</accession>
  <protein><fullName>Protein {n}</fullName></protein>
{references}  <sequence length="400">{sequence}</sequence>
</entry>
"""
REFERENCE = '  <dbReference type="GO" id="GO:{n:07}"><property type="term" value="process {n}"/></dbReference>\n'


def add_and_build(folder: Path, mapping: str, *options: str) -> tuple[Run, Run]:
    """Both commands, in a project that has only its one data file and the mapping."""
    for made in (".biotope", "build", "mappings"):
        shutil.rmtree(folder / made, ignore_errors=True)
        (folder / made).mkdir()
    (folder / ".biotope/project.yaml").write_text("name: trees\n")
    (folder / "mappings/t.mapping.yaml").write_text(f"croissant: .biotope/datasets/data/t.jsonld{mapping}")
    (file,) = (folder / "data").iterdir()
    return timed([*BIOTOPE, "add", file], folder), timed([*BIOTOPE, "build", *options], folder)


def ontology(folder: Path, source: Path, repeats: int) -> dict[str, list[Run]]:
    DataFile(source, source.name).decoded(folder / "data/t.obo")
    times: dict[str, list[Run]] = {"add and build": [], "pronto": [], "add": [], "build": []}
    for _ in range(repeats):
        add, build = add_and_build(folder, OBO_MAPPING)
        both = Run(
            add.seconds + build.seconds, add.cpu_seconds + build.cpu_seconds, max(add.peak_mb, build.peak_mb), ""
        )
        for name, run in zip(times, (both, timed([sys.executable, "-c", PRONTO], folder), add, build), strict=True):
            times[name].append(run)
    return times


def xml(folder: Path, megabytes: int) -> dict[str, list[Run]]:
    with (folder / "data/t.xml").open("w") as file:
        size, n = file.write("<entries>\n"), 0
        while size < megabytes * 1e6:
            references = "".join(REFERENCE.format(n=(n * 31 + each) % 50_000) for each in range(20))
            size += file.write(ENTRY.format(n=n, references=references, sequence=f"{n:010}" * 40))
            n += 1
        file.write("</entries>\n")
    add, build = add_and_build(folder, XML_MAPPING, "--memory-limit", "1GB")
    return {"add": [add], "build": [build]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    formats = parser.add_subparsers(dest="format", required=True)
    obo = formats.add_parser("obo")
    obo.add_argument("file", type=Path)
    obo.add_argument("--repeats", type=int, default=5)
    formats.add_parser("xml").add_argument("--megabytes", type=int, default=1000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name)).joinpath("data").mkdir()
        is_obo = options.format == "obo"
        print_medians(ontology(folder, options.file, options.repeats) if is_obo else xml(folder, options.megabytes))


if __name__ == "__main__":
    main()
