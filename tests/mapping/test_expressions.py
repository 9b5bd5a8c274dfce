import pytest

from biotope.core.errors import BiotopeError
from biotope.core.yamlfile import yaml_text
from biotope.mapping.expr.allowlist import FUNCTIONS, parse_expression

TABLE = "id,year,score,ok,day,zip\na,1999,9,True,2020-01-02,007\nb,2005,10.50,False,2021-03-04,010\nc,,,,,\n"
KEPT_BY = {
    "score > 9": "b",
    "score > '9'": "b",
    "year LIKE '19%'": "a",
    "year LIKE '20%' AND year > 999": "b",
    "substr(year, 1, 2) = '20'": "b",
    "substr('abcdefghijk', year - 1998, 1) = 'a'": "a",
    "length(trim(year)) = 4": "ab",
    "year <> ''": "ab",
    "coalesce(year, '') = ''": "c",
    "year IN ('1999', 'NA')": "a",
    "score LIKE '%.50'": "b",
    "CAST(score AS DOUBLE) > 9.5": "b",
    "regexp_matches(year, '^2')": "b",
    "ok": "a",
    "ok = 'False'": "b",
    "lower(ok) = 'true'": "a",
    "day >= '2021-01-01'": "b",
    "day LIKE '2020-%'": "a",
    "year(day) = 2021": "b",
    "zip = '007'": "a",
    '"YEAR" IS NULL -- a comment': "c",
    "id NOT IN ('a', '$item') AND NOT (id = 'c')": "b",
    "$row > 1": "bc",
    "1=0": "",
}


def test_where_sees_declared_types_and_still_takes_numbers_as_text(project):
    slots = {
        f"e{n}": {"record_set": "t", "where": where, "id": {"expr": f"'{n}:' || id"}} for n, where in enumerate(KEPT_BY)
    }
    project.source("d", {"t.csv": TABLE}, yaml_text({"entities": slots}))
    project.build()
    ids = sorted(project.nodes())
    assert {w: "".join(i[-1] for i in ids if i.startswith(f"{n}:")) for n, w in enumerate(KEPT_BY)} == KEPT_BY


def test_expr_keeps_the_type_of_its_result(project):
    results = {
        "n + 1": 3,
        "n / 4": 0.5,
        "n // 4": 0,
        "n * 1.5": 3.0,
        "n > 1": True,
        "CASE WHEN n = 2 THEN 'two' END": "two",
        "list_transform(tags, lambda t: upper(t) || id)": ["Xa", "Ya"],
        "[t || '!' for t in tags if t <> 'x']": ["y!"],
        "tags[2]": "y",
        "place.town || '/' || place.geo.lat": "Cork/51.9",
        "to_json(place.geo)": '{"lat":51.9}',
        "make_date(2020, n, 3)": "2020-02-03",
        "strptime('03.02.2020 10:00', '%d.%m.%Y %H:%M')": "2020-02-03 10:00:00",
        "regexp_extract('HP_012', '(\\d+)', 1)": "012",
        "lpad(n, 3, '0')": "002",
        "TRY(CAST(id AS INTEGER)) IS NULL": True,
        "n::DECIMAL(4, 1)": 2.0,
        "'it''s $item'": "it's $item",
    }
    row = '{"id": "a", "n": 2, "tags": ["x", "y"], "place": {"town": "Cork", "geo": {"lat": 51.9}}}\n'
    slot = {"record_set": "t", "id": "id", "properties": {text: {"expr": text} for text in results}}
    project.source("d", {"t.jsonl": row}, yaml_text({"entities": {"thing": slot}}))
    project.build()
    found = project.nodes()["a"][1]
    assert {text: (value, type(value)) for text, value in found.items()} == {
        t: (v, type(v)) for t, v in results.items()
    }


@pytest.mark.parametrize(
    "text",
    [
        "id IN (SELECT 1)",
        "(FROM t)",
        "EXISTS (VALUES (1))",
        "read_text('x')",
        "\"read_text\"('x')",
        "id.read_text()",
        "system.main.getenv('HOME')",
        "current_setting('threads')",
        "random() > 0.5",
        "now()",
        "current_date",
        "uuid()",
        "sum(n)",
        "row_number() OVER ()",
        "unnest([1, 2])",
        "COLUMNS('.*')",
        "list_aggregate([1], 'sum')",
        "?",
        "$1",
        "#1",
        "1; DROP TABLE t",
        "1) OR (1",
        "1 FROM t",
        "'open",
        "",
        "(" * 5000 + "1" + ")" * 5000,
    ],
    ids=lambda text: text[:30],
)
def test_what_is_not_of_the_row_is_refused(text):
    with pytest.raises(BiotopeError):
        parse_expression(text)


def test_every_allowed_function_is_a_pure_scalar_one():
    import duckdb

    pure = duckdb.sql(
        "SELECT function_name FROM duckdb_functions() WHERE function_type IN ('scalar', 'macro')"
        " AND NOT regexp_matches(CAST(parameter_types AS TEXT), 'TIME ZONE|TZ')"  # these use the engine's zone, UTC
        " GROUP BY 1 HAVING NOT coalesce(bool_or(has_side_effects OR stability <> 'CONSISTENT'), false)"
    )
    assert FUNCTIONS - {name for (name,) in pure.fetchall()} <= {"coalesce", "if", "ifnull", "try", "date"}


def test_a_type_error_is_found_before_any_row_is_read(project):
    project.source("d", {"t.csv": TABLE}, "entities:\n  thing: {record_set: t, id: id, where: zip > 5}\n")
    (project.root / "data/d/t.csv").write_bytes(b"\0broken")
    error = project.build(code=1).err
    assert "d.mapping.yaml:3" in error
    assert "zip is text" in error


def test_a_value_on_which_an_expression_fails_is_named(project):
    project.source("d", {"t.csv": TABLE}, "entities:\n  thing: {record_set: t, id: {expr: 'id::INTEGER'}}\n")
    error = project.build(code=1).err
    assert all(text in error for text in ("d.mapping.yaml:3", "data/d/t.csv", "'a'", "TRY_CAST"))
