"""Start the engine that the user asked for."""

from __future__ import annotations

from pathlib import Path

from biotope.engine.base import Engine, Settings
from biotope.errors import UsageError, nearest

ENGINES = ("duckdb",)


def check_engine(name: str) -> None:
    if name not in ENGINES:
        raise UsageError(f"unknown engine '{name}'. {nearest(name, ENGINES)}")


def open_engine(scratch: Path, settings: Settings, name: str = "duckdb", spark_master: str | None = None) -> Engine:
    from biotope.engine.duckdb import DuckDB

    check_engine(name)
    return DuckDB(scratch, settings)
