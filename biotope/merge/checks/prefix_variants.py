"""Guard against under-merging: find nodes that stay apart only because their prefix is spelled in two ways."""

from __future__ import annotations

from collections import Counter, defaultdict
from itertools import combinations, islice

from biotope.core.errors import Findings, counted
from biotope.engine.base import Engine
from biotope.merge.identity.identify import Identity
from biotope.model.claim_tables import ClaimTables
from biotope.model.prefixes import PREFIXES_FILE
from biotope.sql.query import select, with_steps
from biotope.sql.quoting import literal

_PREFIX = "^([A-Za-z][A-Za-z0-9]*[:_]+)"
_SAMPLE = 100_000  # ids of an entity whose prefixes are looked at
_MOST_PREFIXES, _MOST_PAIRS = 200, 5


def warn_of_prefix_variants(tables: ClaimTables, identity: Identity, findings: Findings) -> None:
    """Warn of ids such as `HP_0000001` beside `HP:0000001`, or `ncbigene:1` beside `NCBIGene:1`, from several slots."""
    for label, slot_count in Counter(claims.label for claims in tables.of_nodes).items():
        if slot_count == 1:
            continue
        size = sum(claims.count for claims in tables.of_nodes if claims.label == label)
        for one, other in _alike_prefixes(tables.engine, identity, label, size):
            count, local_id = tables.engine.row(f"{label}_prefix_variants", _kept_apart(identity, label, one, other))
            if count:
                findings.warn(
                    f"{counted(count, 'pair')} of {label} nodes stay apart though their ids differ only in the prefix,"
                    f" such as {one + local_id!r:.80} and {other + local_id!r:.80}. Spell it one way in"
                    f" {PREFIXES_FILE}, or with `expr: \"replace(FIELD, '{other}', '{one}')\"`.",
                    code="prefix_variants",
                    label=label,
                    count=count,
                    prefixes=[one, other],
                    example_ids=[one + local_id, other + local_id],
                )


def _alike_prefixes(engine: Engine, identity: Identity, label: str, size: int) -> list[tuple[str, str]]:
    """Pairs of prefixes that differ only in case or in their separator, from a sample of the label's `size` ids."""
    stride = size // _SAMPLE | 1
    sample = select(
        [f"regexp_extract(id, '{_PREFIX}', 1) AS prefix"],
        identity.table,
        where=identity.labelled(label) + (f" AND hash(id) % {stride} = 0" if stride > 1 else ""),
    )
    commonest = select(["prefix"], "sampled", group_by="prefix", order_by="count(*) DESC, prefix")
    query = with_steps({"sampled": sample}, f"{commonest}\nLIMIT {_MOST_PREFIXES}")
    variants = defaultdict(list)
    for (prefix,) in engine.rows(f"{label}_prefixes", query):
        variants[prefix.lower().rstrip(":_")].append(prefix)
    return list(islice((pair for alike in variants.values() for pair in combinations(sorted(alike), 2)), _MOST_PAIRS))


def _kept_apart(identity: Identity, label: str, one: str, other: str) -> str:
    """A query of how many local ids stand under both prefixes on different nodes, and the least of them."""
    steps = {
        name: select(
            ["node", f"substr(id, {len(prefix) + 1}) AS local_id"],
            identity.table,
            where=f"{identity.labelled(label)} AND starts_with(id, {literal(prefix)})",
        )
        for name, prefix in (("one", one), ("other", other))
    }
    query = select(
        ["count(*)", "min(local_id)"], "one", joins=["JOIN other USING (local_id)"], where="one.node <> other.node"
    )
    return with_steps(steps, query)
