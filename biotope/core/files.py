"""Change files and folders so that a kill at any moment leaves the old version or the new one."""

from __future__ import annotations

import ctypes
import os
import shutil
import stat
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_AT_FDCWD = -100
_EXCHANGE = 2  # RENAME_EXCHANGE on Linux, RENAME_SWAP on macOS
_TEMPORARY, _IN_USE = "biotope-spill-", "files"
_TICK = 0.01  # seconds between the times that a file system can tell apart

Stamp = tuple[int, ...]


def stamp_of(path: Path) -> Stamp:
    """What changes whenever a file's content may have: its size, inode and times, and its link's. Empty for no file.

    A second edit within one tick of the file system's clock would leave no trace, so this waits for the tick to end.
    """
    try:
        status, link = path.stat(), path.lstat()
    except OSError:
        return ()
    if not stat.S_ISREG(status.st_mode):
        return ()
    tick = _TICK if status.st_ctime_ns % 10**9 else 1  # some file systems count whole seconds
    if 0 <= (age := time.time() - status.st_ctime) < tick:
        time.sleep(tick - age)
    return status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns, link.st_ctime_ns


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write; it becomes `path` if the block ends well. A later call reuses what a kill left."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    draft.unlink(missing_ok=True)
    try:
        yield draft
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Replace a file with UTF-8 text, keeping the line ends as given."""
    with replacing(path) as draft:
        draft.write_bytes(text.encode())


@contextmanager
def temporary_folder(parent: Path) -> Iterator[Path]:
    """Yield a private folder in `parent`, which other processes may share. Those of killed processes are removed."""
    from filelock import FileLock, Timeout

    parent.mkdir(parents=True, exist_ok=True)
    for other in parent.glob(f"{_TEMPORARY}*/{_IN_USE}"):
        with suppress(Timeout, OSError):  # it is in use, or another user's
            if not other.parent.is_symlink():
                with FileLock(other.with_name("lock"), timeout=0):
                    shutil.rmtree(other.parent)
    folder = Path(tempfile.mkdtemp(prefix=_TEMPORARY, dir=parent))
    try:
        with FileLock(folder / "lock"):
            (folder / _IN_USE).mkdir()  # only now, so that nobody takes a new folder for an abandoned one
            yield folder / _IN_USE
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def exchange(a: Path, b: Path) -> bool:
    """Swap two folders in one step. False where the system or the file system cannot, as on Windows or NFS."""
    first, second = os.fsencode(a), os.fsencode(b)
    if sys.platform == "darwin":
        return bool(ctypes.CDLL(None).renamex_np(first, second, _EXCHANGE) == 0)
    swap = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    return swap is not None and swap(_AT_FDCWD, first, _AT_FDCWD, second, _EXCHANGE) == 0


def is_folder(path: Path) -> bool:
    """Whether `path` is a folder, and no link to one."""
    return path.is_dir() and not path.is_symlink()


def remove(path: Path) -> None:
    """Delete a file, a link or a whole folder, if it is there. Links are never followed."""
    if not is_folder(path):
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except PermissionError:  # it holds a read-only folder
        for folder, _, _ in os.walk(path):
            Path(folder).chmod(stat.S_IRWXU)
        shutil.rmtree(path)


def share(source: Path, target: Path) -> None:
    """Make a file or folder appear at `target` too, without copying bytes where the file system has hard links."""
    mode = source.lstat().st_mode
    if not target.parent.is_dir():
        target.parent.mkdir(parents=True, exist_ok=True)
    if stat.S_ISLNK(mode):
        target.symlink_to(source.readlink())
    elif stat.S_ISDIR(mode):
        target.mkdir(exist_ok=True)
        for child in source.iterdir():
            share(child, target / child.name)
    else:
        try:
            target.hardlink_to(source)
        except OSError:
            shutil.copy2(source, target)
