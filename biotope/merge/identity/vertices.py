"""Number the ids that only links or curation name, beside those of records, and find each id's unique prefix.

An id of a record keeps its vertex, the number of its first claim. The others are numbered from `NO_RECORD` up.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from biotope.merge.identity.ids import Ids
from biotope.model.claim_tables import ClaimTables
from biotope.model.claims import Claims
from biotope.rules.read import Rules
from biotope.sql.query import constant_rows, select, with_steps
from biotope.sql.quoting import literal, one_of, union_all
from biotope.sql.relation import Relation

NO_RECORD = 1 << 62
NO_RECORD_SQL = "(CAST(1 AS BIGINT) << 62)"
_CURATED = NO_RECORD + (1 << 61)


def prefix_marks(rules: Rules) -> dict[str, int]:
    """The mark of each unique prefix. These are negative, and those of vetoes are not: see `groups`."""
    return {prefix: -number for number, prefix in enumerate(rules.identity.all_unique, 1)}


def entity_of(links: Claims) -> str:
    return links.link.entity if links.link else ""


def by_prefix(id: str, values: Mapping[str, object], otherwise: str = "CAST(NULL AS BIGINT)") -> str:
    """SQL for the value that goes with an id's prefix."""
    cases = "".join(f"WHEN starts_with({id}, {literal(f'{p}:')}) THEN {literal(v)} " for p, v in values.items())
    return f"CASE {cases}ELSE {otherwise} END" if cases else otherwise


def number_vertices(tables: ClaimTables, ids: Ids, rules: Rules, curated: Sequence[str]) -> Relation:
    """Each `id` with its `vertex`, the `mark` of its unique prefix, and its entity.

    `kind` and `last_kind` are the least and greatest entity that an id without a record is linked as.
    """
    mentions = [
        _of_records(ids, rules),
        *(query for links in tables.of_links for query in _of_links(tables, links, ids, rules)),
    ]
    if curated:
        rows = [(own, _CURATED + number, None, None) for number, own in enumerate(curated)]
        mentions.append(constant_rows(rows, id="VARCHAR", vertex="BIGINT", kind="INTEGER", mark="BIGINT"))
    of_record = f"min(CASE WHEN vertex < {NO_RECORD_SQL} THEN kind END)"
    columns = ["id", "min(vertex) AS vertex", "min(mark) AS mark"]
    columns += [f"coalesce({of_record}, min(kind)) AS kind", f"coalesce({of_record}, max(kind)) AS last_kind"]
    query = with_steps({"mentions": union_all(mentions)}, select(columns, "mentions", group_by="id"))
    return tables.engine.table("vertices", query)


def _of_records(ids: Ids, rules: Rules) -> str:
    cases = []
    for prefix, mark in prefix_marks(rules).items():
        kinds = (n for n, entity in enumerate(ids.entities) if prefix in rules.identity.unique(entity))
        cases.append(f"\n    WHEN starts_with(id, {literal(f'{prefix}:')}) AND {one_of('kind', kinds)} THEN {mark}")
    chosen = f"CASE{''.join(cases)}\n  END" if cases else "NULL"
    mark_of_id = f"CAST({chosen} AS BIGINT) AS mark"
    if ids.has_mixed_entities:
        return select(["id", "_claim AS vertex", "kind", mark_of_id], ids.claims)
    return select(["id", "vertex", "kind", mark_of_id], ids.table)


def _of_links(tables: ClaimTables, links: Claims, ids: Ids, rules: Rules) -> list[str]:
    entity, all_marks = entity_of(links), prefix_marks(rules)
    marks = {prefix: all_marks[prefix] for prefix in rules.identity.unique_in_links(entity)}
    kind = f"CASE WHEN kind <> 'different' THEN {ids.entities.index(entity)} END"
    return [
        select([end, f"{NO_RECORD_SQL} + _claim * 2 + {side}", kind, by_prefix(end, marks)], tables.view(links))
        for side, end in enumerate("ab")
    ]
