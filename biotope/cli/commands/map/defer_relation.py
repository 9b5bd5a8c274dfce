"""`biotope map defer-relation` and its reverse, `undefer-relation`."""

from __future__ import annotations

from biotope.cli.arguments import find_mappings
from biotope.cli.options import MappingName, RelationName
from biotope.cli.render.output import say


def defer_relation(mapping: MappingName, relation: RelationName) -> None:
    """Set a relation aside: builds skip and count it.

    \b
    Example:
      biotope map defer-relation mappings/genes.mapping.yaml drug_treats_disease
    """
    _defer(mapping, relation, wanted=True)


def undefer_relation(mapping: MappingName, relation: RelationName) -> None:
    """Take a deferred relation up again.

    \b
    Example:
      biotope map undefer-relation mappings/genes.mapping.yaml drug_treats_disease
    """
    _defer(mapping, relation, wanted=False)


def _defer(name: str, relation: str, *, wanted: bool) -> None:
    from biotope.authoring.defer import set_deferred

    project, (path,) = find_mappings([name], None)
    changed = set_deferred(project, path, relation, wanted)
    state = ("is now" if changed else "was already") if wanted else ("is no longer" if changed else "was not")
    say(f"{relation} {state} deferred in {project.shown(path)}.")
