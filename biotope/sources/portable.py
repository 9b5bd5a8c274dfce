"""Write a copy of a manifest beside its data, where other programs look for the files that it names."""

from __future__ import annotations

import glob
import os
from pathlib import Path

from biotope.core.errors import BiotopeError, Finding, Findings
from biotope.core.project import Project
from biotope.croissant.jsonld import local_name
from biotope.croissant.model import Manifest, Resource
from biotope.croissant.writing import Json, write_manifest
from biotope.formats.file import DataFile
from biotope.formats.registry import implied_format
from biotope.sources.downloads import DOWNLOADS
from biotope.sources.locate import PORTABLE_SUFFIX, Locator
from biotope.sources.origins import sourced
from biotope.sources.remote import is_remote

_TSV = "text/tab-separated-values"
# The only names by which mlcroissant knows these formats.
_MEDIA_TYPES = {"application/vnd.apache.parquet": "application/x-parquet", "application/jsonl": "application/jsonlines"}


def write_portable_copy(project: Project, manifest: Manifest) -> tuple[Path, list[Finding]]:
    """Write the copy. Returns its path, and a warning for each record set that only biotope reads rightly."""
    locator = Locator(project, manifest)
    local = [each for each in manifest.resources.values() if not each.containers and not is_remote(each.url)]
    if not local:
        message = f"{project.shown(manifest.path)} names no local file, so it can be handed on as it is."
        raise BiotopeError(message, code="missing_file", file=project.shown(manifest.path))
    files = {resource: locator.files(resource) for resource in local}
    folder = locator.base
    if folder == project.root:  # one file was added, or a folder outside the project
        folder = Path(os.path.commonpath([file.path.parent for each in files.values() for file in each]))
    nodes = [_moved(each, files.get(each, []), locator.base, folder) for each in manifest.resources.values()]
    dataset = {key: value for key, value in manifest.node.raw.items() if key != DOWNLOADS}
    term = next(key for key in dataset if local_name(key) == "distribution")
    path = project.permit(folder / f"{manifest.path.stem}{PORTABLE_SUFFIX}")
    with project.lock():
        write_manifest(path, dataset | {term: nodes})
    return path, _warnings(manifest)


def _moved(resource: Resource, files: list[DataFile], base: Path, folder: Path) -> Json:
    """A resource's node, with paths that start at `folder`."""
    changed: Json = {}
    if resource.media_types:
        types = [_MEDIA_TYPES.get(each, each) for each in resource.media_types]
        changed["encodingFormat"] = types[0] if len(types) == 1 else types
    if files and not resource.includes:
        changed["contentUrl"] = Path(os.path.relpath(files[0].path, folder)).as_posix()
    elif files and folder != base:
        changed["includes"] = [glob.escape(file.path.relative_to(folder).as_posix()) for file in files]
    return {key: changed.get(local_name(key), value) for key, value in resource.node.raw.items()}


def _warnings(manifest: Manifest) -> list[Finding]:
    findings = Findings()
    for record_set in manifest.record_sets:
        names = {source.resource for _, source in sourced(record_set.fields)}
        resources = (each for each in manifest.resources.values() if each.id in names)
        if cause := next(filter(None, map(_beyond_croissant, resources)), None):
            message = (
                f"other programs may fail on '{record_set.name}', or misread it: Croissant does not define {cause}."
            )
            findings.warn(message, record_set.node.place, code="not_portable", record_set=record_set.name)
    return list(findings)


def _beyond_croissant(resource: Resource) -> str:
    """What a reader must know of a file, and Croissant has no term for."""
    implied = implied_format(DataFile(Path(resource.url), resource.url), resource.media_types)
    name = resource.format_name or (implied.name if implied else "")
    if name not in ("delimited", "parquet", "json"):
        return f"its format, {name or ', '.join(resource.media_types)}"
    if name == "json" and "application/json" in resource.media_types:
        return "a column of a JSON document, as it does for JSON Lines"
    usual: Json = {"delimiter": "\t" if _TSV in resource.media_types else ",", "encoding": "utf-8", "header": True}
    usual |= {"quoteChar": '"', "skipRows": 0}
    odd = [term for term, value in resource.dialect.to_csvw().items() if usual.get(local_name(term)) != value]
    return f"its dialect ({', '.join(map(local_name, odd))})" if odd else ""
