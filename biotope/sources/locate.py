"""Find the files on disk that a manifest's FileObjects and FileSets stand for."""

from __future__ import annotations

import fnmatch
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from biotope.core.errors import BiotopeError, Place, nearest
from biotope.core.project import Project
from biotope.croissant.jsonld import Node, as_list
from biotope.croissant.model import Manifest, Resource
from biotope.formats import archives
from biotope.formats.dialect import Dialect
from biotope.formats.file import DataFile
from biotope.sources.downloads import DOWNLOADS, downloads_of
from biotope.sources.remote import (
    can_download,
    fetched_file,
    fetched_folder,
    hub_repository,
    is_remote,
    is_remote_folder,
    is_repository,
    shown_url,
)

MAX_NESTING = 4  # of archives
PORTABLE_SUFFIX = ".croissant.jsonld"  # of a manifest's copy beside its data, which is no data itself


def files_under(project: Project, folder: Path) -> Iterator[Path]:
    """A folder's files by name, without hidden ones. Links to permitted folders are followed, each once."""
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        real = project.permit(Path(parent)).resolve()
        folders[:] = [] if real in seen else sorted(name for name in folders if not name.startswith("."))
        if real not in seen:
            seen.add(real)
            visible = (name for name in sorted(names) if name[0] != "." and not name.endswith(PORTABLE_SUFFIX))
            yield from (path for name in visible if (path := Path(parent, name)).is_file())


def _fixed_folder(pattern: str) -> str:
    """The folders before a pattern's first wildcard: `a/b`, for `a/b/*.csv`."""
    return re.split(r"[*?\[]", pattern)[0].rpartition("/")[0]


