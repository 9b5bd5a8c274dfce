"""Describe a file or a folder in a manifest."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from biotope.core.errors import BiotopeError, Finding, Findings, Place, UsageError
from biotope.core.project import HIDDEN, Project
from biotope.core.yamlfile import read_yaml
from biotope.croissant.jsonld import local_name
from biotope.croissant.manifest import manifest_path, read_manifest
from biotope.croissant.model import Manifest
from biotope.croissant.writing import CONFORMS_TO, CONTEXT, Json, dataset_node, write_manifest
from biotope.engine.duckdb import DuckDB
from biotope.formats.delimited.dialect import Dialect
from biotope.formats.delimited.layout import EMPTY
from biotope.formats.file import plain_name
from biotope.formats.xlsx import sheet_names
from biotope.sources.bake import Baker
from biotope.formats.delimited.describe import Describer, looks_like_table
from biotope.sources.locate import DataFile, files_under
from biotope.formats.base import format_of
from biotope.sources.survey import Entry, survey

_OTHER_WORKBOOKS = (".xls", ".xlsb", ".ods", ".numbers")
_DEFAULTS = {"description": "description", "url": "url", "license": "license", "citation": "citeAs"}


@dataclass(frozen=True)
class Request:
    """`metadata` are terms for the dataset. `dialect` settles what files leave open."""

    metadata: Mapping[str, Any] = field(default_factory=dict)
    dialect: Dialect = field(default_factory=Dialect)
    force: bool = False
    rebake: bool = False


@dataclass(frozen=True)
class Added:
    """Without `entries`, the manifest was there already and is untouched. Errors name files that it cannot describe."""

    manifest: Path
    entries: tuple[Entry, ...] = ()
    record_sets: tuple[str, ...] = ()  # how mappings call the entries' tables, in their order
    findings: tuple[Finding, ...] = ()


def add(project: Project, data: Path, request: Request, on_file: Callable[[str], None] = lambda name: None) -> Added:
    data = _inside(project, data)
    with project.lock() as scratch, DuckDB(scratch) as engine:
        path = project.permit(_free_path(project, data))
        old = _old_manifest(project, path) if path.is_file() and not request.force else None
        unfinished = old and any(resource.node.text("problem") for resource in old.resources.values())
        if old and not unfinished and request == Request():
            return Added(path)
        findings, baker, describer = Findings(), Baker(old), Describer(engine)
        entries = survey(engine, _files(project, data, findings), data)
        for entry in entries:
            on_file(entry.files[0].shown)
            _describe(describer, baker, entry, request.dialect, findings)
        distribution, record_sets = baker.nodes(entries)
        dataset = _dataset(project, data, old, request.metadata, processed=bool(record_sets))
        write_manifest(path, dataset | {"distribution": distribution, "recordSet": record_sets})
    names = [node["name"] for node in record_sets]
    called = (node["name"] if names.count(node["name"]) == 1 else node["@id"] for node in record_sets)
    return Added(path, tuple(entries), tuple(called), tuple(findings))


def _old_manifest(project: Project, path: Path) -> Manifest:
    try:
        return read_manifest(project, path)
    except BiotopeError as error:
        mend = Finding("mend the manifest, or pass --force to write it anew.", Place(project.shown(path)))
        raise BiotopeError([*error.findings, mend]) from error


def _inside(project: Project, data: Path) -> Path:
    """The path as it lies in the project, even if it was reached through a link to the project."""
    if not data.exists():
        raise UsageError(f"{data} does not exist.")
    absolute = Path(os.path.abspath(data))  # noqa: PTH100 - a link inside the project keeps its name
    return project.permit(absolute if absolute.is_relative_to(project.root) else absolute.resolve())


def _free_path(project: Project, data: Path) -> Path:
    """`t.csv` gets `t.jsonld`, unless that is the manifest of `t.tsv` or of a folder `t`."""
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
    """Named as the manifest will name them: from the folder, or for a single file from the project's root."""
    files, relative = [], data.is_dir() and data.is_relative_to(project.root) and data != project.root
    for path in files_under(project, data) if data.is_dir() else [data]:
        with findings.catching():
            shown = project.shown(project.permit(path))
            if shown.encode(errors="replace").decode() != shown:
                raise BiotopeError("the file's name is not valid UTF-8. Rename it.", Place(shown))
            if path.is_file() and not path.name.startswith("~$"):  # Excel's note that a workbook is open
                files.append(DataFile(path, path.relative_to(data).as_posix() if relative else shown, shown))
    if not files:
        findings.error("there is no file to describe.", Place(project.shown(data)))
        findings.stop_on_errors()
    return files


def _describe(describer: Describer, baker: Baker, entry: Entry, options: Dialect, findings: Findings) -> None:
    file, faults = entry.files[0], Findings()
    kind, sheets = format_of(file.name), []
    with faults.catching(Place(file.shown)):
        sheets = sheet_names(file.path, file.shown) if kind == "workbook" else [""]
    for sheet in sheets:
        dialect = options.over(baker.kept_dialect(entry, sheet))
        with faults.catching(Place(file.shown)):
            if (kind or looks_like_table(file, dialect)) and (table := describer.table(entry.files, dialect, sheet)):
                entry.tables.append(table)
                findings.extend(table.warnings)
    if not kind and plain_name(file.name).suffix.lower() in _OTHER_WORKBOOKS and not entry.tables:
        findings.warn("this kind of workbook is not read. Save it as xlsx or CSV.", Place(file.shown))
    if faults.errors:
        entry.problem = str(faults.errors[0])
    # A file that only looked like a table may be none.
    sure = kind or plain_name(file.name).suffix.lower() == ".txt"
    findings.extend(
        fault if sure and fault.message != EMPTY else replace(fault, severity="warning") for fault in faults
    )


def _dataset(
    project: Project, data: Path, old: Manifest | None, metadata: Mapping[str, Any], *, processed: bool
) -> Json:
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
    """`project_metadata` in config.yaml."""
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
