"""Every command takes --json, and then prints only JSON on standard output, whatever happens."""

import json
import sys

import pytest

from biotope.cli import app

GENES = "entities:\n  gene: {record_set: t, id: id, properties: {symbol: symbol}}\n"
# Arguments with which each command succeeds, in an order in which they can run.
SUCCESSES = {
    "init": ["../second", "--no-git"],
    "add": ["data/a", "--rebake"],
    "fetch": [],
    "portable": ["data/a"],
    "map": ["--purpose", "to test"],
    "map inspect": ["data/a"],
    "map scaffold": ["data/a", "--out", "draft.yaml"],
    "propose-mapping": ["data/a", "--stdout"],
    "map undefer-relation": ["a", "knows"],
    "map defer-relation": ["a", "knows"],
    "map preview": [],
    "propose-alignment": [],
    "check": [],
    "build": [],
    "view": [],
    "explain": ["g1"],
    "query": ["FROM gene"],
    "resolve": ["new.person"],
    "serve": ["--port", "0"],
    "diff": ["build", "build"],
    "expect": [],
    "export": ["--target", "jsonl", "--out", "exported"],
    "load": ["tables", "--name", "people", "--dictionary", "dictionary.csv"],
    "ingest": ["new.person", "--database", "breeding.duckdb", "--maps", "maps"],
}


def commands(command=app.command, *words):
    for name, below in getattr(command, "commands", {}).items():
        yield " ".join((*words, name))
        yield from commands(below, *words, name)


def strict(text):
    return json.loads(text, parse_constant=lambda name: pytest.fail(f"{name} is no JSON"))


def only_finding(run):
    (finding,) = strict(run.out)["findings"]
    return finding["code"], finding["facts"]


def test_every_command_prints_json_when_it_succeeds_and_asks_nothing(project, monkeypatch):
    import duckdb

    assert set(SUCCESSES) == set(commands())
    knows = "relations:\n  knows: {record_set: t, source: {entity: gene, field: id}, target: {entity: gene, field: id}}"
    project.source("a", {"t.csv": "id,symbol\ng1,TP53\n"}, GENES + knows)
    project.source("b", {"t.csv": "id,symbol\ng2,TP53\n"}, GENES)
    project.write("dictionary.csv", "entity,name,type,primary_key_type\nperson,person_id,string,global\n")
    project.write("tables/person.csv", "person_id\np1\n")
    project.write("new.person", "name\nAda\n")
    project.write("maps/person.dupmap", "name\tname\ttext\n")
    with duckdb.connect("breeding.duckdb") as database:
        database.execute("CREATE TABLE person (name VARCHAR)")
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True, raising=False)
    monkeypatch.setattr("biotope.server.app.run", lambda sessions, listener: (sessions.close(), listener.close()))
    results = {name: strict(project.run(*name.split(), *words, "--json").out) for name, words in SUCCESSES.items()}
    assert results["init"]["name"] == "second"
    assert results["map scaffold"]["text"] == project.read("draft.yaml")
    assert [(each["code"], each["severity"]) for each in results["map scaffold"]["findings"]] == [
        ("nothing_declared", "warning")
    ]
    assert [results[f"map {name}-relation"]["changed"] for name in ("undefer", "defer")] == [False, True]
    assert [row["id"] for row in results["query"]] == ["g1", "g2"]

    project.write("mappings/b.mapping.yaml", project.read("mappings/b.mapping.yaml") + "# edited\n")
    (stale,) = project.run("view", "--json").json["findings"]
    assert "b.mapping.yaml" in stale["message"]
    late = "SELECT CASE WHEN range < 500000 THEN range ELSE error('late') END FROM range(500001)"
    assert "late" in strict(project.run("query", late, "--json", code=1).out)["findings"][0]["message"]


@pytest.mark.parametrize("name", list(commands()))
def test_every_command_prints_json_for_an_unknown_flag(project, name):
    run = project.run(*name.split(), "--jsno", "--json", code=2)
    code, facts = only_finding(run)
    assert (code, facts["flag"]) == ("unknown_flag", "--jsno")
    assert "--json" in facts["similar"]
    assert "Usage:" in run.err


@pytest.mark.parametrize(
    ("typed", "code", "facts"),
    [
        ("build --threads many", "invalid_argument", {"argument": "--threads"}),
        ("load", "missing_argument", {"argument": "--name"}),
        ("biuld", "wrong_usage", {}),
        ("query x --csv", "conflicting_flags", {"flags": ["--csv", "--json"]}),
        ("init ../new --interactive", "no_answer", {}),
        ("map --mapping new.yaml", "no_answer", {}),
    ],
)
def test_wrong_usage_has_a_code(project, typed, code, facts):
    assert only_finding(project.run(*typed.split(), "--json", code=2)) == (code, facts)


@pytest.mark.parametrize(
    ("error", "code", "status"),
    [(KeyboardInterrupt, "interrupted", 130), (MemoryError, "out_of_memory", 1), (KeyError, "internal_error", 1)],
)
def test_a_command_that_is_cut_short_ends_in_json(project, monkeypatch, error, code, status):
    def build(**_):
        sys.stdout.write("a library's chatter\n")
        raise error

    monkeypatch.setattr("biotope.build", build)
    assert only_finding(project.run("build", "--json", code=status))[0] == code
