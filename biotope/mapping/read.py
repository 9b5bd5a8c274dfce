"""Read a mapping file, keeping as much of a faulty one as can still be checked."""

from __future__ import annotations

import copy
import difflib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from biotope.core.errors import BiotopeError, Findings, Place
from biotope.core.project import Project
from biotope.core.yamlfile import Document, read_yaml
from biotope.mapping.model import NAME, MappingFile

KeyPath = tuple[str | int, ...]  # the keys that lead to a value in the file, such as ("entities", "gene", "id")


@dataclass(frozen=True)
class Mapping:
    """One mapping file: its `content`, and the `document` that knows the line of each key."""

    path: Path
    document: Document
    content: MappingFile
    unreadable: tuple[str, ...]  # key paths that break the grammar; they are reported, and left out of `content`

    @property
    def stem(self) -> str:
        return self.path.stem.removesuffix(".mapping")

    @property
    def source(self) -> str:
        return self.content.source or self.stem

    def place(self, *keys: str | int) -> Place:
        return self.document.place(*keys)

    def is_damaged(self, place: Place) -> bool:
        """Whether a fault at or under this key has been reported. What follows from it is not reported too."""
        return any(f"{path}.".startswith(f"{place.path}.") for path in self.unreadable)

    def is_misspelt(self, place: Place) -> bool:
        """Whether this key is missing only because it is misspelt, which has been reported as an unknown key."""
        parent, _, key = place.path.rpartition(".")
        beside = [path.rpartition(".")[2] for path in self.unreadable if path.rpartition(".")[0] == parent]
        return bool(difflib.get_close_matches(key, beside, cutoff=0.8))


def read_mapping(project: Project, path: Path, findings: Findings) -> Mapping:
    """Read one file. Faults of grammar go to `findings`; a file that is no mapping at all raises."""
    document = read_yaml(project.permit(path), project.shown(path))
    if not isinstance(document.data, dict):
        raise BiotopeError(
            "a mapping has the keys croissant, entities and relations.", document.place(), code="not_a_mapping"
        )
    if legacy := [key for key in ("nodes", "edges") if key in document.data]:
        raise BiotopeError(
            "'nodes' and 'edges' are the format before biotope 0.8. Rewrite them as 'entities' and 'relations';"
            " `biotope map scaffold` gives the outline.",
            document.place(legacy[0]),
            code="old_mapping_format",
            keys=legacy,
        )
    faults = Findings()
    content = document.parse(MappingFile, faults) or _without_faults(copy.deepcopy(document.data))
    findings.extend(faults)
    for section in ("ids", "lookups", "entities", "relations", "links"):
        for name in getattr(content, section):
            if not re.fullmatch(NAME, name):
                findings.error(
                    f"'{name}' is not a valid name. Use up to 100 lower-case letters, digits and underscores,"
                    " and begin with a letter.",
                    document.place(section, name),
                    code="invalid_name",
                    name=name,
                )
    return Mapping(path, document, content, tuple(fault.place.path for fault in faults))


def _without_faults(data: dict[str, Any]) -> MappingFile:
    """Delete faulty keys from `data`, one at a time, until the rest is valid."""
    while True:
        try:
            return MappingFile.model_validate(data)
        except ValidationError as error:
            parent: Any = data
            key, *rest = error.errors()[0]["loc"]
            while rest and _holds(parent[key], rest[0]):
                parent, key, rest = parent[key], rest[0], rest[1:]
            if isinstance(parent, list):
                parent[int(key)] = {}  # the later entries keep their numbers
            else:
                del parent[key]


def _holds(value: Any, key: str | int) -> bool:
    """Whether a fault lies in a part of `value` that can go alone. A list's entry can, unless it is a blank one."""
    if isinstance(value, list):
        return isinstance(key, int) and key < len(value) and value[key] != {}
    return isinstance(value, dict) and key in value
