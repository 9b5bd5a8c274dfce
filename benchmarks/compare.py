"""Build a project in turn with biotope and with each peer; check the counts; print times, memory and ratios.

    python benchmarks/compare.py PROJECT --peer 'floor=python floor.py plain . build' --flags='--memory-limit 1GB'

Every run starts without PROJECT/build. A peer is a shell command, run in the project. Its counts are read from the
last line of its output if that is JSON, and else from the CSV files in build/biocypher-out. The right counts are
those in PROJECT/expected/counts.json or, without that file, ours.
"""

from __future__ import annotations

import argparse
import json
import shlex
import shutil
import statistics
import sys
from pathlib import Path

import duckdb
from timing import BIOTOPE, Run, print_medians, timed

Counts = dict[str, int]


def by_label(metrics: dict[str, Counts]) -> Counts:
    return metrics["nodes"] | metrics["edges"]


def counts_of(run: Run, output: Path) -> Counts:
    last = run.output.strip().rpartition("\n")[2]
    if last.startswith('{"nodes"'):
        return by_label(json.loads(last))
    rows = "SELECT count(*) FROM read_csv(?, header = true, all_varchar = true)"
    return {
        path.stem.lower().replace(" ", "_"): duckdb.execute(rows, [str(path)]).fetchall()[0][0]
        for path in sorted(output.glob("*.csv"))
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("project", type=Path)
    parser.add_argument("--peer", action="append", default=[], metavar="NAME=COMMAND", help="repeatable")
    parser.add_argument("--flags", default="", help="further flags for `biotope build`")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--explain", metavar="ID", help="also time a build with nothing changed, `view` and `explain`")
    options = parser.parse_args()

    project, output = options.project, options.project / "build" / "biocypher-out"
    build = [*BIOTOPE, "build", *shlex.split(options.flags)]
    commands = {name: ["sh", "-c", line] for name, _, line in (peer.partition("=") for peer in options.peer)}
    runs: dict[str, list[Run]] = {name: [] for name in ("biotope", *commands)}
    counts: dict[str, Counts] = {}
    for _ in range(options.repeats):
        for name, command in (*commands.items(), ("biotope", build)):
            shutil.rmtree(project / "build", ignore_errors=True)
            runs[name].append(timed(command, project))
            if name not in counts and name != "biotope":
                counts[name] = counts_of(runs[name][-1], output)
        counts["biotope"] = by_label(json.loads((output / "build_metrics.json").read_text()))
    print_medians(runs)

    if options.explain:
        later = {"--help": [*BIOTOPE, "--help"], "nothing changed": build}
        later |= {"view": [*BIOTOPE, "view"], "explain": [*BIOTOPE, "explain", options.explain]}
        for name, command in later.items():
            print(f"{name}: {statistics.median(timed(command, project).seconds for _ in range(options.repeats)):.2f} s")

    expected = project / "expected" / "counts.json"
    right = by_label(json.loads(expected.read_text())) if expected.is_file() else counts["biotope"]
    for name, found in counts.items():
        print(f"{name}: the counts are " + ("right" if found == right else f"wrong: {found}, not {right}"))
    return int(counts["biotope"] != right)


if __name__ == "__main__":
    sys.exit(main())
