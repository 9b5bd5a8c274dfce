"""What a manifest says: its files, record sets and fields."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from biotope.core.errors import BiotopeError, nearest
from biotope.croissant.jsonld import Node
from biotope.croissant.jsonpath import Steps
from biotope.formats.delimited.dialect import Dialect
from biotope.formats.file import plain_name
from biotope.values.shape import Shape, name_key

DATABASE_FORMAT = "application/vnd.duckdb"
LOADED_FORMAT = 1  # the version of the tables that `load` writes


@dataclass(frozen=True, eq=False)
class Resource:
    """A FileObject, which has a `url`, or a FileSet, which has `includes`."""

    id: str
    url: str
    includes: tuple[str, ...]
    excludes: tuple[str, ...]
    containers: tuple[str, ...]
    formats: tuple[str, ...]
    dialect: Dialect
    node: Node


@dataclass(frozen=True)
class Source:
    """Where values come from: a resource, a field of a record set, or with neither the record set's inline data."""

    resource: str = ""
    record_set: str = ""
    column: str = ""  # or the id of that record set's field
    path: Steps = ()
    file_property: str = ""
    transforms: tuple[tuple[str, str], ...] = ()

    @property
    def origin(self) -> tuple[str, str]:
        return self.resource, self.record_set


@dataclass(frozen=True, eq=False)
class Field:
    """A field without a source is a struct made of its sub-fields, each of which has one."""

    name: str
    id: str
    description: str
    data_type: str
    shape: Shape
    sub_fields: tuple[Field, ...]
    source: Source | None
    references: Source | None
    unsupported: str | None
    node: Node


@dataclass(frozen=True, eq=False)
class RecordSet:
    name: str
    id: str
    description: str
    fields: tuple[Field, ...]
    dialect: Dialect
    node: Node

    @cached_property
    def _by_name(self) -> dict[str, Field]:
        by_id = {name_key(name): field for field in self.fields for name in (field.id, field.node.text("name"))}
        return by_id | {name_key(field.name): field for field in reversed(self.fields)}

    @cached_property
    def _by_exact_name(self) -> dict[str, Field]:
        return {field.name: field for field in reversed(self.fields)}

    def field(self, name: str) -> Field | None:
        """By name or @id, trimmed and ignoring case. A header's leading `#` may be given or not."""
        found = self._by_exact_name.get(name) or self._by_name.get(name_key(name))
        return found or self._by_name.get(name_key(name[1:]) if name.startswith("#") else f"#{name_key(name)}")


def chosen_dialect(resource: Resource, record_set: RecordSet | None) -> Dialect:
    """The part of the stored dialect that holds even if the file has changed."""
    of_file, *of_sheet = (Dialect.chosen(each.node.node("dialect").terms) for each in (resource, record_set) if each)
    return of_sheet[0].over(of_file) if of_sheet else of_file


@dataclass(frozen=True, eq=False)
class Manifest:
    path: Path
    name: str
    description: str
    resources: dict[str, Resource]
    record_sets: tuple[RecordSet, ...]
    node: Node

    def record_set(self, name: str) -> RecordSet:
        """By name, of which the first counts as in biotope 0.8, or @id; failing that, by another name of its file."""
        for names_of in (_own_name, _own_id, self._other_names):
            found = [record_set for record_set in self.record_sets if name in names_of(record_set)]
            if len(found) == 1:
                return found[0]
            if by_id := [record_set for record_set in found if record_set.id == name]:
                return by_id[0]
            if found and names_of is _own_name:
                return found[0]
            if found:
                ids = ", ".join(record_set.id for record_set in found)
                raise BiotopeError(f"{len(found)} record sets are called '{name}'. Use one of their ids: {ids}")
        for resource in self.resources.values():
            if (problem := resource.node.text("problem")) and name in _file_names(resource.url):
                mend = "Mend that, and run `biotope add --rebake`."
                raise BiotopeError(
                    f"there is no record set '{name}', as `add` could not read its file: {problem} {mend}"
                )
        known = [record_set.name for record_set in self.record_sets]
        raise BiotopeError(f"unknown record set '{name}'. {nearest(name, known)}")

    def _other_names(self, record_set: RecordSet) -> list[str]:
        names = record_set.node.texts("alternateName")
        for source in (field.source for field in record_set.fields[:1]):
            if source and source.resource in self.resources:
                of_file = _file_names(self.resources[source.resource].url)
                names += of_file if record_set.name in of_file else []
        return [*names, record_set.name.removesuffix(".jsonl")]


def _own_name(record_set: RecordSet) -> list[str]:
    return [record_set.name]


def _own_id(record_set: RecordSet) -> list[str]:
    return [record_set.id]


def _file_names(url: str) -> list[str]:
    return [plain_name(url).stem, plain_name(url).name, Path(url).name] if Path(url).name else []
