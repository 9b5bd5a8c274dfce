"""Time whole processes, and print medians beside each other."""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

BIOTOPE = (sys.executable, "-m", "biotope")


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    output: str


def timed(command: Sequence[str | Path], folder: Path) -> Run:
    """Run a command in a folder, and exit with its output if it fails. The peak is that of its largest process."""
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        output.seek(0)
        text = output.read()
    if process.returncode:
        sys.exit(f"{' '.join(map(str, command))} exited with {process.returncode}:\n{text[-2000:]}")
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return Run(seconds, usage.ru_utime + usage.ru_stime, peak, text)


def print_medians(runs: dict[str, list[Run]]) -> None:
    """The first entry is ours; each other row also gives our time as a multiple of its own."""
    medians = {name: statistics.median(run.seconds for run in each) for name, each in runs.items()}
    ours = next(iter(medians))
    print(f"{'':16}{'runs':>5}{'median s':>10}{'range s':>15}{'CPU s':>8}{'peak MB':>9}{f'{ours} / this':>17}")
    for name, each in runs.items():
        spread = f"{min(run.seconds for run in each):.2f}-{max(run.seconds for run in each):.2f}"
        cpu, peak = statistics.median(run.cpu_seconds for run in each), max(run.peak_mb for run in each)
        ratio = "" if name == ours else f"{medians[ours] / medians[name]:.3g}"
        print(f"{name:16}{len(each):5}{medians[name]:10.2f}{spread:>15}{cpu:8.2f}{peak:9.0f}{ratio:>17}")


def main(about: str | None, measure: Callable[[Path, int, int], dict[str, list[Run]]], rows: int) -> None:
    """Run a benchmark that takes --rows and --repeats in a temporary folder, and print its medians."""
    parser = argparse.ArgumentParser(description=about, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=rows)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print_medians(measure(Path(folder), options.rows, options.repeats))
