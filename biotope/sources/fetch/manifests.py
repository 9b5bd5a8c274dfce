"""Keep a manifest from the web among the project's own."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import urljoin

from biotope.core.errors import BiotopeError
from biotope.core.project import Project
from biotope.croissant import jsonld
from biotope.croissant.jsonld import Node
from biotope.croissant.writing import write_manifest
from biotope.sources.downloads import DOWNLOADS
from biotope.sources.fetch.checks import Expected
from biotope.sources.fetch.downloader import Downloader, Received
from biotope.sources.remote import safe_name, short_hash, shown_url, stored_url, url_name

_FROM, _CHECKSUM = "biotope:fetchedFrom", "biotope:fetchedSha256"  # of the manifest as its publisher served it
_EXPECTED = Expected(most_bytes=jsonld.MAX_BYTES)
_NAMES_NO_DATASET = re.compile(r"download|export|json-?ld|content|index|manifest|dataset|croissant|metadata|\d+", re.I)


def fetch_manifest(downloader: Downloader, url: str, *, force: bool, update: bool) -> tuple[Path, bool]:
    """Download a manifest. Returns its path, and whether that was written. One from another URL is never replaced."""
    project = downloader.project
    folder = project.permit(project.datasets / "fetched")
    with project.lock():
        known = {path: _read(project, path) for path in sorted(folder.glob("*.jsonld"))}
        path = next((path for path, old in known.items() if old and old.raw.get(_FROM) == stored_url(url)), None)
        if path and not (force or update):
            raise _exists(project, path)
        held = str(old.raw.get(_CHECKSUM, "")) if path and (old := known[path]) and not force else ""
        with downloader.receive_if_changed(url, folder, _EXPECTED, held) as received:
            if not received:
                assert path
                return path, False
            dataset = jsonld.load(received.draft, shown_url(url))
            if not path:
                path = folder / f"{_name(url, dataset, received)}.jsonld"
                if (old := known.get(path)) and _is_earlier_copy(old, dataset):
                    if not force:
                        raise _exists(project, path)
                elif path.exists():
                    path = path.with_stem(f"{path.stem}-{short_hash(stored_url(url))}")
            _resolve_urls(dataset, received.url)
            dataset.raw.pop(DOWNLOADS, None)  # a publisher does not choose where in the project files go
            write_manifest(project.permit(path), dataset.raw | {_FROM: stored_url(url), _CHECKSUM: received.sha256})
    return path, True


def source_url(project: Project, path: Path) -> str:
    """The URL that a manifest was fetched from, if it was."""
    dataset = _read(project, path) if path.parent == project.datasets / "fetched" else None
    return str(dataset.raw.get(_FROM, "")) if dataset else ""


def _read(project: Project, path: Path) -> Node | None:
    with suppress(BiotopeError):
        return jsonld.load(project.permit(path), project.shown(path))
    return None


def _exists(project: Project, path: Path) -> BiotopeError:
    shown = project.shown(path)
    message = f"{shown} exists. Run `biotope fetch {shown}`, or pass --update or --force to replace it."
    return BiotopeError(message, code="file_exists", file=shown)


def _is_earlier_copy(old: Node, new: Node) -> bool:
    """Whether it is the same dataset, fetched by release 1.0, which did not record from where."""
    return _FROM not in old.raw and all(old.text(term) == new.text(term) for term in ("name", "url"))


def _name(url: str, dataset: Node, received: Received) -> str:
    """The name in the URL or, where that is the same for all datasets of a site, the dataset's own."""
    folder, _, last = shown_url(url).rstrip("/").rpartition("/")
    stem = Path(url_name(last)).stem
    in_url = url_name(folder) if stem in ("croissant", "metadata") else stem
    own = safe_name(re.sub(r"\W+", "-", dataset.text("name").lower()).strip("-")[:60])
    names = [name for name in (in_url, own, Path(received.name).stem) if name]
    return next((name for name in names if not _NAMES_NO_DATASET.fullmatch(name)), own or in_url)[-60:]


def _resolve_urls(dataset: Node, base: str) -> None:
    """Make each relative contentUrl absolute, against the manifest's URL after redirects (RFC 3986, 5.1.3)."""
    for file in dataset.nodes("distribution"):
        if re.fullmatch(r"[^:]+|//.+", file.text("contentUrl")) and "containedIn" not in file.terms:
            term = next(term for term in file.raw if jsonld.local_name(term) == "contentUrl")
            file.raw[term] = urljoin(shown_url(base), file.text("contentUrl"))
