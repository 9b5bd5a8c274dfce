"""Past a stated limit comes a quick refusal, under a cap on memory and time."""

import json

import pytest
from pipeline.faults import hazards
from pipeline.faults.harness import Process

from biotope.core import yamlfile
from biotope.core.errors import BiotopeError
from biotope.mapping.expr.allowlist import parse_expression


def nested(template, times, inner="name"):
    for _ in range(times):
        inner = template.replace("@", inner)
    return inner


def capped_errors():
    run = Process("build", "--threads", "2", prepare=(hazards.capped,)).wait()
    assert run.code == 1, run.text
    return [line for line in run.text.splitlines() if line.startswith("error: ")]


BOMBS = {
    "size": "#" * 2_000_001,
    "flow": "a: " + "[" * 500_000,
    "block": "- " * 500_000,
    "aliases": "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12)),
    "merges": "a0: &a0 {}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [{f'*a{n}, ' * 9}]}}\n" for n in range(12)),
    "text": f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 1000}]",
    "circle": "a: &a [*a]",
    "merged_circle": "a: &a {<<: *a}",
}
HUGE = [
    "repeat('x', 2000000000)",
    "repeat(repeat(name, 1000), 1000)",
    "repeat(repeat(name, length(id)), length(id))",
    f"repeat(name, {'9' * 400})",
    "lpad(name, 2000000000, 'x')",
    "printf('%2000000000d', 1)",
    "format('{:2000000000}', 1)",
    nested("replace(@, 'o', 'oooooooooo')", 12),
    nested("replace(replace(@, 'o', 'aaaaaaaaaa'), 'a', 'oooooooooo')", 6),
    nested("regexp_replace(@, '', 'oooooooooo', 'g')", 12),
    nested("hex(@)", 25),
    nested("concat_ws(@, 'a', 'b', 'c', 'd', 'e', 'f', 'g', 'h')", 12),
    nested("list_transform(@, lambda x: x || x || x || x || x || x)", 14, "[name]"),
    nested("[x || x || x || x || x || x FOR x IN @]", 14, "[name]"),
    nested("list_transform(string_split(repeat('a', 999), ''), lambda x: @)", 4),
    nested("nullif(@, 'a')", 25),
    "list_reduce(string_split(repeat('a', 60), ''), lambda a, b: a || a)",
]


def test_yaml_bombs(lab):
    for name, text in BOMBS.items():
        lab.write(f"mappings/{name}.yaml", text.encode())
    errors = capped_errors()
    assert [name for name in BOMBS if not any(f"/{name}.yaml" in e and "the limit of" in e for e in errors)] == []


def test_too_many_values_stop_the_reading(tmp_path, monkeypatch):
    monkeypatch.setattr(yamlfile, "MAX_VALUES", 100)
    (tmp_path / "a.yaml").write_text("- 1\n" * 200 + "}")
    with pytest.raises(BiotopeError, match=r"a\.yaml:100: the file passes the limit of 100 values"):
        yamlfile.read_yaml(tmp_path / "a.yaml", "a.yaml")


def test_expressions_that_would_make_a_huge_value(lab, remap):
    remap("name: name", ", ".join(f"p{n}: {{expr: {json.dumps(text)}}}" for n, text in enumerate(HUGE)))
    errors = capped_errors()
    assert [text for n, text in enumerate(HUGE) if not any(f".p{n}." in e and "limit" in e for e in errors)] == []


@pytest.mark.parametrize(
    "text",
    [
        "('x').repeat(2000000000)",
        "repeat(count := 2000000000, string := 'x')",
        "printf(name, 1)",
        "printf('%*d', n, 1)",
        "format('{:{}}', 1, n)",
        "CAST(NULL AS INTEGER[100000][100000])",
    ],
)
def test_a_size_cannot_be_hidden(text):
    with pytest.raises(BiotopeError):
        parse_expression(text)


def test_a_count_from_the_data_is_capped_on_its_row(lab, remap):
    remap("name: name", "name: {expr: \"repeat('0', 5 - length(id)) || id\"}")
    lab.build()
    assert lab.nodes()["g0"][1] == {"name": "000g0"}
    remap("name: name", "name: {expr: \"repeat('0', length(id) * 1000000000)\"}")
    assert "2000000000" in capped_errors()[0]


def test_long_expressions_of_real_use_pass():
    greek = "name"
    for letter, word in zip("αβγδεζηθκλμπστω", ["alpha", "beta", "gamma", "delta", "epsilon"] * 3, strict=True):
        greek = f"replace({greek}, '{letter}', '{word}')"
    for text in (
        greek,
        nested(r"regexp_replace(trim(@), '\s+', '_', 'g')", 8),
        " OR ".join(f"id = 'g{n}'" for n in range(900)),
        f"id IN ({', '.join(map(str, range(10_000)))})",
        "CASE " + " ".join(f"WHEN id = 'g{n}' THEN 'gene {n}'" for n in range(500)) + " END",
        "list_reduce(tags, lambda a, b: CASE WHEN length(a) > length(b) THEN a ELSE b END)",
        "list_reduce(tags, lambda a, b: a || ', ' || b)",
        "array_to_string([printf('HP:%07d', CAST(trim(x) AS INTEGER)) FOR x IN string_split(terms, ';')], '|')",
        "list_transform(genes, lambda g: list_transform(g.aliases, lambda a: g.symbol || ':' || a))",
        "json_extract_string(json_extract(info, '$.a'), key)",
    ):
        assert parse_expression(text).sql("duckdb")


def test_a_cross_product(lab, remap):
    lab.write("data/lab/genes.csv", "id,name,next\ng," + ",".join(["|".join(map(str, range(2000)))] * 2) + "\n")
    remap("id: id\n", 'id: id\n    scan: {explode: {a: name, b: next, c: name}, split: "|"}\n')
    assert "8,000,000,000 of them from row 1 of data/lab/genes.csv. The limit is" in capped_errors()[0]


@pytest.mark.parametrize("axes", ["b: $a.x, c: $a.x, d: $a.x", "b: $a.x, c: l, d: $c.x, e: l, f: $e.x"])
def test_a_cross_product_of_nested_axes(project, axes):
    row = json.dumps({"id": "a", "l": [{"x": list(range(2000))}]})
    mapping = f"entities:\n  e: {{record_set: t, id: id, scan: {{explode: {{a: l, {axes}}}}}}}"
    project.source("d", {"t.jsonl": row}, mapping)
    assert "8,000,000,000 of them from row 1" in capped_errors()[0]
