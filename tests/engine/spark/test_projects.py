"""Whole builds and loads give on Spark what they give on DuckDB."""

import os
import shutil

import pytest
from end_to_end.acceptance import add_commands, case_names, copy_case
from random_project import buildable_project, with_additions

pytestmark = [pytest.mark.spark, pytest.mark.xdist_group("spark"), pytest.mark.usefixtures("sizes")]

UNTIDY = ("backslash_quotes", "footnote_under_csv", "json_one_or_many", "json_tiny_p_value")


def outcome(project, *arguments):
    """The exit code, the messages, and the graph and reports in the order in which they are written."""
    shutil.rmtree(project.root / "build", ignore_errors=True)
    run = project.build(*arguments, code=None)
    written = [*project.root.glob("build/biocypher-out/*"), *project.root.glob("build/reports/*")]
    return run.code, run.err, {path.name: path.read_bytes().decode() for path in written}


def same_on_both(project, *arguments):
    expected = outcome(project, *arguments)
    assert outcome(project, "--engine", "spark", *arguments) == expected
    return expected[0]


@pytest.mark.parametrize(
    "name", [*case_names("compat", "core", "merge", "formats", "mappings"), *(f"inputs/{name}" for name in UNTIDY)]
)
def test_acceptance_case(project, name):
    case = copy_case(name, project.root)
    for command in add_commands(case, project.root):
        project.run(*command)
    assert same_on_both(project, *case.get("build", [])) == int("fails" in case)


@pytest.mark.parametrize("seed", range(int(os.environ.get("BIOTOPE_SPARK_SEEDS", "1"))))
def test_random_project(project, seed):
    made = buildable_project(seed)
    made.write(project.root)
    assert same_on_both(project, *made.arguments) == 0


@pytest.mark.parametrize("seed", range(int(os.environ.get("BIOTOPE_SPARK_SEEDS", "1"))))
def test_random_project_with_lookups_labels_and_aggregates(project, seed):
    made = with_additions(buildable_project(seed), seed)
    made.write(project.root)
    assert same_on_both(project, *made.arguments) == int(bool(made.expected().failures))


@pytest.mark.parametrize("sizes", ["on_workers"], indirect=True)
def test_maps_expressions_and_stubs(project):
    project.write("schemas/marker.nmap", "platform\tplatform_id\tplatforms\tname\tplatform_id\t\n")
    project.write("schemas/marker.dupmap", "name\tname\ttext\n")
    files = {
        "markers.csv": 'code,name,platform,near\nb,x,GBS,"a| z"\na,y,KASP,\nc,x,GBS,b\n',
        "platforms.csv": "platform_id,name\n1,KASP\n2,GBS\n",
    }
    mapping = """
        entities:
          marker:
            record_set: markers
            nmap: marker.nmap
            dupmap: marker.dupmap
            id: code
            properties:
              share: {expr: "platform_id / 3"}
              distance: {expr: "ln(levenshtein(platform, name))"}
              words: {expr: "[upper(name), substring(platform, 2), string_split(near, '|')[2]]"}
              test: {expr: "name ILIKE 'X%' AND position('B' IN platform) > len(name) AND regexp_matches(code, '^b')"}
        relations:
          near:
            record_set: markers
            scan: {explode: near, split: "|"}
            source: {entity: marker, field: code}
            target: {entity: marker, field: $item}
        """
    project.source("lab", files, mapping)
    assert same_on_both(project, "--orphans", "stub") == 0
    assert project.nodes().keys() == {"a", "b", "c", "z"}


def test_lookups_of_lists_and_items(project):
    files = {
        "names.csv": "name,id,size\na,1,0.1\nb,2,0.2\nb,3,0.3\nc,4,\n",
        "rows.csv": "id,names\nr1,c|x|a\nr2,b\nr1,a|b\nr3,\n",
    }
    mapping = """
        lookups:
          one: {record_set: names, key: name, value: id}
          every: {record_set: names, key: name, value: size, ambiguous: all}
        entities:
          row:
            record_set: rows
            id: id
            properties:
              ids: {field: names, split: "|", lookup: one}
              total: {field: names, split: "|", lookup: every, merge: sum}
          size: {record_set: rows, scan: {explode: {n: {field: names, split: "|", lookup: every}}}, id: $n}
        """
    project.source("lab", files, mapping)
    assert same_on_both(project) == 0
    assert project.nodes()["r1"] == ("row", {"ids": [4, 1], "total": pytest.approx(0.7)})


def test_an_expression_that_fails_is_named_with_its_place(project):
    mapping = "entities: {gene: {record_set: genes, id: name, properties: {size: {expr: 'CAST(name AS INTEGER)'}}}}"
    project.source("genome", {"genes.csv": "name\nTP53\n"}, mapping)
    assert same_on_both(project) == 1
