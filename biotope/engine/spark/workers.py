"""Run a job: one task for each partition, which writes that partition's rows to a Parquet file."""

from __future__ import annotations

import json
import re
import shutil
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from importlib import metadata
from pathlib import Path
from typing import Any

import duckdb
from py4j.protocol import Py4JError
from pyspark import cloudpickle
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from pyspark.sql.types import StringType

from biotope.engine.base import EngineError
from biotope.engine.duckdb import DuckDB
from biotope.engine.failures import failure
from biotope.engine.interrupt import wait_for
from biotope.engine.spark import task
from biotope.engine.spark.partitions import ParquetFile, Partition, Sizes

_PYTHON = "Python {}.{}".format(*sys.version_info)
_NO_PYTHON = re.compile(r"PYTHON_VERSION_MISMATCH|Cannot run program|Error from python worker")


class Workers:
    """Spark's workers. `local` is the driver's DuckDB, which takes the jobs that are too small to send."""

    def __init__(self, session: SparkSession, local: DuckDB, sizes: Sizes, folder: Path) -> None:
        self.session, self.local, self.sizes = session, local, sizes
        self._duckdb_copy = folder / "python"

    @cached_property
    def _function(self) -> str:
        """The name of the task in Spark's SQL. It is a plain Python UDF, which needs no Arrow on the workers."""
        if type(self.session).__module__.startswith("pyspark.sql.connect"):
            from pyspark.sql.connect.functions import udf
        else:
            from pyspark.sql.functions import udf
        cloudpickle.register_pickle_by_value(task)
        self.session.udf.register("biotope_task", udf(task.run_task, StringType(), useArrow=False))
        return "biotope_task"

    def write(self, step: str, partitions: Sequence[Partition], folder: Path, options: str) -> list[ParquetFile]:
        """The files are named in the order of the partitions. Empty ones are removed, unless there is no other."""
        folder.mkdir(parents=True, exist_ok=True)
        targets = {folder / f"part-{number:06}.parquet": each for number, each in enumerate(partitions)}
        if self.sizes.is_for_driver(sum(each.size for each in partitions)):
            counts = [self._write_here(step, each, target, options) for target, each in targets.items()]
        else:
            counts = self._write_on_workers(step, targets, folder, options)
        files = [ParquetFile(target, rows) for target, rows in zip(targets, counts, strict=True)]
        kept = [file for file in files if file.rows] or files[:1]
        for file in set(files) - set(kept):
            file.path.unlink()
        return kept

    def _write_here(self, step: str, partition: Partition, target: Path, options: str) -> int:
        with task.excerpted(partition.excerpt):
            return self.local.copy(step, partition.sql, target, options)

    def _write_on_workers(self, step: str, targets: Mapping[Path, Partition], folder: Path, options: str) -> list[int]:
        job, settings = folder / "tasks", self.local.settings
        job.mkdir()
        shared = {
            "duckdb_version": metadata.version("duckdb"),
            "duckdb_copy": str(self._duckdb_copy),
            "config": {"memory_limit": settings.memory_limit} if settings.memory_limit else {},
            "at_once": min(len(targets), settings.threads or len(targets)),
            "options": options,
        }
        for number, (target, partition) in enumerate(targets.items()):
            own = {"sql": partition.sql, "excerpt": partition.excerpt, "target": str(target)}
            (job / f"{number}.json").write_text(json.dumps(shared | own))
        answers = self._run(step, job, len(targets))
        if any(answer.get("fault") == "import" for answer in answers) and not self._duckdb_copy.exists():
            self._share_duckdb()
            answers = self._run(step, job, len(targets))
        shutil.rmtree(job, ignore_errors=True)
        for answer in answers:
            if "fault" in answer:
                raise _task_failure(step, answer["fault"], answer["cause"], folder)
        return [answer["rows"] for answer in answers]

    def _run(self, step: str, job: Path, count: int) -> list[dict[str, Any]]:
        """Spark hands out the tasks, and runs those of a lost worker again."""
        try:
            query = f"SELECT id, {self._function}(:job, id) FROM range(0, {count}, 1, {count})"
            with ThreadPoolExecutor(1) as runner:
                running = runner.submit(self.session.sql(query, args={"job": str(job)}).collect)
                answers = wait_for(running, self.session.interruptAll)
        except (PySparkException, Py4JError, ConnectionError) as error:
            raise _spark_failure(step, str(error)) from error
        return [json.loads(answer) for _, answer in sorted(answers)]

    def _share_duckdb(self) -> None:
        """Copy the driver's DuckDB package to where the workers can import it."""
        for file in metadata.files("duckdb") or ():
            if file.suffix != ".pyc" and ".." not in file.parts:
                (self._duckdb_copy / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(file.locate(), self._duckdb_copy / file)


def _task_failure(step: str, fault: str, cause: str, folder: Path) -> EngineError:
    if fault == "folder":
        message = (
            f"a Spark worker cannot use {folder}. All machines must be able to write to that folder, at that path."
        )
        return EngineError(step, cause, of_data=False, message=message, code="folder_not_shared", folder=str(folder))
    if fault == "import":
        wanted = f"duckdb=={metadata.version('duckdb')}"
        message = (
            f"a Spark worker cannot load this machine's DuckDB ({cause}). Install {wanted} in the workers' Python."
        )
        return EngineError(step, cause, of_data=False, message=message, code="missing_package", package=wanted)
    return failure(step, getattr(duckdb, fault, duckdb.Error)(cause))


def _spark_failure(step: str, cause: str) -> EngineError:
    """Spark wraps the cause in the errors of the task, the stage and the job."""
    if _NO_PYTHON.search(cause):
        message = (
            f"Spark's workers need {_PYTHON}, as this machine has. Install it there, and name it in PYSPARK_PYTHON:"
            " here or, with Spark Connect, on the server."
        )
        return EngineError(step, cause, of_data=False, message=message, code="worker_python", python=_PYTHON)
    innermost = re.findall(r"(?m)^(?:Caused by)?: (.*)", cause)[-1:] or cause.strip().splitlines()[:1]
    return EngineError(
        step, cause, of_data=False, message=f"Spark failed: {''.join(innermost)[:600]}", code="spark_failed"
    )
