"""Time a lookup against a hand-written join, and 50 labels from a column against one label.

    python benchmarks/mappings.py lookup FOLDER --rows 10000000
    python benchmarks/mappings.py labels FOLDER --rows 5000000

lookup  The edges' targets are symbols, in a table of a tenth as many rows. What the lookup adds is the time of the
        build, less that of a build from a file that has the ids already. The hand-written join reads both files,
        joins them and writes Parquet.
labels  A fifth as many nodes as edges. Both have one label, or one of 50 that a column gives.
"""

from __future__ import annotations

import argparse
import json
import statistics
import sys
from pathlib import Path
from typing import Any

import duckdb
from timing import BIOTOPE, Run, print_medians, timed

LABELS = 50
JOIN = """
import duckdb
duckdb.sql('''COPY (
  SELECT screen, genes.id, score FROM 'data/hits.csv' LEFT JOIN 'data/genes.csv' AS genes USING (symbol)
) TO 'joined.parquet' ''')
"""


def add_table(root: Path, name: str, rows: int, columns: str) -> None:
    """`columns` are SQL over the row's number, `i`."""
    for folder in ("data", ".biotope"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    duckdb.sql(f"SELECT {columns} FROM range({rows}) t(i)").write_csv(str(root / "data" / f"{name}.csv"))
    timed([*BIOTOPE, "add", f"data/{name}.csv"], root)


def build(root: Path, mappings: dict[str, dict[str, Any]]) -> Run:
    """Build afresh, with a mapping for each named table."""
    (root / "mappings").mkdir(exist_ok=True)
    for old in root.glob("mappings/*.yaml"):
        old.unlink()
    for name, content in mappings.items():
        mapping = {"croissant": f".biotope/datasets/data/{name}.jsonld", **content}
        (root / "mappings" / f"{name}.mapping.yaml").write_text(json.dumps(mapping, indent=1))
    return timed([*BIOTOPE, "build", "--force"], root)


def lookup(root: Path, rows: int, runs: int) -> None:
    gene = f"hash(i) % {rows // 10}"
    add_table(root, "genes", rows // 10, "'HGNC:' || i AS id, 'SYM' || i AS symbol")
    add_table(root, "screens", 1000, "'s' || i AS id, i AS number")
    for name, target in (("hits", f"'SYM' || {gene} AS symbol"), ("ready", f"'HGNC:' || {gene} AS symbol")):
        add_table(root, name, rows, f"'s' || i % 1000 AS screen, {target}, i % 997 AS score")
    nodes = {f"{name}s": {"entities": {name: {"record_set": f"{name}s", "id": "id"}}} for name in ("gene", "screen")}
    table = {"croissant": ".biotope/datasets/data/genes.jsonld", "record_set": "genes", "key": "symbol", "value": "id"}

    def edges(name: str, **target: str) -> dict[str, Any]:
        ends = {"source": {"entity": "screen", "field": "screen"}, "target": {"entity": "gene", "field": "symbol"}}
        ends["target"] |= target
        return {"relations": {"hit": {"record_set": name, **ends, "properties": ["score"]}}}

    times: dict[str, list[Run]] = {"with a lookup": [], "ids in the file": [], "join by hand": []}
    for _ in range(runs):
        with_lookup = {"lookups": {"gene": table}} | edges("hits", lookup="gene")
        times["with a lookup"].append(build(root, nodes | {"hits": with_lookup}))
        times["ids in the file"].append(build(root, nodes | {"ready": edges("ready")}))
        times["join by hand"].append(timed([sys.executable, "-c", JOIN], root))
    print_medians(times)
    for measure in ("seconds", "cpu_seconds"):
        ours, without, join = (statistics.median(getattr(run, measure) for run in each) for each in times.values())
        print(f"In {measure}, the lookup adds {ours - without:.2f}: {(ours - without) / join:.2f} times the join.")


def labels(root: Path, rows: int, runs: int) -> None:
    size = rows // 5
    add_table(root, "nodes", size, f"'N:' || i AS id, 'biolink:Kind' || hash(i) % {LABELS} AS kind, 'n' || i AS name")
    ends = f"'N:' || hash(i, 1) % {size} AS subject, 'N:' || hash(i, 2) % {size} AS object"
    add_table(root, "edges", rows, f"{ends}, 'biolink:link_' || hash(i) % {LABELS} AS kind, i % 997 AS score")

    def mappings(**label: str) -> dict[str, dict[str, Any]]:
        thing = {"record_set": "nodes", "id": "id", "properties": ["name"], **label}
        link = {"source": {"entity": "thing", "field": "subject"}, "target": {"entity": "thing", "field": "object"}}
        return {
            "nodes": {"entities": {"thing": thing}},
            "edges": {"relations": {"link": {"record_set": "edges", **link, "properties": ["score"], **label}}},
        }

    times: dict[str, list[Run]] = {f"{LABELS} labels": [], "one label": []}
    for _ in range(runs):
        times["one label"].append(build(root, mappings()))
        times[f"{LABELS} labels"].append(build(root, mappings(label="kind")))
    print_medians(times)


def main() -> None:
    cases = {case.__name__: case for case in (lookup, labels)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("case", choices=cases)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    cases[options.case](options.folder.resolve(), options.rows, options.runs)


if __name__ == "__main__":
    main()
