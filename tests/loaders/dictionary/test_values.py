"""Staging, and the checks on values."""

import math
import sys
from datetime import date, datetime

import pytest

BIGGEST = sys.float_info.max


def test_rows_are_typed_and_keep_their_order(clinic):
    assert [entity["rows"] for entity in clinic.load("--json").json["entities"]] == [2, 3, 3]
    assert clinic.tables() == ["dx_codings", "hospital", "patient", "visit"]
    assert clinic.sql("SELECT * EXCLUDE (dx_ingested_at) FROM patient") == [
        ("p1", date(1980, 2, 29), 0, 61.5, ["gout", "asthma"], ["asthma", "gout", "lung"], 1),
        ("p2", date(1975, 1, 1), 1, -1.0, None, None, 2),
        ("p3", None, None, None, ["copd"], ["copd", "lung"], None),
    ]
    assert clinic.sql("SELECT count(dx_ingested_at) FROM visit") == [(3,)]
    assert clinic.sql("SELECT meaning, parent_code FROM dx_codings WHERE code = 'copd'") == [("COPD", "lung")]


GOOD = {
    "string": {"02139": "02139", " a ": " a ", "NA": "NA", 'it\'s "x",\ny': 'it\'s "x",\ny', "": None},
    "integer": {"-7": -7, "+7": 7, " 007 ": 7, "7.0": 7, "9223372036854775807": 2**63 - 1, " ": None},
    "float": {"1": 1.0, ".5": 0.5, "-1E-3": -0.001, "inf": BIGGEST, "-Infinity": -BIGGEST, "1e999": BIGGEST},
    "date": {"2020": date(2020, 1, 1), "2020-3": date(2020, 3, 1), "2020-3-4": date(2020, 3, 4)},
    "datetime": {
        "2020": datetime(2020, 1, 1),
        "2020-03-04": datetime(2020, 3, 4),
        "2020-3-4 5:6:7": datetime(2020, 3, 4, 5, 6, 7),
        "2020-03-04T05:06:07.123456Z": datetime(2020, 3, 4, 5, 6, 7, 123456),
        "2020-03-04 00:30:00+02:00": datetime(2020, 3, 3, 22, 30),
        "2020-03-04T00:30:00-2:30": datetime(2020, 3, 4, 3),
    },
}
BAD = {
    "integer": ["1.5", "1e3", "0x10", "1_000", "9223372036854775808", "NA", "true", "1.500"],
    "float": ["abc", "1_0", "1.2.3", "--1", "5 kg"],
    "date": ["2021-02-29", "2020-13", "0000-01-01", "20200304", "2020-03-04 10:00:00", "infinity", "31/12/20"],
    "datetime": ["2020-03-04 24:00:00", "2020-03-04 10:61:00", "2020-03-04 10:00:00+25:00", "10:00", "epoch"],
}


@pytest.mark.parametrize("kind", GOOD)
def test_values_that_fit(clinic, kind):
    assert clinic.one_field(kind, GOOD[kind]) == list(GOOD[kind].values())


@pytest.mark.parametrize("kind", BAD)
def test_values_that_do_not_fit(clinic, kind):
    clinic.one_field(kind, [*GOOD[kind], *BAD[kind]], code=1)
    assert [row["v"].removeprefix("'") for row in clinic.bad_rows()["t"]] == BAD[kind]


def test_nan_stays_nan(clinic):
    assert math.isnan(clinic.one_field("float", ["NaN"])[0])


def test_multi_select(clinic):
    cells = ["3", "2 | 1|02", '[1, "5", 1]', ""]
    assert clinic.one_field("integer", cells, multi="yes") == [[3], [2, 1], [1, 5], None]
    clinic.one_field("integer", ["1||2", "1|", "1|x", "1|2"], multi="yes", code=1)
    assert [row["error_details"] for row in clinic.bad_rows()["t"]] == [
        "v: '1||2' has an empty item",
        "v: '1|' has an empty item",
        "v: '1|x' has an item that is not an integer",
    ]


