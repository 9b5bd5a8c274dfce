"""Turn whatever stopped a command into findings and an exit code, and print them."""

from __future__ import annotations

import traceback

import typer
from typer._click import exceptions as parser

from biotope.cli.render.findings import finding_json, say_findings
from biotope.cli.render.output import say_json
from biotope.core.errors import BiotopeError, Finding, Place, UsageError

FAILED, WRONG_USAGE, INTERRUPTED = 1, 2, 130


def report_failure(error: BaseException, *, as_json: bool) -> int:
    """Say why a command stopped, on standard error and with `as_json` on standard output. Return the exit code."""
    match error:
        case BiotopeError():
            findings, status = error.findings, WRONG_USAGE if isinstance(error, UsageError) else FAILED
            say_findings(findings)
        case parser.ClickException():
            findings, status = [_usage_finding(error)], error.exit_code
            error.show()
        case KeyboardInterrupt():
            findings, status = [Finding("the command was interrupted.", code="interrupted")], INTERRUPTED
        case OSError() | MemoryError() | typer.Abort():
            findings, status = [_machine_finding(error)], FAILED
            say_findings(findings)
        case _:
            cause = f"{type(error).__name__}: {error}"
            message = f"biotope has a bug: {cause}. Report it, with the traceback on standard error."
            findings, status = [Finding(message, code="internal_error", facts={"cause": cause})], FAILED
            traceback.print_exception(error)
    if as_json:
        say_json({"findings": [finding_json(finding) for finding in findings]})
    return status


def _usage_finding(error: parser.ClickException) -> Finding:
    message = error.format_message()
    if isinstance(error, parser.NoSuchOption):
        facts = {"flag": error.option_name, "similar": sorted(error.possibilities or ())}
        return Finding(message, code="unknown_flag", facts=facts)
    if isinstance(error, parser.BadParameter):
        argument = error.param.opts[0] if error.param else None
        if isinstance(error, parser.MissingParameter):
            return Finding(message, code="missing_argument", facts={"argument": argument})
        return Finding(message, code="invalid_argument", facts={"argument": argument})
    if isinstance(error, parser.BadOptionUsage):
        return Finding(message, code="invalid_argument", facts={"argument": error.option_name})
    return Finding(message, code="wrong_usage")


def _machine_finding(error: OSError | MemoryError | typer.Abort) -> Finding:
    if isinstance(error, OSError):
        place = Place(str(error.filename or ""))
        return Finding(error.strerror or str(error), place, code="system_error", facts={"errno": error.errno})
    if isinstance(error, MemoryError):
        return Finding("out of memory. Close other programs, or give a lower --memory-limit.", code="out_of_memory")
    return Finding("the question was not answered, so the command stopped.", code="no_answer")
