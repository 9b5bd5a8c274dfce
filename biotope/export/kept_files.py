"""Let a target keep the files of the last build whose tables have not changed."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from biotope.core.files import share


class KeptFiles:
    """`last_files` are the last build's outputs, and `last_digests` the `digests` that it ended with."""

    def __init__(self, last_files: Iterable[Path] = (), last_digests: Collection[str] = ()) -> None:
        self._last_files = {path.name: path for path in last_files}
        self._last_digests = set(last_digests)
        self.digests: list[str] = []  # each of a file as it was written, and of what it was made from

    def keep_or_write(self, path: Path, tables: Iterable[Path], recipe: object, write: Callable[[], None]) -> None:
        """Take the last build's file if it came from the very same files of `tables` by the same `recipe`."""
        made_from = repr((recipe, [(each.st_ino, each.st_size, each.st_mtime_ns) for each in map(Path.stat, tables)]))
        last = self._last_files.get(path.name)
        if last and last.is_file() and _digest(last, made_from) in self._last_digests:
            share(last, path)
        else:
            write()
        self.digests.append(_digest(path, made_from))


def _digest(file: Path, made_from: str) -> str:
    status = file.stat()
    return hashlib.sha256(repr((file.name, status.st_size, status.st_mtime_ns, made_from)).encode()).hexdigest()[:24]
