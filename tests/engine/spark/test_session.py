"""Starting, stopping and interrupting Spark."""

import glob
import os
import signal
import socket
import subprocess
import sys
import threading
import time

import pytest

pytestmark = [pytest.mark.spark, pytest.mark.xdist_group("spark")]


@pytest.fixture
def genes(project):
    mapping = "entities: {gene: {record_set: genes, id: name, properties: {size: size}}}"
    project.source("genome", {"genes.csv": "name,size\nTP53,10\n"}, mapping)
    return project


@pytest.fixture
def pyspark():
    return pytest.importorskip("pyspark", reason="the extra `spark` is not installed")


def test_without_pyspark(genes, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark", None)
    monkeypatch.setenv("BIOTOPE_ENGINE", "spark")
    assert "extra `spark`" in genes.build(code=1).err


def test_without_java(genes, pyspark, monkeypatch, tmp_path):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    assert "needs Java 17" in genes.build("--engine", "spark", "--spark-master", "local[1]", code=1).err


def test_wrong_flags(genes, pyspark):
    spark = "--engine", "spark", "--spark-master"
    assert "spark://HOST:PORT" in genes.build(*spark, "somewhere:7077", code=2).err
    assert "512MiB" in genes.build(*spark, "local", "--memory-limit", "100MB", code=2).err


def test_a_connect_server_that_is_down(genes, pyspark):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"sc://127.0.0.1:{deaf.getsockname()[1]}"
        run = genes.build("--engine", "spark", "--spark-master", f"{address}/;token=hush", code=1)
    assert f"no Spark Connect server answers at {address}." in run.err
    assert "hush" not in run.text


@pytest.mark.parametrize("sizes", ["on_workers"], indirect=True)
def test_ctrl_c_stops_the_job(engines):
    spark = engines[1]
    endless = "SELECT max(sha256(CAST(n AS VARCHAR))) FROM range(1000000000000) AS t(n)"
    timer = threading.Timer(2, signal.pthread_kill, (threading.get_ident(), signal.SIGINT))
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            spark.rows("endless", endless)
    finally:
        timer.cancel()
    assert spark.row("next", "SELECT count(*) FROM range(3)") == (3,)


def test_a_build_is_quiet_and_leaves_nothing_behind(genes, pyspark, tmp_path):
    """In a process of its own, under the C locale, with a folder for spills whose name has a space and an accent."""
    spill = tmp_path / "spill é"
    command = [sys.executable, "-m", "biotope", "build", "--target", "jsonl", "--engine", "spark"]
    command += ["--threads", "1", "--memory-limit", "700MB", "--temp-dir", str(spill)]
    environment = os.environ | {
        "LC_ALL": "C",
        "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1",
        "BIOTOPE_SPARK_MASTER": "",
    }
    before = {path.name for path in genes.root.iterdir()}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE) as process:
        while not glob.glob(f"{spill}/*/*/blockmgr-*"):  # noqa: PTH207 - it skips folders that vanish meanwhile
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.05)
        assert process.stderr.read() == b""
    assert process.returncode == 0
    assert genes.nodes() == {"TP53": ("gene", {"size": 10})}
    assert {path.name for path in genes.root.iterdir()} - before == {"build"}
    assert not list(spill.iterdir())
    assert tmp_path.name.encode() not in subprocess.check_output(["ps", "-A", "-ww", "-o", "args"])  # the JVM has ended
