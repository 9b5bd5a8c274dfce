"""What a command returns, and the one place where that becomes text or JSON and an exit code."""

from __future__ import annotations

import functools
import inspect
import shutil
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import IO, Any

import typer

from biotope.cli.options import AsJson
from biotope.cli.prompts import no_prompts
from biotope.cli.render.findings import say_findings
from biotope.cli.render.output import say_json, say_lines
from biotope.core.errors import Finding, finding_json


@dataclass(frozen=True)
class Outcome:
    """A command's result. People get `details`, the findings and `summary`, in that order. `--json` gets `data`.

    The exit code is 1 if a finding is an error, or if `failed` is set.
    """

    data: Mapping[str, Any] | IO[bytes]  # an object, to which `findings` is added, or a file that holds finished JSON
    findings: Iterable[Finding] = ()
    details: Callable[[], None] | None = None
    summary: Sequence[str] | Callable[[], None] = ()  # lines, or a function that prints
    failed: bool = False
    omit_empty_findings: bool = False  # for data that must equal a result of the Python API, or a file's content
    quiet_json: bool = False  # whether `--json` keeps the findings off standard error
    afterwards: Callable[[], None] | None = None  # what goes on once all is printed, such as a server


def as_command(function: Callable[..., Outcome | None]) -> Callable[..., None]:
    """Give a function the flag `--json`, and print the Outcome that it returns.

    The function gets the flag's value only if it declares `as_json`. It returns None if it has nothing to report, as
    a group does before its subcommand runs.
    """
    parameters = dict(inspect.signature(function, eval_str=True).parameters)
    wants_flag = "as_json" in parameters
    flag = inspect.Parameter("as_json", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=AsJson)
    parameters.setdefault("as_json", flag)

    @functools.wraps(function)
    def command(**arguments: Any) -> None:
        as_json = arguments["as_json"] if wants_flag else arguments.pop("as_json")
        if as_json:
            with no_prompts(), redirect_stdout(sys.stderr):  # a plug-in's `print` must not spoil the JSON
                outcome = function(**arguments)
        else:
            outcome = function(**arguments)
        if outcome:
            findings = list(outcome.findings)
            (_print_json if as_json else _print_text)(outcome, findings)
            if outcome.afterwards:
                outcome.afterwards()
            raise typer.Exit(1 if outcome.failed or any(finding.severity == "error" for finding in findings) else 0)

    vars(command)["__signature__"] = inspect.Signature(list(parameters.values()))
    command.__annotations__ = {name: parameter.annotation for name, parameter in parameters.items()}
    return command


def _print_text(outcome: Outcome, findings: list[Finding]) -> None:
    if outcome.details:
        outcome.details()
    say_findings(findings)
    if callable(outcome.summary):
        outcome.summary()
    else:
        say_lines(outcome.summary)


def _print_json(outcome: Outcome, findings: list[Finding]) -> None:
    if not outcome.quiet_json:
        say_findings(findings)
    if not isinstance(outcome.data, Mapping):
        with outcome.data as file:
            shutil.copyfileobj(file, sys.stdout.buffer)
        sys.stdout.buffer.flush()
    elif findings or not outcome.omit_empty_findings:
        say_json({**outcome.data, "findings": [finding_json(finding) for finding in findings]})
    else:
        say_json(outcome.data)
