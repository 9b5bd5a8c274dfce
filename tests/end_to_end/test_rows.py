"""Which rows a mapping gets, from files at the edge of being tables."""

import pytest

TAGGED = '{"id": "a", "tags": ["x", "y"], "note": "x y"}\n{"id": "b", "tags": ["z"], "note": "z"}\n'


@pytest.mark.parametrize(("where", "kept"), [("'x' IN tags", "a"), ("'x' NOT IN tags", "b"), ("'y' IN note", "a")])
def test_in_looks_inside_a_field(project, where, kept):
    project.source("d", {"t.jsonl": TAGGED}, f'entities: {{x: {{record_set: t, id: id, where: "{where}"}}}}')
    project.build()
    assert list(project.nodes()) == [kept]


def test_an_empty_file_stops_only_a_mapping_that_reads_it(project):
    project.source("d", {"t.csv": "id\na\n", "none.csv": "\n"}, "entities: {x: {record_set: t, id: id}}")
    project.build()
    assert list(project.nodes()) == ["a"]
    project.write("mappings/d.mapping.yaml", project.read("mappings/d.mapping.yaml").replace("set: t", "set: none"))
    assert "data/d/none.csv: the file holds no table: it is empty" in project.build(code=1).err


@pytest.mark.parametrize(
    ("name", "full", "later"),
    [
        ("t.csv", "id,n\na,10\n", "id,n\n"),
        ("t.csv", "id,n\na,10\n", "id,n\na,\n"),
        ("t.jsonl", '{"id": "a", "n": 10}\n', '{"id": "a", "n": null}\n'),
    ],
)
def test_a_column_keeps_its_type_through_a_release_without_values(project, name, full, later):
    project.source("d", {name: full}, "entities: {x: {record_set: t, id: id, where: n > 9}}")
    project.write(f"data/d/{name}", later)
    project.run("add", "data/d", "--rebake")
    project.build()
    assert project.nodes() == {}


def test_the_first_of_two_tables_with_one_name_is_read_with_a_warning(project):
    project.source("d", {"a/t.csv": "id\na\n", "b/t.csv": "id\nb\n"}, "entities: {x: {record_set: t, id: id}}")
    assert "a__t, b__t" in project.build().err
    assert list(project.nodes()) == ["a"]


@pytest.mark.parametrize(("name", "later"), [("t.jsonl", ""), ("t.json", "[]")])
def test_a_json_file_that_has_become_empty_gives_no_rows(project, name, later):
    mapping = "entities: {x: {record_set: t, scan: {explode: parts}, id: $item.code, where: n > 9}}"
    project.source("d", {name: '{"n": 10, "parts": [{"code": "a"}]}\n' * 2}, mapping)
    project.write(f"data/d/{name}", later)
    assert "gives no node" in project.build().err
    assert project.nodes() == {}
