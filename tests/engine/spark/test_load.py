"""`load --engine spark` stores, and refuses, what DuckDB does."""

import re

import pytest
from loaders.dictionary.conftest import clinic  # noqa: F401
from loaders.dictionary.test_values import BAD, GOOD

pytestmark = [pytest.mark.spark, pytest.mark.xdist_group("spark"), pytest.mark.usefixtures("sizes")]
ENGINES = "duckdb", "spark"


def stored(clinic, name, table):  # noqa: F811
    return clinic.sql(f"SELECT * EXCLUDE (dx_ingested_at) FROM {table}", f"data/{name}.duckdb")


@pytest.fixture
def hard(clinic):  # noqa: F811
    """With a long coding, and a table that has every spelling of every type."""
    clinic.write("codings.csv", clinic.read("codings.csv") + "".join(f"disease,d{n},,gout\n" for n in range(60)))
    fields = "".join(f"sample,{kind}_cell,{kind},,,,,,,,\n" for kind in BAD) + "sample,items,integer,,sex,,yes,,,,\n"
    clinic.write("dictionary.csv", clinic.read("dictionary.csv") + fields)
    write_samples(clinic, GOOD, ["1|01 | 0", "[1]"])
    return clinic


def write_samples(clinic, cells, items):  # noqa: F811
    columns = [*(list(cells[kind]) for kind in BAD), items]
    rows = ([column[n] if n < len(column) else "" for column in columns] for n in range(8))
    header = [*(f"{kind}_cell" for kind in BAD), "items"]
    clinic.write("first/sample.csv", "".join(",".join(row) + "\n" for row in (header, *rows)))


def test_the_tables_are_the_same(hard):
    for engine in ENGINES:
        hard.load("--name", engine, "--engine", engine)
    for table in ("hospital", "patient", "visit", "sample"):
        assert stored(hard, "spark", table) == stored(hard, "duckdb", table) != []


def test_the_errors_of_an_append_are_the_same(hard):
    hard.load()
    write_samples(hard, BAD, ["1||0", "x", "2"])
    hard.write(
        "first/patient.data.csv", hard.patients + 'p1,31.12.2020,2,"61,5",flu|d1,9\n,1.1.2021,,,,\np7,,,,,\np7,,,,,\n'
    )
    (hard.root / "first/hospital.csv").unlink()
    (hard.root / "first/visit.csv").unlink()
    outcomes = []
    for engine in ENGINES:
        err = hard.run("first", "--mode", "append", "--engine", engine, code=1).err
        outcomes.append((re.sub(r"load-[\d-]+", "", err), hard.bad_rows()))
    assert outcomes[1] == outcomes[0]
    assert {entity: len(rows) for entity, rows in outcomes[0][1].items()} == {"patient": 3, "sample": 8}
