"""Classes, their ancestors and their fields: from the mappings, `schemas/model.yaml`, LinkML and InterMine."""

from __future__ import annotations

import difflib
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator

from biotope.core.errors import Findings, Place, nearest
from biotope.core.project import Project
from biotope.core.yamlfile import Document, read_yaml
from biotope.mapping.bind import Mappings
from biotope.mapping.model import EntitySpec, StrictModel
from biotope.rules.folder import readable
from biotope.rules.linkml import Definition, LinkMLSchema, name_key
from biotope.rules.xml_file import XmlElement

MAX_ANCESTORS = 200
_COMPARED = 200  # names that a possible typo is compared with, which keeps a huge model quick to read
_MEMBERS = ("attribute", "reference", "collection")


def fold(name: str) -> str:
    """The form in which class and field names are compared: `Bio_Entity` gives `bioentity`."""
    return name.replace("_", "").casefold()


def class_name(label: str) -> str:
    """How a label is usually spelled in keys and priorities."""
    return "".join(word.capitalize() for word in label.split("_"))


@dataclass(eq=False)
class Class:
    """An entity, a relation or a class of a model file."""

    label: str
    name: str  # as keys and priorities would spell it
    place: Place
    parents: dict[str, Place] = field(default_factory=dict)  # by folded name
    mapped: dict[str, str] = field(default_factory=dict)  # properties in mappings: folded name to name
    modelled: dict[str, XmlElement] = field(default_factory=dict)  # fields in model files
    absorbed: list[Class] = field(default_factory=list)  # classes whose records an alignment gives this label
    term: str | None = None  # the first `schema_term` that a slot gives it
    category: Definition | None = None  # the class of the LinkML schema that it is
    is_relation: bool = False
    is_mapped: bool = False
    is_modelled: bool = False  # an XML file lists its fields


class Model:
    """All classes and their hierarchy. Relations count as classes, since priorities can rank their properties."""

    def __init__(self) -> None:
        self.classes: dict[str, Class] = {}
        self.mapped_by: dict[str, list[tuple[Class, str]]] = {}  # by folded field: each class and source that maps it
        self.complete = True  # false if a file could not be read, so that names may be missing
        self._ancestors: dict[str, list[Class]] = {}

    def get(self, name: str) -> Class | None:
        return self.classes.get(fold(name))

    def define(self, name: str, place: Place) -> Class:
        label = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()
        return self.classes.setdefault(fold(name), Class(label, class_name(name) if name == label else name, place))

    def absorb(self, a: str, b: str) -> None:
        """Note that an alignment gives records of class `b` the label `a`."""
        self.classes[fold(a)].absorbed.append(self.classes[fold(b)])

    def ancestors(self, of: Class) -> list[Class]:
        """A class's ancestors, nearest first. The list ends just past `MAX_ANCESTORS`, which is an error."""
        if of.label not in self._ancestors:
            queue, seen = [of], {of}
            for current in queue:
                for parent in (self.classes[name] for name in current.parents):
                    if parent not in seen and len(queue) <= MAX_ANCESTORS + 1:
                        seen.add(parent)
                        queue.append(parent)
            self._ancestors[of.label] = queue[1:]
        return self._ancestors[of.label]

    def lineage(self, label: str) -> list[Class]:
        """A class, then its ancestors."""
        own = self.get(label)
        return [own, *self.ancestors(own)] if own else []

    def is_a(self, label: str, other: Class) -> bool:
        return other in self.lineage(label)

    def united(self, of: Class) -> list[Class]:
        """The classes whose records may be part of a node with this label."""
        queue = self.lineage(of.label)
        for current in queue:
            for absorbed in current.absorbed:
                queue += [ancestor for ancestor in self.lineage(absorbed.label) if ancestor not in queue]
        return queue

    def are_related(self, one: str, other: str) -> bool:
        """Whether records of two classes may share a node: one is the other, its subclass, or aligned with it."""
        a, b = self.get(one), self.get(other)
        return bool(a and b and (a in self.united(b) or b in self.united(a)))

    def below(self, of: Class) -> list[Class]:
        """The mapped classes among this one and its subclasses."""
        return [mapped for mapped in self.classes.values() if mapped.is_mapped and self.is_a(mapped.label, of)]

    def fields(self, of: Class) -> dict[str, str]:
        """The fields that an entry for this class may name: its own, inherited ones, and those mapped on a subclass."""
        names = {name: member["name"] for each in self.lineage(of.label) for name, member in each.modelled.items()}
        for each in (of, *self.below(of)):
            names |= {name: mapped for part in self.united(each) for name, mapped in part.mapped.items()}
        return names

    def lacks(self, of: Class, name: str) -> bool:
        """Whether a field is certainly unknown. Before any mapping exists, only XML says what fields a class has."""
        is_described = of.is_modelled or any(each.is_mapped for each in self.classes.values())
        return self.complete and is_described and fold(name) not in self.fields(of)

    def is_collection(self, of: Class, name: str) -> bool:
        declared = (ancestor.modelled.get(fold(name)) for ancestor in self.lineage(of.label))
        return any(element and element.tag == "collection" for element in declared)

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.classes.values()]


