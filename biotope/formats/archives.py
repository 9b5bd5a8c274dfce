"""Take files out of zip and tar archives. A member's name never becomes a path on disk."""

from __future__ import annotations

import lzma
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO

from biotope.core.errors import BiotopeError, Place
from biotope.formats.file import CHUNK, check_expansion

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


def is_archive(path: Path) -> bool:
    try:
        return zipfile.is_zipfile(path) or tarfile.is_tarfile(path)
    except (EOFError, zlib.error):
        return True  # and damaged, as unpacking will say


def unpack(archive: Path, shown: str, wanted: Callable[[str], bool], scratch: Path | None) -> dict[str, Path]:
    """Copy the wanted members to a new folder in `scratch`, and return them by name. Without one, only list them."""
    folder = Path(tempfile.mkdtemp(prefix="unpacked-", dir=scratch)) if scratch else None
    found, declared, packed = {}, 0, archive.stat().st_size
    try:
        for number, (name, size, opener) in enumerate(_members(archive)):
            if number == MAX_MEMBERS:
                raise BiotopeError(f"it has more than the limit of {MAX_MEMBERS:,} members.", Place(shown))
            declared += size  # neither library gives more bytes than a member declares
            check_expansion(declared, packed, shown)
            name = name.removeprefix("./")
            if opener and wanted(name) and not name.startswith("__MACOSX/") and not Path(name).name.startswith("._"):
                found[name] = _copy(opener, folder / str(number)) if folder else archive
    except _DAMAGED as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise BiotopeError(f"cannot be unpacked: {error}. Get a whole copy of it.", Place(shown)) from error
    return dict(sorted(found.items()))


def _members(archive: Path) -> Iterator[tuple[str, int, Callable[[], IO[bytes] | None] | None]]:
    """Folders, links and devices have no opener."""
    if tarfile.is_tarfile(archive):
        with tarfile.open(archive) as tar:
            for entry in tar:
                yield entry.name, entry.size, partial(tar.extractfile, entry) if entry.isfile() else None
    else:
        with zipfile.ZipFile(archive) as zipped:
            for part in zipped.infolist():
                yield part.filename, part.file_size, None if part.is_dir() else partial(zipped.open, part)


def _copy(opener: Callable[[], IO[bytes] | None], target: Path) -> Path:
    source = opener()
    with target.open("wb") as copy:
        while source and (chunk := source.read(CHUNK)):
            copy.write(chunk)
    return target
