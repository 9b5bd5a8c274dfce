"""What a stored graph says of identity: a person's decisions, and which links were refused and why.

`refused.parquet` has a row for each refused link or key match, in the columns of `REFUSED_COLUMNS`. The links
themselves stay in their slots' tables, and a link that is not listed as refused was accepted.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from biotope.core.errors import Place
from biotope.sql.query import select, subquery
from biotope.sql.quoting import union_all
from biotope.sql.relation import Relation

REFUSED, DROPPED = "refused.parquet", "dropped.parquet"
REFUSED_COLUMNS = {
    "claim": "BIGINT",  # the link, or the record whose key matched
    "key": "INTEGER",  # an index into the catalog's keys; null for a link
    "kind": "VARCHAR",  # the link's, or `key`
    "a": "VARCHAR",
    "b": "VARCHAR",  # of a key match, the key's value
    "reason": "VARCHAR",  # one of `REASONS`
    "held": "VARCHAR",  # `held` and `rival` are the two ids that would have shared a node
    "rival": "VARCHAR",
    "rule": "VARCHAR",  # what keeps them apart: `unique prefix MONDO`, or where the veto stands
    "_file": "INTEGER",
    "_row": "BIGINT",
}
REASONS = {
    "unique_prefix": "it would put {held} and {rival} in one node, against the {rule}",
    "veto": "it would put {held} and {rival} in one node, against the {rule}",
    "contested": "{held} and {rival} both lay claim to it, and the {rule} keeps them apart",
    "contested_chain": "it is among links of one rank that together would join {held} and {rival}, against the {rule}",
    "several_successors": "{a} is also replaced by {rival}",
    "cycle": "the successors of {a} lead in a circle",
    "other_class": "{rival} is of another class than the link's `entity`; if they are one kind, give them one name",
    "overruled": "curation joins {a} and {b}",
}


@dataclass(frozen=True)
class Decision:
    """One entry of curation.yaml. `ids` are as written: those of `same` or `different`, a node's, or an edge's ends."""

    action: Literal["same", "different", "set", "drop"]
    ids: tuple[str, ...]
    reason: str
    place: Place
    label: str | None = None  # of the edges to drop
    values: dict[str, Any] = field(default_factory=dict)  # by property
    nodes: tuple[str, ...] = ()  # once the graph is built, the id that the node of each of `ids` keeps
    count: int = 0  # the records of edges that a drop left out


@dataclass(frozen=True)
class Preference:
    """The prefixes that a label's ids should have, the best first, and the line that says so."""

    prefixes: tuple[str, ...]
    place: Place


@dataclass(frozen=True)
class LinkCount:
    """What became of one source's links, or of its key matches."""

    source: str
    kind: Literal["link", "key"]
    accepted: int
    vetoes: int
    refused: dict[str, int]  # by reason


@dataclass(frozen=True)
class IdentityRecord:
    """The catalog's part on identity. It is empty for a project without links, unique prefixes and curation."""

    decisions: tuple[Decision, ...] = ()
    counts: tuple[LinkCount, ...] = ()
    preferences: dict[str, Preference] = field(default_factory=dict)  # by label

    @property
    def refused(self) -> int:
        """The rows of `refused.parquet`, which exists only if there are any."""
        return sum(sum(count.refused.values()) for count in self.counts)

    @property
    def drops_nodes(self) -> bool:
        """Whether `dropped.parquet` exists, with each `id` of a dropped node and the index of its `decision`."""
        return any(decision.action == "drop" and not decision.label for decision in self.decisions)


def accepted_links(slots: Iterable[Relation], refused: Relation | None) -> str:
    """A query of the links that joined their ids: `a`, `b`, `kind`, `_claim`, `_file`, `_row`."""
    columns = ["a", "b", "kind", "_claim", "_file", "_row"]
    links = union_all(select(columns, slot, where="kind <> 'different' AND a <> b") for slot in slots)
    if not refused:
        return links
    return select(columns, f"{subquery(links)} link", joins=[f"ANTI JOIN {refused} ON claim = _claim"])
