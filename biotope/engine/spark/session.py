"""Start Spark on this machine, or reach a cluster, without noise and without leaving a process behind."""

from __future__ import annotations

import logging
import os
import re
import shutil
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from py4j.java_gateway import JavaGateway
from py4j.protocol import Py4JError
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkException
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession

from biotope.core.errors import BiotopeError, UsageError
from biotope.engine.base import Settings

_LEAST_MEMORY = 512  # MiB; Spark refuses to start with less
_LOOPBACK = "127.0.0.1"
_LOGGERS = ("py4j", "SQLQueryContextLogger", "DataFrameQueryContextLogger")  # they repeat each error that is raised
_AT_START = {
    "spark.app.name": "biotope",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.catalogImplementation": "in-memory",
    "spark.sql.artifact.isolation.enabled": "false",
}
# A job is one call of a Python function for each task, whatever a cluster's own defaults are.
_OF_THE_SESSION = {
    "adaptive.enabled": "false",
    "codegen.wholeStage": "false",
    "codegen.factoryMode": "NO_CODEGEN",
}


@contextmanager
def open_session(master: str | None, settings: Settings, folder: Path, memory: int) -> Iterator[SparkSession]:
    """A session of our own, in the Spark that this process already has if there is one. `memory` is in MiB."""
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", module="pyspark")  # of pandas, which is not used
        for name in _LOGGERS:
            logger = logging.getLogger(name)
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        if master and master.startswith("sc://"):
            session = stack.enter_context(_connected(master))
        elif not master and (running := _running()):
            session = running.newSession()
        else:
            session = stack.enter_context(_started(master, _configuration(master, settings, folder, memory), folder))
        for key, value in _OF_THE_SESSION.items():
            session.conf.set(f"spark.sql.{key}", value)
        yield session


def _running() -> SparkSession | None:
    """`getActiveSession` would miss it in another thread, and after an interrupt."""
    try:
        return SparkSession.active()
    except PySparkException:
        return None


def _configuration(master: str | None, settings: Settings, folder: Path, memory: int) -> dict[str, str]:
    if master and not re.match(r"(local(-cluster)?(\[.*\])?|yarn|(spark|k8s)://.+)\Z", master):
        raise UsageError(
            "--spark-master takes local[N], spark://HOST:PORT, k8s://URL, yarn or sc://HOST:PORT.",
            code="invalid_option",
            option="--spark-master",
        )
    if settings.memory_limit and memory < _LEAST_MEMORY:
        raise UsageError(
            f"Spark needs a --memory-limit of {_LEAST_MEMORY}MiB or more.",
            code="invalid_option",
            option="--memory-limit",
        )
    master = master or f"local[{settings.threads or '*'}]"
    is_local = master.startswith("local")
    temporary = str(folder).replace("\\", "\\\\").replace('"', '\\"')
    options = f'-XX:+UseParallelGC -XX:-UsePerfData "-Djava.io.tmpdir={temporary}"'
    configuration = _AT_START | {
        "spark.master": master,
        "spark.sql.warehouse.dir": (folder / "warehouse").as_uri(),
        "spark.driver.defaultJavaOptions": options,
    }
    if is_local or urlsplit(master).hostname in (_LOOPBACK, "localhost"):
        configuration |= {"spark.driver.host": _LOOPBACK, "spark.driver.bindAddress": _LOOPBACK}
    if not is_local:
        configuration |= {"spark.executor.memory": f"{memory}m"} if settings.memory_limit else {}
        configuration |= {"spark.cores.max": str(settings.threads)} if settings.threads else {}
    return configuration


@contextmanager
def _started(master: str | None, configuration: dict[str, str], folder: Path) -> Iterator[SparkSession]:
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=str(Path(home, "bin")) if home else None):
        where = f"JAVA_HOME is {home}, which has none" if home else "none is on the PATH"
        raise BiotopeError(
            f"Spark needs Java 17 or later, and {where}. Install it, or use --engine duckdb.",
            code="missing_java",
            java_home=home,
        )
    if SparkContext._gateway:
        raise UsageError(
            "this process runs a Spark already. Name no master, and that one is used.", code="spark_already_running"
        )
    conf, log = SparkConf(loadDefaults=False).setAll(list(configuration.items())), folder / "spark.log"
    variables = {"PYSPARK_PYTHON": sys.executable, "LC_ALL": "C.UTF-8"}  # Java takes file names by the locale
    is_one_machine = "spark.driver.bindAddress" in configuration
    variables |= {"SPARK_LOCAL_IP": _LOOPBACK} if is_one_machine else {}
    python = sys.executable if is_one_machine else "python{}.{}".format(*sys.version_info)  # for the workers
    with ExitStack() as stack:
        try:
            with log.open("wb") as output, _environment(variables):
                gateway = launch_gateway(conf, {"stdout": output, "stderr": output})
            stack.callback(_end, gateway)
            with _own_interrupts(), _environment({"PYSPARK_PYTHON": os.environ.get("PYSPARK_PYTHON", python)}):
                context = SparkContext(conf=conf, gateway=gateway)
            session = SparkSession(context)
            stack.callback(_stop, session)
        except (PySparkException, Py4JError) as error:
            said = re.findall(r".*(?:ERROR|Error|Exception).*", log.read_text(errors="replace")) or [str(error)]
            place = f"reach {master}" if master else "start (it needs Java 17 or later)"
            raise BiotopeError(
                f"Spark did not {place}: {said[0].strip()}", code="spark_unreachable", master=master
            ) from error
        yield session


def _stop(session: SparkSession) -> None:
    with suppress(Py4JError, OSError):  # the JVM may have died
        session.stop()


def _end(gateway: JavaGateway) -> None:
    """pyspark would keep the JVM, with its memory and its settings, until Python ends."""
    SparkContext._gateway = SparkContext._jvm = SparkContext._active_spark_context = None
    gateway.close()
    with gateway.proc as process:
        process.kill()


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    before = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update({name: before[name] for name in variables if name in before})


@contextmanager
def _own_interrupts() -> Iterator[None]:
    """pyspark's handler of Ctrl-C talks to the JVM on the connection that it interrupted, and fails."""
    handler = signal.getsignal(signal.SIGINT)
    try:
        yield
    finally:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, handler)


@contextmanager
def _connected(url: str) -> Iterator[SparkSession]:
    """Messages give the server's address only, since the rest of the URL may hold a token."""
    address = url.partition(";")[0].rstrip("/")
    try:
        from pyspark.sql.connect.client import SparkConnectClient
        from pyspark.sql.connect.session import SparkSession as Remote

        with closing(SparkConnectClient(url, retry_policy={"max_retries": 2})) as probe:  # the default waits 10 minutes
            probe.get_configs("spark.sql.caseSensitive")
            probe.release_session()
        session = Remote(url)
    except ImportError as error:
        raise BiotopeError(
            "Spark Connect needs more packages. Install biotope with its extra `spark`.",
            code="missing_package",
            extra="spark",
        ) from error
    except (PySparkException, ValueError) as error:
        raise BiotopeError(
            f"no Spark Connect server answers at {address}. Check the URL, and that it runs.",
            code="spark_unreachable",
            master=address,
        ) from error
    try:
        yield session
    finally:
        session.stop()
