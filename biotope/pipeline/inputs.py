"""What a graph is built from, and whether any of it has changed: for the cache, and for the warning of a stale graph.

Mappings and rules are small, and are compared by content, so that a copied project or a reverted edit is unchanged.
Manifests and data are compared by their stamps, which `Project` takes before anything reads them.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from biotope.core.errors import Finding
from biotope.core.files import Stamp, stamp_of
from biotope.core.project import Project
from biotope.croissant.manifest import all_manifests, read_manifest

_LARGEST = 10_000_000  # bytes of a file that is compared by content


@dataclass(frozen=True)
class DataInputs:
    """The data that a plan reads. The cache keeps it, so that the next build can look for changes without a plan."""

    record_sets: tuple[tuple[str, str], ...] = ()  # the manifest's path, and the @id
    files: tuple[str, ...] = ()  # any other file that counts, or that would if it existed
    any_manifest: bool = False  # a table is found by its name in any manifest, so a new one could change the result

    def paths(self, project: Project) -> list[Path]:
        """The manifests and files, with each file set expanded as it is now."""
        from biotope.sources.records import record_files

        paths = [project.root / name for name in self.files] + (all_manifests(project) if self.any_manifest else [])
        for name, record_set in self.record_sets:
            manifest = read_manifest(project, project.root / name)
            paths += [manifest.path, *record_files(project, manifest, manifest.record_set(record_set))]
        return list(dict.fromkeys(paths))

    def unread_files(self, project: Project) -> list[Finding]:
        """A warning for each manifest whose folder has gained files, which the cache knows nothing of."""
        from biotope.sources.drift import new_files

        names = dict.fromkeys(name for name, _ in self.record_sets)
        return [each for name in names for each in new_files(project, read_manifest(project, project.root / name))]


def stamps(project: Project, paths: Iterable[Path]) -> list[tuple[str, Stamp]]:
    """The state of files before this command read them."""
    return [(str(path), project.stamp(path)) for path in paths]


def edited(project: Project, paths: Iterable[Path]) -> list[Path]:
    """The files that changed after this command first stamped them."""
    return [path for path in paths if stamp_of(path) != project.stamp(path)]


def fingerprints(project: Project, paths: Iterable[Path]) -> dict[str, str]:
    """A hash of each mapping or rule file that exists. One that may not be read gives its stamp."""

    def fingerprint(path: Path, stamp: Stamp) -> str:
        if stamp and path.resolve().is_relative_to(project.root) and stamp[0] <= _LARGEST and os.access(path, os.R_OK):
            return hashlib.sha256(path.read_bytes()).hexdigest()
        return str(stamp)

    stamped = [(path, project.stamp(path)) for path in paths]
    return {project.shown(path): fingerprint(path, stamp) for path, stamp in stamped if os.path.lexists(path)}
