"""The stored claims as relations, and SQL about claim numbers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from biotope.engine.base import Engine
from biotope.model.claims import POSITION_BITS, Claims
from biotope.sql.quoting import literal, one_of


def slot_of(claim: str) -> str:
    return f"({claim} >> {POSITION_BITS})"


def from_slots(claim: str, slots: Iterable[Claims]) -> str:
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


def no_rows(**columns: str) -> str:
    """An empty query with these columns and types."""
    return f"SELECT {', '.join(f'CAST(NULL AS {kind}) AS {name}' for name, kind in columns.items())} WHERE FALSE"


class ClaimTables:
    """Every slot's claims, less those with a null id or end, numbered in `_claim`."""

    def __init__(self, engine: Engine, folder: Path, slots: Sequence[Claims]) -> None:
        self.engine, self.slots = engine, slots
        self.of_nodes = [claims for claims in slots if not claims.ends]
        self.of_edges = [claims for claims in slots if claims.ends]
        self._views = {}
        for claims in slots:
            stored = engine.stored(f"stored_{claims.slot}", folder / claims.table)
            kept = "source IS NOT NULL AND target IS NOT NULL" if claims.ends else "id IS NOT NULL"
            self._views[claims.slot] = engine.view(
                f"slot_{claims.slot}_{claims.label}",
                f"SELECT *, _n + {claims.slot << POSITION_BITS} AS _claim FROM {stored}"
                + (f" WHERE {kept}" if claims.dropped else ""),
            )

    def view(self, claims: Claims) -> str:
        return self._views[claims.slot]


Claimed = ClaimTables
