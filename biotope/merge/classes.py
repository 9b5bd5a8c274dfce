"""Classes, their ancestors and their fields: from the mappings, `schemas/model.yaml` and InterMine model files."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import Annotated

from pydantic import BeforeValidator

from biotope.errors import Findings, Place
from biotope.mapping.bind import Mappings
from biotope.mapping.model import Entity, Part
from biotope.merge.xmlfile import Element
from biotope.project import Project
from biotope.yamlfile import read_yaml


def fold(name: str) -> str:
    """Class and field names ignore case and underscores."""
    return name.replace("_", "").casefold()


def class_name(label: str) -> str:
    """How a label is usually spelled in keys and priorities."""
    return "".join(word.capitalize() for word in label.split("_"))


@dataclass(eq=False)
class Class:
    label: str
    place: Place
    parents: dict[str, Place] = field(default_factory=dict)  # by folded name
    mapped: dict[str, str] = field(default_factory=dict)  # properties in mappings: folded name to name
    modelled: dict[str, Element] = field(default_factory=dict)  # fields in model files
    is_relation: bool = False


class Model:
    """Relations count as classes here, since priorities can rank their properties."""

    def __init__(self) -> None:
        self.classes: dict[str, Class] = {}
        self.undefined: dict[str, Place] = {}  # parents that model files name, until all files are read
        self._ancestors: dict[str, list[Class]] = {}

    def get(self, name: str) -> Class | None:
        return self.classes.get(fold(name))

    def define(self, name: str, place: Place) -> Class:
        label = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()
        return self.classes.setdefault(fold(name), Class(label, place))

    def ancestors(self, of: Class) -> list[Class]:
        """Nearest first."""
        if of.label not in self._ancestors:
            queue = [of]
            for current in queue:
                queue += [self.classes[parent] for parent in current.parents if self.classes[parent] not in queue]
            self._ancestors[of.label] = queue[1:]
        return self._ancestors[of.label]

    def lineage(self, label: str) -> list[Class]:
        """A class, then its ancestors."""
        found = self.get(label)
        return [found, *self.ancestors(found)] if found else []

    def is_a(self, label: str, other: Class) -> bool:
        return other in self.lineage(label)

    def fields(self, of: Class) -> dict[str, str]:
        """The fields that an entry for this class may name: its own, inherited ones, and those mapped on a subclass."""
        names: dict[str, str] = {}
        for related in self.classes.values():
            inherited = self.is_a(of.label, related)
            names |= {name: element["name"] for name, element in related.modelled.items() if inherited}
            names |= related.mapped if inherited or self.is_a(related.label, of) else {}
        return names

    def is_collection(self, of: Class, name: str) -> bool:
        declared = (found.modelled.get(fold(name)) for found in self.lineage(of.label))
        return any(element and element.tag == "collection" for element in declared)

    @property
    def names(self) -> list[str]:
        return [class_name(found.label) for found in self.classes.values()]


class _ClassEntry(Part):
    is_a: Annotated[list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)] = []


class _ModelFile(Part):
    classes: dict[str, _ClassEntry] = {}


def read_model(project: Project, mappings: Mappings, xml: Iterable[Element], findings: Findings) -> Model:
    model = Model()
    for slot in mappings.slots:
        found = model.define(slot.label, slot.place())
        is_relation = not isinstance(slot.content, Entity)
        if found.place == slot.place():
            found.is_relation = is_relation
        elif found.label != slot.label or found.is_relation != is_relation:
            findings.error(
                f"the name clashes with {found.place.path} at {found.place}: names of entities and relations must"
                " differ by more than underscores. Rename one.",
                slot.place(),
            )
        found.mapped |= {fold(name): name for name in slot.content.properties}
    for root in xml:
        if root.tag in ("model", "classes"):
            _add_xml(model, root, findings)
    for path in (project.schemas / "model.yaml", project.schemas / "model.yml"):
        if path.is_file():
            with findings.catching():
                document = read_yaml(project.permit(path), project.shown(path))
                for name, entry in (document.parse(_ModelFile, findings) or _ModelFile()).classes.items():
                    place = document.place("classes", name)
                    model.define(name, place).parents |= {fold(parent): place for parent in entry.is_a}
                    for parent in entry.is_a:
                        model.define(parent, place)
    _check_hierarchy(model, findings)
    return model


def _add_xml(model: Model, root: Element, findings: Findings) -> None:
    """Classes of one name unite their parents and fields."""
    for element in root.children:
        if element.tag != "class":
            continue
        with findings.catching():
            found = model.define(element["name"].rpartition(".")[2], element.place)
            for parent in element.attributes.get("extends", "").split():
                if parent != "java.lang.Object":
                    found.parents.setdefault(fold(parent.rpartition(".")[2]), element.place)
                    model.undefined.setdefault(parent.rpartition(".")[2], element.place)
            for member in element.children:
                first = found.modelled.setdefault(fold(member["name"]), member)
                if _field_type(first) != _field_type(member):
                    findings.error(
                        f"{element['name']}.{member['name']} is {_field_type(member)} here, but {_field_type(first)}"
                        f" at {first.place}. Make them agree.",
                        member.place,
                    )


def _field_type(member: Element) -> str:
    target = member.attributes.get("type") or member.attributes.get("referenced-type", "")
    return f"{'an' if member.tag == 'attribute' else 'a'} {member.tag} of {target.rpartition('.')[2]}"


def _check_hierarchy(model: Model, findings: Findings) -> None:
    for name, place in model.undefined.items():
        if not model.get(name):
            findings.warn(f"the parent class {name} is defined nowhere, so it has no fields or ancestors.", place)
            model.define(name, place)
    try:
        TopologicalSorter({name: found.parents for name, found in model.classes.items()}).prepare()
    except CycleError as error:
        loop = [model.classes[name] for name in reversed(error.args[1])]
        findings.error(
            f"the classes inherit in a circle: {' is a '.join(found.label for found in loop)}. Remove one parent.",
            loop[0].parents[fold(loop[1].label)],
        )
