import json


def things(project, row, slot):
    project.source("d", {"t.jsonl": json.dumps(row) + "\n"}, f"entities:\n  thing: {{record_set: t, {slot}}}\n")
    project.build()
    return {key: properties for key, (_, properties) in project.nodes().items()}


def test_axes_cross_with_the_last_one_fastest(project):
    slot = "scan: {explode: {x: a, y: b}}, id: {expr: '$x || $y'}"
    assert list(things(project, {"a": ["p", "q"], "b": [1, 2]}, slot)) == ["p1", "p2", "q1", "q2"]


def test_an_axis_may_explode_a_member_of_an_earlier_one(project):
    row = {"gene": {"transcripts": [{"id": "t1", "exons": [1, 2]}, {"id": "t2", "exons": [3]}, {"id": "t3"}]}}
    slot = "scan: {explode: {t: gene.transcripts, e: $t.exons}}, id: $e, properties: {of: $t.id}"
    assert things(project, row, slot) == {"1": {"of": "t1"}, "2": {"of": "t1"}, "3": {"of": "t2"}}


def test_split_applies_to_the_text_axes(project):
    slot = "scan: {explode: {x: a, y: b}, split: ';'}, id: {expr: '$x || $y'}"
    assert list(things(project, {"a": ["p;"], "b": " 1 ;;\t2"}, slot)) == ["p;1", "p;2"]


def test_split_on_a_property_makes_a_list(project):
    curies = "{field: tags, split: '|', transform: as_curie, args: {prefix: t}}"
    slot = f"id: id, properties: {{plain: {{field: tags, split: '|'}}, curies: {curies}, whole: tags}}"
    found = things(project, {"id": "a", "tags": "b | a||b"}, slot)
    assert found == {"a": {"plain": ["b", "a", "b"], "curies": ["t:b", "t:a", "t:b"], "whole": "b | a||b"}}


def test_a_field_with_a_dot_in_its_name_comes_before_a_member(project):
    row = {"id": "a", "s.c": "flat", "s": {"c": "nested", "d": "deep"}}
    assert things(project, row, "id: id, properties: {c: s.c, d: S.D}") == {"a": {"c": "flat", "d": "deep"}}


def test_constants_keep_their_type(project):
    constants = {"n": 3, "x": 0.5, "no": False, "list": [1, 2], "none": [], "text": "it's", "day": "2020-01-02"}
    properties = json.dumps({name: {"value": value} for name, value in constants.items()})
    assert things(project, {"id": "a"}, f"id: id, properties: {properties}") == {"a": constants}


def test_any_text_can_name_a_property(project):
    names = ["id", "ID", "name", "Name", "a b", 'q"uote', "_n", "_row", "v0", "file_row_number", "東"]
    properties = json.dumps({name: {"value": number} for number, name in enumerate(names)})
    found = things(project, {"id": "a"}, f"id: id, properties: {properties}")
    assert found == {"a": {name: number for number, name in enumerate(names)}}


def test_a_cross_product_past_the_limit_is_refused(project):
    row = {name: list(range(1000)) for name in "abc"}
    mapping = "entities:\n  thing: {record_set: t, scan: {explode: {x: a, y: b, z: c}}, id: $x}\n"
    project.source("d", {"t.jsonl": json.dumps(row) + "\n"}, mapping)
    error = project.build("--memory-limit", "200MB", code=1).err
    assert "1,000,000,000 of them from row 1 of data/d/t.jsonl" in error
