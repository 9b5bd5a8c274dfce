"""Links and curation, from the build to what `explain`, `view` and the reports say of them."""

import csv
import os
import subprocess

import pytest
from end_to_end.acceptance import add_commands, copy_case

LINKS = "links: {x: {entity: gene, record_set: x, a: a, b: b}}\n"
GENES = "entities: {gene: {record_set: genes, id: id, properties: {symbol: symbol}}}\n"


def built(project, name, *arguments):
    for command in add_commands(copy_case(f"identity/{name}", project.root), project.root):
        project.run(*command)
    return project.build(*arguments)


def codes(run):
    return sorted(
        (finding["code"], finding["line"]) for finding in run.json["findings"] if finding["severity"] == "error"
    )


def test_refusals_are_listed_counted_and_explained(project):
    built(project, "support")
    rows = list(csv.DictReader(project.read("build/reports/refused_links.csv").splitlines()))
    assert [(row["a"], row["b"], row["row"], row["reason"]) for row in rows] == [
        ("D:1", "O:2", "1", "unique_prefix"),
        ("D:2", "O:3", "4", "contested"),
        ("D:2", "O:4", "5", "contested"),
    ]
    assert [row["rival"] for row in rows[1:]] == ["M:4", "M:3"]
    assert "M:1 <same> O:1" in project.run("map", "preview").out
    second = project.run("view", "--json").json["links"][1]
    assert (second["accepted"], second["refused"]) == (2, {"unique_prefix": 1, "contested": 2})
    assert "2 contested" in project.run("view").out
    node = project.run("explain", "U:1", "--json").json
    assert (node["id"], node["id_reason"], node["link_count"], node["refused_count"]) == ("M:1", "prefix", 4, 1)
    assert "D:1 = O:2 (second, data/second/t.csv row 1)" in project.run("explain", "M:1").out
    chain = project.run("explain", "D:1", "--path-to", "M:1", "--json").json
    assert [step["to"] for step in chain["steps"]] == ["O:1", "M:1"]
    assert "D:2 = O:3" in project.run("explain", "D:2", "--path-to", "M:3").out
    assert "unique prefix M" in project.run("explain", "M:3", "--path-to", "M:4").out


def test_curation_is_explained_and_editing_it_reads_no_data(project):
    built(project, "curation")
    node = project.run("explain", "ABX", "--json").json
    (symbol,) = node["properties"]
    assert (node["id"], symbol["value"], symbol["decision"]["reason"]) == ("a:1", "ABX1", "renamed")
    assert "curation: renamed" in project.run("explain", "a:1").out
    assert "Gene.key_symbol" in project.run("explain", "a:1", "--path-to", "b:1").out
    assert "an old symbol" in project.run("explain", "a:3", "--path-to", "b:3").out
    assert "two species" in project.run("explain", "a:2", "--path-to", "b:2").out
    assert "test data" in project.run("explain", "a:4", code=1).err
    assert "retracted" in project.run("explain", "a:1", "binds", "a:2", code=1).err
    assert "'a:2', 'b:2'" in project.run("explain", "CDY", code=1).err

    project.write("schemas/m_priorities.properties", "")
    claims = {path.name: path.stat().st_ino for path in project.root.glob("build/graph/claims/*")}
    project.write(
        "schemas/curation.yaml",
        """
        - {same: [a:1, a:3, b:3], reason: one gene}
        - {node: b:3, set: {symbol: null}, reason: the sources differ and both are wrong}
        """,
    )
    assert "1 self-loop that only merging made" in project.build().err
    assert project.nodes()["a:1"] == ("gene", {"same_as": ["a:3", "b:1", "b:3"]})
    assert {path.name: path.stat().st_ino for path in project.root.glob("build/graph/claims/*")} == claims


def test_rules_that_contradict_or_name_nothing_are_errors_with_their_lines(project):
    project.source("d", {"genes.csv": "id,symbol\nN:1,A\n", "x.csv": "a,b\nN:1,e:1\n"}, GENES + LINKS)
    project.write("schemas/identity.yaml", "gene: {unique: [N], links: [nope]}\ngeen: {}\n")
    project.write(
        "schemas/curation.yaml",
        """
        - {same: [N:1, N:2], reason: r}
        - {same: [e:1, e:2], reason: r}
        - {different: [e:2, e:1], reason: r}
        - {drop: N:1}
        - {drop: [N:1, binds, N:1], reason: r}
        - {drop: N:1, reason: old, and wrong}
        """,
    )
    assert codes(project.run("check", "--json", code=1)) == [
        ("contradicting_curation", 1),
        ("contradicting_curation", 3),
        ("invalid_value", 6),
        ("missing_key", 4),
        ("unknown_class", 2),
        ("unknown_label", 5),
        ("unknown_source", 1),
    ]


