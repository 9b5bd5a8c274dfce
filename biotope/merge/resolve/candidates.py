"""What a resolver takes, and what it gives."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from biotope.merge.columns import PropertyColumn
from biotope.model.claims import Claims
from biotope.model.schema import Property
from biotope.sql.relation import Relation

# The columns of a relation of conflicts: those that are stored, then those by which they are sorted.
CONFLICT_COLUMNS = {
    **dict.fromkeys(("label", "id", "target", "property"), "VARCHAR"),
    "claim": "BIGINT",
    "value": "VARCHAR",
    "winner": "BIGINT",
    "winning_value": "VARCHAR",
    "_file": "INTEGER",
    "_row": "BIGINT",
}
ELEMENT_ORDER = ("_no_target", "_no_source", "_element")  # orphans come last
NO_MISSING_END = "FALSE AS _no_target, FALSE AS _no_source"


@dataclass(frozen=True)
class Candidates:
    """The values that compete on one label's elements. An element is a node or an edge, numbered by its first claim."""

    label: str
    noun: Literal["node", "edge"]
    slots: Sequence[Claims]
    columns: Sequence[PropertyColumn]  # the properties to resolve
    claims: Relation  # _element, _claim, _file, _row, the values
    all_claims: str  # a query of _element and _claim, which includes the slots that map no property
    elements: str  # a query of _element, id, target (an edge's ends, or a node's id and null), _no_target, _no_source
    group: int | None = None  # which of several groups of the label's properties these are

    @property
    def name(self) -> str:
        """What the names of their steps begin with."""
        return self.label if self.group is None else f"{self.label}_group_{self.group}"


@dataclass(frozen=True)
class Winners:
    table: Relation  # _element, and for each property its value and, if it is ranked, the claim that won
    with_losers: frozenset[PropertyColumn] = frozenset()  # the properties of which some value lost
    conflicts: Relation | None = None  # each slot's first claim of each losing value
    reads_claims: bool = False  # `table` is a view of the candidates' claims, which must be kept with it


def as_text(value: str, prop: Property) -> str:
    """A value as the stored conflicts have it."""
    if prop.type.is_list:
        return f"CAST(to_json({value}) AS VARCHAR)"
    return value if prop.type.scalar == "text" else f"CAST({value} AS VARCHAR)"
