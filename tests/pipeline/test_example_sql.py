"""`example.sql` is what `build --show-sql` prints for the example project, so that a change of SQL shows in review."""

import os
import re
import shutil
from pathlib import Path

ROOT = Path(__file__).parents[2]
SNAPSHOT = Path(__file__).with_name("example.sql")


def masked(sql, root):
    """Without what differs between machines and runs: paths, digests, and the summary with its time."""
    sql = sql[: sql.rindex(";\n") + 2].replace(str(root.resolve()), "PROJECT")
    sql = re.sub(r"/tmp\w{8}/", "/TEMPORARY/", sql)
    return re.sub(r"\b[0-9a-f]{24}\b", "DIGEST", sql)


def test_the_snapshot_is_generated_from_the_sql_of_the_example(project):
    for name in (".biotope", "data", "mappings", "schemas"):
        shutil.copytree(ROOT / name, project.root / name, dirs_exist_ok=True)
    sql = masked(project.build("--show-sql", "--threads", "2", "--memory-limit", "1GB").out, project.root)
    if os.environ.get("BIOTOPE_WRITE_DOCS"):
        SNAPSHOT.write_text(sql, "utf-8")
    assert sql == SNAPSHOT.read_text("utf-8"), "run `make docs`, and read the difference"
    assert "-- mappings/clinic.mapping.yaml:12 entities.gene\n" in sql
    assert re.findall(r"(?<!PARQUET_VERSION )\b[cpv][0-9]+\b", sql) == []
