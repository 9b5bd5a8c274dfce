"""`config/biocypher_config.yaml`: written by each build until the user edits it, and kept from then on."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from biotope.core.errors import BiotopeError, Place
from biotope.core.project import Project
from biotope.core.yamlfile import MAX_BYTES, Document, read_yaml

CONFIG = "config/biocypher_config.yaml"
_ALIASES = {"neo": "neo4j", "postgres": "postgresql", "arango": "arangodb", "sqlite3": "sqlite"}
_ALIASES |= {"pandas": "csv", "tabular": "csv"}
_GENERATED = """\
# Written by biotope for {dbms}. Once you edit this file, builds keep it and follow it.
biocypher:
  dbms: {dbms}
  log_to_disk: true
  output_directory: biocypher-out
  head_ontology: null
"""


@dataclass(frozen=True)
class BioCypherConfig:
    """The user's own settings. There are none while the file is as a build wrote it."""

    document: Document | None = None

    @property
    def is_own(self) -> bool:
        return self.document is not None

    @property
    def dbms(self) -> str | None:
        dbms = self.section("biocypher").get("dbms")
        name = str(dbms).strip().lower()
        return None if dbms is None else _ALIASES.get(name, name)

    def section_of(self, dbms: str) -> str:
        """The name of a writer's section, under any of the spellings that BioCypher takes."""
        names = self.document.data or {} if self.document else {}
        return next((name for name in names if _ALIASES.get(name.lower(), name.lower()) == dbms), dbms)

    def section(self, name: str) -> dict[str, Any]:
        section = (self.document.data or {}).get(name) if self.document else None
        if not isinstance(section, dict | None):
            raise BiotopeError("expected keys and values.", self.place(name), code="invalid_value", key=name)
        return section or {}

    def place(self, *keys: str) -> Place:
        return self.document.place(*keys) if self.document else Place(CONFIG)


def read_config(project: Project, build_dir: Path) -> BioCypherConfig:
    path = build_dir / CONFIG
    if path.is_symlink():
        project.permit(path)
    if not path.is_file() or _is_generated(path):
        return BioCypherConfig()
    document = read_yaml(path, CONFIG)
    if not isinstance(document.data, dict | None):
        raise BiotopeError(
            "expected sections, such as `biocypher:` and `neo4j:`.", document.place(), code="invalid_value"
        )
    return BioCypherConfig(document)


def write_config(build_dir: Path, dbms: str) -> None:
    path = build_dir / CONFIG
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # it may be a link to the last build's file
    path.write_text(_GENERATED.format(dbms=dbms), "utf-8")


def _is_generated(path: Path) -> bool:
    with path.open(encoding="utf-8", errors="replace") as file:
        text = file.read(MAX_BYTES)
    dbms = re.search(r"dbms: (\w+)", text)
    return dbms is not None and text == _GENERATED.format(dbms=dbms[1])
