"""The types that a property can have, and the claims that a slot has stored."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from biotope.core.errors import Finding, Place

Scalar = Literal["text", "integer", "float", "boolean", "date"]
SQL_TYPES: dict[Scalar, str] = {
    "text": "VARCHAR",
    "integer": "BIGINT",
    "float": "DOUBLE",
    "boolean": "BOOLEAN",
    "date": "DATE",
}
POSITION_BITS = 48


@dataclass(frozen=True)
class ValueType:
    scalar: Scalar
    is_list: bool = False

    @property
    def sql(self) -> str:
        return SQL_TYPES[self.scalar] + ("[]" if self.is_list else "")

    def __str__(self) -> str:
        return f"list of {self.scalar}" if self.is_list else self.scalar


@dataclass(frozen=True)
class ClaimedProperty:
    name: str
    column: str
    type: ValueType
    collect: bool = False
    entity: str | None = None  # what a reference points at
    written: str | None = None  # a column with the file's own text, for a value that may have to become text


@dataclass(frozen=True)
class Claims:
    """What one bound slot says. Its table has `id`, or `source` and `target`; `_file`; `_row`; then the properties.

    A claim's number is `slot << POSITION_BITS` plus its position in the table, so numbers run in the order
    mapping file, slot, row. A claim with a null id or end is kept in the table, and counted in `dropped`.
    """

    slot: int
    label: str
    ends: tuple[str, str] | None  # a relation's entities; None for an entity
    source: str
    place: Place
    record_set: str
    files: tuple[str, ...]  # what `_file` counts
    properties: tuple[ClaimedProperty, ...]
    table: str  # relative to the graph's folder
    count: int  # claims that are not dropped
    dropped: int

    def property(self, name: str) -> ClaimedProperty | None:
        return next((found for found in self.properties if found.name == name), None)


@dataclass(frozen=True)
class Emitted:
    """What a slot's stored table holds. It says nothing of lines or slot numbers, so it outlives edits elsewhere."""

    table: str
    files: tuple[str, ...]
    properties: tuple[ClaimedProperty, ...]
    count: int
    dropped: int
    mended: int  # claims with a line break in an id
    lost_to_null: int  # rows that `where` left out only because a negation met a null
    doubled: str | None  # an id to which as_curie gave the prefix that it had already


@dataclass(frozen=True)
class Reading:
    """The result of reading one record set for all its slots."""

    slots: tuple[Emitted, ...]
    warnings: tuple[Finding, ...]
