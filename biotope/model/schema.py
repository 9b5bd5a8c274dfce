"""The shape of a merged graph: its node types, edge types and their properties."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from biotope.core.errors import Place
from biotope.model.claims import Aggregate, ValueType

SAME_AS = "same_as"
WILDCARD = "*"

Orphans = Literal["drop", "keep", "stub", "fail"]
OnConflict = Literal["fail", "warn"]


@dataclass(frozen=True)
class Ranking:
    """One entry of the priorities file, such as `Gene.name = hgnc, *`. `model.ranking` applies it."""

    entry: str
    sources: tuple[str, ...]
    place: Place

    def __str__(self) -> str:
        return f"{self.entry} = {', '.join(self.sources)}"


@dataclass(frozen=True)
class Property:
    """A property of one label, as all its slots together give it."""

    name: str
    column: str  # in the stored table: the name, unless that is taken
    type: ValueType
    collect: bool = False
    reference: bool = False  # a reference is ranked like a value, and stored as an edge
    ranking: Ranking | None = None
    aggregate: Aggregate | None = None

    @property
    def is_ranked(self) -> bool:
        """Whether one claim's value wins. Otherwise all values are combined, and none can lose."""
        return not (self.collect or self.aggregate)


@dataclass(frozen=True)
class NodeType:
    """The nodes of one label. Stored with the columns `id`, then its properties."""

    label: str
    term: str  # BioCypher's name: the `schema_term`, or the label with spaces
    namespace: str
    ancestors: tuple[str, ...]  # nearest first
    properties: tuple[Property, ...]
    references: tuple[Property, ...] = ()
    id_ranking: Ranking | None = None
    count: int = 0


@dataclass(frozen=True)
class EdgeType:
    """The edges of one label. Stored with the columns `source`, `target`, then its properties."""

    label: str
    term: str
    ends: tuple[tuple[str, str], ...]  # declared (source, target) entities; a node at an end may be of a subclass
    properties: tuple[Property, ...]
    key: tuple[str, ...] = ()  # the properties that, with the ends, tell two edges apart
    reference: bool = False  # made from a node's reference, not from a relation
    count: int = 0  # edges written
    orphans: int = 0  # edges with a missing end, written or not
    rule: str = ""  # of a relation from `schemas/derived.yaml`: its SQL, or `closure of is_a, part_of`
    symmetric: bool = False  # then the source is the smaller id
    ancestors: tuple[str, ...] = ()  # for a label from a column, the name of its slot
    shared_term: str = ""  # its `schema_term`, if that is another label's `term`: the two have one predicate


@dataclass(frozen=True)
class KeyMember:
    """The properties that a key compares on the claims of one slot."""

    slot: int
    properties: tuple[str | None, ...]  # None for a field that the slot does not map
    lists_key: bool  # the slot's source lists the key; two claims match only if one of them does


@dataclass(frozen=True)
class Key:
    """A merge key or an alignment, bound to the slots that it applies to."""

    name: str  # as written: `Gene.key_symbol`
    fields: tuple[str, ...]
    members: tuple[KeyMember, ...]
    places: tuple[Place, ...]  # every line that lists it
    aligns: tuple[str, str] | None = None  # an alignment's entities: the first gives the id and the label
