"""Put a finished draft in the place of the last build, keeping whatever users have put in that folder.

A kill at any moment leaves a whole build in `build/`, with the users' files:

1. The users' files are linked into the draft, `.build.new`, and it is swapped with `build/`. The new build now stands.
2. The original folder, set aside as `.build.old`, gets the new files in place of the old, and is swapped back. So it
   keeps its owner, mode and ACLs, and a shell or notebook that stands in it is not left in a deleted folder.
3. `.build.old` is cleared. A file that a user saved into it meanwhile moves to `build/`.

Where the file system cannot swap two folders, step 1 takes two renames, and step 2 is left out.
"""

from __future__ import annotations

import os
import shutil
import stat
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from biotope.core.errors import BiotopeError, Finding, Place
from biotope.core.files import exchange, is_folder, remove, share
from biotope.core.project import Project
from biotope.export.config import CONFIG, read_config
from biotope.graph.graph import GRAPH, PREVIOUS
from biotope.pipeline.folder import BUILT_FROM, CACHE, OWN_FILES, SCRIPT, beside
from biotope.pipeline.own_files import OwnFiles, record_of, walk


class Draft:
    """The folder in which a build is made. `last` lists the files that it may take from `build_dir`."""

    def __init__(self, project: Project, build_dir: Path) -> None:
        self.project, self.build_dir, self.folder = project, build_dir, beside(build_dir, "new")
        self._own = OwnFiles(Path(os.path.relpath(project.root, build_dir)).as_posix())
        self.last = _own_files(project, build_dir)
        if self.last.project not in (None, self._own.project):
            self.last = OwnFiles()  # another project's build is no cache, and no graph to compare with

    def keep(self, *paths: str) -> None:
        """Take files or folders from the last build as they are."""
        for name, record in self.last.under(*paths).items():
            share(self.build_dir / name, self.folder / name)
            self._own.files[name] = record

    def keep_previous_graph(self, *, has_changed: bool) -> None:
        """Keep the last graph that differed from the draft's, for `view` and `diff`. Failing that, keep the last."""
        if not has_changed and self.last.under(PREVIOUS):
            self.keep(PREVIOUS)
            return
        for name in self.last.under(GRAPH):
            share(self.build_dir / name, self.folder / PREVIOUS / name.removeprefix(f"{GRAPH}/"))

    def reject(self) -> Path:
        """Set the draft aside, in place of any that was rejected before, and return where it is."""
        rejected = beside(self.build_dir, "rejected")
        remove(rejected)
        return self.folder.rename(rejected)

    def users_config(self) -> bytes | None:
        """BioCypher's configuration, if the user has edited it."""
        return (self.build_dir / CONFIG).read_bytes() if _has_users_config(self.project, self.build_dir) else None

    def written(self, *paths: str) -> list[tuple[str, int, int]]:
        """The name, size and time of each file in some of the draft's folders."""
        entries = (entry for path in paths for entry in walk(self.folder / path, f"{path}/"))
        return sorted((name, s.st_size, s.st_mtime_ns) for name, s in entries if stat.S_ISREG(s.st_mode))

    def last_written(self, *paths: str) -> list[tuple[str, int, int]]:
        """What `written` gave in the last build, if those files are still as it left them."""
        return [(name, size, time) for name, (size, time, _) in self.last.under(*paths).items()]

    def _is_same_as_last(self) -> bool:
        """Whether the draft holds just the last build's files, of which the small ones may have been written anew."""
        own, last = self._own, self.last
        if own.files.keys() != last.files.keys() - {OWN_FILES} or own.folders != last.folders:
            return False
        written = [name for name, record in own.files.items() if record != last.files[name]]
        with suppress(OSError):
            return set(written) <= {CACHE, BUILT_FROM, SCRIPT} and all(
                (self.folder / name).read_bytes() == (self.build_dir / name).read_bytes() for name in written
            )
        return False

    def publish(self) -> list[Finding]:
        """Make the draft the build. Warns of each file of a user's that had to give its name to an output."""
        build_dir, retired = self.build_dir, beside(self.build_dir, "old")
        remove(beside(build_dir, "rejected"))
        if has_users_config := _has_users_config(self.project, build_dir):
            remove(self.folder / CONFIG)
            self._own.files.pop(CONFIG, None)
        self._own.add_new(self.folder)
        if self._is_same_as_last():
            return []
        self._own.write(self.folder)
        if has_users_config and (build_dir / CONFIG).parent.is_symlink():  # the link gives way to a folder
            shutil.copy2(build_dir / CONFIG, self.folder / CONFIG)
        if not build_dir.exists():
            self.folder.rename(build_dir)
            return []
        old = _own_files(self.project, build_dir)
        renamed = _link_users_files(build_dir, self.folder, old)
        with _keeping_working_folder():
            self.folder.rename(retired)
            if exchange(retired, build_dir):
                with suppress(OSError):  # the new build stands already
                    _refit(retired, _own_files(self.project, retired), build_dir, self._own)
                    exchange(retired, build_dir)
            else:
                retired.rename(self.folder)
                build_dir.rename(retired)
                self.folder.rename(build_dir)
            with suppress(OSError):  # the next build tries again
                renamed |= _clear(self.project, retired, build_dir)
        return [
            Finding(
                f"the build writes this name, so your version is now {self.project.shown(build_dir / new)}.",
                Place(self.project.shown(build_dir / name)),
                "warning",
                code="user_file_renamed",
                facts={"name": name, "new_name": new},
            )
            for name, new in renamed.items()
        ]


