"""Find and read a Croissant manifest of version 0.8, 1.0 or 1.1. No data file is opened."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from biotope.core.errors import BiotopeError, Findings, nearest
from biotope.core.project import Project
from biotope.croissant import jsonld, jsonpath
from biotope.croissant.jsonld import Node, as_list, local_name
from biotope.croissant.model import Field, Manifest, RecordSet, Resource, Source
from biotope.formats.dialect import Dialect
from biotope.formats.file import plain_name
from biotope.values.grammar import ValueKind
from biotope.values.notation import Notation, strptime_format
from biotope.values.shape import Shape

__all__ = ["Field", "Manifest", "RecordSet", "all_manifests", "find_manifest", "manifest_path", "read_manifest"]

_KINDS: dict[str, ValueKind] = {
    "Text|URL|Time|Duration": "text",
    "Integer|U?Int(8|16|32|64)": "integer",
    "Float(16|32|64)?|Number|Double": "float",
    "Boolean|Bool": "boolean",
    "Date": "date",
    "DateTime": "datetime",
}
_MEDIA = {"ImageObject": "images", "AudioObject": "audio", "VideoObject": "video"}
_FILE_PROPERTIES = ("fullpath", "filename", "content", "lines", "lineNumbers")
_TRANSFORMS = {"regex": "regex", "separator": "separator", "delimiter": "separator", "replace": "replace"}


def manifest_path(project: Project, data: Path) -> Path:
    """Where `add` keeps the manifest of a file or folder."""
    shown = Path(project.shown(data))
    relative = Path("external", shown.name) if shown.is_absolute() else shown
    if not relative.name:
        return project.datasets / f"{project.root.name}.jsonld"
    whole = project.datasets / f"{relative}.jsonld"
    return whole if data.is_dir() or whole.is_file() else project.datasets / relative.with_suffix(".jsonld")


def all_manifests(project: Project) -> list[Path]:
    return sorted(path for path in project.datasets.rglob("*.jsonld") if path.is_file())


def find_manifest(project: Project, argument: str | os.PathLike[str]) -> Path:
    """The manifest that an argument names: itself, the file or folder that was added, or its bare name."""
    if re.match(r"https?:/", str(argument)):
        raise BiotopeError(f"only `fetch` uses the network. Run `biotope fetch {argument}` first.", code="not_fetched")
    given = [Path(os.path.abspath(folder / argument)) for folder in (Path(), project.root)]  # noqa: PTH100
    for path in given:
        if path.suffix != ".jsonld" and (added := manifest_path(project, path)).is_file():
            return added
        if path.suffix.lower() in (".jsonld", ".json") and path.is_file():
            return path
    if existing := next((path for path in given if path.exists()), None):
        of_folders = (
            manifest_path(project, parent) for parent in existing.parents if parent.is_relative_to(project.root)
        )
        if of_folder := next(filter(Path.is_file, of_folders), None):
            return of_folder
        raise BiotopeError(
            f"{argument} has no manifest yet. Run `biotope add {argument}`.",
            code="missing_manifest",
            path=str(argument),
        )
    manifests = all_manifests(project)
    if len(named := [path for path in manifests if path.stem == str(argument)]) == 1:
        return named[0]
    known = [project.shown(path) for path in manifests]
    message = f"there is no manifest or added data at {argument}. {nearest(str(argument), known)}"
    raise BiotopeError(message, code="missing_manifest", path=str(argument), known=known)


def read_manifest(project: Project, path: Path) -> Manifest:
    """Parse a manifest. A faulty field stops only the mappings that use it: see `Field.unsupported`."""
    return project.parse_once(path, _parse_manifest)


def _parse_manifest(project: Project, path: Path) -> Manifest:
    dataset = jsonld.load(project.permit(path), project.shown(path))
    findings, resources, record_sets = Findings(), {}, []
    for node in dataset.nodes("distribution"):
        with findings.catching():
            resource = _resource(node)
            resources[resource.id] = resource
    nodes = [_named(node) for node in dataset.nodes("recordSet") or dataset.nodes("recordSets")]
    reader = _FieldReader(resources, nodes)
    for node in nodes:
        with findings.catching():
            record_sets.append(reader.record_set(node))
    findings.stop_on_errors()
    return Manifest(path, dataset.text("name"), dataset.text("description"), resources, tuple(record_sets), dataset)


def kind_of(data_types: Sequence[str]) -> ValueKind:
    """The kind of value that a field's `dataType`s name. Types that only give a meaning are skipped."""
    names = map(local_name, data_types)
    return next((kind for name in names for pattern, kind in _KINDS.items() if re.fullmatch(pattern, name)), "unknown")


