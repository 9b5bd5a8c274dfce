"""Download a manifest's remote files."""

from __future__ import annotations

import http.client
import json
import re
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urljoin

from biotope import __version__
from biotope.core.errors import BiotopeError, Finding, Findings
from biotope.core.files import replacing
from biotope.core.project import Project
from biotope.croissant import jsonld
from biotope.croissant.manifest import read_manifest
from biotope.croissant.model import Manifest, Resource
from biotope.sources.drift import digest, stated_digest
from biotope.sources.locate import can_fetch, fetched_path, is_remote, url_name

TIMEOUT = 60  # seconds of silence

Progress = Callable[[str, int, int | None], None]  # a file's name, its bytes so far, and its size if known


@dataclass(frozen=True)
class Fetched:
    url: str
    path: Path
    downloaded: bool  # or it was there already
    verified: bool  # against a checksum in the manifest


def fetch_manifest(project: Project, url: str, on_progress: Progress, *, force: bool = False) -> Path:
    """Keep a manifest from the web among the project's own."""
    folder, _, last = re.split("[?#]", url)[0].rstrip("/").rpartition("/")
    stem = Path(url_name(last)).stem
    name = url_name(folder) if stem in ("croissant", "metadata") else stem
    path = project.permit(project.datasets / "fetched" / f"{name}.jsonld")
    if path.exists() and not force:
        shown = project.shown(path)
        message = f"{shown} exists. Run `biotope fetch {shown}`, or pass --force to replace it."
        raise BiotopeError(message, code="file_exists", file=shown)
    with project.lock(), replacing(path) as draft:
        _download(url, draft, on_progress, jsonld.MAX_BYTES)
        dataset = jsonld.load(draft, _public(url))
        if beside := [file for file in dataset.nodes("distribution") if _is_relative(file)]:
            for file in beside:
                term = next(term for term in file.raw if jsonld.local_name(term) == "contentUrl")
                file.raw[term] = urljoin(url, file.text("contentUrl"))
            draft.write_bytes(json.dumps(dataset.raw, indent=2, ensure_ascii=False).encode())
    return path


def _is_relative(file: jsonld.Node) -> bool:
    """Whether its contentUrl is an address beside the manifest's own."""
    return bool(re.match(r"(?!//)[^:]+$", file.text("contentUrl"))) and "containedIn" not in file.terms


def fetch(
    project: Project, path: Path, on_progress: Progress, *, force: bool = False
) -> tuple[list[Fetched], list[Finding]]:
    """Download a manifest's remote files. One that fails does not stop the others, and leaves nothing behind."""
    manifest, fetched, findings = read_manifest(project, path), [], Findings()
    with project.lock():
        for resource in manifest.resources.values():
            if can_fetch(resource):
                with findings.catching(resource.node.place):
                    fetched.append(_fetch_one(project, manifest, resource, on_progress, force))
            elif is_remote(resource.url):
                kind = ", ".join(resource.media_types)
                message = f"skipped {_public(resource.url)} ({kind}): only single files on http and https are fetched."
                findings.warn(message, resource.node.place, code="not_fetchable", url=_public(resource.url))
    return fetched, list(findings)


def _fetch_one(project: Project, manifest: Manifest, resource: Resource, on_progress: Progress, force: bool) -> Fetched:
    path, stated = project.permit(fetched_path(project, manifest, resource.url)), stated_digest(resource)
    url = _public(resource.url)
    if path.is_file() and not force and (not stated or digest(path, stated[0]) == stated[1]):
        return Fetched(url, path, downloaded=False, verified=bool(stated))
    with replacing(path) as draft:
        _download(resource.url, draft, on_progress)
        if stated and (actual := digest(draft, stated[0])) != stated[1]:
            raise BiotopeError(
                f"{url} has the {stated[0]} checksum {actual}, but the manifest says {stated[1]}. It was not kept."
                " If the new version is the one you want, correct the manifest.",
                code="checksum_mismatch",
                url=url,
                actual=actual,
                expected=stated[1],
            )
    return Fetched(url, path, downloaded=True, verified=bool(stated))


def _public(url: str) -> str:
    """A URL that is safe to show: without a password, or a query that may hold a token."""
    return re.sub(r"//[^/]*@", "//", url.partition("?")[0])


def _opener() -> urllib.request.OpenerDirector:
    """An opener for http and https only. The default one would follow a redirect to ftp."""
    opener, request = urllib.request.OpenerDirector(), urllib.request
    for handler in (
        *(request.ProxyHandler, request.UnknownHandler, request.HTTPHandler, request.HTTPSHandler),
        *(request.HTTPDefaultErrorHandler, request.HTTPRedirectHandler, request.HTTPErrorProcessor),
    ):
        opener.add_handler(handler())
    opener.addheaders = [("User-Agent", f"biotope/{__version__}")]
    return opener


def _download(url: str, target: Path, on_progress: Progress, most: int | None = None) -> None:
    if re.match(r"[^/]*//[^/?#]*@", url):
        raise BiotopeError(
            f"{_public(url)} is given with a user or password, which fetch does not send.",
            code="credentials_in_url",
            url=_public(url),
        )
    try:
        with (
            _opener().open(quote(url, safe="%/:=&?~#+!$,;'@()*[]"), timeout=TIMEOUT) as response,
            target.open("wb") as file,
        ):
            size, done = response.length, 0
            while block := response.read1(1 << 20):
                done += file.write(block)
                on_progress(url_name(url), done, size)
                if most and done > most:
                    raise BiotopeError(
                        f"{_public(url)} is larger than the limit of {most:,} bytes for a manifest.",
                        code="file_too_large",
                        limit=most,
                    )
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise BiotopeError(
            f"cannot download {_public(url)}: {error}.", code="download_failed", url=_public(url)
        ) from error
    if size is not None and done != size:
        raise BiotopeError(
            f"the download of {_public(url)} stopped after {done:,} of {size:,} bytes. Try again.",
            code="download_failed",
            url=_public(url),
        )
