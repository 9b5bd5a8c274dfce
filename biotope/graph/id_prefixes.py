"""Check the prefix of every node's id against the project's LinkML schema."""

from __future__ import annotations

from biotope.core.errors import Findings, Place, counted
from biotope.graph.classes import slots_of
from biotope.graph.store import Store
from biotope.rules.vocabulary import Vocabulary
from biotope.sql.query import select, subquery
from biotope.sql.quoting import one_of

_LISTED = 10  # prefixes for each label


def check_id_prefixes(store: Store, vocabulary: Vocabulary, findings: Findings) -> None:
    """Warn of each prefix that a label's ids have and its category does not allow, the commonest first."""
    for node in (node for node in store.catalog.nodes if node.count):
        category, slots = vocabulary.category(node.label), slots_of(store.catalog, node)
        allowed = vocabulary.schema.allowed_prefixes(category) if category else []
        if not category or not allowed:
            continue
        prefix = "CASE WHEN contains(id, ':') THEN split_part(id, ':', 1) ELSE '' END AS prefix"
        query = select(
            ["prefix", "count(*) AS size", "min(id)", "count(*) OVER () AS prefixes"],
            subquery(select(["id", prefix], store.nodes(node))),
            where=f"NOT ({one_of('prefix', allowed)})",
            group_by="prefix",
            order_by="size DESC, prefix",
        )
        rows = store.engine.rows(f"{node.label}_prefixes", f"{query}\nLIMIT {_LISTED}")
        for number, (given, count, example, total) in enumerate(rows, 1):
            fault = f"the prefix {given!r:.40}, which {vocabulary.schema.place.file} does not list for {category.name}"
            rest = (
                f" So do {counted(total - number, 'more prefix', 'more prefixes')}."
                if number == _LISTED < total
                else ""
            )
            findings.warn(
                f"{counted(count, f'{node.label} id')}, such as {example!r:.80}, {'has' if count == 1 else 'have'}"
                f" {fault if given else 'no prefix'}.{rest} {_fix(given, allowed)}",
                slots[0].place if slots else Place(),
                code="unlisted_id_prefix",
                label=node.label,
                prefix=given,
                count=count,
                example=example,
            )


def _fix(prefix: str, allowed: list[str]) -> str:
    for other in (other for other in allowed if other.casefold() == prefix.casefold()):
        return f"Add `- {{prefix: {other}}}` to schemas/prefixes.yaml."
    listed = ", ".join(allowed[:8]) + ", ..." * (len(allowed) > 8)
    return f"Give them one of {listed}: in the mapping, with schemas/prefixes.yaml, or by a link."
