"""The acceptance cases in `cases/`: each is a biotope project with a `case.json` and the graph that it must give.

    about     what the case shows
    data      {folder in the project: folder of public data} to copy in first
    add       argument lists for `biotope add`; default, without manifests: each folder in data/
    build     further arguments for `biotope build --target jsonl`
    fails     `add` or `build` must exit 1, and print each of these texts
    says      the output must hold each of these texts
    silent    the output must hold none of these texts
    metrics   entries that build_metrics.json must have

Any of these may stand under `expected/`. A null property and an absent one are the same.

    nodes.jsonl, edges.jsonl   the whole graph, in any order
    some_nodes.jsonl           nodes that must be in the graph
    counts.json                nodes and edges per label, and orphaned_count
"""

import json
from pathlib import Path

from public_data import copy_tree, public_data

CASES = Path(__file__).with_name("cases")


def case_names(*groups):
    """`group/case` for every case of the groups, or of all groups."""
    names = sorted(path.parent.relative_to(CASES).as_posix() for path in CASES.glob("*/*/case.json"))
    return [name for name in names if not groups or name.partition("/")[0] in groups]


def copy_case(name, root):
    """Copy a case and its public data into the folder `root`, and return its `case.json`."""
    case = json.loads((CASES / name / "case.json").read_bytes())
    copy_tree(CASES / name, root)
    for folder, original in case.get("data", {}).items():
        copy_tree(public_data() / original, root / folder)
    return case


def add_commands(case, root):
    """The `biotope add` commands that a case runs before its build."""
    folders = [] if (root / ".biotope/datasets").exists() else sorted(root.glob("data/*"))
    return [["add", *arguments] for arguments in case.get("add", [[f"data/{path.name}"] for path in folders])]
