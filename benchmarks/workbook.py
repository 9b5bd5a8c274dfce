"""Time `add` and `build` of one large sheet, beside the same rows as CSV, and beside another biotope if one is given.

    python benchmarks/workbook.py [--rows 200000] [--runs 3] [--peer other/bin/biotope]

The sheet has three columns of text, which are shared strings as Excel saves them, two of numbers and one of dates.
Writing it needs `pip install xlsxwriter`.
"""

from __future__ import annotations

import argparse
import csv
import datetime
import json
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from timing import BIOTOPE, Run, print_medians, timed
from xlsxwriter import Workbook

HEADER = ("id", "symbol", "name", "position", "score", "seen")


def genes(count: int) -> Iterator[Sequence[object]]:
    yield HEADER
    for n in range(count):
        seen = datetime.date(2000, 1, 1) + datetime.timedelta(n * 7 % 9000)
        yield f"gene:{n}", f"SYM{n}", f"kinase receptor factor {n}", n * 37, (n % 997 + 1) / 1000, seen


def write_files(folder: Path, count: int) -> None:
    with Workbook(folder / "genes.xlsx", {"default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet("genes")
        for number, row in enumerate(genes(count)):
            sheet.write_row(number, 0, row)
    with (folder / "genes.csv").open("w", newline="") as table:
        csv.writer(table).writerows(genes(count))


def add_and_build(biotope: Sequence[str | Path], file: Path) -> Run:
    """Both commands in a new project, as one run."""
    with tempfile.TemporaryDirectory(dir=file.parent) as project:
        root = Path(project)
        for folder in ("data", "mappings", ".biotope"):
            (root / folder).mkdir()
        shutil.copy(file, root / "data")
        slot = {"record_set": "genes", "id": "id", "properties": {name: name for name in HEADER[1:]}}
        mapping = {"croissant": ".biotope/datasets/data/genes.jsonld", "entities": {"gene": slot}}
        (root / "mappings" / "genes.mapping.yaml").write_text(json.dumps(mapping))
        add, build = timed([*biotope, "add", f"data/{file.name}"], root), timed([*biotope, "build"], root)
    return Run(add.seconds + build.seconds, add.cpu_seconds + build.cpu_seconds, max(add.peak_mb, build.peak_mb), "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--peer", type=Path, metavar="PROGRAM", help="another biotope, such as an earlier release")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with ProcessPoolExecutor(1) as writer:  # or the memory that this takes would count in each command's peak
            writer.submit(write_files, folder, options.rows).result()
        work = {"workbook": (BIOTOPE, "genes.xlsx"), "CSV": (BIOTOPE, "genes.csv")}
        if options.peer:
            work["peer"] = ((options.peer.absolute(),), "genes.xlsx")
        runs = {name: list[Run]() for name in work}
        for _ in range(options.runs):
            for name, (biotope, file) in work.items():
                runs[name].append(add_and_build(biotope, folder / file))
        print_medians(runs)


if __name__ == "__main__":
    main()