@contextmanager
def drafting(project: Project, build_dir: Path) -> Iterator[Draft]:
    """Be the only build that writes `build_dir`, and yield an empty draft. It is deleted unless it was published."""
    folder, retired = beside(build_dir, "new"), beside(build_dir, "old")
    with _locked(build_dir):
        if not is_folder(retired):
            remove(retired)
        elif build_dir.exists():
            _clear(project, retired, build_dir)
        else:
            retired.rename(build_dir)
        remove(folder)
        folder.mkdir()
        try:
            if build_dir.exists():  # a private build has a private draft
                folder.chmod(build_dir.stat().st_mode | stat.S_IRWXU)
            yield Draft(project, build_dir)
        finally:
            remove(folder)


@contextmanager
def _locked(build_dir: Path) -> Iterator[None]:
    """The project's lock is not enough, since two projects may name one `--out`."""
    from filelock import FileLock, Timeout

    path = beside(build_dir, "lock")
    if path.is_symlink():
        path.unlink()
    lock = FileLock(path)
    try:
        lock.acquire(timeout=1)
    except Timeout:
        message = f"another build is writing {build_dir}. Try again when it ends, or choose another --out."
        raise BiotopeError(message, code="build_dir_locked", build_dir=str(build_dir)) from None
    try:
        yield
    finally:
        with suppress(OSError):
            path.unlink()
        lock.release()


@contextmanager
def _keeping_working_folder() -> Iterator[None]:
    """Return to the same path, if this process stands in a folder that the block replaces."""
    here = None
    with suppress(OSError):
        here = Path.cwd()
    yield
    if here:
        with suppress(OSError):
            os.chdir(here)


def _has_users_config(project: Project, build_dir: Path) -> bool:
    try:
        return read_config(project, build_dir).is_own
    except BiotopeError:
        return True


def _own_files(project: Project, build_dir: Path) -> OwnFiles:
    """BioCypher's configuration is the one output that users are meant to edit: its content tells whose it is."""
    own, config = OwnFiles.of(build_dir), build_dir / CONFIG
    own.files.pop(CONFIG, None)
    if config.is_file() and config.resolve() == config and not _has_users_config(project, build_dir):
        own.files[CONFIG] = record_of(config)
    return own


def _link_users_files(build_dir: Path, draft: Path, own: OwnFiles, name: str = "") -> dict[str, str]:
    """Make all that is not `own` appear in the draft too. Returns the new names of what clashed with an output."""
    source, target, renamed = build_dir / name, draft / name, dict[str, str]()
    target.mkdir(exist_ok=True)
    for child in sorted(source.iterdir()):
        inner = f"{name}/{child.name}" if name else child.name
        if inner in own.files:
            continue
        place = target / child.name
        if child.is_mount():
            message = f"{child} is a mount point, which a build cannot keep. Unmount it, or choose another --out."
            raise BiotopeError(message, code="unusable_build_dir", build_dir=str(build_dir))
        if is_folder(child) and (is_folder(place) or not place.exists()):
            is_stale = inner in own.folders and not place.exists()
            renamed |= _link_users_files(build_dir, draft, own, inner)
            if is_stale and not any(place.iterdir()):
                place.rmdir()
        elif not _is_same_file(child, place) and not _holds_only(own, child, inner):
            if os.path.lexists(place):
                place = _free_name(place, source)
                renamed[inner] = place.relative_to(draft).as_posix()
            with suppress(FileNotFoundError):  # it was deleted meanwhile
                share(child, place)
    with suppress(OSError):  # only a member of the group may
        shutil.chown(target, group=source.stat().st_gid)
    shutil.copymode(source, target)
    return renamed