def test_a_large_cluster_names_its_bridge_and_the_line_that_parts_it(project):
    genes = "id,symbol\n" + "".join(f"g:{n},S{n}\n" for n in range(12))
    links = "a,b\n" + "".join(f"g:{n},hub:{n // 6}\n" for n in range(12)) + "g:2,g:9\n"
    project.source("d", {"genes.csv": genes, "x.csv": links}, GENES + LINKS)
    (warning,) = [each for each in project.build("--json").json["findings"] if each["code"] == "large_cluster"]
    bridge = warning["facts"]["bridge"]
    assert (bridge["a"], bridge["b"], bridge["row"], bridge["sizes"]) == ("g:2", "g:9", 13, [7, 7])
    project.write("schemas/curation.yaml", bridge["curation"])
    project.build()
    assert project.nodes().keys() == {"g:0", "g:10"}


def test_a_key_with_a_reference_follows_links_and_obeys_unique_prefixes(project):
    files = {
        "genes.csv": "id,symbol,taxon\nN:1,A,t:1\ne:1,A,human\nN:2,B,t:1\nN:3,B,human\n",
        "taxa.csv": "id\nt:1\n",
        "x.csv": "a,b\nt:1,human\nt:1,N:2\n",
    }
    mapping = """
        entities:
          taxon: {record_set: taxa, id: id}
          gene: {record_set: genes, id: id, properties: {symbol: symbol, taxon: {field: taxon, entity: taxon}}}
        links: {x: {entity: taxon, record_set: x, a: a, b: b}}
        """
    project.source("d", files, mapping)
    project.write("schemas/d_keys.properties", "Gene.key = symbol, taxon")
    project.write("schemas/identity.yaml", "gene: {unique: [N]}")
    assert "2 contested, 1 other_class" in project.build().err
    same_as = {own: values.get("same_as") for own, (_, values) in project.nodes().items()}
    assert same_as == {"t:1": ["human"], "N:1": ["e:1"], "N:2": None, "N:3": None}


def test_the_sssom_target_lists_each_id_beside_its_node(project):
    built(project, "links", "--target", "sssom")
    (path,) = project.root.glob("build/biocypher-out/**/identities.sssom.tsv")
    rows = [line.split("\t")[:3] for line in path.read_text().splitlines() if not line.startswith("#")]
    assert rows[1:] == [["M:1", "skos:exactMatch", "O:1"], ["M:1", "skos:exactMatch", "U:1"]]


@pytest.mark.consumers
def test_sssom_py_reads_and_validates_the_target(project):
    if not (python := os.environ.get("BIOTOPE_TEST_SSSOM_PYTHON")):
        pytest.skip("sssom-py is not installed: see .ci/consumers.sh")
    links = 'a,b\nN:1,e:1\nN:1,"no ""curie"""\nN:1,http://example.org/1\n'
    project.source("d", {"genes.csv": "id,symbol\nN:1,A\n", "x.csv": links}, GENES + LINKS)
    project.write("schemas/prefixes.yaml", "- {prefix: N, uri_prefix: 'https://example.org/n/'}")
    project.run("build", "--target", "sssom")
    (path,) = project.root.glob("build/biocypher-out/**/identities.sssom.tsv")
    script = (
        "import socket, sys\n"
        "def offline(*_): raise SystemExit('sssom-py reached for the network')\n"
        "socket.socket.connect = socket.getaddrinfo = offline\n"
        "from sssom.parsers import parse_sssom_table\n"
        "from sssom.validators import validate\n"
        "table = parse_sssom_table(sys.argv[1])\n"
        "validate(table, fail_on_error=True)\n"
        "print(len(table.df))"
    )
    run = subprocess.run([python, "-c", script, path], capture_output=True, text=True)
    assert run.stdout.split()[-1:] == ["3"], run.stderr


def test_curation_reads_numbers_as_they_are_typed(project):
    table = "id,code,size\n7,x,1.5\n007,y,2.5\n1.10,z,3.5\n"
    project.source("d", {"t.csv": table}, "entities:\n  thing: {record_set: t, id: id, properties: [code, size]}")
    project.write(
        "schemas/curation.yaml",
        """
        - {drop: 007, reason: test data}
        - {node: 1.10, set: {code: 010, size: 0.50}, reason: a typo}
        - {node: 7, set: {code: 8.5}, reason: a typo}
        """,
    )
    project.build()
    assert project.nodes() == {
        "7": ("thing", {"code": "8.5", "size": 1.5}),
        "1.10": ("thing", {"code": "010", "size": 0.5}),
    }
