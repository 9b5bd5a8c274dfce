"""Download the files of a manifest."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from biotope.core.errors import BiotopeError, Findings
from biotope.croissant.manifest import read_manifest
from biotope.croissant.model import Manifest, Resource
from biotope.engine.base import Settings
from biotope.sources.add import Added, AddRequest, add
from biotope.sources.downloads import Download, added_folder, downloads_of
from biotope.sources.drift import digest, stated_digest
from biotope.sources.fetch.checks import Expected, size_range
from biotope.sources.fetch.downloader import Downloader
from biotope.sources.fetch.hub import fetch_repository
from biotope.sources.locate import Locator
from biotope.sources.remote import (
    can_download,
    fetched_file,
    fetched_folder,
    hub_repository,
    is_remote,
    is_remote_folder,
    shown_url,
    stated_names,
)

# What becomes of a file that is there: it stays, is renewed if the server's has changed, or is downloaded again.
Renewal = Literal["never", "changed", "always"]


@dataclass(frozen=True)
class Fetched:
    url: str
    path: Path
    downloaded: bool  # or it was there already
    verified: bool  # against a checksum
    changed: bool = False  # it is another version than was there, or than the manifest described


@dataclass
class ManifestFetch:
    """Downloads the files of one manifest. One that fails does not stop the others, and its earlier copy stays."""

    downloader: Downloader
    manifest: Manifest
    renewal: Renewal
    update: bool  # whether a new version is accepted in place of the one that `add` described
    settings: Settings | None = None  # of the engine that describes a new version
    files: list[Fetched] = field(default_factory=list)
    findings: Findings = field(default_factory=Findings)
    described: Added | None = None

    def run(self) -> None:
        project, downloads = self.downloader.project, downloads_of(self.manifest.node)
        with project.lock():
            for download in downloads:
                with self.findings.catching(self.manifest.node.document.place_of(download.name)):
                    self.files.append(self._added_file(download))
            changed = frozenset(file.path.name for file in self.files if file.changed)
            for resource in self.manifest.resources.values():
                if is_remote(resource.url):
                    with self.findings.catching(resource.node.place):
                        self._resource(resource)
        if changed:
            with self.findings.catching():
                self._describe(changed)

    def _describe(self, changed: frozenset[str]) -> None:
        """Describe the new versions of files. The dataset's own version is the user's to give."""
        project = self.downloader.project
        folder = added_folder(project, self.manifest)
        self.described = add(project, folder, AddRequest(only=changed), settings=self.settings)
        self.findings.extend(self.described.findings)
        if version := self.manifest.node.text("version"):
            message = (
                f"its files have changed, but its version is still {version}, which builds record. To give the new one,"
                f" run `biotope add {project.shown(folder)} --rebake --version VERSION`."
            )
            self.findings.warn(message, self.manifest.node.place, code="stale_version", version=version)

    def _added_file(self, download: Download) -> Fetched:
        """Get a file that `add` downloaded. A copy that is there is not replaced unasked, whatever it holds."""
        project, url = self.downloader.project, shown_url(download.url)
        path = project.permit(added_folder(project, self.manifest) / download.name)
        held = digest(path) if path.is_file() else ""
        if held and self.renewal == "never":
            if download.sha256 not in ("", held):
                message = (
                    f"{project.shown(path)} is not the file that was described, and is left as it is. To describe it,"
                    " run `biotope add --rebake`; to download it again, pass --force."
                )
                self.findings.warn(message, code="file_changed", file=project.shown(path))
            return Fetched(url, path, downloaded=False, verified=held == download.sha256)
        advice = "The publisher has changed it. To take the new version and describe it, run `biotope fetch --update`."
        checksum = ("sha256", download.sha256) if download.sha256 and not self.update else None
        expected = Expected((download.name,), checksum, if_different=advice)
        asked = held if self.renewal == "changed" else ""
        with self.downloader.receive_if_changed(download.url, path.parent, expected, asked) as received:
            if received:
                received.draft.replace(path)
            is_described = (received.sha256 if received else held) == download.sha256
        return Fetched(url, path, bool(received), is_described, changed=self.update and not is_described)

    def _resource(self, resource: Resource) -> None:
        if hub_repository(resource):
            self._repository(resource)
        elif is_remote_folder(self.manifest, resource) or not can_download(resource.url):
            self._skip(resource)
        else:
            try:
                self.files.append(self._remote_file(resource))
            except BiotopeError as error:
                if error.findings[0].code != "not_fetchable":
                    raise
                self._skip(resource)

    def _skip(self, resource: Resource) -> None:
        project, url = self.downloader.project, shown_url(resource.url)
        folder = project.shown(fetched_folder(project, self.manifest, resource.url))
        message = (
            f"skipped {url}: only single files on http, https and ftp, and Hugging Face datasets, are fetched."
            f" If you have no copy yet, put one in {folder}."
        )
        self.findings.warn(message, resource.node.place, code="not_fetchable", url=url)

    def _remote_file(self, resource: Resource) -> Fetched:
        project, url, stated = self.downloader.project, shown_url(resource.url), stated_digest(resource)
        expected = Expected(stated_names(resource), stated, resource.node.text("contentSize"), resource.media_types)
        path = fetched_file(project, self.manifest, resource)
        is_good = bool(path and _is_as_stated(path, expected))
        if path and is_good and self.renewal == "never":
            return Fetched(url, path, downloaded=False, verified=bool(stated))
        folder, held = fetched_folder(project, self.manifest, resource.url), digest(path) if path else ""
        asked = held if is_good and self.renewal == "changed" else ""
        with self.downloader.receive_if_changed(resource.url, folder, expected, asked) as received:
            if received:
                path = received.draft.replace(path or folder / received.name)
        assert path
        return Fetched(url, path, bool(received), bool(stated), bool(received and held not in ("", received.sha256)))

    def _repository(self, repository: Resource) -> None:
        locator = Locator(self.downloader.project, self.manifest)
        folder = fetched_folder(self.downloader.project, self.manifest, repository.url)
        wanted = [each for each in self.manifest.resources.values() if repository.id in each.containers]
        url = shown_url(repository.url)
        if self.renewal == "never" and (present := locator.all_in(folder, wanted)):
            self.files += [Fetched(url, path, downloaded=False, verified=False) for path in present]
        elif wanted:

            def is_wanted(name: str) -> bool:
                return any(locator.matches(each, name) for each in wanted)

            files = fetch_repository(self.downloader, repository, folder, is_wanted, force=self.renewal == "always")
            self.files += [Fetched(url, *file) for file in files]


def _is_as_stated(path: Path, expected: Expected) -> bool:
    if expected.checksum:
        return digest(path, expected.checksum[0]) == expected.checksum[1]
    sizes = size_range(expected.size)
    return not sizes or path.stat().st_size in sizes


def fetch_files(
    downloader: Downloader, path: Path, *, force: bool = False, update: bool = False, settings: Settings | None = None
) -> ManifestFetch:
    """Download what a manifest's copy of the data lacks. With `update`, also what has changed; with `force`, all."""
    renewal: Renewal = "always" if force else "changed" if update else "never"
    fetch = ManifestFetch(downloader, read_manifest(downloader.project, path), renewal, update, settings)
    fetch.run()
    return fetch
