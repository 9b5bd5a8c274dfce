"""`schemas/derived.yaml`: relations that are computed from the merged graph."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Self

from pydantic import Field, RootModel, model_validator

from biotope.core.errors import Findings, Place, nearest
from biotope.core.project import Project
from biotope.core.yamlfile import Document
from biotope.mapping.model import NAME, StrictModel
from biotope.rules.classes import fold
from biotope.rules.folder import read_rule_file

DERIVED_FILE = "derived.yaml"
MAX_EDGES = 100_000_000


class DerivedSpec(StrictModel):
    """A relation that is computed from the merged graph, with one of closure and sql."""

    closure: list[str] | None = Field(
        default=None, min_length=1, description="Joins every pair of nodes that a path of these relations joins."
    )
    sql: str | None = Field(
        default=None, description="A query as for `biotope query` that gives source, target and any properties."
    )
    schema_term: str | None = Field(default=None, description="The predicate, such as biolink:subclass_of.")
    max_edges: int = Field(default=MAX_EDGES, ge=1, le=10**12, description="More edges than this are refused.")

    @model_validator(mode="after")
    def _has_one_definition(self) -> Self:
        if (self.closure is None) == (self.sql is None):
            raise ValueError("give one of closure and sql, such as {closure: [is_a]}.")
        return self


class DerivedFile(RootModel[dict[str, DerivedSpec]]):
    """Relations that are computed from the merged graph, in order."""


@dataclass(frozen=True)
class DerivedRule:
    label: str
    spec: DerivedSpec
    document: Document

    def place(self, *keys: str | int) -> Place:
        return self.document.place(self.label, *keys)

    @property
    def text(self) -> str:
        """The rule as `explain` shows it."""
        return f"closure of {', '.join(self.spec.closure)}" if self.spec.closure else str(self.spec.sql).strip()


def read_derived(project: Project, findings: Findings) -> list[DerivedRule]:
    """The rules in the order of the file, less those that are faulty in themselves."""
    if not (document := read_rule_file(project, DERIVED_FILE)):
        return []
    if not isinstance(document.data, dict | None):
        message = "expected the names of relations, each with its rule, such as `ancestor: {closure: [is_a]}`."
        findings.error(message, document.place(), code="invalid_value")
        return []
    rules = []
    for label in document.data or ():
        if not re.fullmatch(NAME, label):
            message = "a relation's name has lower-case letters, digits and underscores, and begins with a letter."
            findings.error(message, document.place(label), code="invalid_name", name=label)
        elif spec := document.parse(DerivedSpec, findings, label):
            rules.append(DerivedRule(label, spec, document))
    return rules


def check_label_is_free(rule: DerivedRule, labels: list[str], findings: Findings) -> None:
    """Refuse a name that targets would confuse with one of `labels`: they may drop case and underscores."""
    for label in labels:
        if fold(label) == fold(rule.label):
            message = f"the graph has the label '{label}' already. Give the derived relation another name."
            findings.error(message, rule.place(), code="label_clash", label=rule.label)


def check_closure(rule: DerivedRule, relations: list[str], findings: Findings) -> None:
    """Refuse a closure over anything but the `relations` that exist when the rule is applied."""
    for index, label in enumerate(rule.spec.closure or ()):
        if label not in relations:
            is_later = label in rule.document.data
            hint = "A rule can use only the rules above it." if is_later else nearest(label, relations)
            findings.error(
                f"no relation '{label}'. {hint}",
                rule.place("closure", index),
                code="unknown_label",
                label=label,
                known=relations,
            )
