"""Time projects that grow in other directions than rows, and builds after a small change.

    python benchmarks/growth.py [SHAPE...] [--scale 1]

tables    one manifest of 10 and of 100 tables, each with a label of its own
columns   one table of 200 and of 2,000 columns, all of them mapped
sheets    one workbook of 4 and of 40 sheets
files     one table in 100 and in 1,000 files
labels    one table that gives 20 and 200 labels, and as many relations
sources   20 and 200 sources, each with a label and a relation of its own
rivals    20 and 200 sources that all give one label
"""

from __future__ import annotations

import argparse
import json
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from timing import BIOTOPE, timed

ROWS = 1000  # of each table, unless the shape says otherwise


def write_table(path: Path, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in (header, *rows)))


def write_genes(path: Path, prefix: str, rows: int = ROWS) -> None:
    genes = ((f"{prefix}:{n}", f"name {n}", n % 97, f"{prefix}:{n * 7 % rows}") for n in range(rows))
    write_table(path, ("id", "name", "score", "partner"), genes)


def write_mapping(root: Path, name: str, entities: dict[str, Any], relations: dict[str, Any] | None = None) -> None:
    mapping = {"croissant": f".biotope/datasets/data/{name}.jsonld", "entities": entities, "relations": relations or {}}
    (root / "mappings" / f"{name}.mapping.yaml").write_text(json.dumps(mapping, indent=1))


def entity(record_set: str) -> dict[str, Any]:
    return {"record_set": record_set, "id": "id", "properties": ["name", "score"]}


def relation(record_set: str, label: str) -> dict[str, Any]:
    ends = {"source": {"entity": label, "field": "id"}, "target": {"entity": label, "field": "partner"}}
    return {"record_set": record_set, **ends}


def tables(root: Path, count: int) -> None:
    for n in range(count):
        write_table(root / f"data/all/t{n}.csv", ("id", "name", "score", f"own{n}"), [(f"t{n}:1", "a", 1, "b")])
    write_mapping(root, "all", {f"thing{n}": entity(f"t{n}") for n in range(count)})


def columns(root: Path, count: int) -> None:
    names = [f"c{n}" for n in range(count)]
    write_table(root / "data/wide.csv", ("id", *names), ((f"s{row}", *range(row, row + count)) for row in range(20)))
    write_mapping(root, "wide", {"sample": {"record_set": "wide", "id": "id", "properties": names}})


def sheets(root: Path, count: int) -> None:
    from openpyxl import Workbook

    book = Workbook(write_only=True)
    for n in range(count):
        sheet = book.create_sheet(f"t{n}")
        for row in (("id", "name", "score"), *((f"t{n}:{row}", f"name {n} {row}", row) for row in range(ROWS))):
            sheet.append(row)
    book.save(root / "data/book.xlsx")
    write_mapping(root, "book", {f"thing{n}": entity(f"t{n}") for n in range(count)})


def files(root: Path, count: int) -> None:
    for n in range(count):
        write_genes(root / f"data/parts/part-{n:05}.csv", f"p{n}", rows=50)
    write_mapping(root, "parts", {"gene": entity("parts")})


def labels(root: Path, count: int) -> None:
    header = ("id", "name", "score", "partner", "kind")
    write_table(root / "data/all.csv", header, ((f"g:{n}", "a", n, f"g:{n}", n % count) for n in range(count * 50)))
    write_mapping(
        root,
        "all",
        {f"thing{n}": entity("all") | {"where": f"kind = {n}"} for n in range(count)},
        {f"binds{n}": relation("all", f"thing{n}") | {"where": f"kind = {n}"} for n in range(count)},
    )


def sources(root: Path, count: int) -> None:
    for n in range(count):
        write_genes(root / f"data/s{n}.csv", f"s{n}")
        write_mapping(root, f"s{n}", {f"thing{n}": entity(f"s{n}")}, {f"binds{n}": relation(f"s{n}", f"thing{n}")})


def rivals(root: Path, count: int) -> None:
    for n in range(count):
        write_genes(root / f"data/s{n}.csv", f"s{n // 2}")
        write_mapping(root, f"s{n}", {"gene": entity(f"s{n}")})


SHAPES: dict[Callable[[Path, int], None], int] = {
    tables: 10, columns: 200, sheets: 4, files: 100, labels: 20, sources: 20, rivals: 20,
}  # fmt: skip


def measure(shape: Callable[[Path, int], None], count: int, root: Path, clock: str) -> dict[str, float]:
    """The seconds of `add`, of the first build, of one with nothing changed, and of one after a file lost a row."""
    for folder in ("data", "mappings", ".biotope"):
        (root / folder).mkdir(parents=True)
    shape(root, count)
    flags = ["--union"] if shape is files else []
    runs = {"add": timed([*BIOTOPE, "add", *flags, *sorted((root / "data").iterdir())], root)}
    runs |= {name: timed([*BIOTOPE, "build"], root) for name in ("build", "unchanged")}
    if shape in (sources, rivals):
        changed = root / "data/s1.csv"
        changed.write_text("".join(changed.read_text().splitlines(keepends=True)[:-1]))
        runs["one changed"] = timed([*BIOTOPE, "build"], root)
    return {name: getattr(run, clock) for name, run in runs.items()}


def main() -> None:
    shapes = {shape.__name__: shape for shape in SHAPES}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help="default: all")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the numbers above")
    parser.add_argument("--cpu", action="store_true", help="give CPU time, for a machine that is busy")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="write the projects here")
    options = parser.parse_args()
    if unknown := set(options.shapes) - set(shapes):
        parser.error(f"unknown shape: {', '.join(sorted(unknown))}")
    print(f"{'':20}{'':14}{'small s':>9}{'large s':>9}{'ratio':>7}{'of build':>10}")
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.shapes or shapes:
            count, clock = round(SHAPES[shapes[name]] * options.scale), "cpu_seconds" if options.cpu else "seconds"
            folder = (options.keep or Path(scratch)).resolve()
            small, large = (measure(shapes[name], n, folder / f"{name}{n}", clock) for n in (count, 10 * count))
            for work, seconds in large.items():
                share = f"{seconds / large['build']:.0%}" if work == "one changed" else ""
                size = f"{name} {count}, {10 * count}"
                print(
                    f"{size:20}{work:14}{small[work]:9.2f}{seconds:9.2f}{seconds / small[work]:7.1f}{share:>10}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
