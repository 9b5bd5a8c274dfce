"""Tell whether files are still what their manifest describes."""

from __future__ import annotations

import base64
import hashlib
import posixpath
import re
import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from biotope.core.errors import BiotopeError, Finding, Findings, Place, abridged, counted
from biotope.core.project import Project
from biotope.croissant.manifest import manifest_path
from biotope.croissant.model import Manifest, Resource
from biotope.formats.file import DataFile
from biotope.sources.locate import Locator
from biotope.sources.remote import is_remote
from biotope.values.shape import name_key

_BLOCK = 8 << 20  # large, since the thread must win the interpreter back after each block


def digest(path: Path, algorithm: str = "sha256") -> str:
    checksum = hashlib.new(algorithm, usedforsecurity=False)
    with path.open("rb", buffering=0) as file:
        while block := file.read(_BLOCK):
            checksum.update(block)
    return checksum.hexdigest()


def digest_of_all(paths: Sequence[Path]) -> str:
    """One checksum of several files, for a FileSet, to which Croissant gives none."""
    return hashlib.sha256(" ".join(sorted(map(digest, paths))).encode()).hexdigest()


def stated_digest(resource: Resource) -> tuple[str, str] | None:
    """The algorithm and the digest in hex. Many manifests hold a placeholder, which counts as none."""
    if resource.includes and "biotope:sha256" not in resource.node.raw:
        return None  # Croissant does not say what a FileSet's checksum is of
    for algorithm, size in (("sha256", 32), ("md5", 16)):
        stated = resource.node.text(algorithm)
        if re.fullmatch(f"[0-9a-fA-F]{{{2 * size}}}", stated):
            return algorithm, stated.lower()
        if re.fullmatch(f"[A-Za-z0-9+/]{{{-(-4 * size // 3)}}}={{{-size % 3}}}", stated):
            return algorithm, base64.b64decode(stated).hex()
    return None


def column_changes(described: Sequence[str], present: Sequence[str]) -> str:
    """Which columns are new or gone, for a warning: `; new columns: ward`."""
    changes = {"new": _missing(present, described), "gone": _missing(described, present)} if present else {}
    return "".join(f"; {how} columns: {abridged(names, 10)}" for how, names in changes.items() if names)


def _missing(names: Sequence[str], among: Sequence[str]) -> list[str]:
    known = {name_key(part.lstrip("#")) for name in among for part in (name, name.partition("/")[0])}
    return [name for name in names if known.isdisjoint(name_key(n.lstrip("#")) for n in (name, name.partition("/")[0]))]


class Drift:
    """Tells whether a resource's files have changed. Checksums are compared while the engine reads the files."""

    def __init__(self, resource: Resource, files: Sequence[DataFile], *, sizes_only: bool = False) -> None:
        self.resource, self._files = resource, files
        self._size = sum(file.path.stat().st_size for file in files)
        stated = resource.node.text("contentSize")
        self._stated_size = int(stated) if re.fullmatch("[0-9]{1,19}", stated) else None
        self.resized = self._changed = self._stated_size not in (None, self._size)
        self._thread = threading.Thread(target=self._compare, args=[sizes_only], daemon=True)
        self._thread.start()

    def _compare(self, sizes_only: bool) -> None:
        stated, paths = stated_digest(self.resource), [file.path for file in self._files]
        if not stated or self.resource.is_loaded_database or not all(map(Path.is_file, paths)):
            self._changed = False
        elif not self._changed and not (sizes_only and self._size > _BLOCK):
            try:
                actual = digest_of_all(paths) if self.resource.includes else digest(paths[0], stated[0])
            except OSError:
                return  # the engine, which reads the same file, says why
            self._changed = actual != stated[1]

    def warnings(self, columns: str = "") -> list[Finding]:
        """Wait for the checksum, and warn if it differs. `columns` is the text from `column_changes`."""
        self._thread.join()
        if not self._changed:
            return []
        how = "its checksum differs"
        if self._stated_size == self._size:
            how = "it has the same size, but other content"
        elif self._stated_size is not None:
            how = f"it had {counted(self._stated_size, 'byte')} and now has {self._size:,}"
        paths = [file.display_path for file in self._files]
        place = Place(posixpath.commonpath([path for path in paths if path[0] != "/"] or paths[:1]))
        message = f"changed since it was described: {how}{columns}. Run `biotope add --rebake` to describe it again."
        facts = {"size": self._size, "described_size": self._stated_size}
        return [Finding(message, place, "warning", code="file_changed", facts=facts)]


def changed_files(project: Project, manifest: Manifest) -> list[Finding]:
    """A warning for each local file with a checksum that has changed or is gone, whether or not a mapping reads it."""
    locator, findings = Locator(project, manifest), Findings()
    for resource in manifest.resources.values():
        if stated_digest(resource) and not resource.containers and not is_remote(resource.url):
            with findings.catching():
                findings.extend(Drift(resource, locator.files(resource)).warnings())
    return [replace(finding, severity="warning") for finding in findings]


def new_files(project: Project, manifest: Manifest) -> list[Finding]:
    """A warning if an added folder has gained files that no manifest describes."""
    locator = Locator(project, manifest)

    def has_own_manifest(path: Path) -> bool:
        places = (place for place in (path, *path.parents) if locator.base in place.parents)
        return any(manifest_path(project, place).is_file() for place in places)

    try:
        paths = [path for path in locator.unlisted() if path.name[:2] != "~$" and not has_own_manifest(path)]
    except BiotopeError:  # a new link that leads out of the project
        return []
    if not paths:
        return []
    names, folder = [path.relative_to(locator.base).as_posix() for path in paths], project.shown(locator.base)
    message = (
        f"it has {counted(len(names), 'file')} that its manifest lacks, and that nothing reads: {abridged(names, 5)}."
        f" Run `biotope add --rebake {folder}`."
    )
    return [Finding(message, Place(folder), "warning", code="new_files", facts={"files": names[:100]})]
