"""Write what was found into a manifest, keeping whatever a person wrote into the one before it."""

from __future__ import annotations

import fnmatch
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import PurePosixPath
from typing import Any

from biotope.croissant.jsonld import local_name
from biotope.croissant.manifest import kind_of
from biotope.croissant.model import Field, Manifest, RecordSet, Resource, chosen_dialect
from biotope.croissant.writing import Ids, Json, field_node
from biotope.formats.base import Description
from biotope.formats.dialect import Dialect
from biotope.formats.file import plain_name
from biotope.formats.registry import BUILT_IN
from biotope.sources.drift import digest, digest_of_all
from biotope.sources.origins import sourced
from biotope.sources.remote import is_remote
from biotope.sources.survey import AddedFile
from biotope.values.shape import Shape, name_key

_INFERRED = "biotope:inferred"  # the type that `add` chose, by which a later one tells that a person changed it
_WRITTEN_ANEW = (
    *("@type", "contentUrl", "includes", "encodingFormat", "contentSize", "sha256"),
    *("dialect", "problem", "format", "options", "union"),
)


class Baker:
    """Makes a manifest's `distribution` and `recordSet`. `old` is the manifest that they replace.

    If `only` some files are to be described, the others that stand alone are `untouched`, and their nodes stay.
    """

    def __init__(self, old: Manifest | None, only: Collection[str] = (), *, as_union: bool = False) -> None:
        self._resources = list(old.resources.values()) if old else []
        self._record_sets = list(old.record_sets) if old else []
        self._ids = Ids([resource.id for resource in self._resources] + [each.id for each in self._record_sets])
        is_partial = bool(only) and not as_union and not self.has_union
        alone = (each for each in self._resources if each.url and not each.containers and not _spans_files(each))
        self.untouched = {each.url: each.id for each in alone if is_partial and each.url not in only}

    def in_order(self, nodes: list[Json]) -> list[Json]:
        """The nodes as they are or, where some are untouched, in their old order with the new ones last."""
        old = [*(each.id for each in self._resources), *(each.id for each in self._record_sets)]
        places = {name: place for place, name in enumerate(old)} if self.untouched else {}
        return sorted(nodes, key=lambda node: places.get(node.get("@id", ""), len(places)))

    def old_resource(self, entry: AddedFile) -> Resource | None:
        file = entry.files[0]
        for resource in self._beside(entry):
            if entry.is_union:
                same = resource.node.flag("union")
            elif entry.includes:
                same = bool(set(resource.includes) & set(entry.includes))
            else:
                same = resource.url in (entry.inner_path, file.display_path)
            if same:
                return resource
        return None

    def resource_holding(self, single: AddedFile) -> Resource | None:
        """The old FileObject of a file or, failing that, a FileSet that `add` wrote and that includes it."""
        name, file_sets = single.inner_path, (each for each in self._beside(single) if not _own_set(each))
        including = (each for each in file_sets if any(fnmatch.fnmatchcase(name, one) for one in each.includes))
        return self.old_resource(single) or next(including, None)

    def _beside(self, entry: AddedFile) -> list[Resource]:
        """The old resources that lie in one of the entry's archives or, like an entry without any, on disk."""
        if not entry.archives:
            return [resource for resource in self._resources if not resource.containers]
        ids = {old.id for archive in entry.archives if (old := self.old_resource(archive))}
        return [resource for resource in self._resources if ids.intersection(resource.containers)]

    @property
    def has_union(self) -> bool:
        return any(resource.node.flag("union") for resource in self._resources)

    def is_described_by_hand(self, archive: AddedFile) -> bool:
        """Whether a person has written into the old manifest what an archive holds."""
        old = self.old_resource(archive)
        return any(old and old.id in each.containers and not _is_added_member(each) for each in self._resources)

    def was_only_listed(self, entry: AddedFile) -> bool:
        """Whether the old manifest lists the file or its archive, and tells of no attempt to read it."""
        old = self.old_resource(entry.archives[0] if entry.archives else entry)
        if not old or old.node.text("problem") or self.is_read(old):
            return False
        return not any(old.id in resource.containers for resource in self._resources)

    def is_read(self, resource: Resource) -> bool:
        """Whether the old manifest has a record set from this resource."""
        return any(_reads(record_set, {resource.id}) for record_set in self._record_sets)

    def old_record_set(self, resource: Resource | None, table: str) -> RecordSet | None:
        """The first old record set that reads a table of the file. Any others are a person's own, and are kept."""
        for record_set in self._record_sets:
            first = next((source for _, source in sourced(record_set.fields) if source.resource), None)
            if resource and first and first.resource == resource.id and _table_of(record_set) == table:
                return record_set
        return None

    def kept_dialect(self, entry: AddedFile, table: str) -> Dialect:
        """What a person set in the old manifest's dialect."""
        resource = self.old_resource(entry)
        return chosen_dialect(resource, self.old_record_set(resource, table)) if resource else Dialect()

    def nodes(self, entries: Sequence[AddedFile]) -> tuple[list[Json], list[Json]]:
        """The nodes of the files, and those of the record sets."""
        distribution, record_sets, replaced = list[Json](), list[Json](), set[Any]()
        names = Counter(entry.names_of(table)[0] for entry in entries for table in entry.tables)
        stems = Counter(_qualified(entry, table) for entry in entries for table in entry.tables)
        ids = dict[str, str]()  # of the files, by their paths. An archive comes before its members
        for entry in entries:
            resource = self.old_resource(entry)
            file = self._file(entry, resource)
            ids[entry.path] = file["@id"]
            if containers := [{"@id": ids[archive.path]} for archive in entry.archives]:
                file["containedIn"] = containers[0] if len(containers) == 1 else containers
            distribution.append(file)
            of_tables = {}
            for table in entry.tables:
                name, qualified = entry.names_of(table)[0], _qualified(entry, table)
                in_full = "__".join(filter(None, [entry.path.replace("/", "__"), table.table.name]))
                unique = name if names[name] == 1 else qualified if stems[qualified] == 1 else in_full
                before = self.old_record_set(resource, table.table.name)
                of_tables[table.table.name] = self._record_set(entry, table, file, unique, before)
                replaced.add(before)
            _declare_keys(entry.tables, of_tables)
            record_sets += of_tables.values()
            replaced.add(resource)
            if not entry.problem:
                replaced |= {each for each in self._record_sets if _table_of(each) and _reads(each, {file["@id"]})}
        others = [resource for resource in self._resources if resource not in replaced]
        gone = {
            resource.id
            for resource in others
            if _is_added_member(resource) or not (is_remote(resource.url) or resource.containers or _own_set(resource))
        }
        untouched = set(self.untouched.values())
        gone -= {resource.id for resource in others if untouched & {resource.id, *resource.containers}}
        distribution += [resource.node.raw for resource in others if resource.id not in gone]
        record_sets += [each.node.raw for each in self._record_sets if each not in replaced and not _reads(each, gone)]
        return distribution, record_sets

    def _file(self, entry: AddedFile, old: Resource | None) -> Json:
        paths = [file.path for file in entry.files]
        kind, name = (
            ("cr:FileSet", f"{entry.name}-fileset") if entry.includes else ("cr:FileObject", f"{entry.path}-file")
        )
        node: Json = {"@type": kind, "@id": old.id if old else self._ids.new(name.replace("/", "__"))}
        node["name"] = entry.name if entry.includes else PurePosixPath(entry.path).name
        node |= _without(old, *_WRITTEN_ANEW)
        size = str(sum(path.stat().st_size for path in paths))
        if entry.includes:
            node["includes"] = entry.includes[0] if len(entry.includes) == 1 else entry.includes
            node |= {"encodingFormat": entry.media_type, "contentSize": size, "biotope:sha256": digest_of_all(paths)}
        else:
            node |= {"contentUrl": entry.inner_path, "encodingFormat": entry.media_type, "contentSize": size}
            node["sha256"] = digest(paths[0])
            node.pop("md5", None)
        if entry.format and (entry.tables or entry.is_format_given):
            node["biotope:format"] = entry.format.name
        if entry.is_union:
            node["biotope:union"] = True
        if entry.archives:
            node["biotope:member"] = True
        if entry.options:
            node["biotope:options"] = [f"{name}={value}" for name, value in sorted(entry.options.items())]
        table = entry.tables[0] if entry.tables and entry.format and not entry.format.has_dialect_per_table else None
        dialect = table.dialect.to_manifest(table.chosen) if table else {}
        if entry.problem:
            node["biotope:problem"] = entry.problem
            dialect = chosen_dialect(old, None).to_csvw() if old else {}
        return node | ({"csvw:dialect": dialect} if dialect else {})

    def _record_set(self, entry: AddedFile, table: Description, file: Json, unique: str, old: RecordSet | None) -> Json:
        name, *aliases = entry.names_of(table)
        node: Json = {"@type": "cr:RecordSet", "@id": old.id if old and old.node.text("@id") else "", "name": name}
        node["@id"] = node["@id"] or self._ids.new(unique if not old else f"{unique}-records")
        node |= {"alternateName": aliases} if aliases else {}
        node |= _without(old, "field", "dialect", "num_rows", "num_columns", "rows", "union")
        node["biotope:rows"] = table.rows
        if entry.is_union:
            node["biotope:union"] = True
        if entry.format and table.table.name:
            node[f"biotope:{entry.format.table_term}"] = table.table.name
        if entry.format and entry.format.has_dialect_per_table and (terms := table.dialect.to_manifest(table.chosen)):
            node["csvw:dialect"] = terms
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


