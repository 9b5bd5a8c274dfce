"""The labels that a project's mappings name, checked against each other and against what the project declares."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from biotope.core.errors import Findings, Place, nearest
from biotope.mapping.bind import Mappings
from biotope.mapping.intent import Intent
from biotope.mapping.model import EntitySpec, RelationSpec
from biotope.mapping.selector import followed
from biotope.mapping.slot import Slot
from biotope.model.schema import SAME_AS
from biotope.rules.classes import Model
from biotope.rules.merges import check_merges
from biotope.rules.read import Rules


@dataclass
class Labels:
    """What the mappings together say about each label."""

    entities: list[str] = field(default_factory=list)  # bound, or named at an end
    relations: list[str] = field(default_factory=list)  # bound and not deferred
    references: list[str] = field(default_factory=list)  # the labels of the edges that references make
    terms: dict[str, str] = field(default_factory=dict)
    shared_terms: dict[str, str] = field(default_factory=dict)  # a relation's `schema_term`, if another label has it
    namespaces: dict[str, str] = field(default_factory=dict)
    edge_keys: dict[str, list[str]] = field(default_factory=dict)
    symmetric: set[str] = field(default_factory=set)  # the relations that any slot says so of
    keyed: set[str] = field(default_factory=set)  # the entities whose nodes may get `same_as`

    def term(self, label: str) -> str:
        return self.terms.get(label, label.replace("_", " "))


def reference_label(entity: str, name: str) -> str:
    """The label of the edges that a reference makes: `gene_organism`."""
    return f"{entity}_{name}"


def read_labels(
    mappings: Mappings, intent: Intent, rules: Rules, findings: Findings, derived: Sequence[str] = ()
) -> Labels:
    """`derived` are the relations that rules will add, which satisfy a declaration in `project.yaml` too."""
    active = [slot for slot in mappings.slots if not slot.is_deferred and not slot.content.is_stub]
    entities = [slot for slot in active if isinstance(slot.content, EntitySpec)]
    relations = [slot for slot in active if isinstance(slot.content, RelationSpec)]
    labels = Labels(relations=list(dict.fromkeys(slot.label for slot in relations)))
    named = _named_entities(active, rules.model, findings if mappings.complete else Findings())
    labels.entities = list(dict.fromkeys([*(slot.label for slot in entities), *named]))
    pointing = [(slot, name) for slot in entities for name, wanted in slot.content.properties.items() if wanted.entity]
    labels.references = list(dict.fromkeys(reference_label(slot.label, name) for slot, name in pointing))
    in_keys = {mappings.bound[member.slot].slot.label for key in rules.keys for member in key.members}
    labels.keyed = {e for e in labels.entities if any(ancestor.label in in_keys for ancestor in rules.model.lineage(e))}
    linked = _linked_entities(mappings, rules.model, findings if mappings.complete else Findings())
    labels.keyed |= {e for e in labels.entities if any(rules.model.are_related(e, other) for other in linked)}
    for bound in mappings.bound:
        if isinstance(bound.slot.content, EntitySpec) and (namespace := _namespace(bound.slot, bound.slot.content)):
            labels.namespaces.setdefault(bound.slot.label, namespace)
    _choose_terms(mappings.slots, labels, findings)
    _refuse_twin_terms(active, labels, findings)
    _check_properties(entities, rules.model, labels, findings)
    _choose_edge_keys(relations, labels, findings)
    labels.symmetric = {slot.label for slot in relations if getattr(slot.content, "symmetric", False)}
    check_merges(active, rules.model, findings)
    if mappings.complete and mappings.files:
        _check_dropped_labels(rules, [*labels.relations, *labels.references], findings)
        _check_declared(intent.entities, [slot.label for slot in entities], "entity", findings)
        deferred = [slot.label for slot in mappings.slots if slot.is_deferred]
        references = [label.lower() for label in labels.references]
        _check_declared(intent.relations, [*labels.relations, *deferred, *references, *derived], "relation", findings)
    return labels


def _named_entities(slots: Sequence[Slot], model: Model, findings: Findings) -> list[str]:
    """The entities that ends and references point at."""
    known = [each.label for each in model.classes.values() if not each.is_relation]
    named = []
    for slot in slots:
        pointers = {(name,): getattr(part, "entity", None) for name, part in slot.id_selectors.items()}
        places: dict[Place, str | None] = {slot.place(*keys, "entity"): entity for keys, entity in pointers.items()}
        places |= {slot.place("properties", name, "entity"): p.entity for name, p in slot.content.properties.items()}
        for place, entity in places.items():
            if entity in known:
                named.append(str(entity))
            elif entity:
                _refuse_entity(entity, known, place, findings)
    return named


def _linked_entities(mappings: Mappings, model: Model, findings: Findings) -> set[str]:
    known = [each.label for each in model.classes.values() if not each.is_relation]
    places = {slot.place("entity"): slot.link.entity for slot in mappings.link_slots if slot.link and slot.link.entity}
    for place, entity in places.items():
        if entity not in known:
            _refuse_entity(entity, known, place, findings)
    return set(places.values())


def _refuse_entity(entity: str, known: list[str], place: Place, findings: Findings) -> None:
    message = f"no entity '{entity}'. {nearest(entity, known)}"
    findings.error(message, place, code="unknown_entity", entity=entity, known=known)


def _check_dropped_labels(rules: Rules, known: list[str], findings: Findings) -> None:
    for drop in rules.decisions:
        if drop.label is not None and drop.label not in known:
            message = f"no mapping has the relation '{drop.label}'. {nearest(drop.label, known)}"
            findings.error(message, drop.place, code="unknown_label", label=drop.label, known=known)


def _namespace(slot: Slot, entity: EntitySpec) -> str | None:
    selector = followed(slot.mapping, entity.id, slot.keys)[0] if entity.id else None
    return entity.namespace or (selector.args.prefix if selector and selector.transform == "as_curie" else None)


def _choose_terms(slots: Sequence[Slot], labels: Labels, findings: Findings) -> None:
    """Choose each label's `schema_term`. No two share one, since BioCypher names files and types by it.

    A relation that asks for another's term keeps it only as its predicate.
    """
    owners = {slot.label.replace("_", " "): slot.label for slot in slots if not slot.content.schema_term}
    for slot in slots:
        term, place = slot.content.schema_term, slot.place("schema_term")
        if not term or labels.terms.get(slot.label) == term:
            continue
        if slot.label in labels.terms:
            findings.warn(
                f"an earlier mapping calls {slot.label} '{labels.terms[slot.label]}', which holds.",
                place,
                code="conflicting_schema_term",
                label=slot.label,
                term=term,
                kept=labels.terms[slot.label],
            )
        elif owners.setdefault(term, slot.label) == slot.label:
            labels.terms[slot.label] = term
        elif isinstance(slot.content, RelationSpec):
            labels.shared_terms.setdefault(slot.label, term)
        else:
            findings.warn(
                f"'{term}' is the term of {owners[term]} already, so {slot.label} is written as"
                f" '{labels.term(slot.label)}'. To make them one type, give them one name.",
                place,
                code="conflicting_schema_term",
                label=slot.label,
                term=term,
                kept=labels.term(slot.label),
            )


def _refuse_twin_terms(slots: Sequence[Slot], labels: Labels, findings: Findings) -> None:
    """Refuse terms that differ only in case or punctuation, which some targets would give one file or type."""
    first: dict[str, Slot] = {}
    for slot in slots:
        term = labels.term(slot.label)
        other = first.setdefault("".join(filter(str.isalnum, term.casefold())), slot)
        if other.label != slot.label and (slot.label in labels.terms or other.label in labels.terms):
            findings.error(
                f"the terms '{labels.term(other.label)}' ({other.place()}) and '{term}' reduce to one label."
                " Give one of them another schema_term.",
                slot.place("schema_term"),
                code="label_clash",
                label=slot.label,
                other=str(other.place()),
            )


def _check_properties(entities: Sequence[Slot], model: Model, labels: Labels, findings: Findings) -> None:
    edges = {label.lower(): (label, "") for label in labels.relations + labels.entities}
    together = [{part.label for part in model.united(each)} for each in model.classes.values() if each.is_mapped]
    for slot in entities:
        relatives = set[str]().union(*(each for each in together if slot.label in each))
        related = [other for other in entities if other.label in relatives]
        for name, wanted in slot.content.properties.items():
            place, label = slot.place("properties", name), reference_label(slot.label, name)
            for other in related:
                if (same := other.content.properties.get(name)) and bool(same.entity) != bool(wanted.entity):
                    reference, value = (slot, other) if wanted.entity else (other, slot)
                    findings.error(
                        f"'{name}' is a value here, but a reference at {reference.place()}. Rename one.",
                        value.place("properties", name),
                        code="reference_and_value",
                        property=name,
                        other=str(reference.place()),
                    )
            if wanted.entity and edges.setdefault(label.lower(), (slot.label, name)) != (slot.label, name):
                findings.error(
                    f"the reference is written as the edge {label}, a name that is taken. Rename one.",
                    place,
                    code="label_clash",
                    label=label,
                )
            if name == SAME_AS and slot.label in labels.keyed:
                findings.error(
                    f"'{SAME_AS}' holds the other ids of nodes that keys or links merge. Rename the property.",
                    place,
                    code="reserved_name",
                    name=SAME_AS,
                )


def _choose_edge_keys(relations: Sequence[Slot], labels: Labels, findings: Findings) -> None:
    for slot in relations:
        if not isinstance(slot.content, RelationSpec) or (key := slot.content.key) is None:
            continue
        mentions = [
            item for other in relations if other.label == slot.label for item in other.content.properties.items()
        ]
        if set(first := labels.edge_keys.setdefault(slot.label, key)) != set(key):
            findings.error(
                f"an earlier mapping gives {slot.label} the key {first}. Make them agree.",
                slot.place("key"),
                code="conflicting_edge_key",
                label=slot.label,
                key=key,
                earlier=first,
            )
        for name in key:
            if name not in dict(mentions):
                findings.error(
                    f"{slot.label} has no property '{name}'. {nearest(name, dict(mentions))}",
                    slot.place("key"),
                    code="unknown_property",
                    label=slot.label,
                    property=name,
                    known=list(dict(mentions)),
                )
            elif any(wanted.merge for mentioned, wanted in mentions if mentioned == name):
                findings.error(
                    f"'{name}' is merged from several rows, so it cannot tell them apart.",
                    slot.place("key"),
                    code="invalid_key_field",
                    label=slot.label,
                    field=name,
                )


def _check_declared(declared: dict[str, Place], bound: Sequence[str], kind: str, findings: Findings) -> None:
    for name, place in declared.items():
        if name not in bound:
            hint = nearest(name, [label for label in bound if label not in declared])
            defer = f"defer it: biotope map defer-relation MAPPING {name}"
            fix = "Bind it in a mapping, or " + (defer if kind == "relation" else "remove it here.")
            findings.error(
                f"no mapping binds the declared {kind} '{name}'. {hint if 'mean' in hint else fix}",
                place,
                code="declared_but_unbound",
                kind=kind,
                name=name,
            )
