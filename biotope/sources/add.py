"""Describe a file or a folder in a manifest."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from biotope.core.errors import BiotopeError, Finding, Findings, Place, UsageError
from biotope.core.project import HIDDEN, Project
from biotope.core.yamlfile import read_yaml
from biotope.croissant import jsonld
from biotope.croissant.jsonld import local_name
from biotope.croissant.manifest import manifest_path, read_manifest
from biotope.croissant.model import Manifest
from biotope.croissant.writing import CONFORMS_TO, CONTEXT, Json, dataset_node, write_manifest
from biotope.engine.base import Settings
from biotope.engine.duckdb import DuckDB
from biotope.formats.archives import is_named_as_archive, unpack
from biotope.formats.dialect import Dialect
from biotope.formats.file import DataFile, plain_name
from biotope.formats.registry import Formats
from biotope.sources.bake import Baker
from biotope.sources.describe import Describer
from biotope.sources.downloads import DOWNLOADS, Download, downloads_of, downloads_term
from biotope.sources.drift import digest
from biotope.sources.locate import files_under
from biotope.sources.remote import shown_url
from biotope.sources.survey import AddedFile, grouped
from biotope.sources.union import united

_DEFAULTS = {"description": "description", "url": "url", "license": "license", "citation": "citeAs"}


@dataclass(frozen=True)
class AddRequest:
    """The flags of `add`. `metadata` are terms for the dataset, and `dialect` settles what files leave open."""

    metadata: Mapping[str, Any] = field(default_factory=dict)
    dialect: Dialect = field(default_factory=Dialect)
    force: bool = False
    rebake: bool = False
    format: str | None = None
    options: Mapping[str, str] = field(default_factory=dict)  # of the files' formats
    union: bool = False
    only: frozenset[str] = frozenset()  # if given, a folder's other files keep their description, and are not read
    downloads: tuple[Download, ...] = ()  # the files that were just downloaded into the folder


@dataclass(frozen=True)
class Added:
    """What `add` wrote. Without `entries`, the manifest was there already. Errors name files that it cannot read."""

    manifest: Path
    entries: tuple[AddedFile, ...] = ()
    record_sets: tuple[str, ...] = ()  # how mappings call the entries' tables, in their order
    findings: tuple[Finding, ...] = ()
    is_partial: bool = False  # the manifest also keeps files that were not read this time


def add(
    project: Project,
    data: Path,
    request: AddRequest,
    on_file: Callable[[str], None] = lambda name: None,
    settings: Settings | None = None,
) -> Added:
    """Write the manifest of a file or folder. `on_file` is told of each file before it is read."""
    data, formats = _inside(project, data), Formats()
    named = formats.named(request.format) if request.format else None
    with project.lock() as scratch, DuckDB(scratch, settings) as engine:
        path = project.permit(_free_path(project, data))
        old = _old_manifest(project, path) if path.is_file() and not request.force else None
        unfinished = old and any(resource.node.text("problem") for resource in old.resources.values())
        if old and not unfinished and request == AddRequest():
            return Added(path)
        findings, baker = Findings(), Baker(old, request.only, as_union=request.union)
        describer = Describer(engine, project, baker, formats, request.dialect, findings)
        files = [file for file in _files(project, data, findings) if file.name not in baker.untouched]
        downloads = _downloads(project, path, request, files, baker, findings) if data.is_dir() else []
        archives, singles = _opened(files, baker, scratch, findings)
        is_union = request.union or baker.has_union
        describer.identify(singles, named, request.options, () if is_union else request.only)
        unions = []
        if is_union:
            if not data.is_dir() and not archives:
                message = f"--union takes a folder or an archive, and {project.shown(data)} is neither."
                raise UsageError(message, code="invalid_argument", argument="--union", value=project.shown(data))
            name = data.resolve().name if data.is_dir() else plain_name(data.name).stem
            union, singles = united(singles, name, Place(project.shown(data)))
            unions.append(union)
        entries = [*archives, *unions, *grouped(engine, singles, data)]
        for number, entry in enumerate(entries, 1):
            on_file(f"{entry.files[0].display_path} ({number:,} of {len(entries):,})")
            describer.describe(entry)
        describer.check_flags(entries)
        distribution, record_sets = baker.nodes(entries)
        dataset = dataset_terms(project, data, old, request.metadata, processed=bool(record_sets))
        dataset.pop(DOWNLOADS, None)
        nodes = {"distribution": baker.in_order(distribution), "recordSet": baker.in_order(record_sets)}
        write_manifest(path, dataset | downloads_term(downloads) | nodes)
    names = [node["name"] for node in record_sets]
    called = (node["name"] if names.count(node["name"]) == 1 else node["@id"] for node in record_sets)
    return Added(path, tuple(entries), tuple(called), tuple(findings), is_partial=bool(old and request.only))


def _downloads(
    project: Project, path: Path, request: AddRequest, files: Sequence[DataFile], baker: Baker, findings: Findings
) -> list[Download]:
    """Where the folder's files came from, with their checksums now. Even `--force` keeps that: no file tells it."""
    before: list[Download] = []
    with suppress(BiotopeError) if request.force else nullcontext():  # --force replaces a broken manifest
        before = downloads_of(jsonld.load(path, project.shown(path))) if path.is_file() else []
    paths, fresh = {file.name: file.path for file in files}, {each.name: each for each in request.downloads}
    downloads, place = list(request.downloads), Place(project.shown(path))
    for each in (each for each in before if each.name not in fresh):
        if each.name in baker.untouched:
            downloads.append(each)
        elif each.name in paths:
            downloads.append(replace(each, sha256=digest(paths[each.name])))
        elif request.only:
            message = f"{each.name} is missing, and is described together with the other files. Run `biotope fetch`."
            raise BiotopeError(message, place, code="missing_file", file=each.name)
        else:
            message = f"{each.name} is gone, so the manifest no longer has it or its URL, {shown_url(each.url)}."
            findings.warn(message, place, code="missing_file", file=each.name)
    return downloads


