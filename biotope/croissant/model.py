"""What a manifest says: its files, record sets and fields."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from biotope.core.errors import BiotopeError, nearest
from biotope.croissant.jsonld import Node
from biotope.croissant.jsonpath import Steps
from biotope.formats.dialect import Dialect
from biotope.formats.file import plain_name
from biotope.formats.loaded_tables import DATABASE_FORMAT
from biotope.values.shape import Shape, name_key


@dataclass(frozen=True, eq=False)
class Resource:
    """A FileObject, which has a `url`, or a FileSet, which has `includes`."""

    id: str
    url: str
    includes: tuple[str, ...]
    excludes: tuple[str, ...]
    containers: tuple[str, ...]
    media_types: tuple[str, ...]  # its `encodingFormat`
    dialect: Dialect
    node: Node
    format_name: str  # its `biotope:format`, which manifests of release 1.0 and of other programs lack
    options: Mapping[str, str]  # of that format

    @property
    def is_loaded_database(self) -> bool:
        """Whether it is the database that `load` or `ingest` keeps, which changes while its manifest stays."""
        return DATABASE_FORMAT in self.media_types and not self.format_name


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
    """A column of a record set. One without a source is a constant `value`, or a struct made of its sub-fields."""

    name: str
    id: str
    description: str
    data_type: str
    shape: Shape
    sub_fields: tuple[Field, ...]
    source: Source | None
    references: Source | None
    unsupported: str | None  # why it cannot be read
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
        """The field with this name or @id, ignoring case and spaces. A header's leading `#` may be given or not."""
        named = self._by_exact_name.get(name) or self._by_name.get(name_key(name))
        return named or self._by_name.get(name_key(name[1:]) if name.startswith("#") else f"#{name_key(name)}")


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
        """The record set with this name or @id or, failing that, with this other name.

        Of several with one name the first counts, as in biotope 0.8.
        """
        for names_of in (_own_name, _own_id, self._other_names):
            matches = [record_set for record_set in self.record_sets if name in names_of(record_set)]
            if len(matches) == 1:
                return matches[0]
            if by_id := [record_set for record_set in matches if record_set.id == name]:
                return by_id[0]
            if matches and names_of is _own_name:
                return matches[0]
            if matches:
                ids = [record_set.id for record_set in matches]
                message = f"{len(matches)} record sets are called '{name}'. Use one of their ids: {', '.join(ids)}"
                raise BiotopeError(message, code="ambiguous_record_set", record_set=name, ids=ids)
        for resource in self.resources.values():
            if (problem := resource.node.text("problem")) and name in _file_names(resource.url):
                fix = "Fix that, and run `biotope add --rebake`."
                raise BiotopeError(
                    f"there is no record set '{name}', as `add` could not read its file: {problem} {fix}",
                    code="unreadable_record_set",
                    record_set=name,
                )
        known = [record_set.name for record_set in self.record_sets]
        raise BiotopeError(
            f"unknown record set '{name}'. {nearest(name, known)}",
            code="unknown_record_set",
            record_set=name,
            known=known,
        )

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
