"""The list in an added folder's manifest that says which of its files came from which URL."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from biotope.core.errors import BiotopeError, Place
from biotope.core.project import Project
from biotope.croissant.jsonld import Node
from biotope.croissant.model import Manifest
from biotope.croissant.writing import Json
from biotope.sources.remote import can_download, safe_name

DOWNLOADS = "biotope:downloads"


@dataclass(frozen=True)
class Download:
    """A file of an added folder, with the URL that it came from and its checksum when it was last described."""

    name: str
    url: str
    sha256: str = ""


def downloads_of(dataset: Node) -> list[Download]:
    nodes = dataset.nodes("downloads") if DOWNLOADS in dataset.raw else []
    downloads = [Download(node.text("name"), node.text("contentUrl"), node.text("sha256").lower()) for node in nodes]
    for each in downloads:
        if not each.name or each.name != safe_name(each.name) or not can_download(each.url):
            message = (
                f"each entry of {DOWNLOADS} needs a file's `name`, without a folder,"
                " and a `contentUrl` on http, https or ftp."
            )
            raise BiotopeError(
                message, dataset.document.place_of(each.name, DOWNLOADS), code="invalid_manifest", term=DOWNLOADS
            )
    return downloads


def downloads_term(downloads: Iterable[Download]) -> Json:
    by_name = sorted(downloads, key=lambda each: each.name)
    nodes = [{"name": each.name, "contentUrl": each.url, "sha256": each.sha256} for each in by_name]
    return {DOWNLOADS: nodes} if nodes else {}


def added_folder(project: Project, manifest: Manifest) -> Path:
    """The folder that a manifest with downloads describes, which its own place tells."""
    path = project.root / project.shown(manifest.path)
    if not path.is_relative_to(project.datasets):
        message = f"a manifest with {DOWNLOADS} must lie in {project.shown(project.datasets)}, where `add` writes it."
        raise BiotopeError(message, Place(project.shown(path)), code="invalid_manifest", term=DOWNLOADS)
    return download_folder(project, project.root / path.relative_to(project.datasets).with_suffix(""))


def download_folder(project: Project, folder: Path) -> Path:
    """Return a folder that downloads may go to. A stranger's manifest must not write to `.git/hooks`, for one."""
    real, shown = project.permit(folder).resolve(), Path(project.shown(folder))
    inside = real.relative_to(project.root).parts if real.is_relative_to(project.root) else ("allowed",)
    is_hidden = any(part.startswith(".") for part in (*shown.parts, *inside))
    if shown.is_absolute() or not inside or is_hidden or real.is_file():
        message = f"downloads cannot go to '{shown}'. Name a folder in the project that is not hidden, as in data/hpo."
        raise BiotopeError(message, code="invalid_path", file=shown.as_posix())
    return project.root / shown
