"""`build/cache.json`: what the last build read and wrote, so that the next can keep what still holds.

Nothing here is needed to open a graph: without this file, or after an upgrade of biotope, DuckDB or a plug-in, a build
starts afresh.
"""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from biotope.core.errors import Finding
from biotope.core.installation import installation
from biotope.model.claims import RecordSetOutput
from biotope.model.merged import MergedLabels
from biotope.pipeline.folder import CACHE
from biotope.pipeline.inputs import DataInputs


@dataclass
class Cache:
    """Each text is a digest. An empty one matches nothing."""

    inputs: str = ""  # of everything that the graph depends on
    data: DataInputs = field(default_factory=DataInputs)
    claims: dict[str, RecordSetOutput] = field(default_factory=dict)  # by the digest of what they depend on
    merged: MergedLabels = field(default_factory=MergedLabels)
    graph: str = ""  # of the stored graph and its reports, as written
    expectations: str = ""  # of the file of expectations, which was found to fit the mappings
    targets: str = ""  # of the targets asked for, what they read, and their files as written
    target_files: list[str] = field(default_factory=list)  # what only the targets read, such as an ontology
    kept_files: list[str] = field(default_factory=list)  # see `KeptFiles.digests`
    target_warnings: list[Finding] = field(default_factory=list)

    @staticmethod
    def read(build_dir: Path) -> Cache:
        """An empty one, unless this installation wrote the file as it is: it names files that a build will take."""
        path = build_dir / CACHE
        try:
            content = json.loads(path.read_bytes()) if path.is_file() else {}
            is_own = content["seal"] == digest(json.dumps(content["cache"]))
            return TypeAdapter(Cache).validate_python(content["cache"]) if is_own else Cache()
        except (OSError, ValueError, LookupError, TypeError, RecursionError):
            return Cache()

    def write(self, build_dir: Path) -> None:
        content = asdict(self)
        sealed = {"seal": digest(json.dumps(content)), "cache": content}
        (build_dir / CACHE).write_text(json.dumps(sealed, indent=1), "utf-8")


def digest(*parts: Any) -> str:
    """A hash of the parts, and of the installed programs."""
    return hashlib.sha256(repr((installation(), parts)).encode()).hexdigest()[:24]
