"""Let Ctrl-C stop work that runs outside Python."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

_Result = TypeVar("_Result")


def wait_for(running: Future[_Result], interrupt: Callable[[], object]) -> _Result:
    """The result of work in another thread. On Ctrl-C, `interrupt` is called until that work has ended.

    The waiting thread must not make the call itself: in DuckDB it would not see the signal, and with Spark the signal
    would break the connection over which the job is cancelled.
    """
    try:
        while not running.done():
            wait([running], timeout=0.2)  # a signal that reached another thread is handled between waits
    finally:
        while not running.done():
            interrupt()
            wait([running], timeout=0.05)
    return running.result()
