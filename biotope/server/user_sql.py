"""Run a user's SQL in a process of its own, which can be held to a time and an amount of memory.

DuckDB's own limits are not enough: one call of a function can neither be interrupted nor kept from allocating.
"""

from __future__ import annotations

import json
import os
import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from biotope.core.errors import BiotopeError
from biotope.core.limits import address_space_limit, fit_address_space

MOST_SECONDS, MOST_BYTES = 30, 1_200_000_000
MOST_SHOWN, MOST_DOWNLOADED, _LONGEST_CELL = 1_000, 1_000_000, 2_000
_WITHOUT_LIMITS = "Narrow it, or run it with `biotope query`, which has no such limit."
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Rows:
    columns: list[str]
    rows: list[list[str | None]]  # the first MOST_SHOWN, as text
    more: bool


def first_rows(build_dir: Path, sql: str, parameters: Mapping[str, object]) -> Rows:
    return Rows(**json.loads(_run(build_dir, sql, parameters, None)))


def write_rows(build_dir: Path, sql: str, parameters: Mapping[str, object], path: Path) -> None:
    """Write the result as CSV for a spreadsheet. One of more than MOST_DOWNLOADED rows is refused, never cut."""
    _run(build_dir, sql, parameters, path)


def _run(build_dir: Path, sql: str, parameters: Mapping[str, object], path: Path | None) -> str:
    job = json.dumps([str(build_dir), sql, parameters, path and str(path)]).encode()
    with _ONE_AT_A_TIME, tempfile.TemporaryDirectory(prefix="biotope-query-") as spill:
        command, environment = [sys.executable, "-P", "-m", __name__], os.environ | {"TMPDIR": spill}
        try:
            done = subprocess.run(command, input=job, capture_output=True, timeout=MOST_SECONDS, env=environment)
        except subprocess.TimeoutExpired:
            message = f"the query was stopped after {MOST_SECONDS} seconds. {_WITHOUT_LIMITS}"
            raise BiotopeError(message, code="query_timed_out", seconds=MOST_SECONDS) from None
    if done.returncode == 0:
        return done.stdout.decode()
    if done.returncode > 0 and not done.stdout and b"MemoryError" not in done.stderr:
        raise RuntimeError(f"the query's process failed:\n{done.stderr.decode(errors='replace')}")
    findings = pickle.loads(done.stdout) if done.returncode > 0 and done.stdout else []
    if not findings or findings[0].code == "out_of_memory":  # without memory, it may have died without a word
        message = f"the query needs more than {MOST_BYTES / 1e9} GB of memory. {_WITHOUT_LIMITS}"
        raise BiotopeError(message, code="out_of_memory", limit_bytes=MOST_BYTES)
    raise BiotopeError(findings)


def _work(build_dir: str, sql: str, parameters: Mapping[str, object], path: str | None) -> object:
    from biotope.graph.graph import Graph, reader_of

    with reader_of(Graph(build_dir)).query(sql, parameters) as query:
        if path is None:
            rows = query.first(MOST_SHOWN + 1)
            cut = [[_shortened(cell) for cell in row] for row in rows[:MOST_SHOWN]]
            return {"columns": query.columns, "rows": cut, "more": len(rows) > MOST_SHOWN}
        with Path(path).open("w", encoding="utf-8", newline="") as file:
            count = -1  # the header is no row
            for records in query.csv(for_spreadsheets=True):
                if (count := count + len(records)) > MOST_DOWNLOADED:
                    message = f"the result has more than {MOST_DOWNLOADED:,} rows. {_WITHOUT_LIMITS}"
                    raise BiotopeError(message, code="too_many_rows", limit=MOST_DOWNLOADED)
                file.write("\n".join(records) + "\n")
        return None


def _shortened(cell: str | None) -> str | None:
    return cell[:_LONGEST_CELL] + "…" if cell and len(cell) > _LONGEST_CELL else cell


def _main() -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (min(MOST_BYTES, address_space_limit() or MOST_BYTES),) * 2)
    try:
        fit_address_space()
        json.dump(_work(*json.load(sys.stdin)), sys.stdout)
    except BiotopeError as error:
        pickle.dump(error.findings, sys.stdout.buffer)
        sys.exit(1)


if __name__ == "__main__":
    _main()
