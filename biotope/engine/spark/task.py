"""What runs on a worker. Spark sends this module there, so it imports nothing of biotope's."""

from __future__ import annotations

import json
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path
from typing import Any

Excerpt = tuple[
    str, int, int, str
]  # a file, the start and the end of a range of its bytes, and the path for their copy

_CONFIG = {"threads": 1, "autoinstall_known_extensions": False, "autoload_known_extensions": False}
_LEAST_MEMORY = 512 << 20
_BLOCK = 1 << 20


def run_task(job: str, number: int) -> str:
    """Run the task that `<job>/<number>.json` describes. The answer is JSON: `rows`, or a `fault` and its `cause`."""
    try:
        task = json.loads(Path(job, f"{number}.json").read_text())
    except OSError as error:
        return json.dumps({"fault": "folder", "cause": str(error)})
    try:
        duckdb = _import_duckdb(task["duckdb_version"], task["duckdb_copy"])
    except ImportError as error:
        return json.dumps({"fault": "import", "cause": str(error)})
    try:
        return json.dumps({"rows": _write(duckdb, task)})
    except duckdb.Error as error:
        return json.dumps({"fault": type(error).__name__, "cause": str(error)})
    except OSError as error:
        return json.dumps({"fault": "IOException", "cause": str(error)})


def _import_duckdb(version: str, copy: str) -> Any:
    """The worker's own DuckDB if it is the driver's version, and otherwise the copy that the driver has shared."""
    installed = None
    with suppress(metadata.PackageNotFoundError):
        installed = metadata.version("duckdb")
    if installed != version:
        if not Path(copy).exists():
            raise ImportError(f"DuckDB {version} is not installed")
        sys.path.insert(0, copy)
    import duckdb

    return duckdb


def _write(duckdb: Any, task: dict[str, Any]) -> int:
    """Write the query's rows. The file gets its name once it is whole, since Spark may run a task twice."""
    target = Path(task["target"])
    local_disk = os.environ.get("SPARK_LOCAL_DIRS", "").split(",")[0] or None
    with (
        tempfile.TemporaryDirectory(dir=local_disk) as spill,
        tempfile.TemporaryDirectory(dir=target.parent) as attempt,
        duckdb.connect(config=_CONFIG | task["config"] | {"temp_directory": spill}) as connection,
        excerpted(task["excerpt"]),
    ):
        (memory,) = connection.execute("SELECT parse_formatted_bytes(current_setting('memory_limit'))").fetchone()
        share = max(memory // min(task["at_once"], os.cpu_count() or 1), _LEAST_MEMORY)
        connection.execute(f"SET memory_limit = '{share}B'; SET TimeZone = 'UTC'; SET enable_progress_bar = false")
        unfinished = Path(attempt, "rows")
        (rows,) = connection.execute(f"COPY ({task['sql']}) TO ? ({task['options']})", [str(unfinished)]).fetchone()
        unfinished.replace(target)
    return int(rows)


@contextmanager
def excerpted(excerpt: Excerpt | None) -> Iterator[None]:
    """Hold a range of a file's bytes as a file of its own."""
    if not excerpt:
        yield
        return
    file, start, end, copy = excerpt
    with Path(file).open("rb") as source, tempfile.NamedTemporaryFile(dir=Path(copy).parent, delete=False) as target:
        source.seek(start)
        for position in range(start, end, _BLOCK):
            target.write(source.read(min(_BLOCK, end - position)))
    Path(target.name).replace(copy)
    try:
        yield
    finally:
        Path(copy).unlink(missing_ok=True)
