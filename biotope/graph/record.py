"""`record.json`, in a stored graph: the version of biotope that built it, and its inputs as the manifests give them."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from biotope.core.errors import BiotopeError, Place

RECORD = "record.json"


@dataclass(frozen=True)
class InputFile:
    """A file, or a set of files, that the build read."""

    path: str  # the manifest's contentUrl, or its patterns
    sha256: str | None
    md5: str | None


@dataclass(frozen=True)
class Input:
    """A dataset that the build read. What its manifest does not state is None."""

    manifest: str
    name: str
    version: str | None
    license: str | None
    url: str | None
    citation: str | None
    files: list[InputFile]


@dataclass(frozen=True)
class BuildRecord:
    """It holds no time, so the same inputs give the same record."""

    biotope: str
    inputs: tuple[Input, ...]
    changed_since_described: tuple[str, ...]  # files that no longer have their manifest's checksum
    settings: dict[str, str]  # the SHA-256 of each mapping and rule file

    def write(self, folder: Path) -> None:
        (folder / RECORD).write_text(json.dumps(asdict(self), indent=1, ensure_ascii=False) + "\n", "utf-8")

    @staticmethod
    def read(folder: Path) -> BuildRecord | None:
        """None for a graph of release 1.0, which has no record."""
        from pydantic import TypeAdapter

        if not (path := folder / RECORD).is_file():
            return None
        try:
            return TypeAdapter(BuildRecord).validate_json(path.read_bytes())
        except ValueError as error:
            message = "the record of the build is damaged. Run `biotope build --force`."
            raise BiotopeError(message, Place(str(path)), code="damaged_graph") from error
