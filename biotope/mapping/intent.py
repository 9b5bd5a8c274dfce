"""`project.yaml`: what the graph is for, and which entities and relations it must have."""

from __future__ import annotations

import re
from dataclasses import dataclass

from pydantic import ConfigDict

from biotope.errors import Findings, Place
from biotope.mapping.model import Part
from biotope.project import Project
from biotope.yamlfile import read_yaml


class IntentFile(Part):
    model_config = ConfigDict(extra="ignore")

    name: str
    purpose: str = ""
    required_entities: list[str] = []
    required_relations: list[str] = []
    data_sources: list[str] = []
    notes: str = ""


@dataclass(frozen=True)
class Intent:
    content: IntentFile
    entities: dict[str, Place]  # by slot name
    relations: dict[str, Place]


def slot_name(declared: str) -> str:
    """The slot that a declared name stands for: `seed lot` is `seed_lot`."""
    return re.sub(r"[^A-Za-z0-9]+", "_", declared).strip("_").lower()


def read_intent(project: Project, findings: Findings) -> Intent:
    """A project without the file, or with a faulty one, declares nothing."""
    with findings.catching():
        if project.intent_file.is_file():
            document = read_yaml(project.permit(project.intent_file), project.shown(project.intent_file))
            if content := document.parse(IntentFile, findings):
                entities, relations = (
                    {slot_name(name): document.place(key, index) for index, name in enumerate(getattr(content, key))}
                    for key in ("required_entities", "required_relations")
                )
                return Intent(content, entities, relations)
    return Intent(IntentFile(name=project.root.name), {}, {})
