"""Store which ids merged, why, and what was refused, and warn of what looks wrong in it."""

from __future__ import annotations

from pathlib import Path

from biotope.core.errors import Findings
from biotope.merge.checks.large_clusters import LargeClusters
from biotope.merge.checks.link_prefixes import warn_of_link_prefixes
from biotope.merge.checks.over_merging import list_duplicates, warn_of_duplicates
from biotope.merge.checks.prefix_variants import warn_of_prefix_variants
from biotope.merge.identity.identify import Identity
from biotope.merge.refusals import count_links, store_refusals, warn_of_refusals
from biotope.model.catalog import ALIASES, DUPLICATES, MATCHES
from biotope.model.claim_tables import ClaimTables
from biotope.model.identity import REFUSED, LinkCount
from biotope.sql.query import select


def store_identity(tables: ClaimTables, identity: Identity, folder: Path, findings: Findings) -> tuple[LinkCount, ...]:
    """Write the aliases, matches, duplicates and refusals. Where keys alone decide, nothing is counted."""
    engine, clusters = tables.engine, identity.clusters
    warn_of_prefix_variants(tables, identity, findings)
    warn_of_link_prefixes(tables, identity, findings)
    aliases = select(["id", "node"], identity.table, where="id <> node", order_by="element, vertex")
    engine.store("store_aliases", aliases, folder / ALIASES)
    matches = select(["claim", "key", "key_value_id AS hub"], clusters.matches, order_by="key, claim, hub")
    engine.store("store_matches", matches, folder / MATCHES)
    duplicates = None
    if engine.store("store_duplicates", list_duplicates(tables, identity), folder / DUPLICATES):
        duplicates = engine.stored("duplicates_file", folder / DUPLICATES)
        warn_of_duplicates(tables, identity, duplicates, findings)
    refused = store_refusals(tables, identity, folder / REFUSED)
    counts = count_links(tables, identity, refused) if clusters.vertices else ()
    if refused:
        warn_of_refusals(tables, counts, refused, findings)
    LargeClusters(tables, identity, duplicates, refused).report(findings)
    return counts
