import re
import sys

from biotope.cli.render.findings import say_findings
from biotope.cli.render.steps import say_sql
from biotope.core.errors import Finding, Place
from biotope.engine.base import Step

FINDINGS = [
    Finding(f"{code} {line}", Place("m.yaml", line), severity, code)
    for code, severity, count in (("many", "warning", 9), ("four", "warning", 4), ("bad", "error", 5))
    for line in range(1, count + 1)
]


def test_a_terminal_gets_codes_and_folded_warnings_but_every_error(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    say_findings(FINDINGS)
    lines = re.sub(r"\x1b\[\d+m", "", capsys.readouterr().err).splitlines()
    assert [line for line in lines if line.endswith("[many]")] == [
        *(f"warning: m.yaml:{line}: many {line} [many]" for line in (1, 2, 3)),
        "warning: ... and 6 more of this kind. To see all, add --json or `2>&1 | less`. [many]",
    ]
    assert "warning: m.yaml:4: four 4 [four]" in lines
    assert lines[-5:] == [f"error: m.yaml:{line}: bad {line}" for line in range(1, 6)]


def test_a_pipe_gets_every_warning(capsys):
    say_findings(FINDINGS)
    assert sorted(capsys.readouterr().err.splitlines()) == sorted(f"{each.severity}: {each}" for each in FINDINGS)


def test_a_line_break_in_a_user_s_name_stays_in_the_comment_above_the_sql(capsys):
    say_sql([Step("genes", "SELECT 1", 0, "m.yaml:4 entities.a\nDROP\rTABLE x")])
    assert capsys.readouterr().out == "-- m.yaml:4 entities.a DROP TABLE x\n-- genes\nSELECT 1;\n\n"
