"""`biotope map defer-relation`: set a relation aside."""

from __future__ import annotations

from biotope.cli.arguments import find_mappings
from biotope.cli.options import MappingName, RelationName
from biotope.cli.outcome import Outcome


def defer_relation(mapping: MappingName, relation: RelationName) -> Outcome:
    """Set a relation aside: builds skip and count it.

    \b
    Example:
      biotope map defer-relation mappings/genes.mapping.yaml drug_treats_disease
    """
    return change_deferral(mapping, relation, deferred=True)


def change_deferral(mapping: str, relation: str, *, deferred: bool) -> Outcome:
    from biotope.authoring.defer import set_deferred

    project, (path,) = find_mappings([mapping], None)
    changed = set_deferred(project, path, relation, deferred)
    state = ("is now" if changed else "was already") if deferred else ("is no longer" if changed else "was not")
    data = {"mapping": project.shown(path), "relation": relation, "deferred": deferred, "changed": changed}
    return Outcome(data, summary=[f"{relation} {state} deferred in {project.shown(path)}."])