def _container_steps(resource: Resource, container: Resource) -> list[Node]:
    """The transforms that a resource's `containedIn` applies to one of its containers."""
    sources = (
        Node(raw, resource.node.document)
        for raw in as_list(resource.node.terms.get("containedIn"))
        if isinstance(raw, dict)
    )
    named = (source for source in sources if container.id in (source.text("fileObject"), source.text("fileSet")))
    return [step for source in named for step in source.nodes("transform")]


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
            self.base = folder if folder.is_dir() or DOWNLOADS in manifest.node.raw else project.root

    def resource(self, name: str) -> Resource:
        """The resource with this id. One that is not listed is the file or folder of that name, as in biotope 0.8."""
        if listed := self.manifest.resources.get(name):
            return listed
        folder = self.project.permit(self.base / name).is_dir()
        url, includes = ("", (f"{name}/**/*.parquet",)) if folder else (name, ())
        return Resource(name, url, includes, (), (), (), Dialect(), self.manifest.node, "", {})

    def files(self, resource: Resource, scratch: Path | None = None, depth: int = 0) -> list[DataFile]:
        """A resource's files. Members of archives are unpacked into `scratch` or, without one, only named."""
        files, refusals = list[DataFile](), dict[Resource, BiotopeError]()
        for container in self._containers(resource, depth):
            try:
                holders = self.files(container, scratch, depth + 1)
            except BiotopeError as error:
                refusals[container] = error
                continue
            files += [file for holder in holders for file in self._inside(holder, container, resource, scratch)]
        missed = (error for each, error in refusals.items() if not (files and is_remote_folder(self.manifest, each)))
        refusal = next(missed, None)  # remote folders are mirrors, of which one is enough
        if refusal and (files or self._has_no_folder(resource)):
            raise refusal
        if not resource.containers or refusal:  # without its archive or mirror, the files may lie here unpacked
            try:
                files = self.outer[resource] = self._on_disk(resource)
            except BiotopeError as error:
                raise refusal or error from None
        if not files:
            self._require_downloads()
            where = ", ".join(resource.containers) or self.project.shown(self.base)
            wanted = resource.url or ", ".join(resource.includes)
            message = f"no file in {where} matches '{wanted}'."
            raise refusal or BiotopeError(message, resource.node.place, code="missing_file", file=wanted)
        if resource.includes and not resource.containers:
            self._require_downloads(resource)
        return files

    def all_in(self, folder: Path, resources: Sequence[Resource]) -> list[Path]:
        """The files of these resources in a folder, or none unless each of them has some."""
        paths = {path.relative_to(folder).as_posix(): path for path in files_under(self.project, folder)}
        matched = [[path for name, path in paths.items() if self.matches(each, name)] for each in resources]
        return sorted({path for each in matched for path in each}) if all(matched) else []

    def _require_downloads(self, file_set: Resource | None = None) -> None:
        """Raise if a file that came from a URL is missing: any, or one of a FileSet, which would seem whole."""
        for download in downloads_of(self.manifest.node):
            if not (self.base / download.name).is_file() and (not file_set or self.matches(file_set, download.name)):
                raise self._missing(self.base / download.name, (file_set or self.manifest).node.place)

    def _missing(self, path: Path, place: Place) -> BiotopeError:
        fix = "Restore it or, if it is gone for good, run `biotope add --rebake`."
        if any(path == self.base / download.name for download in downloads_of(self.manifest.node)):
            fix = "Run `biotope fetch` to download it."
        shown = self._shown(path)
        return BiotopeError(f"the file {shown} is missing. {fix}", place, code="missing_file", file=shown)

    def unlisted(self) -> list[Path]:
        """The files of a folder that `add` described, for which the manifest has no resource."""
        resources = [each for each in self.manifest.resources.values() if not each.containers]
        if self._added is None or self.base == self.project.root or not any("-file" in each.id for each in resources):
            return []
        urls = {name for each in resources for name in (each.url, unquote(each.url))}
        file_sets = [each for each in resources if each.includes]

        def is_listed(path: Path) -> bool:
            name = path.relative_to(self.base).as_posix()
            return name in urls or self._shown(path) in urls or any(self.matches(each, name) for each in file_sets)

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
        is_listed = any(_container_steps(resource, each) for each in self._containers(resource, 0))
        in_folder = any(file.path.is_dir() for outer in self.outer.values() for file in outer)
        if not resource.containers or in_folder or is_listed:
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

    def _inside(
        self, holder: DataFile, container: Resource, resource: Resource, scratch: Path | None
    ) -> list[DataFile]:
        if holder.path.is_dir():
            files = self._on_disk(resource, holder.path)
            self.outer.setdefault(resource, []).extend(files)
            return files
        if any(step.flag("readLines") for step in _container_steps(resource, container)):
            files = self._listed_in(holder, resource)
            self.outer.setdefault(resource, []).extend(files)
            return files
        if container.includes and not archives.is_named_as_archive(holder):  # a FileSet narrows another
            if self.matches(resource, holder.name):
                return [holder]
            if holder.suffix == ".xlsx" or not archives.is_archive(holder.path):
                return []
        if not archives.is_archive(holder.path):
            if resource.url:  # one compressed file
                return [replace(holder, name=resource.url)]
            message = f"{holder.display_path} is no zip or tar archive, and no folder."
            raise BiotopeError(message, resource.node.place, code="not_an_archive", file=holder.display_path)
        return archives.unpack(holder, lambda name: self.matches(resource, name), scratch)

    def _on_disk(self, resource: Resource, folder: Path | None = None) -> list[DataFile]:
        if not resource.includes:
            path = self._file(resource, folder)
            return [DataFile(path, self._shown(path), "" if is_remote(resource.url) else resource.url)]
        if (
            not folder
            and "includes" not in resource.node.terms
            and resource.includes == ("*",)
            and self._has_no_folder(resource)
        ):
            message = f"'{resource.id}' has neither includes nor containedIn, and so would be the whole project."
            raise BiotopeError(message, resource.node.place, code="invalid_manifest")
        is_contained, folder, files = bool(folder), folder or self.base, {}
        for pattern in resource.includes:
            fixed = _fixed_folder(pattern)
            if is_contained or (folder / fixed.lstrip("/")).is_dir():  # or else `add` described a folder outside
                fixed = fixed.lstrip("/")
            for path in files_under(self.project, self.project.permit(folder / fixed, resource.node.place)):
                name = "/".join(filter(None, (fixed, path.relative_to(folder / fixed).as_posix())))
                if self.matches(resource, name) and path != self.manifest.path:
                    files[name] = DataFile(self.project.permit(path), self._shown(path), name.removeprefix("./"))
        return [files[name] for name in sorted(files)]

    def _listed_in(self, listing: DataFile, resource: Resource) -> list[DataFile]:
        """The files of a resource among those that the lines of another file name, from that file's folder."""
        folder, files = (listing.archive or listing.path).parent, []
        for number, line in enumerate(listing.lines(), 1):
            if (name := line.strip()) and self.matches(resource, name):
                paths = (self.project.permit(base / name.lstrip("/")) for base in (folder, self.base))
                if not (path := next(filter(Path.is_file, paths), None)):
                    message = f"it lists '{shown_url(name)}', which is not in {self._shown(self.base)}. Put it there."
                    raise listing.error(message, number, code="missing_file", file=shown_url(name))
                files.append(DataFile(path, self._shown(path), name))
        return files

    def _shown(self, path: Path) -> str:
        return self.project.shown(path)

    def _file(self, resource: Resource, folder: Path | None) -> Path:
        url, place = resource.url, resource.node.place
        if not url:
            raise BiotopeError(f"'{resource.id}' has neither contentUrl nor includes.", place, code="invalid_manifest")
        if is_remote(url):
            return self._fetched(resource)
        bases = [folder or self.base]
        if self._added and not folder:
            from_root = resource.is_loaded_database or Path(url).is_relative_to(self._added.parent)
            bases += [self.project.root] * from_root
            bases += [self.project.root / self._added.parent] * (self.base == self.project.root)
        for base in bases:
            for name in (url, unquote(url)):
                if (path := self.project.permit(base / name, place)).is_file() or path.is_dir():
                    return path
        raise self._missing(bases[0] / url, place)

    def _fetched(self, resource: Resource) -> Path:
        """The copy of a remote file or folder."""
        folder, is_folder = (
            fetched_folder(self.project, self.manifest, resource.url),
            is_remote_folder(self.manifest, resource),
        )
        path = None if is_folder else fetched_file(self.project, self.manifest, resource)
        holds_sets = any(
            each.includes and resource.id in each.containers and not _container_steps(each, resource)
            for each in self.manifest.resources.values()
        )
        if path and (not holds_sets or archives.is_archive(path)):
            return path
        if (is_folder or holds_sets) and any(folder.glob("[!.]*")):
            return folder
        fix = f"Put a copy of its {'files' if is_folder else 'file'} in {self._shown(folder)}."
        if hub_repository(resource) or (can_download(resource.url) and not is_folder):
            fix = f"Run `biotope fetch {self._shown(self.manifest.path)}`, or p{fix[1:]}"
        kind = "a git repository" if is_repository(resource) else "remote"
        message = f"'{resource.id}' is {kind} and has not been downloaded. {fix}"
        raise BiotopeError(
            message, resource.node.place, code="not_fetched", resource=resource.id, folder=self._shown(folder)
        )

    def matches(self, resource: Resource, name: str) -> bool:
        """Whether a resource has the file of this name.

        `*` crosses `/`, except in the file sets that `add` writes, where a subfolder is another table.
        """
        if not resource.includes:
            return name in (resource.url.removeprefix("./"), unquote(resource.url))
        levelled = self._added is not None and resource.id.endswith("-fileset")

        def fits(pattern: str) -> bool:
            pattern = pattern if name.startswith("/") else pattern.lstrip("/")  # the root of what holds the files
            if levelled and "**" not in pattern and pattern.count("/") != name.count("/"):
                return False
            spellings = {pattern, pattern.replace("**/", ""), pattern.removeprefix("./")}
            return any(fnmatch.fnmatchcase(name, spelling) for spelling in spellings)

        return any(map(fits, resource.includes)) and not any(map(fits, resource.excludes))
