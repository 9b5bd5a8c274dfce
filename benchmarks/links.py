"""Time identity from links, with two unique prefixes and two ranks, at a size and at a tenth of it.

links.py FOLDER [--links 10000000] [--memory-limit 2GB] [--shapes clusters chain hub]
"""

from __future__ import annotations

import argparse
from pathlib import Path

import duckdb
from timing import BIOTOPE, timed

# For each shape, the number of the id that link `i` leads to from id `i`, and an id's prefix. A tenth have records.
SHAPES = {
    "clusters": (
        "CASE WHEN i % 100 = 0 THEN (i + 13) % {size} WHEN i % 5 = 0 THEN i + 2 ELSE i - 1 END",
        "CASE {id} % 5 WHEN 0 THEN 'M' WHEN 4 THEN 'D' ELSE 'X' END",
    ),
    "chain": ("i + 1", "CASE {id} WHEN 0 THEN 'M' WHEN 7 THEN 'D' ELSE 'X' END"),
    "hub": ("1", "CASE {id} WHEN 0 THEN 'M' WHEN 7 THEN 'D' ELSE 'X' END"),
}


def write_project(root: Path, shape: str, size: int) -> None:
    other, prefix = SHAPES[shape]
    a, b = (f"{prefix.format(id=number)} || ':' || {number}" for number in ("i", f"({other.format(size=size)})"))
    links = "links: {x: {entity: thing, record_set: t, a: a, b: b}}"
    sources = {
        "records": (f"{a} AS id", "i % 10 = 0", "entities: {thing: {record_set: t, id: id}}"),
        "first": (f"{a} AS a, {b} AS b", "hash(i) % 2 = 0", links),
        "second": (f"{a} AS a, {b} AS b", "hash(i) % 2 = 1", links),
    }
    files = {
        ".biotope/project.yaml": "name: links\n",
        "schemas/identity.yaml": "thing: {prefixes: [M, D], unique: [M, D], links: [first, second]}\n",
    }
    for name, (columns, where, mapping) in sources.items():
        (root / "data" / name).mkdir(parents=True, exist_ok=True)
        rows = duckdb.sql(f"SELECT {columns} FROM range({size}) numbers(i) WHERE {where}")
        rows.write_parquet(str(root / "data" / name / "t.parquet"))
        files[f"mappings/{name}.mapping.yaml"] = f"croissant: .biotope/datasets/data/{name}.jsonld\n{mapping}\n"
    for name, text in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)
    timed([*BIOTOPE, "add", "--force", *(f"data/{name}" for name in sources)], root)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--links", type=int, default=10_000_000)
    parser.add_argument("--memory-limit", default="2GB")
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    arguments = parser.parse_args()
    for shape in arguments.shapes:
        seconds = []
        for size in (arguments.links // 10, arguments.links):
            root = arguments.folder / f"{shape}-{size}"
            write_project(root, shape, size)
            build = ["build", "--force", "--target", "parquet", "--memory-limit", arguments.memory_limit]
            run = timed([*BIOTOPE, *build], root)
            seconds.append(run.seconds)
            print(f"{shape:9}{size:12,} links{run.seconds:8.1f} s{run.cpu_seconds:8.1f} CPU s{run.peak_mb:7.0f} MB")
        print(f"{shape:9}ten times the links take {seconds[1] / seconds[0]:.1f} times as long", flush=True)


if __name__ == "__main__":
    main()
