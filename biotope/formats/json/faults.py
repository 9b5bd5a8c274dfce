"""Say what is wrong with a JSON file that the engine refuses, and on which line."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager

from biotope.core.errors import BiotopeError
from biotope.engine.base import EngineError
from biotope.engine.scans import JSON_RECORD_BYTES, JsonScan
from biotope.formats.file import DataFile
from biotope.formats.typed import as_fault_of

MAX_DEPTH = 32

_LARGEST_CHECKED = 200 << 20  # bytes of a document that Python will parse to find a line


def is_json(text: str) -> bool:
    try:
        json.loads(text, parse_int=str)
    except (ValueError, RecursionError):
        return False
    return True


def invalid_json(file: DataFile, error: json.JSONDecodeError, first_line: int = 1) -> BiotopeError:
    """The error for a fault of syntax, in a text that begins on the file's `first_line`."""
    message = f"not valid JSON at column {error.colno}: {error.msg.removesuffix(' at')}."
    return file.error(message, first_line + error.lineno - 1, code="invalid_json", column=error.colno)


def too_deep(file: DataFile) -> BiotopeError:
    return file.error(f"nested deeper than the limit of {MAX_DEPTH} levels.", code="nested_too_deep", limit=MAX_DEPTH)


@contextmanager
def as_json_fault(file: DataFile, scan: JsonScan, *, check_syntax: bool) -> Iterator[None]:
    """Report an engine's failure on a scan as a fault of the file."""
    with as_fault_of(file, "JSON"):
        try:
            yield
        except EngineError as error:
            if "maximum_object_size" in error.cause:
                raise _too_large(file, scan) from error
            if check_syntax and error.of_data:
                _check_syntax(file, scan)
            raise


def _too_large(file: DataFile, scan: JsonScan) -> BiotopeError:
    limit = max(JSON_RECORD_BYTES, scan.longest_row)
    line = _first_line_over(file, limit) if scan.layout == "newline_delimited" else None
    message = (
        f"a record is larger than the limit of {limit >> 20:,} MB."
        " Split it into several records, or leave out its largest value."
    )
    return file.error(message, line, code="row_too_long", limit=limit)


def _first_line_over(file: DataFile, limit: int) -> int | None:
    with file.open_bytes() as stream:
        lines = enumerate(iter(lambda: stream.readline(limit), b""), 1)
        return next((number for number, line in lines if len(line) == limit), None)


def _check_syntax(file: DataFile, scan: JsonScan) -> None:
    """Raise at the first fault of syntax. The engine counts bytes and skips empty lines; Python knows the line."""
    by_line = scan.layout == "newline_delimited"
    if not by_line and file.path.stat().st_size > _LARGEST_CHECKED:
        return
    decoder, first_line, filled = json.JSONDecoder(parse_int=str), 1, re.compile(r"\S")
    with file.open_text() as stream:
        try:
            for text in stream if by_line else [stream.read()]:
                at = 0
                while start := filled.search(text, at):
                    _, at = decoder.raw_decode(text.rstrip() if by_line else text, start.start())
                first_line += 1
        except json.JSONDecodeError as error:
            raise invalid_json(file, error, first_line) from None
        except RecursionError:
            raise too_deep(file) from None
