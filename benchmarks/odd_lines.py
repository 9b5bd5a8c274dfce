"""Time the build of a tidy table, and of the same table with one odd line near its end.

python benchmarks/odd_lines.py --rows 5000000
"""

from __future__ import annotations

import argparse
import json
import tempfile
from pathlib import Path

import duckdb
from timing import BIOTOPE, print_medians, timed

HEADER = "id,symbol,score,note\n"
ODD_LINES = {"tidy": "", "comment": "# checked in May\n", "header again": HEADER}


def write_project(root: Path, rows: int, odd_line: str) -> None:
    for folder in ("data", "mappings", ".biotope"):
        (root / folder).mkdir(parents=True)
    table = root / "data" / "genes.csv"
    columns = "'gene:' || i AS id, 'S' || i % 9973 AS symbol, i % 1000 AS score, md5(i::VARCHAR) AS note"
    duckdb.sql(f"SELECT {columns} FROM range({rows}) t(i)").write_csv(str(table))
    with table.open("a") as file:  # far enough from the end that no look at the last lines finds it
        file.write(odd_line + "".join(f"last:{n},S,1,x\n" for n in range(1000)))
    timed([*BIOTOPE, "add", "data/genes.csv"], root)
    slot = {"record_set": "genes", "id": "id", "properties": ["symbol", "score", "note"]}
    mapping = {"croissant": ".biotope/datasets/data/genes.jsonld", "entities": {"gene": slot}}
    (root / "mappings" / "genes.mapping.yaml").write_text(json.dumps(mapping))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        runs = {}
        for name, odd_line in ODD_LINES.items():
            write_project(root := Path(folder, name), options.rows, odd_line)
            runs[name] = [timed([*BIOTOPE, "build", "--force"], root) for _ in range(options.runs)]
        print_medians(runs)


if __name__ == "__main__":
    main()
