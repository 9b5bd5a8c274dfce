"""The mistakes that a new user makes: each is named with its mend, and none passes in silence."""

import pytest

ROWS = """
    id,qualifier,year
    HP:1,,2020
    HP:2,NOT,2020
    HP:3,yes,2020
    HP:4,,
    """
FILE = "mappings/d.mapping.yaml"


def with_slots(project, **slots):
    entities = "".join(f"  {name}: {{record_set: t, {text}}}\n" for name, text in slots.items())
    project.source("d", {"t.csv": ROWS}, f"entities:\n{entities}")


def warnings_of(project):
    return {found["path"]: found["message"] for found in project.build("--json").json["findings"]}


def test_a_negation_that_meets_empty_fields_says_how_many_rows_it_loses(project):
    lost = {
        "qualifier != 'NOT'": "2 rows",
        "qualifier NOT IN ('NOT', 'no')": "2 rows",
        "qualifier NOT LIKE 'N%'": "2 rows",
        "year > 2000 AND NOT (lower(qualifier) = 'not')": "1 row",
        "qualifier != 'NOT' OR qualifier IS NULL": None,
        "qualifier != 'NOT' AND qualifier IS NOT NULL": None,
        "qualifier <> ''": None,
        "year > 2000": None,
    }
    slots = {f"e{n}": f'id: {{expr: "id || {n}"}}, where: "{where}"' for n, where in enumerate(lost)}
    with_slots(project, **slots)
    warnings = warnings_of(project)
    for n, (where, rows) in enumerate(lost.items()):
        message = warnings.get(f"entities.e{n}.where")
        assert f"leaves out {rows} in which" in message if rows else message is None, where
    assert [node for node, (label, _) in project.nodes().items() if label == "e0"] == ["HP:30"]


def test_a_doubled_prefix_or_separator_and_a_where_that_nothing_passes_are_warned_of(project):
    curie = "id: {{field: {}, transform: as_curie, args: {{prefix: '{}'}}}}".format
    with_slots(project, a=curie("id", "hp"), b=curie("$row", "row:"), c=curie("id", "x"), d="id: id, where: year = 1")
    warnings = warnings_of(project)
    assert set(warnings) == {"entities.a", "entities.b.id", "entities.d"}
    assert "'hp:HP:1'" in warnings["entities.a"]
    assert "Write `prefix: row`" in warnings["entities.b.id"]
    assert "passes its `where`" in warnings["entities.d"]


def test_ids_that_differ_only_in_the_spelling_of_their_prefix_are_warned_of_until_merged(project):
    with_slots(project, term="id: id, properties: {code: {expr: 'id[4:]'}}")
    mapping = "entities:\n  term: {record_set: t, id: id, properties: {code: {expr: 'id[4:]'}}}"
    project.source("e", {"t.csv": "id\nhp_1\nhp_2\nhp_9\nMP:3\n"}, mapping)
    for run in (project.run("map", "preview"), project.build()):
        assert "2 pairs of term nodes stay apart" in run.err
        assert "'HP:1' and 'hp_1'" in run.err
    project.write("schemas/d_keys.properties", "Term.key = code\n")
    assert "stay apart" not in project.build().err


def test_warnings_name_a_report_only_if_it_is_written(project):
    links = "relations:\n  r: {record_set: t, source: {entity: term, field: id}, target: {entity: term, field: to}}"
    mapping = f"entities:\n  term: {{record_set: t, id: id, properties: {{year: year}}}}\n{links}"
    with_slots(project, term="id: id, properties: {year: year}")
    project.source("e", {"t.csv": "id,year,to\nHP:1,1999,2\n"}, mapping)
    assert "such as '2'. One that exists is 'HP:2'." in project.run("map", "preview").err
    project.write("schemas/m_priorities.properties", "")
    refused = project.build(code=1).err
    assert "Orphans are set aside." in refused
    assert "reports/" not in refused
    assert "See out/reports/orphans.csv." in project.build("--on-conflict", "warn", "--out", "out").err
    assert (project.root / "out/reports/orphans.csv").is_file()


def test_looking_at_a_graph_that_is_older_than_its_mappings_warns(project):
    with_slots(project, term="id: id")
    project.run("build", "--target", "jsonl,csv")
    assert len(project.nodes()) == 4
    good = project.read(FILE)
    project.write(FILE, good.replace("id: id", "id: nothing"))
    project.build(code=1)
    assert f"built before {FILE} changed" in project.run("query", "SELECT 1").err
    project.write(FILE, good)
    assert project.run("query", "SELECT 1").err == ""


def test_slips_in_a_mapping_each_give_one_error_with_the_mend(project):
    slips = {
        "id: {field: id, transform: as_curie, prefix: x}": "Write `args: {prefix: ...}`",
        "id: {expr: concat(id, year)}": "cuts the SQL at its first comma",
        'id: id, where: qualifier = "NOT"': "single quotes: 'NOT'",
        "id: id, where: qualifier LIKE yes": "single quotes: 'yes'",
        "id: item, scan: {explode: id, split: ':'}": "Did you mean '$item'?",
    }
    with_slots(project, **{f"e{n}": slip for n, slip in enumerate(slips)})
    project.write("mappings/e.yaml", "croissant: data/d\nentities:\n  term: {recordset: t, id: id}\n")
    project.write("mappings/f.yaml", "croissant: ../.biotope/datasets/data/d.jsonld\n")
    errors = project.build(code=1).err.splitlines()
    mends = [*slips.values(), "Write `croissant: .biotope/datasets/data/d.jsonld`", "Did you mean 'record_set'?"]
    mends.append("starts at the project's root")
    assert len(errors) == len(mends)
    assert [mend for mend in mends if not any(mend in error for error in errors)] == []


@pytest.mark.parametrize("relations", ["", "relations:\n", "relations: {}\n", "relations:\n  other:  # later\n"])
def test_a_declared_relation_can_be_deferred_in_a_mapping_that_lacks_it(project, relations):
    project.run("map", "--relation", "is a")
    project.write(FILE, f"entities:\n  term: {{record_set: t, id: id}}\n{relations}")
    project.run("map", "defer-relation", "d", "is a")
    assert "already" in project.run("map", "defer-relation", "d", "is_a").out
    assert project.read(FILE).startswith("entities:\n  term: {record_set: t, id: id}\nrelations:")
    assert ("other:  # later" in project.read(FILE)) == ("other" in relations)


def test_a_dataset_answers_to_its_bare_name(project):
    with_slots(project, term="id: id")
    assert "t (4 rows)" in project.run("map", "inspect", "d").out


def test_names_may_be_listed_with_commas(project):
    intent = project.run("map", "--entity", "gene,disease", "--relation", "causes, if at all", "--json").json
    assert (intent["required_entities"], intent["required_relations"]) == (["gene", "disease"], ["causes, if at all"])
