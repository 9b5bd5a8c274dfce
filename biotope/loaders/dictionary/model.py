"""What the three dictionaries declare: entities, their fields, and codings."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

FieldType = Literal["string", "integer", "float", "date", "datetime"]
Mode = Literal["create", "overwrite", "append", "upsert"]
KEEPS_ROWS = ("append", "upsert")

SQL_TYPES: dict[FieldType, str] = {
    "string": "VARCHAR",
    "integer": "BIGINT",
    "float": "DOUBLE",
    "date": "DATE",
    "datetime": "TIMESTAMP",
}
INGESTED_AT = "dx_ingested_at"
CODINGS_TABLE = "dx_codings"
FLAT = ":exclude_hierarchy"


@dataclass(frozen=True)
class Reference:
    """Points at the key of `entity`."""

    entity: str
    field: str
    one_to_one: bool = False


@dataclass(frozen=True)
class EntityField:
    name: str
    type: FieldType
    key: Literal["global", "local"] | None = None
    coding: str | None = None
    sparse: bool = False
    multi_select: bool = False
    flat: bool = False  # the dictionary turns the hierarchy of its coding off
    hierarchical: bool = False
    reference: Reference | None = None
    null_values: tuple[str, ...] = field(default=(), compare=False)  # only for reading files, so they may change
    # Words for people. They never change what is stored, so two versions of a field are equal without them.
    title: str = field(default="", compare=False)
    description: str = field(default="", compare=False)
    units: str = field(default="", compare=False)
    folder: tuple[str, ...] = field(default=(), compare=False)
    attributes: dict[str, str] = field(default_factory=dict, compare=False)

    @property
    def sql_type(self) -> str:
        return SQL_TYPES[self.type] + ("[]" if self.multi_select else "")

    @property
    def ancestors_column(self) -> str:
        return f"{self.name}_ancestors"


@dataclass(frozen=True)
class Entity:
    name: str
    fields: tuple[EntityField, ...]
    title: str = ""
    description: str = ""
    singular: str = ""
    plural: str = ""

    @cached_property
    def key(self) -> EntityField | None:
        return next((member for member in self.fields if member.key), None)

    @cached_property
    def columns(self) -> dict[str, str]:
        """The SQL type of each stored column: the fields, their helper columns, and the time of loading."""
        columns = {}
        for member in self.fields:
            columns[member.name] = member.sql_type
            if member.hierarchical:
                columns[member.ancestors_column] = SQL_TYPES[member.type] + "[]"
        return columns | {INGESTED_AT: "TIMESTAMP"}

    @property
    def is_main(self) -> bool:
        return self.key is not None and self.key.key == "global"

    @property
    def links(self) -> list[tuple[EntityField, Reference]]:
        return [(member, member.reference) for member in self.fields if member.reference]


@dataclass(frozen=True)
class Code:
    meaning: str
    parent: str | None = None
    order: int | None = None
    concept: str = ""


Coding = dict[str, Code]  # by the code, as the codings file spells it


@dataclass(frozen=True)
class DataModel:
    entities: tuple[Entity, ...]
    codings: dict[str, Coding]

    def entity(self, name: str) -> Entity | None:
        return next((entity for entity in self.entities if entity.name.lower() == name.lower()), None)


def lineage(coding: Coding, code: str | None) -> Iterator[str]:
    """A code, its parent, and so on up to its root."""
    while code in coding:
        yield code
        code = coding[code].parent
