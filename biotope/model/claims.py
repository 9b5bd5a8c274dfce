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
LinkKind = Literal["same", "different", "replaced_by"]
Numbering = Literal["row", "line"]  # what `_row` counts: the table's rows, or the file's lines
Aggregate = Literal["count", "sum", "min", "max"]
POSITION_BITS = 48
MAX_SLOTS = 1 << 13  # a claim's number leaves two bits free
ANSWER_PARTS = ("key", "file", "row")  # what a claim keeps of a lookup: see `LookupUse.column`
LARGE = 100_000  # rows


def is_large(rows: int) -> bool:
    """Whether a table is large enough for the shortcuts that avoid sorting or copying it. They take more steps."""
    return rows >= LARGE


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
    """A property that a slot gives, and the column of the slot's claims that holds it."""

    name: str
    column: str  # the name, unless that is taken (`id_`); `p0`, `p1`... in graphs of release 1.0. Quote it in SQL.
    type: ValueType
    collect: bool = False  # `merge: collect`
    entity: str | None = None  # what a reference points at
    written: str | None = None  # a second column with the value as the file spells it: "250.10" beside 250.1
    aggregate: Aggregate | None = None  # any other `merge`


@dataclass(frozen=True)
class Link:
    """What a slot under `links` says of its pairs of ids."""

    entity: str
    kinds: tuple[LinkKind, ...]  # those that its column `kind` may hold


@dataclass(frozen=True)
class Miss:
    """A value that a lookup has no answer for, or several `candidates`, and the first row that has it."""

    value: str
    candidates: str | None
    file: str
    row: int


@dataclass(frozen=True)
class LookupUse:
    """One selector's use of a lookup, and how many values it asked for.

    The claims have the columns `<column>_key`, `<column>_file` and `<column>_row`: the value that was looked up, and
    the row that answered. For a list, they are lists. A selector inside another lookup has no `column`.
    """

    lookup: str
    keys: tuple[str | int, ...]  # those that lead to the selector in its file
    column: str | None
    files: tuple[str, ...]  # of the lookup
    numbering: Numbering
    asked: int
    missing: int
    ambiguous: int
    examples: tuple[Miss, ...]
    asked_numbering: Numbering  # of the examples' rows

    @property
    def selector(self) -> str:
        return ".".join(map(str, self.keys))


@dataclass(frozen=True)
class SharedTable:
    """A table with most of a slot's claims, which other slots read too, so that a large record set is stored once.

    It has a relation's claims that first state an edge, in their order: no two are alike, and none lacks an end.
    A slot of nodes that gives only ids reads them from the column `end`.
    """

    table: str
    end: str | None = None


@dataclass(frozen=True)
class Claims:
    """The table of one slot's claims: a row for each node or edge that the slot states, before any merging.

    Its columns are `id`, or `source` and `target`; `_file`; `_row`; then the properties. A claim with a null id or
    end stays in the table, and is counted in `dropped`. A slot of links has `a`, `b`, `_file`, `_row` and `kind`.

    A claim's number is `slot << POSITION_BITS` plus its position in the table, so the sixth claim of slot 2 is
    2 * 2**48 + 5, and numbers run in the order mapping file, slot, row.

    A slot with `label:` becomes a family of slots: itself, and one for each label that the column gives. They share
    one table, which is sorted by a column `_label`. Its `_position` is that in the order of the rows.

    A slot with a `shared` table has only its other claims in `table`. Their positions then follow from file and row.

    `graph.json` stores this class and those in it under their fields' names.
    """

    slot: int
    label: str
    ends: tuple[str, str] | None  # a relation's entities; None for an entity
    source: str
    place: Place
    record_set: str
    files: tuple[str, ...]  # `_file` is an index into these
    properties: tuple[ClaimedProperty, ...]
    table: str  # relative to the graph's folder
    count: int  # claims that are not dropped
    dropped: int
    link: Link | None = None  # set for a slot of links, which `Catalog` and `ClaimTables` list apart from the others
    list_index: int = 0  # in a list of slots under one name, each of which ranks as a file of its own
    end_places: tuple[tuple[str, Place], ...] = ()  # where `source` and `target`, or each reference, are written
    numbering: Numbering = "row"
    lookups: tuple[LookupUse, ...] = ()
    misses: str | None = None  # a table: lookup, selector, value, problem, policy, candidates, count, file, row
    labels: tuple[tuple[str, int], ...] = ()  # what a column gives, with counts, until each has become a slot
    family: int | None = None  # then, the number of the slot that they came from
    claimed_ends: tuple[str, ...] = ()  # `source`, `target`: ends whose ids another slot is sure to claim as nodes
    shared: SharedTable | None = None

    def property(self, name: str) -> ClaimedProperty | None:
        return next((claimed for claimed in self.properties if claimed.name == name), None)


@dataclass(frozen=True)
class SlotOutput:
    """The file that one slot wrote, and the counts for its warnings.

    The build cache keeps it. It holds no line or slot number, so it stays true when other slots are edited.
    """

    table: str
    files: tuple[str, ...]
    properties: tuple[ClaimedProperty, ...]
    count: int
    dropped: int
    with_line_breaks: int  # claims in whose id a line break became a space
    lost_to_null: int  # rows that `where` left out only because a negation met a null
    doubled_prefix: str | None  # an id to which as_curie gave the prefix that it had already
    numbering: Numbering = "row"
    negated: int = 0  # rows with `negated` true that became edges, though the slot never mentions that field
    lookups: tuple[LookupUse, ...] = ()
    misses: str | None = None  # see `Claims.misses`
    labels: tuple[tuple[str, int], ...] = ()  # see `Claims.labels`
    claimed_ends: tuple[str, ...] = ()  # see `Claims.claimed_ends`
    shared: SharedTable | None = None

    @property
    def tables(self) -> list[str]:
        """The files that hold its claims and misses."""
        return [table for table in (self.table, self.misses, self.shared and self.shared.table) if table]


@dataclass(frozen=True)
class RecordSetOutput:
    """What the slots on one record set wrote, and the warnings from reading it."""

    slots: tuple[SlotOutput, ...]
    warnings: tuple[Finding, ...]
