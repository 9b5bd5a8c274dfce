"""Guard against over-merging: find the records of one source that ended up in one node."""

from __future__ import annotations

from biotope.core.errors import Findings, counted
from biotope.merge.identity.identify import Identity
from biotope.model.claim_tables import ClaimTables, source_of
from biotope.model.claims import POSITION_BITS
from biotope.model.schema import Key
from biotope.sql.query import select, with_steps
from biotope.sql.quoting import literal, quote
from biotope.sql.relation import Relation

_MANY = 10  # ids of one source in one node, from which a key value is more likely a placeholder than a name
_MOST_WARNINGS = 5


def list_duplicates(tables: ClaimTables, identity: Identity) -> str:
    """A query of node, source, id and the id's first claim, for sources that have several ids in one node."""
    source = f"CAST({source_of('claim', tables.of_nodes)} AS VARCHAR) AS source"
    steps = {
        "with_sources": select(["root", "id", "claim", source], identity.merged_ids),
        "repeated": select(["root", "source"], "with_sources", group_by="root, source", having="count(*) > 1"),
        "duplicates": select(
            ["source", "id", "min(claim) AS claim", "count(*) OVER (PARTITION BY root, source) AS id_count"],
            "with_sources",
            joins=["SEMI JOIN repeated USING (root, source)"],
            group_by="root, source, id",
        ),
    }
    with_nodes = select(
        ["node", "source", "id", "claim"],
        "duplicates",
        joins=[f"JOIN {identity.table} USING (id)"],
        where="id_count > 1",
        order_by="element, claim",
    )
    return with_steps(steps, with_nodes)


def warn_of_duplicates(tables: ClaimTables, identity: Identity, duplicates: Relation, findings: Findings) -> None:
    """Warn once for each source, and for the largest nodes name the key and value that made them."""
    engine = tables.engine
    sizes = {"sizes": select(["node", "source", "count(*) AS size"], duplicates, group_by="node, source")}
    by_source = select(["source", "count(*)", "sum(size)"], "sizes", group_by="source", order_by="source")
    for source, nodes, ids in engine.rows("duplicates_count", with_steps(sizes, by_source)):
        findings.warn(
            f"keys merge {counted(ids, 'id')} of {source} into {counted(nodes, 'node')}. See reports/duplicates.csv.",
            code="duplicates_in_source",
            source=source,
            ids=ids,
            nodes=nodes,
        )
    largest = select(["node", "source", "size"], "sizes", where=f"size >= {_MANY}", order_by="size DESC, node, source")
    for node, source, size in engine.rows(
        "duplicates_largest", with_steps(sizes, f"{largest}\nLIMIT {_MOST_WARNINGS}")
    ):
        key, claim, joined = _commonest_match(tables, identity, duplicates, node, source)
        values = _key_values(tables, key, claim)
        listed = ", ".join(f"{name} = {text!r:.80}" for name, text in values.items())
        findings.warn(
            f"the node {node} swallows {size:,} records of {source}. {key.name} joins {joined:,} of them on {listed}."
            " If that value is a placeholder, make it null with `add --null-value` or `expr: nullif(...)`.",
            key.places[0],
            code="large_cluster",
            node=node,
            source=source,
            count=size,
            key=key.name,
            joined=joined,
            values=values,
        )


def _commonest_match(
    tables: ClaimTables, identity: Identity, duplicates: Relation, node: str, source: str
) -> tuple[Key, int, int]:
    """The key value that joins most of a source's ids in a node: its key, a claim that holds it, and how many."""
    steps = {
        "own_ids": select(["id"], duplicates, where=f"node = {literal(node)} AND source = {literal(source)}"),
        "vertices": select(["vertex"], identity.table, joins=["SEMI JOIN own_ids USING (id)"]),
    }
    query = select(
        ["key", "key_value_id", "count(*)"],
        identity.matches,
        joins=["SEMI JOIN vertices USING (vertex)"],
        group_by="key, key_value_id",
        order_by="count(*) DESC, key, key_value_id",
    )
    number, claim, count = tables.engine.row("duplicates_cause", with_steps(steps, f"{query}\nLIMIT 1"))
    return identity.rules.keys[number], claim, count


def _key_values(tables: ClaimTables, key: Key, claim: int) -> dict[str, str | None]:
    """What one claim holds in a key's fields, as text."""
    claims = tables.slots[claim >> POSITION_BITS]
    names = next(member.properties for member in key.members if member.slot == claims.slot)
    mapped = [claimed for name in names if name and (claimed := claims.property(name))]
    texts = [f"CAST({quote(claimed.column)} AS VARCHAR)" for claimed in mapped]
    query = select(texts, tables.view(claims), where=f"_n = {claim % (1 << POSITION_BITS)}")
    return dict(zip((claimed.name for claimed in mapped), tables.engine.row("duplicates_value", query), strict=True))
