import pytest

from biotope.engine.bad_rows import BadRows, faults, write_bad_rows
from biotope.engine.checks import BadRow, Check, FailedCheck, fails_any, run_checks
from biotope.engine.duckdb import DuckDB

NEGATIVE = Check("negative", "age < 0", "'the age is ' || age")
NAMELESS = Check("nameless", "name IS NULL", "'no name'")
ANCIENT = Check("ancient", "age > 150")


@pytest.fixture
def engine(tmp_path):
    with DuckDB(tmp_path) as engine:
        yield engine


@pytest.fixture
def people(engine):
    rows = "(4, '=1+1', -7), (1, 'Ada', 36), (3, NULL, -2), (2, 'a;b', NULL), (5, 'a;b', 1)"
    return engine.table("people", f"FROM (VALUES {rows}) AS people(_row, name, age)")


def test_failed_checks_have_a_count_and_their_first_rows(engine, people):
    assert run_checks(engine, "check", people, [NEGATIVE, ANCIENT, NAMELESS], examples=2) == [
        FailedCheck("negative", 2, (BadRow((3,), "the age is -2"), BadRow((4,), "the age is -7"))),
        FailedCheck("nameless", 1, (BadRow((3,), "no name"),)),
    ]
    assert engine.rows("good", f"SELECT _row FROM {people} WHERE NOT {fails_any([NEGATIVE])} ORDER BY 1") == [
        (1,),
        (2,),
        (5,),
    ]


def test_a_query_is_a_check_that_all_its_rows_fail(engine, people):
    repeated = f"(SELECT name FROM {people} GROUP BY name HAVING count(*) > 1)"
    assert run_checks(engine, "check", repeated, [Check("repeated")], key=["name"]) == [
        FailedCheck("repeated", 1, (BadRow(("a;b",), ""),))
    ]


def test_bad_rows_are_listed_once_with_all_their_causes(engine, people, tmp_path):
    repeated = "SELECT 5 AS _row, 'unique' AS check_name, 'repeats row 2' AS cause"
    bad = BadRows(engine, "people", [faults(people, [NEGATIVE, NAMELESS]), repeated])
    assert bad.count() == 3
    assert [(check.name, check.count) for check in bad.failed_checks()] == [
        ("nameless", 1),
        ("negative", 2),
        ("unique", 1),
    ]
    assert bad.failed_checks(limit=1) == [FailedCheck("nameless", 1, (BadRow((3,), "no name"),))]
    write_bad_rows(engine, tmp_path / "bad.csv", bad.listing(people, ["name", "age"]), ["name", "age"])
    assert (tmp_path / "bad.csv").read_text().splitlines() == [
        "name,age,error_details",
        ',-2,"no name; the age is -2"',
        "'=1+1,-7,the age is -7",
        '"a;b",1,repeats row 2',
    ]
