"""One label's nodes, each with its id, and the claims on them."""

from __future__ import annotations

from collections.abc import Sequence

from biotope.merge.identity.identify import Identity
from biotope.merge.resolve.by_aggregate import in_passes
from biotope.merge.resolve.columns import claim_rows
from biotope.model.claim_tables import ClaimTables, from_slots
from biotope.model.claims import Claims
from biotope.model.schema import SAME_AS, Property

_BYTES_PER_ID = 100


def list_members(claimed: ClaimTables, identity: Identity, label: str, abreast: Sequence[Claims]) -> str:
    """A relation of `_element`, `id` and `same_as`.

    For each of the slots `abreast` it has the node's first claim from there, as `c<slot>`, and `crowded` says whether
    one of them has a second.
    """
    engine, name, nodes = claimed.engine, f"{label}_members", f"FROM {identity.table} WHERE {identity.labelled(label)}"
    if not identity.holders:
        return engine.view(name, f"SELECT element AS _element, id, CAST(NULL AS VARCHAR[]) AS {SAME_AS} {nodes}")
    columns = ["element AS _element", "node AS id", f"list_sort(list(id) FILTER (WHERE id <> node)) AS {SAME_AS}"]
    if abreast:
        firsts = {claims.slot: f"min(CASE WHEN {from_slots('claim', [claims])} THEN claim END)" for claims in abreast}
        present = " + ".join(f"CASE WHEN {first} IS NULL THEN 0 ELSE 1 END" for first in firsts.values())
        columns += [f"{first} AS c{slot}" for slot, first in firsts.items()]
        columns.append(f"count(CASE WHEN {from_slots('claim', abreast)} THEN 1 END) > {present} AS crowded")
    size = sum(identity.ids.firsts.values()) * _BYTES_PER_ID
    listed = ",\n  ".join(columns)
    return in_passes(
        engine, name, size, lambda part: f"SELECT {listed}\n{nodes} AND {part} GROUP BY element, node", "element"
    )


def stand_alone(identity: Identity, slots: Sequence[Claims]) -> bool:
    """Whether each of these claims is the first of a node that has one id and one entity."""
    return not identity.holders and not identity.ids.has_mixed and all(map(identity.ids.are_first, slots))


def member_rows(
    claimed: ClaimTables, identity: Identity, label: str, slots: Sequence[Claims], properties: Sequence[Property]
) -> str:
    """The claims on the label's nodes: `_element`, then what `followed_rows` gives."""
    rows = followed_rows(claimed, identity, slots, properties)
    if stand_alone(identity, slots):
        return f"SELECT c._claim AS _element, c.* EXCLUDE (id) FROM ({rows}) c"
    same = "i.claim = c._claim" if all(map(identity.ids.are_first, slots)) else "i.id = c.id"
    nodes = f"SELECT * FROM {identity.table} WHERE {identity.labelled(label)}"
    return f"SELECT i.element AS _element, c.* EXCLUDE (id) FROM ({rows}) c\nJOIN ({nodes}) i ON {same}"


def followed_rows(
    claimed: ClaimTables, identity: Identity, slots: Sequence[Claims], properties: Sequence[Property]
) -> str:
    """What `claim_rows` gives, but a reference is its target's id, so that merged targets are equal."""
    columns, joins = ["c.id", "c._claim", "c._file", "c._row"], ""
    for n, found in enumerate(properties):
        entities = {given.entity for claims in slots if (given := claims.property(found.name)) and given.entity}
        if entities and identity.holders:
            fits = " OR ".join(identity.is_a("kind", entity) for entity in sorted(entities))
            joins += f"\nLEFT JOIN (SELECT id, node FROM {identity.table} WHERE {fits}) t{n} ON t{n}.id = c.v{n}"
            columns.append(f"coalesce(t{n}.node, c.v{n}) AS v{n}")
        else:
            columns.append(f"c.v{n}")
    return f"SELECT {', '.join(columns)}\nFROM ({claim_rows(claimed, slots, 'id', properties)}) c{joins}"
