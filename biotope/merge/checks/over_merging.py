"""Guard against over-merging: find the records of one source that ended up in one node."""

from __future__ import annotations

from biotope.core.errors import Findings, counted
from biotope.merge.identity.identify import Identity
from biotope.model.claim_tables import ClaimTables, no_rows, source_of
from biotope.model.claims import POSITION_BITS
from biotope.sql.quoting import literal, quote

MANY = 10  # ids of one source in one node, from which a key value is more likely a placeholder than a name
_WARNINGS = 5


def duplicates(claimed: ClaimTables, identity: Identity) -> str:
    """A query of node, source, id and the id's first claim, for sources that have several ids in one node."""
    if not identity.holders:
        return no_rows(node="VARCHAR", source="VARCHAR", id="VARCHAR", claim="BIGINT")
    holders = f"(SELECT root, id, claim, {source_of('claim', claimed.of_nodes)} AS source FROM {identity.holders})"
    several = f"SELECT root, source FROM {holders} GROUP BY root, source HAVING count(*) > 1"
    return (
        "SELECT i.node, d.source, d.id, d.claim FROM (\n"
        "  SELECT source, id, min(claim) AS claim, count(*) OVER (PARTITION BY root, source) AS ids\n"
        f"  FROM {holders} SEMI JOIN ({several}) USING (root, source) GROUP BY root, source, id\n"
        f") d JOIN {identity.table} i ON i.id = d.id WHERE ids > 1 ORDER BY i.element, d.claim"
    )


def warn_of_duplicates(claimed: ClaimTables, identity: Identity, table: str, findings: Findings) -> None:
    engine = claimed.engine
    sizes = f"(SELECT node, source, count(*) AS size FROM {table} GROUP BY node, source)"
    for source, nodes, ids in engine.rows(
        "duplicates_count", f"SELECT source, count(*), sum(size) FROM {sizes} GROUP BY source ORDER BY source"
    ):
        findings.warn(
            f"keys merge {counted(ids, 'id')} of {source} into {counted(nodes, 'node')}. See reports/duplicates.csv."
        )
    largest = f"SELECT node, source, size FROM {sizes} WHERE size >= {MANY} ORDER BY size DESC, node, source"
    for node, source, size in engine.rows("duplicates_largest", f"{largest} LIMIT {_WARNINGS}"):
        members = f"SELECT id FROM {table} WHERE node = {literal(node)} AND source = {literal(source)}"
        vertices = f"SELECT claim AS vertex FROM {identity.table} SEMI JOIN ({members}) USING (id)"
        number, hub, joined = engine.row(
            "duplicates_cause",
            f"SELECT key, hub, count(*) FROM ({identity.matches}) SEMI JOIN ({vertices}) USING (vertex)"
            " GROUP BY key, hub ORDER BY count(*) DESC, key, hub LIMIT 1",
        )
        key, claims = identity.rules.keys[number], claimed.slots[hub >> POSITION_BITS]
        names = next(member.properties for member in key.members if member.slot == claims.slot)
        held = [found for name in names if name and (found := claims.property(name))]
        values = engine.row(
            "duplicates_value",
            f"SELECT {', '.join(f'CAST({quote(found.column)} AS VARCHAR)' for found in held)}"
            f" FROM {claimed.view(claims)} WHERE _claim = {hub}",
        )
        value = ", ".join(f"{found.name} = {text!r:.80}" for found, text in zip(held, values, strict=True))
        findings.warn(
            f"the node {node} swallows {size:,} records of {source}. {key.name} joins {joined:,} of them on {value}."
            " If that value is a placeholder, make it null with `add --null-value` or `expr: nullif(...)`.",
            key.places[0],
        )
