"""Time `biotope add postgresql://...` against psql's `COPY ... TO STDOUT`, whole process against whole process.

    python benchmarks/snapshot.py [--rows 5000000] [--repeats 5]

It starts a PostgreSQL of its own on loopback, as the tests do. The CPU times leave out that of the server.
"""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
from pathlib import Path

import duckdb
from timing import BIOTOPE, Run, print_medians, timed

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from postgres_server import running_server, server_programs

TABLE = """
    CREATE TABLE patient AS
    SELECT 'P' || i AS patient_id, i % 200 AS hospital, left(md5(i::text), 16) AS name,
        DATE '1940-01-01' + (random() * 25000)::int AS born,
        TIMESTAMP '2020-01-01' + (random() * 1e8)::int * INTERVAL '1 second' AS admitted, i % 2 = 0 AS is_male,
        (random() * 30)::int AS visits, (1500 + (random() * 500)::int) / 10::float8 AS height,
        CASE WHEN i % 10 > 0 THEN (45 + random() * 70)::numeric(5, 1) END AS weight, 'D' || i % 1000 AS diagnosis
    FROM generate_series(1, {rows}) AS i"""


def measure(folder: Path, url: str, rows: int, repeats: int) -> dict[str, list[Run]]:
    psql = [server_programs() / "psql", "--no-psqlrc", url]
    timed([*psql, "-c", TABLE.format(rows=rows), "-c", "VACUUM FREEZE patient"], folder)
    times: dict[str, list[Run]] = {"snapshot": [], "COPY": []}
    for _ in range(repeats):
        times["COPY"].append(timed([*psql, "-o", "patient.txt", "-c", "COPY patient TO STDOUT"], folder))
        times["snapshot"].append(timed([*BIOTOPE, "add", url, "--force"], folder))
        stored = (
            duckdb.read_parquet(str(folder / "data/snapshots/postgres/patient.parquet")).count("admitted").fetchall()
        )
        if stored != [(rows,)]:
            sys.exit(f"the snapshot has the wrong rows: {stored}")
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, running_server() as url:
        os.environ["XDG_STATE_HOME"] = folder
        Path(folder, ".biotope").mkdir()
        print_medians(measure(Path(folder), url, options.rows, options.repeats))


if __name__ == "__main__":
    main()
