"""Give a label to each node whose claims are of several entities."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from biotope.core.errors import Findings, counted
from biotope.merge.identity.ids import Ids
from biotope.model.claim_tables import ClaimTables, by_slot
from biotope.rules.read import Rules
from biotope.sql.query import select, with_steps
from biotope.sql.quoting import literal
from biotope.sql.relation import Relation


@dataclass(frozen=True)
class NodeKind:
    """The entities of a node's claims, and the label that follows: {feature, gene} gives `gene`.

    In SQL, a `kind` is an index into a list of these. The list begins with one for each entity alone.
    """

    label: str
    entities: frozenset[str]


def single_kinds(entities: Sequence[str]) -> list[NodeKind]:
    return [NodeKind(entity, frozenset([entity])) for entity in entities]


def assign_kinds(
    tables: ClaimTables, ids: Ids, rules: Rules, merged_ids: Relation, findings: Findings
) -> tuple[Relation, list[NodeKind]]:
    """`merged_ids` with the `kind` of each row's node, and all the kinds that occur."""
    engine, kinds = tables.engine, single_kinds(ids.entities)
    entity = by_slot("claim", {claims.slot: ids.entities.index(claims.label) for claims in tables.of_nodes})
    with_own_kinds = engine.view("merged_id_entities", select(["root", "id", "claim", f"{entity} AS kind"], merged_ids))
    keyed = ({tables.slots[member.slot].label for member in key.members} for key in rules.keys)
    is_linked = tables.of_links or any(decision.action == "same" for decision in rules.decisions)
    may_mix = ids.has_mixed_entities or (is_linked and len(ids.entities) > 1)
    if not may_mix and all(len(labels) == 1 for labels in keyed):
        return with_own_kinds, kinds

    mixed = engine.table("mixed_clusters", _mixed_clusters(with_own_kinds))
    summary = ["entities", "count(*)", "min(first_id)", "arg_min(last_id, first_id)"]
    cases = []
    for listed, count, first_id, last_id in engine.rows(
        "mixed_kinds", select(summary, mixed, group_by="entities", order_by="entities")
    ):
        entities = [ids.entities[int(number)] for number in listed.split(",")]
        labels = _most_specific(entities, rules)
        if len(labels) > 1:
            _refuse_two_labels(tables, labels, count, first_id, last_id, findings)
        cases.append(f"WHEN {literal(listed)} THEN {len(kinds)}")
        kinds.append(NodeKind(labels[0], frozenset(entities)))
    if not cases:
        return with_own_kinds, kinds
    query = select(
        ["own.root", "own.id", "own.claim", f"CASE mixed.entities {' '.join(cases)} ELSE own.kind END AS kind"],
        f"{with_own_kinds} own",
        joins=[f"LEFT JOIN {mixed} mixed ON mixed.root = own.root"],
    )
    return engine.view("merged_id_kinds", query), kinds


def _mixed_clusters(merged_ids: Relation) -> str:
    """The clusters of several entities, with the entities' numbers as text: '0,2'."""
    entities = "array_to_string(list_sort(list(DISTINCT kind)), ',') AS entities"
    return with_steps(
        {"mixed": select(["root"], merged_ids, group_by="root", having="min(kind) <> max(kind)")},
        select(
            ["root", entities, "min(id) AS first_id", "max(id) AS last_id"],
            merged_ids,
            joins=["SEMI JOIN mixed USING (root)"],
            group_by="root",
        ),
    )


def _most_specific(entities: list[str], rules: Rules) -> list[str]:
    """The entities left when each gives way to its subclasses, and to the `a` side of its alignments."""
    left = list(entities)
    inherited = {ancestor.label for entity in entities for ancestor in rules.model.lineage(entity)[1:]}
    aligned = [key.aligns for key in rules.keys if key.aligns and key.aligns[0] != key.aligns[1]]
    for entity in reversed(entities):
        if len(left) > 1 and any(b == entity and a in entities for a, b in aligned):
            left.remove(entity)
    specific = [entity for entity in left if entity not in inherited]
    return specific or left[:1]


def _refuse_two_labels(
    tables: ClaimTables, labels: list[str], count: int, first_id: str, last_id: str, findings: Findings
) -> None:
    places = {label: next(claims.place for claims in tables.of_nodes if claims.label == label) for label in labels}
    classes = " and ".join(f"{label} ({place})" for label, place in places.items())
    if first_id == last_id:
        cause = f"{counted(count, 'id')}, such as {first_id!r}, would be both {classes}"
        fix = "Give each its own prefix with as_curie"
    else:
        means, one = ("keys or links", "key or link") if tables.of_links else ("keys", "key")
        cause = (
            f"{means} make {counted(count, 'node')}, such as the one of {first_id!r} and {last_id!r}, both {classes}"
        )
        fix = f"Put the {one} on the classes that it tells apart"
    findings.error(
        f"{cause}, but a node has one label. {fix}, or make one a subclass of the other in schemas/model.yaml.",
        places[labels[-1]],
        code="node_with_two_labels",
        labels=labels,
        count=count,
        example_ids=sorted({first_id, last_id}),
    )