class _ClassEntry(StrictModel):
    is_a: Annotated[list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)] = []


class _ModelFile(StrictModel):
    classes: dict[str, _ClassEntry] = {}


def read_model(
    project: Project,
    mappings: Mappings,
    xml: Iterable[XmlElement],
    yaml: Iterable[Path],
    linkml: LinkMLSchema | None,
    findings: Findings,
) -> Model:
    model = Model()
    model.complete = mappings.complete
    for slot in mappings.slots:
        defined = model.define(slot.label, slot.place())
        is_relation = not isinstance(slot.content, EntitySpec)
        if defined.place == slot.place() and defined.label == slot.label:
            defined.is_relation = is_relation
        elif defined.label != slot.label or defined.is_relation != is_relation:
            subject = f"the label {slot.label}, from a column," if slot.parent else "the name"
            other = defined.place.path if defined.label in defined.place.path.split(".") else defined.label
            findings.error(
                f"{subject} clashes with {other} at {defined.place}: names of entities and relations must"
                " differ by more than underscores. Rename one.",
                slot.place(),
                code="label_clash",
                label=slot.label,
                other=str(defined.place),
            )
        if slot.parent and fold(slot.parent) != fold(slot.label):
            defined.parents[fold(slot.parent)] = slot.place("label")
        defined.is_mapped, defined.term = True, defined.term or slot.content.schema_term
        defined.mapped |= {fold(name): name for name in slot.content.properties}
        for name in slot.content.properties:
            model.mapped_by.setdefault(fold(name), []).append((defined, slot.mapping.source))
    if linkml:
        _add_linkml(model, linkml)
    elements = [element for root in xml if root.tag in ("model", "classes") for element in root.children]
    for element in elements:
        with findings.catching():
            _add_xml(model, element, findings)
    for path in yaml:
        faults = Findings()
        with faults.catching():
            _add_yaml(model, read_yaml(readable(project, path), project.shown(path)), faults)
        findings.extend(faults)
        model.complete &= not faults.errors
    for element in elements:
        for parent in _extends(element):
            if not model.get(parent):
                findings.warn(
                    f"the parent class '{parent}' is defined nowhere, so it has no fields or ancestors.",
                    element.place,
                    code="unknown_class",
                    class_name=parent,
                )
                model.define(parent, element.place)
    _check_hierarchy(model, findings)
    return model


def _add_linkml(model: Model, schema: LinkMLSchema) -> None:
    """Add the schema's categories. An entity is the category that its `schema_term` names, or else its own name."""
    classes: dict[str, Class] = {}  # by category
    for mapped in (each for each in model.classes.values() if not each.is_relation):
        key = name_key(mapped.term or mapped.label)
        mapped.category = schema.categories.get(key)
        if mapped.category and (key not in classes or key == name_key(mapped.label)):
            classes[key] = mapped
    for key, category in schema.categories.items():
        if key not in classes and not model.get(category.label):
            classes[key] = model.define(category.label, schema.place)
            classes[key].category = category
    for each in model.classes.values():
        above = (name_key(a.name) for a in schema.categories.lineage(each.category)[1:]) if each.category else ()
        if parent := next((classes[key] for key in above if key in classes), None):
            each.parents[fold(parent.label)] = schema.place


