"""Let the engine stream the lines of a file, however it is packed, encoded and ends its lines."""

from __future__ import annotations

import shutil
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from biotope.engine.base import Engine, EngineError
from biotope.engine.scans import LineScan
from biotope.formats.file import CHUNK, DataFile
from biotope.sql.relation import Relation


def scan_lines(engine: Engine, name: str, file: DataFile, scan: LineScan, *, last_mark: str = "") -> Relation:
    """Run a `LineScan` on the file or, where the engine cannot read that as it is, on a copy.

    The copy may end at the first line that begins with `last_mark`.
    """
    copy = engine.scratch / f"{name}.lines.txt"
    plain = file.as_utf8(engine.scratch / f"{name}.utf8.txt")
    has_returns = has_long_lines = False
    for chunk in plain.chunks():
        has_returns |= b"\r" in chunk
        has_long_lines |= len(chunk) > CHUNK and b"\n" not in chunk  # DuckDB may lose one that outgrows its buffer
    if not has_long_lines:
        try:
            return engine.scan(name, replace(scan, file=_with_line_feeds(plain, copy) if has_returns else plain.path))
        except EngineError as error:
            if not error.of_data:  # else the text is not UTF-8, and Python says in which line
                raise
    return engine.scan(name, write_lines(plain.lines(), replace(scan, file=copy), last_mark))


def write_lines(lines: Iterable[str], scan: LineScan, last_mark: str = "") -> LineScan:
    """Write lines to the scan's file, up to the first that begins with `last_mark`, and fit the scan to the longest."""
    longest = 0
    with scan.file.open("wb") as file:
        for line in lines:
            longest = max(longest, file.write(line.rstrip("\r\n").encode(errors="replace") + b"\n"))
            if last_mark and line.startswith(last_mark):
                break
    return replace(scan, longest_row=longest + 1)


def _with_line_feeds(file: DataFile, copy: Path) -> Path:
    """Copy a file without its carriage returns, whose lines DuckDB miscounts where two of its buffers meet."""
    with file.path.open(encoding="latin-1") as source, copy.open("w", encoding="latin-1", newline="") as target:
        shutil.copyfileobj(source, target)  # Latin-1 leaves every other byte as it is
    return copy
