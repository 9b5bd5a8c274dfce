"""Guard against over-merging: find the records of one source that ended up in one node."""

from __future__ import annotations

from biotope.core.errors import Findings, counted
from biotope.merge.identity.identify import Identity
from biotope.model.claim_tables import ClaimTables, source_of
from biotope.sql.query import select, with_steps
from biotope.sql.relation import Relation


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
    """Warn once for each source."""
    engine, is_linked = (
        tables.engine,
        tables.of_links or any(each.action == "same" for each in identity.rules.decisions),
    )
    means = "keys, links and curation" if is_linked else "keys"
    sizes = {"sizes": select(["node", "source", "count(*) AS size"], duplicates, group_by="node, source")}
    by_source = select(["source", "count(*)", "sum(size)"], "sizes", group_by="source", order_by="source")
    for source, nodes, ids in engine.rows("duplicates_count", with_steps(sizes, by_source)):
        findings.warn(
            f"{means} merge {counted(ids, 'id')} of {source} into {counted(nodes, 'node')}."
            " See reports/duplicates.csv.",
            code="duplicates_in_source",
            source=source,
            ids=ids,
            nodes=nodes,
        )
