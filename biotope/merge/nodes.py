"""Merge the claims on one label's nodes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from biotope.merge.checks.unranked_conflicts import ConflictChecker
from biotope.merge.columns import PropertyColumn, property_columns, unite_properties
from biotope.merge.corrections import Corrections, CuratedNode
from biotope.merge.identity.identify import Identity
from biotope.merge.resolve.by_aggregate import resolve_by_aggregate
from biotope.merge.resolve.by_join import resolve_by_join, suits_join
from biotope.merge.resolve.candidates import NO_MISSING_END, Candidates
from biotope.merge.resolve.groups import dense_groups, side_by_side
from biotope.merge.resolve.node_claims import are_own_nodes, claims_on_nodes, list_nodes
from biotope.model.claim_tables import ClaimTables, subject_of
from biotope.model.claims import Claims, ValueType
from biotope.model.schema import SAME_AS, NodeType, Property
from biotope.rules.labels import Labels
from biotope.sql.query import select, with_steps
from biotope.sql.quoting import union_all
from biotope.sql.relation import Relation

_SAME_AS = PropertyColumn(Property(SAME_AS, SAME_AS, ValueType("text", is_list=True), collect=True), SAME_AS)


@dataclass(frozen=True)
class MergedNodes:
    type: NodeType
    slots: Sequence[Claims]
    columns: Sequence[PropertyColumn]  # properties, references and, for a label with keys, `same_as`
    table: Relation  # _element, id, same_as, and what `Winners.table` has
    conflicts: Relation | None
    same_as_table: str | None = None  # a table of claims that holds just these nodes

    def stored_rows(self, stubs: str | None) -> str:
        """The query of the stored table. `stubs` is a query of the `id` and `element` of nodes to add at the end."""
        columns = [column for column in self.columns if not column.prop.reference]
        stored = ["node.id", *(column.as_stored("node") for column in columns)]
        if not stubs:
            return select(stored, f"{self.table} node", order_by="node._element")
        claimed = select(["FALSE AS _is_stub", "_element", "id", *(column.value for column in columns)], self.table)
        nulls = (f"CAST(NULL AS {column.prop.type.sql})" for column in columns)
        both = union_all([claimed, select(["TRUE", "element", "id", *nulls], f"({stubs})")])
        return with_steps({"node": both}, select(stored, "node", order_by="node._is_stub, node._element"))


def merge_nodes(
    tables: ClaimTables,
    identity: Identity,
    label: str,
    labels: Labels,
    checker: ConflictChecker,
    curated: Mapping[str, CuratedNode],
) -> MergedNodes:
    rules = identity.rules
    joined_by_curation = (curated.get(decision.ids[0]) for decision in rules.decisions if decision.action == "same")
    has_keys = label in labels.keyed or any(node and node.label == label for node in joined_by_curation)
    entities = {entity for kind in identity.kinds if kind.label == label for entity in kind.entities}
    slots = [claims for claims in tables.of_nodes if claims.label in entities]
    with tables.engine.about(subject_of(label, slots)):
        reserved = ("id", SAME_AS) if has_keys else ("id",)
        columns = property_columns(unite_properties(tables, label, slots, rules.priorities, reserved, checker.findings))
        corrections = Corrections(identity, curated, label, columns, checker.findings)
        table, conflicts = _resolve(tables, identity, label, slots, columns, checker, corrections)
        table = corrections.applied(tables.engine, table, slots)
        conflicts = conflicts and corrections.open_conflicts(tables.engine, conflicts)
    columns = [*columns, _SAME_AS] if has_keys else columns
    node_type = NodeType(
        label,
        labels.term(label),
        labels.namespaces.get(label, "id"),
        ancestors=tuple(ancestor.label for ancestor in rules.model.lineage(label)[1:]),
        properties=tuple(column.prop for column in columns if not column.prop.reference),
        references=tuple(column.prop for column in columns if column.prop.reference),
        id_ranking=rules.priorities.ranking(label),
    )
    stands = not any(node.label == label for node in curated.values()) and not node_type.references
    same_as_table = _sole_table(tables, identity, slots, node_type) if stands else None
    return MergedNodes(node_type, slots, columns, table, conflicts, same_as_table)


def _sole_table(tables: ClaimTables, identity: Identity, slots: Sequence[Claims], node_type: NodeType) -> str | None:
    """The table of the first slot, if each of its claims is one whole node, and the other slots add nothing."""
    if not slots or slots[0].dropped or slots[0].shared or not are_own_nodes(identity, slots[:1]):
        return None
    if any(claims.properties or identity.ids.new_ids.get(claims.slot) for claims in slots[1:]):
        return None
    return tables.table_as(slots[0], node_type.properties)


def _resolve(
    tables: ClaimTables,
    identity: Identity,
    label: str,
    slots: Sequence[Claims],
    columns: Sequence[PropertyColumn],
    checker: ConflictChecker,
    corrections: Corrections,
) -> tuple[Relation, Relation | None]:
    """The `table` and `conflicts` of `MergedNodes`. Inputs are dropped early, as all labels' results are held."""
    engine, with_values = tables.engine, [claims for claims in slots if claims.properties]
    by_join = suits_join(identity, with_values, columns)
    nodes = list_nodes(engine, identity, label, with_values if by_join else [])
    if not columns:
        return nodes, None
    if by_join:
        by_join = not engine.rows(f"{label}_has_slot_twice", f"SELECT 1 FROM {nodes} WHERE _has_slot_twice LIMIT 1")

    all_claims = claims_on_nodes(tables, identity, label, slots, ())
    elements = select(["_element", "id", "CAST(NULL AS VARCHAR) AS target", NO_MISSING_END], nodes)
    groups = [(with_values, columns)] if by_join else dense_groups(with_values, columns)
    all_winners = []
    for number, (own_slots, own_columns) in enumerate(groups):
        group = number if len(groups) > 1 else None
        define = engine.view if by_join or are_own_nodes(identity, own_slots) else engine.table
        name = f"{label}_claims" if group is None else f"{label}_claims_{group}"
        claims = define(name, claims_on_nodes(tables, identity, label, own_slots, own_columns))
        candidates = Candidates(label, "node", slots, own_columns, claims, all_claims, elements, group)
        winners = (
            resolve_by_join(tables, identity, candidates, nodes)
            if by_join
            else resolve_by_aggregate(engine, candidates, are_sole=are_own_nodes(identity, own_slots))
        )
        checker.check(corrections.settled(engine, candidates), winners)
        if not winners.reads_claims:
            engine.drop(claims)
        all_winners.append(winners)

    if by_join:
        engine.drop(nodes)
        return winners.table, winners.conflicts
    return side_by_side(engine, label, nodes, all_winners)
