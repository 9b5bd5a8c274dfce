"""Find a project, its files and its boundary."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from biotope.core.errors import BiotopeError, Place
from biotope.core.files import remove

HIDDEN = ".biotope"


@dataclass(frozen=True)
class Project:
    """A project's root, and the places outside it that the user has allowed."""

    root: Path
    allowed: tuple[Path, ...] = ()

    @classmethod
    def find(cls, start: str | os.PathLike[str] = ".", allow_outside: Iterable[str | os.PathLike[str]] = ()) -> Project:
        """The project that holds `start`. A folder with only `schemas/` or `mappings/` counts, if no other does."""
        here = Path(start).resolve()
        if not here.exists():
            raise BiotopeError(f"{start} does not exist.")
        folders = [here, *here.parents]
        marked = [f for f in folders if (f / HIDDEN).is_dir() or (f / "project.yaml").is_file()]
        marked += [f for f in folders[:1] if (f / "schemas").is_dir() or (f / "mappings").is_dir()]
        if not marked:
            raise BiotopeError(f"{here} is not in a biotope project. Start one with `biotope init`.")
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

    def mapping_files(self, folder: Path | None = None) -> list[Path]:
        """The mappings in build order: sorted `*.yaml`, then sorted `*.yml`. `x.mapping.yaml` hides `x.yaml`."""
        folder = folder or self.root / "mappings"
        found = [path for end in ("yaml", "yml") for path in sorted(folder.glob(f"*.{end}")) if path.name[0] != "."]
        hidden = {path.stem.removesuffix(".mapping") for path in found if path.stem.endswith(".mapping")}
        return [path for path in found if path.stem not in hidden]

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
            raise BiotopeError(f"the name {str(path)!a} is not valid UTF-8. Rename it.", place) from error
        except (ValueError, RuntimeError) as error:  # a NUL in the name; a loop of links
            raise BiotopeError(f"{str(path)!r} is not a usable path: {error}", place) from error
        if not any(real.is_relative_to(folder) for folder in (self.root, *self.allowed)):
            folder = real if real.is_dir() else real.parent
            shown = self.shown(path)
            leads = f"{shown} is" if shown == real.as_posix() else f"{shown} leads to {real},"
            raise BiotopeError(f"{leads} outside the project. If you trust it, pass --allow-outside {folder}", place)
        return path

    @contextmanager
    def lock(self) -> Iterator[Path]:
        """Be the only command that changes this project. Yields an empty scratch folder, which goes away afterwards."""
        from filelock import FileLock, Timeout

        self.permit(self.root / HIDDEN).mkdir(exist_ok=True)
        lock, scratch = FileLock(self.permit(self.root / HIDDEN / ".lock")), self.root / HIDDEN / "tmp"
        try:
            lock.acquire(timeout=1)
        except Timeout:
            raise BiotopeError("another biotope command is changing this project. Try again when it ends.") from None
        try:
            remove(scratch)
            scratch.mkdir()
            yield scratch
        finally:
            remove(scratch)
            lock.release()
