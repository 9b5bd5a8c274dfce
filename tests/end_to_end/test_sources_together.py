"""What happens where sources, declared names and features meet."""

import pytest

CODED = "entities: {disease: {record_set: t, id: id, properties: {code: value, rare: rare}}}"


def test_a_number_or_boolean_that_meets_text_keeps_its_spelling(project):
    project.source("a", {"t.csv": "id,value,rare\na1,25.10,True\na2,25.1,\n"}, CODED)
    project.build()
    assert project.nodes()["a1"][1] == {"code": 25.1, "rare": True}
    project.source("b", {"t.csv": "id,value,rare\nb1,25.10,True\nb2,V01.1,maybe\n"}, CODED)
    project.write("schemas/a_keys.properties", "Disease.key = code\n")
    project.build()
    assert project.nodes() == {
        "a1": ("disease", {"code": "25.10", "rare": "True", "same_as": ["b1"]}),
        "a2": ("disease", {"code": "25.1"}),
        "b2": ("disease", {"code": "V01.1", "rare": "maybe"}),
    }
    assert project.metrics()["conflicts"] == 0


def test_an_alignment_compares_a_number_with_text_as_written(project):
    mapping = "entities: {%s: {record_set: t, id: id, properties: {%s: value}}}"
    project.source("a", {"t.csv": "id,value\na1,1.10\na2,1.1\n"}, mapping % ("x", "version"))
    project.source("b", {"t.csv": "id,value\nb1,1.10\nb2,beta\n"}, mapping % ("y", "release"))
    project.write(
        "alignment.yaml",
        """
        equivalences:
          - {a: {mapping: a, node_type: x}, b: {mapping: b, node_type: y}, join_on: {a: version, b: release}}
        """,
    )
    project.build()
    assert {id: node[1].get("same_as") for id, node in project.nodes().items()} == {
        "a1": ["b1"],
        "a2": None,
        "b2": None,
    }


def test_an_unsettled_conflict_names_both_mends(project):
    project.source("a", {"t.csv": "id,value,rare\nd,x,\n"}, CODED)
    project.source("b", {"t.csv": "id,value,rare\nd,y,\n"}, CODED)
    project.write("schemas/m_priorities.properties", "")
    error = project.build(code=1).err
    assert "Disease.code = a, b" in error
    assert "--on-conflict warn" in error


def test_a_reference_binds_the_declared_relation_of_its_name(project):
    project.write(".biotope/project.yaml", "name: t\nrequired_relations: [term parent]\n")
    mapping = "entities: {term: {record_set: t, id: id, properties: {parent: {entity: term, field: up}}}}"
    project.source("d", {"t.csv": "id,up\na,\nb,a\n"}, mapping)
    project.build()
    assert project.edges() == [("b", "term_parent", "a", {})]


@pytest.mark.parametrize(("other", "code"), [("sample (tissue)", 1), ("sample_tissue", 0)])
def test_two_declared_types_may_not_share_a_slot(project, other, code):
    project.write(".biotope/project.yaml", f"name: t\nrequired_entities: [Sample tissue, {other}]\n")
    project.source("d", {"t.csv": "id\na\n"}, "entities: {sample_tissue: {record_set: t, id: id}}")
    assert (f"'Sample tissue' and '{other}'" in project.run("check", code=code).err) == bool(code)


def test_terms_that_reduce_to_one_label_are_refused_before_any_row_is_read(project):
    mapping = """
        entities:
          a: {record_set: t, id: a, schema_term: sample (tissue)}
          b: {record_set: t, id: b, schema_term: Sample tissue}
    """
    project.source("d", {"t.csv": "a,b\n1,2\n"}, mapping)
    error = project.run("check", code=1).err
    assert all(part in error for part in ("d.mapping.yaml:4", "'sample (tissue)'", "'Sample tissue'"))


def test_properties_may_have_the_names_of_inner_columns(project):
    names = "id source target label _row _n _claim v0 p0 t0 rowid node element ids key select Name name".split()  # noqa: SIM905
    properties = ", ".join(f"{name}: v" for name in [*names, "code"])
    mapping = f"""
        entities: {{x: {{record_set: t, id: k, properties: {{{properties}}}}}}}
        relations:
          r:
            record_set: t
            source: {{entity: x, field: k}}
            target: {{entity: x, field: k}}
            properties: {{{properties}}}
            key: [source]
    """
    project.source("d", {"t.csv": "k,v\na,1\nb,1\n"}, mapping)
    project.write("schemas/d_keys.properties", "X.key = code\n")
    project.build()
    values = dict.fromkeys([*names, "code"], 1)
    assert project.nodes() == {"a": ("x", values | {"same_as": ["b"]})}
    assert project.edges() == [("a", "r", "a", values)]
    assert "1 node and 1 edge" in project.run("view").out
    assert project.run("explain", "b", "--json").json["id"] == "a"
