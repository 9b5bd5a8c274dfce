"""Tell the files under `schemas/` apart by their names."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path

from biotope.core.errors import BiotopeError, Findings, Place
from biotope.core.project import Project
from biotope.core.yamlfile import MAX_BYTES, Document, read_yaml

KEYS_FILE, DEFINITIONS_FILE, PRIORITIES_FILE = "_keys.properties", "_keyDefs.properties", "_priorities.properties"
_RULE_FILE = re.compile(r"(identity|curation|derived|expect|targets|prefixes)\.ya?ml(\.txt)?|prefixes\.json")
_REFUSED_ELSEWHERE = "expect.yml"  # an error, since a build must not pass for want of its expectations
_MEANT_FOR_US = re.compile(r"\.properties|_keys\b|keydefs|priorities|^model\.|\.xml\.", re.IGNORECASE)


@dataclass(frozen=True)
class SchemaFiles:
    keys: dict[str, Path]  # by the name of a source or a type
    definitions: list[Path]
    priorities: list[Path]
    xml: list[Path]
    yaml: list[Path]
    other_yaml: list[Path]  # among them may be a LinkML schema, which is known by its content


def list_schemas(project: Project, findings: Findings) -> SchemaFiles:
    """Sort the files by their role. One that looks like rules but is not read gets a warning."""
    files = SchemaFiles({}, [], [], [], [], [])
    by_ending = {DEFINITIONS_FILE.lower(): files.definitions, PRIORITIES_FILE: files.priorities, ".xml": files.xml}
    for path in sorted([*project.schemas.glob("*"), *project.schemas.glob("*/*.properties")]):
        name, place = path.name.lower(), Place(project.shown(path))
        if name.startswith((".", "#")) or name.endswith("~") or path.is_dir():
            continue
        kind = next((paths for ending, paths in by_ending.items() if name.endswith(ending)), None)
        if path.parent != project.schemas:
            findings.warn(
                "the file is not used, as it is in a subfolder. Move it to schemas/.", place, code="unused_schema_file"
            )
        elif name.endswith(KEYS_FILE):
            files.keys[path.name[: -len(KEYS_FILE)]] = path
        elif kind is not None:
            kind.append(path)
        elif name in ("model.yaml", "model.yml"):
            files.yaml.append(path)
        elif _RULE_FILE.fullmatch(name) and path.name not in (
            meant := f"{name.split('.')[0]}.yaml",
            _REFUSED_ELSEWHERE,
        ):
            findings.warn(f"the file is not used. Name it {meant}.", place, code="unused_schema_file")
        elif _MEANT_FOR_US.search(name):
            findings.warn(
                f"the file is not used. Names are SOURCE{KEYS_FILE}, MODEL{DEFINITIONS_FILE}, MODEL{PRIORITIES_FILE},"
                " model.yaml and *.xml.",
                place,
                code="unused_schema_file",
            )
        elif name.endswith((".yaml", ".yml")):
            files.other_yaml.append(path)
    for path in sorted(project.root.glob("dbmodel/resources/*.properties")):
        is_rules = (
            path.name.endswith((KEYS_FILE, DEFINITIONS_FILE, PRIORITIES_FILE)) and path.name != f"class{KEYS_FILE}"
        )
        if is_rules and not (project.schemas / path.name).exists():
            findings.warn(
                "the file is not used where InterMine keeps it. Move it to schemas/.",
                Place(project.shown(path)),
                code="unused_schema_file",
            )
    return files


def read_rule_file(project: Project, name: str, *, keep_spelling: bool = False) -> Document | None:
    """The YAML file of this name under `schemas/`, if there is one."""
    if not os.path.lexists(path := project.schemas / name):
        return None
    return read_yaml(readable(project, path), project.shown(path), keep_spelling=keep_spelling)


def readable(project: Project, path: Path) -> Path:
    """`path`, if it is a file of the project and within the limit."""
    place = Place(project.shown(path))
    if not project.permit(path, place).is_file():
        raise BiotopeError("this is no file, or a link that leads nowhere.", place, code="not_a_file")
    if path.stat().st_size > MAX_BYTES:
        raise BiotopeError(
            f"the file is larger than the limit of {MAX_BYTES:,} bytes.", place, code="file_too_large", limit=MAX_BYTES
        )
    return path
