"""Time the closure of an ontology's `is_a`, as the difference between a build with the rule and one without.

python benchmarks/closure.py hp.obo.gz [--repeats 5]
"""

from __future__ import annotations

import argparse
import shutil
import tempfile
from pathlib import Path

from timing import BIOTOPE, Run, print_medians, timed

MAPPING = """croissant: .biotope/datasets/data/t.jsonld
entities:
  term: {record_set: t_terms, id: id}
relations:
  is_a:
    record_set: t_edges
    where: predicate = 'is_a'
    source: {entity: term, field: subject}
    target: {entity: term, field: object}
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("ontology", type=Path)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        timed([*BIOTOPE, "init", ".", "--no-prompt", "--no-git"], folder)
        timed([*BIOTOPE, "add", shutil.copyfile(options.ontology, folder / "data/t.obo"), "--format", "obo"], folder)
        (folder / "mappings/t.mapping.yaml").write_text(MAPPING)
        rules = {"with closure": "ancestor: {closure: [is_a]}", "without": ""}
        runs: dict[str, list[Run]] = {name: [] for name in rules}
        for name in list(rules) * options.repeats:
            (folder / "schemas/derived.yaml").write_text(rules[name])
            runs[name].append(timed([*BIOTOPE, "build", "--force"], folder))
    for name, each in runs.items():
        print(name, each[0].output.splitlines()[0], sep=": ")
    print_medians(runs)


if __name__ == "__main__":
    main()
