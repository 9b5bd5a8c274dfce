"""Time `diff` and expectations beside the build that they belong to.

    python benchmarks/releases.py FOLDER --rows 10000000

The project is the workload `keys` of `make_workload.py`. Its second release lacks one row in a hundred of every file.
"""

from __future__ import annotations

import argparse
import json
import shutil
import sys
from pathlib import Path

from timing import BIOTOPE, Run, print_medians, timed

LIMIT = ("--memory-limit", "1GB")


def drop_rows(path: Path) -> None:
    shorter = path.with_suffix(".part")
    with path.open("rb") as lines, shorter.open("wb") as file:
        file.writelines(line for number, line in enumerate(lines, 1) if number % 100)
    shorter.replace(path)


def ten_expectations(build_dir: Path) -> str:
    """Limits on the count of each label, and on that of each source of the largest."""
    catalog = json.loads((build_dir / "graph/graph.json").read_text())
    entries = [{part: kind["label"]} for part in ("nodes", "edges") for kind in catalog[part]]
    label = max(catalog["nodes"], key=lambda kind: kind["count"])["label"]
    entries += [{"nodes": label, "source": slot["source"]} for slot in catalog["claims"] if slot["label"] == label]
    return json.dumps([entry | {"min": 1, "max_drop": "50%"} for entry in (entries * 10)[:10]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="a new folder")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--workload", choices=["plain", "keys"], default="keys")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    root = arguments.folder.resolve()
    maker = Path(__file__).resolve().with_name("make_workload.py")
    timed([sys.executable, maker, arguments.workload, root, "--rows", str(arguments.rows)], Path.cwd())
    timed([*BIOTOPE, "build", "--out", "first", *LIMIT], root)
    for path in filter(Path.is_file, list((root / "data").rglob("*"))):
        drop_rows(path)

    expectations = root / "schemas/expect.yaml"
    expectations.parent.mkdir(exist_ok=True)
    runs: dict[str, list[Run]] = {"build": [], "gated build": [], "diff": []}
    for _ in range(arguments.runs):
        for name, flags in (("build", []), ("gated build", ["--baseline", "first"])):
            shutil.rmtree(root / "build", ignore_errors=True)
            expectations.write_text(ten_expectations(root / "first") if flags else "")
            runs[name].append(timed([*BIOTOPE, "build", *flags, *LIMIT], root))
        runs["diff"].append(timed([*BIOTOPE, "diff", "first", "build", *LIMIT], root))
    print(*runs["diff"][0].output.splitlines()[:2], sep="\n")
    print_medians(runs)


if __name__ == "__main__":
    main()
