"""Propose equivalences between the entities of different mappings, from the values that their properties share."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from biotope.authoring.inspect import is_identifier_like, percent
from biotope.core.errors import counted
from biotope.mapping.slot import Slot
from biotope.model.claim_tables import ClaimTables
from biotope.model.claims import ClaimedProperty, Claims
from biotope.rules.alignment import Equivalence, JoinOn, Side
from biotope.rules.classes import fold
from biotope.sql.query import select, subquery
from biotope.sql.quoting import quote, union_all

PROPOSED, MERGING = 0.2, 0.5  # the least confidence of any proposal, and of one that a build would apply


@dataclass(frozen=True)
class _Side:
    """One property of one slot. It has `values` distinct values, in `pairs` distinct pairs of id and value."""

    number: int
    slot: Slot
    name: str
    values: int
    pairs: int

    @property
    def is_id_like(self) -> bool:
        return is_identifier_like(self.name) or self.name == "curie" or self.name in self.slot.mapping.content.ids

    def __str__(self) -> str:
        return f"{self.slot.mapping.stem}.{self.slot.label}.{self.name}"


@dataclass(frozen=True)
class _Overlap:
    """The values that two properties share."""

    a: _Side
    b: _Side
    shared: int
    apart: int  # shared values whose nodes have different ids
    only_digits: bool
    example: str

    @property
    def name_hints(self) -> int:
        """How many of these hold: the entities have one name, the properties do, and one is named like an id."""
        a, b = self.a, self.b
        terms = {side.slot.content.schema_term or side.slot.label.replace("_", " ") for side in (a, b)}
        return sum((len(terms) == 1, fold(a.name) == fold(b.name) != "id", a.is_id_like or b.is_id_like))

    @property
    def is_chance(self) -> bool:
        """Whether the overlap may be chance, as between any two columns of small whole numbers."""
        return self.only_digits and self.name_hints < 2

    @property
    def confidence(self) -> float:
        a, b = self.a, self.b
        by_names = 0.3 if self.is_chance else 0.65 + 0.1 * self.name_hints
        by_overlap = float((self.shared / min(a.values, b.values)) ** (1 / 3))
        return round(by_names * by_overlap * a.values / a.pairs * b.values / b.pairs, 2)

    @property
    def reason(self) -> str:
        shares = " and ".join(f"{percent(self.shared / side.values)} of {side}" for side in (self.a, self.b))
        parts = [f"{counted(self.shared, 'value')} in common, such as {self.example!r:.60}: {shares}"]
        parts += [
            f"{side} has {counted(side.values, 'value')} on {side.pairs:,} nodes, so its own nodes would merge too"
            for side in (self.a, self.b)
            if side.values < side.pairs
        ]
        parts += ["all are plain numbers, which may agree by chance"] * self.is_chance
        return "; ".join(parts)


def propose(tables: ClaimTables, slots: Mapping[int, Slot], joined: set[frozenset[int]]) -> list[Equivalence]:
    """The best pair of properties for each pair of slots that no key has `joined`. The earlier slot is `a`."""
    best: dict[frozenset[int], _Overlap] = {}
    for overlap in sorted(_overlaps(tables, slots), key=lambda each: (-each.confidence, -each.shared)):
        pair = frozenset((overlap.a.number, overlap.b.number))
        if overlap.a.slot.mapping is not overlap.b.slot.mapping and overlap.apart and pair not in joined:
            best.setdefault(pair, overlap)
    return [
        Equivalence(
            a=Side(mapping=overlap.a.slot.mapping.stem, node_type=overlap.a.slot.label),
            b=Side(mapping=overlap.b.slot.mapping.stem, node_type=overlap.b.slot.label),
            kind="same_node" if overlap.confidence >= MERGING else "similarity",
            join_on=JoinOn(a=overlap.a.name, b=overlap.b.name),
            confidence=overlap.confidence,
            reason=overlap.reason,
        )
        for overlap in best.values()
        if overlap.confidence >= PROPOSED
    ]


def _can_identify(given: ClaimedProperty) -> bool:
    return given.type.scalar in ("text", "integer") and not (given.type.is_list or given.collect or given.entity)


def _values(tables: ClaimTables, side: int, claims: Claims, given: ClaimedProperty) -> str:
    """A query for a property's distinct values, each with the number of ids that have it and the least of them."""
    pairs = f"SELECT DISTINCT id, CAST({quote(given.column)} AS VARCHAR) AS value FROM {tables.view(claims)}"
    columns = [f"{side} AS side", "value", "count(*) AS pairs", "min(id) AS id"]
    return select(columns, subquery(pairs), where="value <> ''", group_by="value")


def _overlaps(tables: ClaimTables, slots: Mapping[int, Slot]) -> list[_Overlap]:
    engine = tables.engine
    columns = [(claims, given) for claims in tables.of_nodes for given in claims.properties if _can_identify(given)]
    if not columns:
        return []
    values = engine.table("values_held", union_all(_values(tables, n, *column) for n, column in enumerate(columns)))
    sides = {
        n: _Side(columns[n][0].slot, slots[columns[n][0].slot], columns[n][1].name, count, int(pairs))
        for n, count, pairs in engine.rows(
            "values_count", f"SELECT side, count(*), sum(pairs) FROM {values} GROUP BY 1"
        )
    }
    shared = engine.rows(
        "values_shared",
        "SELECT a.side, b.side, count(*), count(*) FILTER (a.id <> b.id),"
        " bool_and(regexp_full_match(value, '-?[0-9]+')), min(value)\n"
        f"FROM {values} a JOIN {values} b USING (value) WHERE a.side < b.side GROUP BY 1, 2 ORDER BY 1, 2",
    )
    return [_Overlap(sides[a], sides[b], *measures) for a, b, *measures in shared]
