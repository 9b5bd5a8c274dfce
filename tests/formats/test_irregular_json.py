"""JSON whose records change their shape."""

import json

import pytest


def test_one_or_many_and_keys_in_two_cases_at_any_depth(data):
    records = [
        {"id": "a", "Refs": {"db": "x", "ids": 1}, "note": '["no list"]'},
        {"id": "b", "refs": [{"DB": "y", "ids": [2, 3]}, {"db": "z"}], "note": ["one"]},
        {"id": "c", "refs": None},
    ]
    rows = [
        {"id": "a", "Refs": [{"db": "x", "ids": [1]}], "note": ['["no list"]']},
        {"id": "b", "Refs": [{"db": "y", "ids": [2, 3]}, {"db": "z", "ids": None}], "note": ["one"]},
        {"id": "c", "Refs": None, "note": None},
    ]
    assert data.added("t.json", json.dumps(records, indent=1)) == rows
    assert data.read(limit=1).rows == rows[:1]


def test_a_second_spelling_far_into_a_file_that_has_grown(data):
    content = '{"Name": "a"}\n' * 2100 + '{"name": "b"}\n'
    data.added("t.jsonl", content)
    data.write("t.jsonl", content + '{"NAME": "c"}\n')
    assert data.rows()[-2:] == [{"Name": "b"}, {"Name": "c"}]


@pytest.mark.parametrize(
    ("content", "said", "last"),
    [
        ('{"p": 1, "P": 2}\n{"p": 3}', "the key 'P' is left out", {"p": 3}),
        ('{"p": {"a": 1}}\n{"p": [1]}', "values of several kinds", {"p": "[1]"}),
        (
            '{"p": 0.5}\n{"s": "\\":1e-999,", "p": 1.5E-400}',
            "1.5E-400 are too small",
            {"p": "1.5E-400", "s": '":1e-999,'},
        ),
        ('{"p": 0.5}\n{"p": 5e-324}', "2 rows", {"p": 5e-324}),
        ('{"p": 0.5}\n{"p": Infinity}', "'p' stays text: 'Infinity' in row 2", {"p": "Infinity"}),
    ],
)
def test_what_cannot_be_mended_is_told(data, content, said, last):
    data.write("t.jsonl", content)
    assert said in data.add().text
    assert data.rows()[-1] == last


def test_a_null_text_gives_numbers_their_type_back(data):
    rows = data.added("t.jsonl", '{"p": 0.5}\n{"p": NaN}\n', "--null-in", "p=NaN")
    assert rows == [{"p": 0.5}, {"p": None}]
