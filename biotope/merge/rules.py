"""Everything under `schemas/` that says how claims merge, checked against the mappings."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from biotope.errors import Findings, Place
from biotope.mapping.bind import Mappings
from biotope.merge.alignment import read_alignment
from biotope.merge.classes import Model, read_model
from biotope.merge.keys import DEFINITIONS_FILE, KEYS_FILE, read_keys
from biotope.merge.priorities import PRIORITIES_FILE, Priorities, read_priorities
from biotope.merge.schema import Key
from biotope.merge.xmlfile import Element, read_xml
from biotope.project import Project


@dataclass(frozen=True)
class Rules:
    model: Model
    keys: tuple[Key, ...]
    priorities: Priorities


def read_rules(project: Project, mappings: Mappings, alignment: Path | None, findings: Findings) -> Rules:
    xml: list[Element] = []
    for path in sorted(project.schemas.glob("*.xml")):
        with findings.catching():
            xml.append(read_xml(project, path))
    for path in sorted(project.schemas.glob("*.properties")):
        if not path.name.endswith((KEYS_FILE, DEFINITIONS_FILE, PRIORITIES_FILE)):
            findings.warn(
                f"the file is not used. Names end in {KEYS_FILE}, {DEFINITIONS_FILE} or {PRIORITIES_FILE}.",
                Place(project.shown(path)),
            )
    model = read_model(project, mappings, xml, findings)
    types = _sources(project, mappings, xml, findings)
    keys = read_keys(project, model, mappings, types, findings)
    if alignment:
        with findings.catching():
            keys += read_alignment(project, alignment, mappings, findings)
    # With a mapping unread, its classes and its source would all be reported as unknown.
    priorities = read_priorities(project, model, types, findings if mappings.complete else Findings())
    return Rules(model, tuple(keys), priorities)


def _sources(project: Project, mappings: Mappings, xml: list[Element], findings: Findings) -> dict[str, str]:
    """Each source's type. Where neither mappings nor `project.xml` name sources, the keys files do."""
    types = {mapping.source: mapping.source for mapping in mappings.files}
    for group in (child for root in xml if root.tag == "project" for child in root.children if child.tag == "sources"):
        for source in group.children:
            with findings.catching():
                types[source["name"]] = source.attributes.get("type", source["name"])
    named = (path.name.removesuffix(KEYS_FILE) for path in sorted(project.schemas.glob(f"*{KEYS_FILE}")))
    return types or {name: name for name in named}
