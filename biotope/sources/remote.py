"""URLs: how they are shown and stored, what their files are called, and where `fetch` keeps those."""

from __future__ import annotations

import hashlib
import re
from pathlib import Path
from urllib.parse import unquote

from biotope.core.project import Project
from biotope.croissant.model import Manifest, Resource

_SECRET = re.compile(r"(api|access|secret)[-_]?key|token|secret|passw|signature|credential|^(key|sig)$", re.IGNORECASE)
_EXTENSION = re.compile(r".\.(?!(php|cgi|aspx?|jsp|xhtml|do|pl)$)[a-z][a-z0-9]{0,9}$", re.IGNORECASE)
_HUB = re.compile(r"(https?://[^/]+)/datasets/([^/?#]+(?:/(?!tree/)[^/?#]+)?)(?:/tree/([^?#]+?))?(?:\.git)?/?")
_LONGEST_NAME = 200  # bytes


def is_remote(url: str) -> bool:
    return bool(re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", url))


def can_download(url: str) -> bool:
    return bool(re.match(r"(https?|ftp)://", url, re.IGNORECASE))


def shown_url(url: str) -> str:
    """A URL that is safe to show: without a user and password, or a query that may hold a token."""
    return re.split("[?#]", re.sub(r"//[^/]*@", "//", url))[0]


def stored_url(url: str) -> str:
    """A URL that is safe to commit: without the parameters whose names say that they hold a secret."""
    address, _, query = url.partition("#")[0].partition("?")
    kept = [pair for pair in query.split("&") if pair and not _SECRET.search(unquote(pair.partition("=")[0]))]
    return f"{address}?{'&'.join(kept)}" if kept else address


def safe_name(name: str) -> str:
    """A file's name from outside, made into one that names no folder and is not hidden. It may be empty."""
    plain = re.sub(r"[^\w.+=@ -]", "_", name)
    return plain.encode()[-_LONGEST_NAME:].decode(errors="ignore").lstrip(". ").rstrip()


def url_name(url: str) -> str:
    """A safe name for the file at a URL. Zenodo's end in `NAME/content`."""
    path = re.sub(r"(/files/[^/]+)/content$", r"\1", re.split("[?#]", url)[0].rstrip("/"))
    return safe_name(unquote(path.rpartition("/")[2])) or "file"


def best_name(*names: str) -> str:
    """The first name with an extension that tells a format or, failing that, the first that is not empty."""
    safe = [safe_name(name) for name in names]
    return next(filter(_EXTENSION.search, safe), None) or next(filter(None, safe), "file")


def short_hash(text: str, digits: int = 8) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:digits]


def is_repository(resource: Resource) -> bool:
    return any(each.startswith("git+") for each in resource.media_types)


def hub_repository(resource: Resource) -> tuple[str, str, str] | None:
    """The site, name and revision of a repository whose URL is shaped like that of a Hugging Face dataset."""
    match = _HUB.fullmatch(resource.url) if is_repository(resource) else None
    return (match[1], match[2], unquote(match[3] or "main")) if match else None


def is_remote_folder(manifest: Manifest, resource: Resource) -> bool:
    """Whether the manifest shows it to be a repository or a folder on a server, and not one file."""
    if not is_remote(resource.url):
        return False
    if is_repository(resource) or any(each.endswith("directory") for each in resource.media_types):
        return True
    is_archive = any(re.search("zip|tar", each) for each in resource.media_types)
    holds_files = any(resource.id in each.containers for each in manifest.resources.values())
    return resource.url.endswith("/") and "?" not in resource.url and holds_files and not is_archive


def fetched_folder(project: Project, manifest: Manifest, url: str) -> Path:
    """The folder that holds the file at a manifest's URL, or the files of the repository there."""
    name = safe_name(manifest.path.stem)[-60:] or "file"
    return project.permit(project.root / "data" / "fetched" / name / short_hash(url))


def fetched_file(project: Project, manifest: Manifest, resource: Resource) -> Path | None:
    """The copy of a remote file: the only file of its folder or, of several, the one named as expected."""
    folder = fetched_folder(project, manifest, resource.url)
    files = {path.name: path for path in folder.glob("[!.]*") if path.is_file()}
    name = next(iter(files)) if len(files) == 1 else best_name(*stated_names(resource))
    return project.permit(files[name]) if name in files else None


def stated_names(resource: Resource) -> tuple[str, str]:
    """What a manifest calls a remote file: in its URL, and by name."""
    return url_name(resource.url), resource.node.text("name").rpartition("/")[2]