def _table_of(record_set: RecordSet) -> str:
    """The table or sheet of its file that a record set reads."""
    return record_set.node.text("table") or record_set.node.text("sheet")


def _declare_keys(tables: Sequence[Description], nodes: dict[str, Json]) -> None:
    """Add the keys and references that a format declares to the nodes of a file's tables, where they have none."""
    fields = {(table, field.get("name")): field for table, node in nodes.items() for field in node["field"]}
    for spec in (table.table for table in tables):
        key = [fields.get((spec.name, column)) for column in spec.key]
        if key and all(key):  # a person may have renamed a field, and the key that is stored then still holds
            nodes[spec.name].setdefault("key", [{"@id": field["@id"]} for field in key if field])
        for column, target in spec.references.items():
            if (spec.name, column) in fields and target in fields:
                fields[spec.name, column].setdefault("references", {"field": {"@id": fields[target]["@id"]}})


def _qualified(entry: AddedFile, table: Description) -> str:
    """A name that tells a table from those of other folders: `a__t`, for `a/t.csv`."""
    path = PurePosixPath(entry.path)
    name = entry.name if entry.includes else plain_name(entry.path).stem
    return "__".join(filter(None, [*path.parent.parts, name, table.table.name]))


def _without(old: Resource | RecordSet | Field | None, *terms: str) -> Json:
    return {key: value for key, value in old.node.raw.items() if local_name(key) not in terms} if old else {}