def _add_yaml(model: Model, document: Document, findings: Findings) -> None:
    """Add the classes of model.yaml. Any name defines a class, so one that is nearly another's gets a warning."""
    entries = (document.parse(_ModelFile, findings) or _ModelFile()).classes
    mentions = Counter(fold(name) for own, entry in entries.items() for name in (own, *entry.is_a))
    unmentioned = {name: each.label for name, each in model.classes.items() if name not in mentions}
    known = {**{fold(name): name for name in entries}, **{name: each.label for name, each in model.classes.items()}}
    for own, entry in entries.items():
        place = document.place("classes", own)
        for name, others in ((own, unmentioned), *((parent, known) for parent in entry.is_a)):
            if not re.fullmatch(r"\w+", name):
                findings.error(
                    f"'{name}' is no class name. Write them as in `is_a: [bio_entity, marker]`.",
                    place,
                    code="invalid_class_name",
                    class_name=name,
                )
            elif not model.get(name) and fold(name) not in others and mentions[fold(name)] == 1:
                for close in difflib.get_close_matches(fold(name), list(others)[:_COMPARED], 1, 0.75):
                    findings.warn(
                        f"'{name}' is named nowhere else. Did you mean '{others[close]}'?",
                        place,
                        code="class_may_be_misspelled",
                        class_name=name,
                        suggestion=others[close],
                    )
            model.define(name, place)
        model.define(own, place).parents |= {fold(parent): place for parent in entry.is_a}


def _extends(element: XmlElement) -> list[str]:
    named = element.attributes.get("extends", "").replace(",", " ").split() if element.tag == "class" else []
    return [parent.rpartition(".")[2] for parent in named if parent != "java.lang.Object"]


def _add_xml(model: Model, element: XmlElement, findings: Findings) -> None:
    """Add one <class>. Several of one name unite their parents and fields."""
    if element.tag != "class":
        findings.warn(
            f"<{element.tag}> is ignored. A model holds <class> elements.",
            element.place,
            code="xml_element_ignored",
            element=element.tag,
        )
        return
    defined = model.define(element["name"].rpartition(".")[2], element.place)
    defined.is_modelled = True
    for parent in _extends(element):
        defined.parents.setdefault(fold(parent), element.place)
    for member in element.children:
        if member.tag not in _MEMBERS:
            findings.warn(
                f"<{member.tag}> is ignored. {nearest(member.tag, _MEMBERS)}",
                member.place,
                code="xml_element_ignored",
                element=member.tag,
            )
            continue
        first = defined.modelled.setdefault(fold(member["name"]), member)
        if _field_type(first) != _field_type(member):
            findings.error(
                f"{element['name']}.{member['name']} is {_field_type(member)} here, but {_field_type(first)}"
                f" at {first.place}. Make them agree.",
                member.place,
                code="conflicting_field_types",
                class_name=element["name"],
                field=member["name"],
                other=str(first.place),
            )


def _field_type(member: XmlElement) -> str:
    target = member.attributes.get("type") or member.attributes.get("referenced-type", "")
    return f"{'an' if member.tag == 'attribute' else 'a'} {member.tag} of {target.rpartition('.')[2]}"


def _check_hierarchy(model: Model, findings: Findings) -> None:
    if deep := next((each for each in model.classes.values() if len(model.ancestors(each)) > MAX_ANCESTORS), None):
        findings.error(
            f"{deep.name} has more ancestors than the limit of {MAX_ANCESTORS}.",
            deep.place,
            code="too_many_ancestors",
            class_name=deep.name,
            limit=MAX_ANCESTORS,
        )
    try:
        TopologicalSorter({name: each.parents for name, each in model.classes.items()}).prepare()
    except CycleError as error:
        loop = [model.classes[name] for name in reversed(error.args[1])]
        findings.error(
            f"the classes inherit in a circle: {' is a '.join(each.label for each in loop)}. Remove one parent.",
            loop[0].parents[fold(loop[1].label)],
            code="inheritance_cycle",
            classes=[each.label for each in loop],
        )
