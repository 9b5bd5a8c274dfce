"""`biotope.diff`: what changed between two builds."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path

from biotope.core.errors import BiotopeError
from biotope.engine.base import Settings
from biotope.engine.duckdb import DuckDB
from biotope.graph.diff.compare import compare
from biotope.graph.graph import PREVIOUS, Graph
from biotope.graph.locate import find_stored_graph
from biotope.graph.provenance import Json
from biotope.graph.reader import GraphReader
from biotope.graph.store import Store

PathLike = str | os.PathLike[str]


def diff(
    old: PathLike | None = None,
    new: PathLike | None = None,
    *,
    out: PathLike | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
    temp_dir: PathLike | None = None,
) -> Json:
    """Compare two build folders. The result is what `biotope diff --json` prints.

    `new` is by default the project's build, and `old` the last graph that differed from `new`. With `out`, every change
    is also written to CSV files in that folder.
    """
    new = Path(new) if new else Graph().build_dir
    if not old and not (new / PREVIOUS).is_dir():
        message = f"{new} is a first build. Name the build folder to compare it with."
        raise BiotopeError(message, code="no_graph", build_dir=str(new / PREVIOUS))
    readers = [GraphReader(find_stored_graph(Path(path))) for path in (old or new / PREVIOUS, new)]
    settings = Settings(threads, memory_limit, Path(temp_dir).resolve() if temp_dir else None)
    with DuckDB(Path(tempfile.gettempdir()), settings) as engine, readers[0].unchanged(), readers[1].unchanged():
        was, now = (Store(engine, r.folder, r.catalog, side) for r, side in zip(readers, ("old", "new"), strict=True))
        return compare(was, now, Path(out) if out else None)
