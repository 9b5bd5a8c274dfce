"""The stored claims as relations, and SQL that takes claim numbers apart.

A claim's number holds its slot in the high bits and its position in the slot's table in the low ones: see `Claims`.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from biotope.engine.base import Engine
from biotope.model.claims import POSITION_BITS, ClaimedProperty, Claims, SharedTable, ValueType, is_large
from biotope.model.schema import Property
from biotope.sql.query import select, subquery
from biotope.sql.quoting import literal, one_of, quote, union_all
from biotope.sql.relation import Relation

ROW_POSITION = "((CAST(_file AS BIGINT) << 33) + _row)"  # of a claim of a slot with a shared table


def claim_number(slot: int | str, position: str = "_n") -> str:
    """The number of the claim at a position of a slot's table."""
    return f"(CAST({slot} AS BIGINT) << {POSITION_BITS}) + {position}"


def slot_of(claim: str) -> str:
    return f"({claim} >> {POSITION_BITS})"


def position_of(claim: str) -> str:
    return f"{claim} % (CAST(1 AS BIGINT) << {POSITION_BITS})"


def from_slots(claim: str, slots: Iterable[Claims]) -> str:
    """Whether a claim was made by one of these slots."""
    return one_of(slot_of(claim), (claims.slot for claims in slots))


def by_slot(claim: str, values: Mapping[int, object]) -> str:
    """The value that goes with a claim's slot."""
    distinct = set(values.values())
    if len(distinct) <= 1:
        return literal(next(iter(distinct), None))
    cases = " ".join(f"WHEN {slot} THEN {literal(value)}" for slot, value in values.items())
    return f"CASE {slot_of(claim)} {cases} END"


def source_of(claim: str, slots: Iterable[Claims]) -> str:
    return by_slot(claim, {claims.slot: claims.source for claims in slots})


def value_as(claimed: ClaimedProperty | None, wanted: ValueType) -> str:
    """A slot's value in the type that the graph gives the property. Null if the slot does not map it."""
    if not claimed:
        return f"CAST(NULL AS {wanted.sql})"
    if claimed.type == wanted:
        return quote(claimed.column)
    column = quote(claimed.written if claimed.written and wanted.scalar == "text" else claimed.column)
    if wanted.is_list == claimed.type.is_list:
        return f"CAST({column} AS {wanted.sql})"
    if wanted.is_list:
        return f"CASE WHEN {column} IS NOT NULL THEN CAST([{column}] AS {wanted.sql}) END"
    return f"CAST(NULL AS {wanted.sql})"  # a list gives way to a scalar only if it has no value at all


def with_shared_claims(own: Relation, shared: Relation, end: str | None) -> str:
    """A query of all the claims of a slot that has a `SharedTable`, with their position as `_n`, in no order."""
    in_shared = select([f"{end} AS id, _file, _row" if end else "* EXCLUDE (_n)"], shared)
    return select(["*", f"{ROW_POSITION} AS _n"], subquery(union_all([in_shared, select(["* EXCLUDE (_n)"], own)])))


def numbered_claims(claims: Claims, stored: Relation, where: str = "") -> str:
    """A query of a slot's rows in its stored table, with their number as `_claim`."""
    if claims.family is None:
        return select(["*", f"{claim_number(claims.slot)} AS _claim"], stored, where=where)
    conditions = " AND ".join(filter(None, (f"_label = {literal(claims.label)}", where)))
    return select(["*", f"{claim_number(claims.slot, '_position')} AS _claim"], stored, where=conditions)


def slot_name(claims: Claims) -> str:
    """What a slot is called in SQL, such as `slot_2_hgnc`."""
    return re.sub(r"[^a-z0-9]+", "_", f"slot_{claims.slot}_{claims.source.lower()}").rstrip("_")


def subject_of(label: str, slots: Iterable[Claims]) -> str:
    """A label and the `file:line` of its slots, for `Engine.about`."""
    places = ", ".join(str(claims.place) for claims in slots)
    return f"{places} {label}".lstrip()


class ClaimTables:
    """A view of each slot's claims, numbered in `_claim`, without those that have a null id or end."""

    def __init__(self, engine: Engine, folder: Path, slots: Sequence[Claims]) -> None:
        self.engine, self.slots = engine, [claims for claims in slots if not claims.link]
        self.of_nodes = [claims for claims in self.slots if not claims.ends]
        self.of_edges = [claims for claims in self.slots if claims.ends]
        self.of_links = [claims for claims in slots if claims.link]
        self._folder, self._shared = folder, dict[str, Relation]()
        self._views = {claims.slot: self._numbered(claims) for claims in (*self.of_nodes, *self.of_links)}

    def view(self, claims: Claims) -> Relation:
        """That of a relation's slot is made on first use, since its edges may be taken from the last build."""
        if claims.slot not in self._views:
            with self.engine.lasting():
                self._views[claims.slot] = self._numbered(claims)
        return self._views[claims.slot]

    def shared_view(self, shared: SharedTable) -> Relation:
        """The rows of a shared table, in their order."""
        if shared.table not in self._shared:
            with self.engine.lasting():
                name = f"shared_claims_{len(self._shared)}"
                self._shared[shared.table] = self.engine.stored(name, self._folder / shared.table)
        return self._shared[shared.table]

    def table_as(self, claims: Claims, properties: Sequence[Property]) -> str | None:
        """The slot's table, or the shared one, if it holds these properties just as the graph stores them."""
        as_claimed = [(each.name, each.column, each.type) for each in claims.properties]
        if claims.family is not None or not is_large(claims.count) or not all(each.is_ranked for each in properties):
            return None
        if as_claimed != [(each.name, each.column, each.type) for each in properties]:
            return None
        return claims.shared.table if claims.shared else claims.table

    def _numbered(self, claims: Claims) -> Relation:
        name = f"{slot_name(claims)}_{claims.label}"
        ids = ("a", "b") if claims.link else ("source", "target") if claims.ends else ("id",)
        has_ids = " AND ".join(f"{column} IS NOT NULL" for column in ids)
        with self.engine.about(f"{claims.place} {claims.place.path}"):
            file = self.engine.stored(f"{name}_file", self._folder / claims.table)
            if claims.shared:
                both = with_shared_claims(file, self.shared_view(claims.shared), claims.shared.end)
                file = self.engine.view(f"{name}_files", both)
            return self.engine.view(name, numbered_claims(claims, file, has_ids if claims.dropped else ""))
