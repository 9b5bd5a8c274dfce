"""A build redoes only what changed, and gives what a fresh one would."""

import os
import random
from pathlib import Path

import pytest
from pipeline.faults.harness import MAPPING, genes, results
from random_project import buildable_project

import biotope
from biotope.core.files import remove
from biotope.core.project import Project

SEEDS = int(os.environ.get("BIOTOPE_TEST_SEEDS", "2"))


def steps(**options):
    """The names of the steps that ran, and the sources whose files they read."""
    with biotope.build(**options) as built:
        return [step.name for step in built.steps], {
            path.name for path in Path("data").iterdir() if any(str(path.resolve()) in step.sql for step in built.steps)
        }


@pytest.fixture
def two_sources(lab):
    lab.source("rival", {"genes.csv": genes("other")}, MAPPING)
    lab.write("schemas/test_priorities.properties", "Gene = lab, rival")
    lab.build()
    return lab


def test_only_what_changed_is_done_again(two_sources):
    project, jsonl = two_sources, {"targets": ["jsonl"]}
    assert steps(**jsonl)[0] == []

    project.write("data/lab/genes.csv", genes("new"))
    _, read = steps(**jsonl)
    assert read == {"lab"}
    assert project.nodes()["g0"][1] == {"name": "new 0"}

    project.write("schemas/test_priorities.properties", "Gene = rival, lab")
    names, read = steps(**jsonl)
    assert "store_gene" in names and not read
    assert project.nodes()["g0"][1] == {"name": "other 0"}

    names, _ = steps(targets=["csv"])
    assert names and not [name for name in names if name.startswith(("records", "claims", "store_", "report"))]
    assert not (project.root / "build/biocypher-out/nodes.jsonl").exists()

    _, read = steps(**jsonl, force=True)
    assert read == {"lab", "rival"}


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(lab):
    lab.build()
    before = (lab.root / "data/lab/genes.csv").stat()
    os.utime(lab.write("data/lab/genes.csv", genes("new")), ns=(before.st_atime_ns, before.st_mtime_ns))
    lab.build()
    assert lab.nodes()["g0"][1] == {"name": "new 0"}


def edit_data(dice, root, options):
    path = dice.choice(sorted(root.glob("data/*/*.csv")))
    header, *rows = path.read_text().splitlines(keepends=True)
    path.write_text(header + "".join(dice.sample(rows, max(1, len(rows) - 1))).replace("v0", "v1", 1))


def edit_mapping(dice, root, options):
    path = dice.choice(sorted(root.glob("mappings/*.yaml")))
    text = path.read_text()
    path.write_text(dice.choice(["\n\n" + text, text.replace('"record_set"', '"where": "$row > 1", "record_set"', 1)]))


def reorder_mappings(dice, root, options):
    path = dice.choice(sorted(root.glob("mappings/*.yaml")))
    path.rename(path.with_name(dice.choice("az") + path.name))
    remove(root / "alignment.yaml")


def edit_priorities(dice, root, options):
    path = root / "schemas/random_priorities.properties"
    entries = [line.split(" = ") for line in path.read_text().splitlines()] if path.exists() else []
    path.write_text("".join(f"{name} = {', '.join(order.split(', ')[::-1])}\n" for name, order in entries))


def remove_rules(dice, root, options):
    dice.choice(sorted(root.glob("schemas/*.properties"))).write_text("")


def change_targets(dice, root, options):
    options["targets"] = dice.sample(["csv", "jsonl", "graphml"], dice.randint(1, 2))


def change_flags(dice, root, options):
    options["orphans"] = dice.choice([name for name in ("drop", "keep", "stub") if name != options["orphans"]])


def delete_output(dice, root, options):
    remove(dice.choice(sorted(root.glob("build/**/*"))))


EDITS = [
    edit_data,
    edit_mapping,
    reorder_mappings,
    edit_priorities,
    remove_rules,
    change_targets,
    change_flags,
    delete_output,
]


def outcome(root, **options):
    try:
        with biotope.build(root, threads=1, **options) as built:
            folder = f"{Project(root).shown(built.build_dir)}/reports/"
            return results(built.build_dir), [str(warning).replace(folder, "") for warning in built.warnings]
    except biotope.BiotopeError as error:
        return error.findings


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_edits_give_what_a_forced_build_gives(tmp_path, seed):
    choices = (buildable_project(f"{seed}/{n}") for n in range(5))
    made = min(choices, key=lambda each: sum(len(mapping.slots) for mapping in each.mappings))  # the quickest to build
    dice, root = random.Random(seed), tmp_path / "project"
    made.write(root)
    options = {**made.options, "on_conflict": "warn", "targets": ["jsonl"]}
    outcome(root, **options)
    for turn in range(4):
        edit = EDITS[(4 * seed + turn) % len(EDITS)]
        for each in (edit, *dice.sample(EDITS, dice.choice([0, 0, 1]))):
            each(dice, root, options)
        assert outcome(root, **options) == outcome(root, **options, force=True, out=tmp_path / "forced"), edit.__name__
