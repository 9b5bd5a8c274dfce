"""Tell the files that a build wrote from those that users put in its folder. Only the first kind is ever deleted."""

from __future__ import annotations

import json
import os
import stat
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter

from biotope.core.files import write_text
from biotope.graph.graph import GRAPH, PREVIOUS
from biotope.pipeline.folder import CACHE, OWN_FILES
from biotope.pipeline.release_1 import written_by_release_1

_SAMPLE_BYTES = 1 << 20
CHECKED_WHOLE = 2 * _SAMPLE_BYTES  # up to this size, a record's checksum covers all of a file
_INTERNAL = (GRAPH, PREVIOUS, CACHE)  # nobody edits these, so one that differs from its record is just damaged

Record = tuple[int, int, int]  # size, time of change, and a checksum of both ends


@dataclass
class OwnFiles:
    """What a build wrote, by paths relative to its folder. It is stored there, as `own_files.json`."""

    project: str | None = None  # the project's root, seen from the folder; unknown for release 1.0
    files: dict[str, Record] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)

    @staticmethod
    def of(build_dir: Path) -> OwnFiles:
        """The folder's own files as they are now: without those that a user has since removed, replaced or edited."""
        entries = dict(walk(build_dir))
        files = {name: status for name, status in entries.items() if stat.S_ISREG(status.st_mode)}
        own = OwnFiles._read(build_dir) if OWN_FILES in files else None
        if own is None:
            names, folders = written_by_release_1(build_dir, entries)
            return OwnFiles(None, {name: record_of(build_dir / name) for name in names}, folders)
        own.files = {
            name: (files[name].st_size, files[name].st_mtime_ns, record[2])
            for name, record in own.files.items()
            if name in files and (name.split("/")[0] in _INTERNAL or is_unedited(build_dir / name, record))
        }
        own.folders = [name for name in own.folders if name in entries and stat.S_ISDIR(entries[name].st_mode)]
        return own

    @staticmethod
    def _read(build_dir: Path) -> OwnFiles | None:
        try:
            own = _parser().validate_json((build_dir / OWN_FILES).read_bytes())
        except ValueError:
            return None
        own.files[OWN_FILES] = record_of(build_dir / OWN_FILES)
        return own

    def write(self, build_dir: Path) -> None:
        write_text(build_dir / OWN_FILES, json.dumps(vars(self)))
        self.files[OWN_FILES] = record_of(build_dir / OWN_FILES)

    def add_new(self, build_dir: Path) -> None:
        """Record whatever the folder holds that is not recorded yet."""
        entries = dict(walk(build_dir))
        self.folders = [name for name, status in entries.items() if stat.S_ISDIR(status.st_mode)]
        for name in sorted(entries.keys() - self.files.keys() - set(self.folders)):
            self.files[name] = record_of(build_dir / name)

    def under(self, *paths: str) -> dict[str, Record]:
        """The files that are, or lie in, any of `paths`."""
        folders = tuple(f"{path}/" for path in paths)
        return {name: record for name, record in sorted(self.files.items()) if f"{name}/".startswith(folders)}


@cache
def _parser() -> TypeAdapter[OwnFiles]:
    return TypeAdapter(OwnFiles)


def walk(folder: Path | str, prefix: str = "") -> Iterator[tuple[str, os.stat_result]]:
    """Everything in a folder, at any depth, each folder before its content. Links are not followed."""
    try:
        with os.scandir(folder) as entries:
            children = sorted(entries, key=lambda entry: entry.name)
    except FileNotFoundError:
        return
    for child in children:
        try:
            status = child.stat(follow_symlinks=False)
        except FileNotFoundError:  # an editor's temporary file, say
            continue
        yield prefix + child.name, status
        if stat.S_ISDIR(status.st_mode):
            yield from walk(child.path, f"{prefix}{child.name}/")


def record_of(path: Path) -> Record:
    """A checksum of a whole export would slow every build, so it covers the first and the last megabyte."""
    status = path.stat()
    with path.open("rb") as file:
        checksum = zlib.crc32(file.read(_SAMPLE_BYTES))
        file.seek(max(_SAMPLE_BYTES, status.st_size - _SAMPLE_BYTES))
        return status.st_size, status.st_mtime_ns, zlib.crc32(file.read(), checksum)


def is_unedited(path: Path, record: Record) -> bool:
    """Copying a project changes the times of its files, so another time alone is no edit."""
    size, time, checksum = record
    status = path.stat()
    return status.st_size == size and (status.st_mtime_ns == time or record_of(path)[2] == checksum)
