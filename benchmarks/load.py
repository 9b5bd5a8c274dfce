"""Time `biotope load` against a plain DuckDB import of the same file, whole process against whole process.

    python benchmarks/load.py [--rows 1000000] [--repeats 5]

Each row has a key, a reference, a date, a time, a text, three numbers, a coded and a sparse field, and a
multi-select of hierarchical codes. All checks run.
"""

from __future__ import annotations

import sys
from pathlib import Path

import duckdb
from timing import BIOTOPE, Run, main, timed

DICTIONARY = """\
entity,name,type,primary_key_type,coding_name,is_sparse_coding,is_multi_select,referenced_entity_field
hospital,hospital_id,integer,local,,,,
patient,patient_id,string,global,,,,
patient,hospital,integer,,,,,hospital:hospital_id
patient,name,string,,,,,
patient,born,date,,,,,
patient,admitted,datetime,,,,,
patient,sex,integer,,sex,,,
patient,visits,integer,,,,,
patient,height,float,,,,,
patient,weight,float,,answer,yes,,
patient,diagnoses,string,,disease,,yes,
"""
CODINGS = (
    "coding_name,code,meaning,parent_code\nsex,0,Female,\nsex,1,Male,\nanswer,-1,Not known,\n"
    + "".join(f"disease,C{n},Chapter {n},\n" for n in range(20))
    + "".join(f"disease,D{n},Disease {n},C{n % 20}\n" for n in range(1000))
)
ROWS = """
    SELECT 'P' || i AS patient_id, hash(i, 1) % 200 AS hospital, left(md5(CAST(i AS TEXT)), 16) AS name,
        DATE '1940-01-01' + CAST(hash(i, 2) % 25000 AS INTEGER) AS born,
        TIMESTAMP '2020-01-01' + to_seconds(hash(i, 3) % 100000000) AS admitted, i % 2 AS sex,
        hash(i, 4) % 30 AS visits, (1500 + hash(i, 5) % 500) / 10 AS height,
        CASE WHEN i % 50 = 0 THEN -1 WHEN i % 50 > 4 THEN (450 + hash(i, 6) % 700) / 10 END AS weight,
        nullif(array_to_string(list_transform(range(i % 4), lambda n: 'D' || hash(i, n) % 1000), '|'), '') AS diagnoses
    FROM range({rows}) t(i)"""
PLAIN = """import duckdb
with duckdb.connect("plain.duckdb") as db: db.execute("CREATE TABLE patient AS FROM read_csv('in/patient.csv')")"""
LOAD = "load in --name clinic --dictionary dictionary.csv --codings codings.csv --database tables.duckdb"


def prepare(folder: Path, rows: int) -> None:
    (folder / "schemas").mkdir()
    (folder / "in").mkdir()
    (folder / "dictionary.csv").write_text(DICTIONARY)
    (folder / "codings.csv").write_text(CODINGS)
    duckdb.sql("FROM range(200) t(hospital_id)").write_csv(str(folder / "in/hospital.csv"))
    duckdb.sql(ROWS.format(rows=rows)).write_csv(str(folder / "in/patient.csv"))


def measure(folder: Path, rows: int, repeats: int) -> dict[str, list[Run]]:
    prepare(folder, rows)
    times: dict[str, list[Run]] = {"load": [], "plain import": []}
    for _ in range(repeats):
        for database in folder.glob("*.duckdb"):
            database.unlink()
        times["plain import"].append(timed([sys.executable, "-c", PLAIN], folder))
        times["load"].append(timed([*BIOTOPE, *LOAD.split()], folder))
        with duckdb.connect(folder / "tables.duckdb") as tables:
            stored = tables.execute("SELECT count(admitted), count(diagnoses_ancestors) FROM patient").fetchone()
        if stored != (rows, rows - (rows + 3) // 4):
            sys.exit(f"load stored the wrong rows: {stored}")
    return times


if __name__ == "__main__":
    main(__doc__, measure, rows=1_000_000)