def _id(node: Node) -> str:
    return node.text("@id") or node.text("name")


def _named(record_set: Node) -> Node:
    """The record set, named after its file if it has no name, as those of Dataverse have none."""
    if _id(record_set) or not (fields := _field_nodes(record_set)):
        return record_set
    return Node(record_set.raw | {"name": plain_name(_target(fields[0].node("source"))).stem}, record_set.document)


def _dialect(node: Node) -> Dialect:
    try:
        return Dialect.from_csvw(node.node("dialect").terms)
    except BiotopeError as error:
        raise BiotopeError([replace(error.findings[0], place=node.place)]) from error


def _resource(node: Node) -> Resource:
    containers = [
        _target(Node(value, node.document)) or str(value.get("@id", "")) if isinstance(value, dict) else str(value)
        for value in as_list(node.terms.get("containedIn"))
    ]
    is_whole = "FileSet" in map(local_name, node.texts("@type")) and not node.text("contentUrl")
    return Resource(
        _id(node) or node.text("contentUrl"),
        node.text("contentUrl"),
        tuple(node.texts("includes")) or ("*",) * is_whole,
        tuple(node.texts("excludes")),
        tuple(containers),
        tuple(node.texts("encodingFormat")),
        _dialect(node),
        node,
        node.text("format") if "biotope:format" in node.raw else "",
        {name: value for name, _, value in (option.partition("=") for option in node.texts("options"))},
    )


def _target(node: Node) -> str:
    return next(filter(None, map(node.text, ("fileObject", "fileSet", "distribution", "field"))), "")


def _field_nodes(node: Node) -> list[Node]:
    return node.nodes("field") or node.nodes("fields") or node.nodes("subField")


def _short_name(node: Node, parents: Sequence[str]) -> str:
    """`title`, for a field that is called `books/title`."""
    name = node.text("name") or unquote(node.text("@id"))
    prefix = next((f"{parent}/" for parent in parents if parent and name.startswith(f"{parent}/")), "")
    return name.removeprefix(prefix).strip() or name


