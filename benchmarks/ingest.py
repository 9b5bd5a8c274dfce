"""Time `biotope ingest` against a plain DuckDB import of the same file, whole process against whole process.

    python benchmarks/ingest.py [--rows 1000000] [--repeats 5]

Each row has two names to look up and a duplicate key of two columns; one row in a hundred repeats another.
"""

from __future__ import annotations

import sys
from pathlib import Path

import duckdb
from timing import BIOTOPE, Run, main, timed

TABLES = """
    CREATE TABLE platform AS SELECT CAST(i AS INTEGER) AS platform_id, 'platform_' || i AS name FROM range(20) t(i);
    CREATE TABLE reference AS SELECT CAST(i AS INTEGER) AS reference_id, 'contig_' || i AS name FROM range(5000) t(i);
    CREATE SEQUENCE marker_seq;
    CREATE TABLE marker (
        marker_id INTEGER DEFAULT nextval('marker_seq'), name TEXT NOT NULL, platform_id INTEGER NOT NULL,
        reference_id INTEGER, ref TEXT, sequence TEXT, status INTEGER NOT NULL)"""
ROWS = """
    SELECT 'marker_' || n AS name, 'platform_' || n % 20 AS platform_name,
        'contig_' || hash(n) % 5000 AS reference_name, ['A', 'C', 'G', 'T'][n % 4 + 1] AS ref,
        translate(md5(CAST(n AS TEXT)), '0123456789abcdef', repeat('ACGT', 4)) AS sequence, n % 3 AS status
    FROM (SELECT CASE WHEN i % 100 = 99 THEN i - 1 ELSE i END AS n FROM range({rows}) t(i))"""
NMAP = "".join(f"{table}_name\t{table}_id\t{table}\tname\t{table}_id\n" for table in ("platform", "reference"))
DUPMAP = "name\tname\ttext\nplatform_id\tplatform_id\tinteger"
PLAIN = """import duckdb
with duckdb.connect("plain.duckdb") as db: db.execute("CREATE TABLE marker AS FROM read_csv('digest.marker')")"""


def measure(folder: Path, rows: int, repeats: int) -> dict[str, list[Run]]:
    (folder / "schemas").mkdir()
    (folder / "schemas/marker.nmap").write_text(NMAP)
    (folder / "schemas/marker.dupmap").write_text(DUPMAP)
    duckdb.sql(ROWS.format(rows=rows)).write_csv(str(folder / "digest.marker"), sep="\t")
    times: dict[str, list[Run]] = {"ingest": [], "plain import": []}
    for _ in range(repeats):
        for database in folder.glob("*.duckdb"):
            database.unlink()
        with duckdb.connect(folder / "tables.duckdb") as tables:
            tables.execute(TABLES)
        times["plain import"].append(timed([sys.executable, "-c", PLAIN], folder))
        times["ingest"].append(timed([*BIOTOPE, "ingest", "digest.marker", "--database", "tables.duckdb"], folder))
        with duckdb.connect(folder / "tables.duckdb") as tables:
            stored = tables.execute("SELECT count(DISTINCT marker_id), count(reference_id) FROM marker").fetchone()
        if stored != (rows - rows // 100,) * 2:
            sys.exit(f"ingest stored the wrong rows: {stored}")
    return times


if __name__ == "__main__":
    main(__doc__, measure, rows=1_000_000)
