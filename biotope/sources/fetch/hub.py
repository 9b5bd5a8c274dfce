"""Download files from a dataset repository of Hugging Face, through its web API and without git."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urljoin

import requests

from biotope.core.errors import BiotopeError
from biotope.core.files import exchange, remove, share
from biotope.croissant.model import Resource
from biotope.sources.drift import digest
from biotope.sources.fetch.checks import Expected
from biotope.sources.fetch.downloader import Downloader
from biotope.sources.fetch.transfer import failure
from biotope.sources.fetch.web import Web
from biotope.sources.locate import files_under
from biotope.sources.remote import hub_repository, shown_url


class RepositoryFile(NamedTuple):
    path: Path
    downloaded: bool
    verified: bool
    changed: bool


@dataclass(frozen=True)
class _Listed:
    """A file in a repository's tree. Large ones have a SHA-256, and the others only git's own id."""

    name: str
    size: int
    sha256: str
    git_id: str

    def is_at(self, path: Path) -> bool:
        if not path.is_file() or path.stat().st_size != self.size:
            return False
        if self.sha256:
            return digest(path) == self.sha256
        return (
            hashlib.sha1(b"blob %d\0" % self.size + path.read_bytes(), usedforsecurity=False).hexdigest() == self.git_id
        )


def fetch_repository(
    downloader: Downloader, repository: Resource, folder: Path, is_wanted: Callable[[str], bool], *, force: bool
) -> list[RepositoryFile]:
    """Make `folder` hold the wanted files. They gather in a draft, since a build would take some of them for all."""
    project, address = downloader.project, hub_repository(repository)
    assert address
    site, name, revision = address[0], address[1], quote(address[2], safe="")
    tree = _tree(downloader.web, f"{site}/api/datasets/{name}/tree/{revision}?recursive=true")
    if not (listed := [file for file in tree if _is_visible(file.name) and is_wanted(file.name)]):
        url = shown_url(repository.url)
        raise BiotopeError(f"no file in {url} matches what the manifest includes.", code="missing_file", file=url)
    draft, files = project.permit(folder.with_name(f".{folder.name}.part")), []
    if draft.is_symlink():
        draft.unlink()
    for file in listed:
        old, new = project.permit(folder / file.name), project.permit(draft / file.name)
        is_same = file.is_at(old)
        if not file.is_at(new):
            remove(new)
            if is_same and not force:
                share(old, new)
            else:
                url = f"{site}/datasets/{name}/resolve/{revision}/{quote(file.name)}"
                checksum = ("sha256", file.sha256) if file.sha256 else None
                advice = "The repository may have changed meanwhile."
                expected = Expected((new.name,), checksum, str(file.size), if_different=advice)
                with downloader.receive(url, new.parent, expected) as received:
                    received.draft.replace(new)
        files.append(RepositoryFile(old, force or not is_same, bool(file.sha256), folder.is_dir() and not is_same))
    for path in set(files_under(project, draft)) - {draft / file.name for file in listed}:
        path.unlink()
    if not folder.is_dir() or not exchange(draft, folder):
        remove(folder)
        draft.rename(folder)
    remove(draft)
    return files


def _is_visible(name: str) -> bool:
    """Whether a path from the server stays inside its folder, and would be read."""
    return all(part and part[0] != "." and "\\" not in part for part in name.split("/"))


def _tree(web: Web, first_page: str) -> Iterator[_Listed]:
    url, seen = first_page, set()
    while url not in seen:
        seen.add(url)
        with web.answer(url, {}) as response:
            try:
                for entry in response.json():
                    if entry["type"] == "file":
                        large = entry.get("lfs") or {}
                        sha256 = str(large.get("oid", "")).strip("*")  # a gated dataset masks it
                        yield _Listed(str(entry["path"]), int(entry["size"]), sha256, str(entry.get("oid")))
            except (requests.RequestException, ValueError, LookupError, TypeError, AttributeError):
                raise failure(url, "the answer is no list of a Hugging Face dataset's files.") from None
            if following := response.links.get("next"):
                url = urljoin(response.url, following["url"])
