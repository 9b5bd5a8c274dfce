"""Find the files on disk that a manifest's FileObjects and FileSets stand for."""

from __future__ import annotations

import fnmatch
import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from biotope.core.errors import BiotopeError, nearest
from biotope.core.project import Project
from biotope.croissant.model import Manifest, Resource
from biotope.formats import archives
from biotope.formats.dialect import Dialect
from biotope.formats.file import DataFile

MAX_NESTING = 4  # of archives


def is_remote(url: str) -> bool:
    return bool(re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", url))


def url_name(url: str) -> str:
    """A safe name for the file at a URL."""
    name = unquote(re.split("[?#]", url)[0].rstrip("/").rpartition("/")[2])
    return re.sub(r"[^\w.+=@ -]", "_", name).lstrip(". ")[-60:] or "file"


def fetched_path(project: Project, manifest: Manifest, url: str) -> Path:
    """Where `fetch` keeps a remote file."""
    folder = hashlib.sha256(url.encode()).hexdigest()[:8]
    return project.root / "data" / "fetched" / url_name(manifest.path.stem) / folder / url_name(url)


def files_under(project: Project, folder: Path) -> Iterator[Path]:
    """A folder's files by name, without hidden ones. Links to permitted folders are followed, each once."""
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        real = project.permit(Path(parent)).resolve()
        folders[:] = [] if real in seen else sorted(name for name in folders if not name.startswith("."))
        if real not in seen:
            seen.add(real)
            yield from (path for name in sorted(names) if name[0] != "." and (path := Path(parent, name)).is_file())


def _fixed_folder(pattern: str) -> str:
    """The folders before a pattern's first wildcard: `a/b`, for `a/b/*.csv`."""
    return re.split(r"[*?\[]", pattern)[0].rpartition("/")[0]


class Locator:
    """Finds the files of a manifest's resources. `outer` gathers those that lie on disk, and not in an archive."""

    def __init__(self, project: Project, manifest: Manifest) -> None:
        self.project, self.manifest = project, manifest
        self.outer: dict[Resource, list[DataFile]] = {}
        self._added: Path | None = None
        self.base = manifest.path.parent
        path = project.root / project.shown(manifest.path)
        if path.is_relative_to(project.datasets):
            self._added = path.relative_to(project.datasets).with_suffix("")
            folder, named = project.root / self._added, Path(manifest.name.replace("\0", "") or ".")
            if named.name and named.with_suffix("") == self._added and (project.root / named).is_dir():
                folder = project.root / named  # 0.8.0 called the manifest of `v1.2` `v1.jsonld`
            self.base = folder if folder.is_dir() else project.root

    def resource(self, name: str) -> Resource:
        """The resource with this id. One that is not listed is the file or folder of that name, as in biotope 0.8."""
        if listed := self.manifest.resources.get(name):
            return listed
        folder = self.project.permit(self.base / name).is_dir()
        url, includes = ("", (f"{name}/**/*.parquet",)) if folder else (name, ())
        return Resource(name, url, includes, (), (), (), Dialect(), self.manifest.node, "", {})

    def files(self, resource: Resource, scratch: Path | None = None, depth: int = 0) -> list[DataFile]:
        """A resource's files. Members of archives are unpacked into `scratch` or, without one, only named."""
        files, refusal = list[DataFile](), None
        for container in self._containers(resource, depth):
            try:
                holders = self.files(container, scratch, depth + 1)
            except BiotopeError as error:
                refusal = refusal or error
                continue
            files += [file for holder in holders for file in self._inside(holder, resource, scratch)]
        if refusal and (files or self._has_no_folder(resource)):
            raise refusal
        if not resource.containers or refusal:  # without its archive or mirror, the files may lie here unpacked
            try:
                files = self.outer[resource] = self._on_disk(resource)
            except BiotopeError as error:
                raise refusal or error from None
        if not files:
            where = ", ".join(resource.containers) or self.project.shown(self.base)
            wanted = resource.url or ", ".join(resource.includes)
            message = f"no file in {where} matches '{wanted}'."
            raise refusal or BiotopeError(message, resource.node.place, code="missing_file", file=wanted)
        return files

    def unlisted(self) -> list[Path]:
        """The files of a folder that `add` described, for which the manifest has no resource."""
        resources = [each for each in self.manifest.resources.values() if not each.containers]
        if self._added is None or self.base == self.project.root or not any("-file" in each.id for each in resources):
            return []
        urls = {name for each in resources for name in (each.url, unquote(each.url))}
        file_sets = [each for each in resources if each.includes]

        def is_listed(path: Path) -> bool:
            name = path.relative_to(self.base).as_posix()
            return name in urls or self._shown(path) in urls or any(self._matches(each, name) for each in file_sets)

        return [path for path in files_under(self.project, self.base) if not is_listed(path)]

    def _has_no_folder(self, resource: Resource) -> bool:
        """Whether looking for an archive's files on disk would find those of other datasets."""
        return self.base == self.project.root and not all(map(_fixed_folder, resource.includes or [resource.url]))

    def find_outer(self, resource: Resource) -> None:
        """Fill `outer` without opening any archive."""
        try:
            for container in self._containers(resource, 0):
                self._find_container(container, 1)
        except BiotopeError:
            self.files(resource)
        if not resource.containers or any(file.path.is_dir() for outer in self.outer.values() for file in outer):
            self.files(resource)

    def _find_container(self, resource: Resource, depth: int) -> None:
        for container in self._containers(resource, depth):
            self._find_container(container, depth + 1)
        if not resource.containers:
            self.files(resource)

    def _containers(self, resource: Resource, depth: int) -> list[Resource]:
        if depth > MAX_NESTING:
            message = f"containedIn loops, or passes the limit of {MAX_NESTING} levels."
            raise BiotopeError(message, resource.node.place, code="nested_too_deep", limit=MAX_NESTING)
        for name in resource.containers:
            if name not in self.manifest.resources:
                known = list(self.manifest.resources)
                message = f"containedIn names '{name}', which is not there. {nearest(name, known)}"
                raise BiotopeError(message, resource.node.place, code="unknown_resource", resource=name, known=known)
        return [self.manifest.resources[name] for name in dict.fromkeys(resource.containers)]

    def _inside(self, holder: DataFile, resource: Resource, scratch: Path | None) -> list[DataFile]:
        if holder.path.is_dir():
            files = self._on_disk(resource, holder.path)
            self.outer.setdefault(resource, []).extend(files)
            return files
        if not archives.is_archive(holder.path):
            if resource.url:  # one compressed file
                return [replace(holder, name=resource.url)]
            message = f"{holder.display_path} is no zip or tar archive, and no folder."
            raise BiotopeError(message, resource.node.place, code="not_an_archive", file=holder.display_path)
        return archives.unpack(holder, lambda name: self._matches(resource, name), scratch)

    def _on_disk(self, resource: Resource, folder: Path | None = None) -> list[DataFile]:
        if not resource.includes:
            path = self._file(resource, folder)
            return [
                DataFile(path, self._shown(path), url_name(resource.url) if is_remote(resource.url) else resource.url)
            ]
        folder, files = folder or self.base, {}
        for pattern in resource.includes:
            fixed = _fixed_folder(pattern)
            for path in files_under(self.project, self.project.permit(folder / fixed, resource.node.place)):
                name = "/".join(filter(None, (fixed, path.relative_to(folder / fixed).as_posix())))
                if self._matches(resource, name):
                    files[name] = DataFile(self.project.permit(path), self._shown(path), name.removeprefix("./"))
        return [files[name] for name in sorted(files)]

    def _shown(self, path: Path) -> str:
        return self.project.shown(path)

    def _file(self, resource: Resource, folder: Path | None) -> Path:
        url, place = resource.url, resource.node.place
        if not url:
            raise BiotopeError(f"'{resource.id}' has neither contentUrl nor includes.", place, code="invalid_manifest")
        if is_remote(url):
            path = self.project.permit(fetched_path(self.project, self.manifest, url), place)
            if path.is_file():
                return path
            manifest = self._shown(self.manifest.path)
            fix = f"Run `biotope fetch {manifest}`." if can_fetch(resource) else f"Copy its files to {self.base}."
            message = f"'{resource.id}' is remote and has not been downloaded. {fix}"
            raise BiotopeError(message, place, code="not_fetched", resource=resource.id)
        bases = [folder or self.base]
        if self._added and not folder:
            from_root = resource.is_loaded_database or Path(url).is_relative_to(self._added.parent)
            bases += [self.project.root] * from_root
            bases += [self.project.root / self._added.parent] * (self.base == self.project.root)
        for base in bases:
            for name in (url, unquote(url)):
                if (path := self.project.permit(base / name, place)).is_file() or path.is_dir():
                    return path
        fix = "Restore it or, if it is gone for good, run `biotope add --rebake`."
        missing = self._shown(bases[0] / url)
        raise BiotopeError(f"the file {missing} is missing. {fix}", place, code="missing_file", file=missing)

    def _matches(self, resource: Resource, name: str) -> bool:
        """Whether a resource has the file of this name.

        `*` crosses `/`, except in the file sets that `add` writes, where a subfolder is another table.
        """
        if not resource.includes:
            return name in (resource.url.removeprefix("./"), unquote(resource.url))
        levelled = self._added is not None and resource.id.endswith("-fileset")

        def fits(pattern: str) -> bool:
            if levelled and "**" not in pattern and pattern.count("/") != name.count("/"):
                return False
            spellings = {pattern, pattern.replace("**/", ""), pattern.removeprefix("./")}
            return any(fnmatch.fnmatchcase(name, spelling) for spelling in spellings)

        return any(map(fits, resource.includes)) and not any(map(fits, resource.excludes))


def can_fetch(resource: Resource) -> bool:
    """Whether it is one file on the web, not a repository or a folder."""
    listing = any(each.startswith("git+") or each.endswith("directory") for each in resource.media_types)
    return bool(re.match("https?://", resource.url, re.IGNORECASE)) and not listing
