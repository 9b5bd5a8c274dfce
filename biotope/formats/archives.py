"""Take files out of zip and tar archives. A member's name never becomes a path on disk."""

from __future__ import annotations

import lzma
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO

from biotope.formats.file import DataFile

MAX_MEMBERS = 1_000_000

_DAMAGED = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    RuntimeError,
    ValueError,
    OSError,
)


def is_named_as_archive(file: DataFile) -> bool:
    """Whether its name is that of a zip or tar file. The content would not do, since a workbook is a zip file too."""
    return file.suffix in (".zip", ".tar", ".tgz", ".tbz2", ".txz")


def is_archive(path: Path) -> bool:
    try:
        return zipfile.is_zipfile(path) or tarfile.is_tarfile(path)
    except (EOFError, zlib.error):
        return True  # and damaged, as unpacking will say


def unpack(archive: DataFile, wanted: Callable[[str], bool], scratch: Path | None) -> list[DataFile]:
    """Copy the wanted members to a new folder in `scratch`, and return them sorted. Without one, only list them."""
    folder = Path(tempfile.mkdtemp(prefix="unpacked-", dir=scratch)) if scratch else None
    copies, declared = {}, 0
    try:
        for number, (name, size, opener) in enumerate(_members(archive.path)):
            if number == MAX_MEMBERS:
                message = f"it has more than the limit of {MAX_MEMBERS:,} members."
                raise archive.error(message, code="too_many_members", limit=MAX_MEMBERS)
            declared += size  # neither library gives more bytes than a member declares
            archive.check_expansion(declared)
            name = name.removeprefix("./")
            if opener and wanted(name) and not name.startswith("__MACOSX/") and not Path(name).name.startswith("._"):
                copies[name] = _copy(opener, folder / str(number)) if folder else archive.path
    except _DAMAGED as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise archive.unpacking_error(error) from error
    return [
        DataFile(path, f"{archive.display_path}/{name}", name, archive=archive.archive or archive.path)
        for name, path in sorted(copies.items())
    ]


def _members(archive: Path) -> Iterator[tuple[str, int, Callable[[], IO[bytes] | None] | None]]:
    """Each member's name, size and opener. Folders, symbolic links and devices have no opener."""
    if tarfile.is_tarfile(archive):
        with tarfile.open(archive) as tar:
            files: dict[str, tarfile.TarInfo] = {}
            for entry in tar:
                if entry.isfile():
                    files[entry.name] = entry
                stored = files.get(entry.linkname, entry) if entry.islnk() else entry  # tar keeps a file's bytes once
                yield entry.name, stored.size, partial(tar.extractfile, stored) if stored.isfile() else None
    else:
        with zipfile.ZipFile(archive) as zipped:
            for part in zipped.infolist():
                yield part.filename, part.file_size, None if part.is_dir() else partial(zipped.open, part)


def _copy(opener: Callable[[], IO[bytes] | None], target: Path) -> Path:
    with target.open("wb") as copy:
        if source := opener():
            shutil.copyfileobj(source, copy)
    return target
