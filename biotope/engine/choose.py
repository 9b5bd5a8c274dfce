"""Start the engine that the user asked for."""

from __future__ import annotations

from pathlib import Path

from biotope.engine.base import Engine, Settings
from biotope.errors import UsageError, nearest


def open_engine(scratch: Path, settings: Settings, name: str = "duckdb", spark_master: str | None = None) -> Engine:
    if name == "duckdb":
        from biotope.engine.duckdb import DuckDB

        return DuckDB(scratch, settings)
    raise UsageError(f"unknown engine '{name}'. {nearest(name, ['duckdb'])}")
