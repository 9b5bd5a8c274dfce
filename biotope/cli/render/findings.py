"""Print errors and warnings."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterable

import typer

from biotope.cli.render.output import escaped
from biotope.core.errors import UNCODED, Finding

SHOWN_PER_CODE = 3


def say_findings(findings: Iterable[Finding]) -> None:
    """Print warnings, then errors, on standard error. Those of one file stand together, in the order of its lines.

    On a terminal, a warning ends in its code, and many warnings of one code are folded. A pipe or a file gets them all.
    """
    listed = list(findings)
    groups = {group: number for number, group in enumerate(dict.fromkeys(map(_group, listed)))}
    listed.sort(key=lambda finding: (groups[_group(finding)], finding.place.line or 0))
    warnings = [finding for finding in listed if finding.severity == "warning"]
    for text in _folded(warnings) if sys.stderr.isatty() else map(_text, warnings):
        typer.echo(f"{typer.style('warning:', fg='yellow', bold=True)} {text}", err=True)
    for finding in listed:
        if finding.severity == "error":
            typer.echo(f"{typer.style('error:', fg='red', bold=True)} {_text(finding)}", err=True)


def _group(finding: Finding) -> str | Finding:
    """What a finding is printed beside: those of its file. One without a file, such as a verdict, keeps its turn."""
    return finding.place.file or finding


def _text(finding: Finding) -> str:
    return escaped(str(finding))


def _folded(warnings: list[Finding]) -> list[str]:
    """The first few warnings of each code, then a line that counts the rest. That line never stands for only one."""
    totals, seen, lines = Counter(warning.code for warning in warnings), Counter[str](), []
    for warning in warnings:
        if warning.code == UNCODED:
            lines.append(_text(warning))
            continue
        seen[warning.code] += 1
        tag, hidden = typer.style(f"[{escaped(warning.code)}]", dim=True), totals[warning.code] - SHOWN_PER_CODE
        if seen[warning.code] <= SHOWN_PER_CODE or hidden == 1:
            lines.append(f"{_text(warning)} {tag}")
        if seen[warning.code] == SHOWN_PER_CODE and hidden > 1:
            lines.append(f"... and {hidden:,} more of this kind. To see all, add --json or `2>&1 | less`. {tag}")
    return lines
