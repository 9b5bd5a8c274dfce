"""Tell the files under `schemas/` apart by their names."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from biotope.core.errors import BiotopeError, Findings, Place
from biotope.core.project import Project
from biotope.core.yamlfile import MAX_BYTES

KEYS_FILE, DEFINITIONS_FILE, PRIORITIES_FILE = "_keys.properties", "_keyDefs.properties", "_priorities.properties"
_MEANT_FOR_US = re.compile(r"\.properties|_keys\b|keydefs|priorities|^model\.|\.xml\.", re.IGNORECASE)


@dataclass(frozen=True)
class Schemas:
    keys: dict[str, Path]  # by the name of a source or a type
    definitions: list[Path]
    priorities: list[Path]
    xml: list[Path]
    yaml: list[Path]


def list_schemas(project: Project, findings: Findings) -> Schemas:
    """A file that looks like one of ours but is not read gets a warning, since its rules would be lost in silence."""
    found = Schemas({}, [], [], [], [])
    by_ending = {DEFINITIONS_FILE.lower(): found.definitions, PRIORITIES_FILE: found.priorities, ".xml": found.xml}
    for path in sorted([*project.schemas.glob("*"), *project.schemas.glob("*/*.properties")]):
        name, place = path.name.lower(), Place(project.shown(path))
        if name.startswith((".", "#")) or name.endswith("~") or path.is_dir():
            continue
        kind = next((paths for ending, paths in by_ending.items() if name.endswith(ending)), None)
        if path.parent != project.schemas:
            findings.warn("the file is not used, as it is in a subfolder. Move it to schemas/.", place)
        elif name.endswith(KEYS_FILE):
            found.keys[path.name[: -len(KEYS_FILE)]] = path
        elif kind is not None:
            kind.append(path)
        elif name in ("model.yaml", "model.yml"):
            found.yaml.append(path)
        elif _MEANT_FOR_US.search(name):
            findings.warn(
                f"the file is not used. Names are SOURCE{KEYS_FILE}, MODEL{DEFINITIONS_FILE}, MODEL{PRIORITIES_FILE},"
                " model.yaml and *.xml.",
                place,
            )
    return found


def readable(project: Project, path: Path) -> Path:
    """`path`, if it is a file of the project and within the limit."""
    place = Place(project.shown(path))
    if not project.permit(path, place).is_file():
        raise BiotopeError("this is no file, or a link that leads nowhere.", place)
    if path.stat().st_size > MAX_BYTES:
        raise BiotopeError(f"the file is larger than the limit of {MAX_BYTES:,} bytes.", place)
    return path
