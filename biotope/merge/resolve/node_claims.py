"""One label's nodes, and the claims on each of them."""

from __future__ import annotations

from collections.abc import Sequence

from biotope.engine.base import Engine
from biotope.engine.passes import in_passes
from biotope.merge.columns import PropertyColumn, claim_rows
from biotope.merge.identity.identify import Identity
from biotope.model.claim_tables import ClaimTables, from_slots, slot_name
from biotope.model.claims import Claims
from biotope.model.schema import SAME_AS
from biotope.sql.query import select, subquery
from biotope.sql.relation import Relation

_BYTES_PER_ID = 100


def slot_column(claims: Claims, part: str) -> str:
    """The column with one slot's `claim`, `file` or `row`, where a node's claims lie side by side."""
    return f"_{slot_name(claims)}_{part}"


def list_nodes(engine: Engine, identity: Identity, label: str, side_by_side: Sequence[Claims]) -> Relation:
    """The label's nodes: `_element`, `id` and `same_as`.

    For each of the slots `side_by_side` there is a column with its first claim on the node, and `_has_slot_twice`
    says whether one of them has a second.
    """
    name, is_labelled = f"{label}_nodes", identity.labelled(label)
    if not identity.has_merges:
        columns = ["element AS _element", "id", f"CAST(NULL AS VARCHAR[]) AS {SAME_AS}"]
        return engine.view(name, select(columns, identity.table, where=is_labelled))
    columns = ["element AS _element", "node AS id", f"list_sort(list(id) FILTER (WHERE id <> node)) AS {SAME_AS}"]
    if side_by_side:
        firsts = [f"min(CASE WHEN {from_slots('vertex', [claims])} THEN vertex END)" for claims in side_by_side]
        columns += [f"{first} AS {slot_column(c, 'claim')}" for first, c in zip(firsts, side_by_side, strict=True)]
        slot_count = "\n    + ".join(f"CASE WHEN {first} IS NULL THEN 0 ELSE 1 END" for first in firsts)
        claim_count = f"count(CASE WHEN {from_slots('vertex', side_by_side)} THEN 1 END)"
        columns.append(f"{claim_count}\n    > {slot_count} AS _has_slot_twice")

    def of_pass(in_pass: str) -> str:
        where = f"{is_labelled} AND {in_pass}" if in_pass else is_labelled
        return select(columns, identity.table, where=where, group_by="element, node")

    return in_passes(engine, name, identity.most_ids * _BYTES_PER_ID, "element", of_pass)


def are_own_nodes(identity: Identity, slots: Sequence[Claims]) -> bool:
    """Whether each claim of these slots is the first of a node with one id and one entity, and so has its number."""
    ids = identity.ids
    return not identity.has_merges and not ids.has_mixed_entities and all(map(ids.are_all_new, slots))


def claims_on_nodes(
    tables: ClaimTables, identity: Identity, label: str, slots: Sequence[Claims], columns: Sequence[PropertyColumn]
) -> str:
    """A query of the slots' claims on the label's nodes: `_element`, `_claim`, `_file`, `_row`, then the values."""
    claims = f"{subquery(with_references_followed(tables, identity, slots, columns))} claimed"
    rest = ["_claim, _file, _row", *(f"claimed.{column.value}" for column in columns)]
    if are_own_nodes(identity, slots):
        return select(["_claim AS _element", *rest], claims)
    same_id = "own.vertex = _claim" if all(map(identity.ids.are_all_new, slots)) else "own.id = claimed.id"
    nodes = f"SELECT id, vertex, element FROM {identity.table} WHERE {identity.labelled(label)}"
    return select(["own.element AS _element", *rest], claims, joins=[f"JOIN ({nodes}) own ON {same_id}"])


def with_references_followed(
    tables: ClaimTables, identity: Identity, slots: Sequence[Claims], columns: Sequence[PropertyColumn]
) -> str:
    """What `claim_rows` gives, with each reference replaced by the id that its target keeps."""
    rows = claim_rows(tables, slots, "id", columns)
    selected, joins = ["claimed.id, _claim, _file, _row"], []
    for column in columns:
        value, target = f"claimed.{column.value}", column.companion("target")
        mapped = (claims.property(column.prop.name) for claims in slots if column.prop.reference)
        entities = sorted({claimed.entity for claimed in mapped if claimed and claimed.entity})
        if entities and identity.has_merges:
            fits = " OR ".join(identity.is_a("kind", entity) for entity in entities)
            joins.append(
                f"LEFT JOIN (SELECT id, node FROM {identity.table} WHERE {fits}) {target} ON {target}.id = {value}"
            )
            value = f"coalesce({target}.node, {value}) AS {column.value}"
        selected.append(value)
    return select(selected, f"{subquery(rows)} claimed", joins=joins) if joins else rows
