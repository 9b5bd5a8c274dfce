ROWS = """\
a,b,paper,score,seen,sizes
p2,p1,P1,0.1,2021-03-04,3|1
p1,p2,P1,0.2,2020-01-15,
p1,p2,,0.3,,7
p3,p3,,,,
"""
MAPPING = """
    entities:
      protein:
        record_set: t
        scan: {explode: {p: {expr: "[a, b]"}}}
        id: $p
        properties: {rows: {field: $p, merge: count}}
    relations:
      binds:
        record_set: t
        symmetric: true
        source: {entity: protein, field: a}
        target: {entity: protein, field: b}
        properties:
          papers: {field: paper, merge: count}
          total: {field: score, merge: sum}
          first: {field: seen, merge: min}
          largest: {field: sizes, split: "|", merge: max}
"""


def test_both_directions_add_up_to_one_edge_whose_rows_explain_shows(project):
    project.source("d", {"t.csv": ROWS}, MAPPING)
    project.build()
    assert project.edges() == [
        ("p1", "binds", "p2", {"papers": 2, "total": 0.6, "first": "2020-01-15", "largest": "7"}),
        ("p3", "binds", "p3", {"papers": 0}),
    ]
    assert {id_: values["rows"] for id_, (_, values) in project.nodes().items()} == {"p1": 3, "p2": 3, "p3": 2}
    assert project.metrics()["conflicts"] == 0
    text = project.run("explain", "p2", "binds", "p1").text
    assert "total = 0.6" in text
    assert all(f"0.{row} from d, data/d/t.csv row {row}" in text for row in (1, 2, 3))


def test_what_cannot_be_merged_is_refused_before_a_row_is_read(project):
    project.write("schemas/d_keys.properties", "Protein.key = n")
    project.source(
        "d",
        {"t.csv": ROWS},
        """
        entities:
          protein:
            - {record_set: t, id: a, properties: {n: {field: score, merge: max}}}
            - {record_set: t, id: b, properties: {n: {field: score, merge: min}}}
            - {record_set: t, id: b, properties: {m: {field: paper, merge: sum}}}
        """,
    )
    errors = {(each["line"], each["code"]) for each in project.run("check", "--json", code=1).json["findings"]}
    assert errors == {(1, "invalid_key_field"), (5, "conflicting_merge"), (6, "sum_of_text")}


def test_a_sum_that_no_integer_holds_stops_the_build(project):
    mapping = "entities: {thing: {record_set: t, id: id, properties: {n: {field: n, merge: sum}}}}"
    project.source("d", {"t.csv": "id,n\n" + f"x,{2**62}\n" * 2}, mapping)
    assert "the sum of n is too large for an integer" in project.build(code=1).text
