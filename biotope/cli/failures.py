"""Turn whatever stopped a command into findings and an exit code, and print them."""

from __future__ import annotations

import errno
import sys
import traceback
from typing import Any, cast

import typer
from typer._click import exceptions as parser

from biotope.cli.render.findings import say_findings
from biotope.cli.render.output import say_json
from biotope.core.errors import BiotopeError, Finding, Place, UsageError, finding_json
from biotope.core.limits import out_of_memory

FAILED, WRONG_USAGE, INTERRUPTED = 1, 2, 130


_SIGNS_OF_NO_MEMORY = ("failed to map segment", "can't start new thread", "Cannot allocate memory", "bad_alloc")


def report_failure(error: BaseException, *, as_json: bool) -> int:
    """Say why a command stopped, on standard error and with `as_json` on standard output. Return the exit code."""
    error = _translated(error)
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


def _translated(error: BaseException) -> BaseException:
    """What a library's exception stands for, where the cause is the machine or the engine."""
    if (duckdb := sys.modules.get("duckdb")) and isinstance(error, getattr(duckdb, "Error", ())):
        from biotope.engine.failures import failure

        return failure("unnamed", cast("Any", error))
    if isinstance(error, ImportError | RuntimeError) and any(sign in str(error) for sign in _SIGNS_OF_NO_MEMORY):
        return MemoryError()
    return error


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
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            return Finding("the disk is full, or its quota used up. Free some space.", place, code="disk_full")
        if error.errno == errno.EFBIG:
            message = "a file passes the limit on a file's size. Raise it with `ulimit -f`."
            return Finding(message, place, code="file_size_limit")
        return Finding(error.strerror or str(error), place, code="system_error", facts={"errno": error.errno})
    if isinstance(error, MemoryError):
        return Finding(out_of_memory(), code="out_of_memory")
    return Finding("the question was not answered, so the command stopped.", code="no_answer")
