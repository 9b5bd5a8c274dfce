"""All that can be known of a project without reading a row."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from biotope.core.errors import Finding, Findings
from biotope.core.project import Project
from biotope.engine.duckdb import DuckDB
from biotope.export.targets import check_settings
from biotope.mapping.bind import BoundSlot, Mappings, bind_mappings, by_record_set
from biotope.mapping.intent import Intent, read_intent
from biotope.merge.columns import with_kept_texts
from biotope.model.catalog import Deferred
from biotope.rules.classes import fold
from biotope.rules.derived import DerivedRule, read_derived
from biotope.rules.labels import Labels, read_labels
from biotope.rules.read import Rules, read_rules
from biotope.rules.vocabulary import Vocabulary, check_vocabulary

_ABOUT_LABELS = (
    "unknown_entity", "unknown_class", "unknown_class_field", "unknown_label", "unknown_view", "unused_merge_key",
    "declared_but_unbound", "class_may_be_misspelled",
)  # fmt: skip


@dataclass(frozen=True)
class Plan:
    """A project's mappings, rules and labels, checked against its manifests and against each other."""

    intent: Intent
    mappings: Mappings
    rules: Rules
    labels: Labels
    derived: list[DerivedRule]
    vocabulary: Vocabulary | None  # if the project has a LinkML schema
    with_mappings: Callable[[Mappings, Findings], Plan]  # plans again, for the slots that labels from a column add
    unconfirmed: tuple[Finding, ...] = ()  # faults that hold unless a column gives the label that they name

    @property
    def by_record_set(self) -> list[list[BoundSlot]]:
        """The bound slots, grouped by the record set that they read."""
        return by_record_set(self.mappings.all_bound)

    @property
    def deferred(self) -> tuple[Deferred, ...]:
        return tuple(
            Deferred(slot.label, self.labels.term(slot.label), slot.ends, slot.place())
            for slot in self.mappings.slots
            if slot.is_deferred
        )


def make_plan(
    project: Project,
    checker: DuckDB,
    findings: Findings,
    mapping_files: list[Path] | None = None,
    alignment: Path | None = None,
) -> Plan:
    """Every fault goes to `findings`; the plan holds the slots that have none. The files default to the project's."""
    intent = read_intent(project, findings)
    mappings = bind_mappings(
        project, project.mapping_files() if mapping_files is None else mapping_files, checker, findings
    )
    alignment = alignment or (project.alignment if project.alignment.is_file() else None)
    with_mappings = partial(_plan, project, checker, intent, mapping_files, alignment)
    if not any(slot.label_from_column for slot in mappings.slots):
        return with_mappings(mappings, findings)
    faults, known = Findings(), {fold(slot.label) for slot in mappings.slots}
    plan = with_mappings(mappings, faults)
    unconfirmed = tuple(
        fault
        for fault in faults
        if fault.code in _ABOUT_LABELS and fold(fault.facts.get("class_name", "")) not in known
    )
    findings.extend(fault for fault in faults if fault not in unconfirmed)
    return replace(plan, unconfirmed=unconfirmed)


def _plan(
    project: Project,
    checker: DuckDB,
    intent: Intent,
    mapping_files: list[Path] | None,
    alignment: Path | None,
    mappings: Mappings,
    findings: Findings,
) -> Plan:
    """Read the rules, and check them against the bound mappings."""
    rules = read_rules(project, mappings, alignment, findings)
    mappings.bound = with_kept_texts(mappings.bound, rules.keys)
    derived: list[DerivedRule] = []
    with findings.catching():
        derived = read_derived(project, findings)
    labels = read_labels(mappings, intent, rules, findings, [rule.label for rule in derived])
    with findings.catching():
        check_settings(project)
    if derived and mappings.complete and mapping_files in (None, project.mapping_files()):
        from biotope.graph.derive import check_rules

        classes = [each.label for each in rules.model.classes.values() if not each.is_relation]
        nodes = list(dict.fromkeys([*labels.entities, *classes]))
        check_rules(checker, derived, nodes, [*labels.relations, *labels.references], findings)
    vocabulary = None
    if rules.linkml:
        vocabulary = check_vocabulary(rules.linkml, rules.model, mappings.slots, derived, findings)
    if project.expectation_files:
        from biotope.release.expect_file import read_expectations
        from biotope.release.names import Names

        expectations = read_expectations(project, findings)
        if not mapping_files or mapping_files == project.mapping_files(mapping_files[0].parent):  # not just a few
            Names(mappings, rules.model, labels, [rule.label for rule in derived]).check(
                expectations, checker, findings
            )
    with_mappings = partial(_plan, project, checker, intent, mapping_files, alignment)
    return Plan(intent, mappings, rules, labels, derived, vocabulary, with_mappings)
