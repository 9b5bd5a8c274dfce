"""Guard against under-merging: find nodes that stay apart only because their prefix is spelled in two ways."""

from __future__ import annotations

from collections import Counter, defaultdict
from itertools import combinations, islice

from biotope.core.errors import Findings, counted
from biotope.merge.identity.identify import Identity
from biotope.model.claim_tables import ClaimTables
from biotope.sql.quoting import literal

_PREFIX = "^([A-Za-z][A-Za-z0-9]*[:_]+)"
_SAMPLE = 100_000  # ids of an entity whose prefixes are looked at
_PREFIXES, _PAIRS = 200, 5


def warn_of_prefix_variants(claimed: ClaimTables, identity: Identity, findings: Findings) -> None:
    """`HP_0000001` beside `HP:0000001`, or `ncbigene:7157` beside `NCBIGene:7157`, in an entity of several slots."""
    for label, slots in Counter(claims.label for claims in claimed.of_nodes).items():
        if slots == 1:
            continue
        ids = f"(SELECT id, node, claim FROM {identity.table} WHERE {identity.labelled(label)})"
        size = sum(claims.count for claims in claimed.of_nodes if claims.label == label)
        for pair in _alike_prefixes(claimed, ids, size):
            one, other = (
                f"(SELECT id, node, substr(id, {len(prefix) + 1}) AS rest FROM {ids}"
                f" WHERE starts_with(id, {literal(prefix)}))"
                for prefix in pair
            )
            count, rest = claimed.engine.row(
                "spellings_count",
                f"SELECT count(*), min(a.rest) FROM {one} a JOIN {other} b ON a.rest = b.rest WHERE a.node <> b.node",
            )
            if count:
                findings.warn(
                    f"{counted(count, 'pair')} of {label} nodes stay apart though their ids differ only in the prefix,"
                    f" such as {pair[0] + rest!r:.80} and {pair[1] + rest!r:.80}. Spell it one way in all mappings, as"
                    f" with `expr: \"replace(FIELD, '{pair[1]}', '{pair[0]}')\"`."
                )


def _alike_prefixes(claimed: ClaimTables, ids: str, size: int) -> list[tuple[str, str]]:
    sample = f"SELECT regexp_extract(id, '{_PREFIX}', 1) AS prefix FROM {ids} WHERE claim % {size // _SAMPLE | 1} = 0"
    common = f"SELECT prefix FROM ({sample}) GROUP BY prefix ORDER BY count(*) DESC, prefix LIMIT {_PREFIXES}"
    spellings = defaultdict(list)
    for (prefix,) in claimed.engine.rows("spellings", common):
        spellings[prefix.lower().rstrip(":_")].append(prefix)
    return list(islice((pair for alike in spellings.values() for pair in combinations(sorted(alike), 2)), _PAIRS))


warn_of_spellings = warn_of_prefix_variants
