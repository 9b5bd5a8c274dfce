"""`build/cache.json`: what the last build read and wrote, so that the next can keep what still holds.

A file counts as unchanged while its size, its inode and both of its times are. Nothing here is needed to open a
graph: without this file, or after an upgrade, a build starts afresh.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

import biotope
from biotope.core.errors import Finding
from biotope.model.claims import RecordSetOutput

CACHE = "cache.json"


@dataclass
class Cache:
    inputs: str = ""  # of everything that the graph depends on; empty if that cannot be told without a plan
    record_sets: list[tuple[str, str]] = field(default_factory=list)  # manifest and @id
    readings: dict[str, RecordSetOutput] = field(default_factory=dict)  # by the digest of what they depend on
    graph: str = ""  # of the stored graph and its reports, as written
    targets: str = ""  # of the targets asked for, and their files as written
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
    return hashlib.sha256(repr((_program(), parts)).encode()).hexdigest()[:24]


def stamps(paths: Iterable[Path]) -> list[tuple[Any, ...]]:
    """The state of input files. Take it before reading them, so that a change meanwhile shows next time."""
    found = ((path, path.stat()) for path in paths if path.is_file())
    return [(str(path), s.st_size, s.st_ino, s.st_mtime_ns, s.st_ctime_ns) for path, s in found]


def written(build_dir: Path, *folders: str) -> list[tuple[str, int, int]]:
    """The state of output files, which stays the same when they are linked into the next build's folder."""
    found = (
        (path, path.stat()) for name in folders for path in sorted((build_dir / name).rglob("*")) if path.is_file()
    )
    return [(path.relative_to(build_dir).as_posix(), s.st_size, s.st_mtime_ns) for path, s in found]


@cache
def _program() -> list[tuple[Any, ...]]:
    return stamps(sorted(Path(biotope.__file__).parent.rglob("*.py")))
