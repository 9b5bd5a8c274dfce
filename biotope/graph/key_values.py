"""The values of keys, as the stored claims hold them."""

from __future__ import annotations

from collections.abc import Iterator

from biotope.graph.store import Store
from biotope.sql.query import select, subquery, with_steps
from biotope.sql.quoting import literal, quote, union_all


def key_values(store: Store) -> Iterator[str]:
    """For each key and slot, a query of `id`, `_claim`, `_file`, `_row`, `key`, and its `fields` as a list of text."""
    for number, key in enumerate(store.catalog.keys):
        for slot, names in dict.fromkeys((member.slot, member.properties) for member in key.members):
            claims = store.catalog.slots[slot]
            mapped = [claimed for name in names if name and (claimed := claims.property(name))]
            fields = ", ".join(f"CAST({quote(claimed.column)} AS VARCHAR)" for claimed in mapped)
            columns = ["id", "_claim", "_file", "_row", f"{number} AS key", f"[{fields}] AS fields"]
            yield select(columns, store.claims(claims), where="id IS NOT NULL")


def nodes_with_key_value(store: Store, text: str, limit: int) -> list[tuple[str, str]]:
    """The first few nodes with a record that holds `text` as a key's value, or as one field of it, and that key."""
    if not store.catalog.keys or not text.strip():
        return []
    is_given = f"list_contains(fields, {literal(text)}) OR array_to_string(fields, ', ') = {literal(text)}"
    steps = {"matching": select(["id", "key"], subquery(union_all(key_values(store))), where=is_given)}
    joins = [f"LEFT JOIN {store.aliases()} USING (id)"]
    if dropped := store.dropped():
        joins.append(f"ANTI JOIN {dropped} USING (id)")
    query = select(["coalesce(node, id)", "min(key)"], "matching", joins=joins, group_by="1", order_by="1")
    rows = store.engine.rows("nodes_with_key_value", with_steps(steps, f"{query}\nLIMIT {limit}"))
    return [(node, store.catalog.keys[number].name) for node, number in rows]
