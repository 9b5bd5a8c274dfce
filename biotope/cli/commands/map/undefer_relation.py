"""`biotope map undefer-relation`: take a deferred relation up again."""

from __future__ import annotations

from biotope.cli.commands.map.defer_relation import change_deferral
from biotope.cli.options import MappingName, RelationName
from biotope.cli.outcome import Outcome


def undefer_relation(mapping: MappingName, relation: RelationName) -> Outcome:
    """Take a deferred relation up again.

    \b
    Example:
      biotope map undefer-relation mappings/genes.mapping.yaml drug_treats_disease
    """
    return change_deferral(mapping, relation, deferred=False)
