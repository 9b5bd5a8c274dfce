"""Time a loader against a plain import, whole process against whole process."""

from __future__ import annotations

import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

TARGET = 4


def timed(folder: Path, *arguments: str) -> tuple[float, float]:
    """The wall and CPU seconds of one Python process."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run([sys.executable, *arguments], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare(times: dict[str, list[tuple[float, float]]]) -> None:
    """Print the medians of the plain import and the loader, and exit 1 if their ratio misses the target."""
    medians = {name: [statistics.median(kind) for kind in zip(*runs, strict=True)] for name, runs in times.items()}
    for name, (wall, cpu) in medians.items():
        print(f"{name:<13} {wall:6.2f} s wall {cpu:6.2f} s CPU")
    wall, cpu = (ours / plain for plain, ours in zip(*medians.values(), strict=True))
    print(f"{'ratio':<13} {wall:6.2f}   wall {cpu:6.2f}   CPU (of medians; at most {TARGET})")
    sys.exit(wall > TARGET)
