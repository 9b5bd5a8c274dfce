"""Live within `ulimit -v`, which batch schedulers set. It counts reserved addresses, not only memory in use."""

from __future__ import annotations

import ctypes
import os
import sys
from pathlib import Path

from biotope.core.errors import BiotopeError

LEAST_ADDRESS_SPACE = 500_000 * 1024  # with less, libraries abort as they load or start their threads
_M_ARENA_MAX = -8  # for glibc's mallopt


def address_space_limit() -> int | None:
    """The limit in bytes, if there is one."""
    if sys.platform != "linux":
        return None
    import resource

    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    return None if limit == resource.RLIM_INFINITY else limit


def free_address_space() -> int | None:
    """How many more bytes this process may reserve, if there is a limit."""
    limit = address_space_limit()
    return limit and limit - int(Path("/proc/self/statm").read_text().split()[0]) * os.sysconf("SC_PAGE_SIZE")


def fit_address_space() -> None:
    """Refuse a limit that is too low. Under another, keep libraries from reserving room for each core and thread."""
    if not (limit := address_space_limit()):
        return
    if limit < LEAST_ADDRESS_SPACE:
        raise BiotopeError(
            f"`ulimit -v` allows {limit // 1024:,} kB of memory, and biotope needs {LEAST_ADDRESS_SPACE // 1024:,}."
            " Raise the limit, or ask the scheduler for more memory.",
            code="out_of_memory",
            limit_bytes=limit,
        )
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, 1)


def out_of_memory() -> str:
    """The message for a lack of memory."""
    if limit := address_space_limit():
        return f"out of memory, under a `ulimit -v` of {limit // 1024:,} kB. Raise that limit, or lower --threads."
    return "out of memory. Lower --threads, or set --memory-limit to what the machine has free."