@pytest.mark.parametrize(
    ("kind", "cells", "arguments", "expected"),
    [
        ("float", ["61,5", "1.250,25", "2.000", "inf"], [], [61.5, 1250.25, 2000, BIGGEST]),
        ("float", ["1,250.25", "3"], [], [1250.25, 3]),
        ("float", ["1,250"], ["--decimal-mark", ","], [1.25]),
        ("float", ["1,250"], ["--decimal-mark", "."], [1250]),
        ("float", ["NA", "1"], ["--null-value", "NA"], [None, 1]),
        ("date", ["31.12.2020", "01.02.2021"], [], [date(2020, 12, 31), date(2021, 2, 1)]),
        ("date", ["12/31/2020", "01/02/2021"], [], [date(2020, 12, 31), date(2021, 1, 2)]),
        ("date", ["01/02/2021"], ["--date-order", "dmy"], [date(2021, 2, 1)]),
        ("datetime", ["31/12/2020 10:30", "1/2/2021"], [], [datetime(2020, 12, 31, 10, 30), datetime(2021, 2, 1)]),
    ],
)
def test_other_spellings(clinic, kind, cells, arguments, expected):
    assert clinic.one_field(kind, cells, *arguments, separator=";") == expected


@pytest.mark.parametrize(
    ("kind", "cells", "words"),
    [
        ("float", ["1,250"], "--decimal-mark"),
        ("integer", ["1", "n/a"], "pass --null-value 'n/a'"),
        ("date", ["01/02/2021"], "--date-order"),
        ("date", ["2020-01-01", "2020-01-02", "31/12/2020"], "one/t.csv:4: v: '31/12/2020' is not a date"),
        ("float", ["1,5", "2,5", "x"], "one/t.csv:4: v: 'x' is not a number."),
    ],
)
def test_spellings_are_never_guessed(clinic, kind, cells, words):
    assert words in clinic.one_field(kind, cells, code=1).err


def test_bad_rows_are_written_as_they_were_and_nothing_is_loaded(clinic):
    rows = "p1,1980,0,1,gout,1\n\np2,soon,2,heavy,gout|flu,9\n,1980,0,1,,1\np1,1981,,,,\np4,=1+1,,,,\n"
    clinic.write("first/patient.data.csv", clinic.patients + rows)
    err = clinic.load(code=1).err
    bad = clinic.bad_rows()
    assert list(bad) == ["patient"]  # p2 is bad, but its visit is not
    assert [list(row.values())[:-1] for row in bad["patient"]] == [
        ["p2", "soon", "2", "heavy", "gout|flu", "9"],
        ["", "1980", "0", "1", "", "1"],
        ["p1", "1981", "", "", "", ""],
        ["p4", "'=1+1", "", "", "", ""],
    ]
    assert [row["error_details"].split("; ") for row in bad["patient"][:3]] == [
        [
            "born: 'soon' is not a date (YYYY-MM-DD)",
            "diagnoses: 'flu' is not a code of disease",
            "hospital: '9' refers to no row of hospital (by hospital_id)",
            "sex: '2' is not a code of sex",
            "weight: 'heavy' is neither a code of answer nor a number",
        ],
        ["patient_id: the primary key is empty"],
        ["patient_id: 'p1' is in an earlier row too, but a primary key is unique"],
    ]
    assert "first/patient.data.csv:4: born: 'soon' is not a date (YYYY-MM-DD), and likewise in 1 more row." in err
    assert not (clinic.root / "data").exists()
    assert not (clinic.root / ".biotope/datasets").exists()


def test_any_text_comes_back_from_the_error_file_and_no_formula_does(clinic):
    plain = ["a,b", 'say "x"', "two\r\nlines\n", "a;=b", "é 环", "back\\slash", "-1.5", "#x", " x "]
    formulas = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\tx", '=HYPERLINK("a","b")']
    clinic.one_field("date", plain + formulas, code=1)
    assert [row["v"] for row in clinic.bad_rows()["t"]] == plain + [f"'{cell}" for cell in formulas]


