"""Settle the properties and references of one label's nodes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from biotope.mapping.values import Claims, ValueType
from biotope.merge.claimed import Claimed, from_slots
from biotope.merge.columns import claim_rows, unite
from biotope.merge.disputes import Judge
from biotope.merge.edges import EdgeClaims, Feed
from biotope.merge.identity import Identity
from biotope.merge.labels import Labels, reference_label
from biotope.merge.resolve import Contest, Outcome, in_passes, resolve
from biotope.merge.schema import SAME_AS, EdgeType, NodeType, Property
from biotope.sql import quote

_BYTES_PER_ID = 100


@dataclass(frozen=True)
class Nodes:
    type: NodeType
    slots: Sequence[Claims]
    settled: Sequence[Property]  # by their number in the winners
    outcome: Outcome | None
    same_as: str | None  # element, ids

    def written(self, identity: Identity) -> str:
        columns = ["n.id"]
        columns += [f"w.v{n} AS {quote(found.column)}" for n, found in enumerate(self.settled) if not found.reference]
        joins = f" LEFT JOIN {self.outcome.winners} w ON w._element = n._element" if self.outcome else ""
        if self.same_as:
            columns.append(f"s.ids AS {SAME_AS}")
            joins += f" LEFT JOIN {self.same_as} s ON s.element = n._element"
        return f"SELECT {', '.join(columns)}\nFROM {_elements(identity, self.type.label)} n{joins} ORDER BY n._element"


def merge_nodes(claimed: Claimed, identity: Identity, label: str, labels: Labels, judge: Judge) -> Nodes:
    engine, rules = claimed.engine, identity.rules
    ancestors = tuple(found.label for found in rules.model.lineage(label)[1:])
    entities = {entity for kind in identity.kinds if kind.label == label for entity in kind.entities}
    slots = [claims for claims in claimed.of_nodes if claims.label in entities]
    reserved = ("id", SAME_AS) if label in labels.keyed else ("id",)
    settled = unite(claimed, label, slots, rules.priorities, reserved, judge.findings)
    outcome = None
    if settled:
        giving = [claims for claims in slots if claims.properties]
        define = engine.view if _stand_alone(identity, giving) else engine.table
        rows = define(f"{label}_rows", _rows(claimed, identity, label, giving, settled))
        contest = Contest(label, slots, dict(enumerate(settled)), rows, _elements(identity, label))
        outcome = resolve(engine, contest)
        judge.check(contest, outcome, _rows(claimed, identity, label, slots, ()), "node")
        engine.drop(*([] if outcome.reads_rows else [rows]))
    properties = [found for found in settled if not found.reference]
    same_as = None
    if label in labels.keyed:
        properties.append(Property(SAME_AS, SAME_AS, ValueType("text", is_list=True), collect=True))
        others = f"FROM {identity.table} WHERE id <> node AND {identity.labelled(label)}"
        same_as = in_passes(
            engine,
            f"{label}_same_as",
            sum(claims.count for claims in slots) * _BYTES_PER_ID,
            lambda part: f"SELECT element, list_sort(list(id)) AS ids {others} AND {part} GROUP BY element",
            "element",
        )
    references = tuple(found for found in settled if found.reference)
    namespace, ranking = labels.namespaces.get(label, "id"), rules.priorities.ranking(label)
    node_type = NodeType(label, labels.term(label), namespace, ancestors, tuple(properties), references, ranking)
    return Nodes(node_type, slots, settled, outcome, same_as)


def reference_claims(all_nodes: Sequence[Nodes], identity: Identity, labels: Labels) -> list[EdgeClaims]:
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
                    f"FROM {_elements(identity, nodes.type.label)}\n"
                    f"JOIN {nodes.outcome and nodes.outcome.winners} USING (_element)\n"
                    f"WHERE v{n} IS NOT NULL AND {from_slots(f'w{n}', slots)}"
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


def _elements(identity: Identity, label: str) -> str:
    return (
        "(SELECT element AS _element, id, CAST(NULL AS VARCHAR) AS target"
        f" FROM {identity.table} WHERE id = node AND {identity.labelled(label)})"
    )


def _stand_alone(identity: Identity, slots: Sequence[Claims]) -> bool:
    """Whether each of these claims is the first of a node that has one id and one entity."""
    return not identity.holders and not identity.ids.has_mixed and all(map(identity.ids.are_first, slots))


def _rows(
    claimed: Claimed, identity: Identity, label: str, slots: Sequence[Claims], properties: Sequence[Property]
) -> str:
    """The claims on the label's nodes. A reference becomes its target's id, so that merged targets are equal."""
    columns, joins = ["c._claim AS _element", "c._claim", "c._file", "c._row"], ""
    if not _stand_alone(identity, slots):
        same = "i.claim = c._claim" if all(map(identity.ids.are_first, slots)) else "i.id = c.id"
        columns[0] = "i.element AS _element"
        joins = f" JOIN (SELECT * FROM {identity.table} WHERE {identity.labelled(label)}) i ON {same}"
    for n, found in enumerate(properties):
        if found.reference and identity.holders:
            entities = {given.entity for claims in slots if (given := claims.property(found.name)) and given.entity}
            fits = " OR ".join(identity.is_a("kind", entity) for entity in sorted(entities)) or "FALSE"
            joins += f"\nLEFT JOIN (SELECT id, node FROM {identity.table} WHERE {fits}) t{n} ON t{n}.id = c.v{n}"
            columns.append(f"coalesce(t{n}.node, c.v{n}) AS v{n}")
        else:
            columns.append(f"c.v{n}")
    return f"SELECT {', '.join(columns)}\nFROM ({claim_rows(claimed, slots, 'id', properties)}) c{joins}"