def _old_manifest(project: Project, path: Path) -> Manifest:
    try:
        return read_manifest(project, path)
    except BiotopeError as error:
        message = "fix the manifest, or pass --force to write it anew."
        fix = Finding(message, Place(project.shown(path)), code="invalid_manifest")
        raise BiotopeError([*error.findings, fix]) from error


def _inside(project: Project, data: Path) -> Path:
    """The path as it lies in the project, even if it was reached through a link to the project."""
    if not data.exists():
        raise UsageError(f"{data} does not exist.", code="missing_file", file=str(data))
    absolute = Path(os.path.abspath(data))  # noqa: PTH100 - a link inside the project keeps its name
    return project.permit(absolute if absolute.is_relative_to(project.root) else absolute.resolve())


def _free_path(project: Project, data: Path) -> Path:
    """Where the manifest goes: `t.csv` gets `t.jsonld`, unless that describes `t.tsv` or a folder `t`."""
    path = manifest_path(project, data)
    if data.is_dir():
        return path
    taken = data.with_suffix("").is_dir()
    if path.is_file() and not taken:
        try:
            urls = [resource.url for resource in read_manifest(project, path).resources.values()]
        except BiotopeError:
            return path
        taken = project.shown(data) not in urls and any(url and (project.root / url).is_file() for url in urls)
    return path.with_name(f"{data.name}.jsonld") if taken else path


def _files(project: Project, data: Path, findings: Findings) -> list[DataFile]:
    """The files to describe, named as the manifest will: from the folder, or for a single file from the root."""
    files, relative = [], data.is_dir() and data.is_relative_to(project.root) and data != project.root
    for path in files_under(project, data) if data.is_dir() else [data]:
        with findings.catching():
            shown = project.shown(project.permit(path))
            if shown.encode(errors="replace").decode() != shown:
                raise BiotopeError("the file's name is not valid UTF-8. Rename it.", Place(shown), code="invalid_name")
            if path.is_file() and not path.name.startswith("~$"):  # Excel's note that a workbook is open
                files.append(DataFile(path, shown, path.relative_to(data).as_posix() if relative else shown))
    if not files:
        findings.error("there is no file to describe.", Place(project.shown(data)), code="empty_folder")
        findings.stop_on_errors()
    return files


def _opened(
    files: Sequence[DataFile], baker: Baker, scratch: Path, findings: Findings
) -> tuple[list[AddedFile], list[AddedFile]]:
    """An entry for each archive, and one for each other file and each member, as if the archives were folders."""
    archives, singles = [], []
    for file in files:
        entry, faults = AddedFile([file], file.stem), Findings()
        if not is_named_as_archive(file):
            singles.append(entry)
            continue
        archives.append(entry)
        entry.is_archive = baker.is_described_by_hand(entry)
        with faults.catching():
            members = [] if entry.is_archive else unpack(file, _is_visible, scratch)
            for member in members:
                named = replace(member, name=f"{file.name}/{member.name}")
                aliases = [file.stem] if len(members) == 1 and member.stem != file.stem else []
                singles.append(AddedFile([named], member.stem, aliases=aliases, archives=[entry]))
                entry.is_archive = True
        entry.problem = str(faults.errors[0]) if faults.errors else ""
        findings.extend(faults)
    return archives, singles


def _is_visible(member: str) -> bool:
    """Whether a member of an archive would be read in a folder. `tar` and `zip` may keep the `../` of a path."""
    return not any(part.startswith((".", "~$")) and part not in (".", "..") for part in member.split("/"))


def dataset_terms(
    project: Project, data: Path, old: Manifest | None, metadata: Mapping[str, Any], *, processed: bool
) -> Json:
    """A manifest's top level: the project's defaults or the `old` terms, and over them the user's `metadata`."""
    dataset = dataset_node(project.shown(data)) | ({} if old else _project_defaults(project))
    dataset["biotope:status"] = "processed" if processed else "raw"
    if old:
        context = old.node.raw.get("@context")
        kept = {
            key: value for key, value in old.node.raw.items() if local_name(key) not in ("distribution", "recordSet")
        }
        dataset |= kept | {"@context": (context if isinstance(context, dict) else {}) | CONTEXT}
        dataset["conformsTo"] = CONFORMS_TO if isinstance(dataset["conformsTo"], str) else dataset["conformsTo"]
    creator = dataset.get("creator")
    dataset |= metadata
    if isinstance(creator, dict) and "creator" in metadata:
        dataset["creator"] = creator | metadata["creator"]
    return dataset


def _project_defaults(project: Project) -> Json:
    """The terms that `project_metadata` in config.yaml gives every new dataset."""
    path = project.root / HIDDEN / "config.yaml"
    config = read_yaml(project.permit(path), project.shown(path)).data if path.is_file() else None
    given = config.get("project_metadata") if isinstance(config, dict) else None
    if not isinstance(given, dict):
        return {}
    terms: Json = {term: str(given[key]) for key, term in _DEFAULTS.items() if given.get(key)}
    if creator := given.get("creator"):
        person = creator if isinstance(creator, dict) else {"name": creator}
        terms["creator"] = {"@type": "sc:Person"} | {
            key: str(person[key]) for key in ("name", "email") if person.get(key)
        }
    return terms
