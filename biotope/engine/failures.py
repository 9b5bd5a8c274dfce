"""Say in biotope's words why DuckDB failed."""

from __future__ import annotations

import json
import re
from contextlib import suppress

import duckdb

from biotope.core.limits import out_of_memory
from biotope.engine.base import EngineError

_OF_THE_MACHINE = (duckdb.OutOfMemoryException, duckdb.IOException, duckdb.FatalException, duckdb.InternalException)
_KIND = re.compile(r"^[\w ]+ Error: ")
_FILE = re.compile(r"""(?:file|directory|pattern|database) (?:"([^"\n]+)"|'([^'\n]+)')""", re.IGNORECASE)
_DAMAGED = re.compile(
    "magic bytes|too small to be a Parquet|TProtocolException|Invalid unicode.*Parquet|corrupt|footer"
    "|not a valid DuckDB|decompression fail|Could not read (enough|all) bytes",
    re.IGNORECASE,
)


def failure(step: str, error: duckdb.Error) -> EngineError:
    """The error to raise for DuckDB's. Only a fault in the values or in a user's SQL quotes the engine's sentence."""
    cause = plain_cause(error)
    named = _FILE.search(cause)
    file = named and (named[1] or named[2])
    subject = file or "a file"

    def of_machine(message: str, *, code: str) -> EngineError:
        return EngineError(step, cause, of_data=False, message=message, code=code, file=file)

    if isinstance(error, duckdb.OutOfMemoryException) and "max_temp_directory_size" in cause:
        return of_machine("the disk has no room for the work that spills. Give another --temp-dir.", code="disk_full")
    if isinstance(error, duckdb.OutOfMemoryException) or re.match("(std::)?bad_alloc|Allocation failure", cause):
        return of_machine(out_of_memory(), code="out_of_memory")
    if isinstance(error, (*_OF_THE_MACHINE, duckdb.TransactionException)) or type(error) is duckdb.Error:
        if "No space left on device" in cause or "quota exceeded" in cause:
            reason = "the disk quota is used up" if "quota exceeded" in cause else "the disk is full"
            return of_machine(f"cannot write {subject}: {reason}. Free some space.", code="disk_full")
        if "File too large" in cause:
            message = f"cannot write {subject}: it passes the limit on a file's size. Raise it with `ulimit -f`."
            return of_machine(message, code="file_size_limit")
        if "Too many open files" in cause:
            return of_machine("too many files are open. Raise the limit with `ulimit -n`.", code="open_files_limit")
        if "Permission denied" in cause or "Read-only file system" in cause:
            message = f"access to {subject} is denied. Check the permissions of it and its folder."
            return of_machine(message, code="permission_denied")
        if "No such file" in cause or "No files found" in cause:
            return of_machine(f"{subject} is missing. Was it moved while the command ran?", code="missing_file")
        if "Could not set lock" in cause:
            return of_machine(f"{subject} is in use. Close the program that has it open.", code="file_in_use")
        if "Resource temporarily unavailable" in cause:
            return of_machine("no thread can be started. Lower --threads, or raise `ulimit -u`.", code="thread_limit")
    of_data = not isinstance(error, _OF_THE_MACHINE)
    is_about_a_file = file or not of_data or type(error) is duckdb.Error  # and does not just quote a value
    if is_about_a_file and _DAMAGED.search(cause.splitlines()[0].replace(subject, "")):
        message = f"{subject} is damaged or cut short. Get it again or, if a build wrote it, build with --force."
        return EngineError(step, cause, of_data=of_data, message=message, code="damaged_file", file=file)
    if isinstance(error, duckdb.IOException):
        reason = cause.splitlines()[0].rpartition(": ")[2].rstrip(".")
        return of_machine(f"cannot read or write {subject}: {reason}.", code="file_error")
    if not of_data:
        return of_machine("DuckDB stopped on a fault of its own. Please report this.", code="engine_failed")
    return EngineError(step, cause, of_data=True)


def plain_cause(error: duckdb.Error) -> str:
    """DuckDB's message without its kind, its excerpt of the SQL, or the JSON in which it wraps an inner error."""
    text = _KIND.sub("", str(error))
    if (start := text.find('{"exception_type"')) >= 0:
        with suppress(ValueError, KeyError):
            text = json.JSONDecoder().raw_decode(text, start)[0]["exception_message"]
    return text.split("\n\nLINE ")[0].strip() or "no cause is known"
