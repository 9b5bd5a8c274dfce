import json

FILES = {"one.csv": "id,code,name\nz,1,Ash\n", "two.csv": "id,code,name\na,1,Other\nb,2,Beech\n"}


def test_listed_slots_rank_as_files_of_their_own(project):
    project.write("schemas/d_keys.properties", "Tree.key = code")
    project.source(
        "d",
        FILES,
        """
        entities:
          tree:
            - {record_set: one, id: id, properties: [code, name]}
            - {record_set: two, id: id, properties: [code, name]}
        """,
    )
    project.build()
    assert project.nodes() == {
        "z": ("tree", {"code": 1, "name": "Ash", "same_as": ["a"]}),
        "b": ("tree", {"code": 2, "name": "Beech"}),
    }
    assert "entities.tree.1" in project.run("map", "preview").text


def test_each_fault_in_a_list_has_its_line(project):
    project.source(
        "d",
        FILES,
        """
        entities:
          tree:
            - {record_set: one, id: id, propertis: [code]}
            - words
            - {record_set: two, id: idd, properties: [code, code]}
        """,
    )
    text = project.run("check", code=1).text
    assert "yaml:4: entities.tree.0.propertis: unknown key 'propertis'. Did you mean 'properties'?" in text
    assert "yaml:5: entities.tree.1: expected keys" in text
    assert "yaml:6: entities.tree.2.properties: 'code' is listed twice" in text
    assert "yaml:6: entities.tree.2.id: 'two' has no field 'idd'" in text


def test_other_fields_are_those_that_no_selector_names(project):
    row = {"id": "a", "kind": "x", "n": 2, "tags": ["t"], "at": {"x": 1}, "parts": [{"x": 1}], "name": "N", "a.b": 1}
    project.source(
        "d",
        {"t.jsonl": json.dumps(row)},
        """
        entities:
          thing: {record_set: t, id: ID, where: kind = 'x', other_fields: true, properties: {name: {expr: n * 2}}}
        """,
    )
    assert "leaves out the field 'name'" in project.build().text
    assert project.nodes() == {"a": ("thing", {"name": 4, "kind": "x", "tags": ["t"], "a.b": 1})}
