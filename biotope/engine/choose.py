"""Start the engine that the user asked for."""

from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path

from biotope.core.errors import BiotopeError, UsageError, nearest
from biotope.engine.base import Engine, Settings

ENGINES = ("duckdb", "spark")


def check_engine(name: str) -> None:
    if name not in ENGINES:
        raise UsageError(
            f"unknown engine '{name}'. {nearest(name, ENGINES)}",
            code="unknown_engine",
            engine=name,
            known=list(ENGINES),
        )
    if name == "spark" and not find_spec("pyspark"):
        raise BiotopeError(
            "--engine spark needs pyspark. Install biotope with its extra `spark`, or use --engine duckdb.",
            code="missing_package",
            extra="spark",
        )


def open_engine(scratch: Path, settings: Settings, name: str = "duckdb", spark_master: str | None = None) -> Engine:
    check_engine(name)
    if name == "spark":
        from biotope.engine.spark.engine import Spark

        return Spark(scratch, settings, spark_master)
    from biotope.engine.duckdb import DuckDB

    return DuckDB(scratch, settings)
