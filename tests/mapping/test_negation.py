import pytest

GAF = "!gaf-version: 2.2\n\n" + "".join(
    f"DB\t{gene}\tabx\t{relation}\tGO:1\tPMID:1\tIDA\t\t{aspect}\t\t\tgene\ttaxon:1\t20250301\tDB\n"
    for gene, relation, aspect in [("M1", "enables", "F"), ("M2", "NOT|enables", "F"), ("M3", "involved_in", "P")]
)
MAPPING = """
    entities:
      gene: {record_set: t, id: db_object_id, properties: {symbol: db_object_symbol}}
      term: {record_set: t, id: go_id}
    relations:
      annotation: {record_set: t, source: {entity: gene, field: db_object_id}, target: {entity: term, field: go_id}%s}
    """


@pytest.mark.parametrize("rest", [", where: NOT negated", ", properties: {denied: negated}", ", where: aspect = 'P'"])
def test_no_warning_if_negation_is_mentioned_or_makes_no_edge(project, rest):
    project.source("d", {"t.gaf": GAF}, MAPPING % rest)
    assert "negated" not in project.build().text


def test_a_denial_that_becomes_an_edge_is_warned_of_and_explained_by_its_line(project):
    project.source("d", {"t.gaf": GAF}, MAPPING % "")
    assert "`negated` is true in 1 row" in project.build().text
    assert "`negated` is true in 1 row" in project.run("map", "preview").text
    assert "data/d/t.gaf line 4" in project.run("explain", "M2").out
    (record,) = project.run("explain", "M2", "--json").json["records"]
    assert (record["row"], record["line"]) == (4, 4)
