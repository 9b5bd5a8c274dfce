"""Time `map scaffold --infer` and `load --draft-dictionary`, beside the `add` that reads the same files.

    python benchmarks/infer.py [--data FOLDER] [--tables 17] [--rows 350] [--repeats 5]

Without --data, such as Synthea's CSV files, each generated table has a key, a reference and ten other columns.
"""

from __future__ import annotations

import argparse
import shutil
import tempfile
from pathlib import Path

import duckdb
from timing import BIOTOPE, print_medians, timed

ROWS = """
    SELECT md5('{table} ' || n) AS id, md5('{parent} ' || n // 3) AS parent, n % 90 AS age, n % 5 AS grade,
        n / 7 AS weight, DATE '2000-01-01' + CAST(n % 9000 AS INTEGER) AS day, n % 2 = 0 AS is_open,
        'kind ' || n % 8 AS kind, 'T' || n % 50 || '|T' || n % 7 AS tags, 'Name ' || n AS name,
        CASE WHEN n % 10 = 0 THEN 'NA' ELSE CAST(n % 200 AS VARCHAR) END AS pulse, 10000 + n % 999 AS code
    FROM range({rows}) AS numbers(n)"""
COMMANDS = {
    "infer": "map scaffold data/tables --infer --force",
    "draft": "load data/tables --name tables --draft-dictionary dictionary.csv --force",
    "add": "add data/tables --rebake",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--tables", type=int, default=17)
    parser.add_argument("--rows", type=int, default=350)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / ".biotope").mkdir()
        (tables := folder / "data/tables").mkdir(parents=True)
        for path in options.data.glob("*.csv") if options.data else ():
            shutil.copyfile(path, tables / path.name)
        for table in () if options.data else range(options.tables):
            rows = ROWS.format(table=table, parent=table // 2, rows=options.rows)
            duckdb.sql(rows).write_csv(str(tables / f"table{table}.csv"))
        timed([*BIOTOPE, "add", "data/tables"], folder)
        runs = {
            label: [timed([*BIOTOPE, *command.split()], folder) for _ in range(options.repeats)]
            for label, command in COMMANDS.items()
        }
        print(runs["infer"][0].output.strip())
        print_medians(runs)


if __name__ == "__main__":
    main()
