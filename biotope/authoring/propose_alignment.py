"""Propose an alignment for some mappings."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from biotope.authoring.shared_values import propose
from biotope.core.errors import BiotopeError, Findings, Place
from biotope.core.files import write_text
from biotope.core.project import Project
from biotope.core.yamlfile import yaml_text
from biotope.engine.base import Settings
from biotope.mapping.bind import bind_mappings, by_record_set
from biotope.pipeline.dry_run import open_dry_run
from biotope.rules.alignment import AlignmentFile
from biotope.rules.read import read_rules

_HEAD = """\
# Proposed from the values that the mappings share. Delete what is wrong: a build follows alignment.yaml.
# A same_node merges the two sides, and `a` gives the id and the label. A similarity merges nothing.
"""


def propose_alignment(project: Project, paths: Sequence[Path], settings: Settings, findings: Findings) -> AlignmentFile:
    """Propose equivalences between the mappings' entities. Every row of theirs is read."""
    with open_dry_run(project, settings) as dry_run:
        mappings = bind_mappings(project, paths, dry_run.checker, findings)
        findings.stop_on_errors()
        entities = (bound for bound in mappings.bound if not bound.slot.ends and bound.properties)
        claims = [each for slots in by_record_set(entities) for each in dry_run.read(slots, findings)]
        findings.stop_on_errors()
        keys = read_rules(project, mappings, None, Findings()).keys
        joined = {
            frozenset((a.slot, b.slot))
            for key in keys
            for a in key.members
            for b in key.members
            if a.lists_key and all(a.properties + b.properties)
        }
        proposed = propose(dry_run.tables(claims), {bound.number: bound.slot for bound in mappings.bound}, joined)
    return AlignmentFile(mappings=[project.shown(path) for path in paths], equivalences=proposed)


def alignment_text(alignment: AlignmentFile) -> str:
    return _HEAD + yaml_text(alignment.model_dump())


def check_free(project: Project, out: Path) -> None:
    if out.exists():
        raise BiotopeError(
            "the file exists. --stdout prints the proposals, --out names another file, and --force replaces it.",
            Place(project.shown(out)),
            code="file_exists",
            file=project.shown(out),
        )


def write_alignment(project: Project, out: Path, alignment: AlignmentFile) -> None:
    with project.lock():
        write_text(out, alignment_text(alignment))
