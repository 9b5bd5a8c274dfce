"""Later deliveries: upserts, added fields, the ledger, and the origin of each row."""

import pytest


@pytest.mark.parametrize("steps", [[[]], [["--stage-only"], ["--finalize"]]])
def test_null_values_hold_for_one_field_and_for_later_deliveries(clinic, steps):
    clinic.write(
        "d.csv",
        "entity,name,type,primary_key_type,null_values\nt,k,integer,global,\nt,age,integer,,0 | n/a\nt,n,integer,,\n",
    )
    clinic.write("a/t.csv", "k,age,n\n0,0,0\n1, n/a ,1\n2,00,2\n")
    clinic.write("b/t.csv", "k,age,n\n3,n/a,0\n")
    clinic.run("a", "--dictionary", "d.csv", *steps[0])
    for step in steps[1:]:
        clinic.run(*step)
    clinic.run("b", "--mode", "append")
    assert clinic.sql("SELECT k, age, n FROM t") == [(0, None, 0), (1, None, 1), (2, 0, 2), (3, None, 0)]
