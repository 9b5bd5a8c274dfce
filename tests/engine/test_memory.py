"""Work that outgrows the memory limit takes other steps, and gives the same graph."""

import duckdb
import pytest

import biotope

MAPPING = """
entities:
  gene: {record_set: pairs, id: a}
  term: {record_set: pairs, id: b}
relations:
  has: {record_set: pairs, source: {entity: gene, field: a}, target: {entity: term, field: b}, properties: [note]}
"""


@pytest.mark.slow
def test_rows_go_to_parquet_and_ids_are_grouped_in_passes(project):
    project.source("one", {"pairs.csv": "a,b,note\ng1,t1,x\n"}, MAPPING)
    columns = "'g' || i % 495000 AS a, 't' || i % 1000 AS b, repeat('x', 70) || i % 990000 AS note"
    duckdb.sql(f"SELECT {columns} FROM range(1000000) t(i)").write_csv(str(project.root / "data/one/pairs.csv"))
    files = []
    for limit in (None, "160MB"):
        built = biotope.build(project.root, targets=["csv"], memory_limit=limit, threads=1, force=True)
        sql = {step.name: step.sql for step in built.steps}
        assert ("ids_1" in sql, "read_parquet" in sql["records_one_pairs_unnumbered"]) == (bool(limit),) * 2
        assert built.metrics["edges"] == {"has": 990_000}
        files.append([project.read(f"build/biocypher-out/{name}.csv") for name in ("gene", "term", "has")])
    assert files[0] == files[1]
