"""The shortcuts for large relations give what the general merge gives."""

import duckdb
import pytest

from biotope.model import claims

MAPPING = """
entities:
  gene: {record_set: pairs, scan: row, id: a%s}
relations:
  binds:
    record_set: pairs
    scan: row
    source: {entity: gene, field: a}
    target: {entity: gene, field: b}
    properties: {score: score}
"""


def steps_of(run):
    return {step["name"]: step["sql"] for step in run.json["steps"]}


@pytest.mark.parametrize("orphans", ["drop", "keep"])
def test_repeats_found_by_hash_are_those_found_by_grouping(project, monkeypatch, orphans):
    rows = [f"g{n % 50},g{n * 7 % 53},{n % 9 or ''}" for n in range(3000)]
    rows += [*rows[::20], ",g1,1", "g1,g2,0.0", "g1,g2,-0.0"]
    for name, own in (("one", rows), ("two", ["g3,g3,0.5", *rows[:40], "g2,g2,0.5"])):
        project.source(name, {"pairs.csv": "\n".join(["a,b,score", *own])}, MAPPING % "")
    results = []
    for fewest in (claims.LARGE, 0):
        monkeypatch.setattr(claims, "LARGE", fewest)
        steps = steps_of(project.build("--target", "csv", "--orphans", orphans, "--show-sql", "--json"))
        assert ("binds_left_out" in steps) == (fewest == 0)
        results.append([project.read(f"build/{name}.csv") for name in ("biocypher-out/binds", "reports/orphans")])
    assert results[0] == results[1]


@pytest.mark.parametrize(("where", "orphans"), [("", 0), (", where: score > 1", 1)])
def test_an_end_is_looked_up_unless_all_its_rows_make_the_node(project, where, orphans):
    project.source("one", {"pairs.csv": "a,b,score\ng1,g2,1\ng2,g2,2\n"}, MAPPING % where)
    lookup = steps_of(project.build("--show-sql", "--json"))["binds_orphaned"]
    assert ("source_node" in lookup, "target_node" in lookup) == (bool(where), True)
    assert project.metrics()["orphaned_count"] == orphans


def test_edges_of_several_sources_keep_their_order_on_one_thread(project):
    """Each source fills a row group, and leaves some rows over."""
    sources = {"one": range(51_000), "two": range(51_000, 102_000)}
    for name, scores in sources.items():
        project.source(name, {"pairs.csv": "a,b,score\n" + "".join(f"g1,g1,{n}\n" for n in scores)}, MAPPING % "")
    assert "binds_left_out" in steps_of(project.build("--threads", "1", "--show-sql", "--json"))
    stored = duckdb.read_parquet(str(project.root / "build/graph/edges/binds.parquet"))
    assert [score for (score,) in stored.select("score").fetchall()] == list(range(102_000))
