"""Find a project, its files and its boundary."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, cast

from biotope.core.errors import BiotopeError, Place
from biotope.core.files import Stamp, remove, stamp_of

HIDDEN = ".biotope"
_Parsed = TypeVar("_Parsed")


@dataclass(frozen=True)
class Project:
    """A project's root, and the places outside it that the user has allowed.

    Each command makes its own, which remembers in `stamps` the state of each file before the command first read it.
    """

    root: Path
    allowed: tuple[Path, ...] = ()
    stamps: dict[Path, Stamp] = field(default_factory=dict, init=False, compare=False, repr=False)
    _parsed: dict[object, tuple[Stamp, Any]] = field(default_factory=dict, init=False, compare=False, repr=False)

    @classmethod
    def find(cls, start: str | os.PathLike[str] = ".", allow_outside: Iterable[str | os.PathLike[str]] = ()) -> Project:
        """The project that holds `start`. A folder with only `schemas/` or `mappings/` counts, if no other does."""
        here = Path(start).resolve()
        if not here.exists():
            raise BiotopeError(f"{start} does not exist.", code="missing_file", file=str(start))
        folders = [here, *here.parents]
        marked = [f for f in folders if (f / HIDDEN).is_dir() or (f / "project.yaml").is_file()]
        marked += [f for f in folders[:1] if (f / "schemas").is_dir() or (f / "mappings").is_dir()]
        if not marked:
            raise BiotopeError(
                f"{here} is not in a biotope project. Start one with `biotope init`.",
                code="no_project",
                folder=str(here),
            )
        return cls(marked[0], tuple(Path(path).resolve() for path in allow_outside))

    @property
    def intent_file(self) -> Path:
        hidden, visible = self.root / HIDDEN / "project.yaml", self.root / "project.yaml"
        return visible if visible.is_file() and not hidden.is_file() else hidden

    @property
    def datasets(self) -> Path:
        return self.root / HIDDEN / "datasets"

    @property
    def schemas(self) -> Path:
        return self.root / "schemas"

    @property
    def alignment(self) -> Path:
        return self.root / "alignment.yaml"

    @property
    def expectations(self) -> Path:
        return self.schemas / "expect.yaml"

    @property
    def expectation_files(self) -> list[Path]:
        """The file of expectations if it exists, and one with the other extension, which is refused."""
        return [path for path in (self.expectations, self.expectations.with_suffix(".yml")) if os.path.lexists(path)]

    def mapping_files(self, folder: Path | None = None) -> list[Path]:
        """The mappings in build order: sorted `*.yaml`, then sorted `*.yml`. `x.mapping.yaml` hides `x.yaml`."""
        folder = folder or self.root / "mappings"
        paths = [path for end in ("yaml", "yml") for path in sorted(folder.glob(f"*.{end}")) if path.name[0] != "."]
        hidden = {path.stem.removesuffix(".mapping") for path in paths if path.stem.endswith(".mapping")}
        return [path for path in paths if path.stem not in hidden]

    def shown(self, path: Path) -> str:
        """A path as messages and stored files give it: relative to the root where it is inside."""
        absolute = Path(os.path.abspath(path))  # noqa: PTH100 - links stay as the user named them
        return (absolute.relative_to(self.root) if absolute.is_relative_to(self.root) else absolute).as_posix()

    def permit(self, path: Path, place: Place | None = None) -> Path:
        """Return `path` if it stays in the project, or an allowed place, once links are followed.

        Every path that comes from a project's files or folders passes through here before it is read or written.
        """
        try:
            real = path.resolve()
            f"{path}{real}".encode()
        except UnicodeError as error:
            raise BiotopeError(
                f"the name {str(path)!a} is not valid UTF-8. Rename it.", place, code="invalid_path"
            ) from error
        except (ValueError, RuntimeError) as error:  # a NUL in the name; a loop of links
            raise BiotopeError(f"{str(path)!r} is not a usable path: {error}", place, code="invalid_path") from error
        if not any(real.is_relative_to(folder) for folder in (self.root, *self.allowed)):
            folder = real if real.is_dir() else real.parent
            shown = self.shown(path)
            leads = f"{shown} is" if shown == real.as_posix() else f"{shown} leads to {real},"
            raise BiotopeError(
                f"{leads} outside the project. If you trust it, pass --allow-outside {folder}",
                place,
                code="outside_project",
                file=shown,
                allow=str(folder),
            )
        self.stamp(path)
        return path

    def stamp(self, path: Path) -> Stamp:
        """A file's state when it was first permitted or stamped, and so before it was read."""
        if path not in self.stamps:
            self.stamps[path] = stamp_of(path)
        return self.stamps[path]

    def parse_once(self, path: Path, parse: Callable[[Project, Path], _Parsed]) -> _Parsed:
        """`parse(self, path)`, or its last result if the file is unchanged since."""
        key, now = (parse, path), stamp_of(self.permit(path))
        if key not in self._parsed or self._parsed[key][0] != now:
            self._parsed[key] = now, parse(self, path)
        return cast("_Parsed", self._parsed[key][1])

    @contextmanager
    def lock(self) -> Iterator[Path]:
        """Be the only command that changes this project. Yields an empty scratch folder, which goes away afterwards."""
        from filelock import FileLock, Timeout

        self.permit(self.root / HIDDEN).mkdir(exist_ok=True)
        lock, scratch = FileLock(self.permit(self.root / HIDDEN / ".lock")), self.root / HIDDEN / "tmp"
        try:
            lock.acquire(timeout=1)
        except Timeout:
            raise BiotopeError(
                "another biotope command is changing this project. Try again when it ends.", code="project_locked"
            ) from None
        try:
            remove(scratch)
            scratch.mkdir()
            yield scratch
        finally:
            remove(scratch)
            lock.release()
