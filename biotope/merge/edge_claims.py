"""Gather the claims on each edge label: from the slots of a relation, or from the references that won on nodes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from biotope.core.errors import Findings
from biotope.merge.columns import PropertyColumn, claim_rows, property_columns, renamed, unite_properties
from biotope.merge.nodes import MergedNodes
from biotope.model.claim_tables import ROW_POSITION, ClaimTables, claim_number, from_slots, subject_of
from biotope.model.claims import Claims
from biotope.model.schema import EdgeType
from biotope.rules.labels import Labels, reference_label
from biotope.rules.priorities import Priorities
from biotope.sql.query import select
from biotope.sql.quoting import quote

_STORED_COLUMNS = ("source", "target", "_claim", "_no_source", "_no_target")


@dataclass(frozen=True)
class ClaimsBetween:
    """The claims on edges between two declared entities."""

    ends: tuple[str, str]
    query: str  # source, target, _claim; from a relation also _file, _row and the values
    is_followed: bool = False  # `edges.with_ends_followed_together` has looked the ends up
    moved: str | None = None  # then, a query of the claims whose ends changed or are missing, if there are any
    is_in_order: bool = False  # the query gives the claims in the order of their numbers
    claimed_ends: tuple[str, ...] = ()  # `source`, `target`: the ends that are sure to be nodes of their entity
    firsts: str | None = None  # a query of the same claims less the repeats, in order, if a `SharedTable` holds them
    firsts_table: str | None = None  # that table, which has the columns of the stored edges


@dataclass(frozen=True)
class EdgeClaims:
    type: EdgeType
    slots: Sequence[Claims]
    columns: Sequence[PropertyColumn]
    parts: Sequence[ClaimsBetween]


def relation_of(
    tables: ClaimTables, label: str, labels: Labels, priorities: Priorities, findings: Findings
) -> EdgeClaims:
    """A relation's type and slots. `with_parts` adds its claims."""
    slots = [claims for claims in tables.of_edges if claims.label == label]
    with tables.engine.about(subject_of(label, slots)):
        properties = unite_properties(tables, label, slots, priorities, _STORED_COLUMNS, findings)
    declared_key = labels.edge_keys.get(label)
    key = tuple(
        prop.name for prop in properties if (prop.is_ranked if declared_key is None else prop.name in declared_key)
    )
    all_ends = tuple(dict.fromkeys(claims.ends for claims in slots if claims.ends))
    symmetric, ancestors = label in labels.symmetric, tuple(each.label for each in priorities.model.lineage(label)[1:])
    if symmetric:  # the smaller id comes first, whichever entity it is of
        all_ends = tuple(dict.fromkeys([*all_ends, *((target, source) for source, target in all_ends)]))
    edge_type = EdgeType(
        label,
        labels.term(label),
        all_ends,
        tuple(properties),
        key,
        symmetric=symmetric,
        ancestors=ancestors,
        shared_term=labels.shared_terms.get(label, ""),
    )
    return EdgeClaims(edge_type, slots, property_columns(properties), ())


def with_parts(tables: ClaimTables, edges: EdgeClaims) -> EdgeClaims:
    all_ends = dict.fromkeys(claims.ends for claims in edges.slots if claims.ends)
    parts = [
        _between(tables, ends, [each for each in edges.slots if each.ends == ends], edges.columns) for ends in all_ends
    ]
    return replace(edges, parts=parts)


def _between(
    tables: ClaimTables, ends: tuple[str, str], slots: Sequence[Claims], columns: Sequence[PropertyColumn]
) -> ClaimsBetween:
    part = ClaimsBetween(
        ends,
        claim_rows(tables, slots, "source, target", columns),
        is_in_order=all(claims.family is None and not claims.shared for claims in slots),
        claimed_ends=tuple(end for end in ("source", "target") if all(end in claims.claimed_ends for claims in slots)),
    )
    if len(slots) > 1 or not slots[0].shared or not (table := tables.table_as(slots[0], [c.prop for c in columns])):
        return part
    values = [renamed(quote(column.prop.column), column.value) for column in columns]
    numbered = ["source, target", f"{claim_number(slots[0].slot, ROW_POSITION)} AS _claim", *values]
    return replace(part, firsts=select(numbered, tables.shared_view(slots[0].shared)), firsts_table=table)


def reference_claims(all_nodes: Sequence[MergedNodes], labels: Labels) -> list[EdgeClaims]:
    """Each winning reference as a claim on an edge, which is named after the entity of the slot that won."""
    parts: dict[str, list[ClaimsBetween]] = {}
    slots: dict[str, dict[int, Claims]] = {}
    for nodes in all_nodes:
        for column in (column for column in nodes.columns if column.prop.reference):
            for ends, own_slots in _slots_by_ends(nodes.slots, column.prop.name).items():
                label = reference_label(ends[0], column.prop.name)
                query = select(
                    ["id AS source", f"{column.value} AS target", f"{column.winner} AS _claim"],
                    nodes.table,
                    where=f"{column.value} IS NOT NULL AND {from_slots(column.winner, own_slots)}",
                )
                parts.setdefault(label, []).append(ClaimsBetween(ends, query))
                slots.setdefault(label, {}).update({claims.slot: claims for claims in own_slots})
    gathered = []
    for label, own_parts in parts.items():
        all_ends = tuple(dict.fromkeys(part.ends for part in own_parts))
        edge_type = EdgeType(label, labels.term(label), all_ends, (), reference=True)
        gathered.append(EdgeClaims(edge_type, list(slots[label].values()), (), own_parts))
    return gathered


def _slots_by_ends(slots: Sequence[Claims], reference: str) -> dict[tuple[str, str], list[Claims]]:
    """The slots that map a reference, by their own entity and the one that they point at."""
    by_ends: dict[tuple[str, str], list[Claims]] = {}
    for claims in slots:
        if (claimed := claims.property(reference)) and claimed.entity:
            by_ends.setdefault((claims.label, claimed.entity), []).append(claims)
    return by_ends
