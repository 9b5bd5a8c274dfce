"""Write a project of an awkward shape, with its right counts, for `compare.py`.

    python benchmarks/shapes.py chain|hub|wide FOLDER --rows 1000000

chain   each record matches the next, in id order, so that all of them become one node
hub     every record holds the same key value
wide    two sources give each node 500 properties, and disagree on one in a hundred
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path

import duckdb
from timing import BIOTOPE, timed

WIDTH = 500


def source(root: Path, name: str, rows: int, columns: dict[str, str], keys: str = "") -> None:
    """`columns` are SQL over the row's number, `i`."""
    for folder in ("data", "mappings", "schemas", ".biotope", "expected"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    listed = ", ".join(f"{sql} AS {column}" for column, sql in columns.items())
    duckdb.sql(f"SELECT {listed} FROM range({rows}) t(i)").write_csv(str(root / "data" / f"{name}.csv"))
    timed([*BIOTOPE, "add", f"data/{name}.csv"], root)
    slot = {"record_set": name, "id": "id", "properties": {column: column for column in columns if column != "id"}}
    mapping = {"croissant": f".biotope/datasets/data/{name}.jsonld", "entities": {"thing": slot}}
    (root / "mappings" / f"{name}.mapping.yaml").write_text(json.dumps(mapping, indent=1))
    if keys:
        (root / "schemas" / f"{name}_keys.properties").write_text(keys)


def chain(root: Path, rows: int) -> int:
    columns = {"id": "printf('r%09d', i)", "a": "'a' || i // 2", "b": "'b' || (i + 1) // 2"}
    source(root, "chain", rows, columns, "Thing.key_a = a\nThing.key_b = b\n")
    return 1


def hub(root: Path, rows: int) -> int:
    source(root, "hub", rows, {"id": "'r' || i", "a": "'same'"}, "Thing.key_a = a\n")
    return 1


def wide(root: Path, rows: int) -> int:
    for side, name in enumerate(("left", "right")):
        values = {f"p{n}": f"'v' || (i * {n + 1} % 1000 + {side} * ((i + {n}) % 100 = 0)::INT)" for n in range(WIDTH)}
        source(root, name, rows // 2, {"id": "'r' || i", **values})
    return rows // 2


def main() -> None:
    shapes = {shape.__name__: shape for shape in (chain, hub, wide)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shape", choices=shapes)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=1_000_000)
    options = parser.parse_args()
    nodes = shapes[options.shape](options.folder, options.rows)
    (options.folder / "expected" / "counts.json").write_text(json.dumps({"nodes": {"thing": nodes}, "edges": {}}))


if __name__ == "__main__":
    main()
