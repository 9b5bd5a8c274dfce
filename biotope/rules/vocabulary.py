"""Hold a project's labels against its LinkML schema: which class or predicate each is, and whether the ends fit."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from biotope.core.errors import Findings, Place, nearest
from biotope.mapping.model import EntitySpec, RelationSpec
from biotope.mapping.slot import Slot
from biotope.rules.classes import Model, fold
from biotope.rules.derived import DerivedRule
from biotope.rules.labels import reference_label
from biotope.rules.linkml import Definition, Hierarchy, LinkMLSchema, name_key

_FIX = "Rename it or give it a schema_term; a lookup can rename a label from a column."


@dataclass
class Vocabulary:
    """The schema's class for each entity is in `model`; its predicate for each relation is in `predicates`."""

    schema: LinkMLSchema
    model: Model
    predicates: dict[str, Definition] = field(default_factory=dict)

    def category(self, label: str) -> Definition | None:
        """An entity's class in the schema or, for a subclass that `model.yaml` adds, its nearest ancestor's."""
        return next((each.category for each in self.model.lineage(label) if each.category), None)

    def curie(self, label: str) -> str | None:
        if predicate := self.predicates.get(label):
            return self.schema.predicate_curie(predicate)
        own = self.model.get(label)
        return self.schema.category_curie(own.category) if own and own.category else None


def check_vocabulary(
    schema: LinkMLSchema, model: Model, slots: Sequence[Slot], derived: Sequence[DerivedRule], findings: Findings
) -> Vocabulary:
    """Find unknown categories and predicates, and ends outside a predicate's domain or range.

    A label that a column gives is the publisher's, so its faults are warnings. The name of such a slot may be anything.
    """
    vocabulary = Vocabulary(schema, model)
    active = [slot for slot in slots if not slot.is_deferred and not slot.content.is_stub]
    for slot in active:
        faults = Findings()
        checker = _Checker(vocabulary, faults)
        own = model.classes[fold(slot.label)]
        name = own.term or slot.label
        place = slot.place("schema_term") if slot.content.schema_term else slot.place()
        if isinstance(slot.content, EntitySpec):
            if not (own.category if slot.parent else vocabulary.category(slot.label)):
                checker.unknown_category(slot.label, name, place)
            for key, entity in ((key, each.entity) for key, each in slot.content.properties.items() if each.entity):
                at = slot.place("properties", key)
                checker.relation(reference_label(slot.label, key), key, at, [(slot.label, at), (entity, at)])
        elif isinstance(slot.content, RelationSpec) and slot.ends:
            ends = zip(slot.ends, (slot.place("source", "entity"), slot.place("target", "entity")), strict=True)
            checker.relation(slot.label, name, place, list(ends))
        if slot.parent:
            findings.extend(replace(fault, severity="warning") for fault in faults)
        else:
            findings.extend(
                fault for fault in faults if not (slot.label_from_column and fault.facts["label"] == slot.label)
            )
    for rule in derived:
        _Checker(vocabulary, findings).relation(rule.label, rule.spec.schema_term or rule.label, rule.place(), [])
    return vocabulary


@dataclass(frozen=True)
class _Checker:
    vocabulary: Vocabulary
    findings: Findings

    def unknown_category(self, label: str, name: str, place: Place) -> None:
        schema = self.vocabulary.schema
        if (mixin := schema.classes.get(name_key(name))) and mixin.mixin:
            users = [each.label for each in schema.categories.values() if name_key(name) in map(name_key, each.mixins)]
            hint = f"It is a mixin of {', '.join(users[:6]) or 'no category'}."
        else:
            hint = _nearest(name, schema.categories)
        self.findings.error(
            f"'{name}' is no category of {schema.place.file}. {hint} {_FIX}",
            place,
            code="unknown_category",
            label=label,
            name=name,
        )

    def relation(self, label: str, name: str, place: Place, ends: Sequence[tuple[str, Place]]) -> None:
        schema = self.vocabulary.schema
        predicate = schema.predicates.get(name_key(name))
        if not predicate:
            self.findings.error(
                f"'{name}' is no predicate of {schema.place.file}. {_nearest(name, schema.predicates)} {_FIX}",
                place,
                code="unknown_predicate",
                label=label,
                name=name,
            )
            return
        self.vocabulary.predicates[label] = predicate
        categories = [self.vocabulary.category(entity) for entity, _ in ends]
        if predicate.symmetric and self._fits(predicate, categories[::-1]):
            return
        for side, (entity, at), category in zip(("domain", "range"), ends, categories, strict=False):
            wanted = schema.slots.inherited(predicate, side)
            if category and not schema.may_be(category, wanted):
                self.findings.error(
                    f"the {side} of {predicate.label} is '{wanted}', and {entity} is none."
                    f" {self._other_predicate(predicate, categories)}",
                    at,
                    code="wrong_domain_or_range",
                    label=label,
                    side=side,
                    expected=wanted,
                    entity=entity,
                )

    def _fits(self, predicate: Definition, categories: Sequence[Definition | None]) -> bool:
        schema, sides = self.vocabulary.schema, zip(("domain", "range"), categories, strict=False)
        return all(not each or schema.may_be(each, schema.slots.inherited(predicate, side)) for side, each in sides)

    def _other_predicate(self, predicate: Definition, categories: Sequence[Definition | None]) -> str:
        if self._fits(predicate, categories[::-1]):
            return "Swap source and target."
        fitting = [each.label for each in self.vocabulary.schema.predicates.values() if self._fits(each, categories)]
        return f"Choose a predicate that allows these ends. {nearest(predicate.label, fitting)}"


def _nearest(name: str, known: Hierarchy) -> str:
    """Suggest the definition that has `name` as an alias, or else the one that is spelled most like it."""
    aliased: Iterable[Definition] = (each for each in known.values() if name_key(name) in map(name_key, each.aliases))
    for definition in aliased:
        return f"Did you mean '{definition.label}'?"
    return nearest(Definition(name=name.rpartition(":")[2]).label, [each.label for each in known.values()])
