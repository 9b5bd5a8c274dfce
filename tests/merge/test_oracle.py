"""Random projects against the oracle. BIOTOPE_SEEDS=500 runs more of them, and BIOTOPE_SEEDS=500:900 a range."""

import os
from dataclasses import replace

import pytest
from random_project import buildable_project, random_project, with_additions

SEEDS = range(*map(int, os.environ.get("BIOTOPE_SEEDS", "7").split(":")))

MESSAGES = {
    "ambiguous priorities": "differently",
    "unrelated classes": "a node has one label",
    "no entry": "no entry ranks them",
    "wildcard": "sources under *",
    "unlisted source": "omits",
    "orphans": "--orphans",
}


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_project_agrees_with_the_oracle(project, seed):
    assert_agrees(project, random_project(seed))


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_a_random_project_with_lookups_labels_and_aggregates_agrees_too(project, seed):
    assert_agrees(project, with_additions(buildable_project(seed), seed))


def assert_agrees(project, made):
    made.write(project.root)
    expected = made.expected()
    run = project.build(*made.arguments, code=1 if expected.failures else 0)
    if expected.failures:
        assert {failure for failure, words in MESSAGES.items() if words in run.text} >= expected.failures
        return
    assert project.nodes() == expected.nodes
    assert project.edges() == expected.edges
    metrics = project.metrics()
    assert (metrics["conflicts"], metrics["orphaned_count"]) == (expected.conflicts, expected.orphaned)


@pytest.mark.parametrize("seed", SEEDS[::6])
def test_the_order_of_sources_never_changes_which_records_merge(project, seed):
    made = buildable_project(seed)
    made = replace(made, rules=replace(made.rules, orphans="drop", on_conflict="warn"))

    def clusters(ordered):
        ordered.write(project.root)
        project.build(*ordered.arguments)
        return {frozenset([id_, *properties.get("same_as", ())]) for id_, (_, properties) in project.nodes().items()}

    assert clusters(made) == clusters(made.reordered(seed))
