"""What a `Process` prepares before it loads."""

import os
import signal

from biotope.engine.duckdb import DuckDB


def killed_after(step):
    run = DuckDB.run

    def run_and_die(self, name, statement):
        rows = run(self, name, statement)
        return os.kill(os.getpid(), signal.SIGKILL) if name == step else rows

    DuckDB.run = run_and_die
