"""`add` for URLs: download files into a folder, and describe them in its manifest."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from biotope.core.errors import BiotopeError, Findings
from biotope.croissant.manifest import read_manifest
from biotope.engine.base import Settings
from biotope.sources.add import Added, AddRequest, add
from biotope.sources.downloads import Download, download_folder, downloads_of
from biotope.sources.drift import digest
from biotope.sources.fetch.checks import Expected
from biotope.sources.fetch.downloader import Downloader
from biotope.sources.remote import shown_url, stored_url, url_name


def add_urls(
    downloader: Downloader,
    urls: Sequence[str],
    into: Path,
    request: AddRequest,
    on_file: Callable[[str], None] = lambda name: None,
    settings: Settings | None = None,
) -> Added:
    """Download files into a folder, and describe them as `request` says. Its other files keep their description.

    A file that came from its URL before, and is still there, is not downloaded again without `request.force`.
    """
    project, findings = downloader.project, Findings()
    folder = download_folder(project, Path(os.path.abspath(into)))  # noqa: PTH100 - a link keeps its name
    path = project.datasets / f"{project.shown(folder)}.jsonld"
    recorded = {each.name: each for each in downloads_of(read_manifest(project, path).node)} if path.is_file() else {}
    new, asked = dict[str, Download](), set[str]()
    with project.lock():
        for url in dict.fromkeys(urls):
            with findings.catching():
                before = next((each for each in recorded.values() if each.url == stored_url(url)), None)
                if before and (folder / before.name).is_file() and not request.force:
                    asked.add(before.name)
                    continue
                download = _download(downloader, url, folder, recorded, new, force=request.force)
                new[download.name] = download
                findings.extend(_warnings(url, download, before))
    if not new and not asked:
        raise BiotopeError(findings)
    if new or request != AddRequest():
        request = replace(request, force=False, only=frozenset({*new, *asked}), downloads=tuple(new.values()))
    try:
        added = add(project, folder, request, on_file, settings)
    except BiotopeError as error:
        raise type(error)([*findings, *error.findings]) from error
    return replace(added, findings=(*findings, *added.findings))


def _download(
    downloader: Downloader,
    url: str,
    folder: Path,
    recorded: dict[str, Download],
    new: dict[str, Download],
    *,
    force: bool,
) -> Download:
    """Download one file. It replaces another of its name only if that has the same bytes or URL, or by `force`."""
    project, stored = downloader.project, stored_url(url)
    own_name = next((each.name for each in recorded.values() if each.url == stored), "")
    with downloader.receive(url, folder, Expected((own_name or url_name(url),))) as received:
        name = own_name or received.name
        path = project.permit(folder / name)
        is_taken = digest(path) != received.sha256 if path.is_file() else name in recorded
        if name in new or path.is_dir() or (is_taken and not own_name and not force):
            fix = "Choose another folder" + ("." if name in new else ", or pass --force to replace it.")
            message = f"{shown_url(url)} would be saved as {project.shown(path)}, which is another file. {fix}"
            raise BiotopeError(message, code="file_exists", file=project.shown(path))
        received.draft.replace(path)
    return Download(name, stored, received.sha256)


def _warnings(url: str, download: Download, before: Download | None) -> Findings:
    findings, shown = Findings(), shown_url(url)
    if download.url != url.partition("#")[0].rstrip("?&"):
        message = (
            f"{shown} was given with a key or token, which the manifest leaves out. To fetch it again, add it again"
            " with --force, or put a token in the environment: see docs/fetching.md."
        )
        findings.warn(message, code="credentials_in_url", url=shown)
    if before and before.sha256 not in ("", download.sha256):
        message = f"{shown} has changed since it was last described. The manifest now describes the new version."
        findings.warn(message, code="file_changed", url=shown)
    return findings
