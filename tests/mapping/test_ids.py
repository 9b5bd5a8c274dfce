"""Ids are those of biotope 0.8, which rendered values with Python's `str`."""

import datetime
import hashlib
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

VALUES = {
    "text": pa.array(["Zürich"]),
    "curie": pa.array(["GO:1"]),
    "integer": pa.array([42]),
    "long": pa.array([2**63 + 1], pa.uint64()),
    "whole": pa.array([1.0]),
    "huge": pa.array([1e21]),
    "tiny": pa.array([1e-5]),
    "nan": pa.array([float("nan")]),
    "single": pa.array([0.1], pa.float32()),
    "flag": pa.array([True]),
    "decimal": pa.array([Decimal("1.50")]),
    "day": pa.array([datetime.date(2020, 1, 2)]),
    "moment": pa.array([datetime.datetime(2020, 1, 2, 3, 4, 5)]),
    "fraction": pa.array([datetime.datetime(2020, 1, 2, 3, 4, 5, 120000)]),
}
NESTED = {
    "words": pa.array([["a", "it's", 'say "x"', "both ' \"", "back\\slash\n", None]]),
    "numbers": pa.array([[[1, 2], []]]),
    "record": pa.array([{"a": 1.5, "b": "x", "c": False}]),
}


def sha(*parts, length=16):
    return hashlib.sha256("\x1f".join(map(str, parts)).encode()).hexdigest()[:length]


def parquet(columns):
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table(columns), sink)
    return sink.getvalue().to_pybytes()


def entity(identity, more=""):
    return f"entities:\n  thing:\n    record_set: t\n    id: {identity}\n    {more}\n"


def test_typed_values_are_rendered_as_python_does(project):
    columns = VALUES | NESTED
    minted = [f"c_{n}: {{field: {n}, transform: as_curie, args: {{prefix: p}}}}" for n in VALUES]
    minted += [f"h_{n}: {{transform: hash_id, args: {{fields: [{n}]}}}}" for n in columns]
    project.source("d", {"t.parquet": parquet(columns)}, entity("day", f"properties: {{{', '.join(minted)}}}"))
    project.build()
    expected = {f"c_{name}": f"p:{column[0].as_py()}" for name, column in VALUES.items()}
    expected |= {f"h_{name}": sha(column[0].as_py()) for name, column in columns.items()}
    assert project.nodes() == {"2020-01-02": ("thing", expected)}


@pytest.mark.parametrize(
    ("selector", "expected"),
    [
        ("n", "1.50"),
        ("{field: N, transform: as_curie, args: {prefix: p, separator: _}}", "p_1.50"),
        ("{transform: hash_id, args: {fields: [k, n], prefix: x, length: 8}}", "x:" + sha("ABE", "1.50", length=8)),
        ("{transform: hash_id, args: {fields: [k], length: 99}}", sha("ABE", length=64)),
        ("{expr: lower(k), transform: hash_id}", sha("abe")),
        ("{expr: n * 2, transform: as_curie, args: {prefix: p}}", "p:3.0"),
        ("{expr: \"k || '-' || $row\"}", "ABE-1"),
        ("{value: 7}", "7"),
        ("{value: true}", "True"),
    ],
)
def test_selectors_give_ids(project, selector, expected):
    project.source("d", {"t.csv": "k,n\nABE,1.50\n"}, entity(selector))
    project.build()
    assert list(project.nodes()) == [expected]


def test_null_and_blank_ids_are_dropped_and_counted(project):
    rows = '{"k": "a"}\n{"k": null}\n{"k": ""}\n{"k": " \\t"}\n{"k": " b"}\n'
    project.source("d", {"t.jsonl": rows}, entity("{field: k, transform: as_curie, args: {prefix: p}}"))
    assert "3 nodes dropped" in project.build().err
    assert set(project.nodes()) == {"p:a", "p: b"}
    assert project.metrics()["compile_drops"]["dropped_nodes_non_scalar"] == 3


def test_a_hash_takes_empty_text_but_no_null(project):
    rows = '{"a": "", "b": "x"}\n{"a": null, "b": "x"}\n'
    project.source("d", {"t.jsonl": rows}, entity("{transform: hash_id, args: {fields: [a, b]}}"))
    project.build()
    assert list(project.nodes()) == [sha("", "x")]


def test_a_line_break_in_an_id_becomes_a_space_with_a_warning(project):
    rows = '{"k": "a\\nb"}\n{"k": "c\\u0000d"}\n{"k": "e"}\n'
    project.source("d", {"t.jsonl": rows}, entity("k", "properties: {raw: k}"))
    assert "in 2 nodes, a line break" in project.build().err
    assert {key: found["raw"] for key, (_, found) in project.nodes().items()} == {
        "a b": "a\nb",
        "c d": "c\0d",
        "e": "e",
    }


def test_a_list_gives_no_id(project):
    project.source("d", {"t.jsonl": '{"k": ["a"]}\n'}, entity("k"))
    assert "a list, which gives no id" in project.build().err
    assert project.nodes() == {}


def test_a_transform_beside_use_or_value_is_ignored_with_a_warning(project):
    curie = "transform: as_curie, args: {prefix: p}"
    mapping = "ids: {key: k}\n" + entity(f"{{use: key, {curie}}}", f"properties: {{c: {{value: v, {curie}}}}}")
    project.source("d", {"t.csv": "k,n\na,1\n"}, mapping)
    assert project.build().err.count("the transform is ignored") == 2
    assert project.nodes() == {"a": ("thing", {"c": "v"})}