def _holds_only(own: OwnFiles, folder: Path, name: str) -> bool:
    """Whether a folder is a build's, with nothing of a user's in it."""
    return name in own.folders and all(each in own.files or each in own.folders for each, _ in walk(folder, f"{name}/"))


def _refit(original: Path, old: OwnFiles, build_dir: Path, new: OwnFiles) -> None:
    """Replace a folder's `old` files with the `new` ones of `build_dir`."""
    standing = {name for name, record in new.files.items() if old.files.get(name) == record} - {OWN_FILES}
    standing = {name for name in standing if os.path.samefile(f"{original}/{name}", f"{build_dir}/{name}")}  # noqa: PTH121
    _delete(original, old, keep_folders=new.folders, keep_files=standing)
    for name in [*new.folders, *(name for name in new.files if name not in standing)]:
        source, target = build_dir / name, original / name
        if (is_folder(source) and is_folder(target)) or _is_same_file(source, target):
            continue
        if name == OWN_FILES and name in old.files:
            target.unlink()
        elif os.path.lexists(target):
            target.rename(_free_name(target, target.parent))
        if is_folder(source):
            target.mkdir()
        else:
            share(source, target)


def _delete(folder: Path, own: OwnFiles, keep_folders: list[str], keep_files: Collection[str] = ()) -> None:
    """Delete a build's files, but for their list: after a kill, it tells which of the rest are still to go."""
    if OWN_FILES not in own.files and not os.path.lexists(folder / OWN_FILES):
        own.write(folder)
    for name in own.files.keys() - {OWN_FILES, *keep_files}:
        (folder / name).unlink(missing_ok=True)
    for name in sorted(set(own.folders) - set(keep_folders), reverse=True):
        with suppress(OSError):  # it holds files of a user's
            (folder / name).rmdir()


def _clear(project: Project, retired: Path, build_dir: Path) -> dict[str, str]:
    """Remove a replaced folder, moving to `build_dir` whatever only it holds. Returns the new names of what clashed."""
    for name, status in [("", retired.stat()), *walk(retired)]:
        if stat.S_ISDIR(status.st_mode) and not status.st_mode & stat.S_IWUSR:
            (retired / name).chmod(status.st_mode | stat.S_IWUSR)
    own, renamed = _own_files(project, retired), {}
    _delete(retired, own, keep_folders=[])

    def merge(source: Path, target: Path) -> None:
        for child in sorted(source.iterdir(), key=lambda each: each.name == OWN_FILES):
            place = target / child.name
            if is_folder(child) and is_folder(place):
                merge(child, place)
            elif not os.path.lexists(place):
                child.rename(place)
            elif (child == retired / OWN_FILES and OWN_FILES in own.files) or _is_kept(child, place):
                remove(child)
            else:
                new = child.rename(_free_name(place, target))
                renamed[place.relative_to(build_dir).as_posix()] = new.relative_to(build_dir).as_posix()
        source.rmdir()

    merge(retired, build_dir)
    return renamed


def _is_kept(file: Path, place: Path) -> bool:
    """Whether a file is at `place` too, or under one of the names that a clash gives."""
    return _is_same_file(file, place) or any(_is_same_file(file, other) for other in place.parent.glob("*.kept*"))


def _is_same_file(a: Path, b: Path) -> bool:
    """Whether one was made from the other by `share`. Both may be folders."""
    try:
        if a.is_symlink() or b.is_symlink():
            return a.readlink() == b.readlink()
        if a.is_dir():
            return b.is_dir() and all(_is_same_file(child, b / child.name) for child in a.iterdir())
        return a.samefile(b) or (a.is_file() and b.is_file() and record_of(a) == record_of(b))
    except OSError:
        return False


def _free_name(taken: Path, other_folder: Path) -> Path:
    """`gene.kept.csv` for `gene.csv`, or `gene.kept2.csv` and so on: the first that neither folder has."""
    names = (f"{taken.stem}.kept{number if number > 1 else ''}{taken.suffix}" for number in count(1))
    folders = taken.parent, other_folder
    return taken.with_name(next(name for name in names if not any(os.path.lexists(f / name) for f in folders)))
