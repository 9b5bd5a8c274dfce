"""Time `biotope load --mode upsert` against a hand-written MERGE, whole process against whole process.

    python benchmarks/upsert.py [--rows 5000000] [--repeats 5]

The rows are those of load.py. The delivery has one for every 50 stored: half are corrections from all over the table,
a quarter are equal to stored rows, and a quarter are new. The MERGE checks nothing and computes no ancestors.
"""

from __future__ import annotations

import json
import shutil
import sys
from pathlib import Path

import duckdb
from load import LOAD, ROWS, prepare
from timing import BIOTOPE, Run, main, timed

DELIVERY = """
    SELECT * EXCLUDE (n) REPLACE (
        CASE WHEN n % 200 = 0 THEN 'N' || n ELSE patient_id END AS patient_id,
        CASE WHEN n % 100 = 50 THEN visits + 1 ELSE visits END AS visits)
    FROM (SELECT *, CAST(patient_id[2:] AS BIGINT) AS n FROM ({rows})) WHERE n % 50 = 0"""
MERGE = '''import duckdb
with duckdb.connect("tables.duckdb") as db: db.execute("""
    MERGE INTO patient
    USING (SELECT * REPLACE (string_split(diagnoses, '|') AS diagnoses), now() AS dx_ingested_at
        FROM read_csv('next/patient.csv', types = {'diagnoses': 'VARCHAR'})) AS delivery USING (patient_id)
    WHEN MATCHED THEN UPDATE BY NAME
    WHEN NOT MATCHED THEN INSERT BY NAME""")'''
UPSERT = "load next --name clinic --mode upsert --json"


def measure(folder: Path, rows: int, repeats: int) -> dict[str, list[Run]]:
    prepare(folder, rows)
    (folder / "next").mkdir()
    duckdb.sql(DELIVERY.format(rows=ROWS.format(rows=rows))).write_csv(str(folder / "next/patient.csv"))
    timed([*BIOTOPE, *LOAD.split()], folder)
    manifest = folder / ".biotope/datasets/clinic.jsonld"
    loaded, described = (folder / "tables.duckdb").rename(folder / "loaded.duckdb"), manifest.read_bytes()
    commands = {"upsert": [*BIOTOPE, *UPSERT.split()], "MERGE": [sys.executable, "-c", MERGE]}
    times: dict[str, list[Run]] = {name: [] for name in commands}
    for _ in range(repeats):
        stored = set()
        for name, command in commands.items():
            shutil.copy(loaded, folder / "tables.duckdb")
            manifest.write_bytes(described)
            times[name].append(timed(command, folder))
            with duckdb.connect(folder / "tables.duckdb") as tables:
                stored.add(tables.execute("SELECT count(*), sum(hash(patient_id, visits)) FROM patient").fetchone())
        if len(stored) > 1:
            sys.exit(f"the upsert and the MERGE stored different rows: {stored}")
    print(json.loads(times["upsert"][0].output)["entities"][1])
    return times


if __name__ == "__main__":
    main(__doc__, measure, rows=5_000_000)
