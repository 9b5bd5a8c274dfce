"""Settle the properties and references of one label's nodes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from biotope.merge.checks.unranked_conflicts import Judge
from biotope.merge.edges import EdgeClaims, Feed
from biotope.merge.identity.identify import Identity
from biotope.merge.resolve.by_aggregate import Contest, resolve
from biotope.merge.resolve.by_join import may_stand_abreast, resolve_abreast
from biotope.merge.resolve.columns import unite_properties
from biotope.merge.resolve.node_claims import list_members, member_rows, stand_alone
from biotope.model.claim_tables import ClaimTables, from_slots
from biotope.model.claims import Claims, ValueType
from biotope.model.schema import SAME_AS, EdgeType, NodeType, Property
from biotope.rules.labels import Labels, reference_label
from biotope.sql.quoting import quote, union_all


@dataclass(frozen=True)
class Nodes:
    type: NodeType
    slots: Sequence[Claims]
    settled: Sequence[Property]  # by their number in `rows`
    rows: str  # a relation of _element, id, same_as; v<number>, the value; w<number>, its claim
    conflicts: str | None

    def written(self, identity: Identity) -> str:
        numbers = {found.column: f"v{n}" for n, found in enumerate(self.settled)}
        values = {numbers.get(found.column, SAME_AS): found for found in self.type.properties}
        parts = [f"SELECT {', '.join(['_element', 'id', *values])} FROM {self.rows}"]
        if identity.stubs:
            nulls = (f"CAST(NULL AS {found.type.sql})" for found in values.values())
            own = identity.labelled(self.type.label)
            parts.append(f"SELECT {', '.join(['element', 'id', *nulls])} FROM {identity.stubs} WHERE {own}")
        columns = ["n.id", *(f"n.{value} AS {quote(found.column)}" for value, found in values.items())]
        return f"SELECT {', '.join(columns)}\nFROM ({union_all(parts)}) n ORDER BY n._element"


def merge_nodes(claimed: ClaimTables, identity: Identity, label: str, labels: Labels, judge: Judge) -> Nodes:
    rules = identity.rules
    ancestors = tuple(found.label for found in rules.model.lineage(label)[1:])
    entities = {entity for kind in identity.kinds if kind.label == label for entity in kind.entities}
    slots = [claims for claims in claimed.of_nodes if claims.label in entities]
    reserved = ("id", SAME_AS) if label in labels.keyed else ("id",)
    settled = unite_properties(claimed, label, slots, rules.priorities, reserved, judge.findings)
    rows, conflicts = _settle(claimed, identity, label, slots, settled, judge)
    properties = [found for found in settled if not found.reference]
    if label in labels.keyed:
        properties.append(Property(SAME_AS, SAME_AS, ValueType("text", is_list=True), collect=True))
    references = tuple(found for found in settled if found.reference)
    namespace, ranking = labels.namespaces.get(label, "id"), rules.priorities.ranking(label)
    node_type = NodeType(label, labels.term(label), namespace, ancestors, tuple(properties), references, ranking)
    return Nodes(node_type, slots, settled, rows, conflicts)


def _settle(
    claimed: ClaimTables, identity: Identity, label: str, slots: Sequence[Claims], settled: list[Property], judge: Judge
) -> tuple[str, str | None]:
    """The relations that `Nodes` holds."""
    engine, giving = claimed.engine, [claims for claims in slots if claims.properties]
    abreast = giving if may_stand_abreast(identity, giving, settled) else []
    members = list_members(claimed, identity, label, abreast)
    if not settled:
        return members, None
    if abreast and engine.rows(f"{label}_crowded", f"SELECT 1 FROM {members} WHERE crowded LIMIT 1"):
        abreast = []
    define = engine.view if abreast or stand_alone(identity, giving) else engine.table
    rows = define(f"{label}_rows", member_rows(claimed, identity, label, giving, settled))
    elements = f"(SELECT _element, id, CAST(NULL AS VARCHAR) AS target FROM {members})"
    contest = Contest(label, slots, dict(enumerate(settled)), rows, elements)
    outcome = resolve_abreast(claimed, identity, contest, members, abreast) if abreast else resolve(engine, contest)
    judge.check(contest, outcome, member_rows(claimed, identity, label, slots, ()), "node")
    engine.drop(*([] if outcome.reads_rows else [rows]))
    if abreast:
        engine.drop(members)
        return outcome.winners, outcome.conflicts
    joined = f"{members} m LEFT JOIN {outcome.winners} w ON w._element = m._element"
    return f"(SELECT m._element, m.id, m.{SAME_AS}, w.* EXCLUDE (_element) FROM {joined})", outcome.conflicts


def reference_claims(all_nodes: Sequence[Nodes], labels: Labels) -> list[EdgeClaims]:
    """Each winning reference as a claim on an edge, which is named after the entity of the slot that won."""
    feeds: dict[str, list[Feed]] = {}
    for nodes in all_nodes:
        for n, found in enumerate(nodes.settled):
            by_ends: dict[tuple[str, str], list[Claims]] = {}
            for claims in nodes.slots if found.reference else ():
                if (given := claims.property(found.name)) and given.entity:
                    by_ends.setdefault((claims.label, given.entity), []).append(claims)
            for ends, slots in by_ends.items():
                query = (
                    f"SELECT id AS source, v{n} AS target, w{n} AS _claim\n"
                    f"FROM {nodes.rows} WHERE v{n} IS NOT NULL AND {from_slots(f'w{n}', slots)}"
                )
                feeds.setdefault(reference_label(ends[0], found.name), []).append(Feed(ends, query))
    return [
        EdgeClaims(
            EdgeType(label, labels.term(label), tuple(dict.fromkeys(feed.ends for feed in found)), (), reference=True),
            (),
            found,
        )
        for label, found in feeds.items()
    ]
