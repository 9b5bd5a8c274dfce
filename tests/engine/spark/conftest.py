import os

import pytest

from biotope.engine.base import Settings
from biotope.engine.choose import open_engine

MASTER = os.environ.get("BIOTOPE_SPARK_MASTER")  # an sc:// URL runs these tests through Spark Connect


@pytest.fixture(scope="package")
def shared_spark(tmp_path_factory):
    """The one JVM of these tests. Engines that are opened meanwhile find it, and use it."""
    pytest.importorskip("pyspark", reason="the extra `spark` is not installed")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1")  # no job is long enough to repay optimising it
        engine = open_engine(tmp_path_factory.mktemp("spark"), Settings(threads=2, memory_limit="2GB"), "spark", MASTER)
    with engine:
        yield engine


@pytest.fixture
def sizes(request, shared_spark, monkeypatch):
    """Cut even a few rows into partitions. The driver runs the tasks, unless a test asks for `on_workers`."""
    from biotope.engine.spark.engine import Spark
    from biotope.engine.spark.partitions import Sizes

    chosen = {"shuffled": {}, "broadcast": {"broadcast": 1000}, "on_workers": {"on_driver": 0, "most_tasks": 2}}
    sizes = {"task": 1, "broadcast": 0, "most_tasks": 3} | chosen[getattr(request, "param", "shuffled")]
    monkeypatch.setattr(Spark, "sizes", Sizes(**sizes))


@pytest.fixture
def engines(shared_spark, sizes, tmp_path):
    """DuckDB and Spark, in a folder whose name Spark could take for a pattern."""
    scratch = tmp_path / "é [a] {b} 100%"
    scratch.mkdir()
    with (
        open_engine(scratch, Settings(threads=1)) as duckdb,
        open_engine(scratch, Settings(), "spark", MASTER) as spark,
    ):
        yield duckdb, spark
