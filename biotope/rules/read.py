"""Everything under `schemas/` that says how claims merge, checked against the mappings."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from biotope.core.errors import Findings
from biotope.core.project import Project
from biotope.mapping.bind import Mappings
from biotope.model.identity import Decision
from biotope.model.schema import Key
from biotope.rules.alignment import read_alignment
from biotope.rules.classes import Model, read_model
from biotope.rules.curation import read_curation
from biotope.rules.folder import SchemaFiles, list_schemas
from biotope.rules.identity import IdentityRules, read_identity
from biotope.rules.keys import read_keys
from biotope.rules.linkml import LinkMLSchema, read_linkml
from biotope.rules.priorities import Priorities, read_priorities
from biotope.rules.xml_file import XmlElement, read_xml


@dataclass(frozen=True)
class Rules:
    model: Model
    keys: tuple[Key, ...]
    priorities: Priorities
    identity: IdentityRules
    decisions: tuple[Decision, ...]
    linkml: LinkMLSchema | None


def read_rules(project: Project, mappings: Mappings, alignment: Path | None, findings: Findings) -> Rules:
    files = list_schemas(project, findings)
    xml: list[XmlElement] = []
    for path in files.xml:
        with findings.catching():
            xml.append(read_xml(project, path))
    for root in xml:
        if root.tag not in ("model", "classes", "project"):
            findings.warn(
                f"the file is not used: its root is <{root.tag}>, not <model>, <classes> or <project>.",
                root.place,
                code="unused_schema_file",
                root=root.tag,
            )
    linkml = None
    with findings.catching():
        linkml = read_linkml(project, files.other_yaml)
    model = read_model(project, mappings, xml, files.yaml, linkml, findings)
    model.complete &= len(xml) == len(files.xml)
    types = _sources(files, mappings, xml, findings)
    keys = read_keys(project, files, model, mappings, types, findings)
    if alignment:
        with findings.catching():
            keys += read_alignment(project, alignment, mappings, findings)
    for a, b in (key.aligns for key in keys if key.aligns):
        model.absorb(a, b)
    priorities = read_priorities(project, files.priorities, model, types, findings)
    identity, decisions = IdentityRules(model, linkml), tuple[Decision, ...]()
    with findings.catching():
        identity = read_identity(project, model, linkml, mappings, types, findings)
    with findings.catching():
        decisions = read_curation(project, mappings, identity, findings)
    return Rules(model, tuple(keys), priorities, identity, decisions, linkml)


def _sources(files: SchemaFiles, mappings: Mappings, xml: list[XmlElement], findings: Findings) -> dict[str, str]:
    """Map each known source to its type. Where neither mappings nor `project.xml` name sources, the keys files do."""
    types = {mapping.source: mapping.source for mapping in mappings.files}
    for group in (child for root in xml if root.tag == "project" for child in root.children if child.tag == "sources"):
        for source in group.children:
            with findings.catching():
                types[source["name"]] = source.attributes.get("type") or source["name"]
    return types or {name: name for name in files.keys}
