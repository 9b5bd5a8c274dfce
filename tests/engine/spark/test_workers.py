"""Workers whose Python lacks what a task needs."""

import venv

import pytest

from biotope.engine.base import EngineError

pytestmark = [
    pytest.mark.spark,
    pytest.mark.xdist_group("spark"),
    pytest.mark.parametrize("sizes", ["on_workers"], indirect=True),
]


@pytest.fixture
def run_with(engines, monkeypatch):
    """Run a query on workers that start the given Python."""
    spark = engines[1]
    if "connect" in type(spark.session).__module__:
        pytest.skip("a Spark Connect server chooses the workers' Python")

    def run(python):
        monkeypatch.setattr(spark.session.sparkContext, "pythonExec", str(python))
        return spark.row("distance", "SELECT levenshtein('TP53', 'TP63')")

    return run


def test_a_python_without_packages_loads_the_driver_s_duckdb(run_with, engines, tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)
    assert run_with(tmp_path / "bare/bin/python") == (1,)
    assert list(engines[1].scratch.rglob("python/duckdb/__init__.py"))


def test_a_missing_python_is_named(run_with, tmp_path):
    with pytest.raises(EngineError, match=r"workers need Python 3\.\d+.*PYSPARK_PYTHON"):
        run_with(tmp_path / "absent")