def _reads(record_set: RecordSet, resources: Iterable[str]) -> bool:
    return any(source.resource in resources for _, source in sourced(record_set.fields))


def _spans_files(resource: Resource) -> bool:
    """Whether its format makes one table of several files, so that another file can change its description."""
    return any(each.spans_files and plain_name(resource.url).suffix.lower() in each.suffixes for each in BUILT_IN)


def _own_set(resource: Resource) -> bool:
    """Whether it is a FileSet that a person wrote, and not `add`."""
    return bool(resource.includes) and "-fileset" not in resource.id


def _is_added_member(resource: Resource) -> bool:
    """Whether it lies in an archive, and `add` wrote it."""
    return resource.node.flag("member")


def _is_column(field: Field, file: str) -> bool:
    """Whether it is just a column of the file. A field with a transform or another source is a person's own."""
    source = field.source
    if not source or source.resource != file or source.file_property or source.path:
        return False
    return all(name == "format" for name, _ in source.transforms)


def _field(fresh: Json, shape: Shape, old: Field | None) -> Json:
    """A new field's node, with whatever a person wrote into the old one, such as another type."""
    detected = fresh.get("dataType")
    node = fresh | _without(old, "source", "subField", "dataType", "inferred", "isArray", "arrayShape", "repeated")
    if detected and detected != "sc:Text":
        node[_INFERRED] = detected
    if old and detected:
        declared, inferred = old.node.texts("dataType"), old.node.texts("inferred")
        if kind_of(declared) == kind_of([detected]) or (inferred and kind_of(declared) != kind_of(inferred)):
            node["dataType"] = old.node.terms.get("dataType", detected)
    while shape.item:
        shape = shape.item
    if shape.members:
        before = {name_key(sub.name): sub for sub in old.sub_fields} if old else {}
        subs = zip(fresh["subField"], shape.members, strict=True)
        node["subField"] = [_field(sub, member, before.get(name_key(name))) for sub, (name, member) in subs]
    return node
