"""Print errors and warnings."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import typer

from biotope.cli.render.output import escaped, say, say_json
from biotope.core.errors import Finding, Findings


def say_findings(findings: Iterable[Finding]) -> None:
    """Warnings, then errors, on standard error. Those of one file stand together, in the order of its lines."""
    listed = list(findings)
    files = {file: number for number, file in enumerate(dict.fromkeys(found.place.file for found in listed))}
    for finding in sorted(listed, key=lambda f: (f.severity == "error", files[f.place.file], f.place.line or 0)):
        label = typer.style(f"{finding.severity}:", fg="red" if finding.severity == "error" else "yellow", bold=True)
        typer.echo(f"{label} {escaped(str(finding))}", err=True)


def finding_json(finding: Finding) -> dict[str, Any]:
    place = finding.place
    return {
        "severity": finding.severity,
        "code": finding.code,
        "path": place.path,
        "message": finding.message,
        "file": place.file or None,
        "line": place.line,
        "facts": finding.facts,
    }


def finish(result: dict[str, Any], lines: list[str], findings: Findings, as_json: bool) -> None:
    """Show what was done, even if a part of it failed."""
    if as_json:
        say_json(result | {"findings": [finding_json(finding) for finding in findings]})
    else:
        for line in lines:
            say(line)
    say_findings(findings)
    if findings.errors:
        raise typer.Exit(1)
