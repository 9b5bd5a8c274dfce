"""The JSON Schemas of a project's YAML files, with which editors complete and check them."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from biotope.core.files import write_text
from biotope.core.project import Project
from biotope.mapping.model import MappingFile
from biotope.mapping.prefixes import PrefixesFile
from biotope.release.expect_file import ExpectFile
from biotope.rules.curation import CurationFile
from biotope.rules.derived import DerivedFile
from biotope.rules.identity import IdentityFile

MODELS: dict[str, type[BaseModel]] = {
    "mapping": MappingFile,
    "prefixes": PrefixesFile,
    "identity": IdentityFile,
    "curation": CurationFile,
    "derived": DerivedFile,
    "expect": ExpectFile,
}  # for NAME.schema.json


def schema_path(project: Project, name: str = "mapping") -> Path:
    return project.schemas / f"{name}.schema.json"


@cache
def schema_text(name: str = "mapping") -> str:
    schema = MODELS[name].model_json_schema()
    for part in (part for part in (schema, *schema.get("$defs", {}).values()) if "properties" in part):
        part["properties"] = {key: _or_blank(rule) for key, rule in part["properties"].items()}
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    required = {"required": ["croissant"]} if name == "mapping" else {}
    return json.dumps(head | schema | {"title": f"biotope {name}"} | required, indent=2) + "\n"


def write_schema(project: Project) -> None:
    """Write each schema that is not up to date, and no other: any change in `schemas/` makes a build merge again."""
    for name in MODELS:
        path, text = project.permit(schema_path(project, name)), schema_text(name)
        if not path.is_file() or path.read_bytes() != text.encode():
            write_text(path, text)


def _or_blank(rule: dict[str, Any]) -> dict[str, Any]:
    """The rule with null allowed too: a key without a value counts as absent, and a slot without one as a stub."""
    about = {key: rule[key] for key in ("description",) if key in rule}
    own = {key: value for key, value in rule.items() if key not in ("title", "default", "description")}
    if {"$ref", "anyOf"} & own.get("additionalProperties", {}).keys():
        own["additionalProperties"] = _or_blank(own["additionalProperties"])
    options = [option for option in own.get("anyOf", [own]) if option != {"type": "null"}]
    return about | {"anyOf": [*options, {"type": "null"}]} if own else about
