"""Write what was found into a manifest, keeping whatever a person wrote into the one before it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath
from typing import Any

from biotope.croissant.jsonld import local_name
from biotope.croissant.manifest import kind_of
from biotope.croissant.model import Field, Manifest, RecordSet, Resource, chosen_dialect
from biotope.croissant.writing import Ids, Json, field_node
from biotope.formats.delimited.dialect import Dialect
from biotope.formats.file import plain_name
from biotope.formats.delimited.describe import Described
from biotope.sources.drift import digest, digest_of_all
from biotope.sources.locate import is_remote
from biotope.sources.origins import sourced
from biotope.sources.survey import Entry
from biotope.values.shape import Shape, name_key

_INFERRED = "biotope:inferred"  # the type that `add` chose, by which a later one tells that a person changed it


class Baker:
    """Makes `distribution` and `recordSet`. `old` is the manifest that they replace."""

    def __init__(self, old: Manifest | None) -> None:
        self._resources = list(old.resources.values()) if old else []
        self._record_sets = list(old.record_sets) if old else []
        self._ids = Ids([resource.id for resource in self._resources] + [each.id for each in self._record_sets])

    def old_resource(self, entry: Entry) -> Resource | None:
        file = entry.files[0]
        for resource in self._resources:
            same = (
                set(resource.includes) & set(entry.includes)
                if entry.includes
                else resource.url in (file.name, file.shown)
            )
            if same and not resource.containers:
                return resource
        return None

    def old_record_set(self, resource: Resource | None, sheet: str) -> RecordSet | None:
        """The first that reads the file's columns. Any others are a person's own, and stay as they are."""
        for record_set in self._record_sets:
            first = next((source for _, source in sourced(record_set.fields) if source.resource), None)
            if resource and first and first.resource == resource.id and record_set.node.text("sheet") == sheet:
                return record_set
        return None

    def kept_dialect(self, entry: Entry, sheet: str) -> Dialect:
        resource = self.old_resource(entry)
        return chosen_dialect(resource, self.old_record_set(resource, sheet)) if resource else Dialect()

    def nodes(self, entries: Sequence[Entry]) -> tuple[list[Json], list[Json]]:
        distribution, record_sets, replaced = [], [], set[Any]()
        names = Counter(_names(entry, table)[0] for entry in entries for table in entry.tables)
        stems = Counter(_qualified(entry, table) for entry in entries for table in entry.tables)
        for entry in entries:
            resource = self.old_resource(entry)
            file = self._file(entry, resource)
            distribution.append(file)
            for table in entry.tables:
                name, qualified = _names(entry, table)[0], _qualified(entry, table)
                unique = (
                    name if names[name] == 1 else qualified if stems[qualified] == 1 else entry.path.replace("/", "__")
                )
                before = self.old_record_set(resource, table.sheet)
                record_sets.append(self._record_set(entry, table, file, unique, before))
                replaced.add(before)
            replaced.add(resource)
            if not entry.problem:
                replaced |= {
                    each for each in self._record_sets if each.node.text("sheet") and _reads(each, {file["@id"]})
                }
        others = [resource for resource in self._resources if resource not in replaced]
        gone = {
            resource.id
            for resource in others
            if not (is_remote(resource.url) or resource.containers or _own_set(resource))
        }
        distribution += [resource.node.raw for resource in others if resource.id not in gone]
        record_sets += [each.node.raw for each in self._record_sets if each not in replaced and not _reads(each, gone)]
        return distribution, record_sets

    def _file(self, entry: Entry, old: Resource | None) -> Json:
        paths = [file.path for file in entry.files]
        kind, name = (
            ("cr:FileSet", f"{entry.name}-fileset") if entry.includes else ("cr:FileObject", f"{entry.path}-file")
        )
        node: Json = {"@type": kind, "@id": old.id if old else self._ids.new(name.replace("/", "__"))}
        node["name"] = entry.name if entry.includes else PurePosixPath(entry.path).name
        node |= _without(
            old, "@type", "contentUrl", "includes", "encodingFormat", "contentSize", "sha256", "dialect", "problem"
        )
        size = str(sum(path.stat().st_size for path in paths))
        if entry.includes:
            node["includes"] = entry.includes[0] if len(entry.includes) == 1 else entry.includes
            node |= {"encodingFormat": entry.media_type, "contentSize": size, "biotope:sha256": digest_of_all(paths)}
        else:
            node |= {"contentUrl": entry.path, "encodingFormat": entry.media_type, "contentSize": size}
            node["sha256"] = digest(paths[0])
            node.pop("md5", None)
        table = entry.tables[0] if entry.tables and not entry.tables[0].sheet else None
        dialect = table.dialect.to_manifest(table.chosen) if table else {}
        if entry.problem:
            node["biotope:problem"] = entry.problem
            dialect = chosen_dialect(old, None).to_csvw() if old else {}
        return node | ({"csvw:dialect": dialect} if dialect else {})

    def _record_set(self, entry: Entry, table: Described, file: Json, unique: str, old: RecordSet | None) -> Json:
        name, *aliases = _names(entry, table)
        node: Json = {"@type": "cr:RecordSet", "@id": old.id if old and old.node.text("@id") else "", "name": name}
        node["@id"] = node["@id"] or self._ids.new(unique if not old else f"{unique}-records")
        node |= {"alternateName": aliases} if aliases else {}
        node |= _without(old, "field", "dialect", "num_rows", "num_columns")
        if table.sheet:
            node |= {"biotope:sheet": table.sheet, "csvw:dialect": table.dialect.to_manifest(table.chosen)}
        reference = {"fileSet" if entry.includes else "fileObject": {"@id": file["@id"]}}
        before = old.fields if old else ()
        ids = Ids(field.node.text("@id") for field in before)
        plain = [field for field in before if _is_column(field, file["@id"])]
        fields, by_column = [], {name_key(f.source.column.lstrip("#")): f for f in reversed(plain) if f.source}
        for column, shape in table.columns.items():
            previous = by_column.get(name_key(column.lstrip("#")))
            if previous and column in table.valueless:
                fields.append(previous.node.raw)
                continue
            fresh = field_node(
                Ids() if previous and previous.node.text("@id") else ids, node["@id"], column, shape, reference
            )
            fields.append(_field(fresh, shape, previous))
        return node | {"field": fields + [field.node.raw for field in before if field not in plain]}


def _names(entry: Entry, table: Described) -> list[str]:
    """The record set's name, then its other names. A workbook's only sheet is named after the file."""
    if not table.sheet:
        return [entry.name, *entry.aliases]
    if len(entry.tables) == 1:
        return list(dict.fromkeys([entry.name, table.sheet]))
    main = max(entry.tables, key=lambda each: each.rows > 0 and len(each.columns) > 1)  # the first that is no cover
    return [table.sheet, f"{entry.name}/{table.sheet}", *[entry.name] * (table is main)]


def _qualified(entry: Entry, table: Described) -> str:
    path = PurePosixPath(entry.path)
    name = entry.name if entry.includes else plain_name(entry.path).stem
    return "__".join(filter(None, [*path.parent.parts, name, table.sheet]))


def _without(old: Resource | RecordSet | Field | None, *terms: str) -> Json:
    return {key: value for key, value in old.node.raw.items() if local_name(key) not in terms} if old else {}


def _reads(record_set: RecordSet, resources: Iterable[str]) -> bool:
    return any(source.resource in resources for _, source in sourced(record_set.fields))


def _own_set(resource: Resource) -> bool:
    return bool(resource.includes) and "-fileset" not in resource.id


def _is_column(field: Field, file: str) -> bool:
    """Whether it is just a column of the file. A field with a transform or another source is a person's own."""
    source = field.source
    if not source or source.resource != file or source.file_property or source.path:
        return False
    return all(name == "format" for name, _ in source.transforms)


def _field(fresh: Json, shape: Shape, old: Field | None) -> Json:
    found = fresh.get("dataType")
    node = fresh | _without(old, "source", "subField", "dataType", "inferred", "isArray", "arrayShape", "repeated")
    if found and found != "sc:Text":
        node[_INFERRED] = found
    if old and found:
        declared, inferred = old.node.texts("dataType"), old.node.texts("inferred")
        if kind_of(declared) == kind_of([found]) or (inferred and kind_of(declared) != kind_of(inferred)):
            node["dataType"] = old.node.terms.get("dataType", found)
    while shape.item:
        shape = shape.item
    if shape.members:
        before = {name_key(sub.name): sub for sub in old.sub_fields} if old else {}
        subs = zip(fresh["subField"], shape.members, strict=True)
        node["subField"] = [_field(sub, member, before.get(name_key(name))) for sub, (name, member) in subs]
    return node