def test_keys_are_compared_as_values(clinic):
    clinic.edit("first/patient.data.csv", "gout,1", "gout,01")
    clinic.edit("first/visit.csv", "p2,", " p2 ,")
    clinic.load()
    clinic.edit("first/hospital.csv", "2,South", "2,South\n02,Again")
    clinic.load("--mode", "overwrite", code=1)
    assert [row["name"] for row in clinic.bad_rows()["hospital"]] == ["Again"]


def test_one_to_one(clinic):
    clinic.edit("dictionary.csv", "patient_id,many_to_one", "patient_id,one_to_one")
    assert "first/visit.csv:3: patient: 'p1' is in an earlier row too" in clinic.load(code=1).err


def test_a_long_coding_with_a_single_valued_hierarchy(clinic):
    clinic.write("codings.csv", clinic.read("codings.csv") + "".join(f"sex,{n},,{n // 2}\n" for n in range(2, 99)))
    clinic.edit("first/patient.data.csv", "p2,1975,1", "p2,1975,99")
    assert "patient.data.csv:3: sex: '99' is not a code of sex" in clinic.load(code=1).err
    clinic.edit("first/patient.data.csv", "1975,99", "1975,13")
    clinic.load()
    assert clinic.column("SELECT sex_ancestors FROM patient") == [[0], [1, 3, 6, 13], None]


def test_long_codings_of_one_type_are_kept_apart(clinic):
    codes = "".join(f"disease,d{n},,gout\ncity,c{n},,\n" for n in range(300))
    clinic.write("codings.csv", clinic.read("codings.csv") + codes)
    clinic.write("dictionary.csv", clinic.read("dictionary.csv") + "patient,city,string,,city,,,,,,\n")
    header = clinic.patients.replace("\n", ",city\n")
    clinic.write("first/patient.data.csv", header + "p1,,,,d1|c1|x,,c1\np2,,,,,,d1\np3,,,,d2,,\n")
    clinic.load(code=1)
    assert [row["error_details"] for row in clinic.bad_rows()["patient"]] == [
        "diagnoses: 'c1' is not a code of disease; diagnoses: 'x' is not a code of disease",
        "city: 'd1' is not a code of city",
    ]
    clinic.write("first/patient.data.csv", header + "".join(f"p{n},,,,d{n},,\n" for n in range(300)))
    clinic.load()
    assert clinic.column("SELECT diagnoses_ancestors FROM patient") == [[f"d{n}", "gout"] for n in range(300)]


def test_a_standard_coding_needs_no_rows_and_a_hierarchy_can_be_left_out(clinic):
    clinic.edit("dictionary.csv", ",disease,", ",icd10cm:2024,")
    assert "no copy of 'icd10cm:2024'" in clinic.load().err
    clinic.edit("dictionary.csv", "2024", "2024:exclude_hierarchy")
    clinic.edit("codings.csv", "disease,", "icd10cm:2024,")
    assert clinic.load("--mode", "overwrite").err == ""
    assert "diagnoses_ancestors" not in clinic.column("DESCRIBE patient")


def test_no_validate_loads_every_row_and_lists_what_it_could_not_store(clinic):
    clinic.write("first/patient.data.csv", clinic.patients + "p1,soon,7,,flu||gout,9\np1,,,,,\n")
    assert "1 row loaded without the values that do not fit" in clinic.load("--no-validate").err
    stored = clinic.sql("SELECT patient_id, born, sex, diagnoses, hospital FROM patient")
    assert stored == [("p1", None, 7, ["flu", "gout"], 9), ("p1", None, None, None, None)]
    assert [row["born"] for row in clinic.bad_rows("emptied")["patient"]] == ["soon"]
    assert clinic.bad_rows() == {}


def test_a_file_with_only_a_header_gives_an_empty_table(clinic):
    clinic.write("first/visit.csv", "patient,seen\n")
    clinic.load()
    assert clinic.sql("FROM visit") == []
