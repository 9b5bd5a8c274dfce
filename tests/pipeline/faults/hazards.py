"""What a `Process` prepares before it runs its command."""

import os
import resource
import signal
import sys
from pathlib import Path

from pipeline.faults.harness import cap

from biotope.engine.duckdb import DuckDB
from biotope.pipeline import publish

_CHANGES = {"os.mkdir", "os.rename", "os.link", "os.remove", "os.rmdir"}


def at_each_moment(act):
    """Call `act` before each change to a folder, each file that Python writes, and each that the engine writes."""
    copy = DuckDB.copy

    def copying(*arguments):
        act("copy")
        return copy(*arguments)

    def audit(event, arguments):
        if event in _CHANGES or (event == "open" and arguments[1] == "w" and "__pycache__" not in str(arguments[0])):
            act(event)

    DuckDB.copy = copying
    sys.addaudithook(audit)


def killed_at(moment, can_exchange):
    """Moments count from 0. Each one that is passed prints its kind on a line that begins with `@`."""
    passed = []

    def act(event):
        if len(passed) == moment:
            os.kill(os.getpid(), signal.SIGKILL)
        passed.append(event)
        os.write(2, f"@{event}\n".encode())

    if not can_exchange:
        publish.exchange = lambda *_: False
    at_each_moment(act)


def announcing(step, pipe):
    """Write to a named pipe when the step begins."""
    run = DuckDB.run

    def running(self, name, statement):
        if name == step:
            Path(pipe).write_text(name)
        return run(self, name, statement)

    DuckDB.run = running


def capped():
    """2 GB of memory and 20 CPU seconds."""
    cap(resource.RLIMIT_DATA, 2 << 30)
    cap(resource.RLIMIT_CPU, 20)
