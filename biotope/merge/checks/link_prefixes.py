"""Guard against a misspelt prefix, which raises no error: links then join nothing, and rules hold for no id."""

from __future__ import annotations

from biotope.core.errors import Findings, nearest
from biotope.merge.identity.identify import Identity
from biotope.model.claim_tables import ClaimTables
from biotope.sql.query import select, subquery
from biotope.sql.quoting import one_of

_MOST_PREFIXES = 1000


def warn_of_link_prefixes(tables: ClaimTables, identity: Identity, findings: Findings) -> None:
    """Warn of prefixes that differ only in case, and of those in identity.yaml that no id has."""
    listed = identity.rules.identity.all_prefixes
    if not (listed or tables.of_links):
        return
    ids = identity.clusters.vertices or identity.ids.table
    prefixes = select(["substr(id, 1, strpos(id, ':') - 1) AS prefix"], ids, where="contains(id, ':')")
    heads = {prefix: prefix.partition(":")[0] for prefix in listed}
    order = f"{one_of('prefix', heads.values())} DESC, " if listed else ""
    query = select(
        ["prefix", "count(*)"], subquery(prefixes), group_by="prefix", order_by=f"{order}count(*) DESC, prefix"
    )
    counts = dict[str, int](tables.engine.rows("id_prefixes", f"{query}\nLIMIT {_MOST_PREFIXES}"))
    for prefix, place in listed.items():
        if heads[prefix] not in counts:
            findings.warn(
                f"no id begins with '{prefix}:'. {nearest(prefix, counts)}", place, code="unused_prefix", prefix=prefix
            )
    first: dict[str, str] = {}
    for prefix, count in counts.items() if tables.of_links else ():
        if (other := first.setdefault(prefix.casefold(), prefix)) != prefix:
            findings.warn(
                f"the prefixes '{other}' ({counts[other]:,} ids) and '{prefix}' ({count:,}) differ only in case, so"
                f" links do not see their ids as the same. Add `- {{prefix: {other}}}` to schemas/prefixes.yaml.",
                code="prefix_case",
                prefixes=[other, prefix],
            )
