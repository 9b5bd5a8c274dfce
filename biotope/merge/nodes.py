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
    own = f"(SELECT id, element FROM {identity.table} WHERE {identity.labelled(label)})"
    outcome = None
    if settled:
        giving = [claims for claims in slots if claims.properties]
        rows = engine.table(f"{label}_rows", _rows(claim_rows(claimed, giving, "id", settled), settled, own, identity))
        contest = Contest(label, slots, dict(enumerate(settled)), rows, _elements(identity, label))
        outcome = resolve(engine, contest)
        members = (
            f"SELECT element AS _element, _claim FROM ({claim_rows(claimed, slots, 'id', ())}) JOIN {own} USING (id)"
        )
        judge.check(contest, outcome, members, "node")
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


def _rows(claims: str, properties: Sequence[Property], own: str, identity: Identity) -> str:
    """The claims on the label's nodes. A reference becomes its target's id, so that merged targets are equal."""
    columns, joins = ["i.element AS _element", "c._claim", "c._file", "c._row"], ""
    for n, found in enumerate(properties):
        if found.reference and identity.holders:
            joins += f"\nLEFT JOIN {identity.table} t{n} ON t{n}.id = c.v{n}"
            columns.append(f"coalesce(t{n}.node, c.v{n}) AS v{n}")
        else:
            columns.append(f"c.v{n}")
    return f"SELECT {', '.join(columns)}\nFROM ({claims}) c JOIN {own} i ON i.id = c.id{joins}"
