"""Upserts, and the tracing of their rows, give on Spark what they give on DuckDB."""

import shutil

import pytest

pytestmark = [pytest.mark.spark, pytest.mark.xdist_group("spark"), pytest.mark.usefixtures("sizes")]


def test_upserted_rows_and_their_origins(project):
    project.write("d.csv", "entity,name,type,primary_key_type,null_values\nt,k,integer,global,\nt,v,integer,,?\n")
    project.write("a/t.csv", "k,v\n1,1\n2,?\n3,3\n4,4\n")
    project.write("b/t.csv", "k,v\n5,5\n2,\n3,0\n1,?\n")
    outcomes = []
    for engine in ("duckdb", "spark"):
        load = ["--name", "n", "--dictionary", "d.csv", "--scaffold", "--engine", engine, "--json", "--mode"]
        project.run("load", "a", *load, "overwrite")
        counts = project.run("load", "b", *load, "upsert").json["entities"]
        shutil.rmtree(project.root / "build", ignore_errors=True)
        project.build("--engine", engine)
        outcomes.append([counts, project.nodes(), [project.run("explain", f"t:{key}").out for key in range(1, 6)]])
    assert outcomes[0] == outcomes[1]
    assert "b/t.csv row 4" in outcomes[1][2][0]