class _FieldReader:
    def __init__(self, resources: dict[str, Resource], record_sets: Sequence[Node]) -> None:
        self.resources = resources
        self.fields: dict[str, tuple[str, Node]] = {}  # by the names that references use, with their record set's id
        for parent in record_sets:
            for node in _field_nodes(parent):
                for name in (f"{parent.text('name')}/{node.text('name')}", node.text("@id")):
                    self.fields[name] = _id(parent), node

    def record_set(self, node: Node) -> RecordSet:
        if not _id(node):
            raise BiotopeError(
                "a record set has neither name nor @id.", node.document.place_of("recordSet"), code="invalid_manifest"
            )
        name, nodes = node.text("name") or _id(node), _field_nodes(node)
        usual = Source() if "data" in node.terms else self._usual_source(name, nodes)
        fields = tuple(self._field(child, node, usual) for child in nodes)
        return RecordSet(name, _id(node), node.text("description"), fields, _dialect(node), node)

    def _usual_source(self, name: str, fields: Sequence[Node]) -> Source:
        """The source of fields that name none: the file of the others, or else the one named as the record set is."""
        level = fields
        while level:
            sources = (
                Node(raw, n.document) for n in level for raw in as_list(n.terms.get("source")) if type(raw) is dict
            )
            if resource := next((target for target in map(_target, sources) if target in self.resources), None):
                return Source(resource=resource)
            level = [child for node in level for child in node.nodes("subField")]
        return Source(resource=f"{name}-fileset" if f"{name}-fileset" in self.resources else name)

    def _field(self, node: Node, parent: Node, usual: Source) -> Field:
        if not _id(node):
            raise BiotopeError(
                f"a field of '{_id(parent)}' has neither name nor @id.", parent.place, code="invalid_manifest"
            )
        parents = [parent.text("@id"), parent.text("name"), parent.text("@id").partition("/")[2]]
        name, types = _short_name(node, parents), node.texts("dataType")
        subs = tuple(self._field(child, node, usual) for child in node.nodes("subField"))
        source = references = problem = None
        try:
            source = self._source(node, "source")
            if not source and "value" not in node.terms:
                source = self._implied_source(node, name, subs, usual)
            if source and source.record_set and not types:
                types = self.fields[source.column][1].texts("dataType")
            problem = _unsupported(types)
            references = self._source(node, "references")
        except BiotopeError as error:
            problem = problem if source else error.findings[0].message
        if not source and not problem:
            problem = next(filter(None, (sub.unsupported for sub in subs)), None)
        shape = _shape(node, kind_of(types), subs, source)
        data_type = next((each for each in types if kind_of([each]) != "unknown"), types[0] if types else "")
        return Field(
            name, _id(node), node.text("description"), data_type, shape, subs, source, references, problem, node
        )

    def _source(self, field: Node, term: str) -> Source | None:
        if not (values := as_list(field.terms.get(term))):
            return None
        node = Node(values[0] if isinstance(values[0], dict) else {"@id": values[0]}, field.document)
        target, extract, transforms = _target(node) or node.text("@id"), node.node("extract"), _transforms(node)
        if target not in self.resources:
            if target in self.fields:
                return Source(record_set=self.fields[target][0], column=target, transforms=transforms)
            if not target:
                return None
            raise BiotopeError(
                f"its {term} '{target}' is not in the manifest", code="unknown_resource", resource=target
            )
        file_property = local_name(extract.text("fileProperty"))
        if any(step.flag("readLines") for step in node.nodes("transform")):
            if extract.text("column") or extract.text("jsonPath"):
                raise BiotopeError(
                    "its transform 'readLines' is for a file's content, not for a column",
                    code="invalid_transform",
                    transform="readLines",
                )
            file_property = "lines" if file_property in ("", "content") else file_property
        if file_property and file_property not in _FILE_PROPERTIES:
            raise BiotopeError(
                f"its fileProperty '{file_property}' is not one of {', '.join(_FILE_PROPERTIES)}",
                code="unsupported_field",
            )
        column, path = extract.text("column"), jsonpath.parse(extract.text("jsonPath"))
        if path and not column:
            key, *rest = path[1:] or [None] if path[0] is None else path
            if not isinstance(key, str):
                raise BiotopeError(
                    f"the jsonPath {extract.text('jsonPath')} must begin with a member of the records",
                    code="invalid_json_path",
                )
            column, path = key, tuple(rest)
        return Source(target, "", column, path, file_property, transforms)

    def _implied_source(self, node: Node, name: str, subs: Sequence[Field], usual: Source) -> Source | None:
        """The source of a field that names none: the column of its name, or the one that its sub-fields lie in."""
        sources = [sub.source for sub in subs if sub.source]
        if not sources or usual == Source():
            return replace(usual, column=name)
        first = sources[0]
        if any(source.origin != first.origin or source.record_set or source.file_property for source in sources):
            return None
        heads = {source.column.partition("/")[0] for source in sources}
        if len(heads) == 1 and ("/" in first.column or "jsonPath" in dict(first.transforms)):
            return Source(first.resource, column=heads.pop())
        formats = self.resources[first.resource].media_types if first.resource in self.resources else ()
        flat = first.path or any(each.startswith("text/") for each in formats)
        return None if flat else Source(first.resource, column=name)


def _unsupported(types: Sequence[str]) -> str | None:
    media = next((_MEDIA[name] for name in map(local_name, types) if name in _MEDIA), None)
    return f"it holds {media}, which biotope does not read" if media else None


def _transforms(source: Node) -> tuple[tuple[str, str], ...]:
    steps = [("format", source.text("format"))] if source.text("format") else []
    for transform in source.nodes("transform"):
        for term in transform.terms:
            if term in _TRANSFORMS or term in ("jsonPath", "format"):
                steps.append((_TRANSFORMS.get(term, term), transform.text(term)))
            elif not term.startswith("@") and term not in ("readLines", "unArchive"):  # archives are always unpacked
                raise BiotopeError(f"its transform '{term}' is not supported", code="invalid_transform", transform=term)
    return tuple(steps)


def _shape(node: Node, kind: ValueKind, subs: Sequence[Field], source: Source | None) -> Shape:
    transforms = dict(source.transforms if source else ())
    if subs:
        shape = Shape("struct", members=tuple((sub.name, sub.shape) for sub in subs))
    elif kind in ("date", "datetime") and (pattern := strptime_format(transforms.get("format", ""))):
        shape = Shape("datetime" if "%M" in pattern else kind, notation=Notation(date_format=pattern))
    else:
        shape = Shape(kind)
    if node.flag("repeated") or node.flag("isArray") or "separator" in transforms:
        for _ in node.text("arrayShape").strip("()[], ").split(",")[:10]:
            shape = Shape("list", shape)
    return shape
