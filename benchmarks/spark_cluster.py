"""Build a project on a standalone Spark with two workers on loopback, kill one halfway, and compare with DuckDB.

    python benchmarks/spark_cluster.py PROJECT

Halfway is by the steps of DuckDB's build, which runs first. The worker and its executor get SIGKILL while that
executor runs a task. The project's own build/ is left alone. Exits 1 if the graphs or the reports differ.
"""

from __future__ import annotations

import argparse
import filecmp
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pyspark

from biotope.pipeline.build import build

HOME = Path(pyspark.__file__).parent
LOOPBACK = "127.0.0.1"
COMPARED = ("biocypher-out", "reports")


@contextmanager
def daemon(kind: str, arguments: list[str], log: Path, ready: str) -> Iterator[subprocess.Popen[bytes]]:
    """A master or a worker, in a process group that it shares with its executors."""
    environment = os.environ | {
        "SPARK_HOME": str(HOME),
        "SPARK_LOCAL_IP": LOOPBACK,
        "SPARK_LOCAL_DIRS": str(log.parent),
        "SPARK_DAEMON_MEMORY": "256m",
        "SPARK_DAEMON_JAVA_OPTS": "-Dspark.master.rest.enabled=false -XX:TieredStopAtLevel=1",
    }
    main = f"org.apache.spark.deploy.{kind.lower()}.{kind}"
    command = [str(HOME / "bin/spark-class"), main, "--host", LOOPBACK, "--webui-port", "0", *arguments]
    with log.open("wb") as output:
        process = subprocess.Popen(command, env=environment, stdout=output, stderr=output, start_new_session=True)
    try:
        while ready not in log.read_text():
            if process.poll() is not None:
                sys.exit(f"The {kind.lower()} did not start:\n{log.read_text()}")
            time.sleep(0.2)
        yield process
    finally:
        kill(process)


def kill(process: subprocess.Popen[bytes]) -> None:
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as server:
        return int(server.getsockname()[1])


def tasks(worker: Path) -> tuple[int, int]:
    """How many tasks a worker's executor has begun and ended, by its log."""
    log = "".join(path.read_text(errors="replace") for path in worker.glob("*/*/stderr"))
    return len(re.findall("Running task", log)), len(re.findall("Finished task", log))


def differing(expected: Path, found: Path) -> list[str]:
    names = {
        path.relative_to(root) for root in (expected, found) for part in COMPARED for path in root.glob(f"{part}/*")
    }
    _, unequal, missing = filecmp.cmpfiles(expected, found, sorted(map(str, names)), shallow=False)
    return [*unequal, *missing]


def run(project: Path, work: Path, memory: str) -> bool:
    start = time.perf_counter()
    steps = [step.name for step in build(project, targets=["jsonl"], out=work / "duckdb").steps]
    print(f"DuckDB: {time.perf_counter() - start:.1f} s", flush=True)
    halfway, port = steps.index("store_conflicts") // 2, free_port()
    url, begun = f"spark://{LOOPBACK}:{port}", list[str]()
    with ExitStack() as cluster:
        cluster.enter_context(daemon("Master", ["--port", str(port)], work / "master.log", "I have been elected"))
        workers = [
            cluster.enter_context(
                daemon(
                    "Worker", ["-c", "1", "-m", memory, "-d", str(work / name), url], work / f"{name}.log", "registered"
                )
            )
            for name in ("victim", "survivor")
        ]

        def kill_halfway() -> None:
            while len(begun) < halfway or (counts := tasks(work / "victim"))[0] == counts[1]:
                time.sleep(0.05)
            kill(workers[0])
            print(f"Killed a worker in step {len(begun)}, {begun[-1]}, during its task {counts[0]}", flush=True)

        threading.Thread(target=kill_halfway, daemon=True).start()
        start = time.perf_counter()
        build(
            project, targets=["jsonl"], out=work / "spark", engine="spark", spark_master=url,
            memory_limit=f"{memory}iB", on_step=begun.append,
        )  # fmt: skip
        print(f"Spark: {time.perf_counter() - start:.1f} s; the other worker ran {tasks(work / 'survivor')[1]} tasks")
        was_killed = workers[0].returncode is not None
    unequal = differing(work / "duckdb", work / "spark")
    print(f"Differs from DuckDB's: {', '.join(unequal)}" if unequal else "The graph and the reports equal DuckDB's.")
    if not was_killed:
        print("No worker was killed: the first ran no task in the second half. Use a larger project.")
    return was_killed and not unequal


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("project", type=Path)
    parser.add_argument("--memory", default="1G", help="for each worker's executor, as 1G or 1500M")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="biotope-cluster-") as work:
        return 0 if run(arguments.project.resolve(), Path(work), arguments.memory) else 1


if __name__ == "__main__":
    sys.exit(main())
