from types import SimpleNamespace

import duckdb
import pytest

import biotope
from biotope.cli.render.steps import say_sql
from biotope.sql.quoting import literal


def test_the_version_is_the_package_s(project):
    assert project.run("--version").out == f"biotope {biotope.__version__}\n"


def test_a_shell_can_complete_commands(project, monkeypatch):
    for name, value in {"_BIOTOPE_COMPLETE": "complete_bash", "COMP_WORDS": "biotope bu", "COMP_CWORD": "1"}.items():
        monkeypatch.setenv(name, value)
    assert project.run().out.split() == ["build"]


@pytest.mark.parametrize(("typed", "meant"), [("preview", "biotope map preview"), ("map check", "biotope check")])
def test_a_command_at_the_wrong_level_is_named(project, typed, meant):
    assert f"`{meant}`" in project.run(*typed.split(), code=2).err


@pytest.mark.parametrize(
    ("slot", "fix"),
    [
        ("entities:\n  a: {record_set: t, id: {expr: replace(id, '_', ':')}}", "put double quotes"),
        ("relations:\n  r: {deferred: true, key: date}", "Write [date]"),
    ],
)
def test_a_slip_in_yaml_comes_with_its_fix(project, slot, fix):
    project.source("d", {"t.csv": "id\na\n"}, slot)
    assert fix in project.build(code=1).err


def test_errors_come_in_the_order_of_their_lines(project):
    mapping = "relations:\n  r: {record_set: t}\nentities:\n  a: {record_set: t, id: nope}\n"
    project.source("d", {"t.csv": "id\na\n"}, mapping)
    errors = project.build(code=1).err
    assert errors.index("d.mapping.yaml:3") < errors.index("d.mapping.yaml:5")


def test_show_sql_prints_a_text_with_control_characters_as_sql_that_gives_it_back(capsys):
    text = "it's\n-- a \\n\r\x1b\x85é"
    say_sql([SimpleNamespace(name="step", about="", sql=f"""SELECT {literal(text)} AS "it's",\n  'plain'""")])
    printed = capsys.readouterr().out
    assert len(printed.strip().splitlines()) == 3
    assert duckdb.sql(printed).fetchall() == [(text, "plain")]
