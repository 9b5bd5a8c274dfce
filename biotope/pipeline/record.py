"""Store with a graph what is needed to cite it and to export it without its project."""

from __future__ import annotations

import shutil
from collections.abc import Iterable
from pathlib import Path

import biotope
from biotope.core.errors import Finding
from biotope.core.project import Project
from biotope.croissant.manifest import read_manifest
from biotope.croissant.model import Manifest, Resource
from biotope.export.settings import SETTINGS_FILES
from biotope.graph.record import BuildRecord, Input, InputFile
from biotope.pipeline.inputs import DataInputs
from biotope.sources.drift import stated_digest
from biotope.sources.origins import sourced


def write_record(
    project: Project, folder: Path, data: DataInputs, settings: dict[str, str], warnings: Iterable[Finding]
) -> None:
    """Write `record.json` in the graph's folder, and copy the targets' settings there."""
    read: dict[str, list[str]] = {}
    for manifest, record_set in data.record_sets:
        read.setdefault(manifest, []).append(record_set)
    inputs = tuple(_input(name, read_manifest(project, project.root / name), ids) for name, ids in sorted(read.items()))
    changed = sorted({warning.place.file for warning in warnings if warning.code == "file_changed"})
    BuildRecord(biotope.__version__, inputs, tuple(changed), settings).write(folder)
    for name in SETTINGS_FILES:
        if (path := project.root / name).is_file():
            (folder / name).parent.mkdir(exist_ok=True)
            shutil.copyfile(project.permit(path), folder / name)


def _input(path: str, manifest: Manifest, record_sets: list[str]) -> Input:
    version, licence, url, citation = (
        "; ".join(manifest.node.texts(term)) or None for term in ("version", "license", "url", "citeAs")
    )
    return Input(
        path, manifest.name, version, licence, url, citation, list(map(_file, _resources(manifest, record_sets)))
    )


def _resources(manifest: Manifest, record_sets: list[str]) -> list[Resource]:
    """What the record sets read, also through other record sets, and the archives that hold it."""
    by_id = {record_set.id: record_set for record_set in manifest.record_sets}
    wanted, names = list(record_sets), list[str]()
    for record_set in wanted:
        for _, source in sourced(by_id[record_set].fields if record_set in by_id else ()):
            names += [source.resource] * (source.resource not in names)
            wanted += [source.record_set] * (source.record_set not in wanted)
    for name in names:
        if resource := manifest.resources.get(name):
            names += [container for container in resource.containers if container not in names]
    return [resource for name, resource in manifest.resources.items() if name in names]


def _file(resource: Resource) -> InputFile:
    digests = dict(filter(None, [stated_digest(resource)]))
    return InputFile(resource.url or ", ".join(resource.includes), digests.get("sha256"), digests.get("md5"))
