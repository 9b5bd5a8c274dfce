"""Group a graph's orphans, and measure what would make their missing ends match.

Each missing id gets the first cause that holds: the ends are swapped; it is a node of another class; it is a known id
in another spelling; no node of the class has its prefix; it is simply absent.
"""

from __future__ import annotations

from typing import Any

from biotope.core.errors import counted
from biotope.graph.classes import all_nodes, labels_of, reference_for
from biotope.graph.provenance import Json, place_json
from biotope.graph.store import Store
from biotope.model.claim_tables import slot_of
from biotope.model.claims import Claims
from biotope.model.schema import EdgeType
from biotope.sql.quoting import literal, one_of, union_all

_EXAMPLES, _CAUSES = 3, 12
_PREFIXES = 20  # the most common prefixes of a class, which are tried in place of a missing id's own
_SPACE, _PREFIX, _VERSION = r"[\s\pZ\x{200B}\x{FEFF}]", r"^.*[:/#_=]", r"\.[0-9]+$"
_EXACT = ("swapped", "class")  # causes that hold even if the class has no node
_SPELLINGS = {
    "whitespace": "without white space",
    "case": "in another letter case",
    "padding": "with other zero padding",
    "version": "without regard to a version suffix",
    "decimal": "without the `.0` of a decimal number",
}


def orphan_groups(store: Store) -> list[Json]:
    """One entry for each relation, slot and missing end. An edge that lacks both ends is in two entries."""
    groups = []
    for edge in (edge for edge in store.catalog.edges if edge.orphans):
        sides = [
            f"SELECT {slot_of('_claim')} AS slot, {side}, count(*), min_by({end}, _n, {_EXAMPLES * 20})"
            f" FROM {store.orphans(edge)} WHERE _no_{end} GROUP BY 1"
            for side, end in enumerate(("source", "target"))
        ]
        for slot, side, count, ids in store.engine.rows("orphan_groups", f"{union_all(sides)} ORDER BY 1, 2"):
            claims = store.catalog.claims[slot]
            groups.append(
                {"relation": edge.label, "source": claims.source, "mapping": place_json(claims.place), "slot": slot}
                | {"end": ("source", "target")[side], "entity": _declared(edge, claims)[side], "edges": count}
                | {"examples": list(dict.fromkeys(ids))[:_EXAMPLES], "causes": None}
            )
    return groups


def _declared(edge: EdgeType, claims: Claims) -> tuple[str, str]:
    if claims.ends:
        return claims.ends
    reference = reference_for(claims, edge)
    return (claims.label, reference.entity) if reference and reference.entity else edge.ends[0]


def add_causes(store: Store, groups: list[Json]) -> None:
    """Fill in each group's `causes`, largest first."""
    for entity in dict.fromkeys(group["entity"] for group in groups):
        own = {number: group for number, group in enumerate(groups) if group["entity"] == entity}
        labels = labels_of(store.catalog, entity)
        _know(store, labels)
        store.engine.table("missing", _parsed(union_all(_missing(store, n, group) for n, group in own.items())))
        has_nodes = any(node.count for node in store.catalog.nodes if node.label in labels)
        for group in own.values():
            group["causes"] = []
        for number, cause, *facts in store.engine.rows("orphan_causes", _causes(store)):
            group = own[number]
            group["causes"].append(_cause(store, group, cause if has_nodes or cause in _EXACT else "no_nodes", *facts))


def _parsed(ids: str) -> str:
    """Add to a query of ids their parts. Ids that differ only in spelling share `core`; `prefix` comes before it."""
    return (
        "SELECT *, regexp_replace(lower(bare), '(^|[^0-9])0+([0-9])', '\\1\\2', 'g') AS core FROM (\n"
        f"  SELECT *, regexp_extract(tight, {literal(_PREFIX)}) AS prefix,"
        f" regexp_extract(tight, {literal(_VERSION)}) AS version,\n"
        "    substr(tight, len(prefix) + 1, len(tight) - len(prefix) - len(version)) AS bare\n"
        f"  FROM (SELECT *, regexp_replace(id, {literal(_SPACE)}, '', 'g') AS tight FROM ({ids}))\n)"
    )


def _know(store: Store, labels: list[str]) -> None:
    """Make `known`, every id of the labels' nodes, and `prefixes`, with the most common ones marked."""
    nodes = f"SELECT id FROM ({all_nodes(store)}) WHERE {one_of('label', labels)}"
    aliases = f"SELECT id FROM {store.aliases()} WHERE node IN ({nodes})"
    store.engine.table("known", _parsed(union_all([nodes, aliases])))
    store.engine.table(
        "prefixes",
        f"SELECT lower(prefix) AS folded, row_number() OVER (ORDER BY count(*) DESC, lower(prefix))"
        f" <= {_PREFIXES} AS common FROM known GROUP BY 1",
    )


def _missing(store: Store, number: int, group: Json) -> str:
    """A group's missing ids. `swapped` says that each end is a node of the class that the other end declares."""
    catalog = store.catalog
    edge = next(edge for edge in catalog.edges if edge.label == group["relation"])
    source, target = (
        f"SELECT id FROM ({all_nodes(store)}) WHERE {one_of('label', labels_of(catalog, entity))}"
        for entity in _declared(edge, catalog.claims[group["slot"]])
    )
    return (
        f"SELECT {number} AS grp, {group['end']} AS id, source IN ({target}) AND target IN ({source}) AS swapped,"
        f" count(*) AS edges, min(_n) AS first FROM {store.orphans(edge)}"
        f" WHERE _no_{group['end']} AND {slot_of('_claim')} = {group['slot']} GROUP BY ALL"
    )


def _candidates() -> str:
    """For each missing id, the known ids that it may be a spelling of: at most one for each prefix.

    Numbers coincide between namespaces: EFO_0011052 is not HP_0011052. So another prefix is only tried for one that
    the class does not use, and it counts if the two differ in punctuation alone; if one holds the other and it mends
    half of the ids with that prefix; or if it mends nine in ten of them, and they are ten or more, or the only ones.
    """
    differences = (
        "list_filter([CASE WHEN m.id <> m.tight OR k.id <> k.tight THEN 'whitespace' END,\n"
        "  CASE WHEN (m.prefix <> k.prefix AND lower(m.prefix) = k.folded) OR regexp_replace(m.bare, '0', '', 'g')"
        " <> regexp_replace(k.bare, '0', '', 'g') THEN 'case' END,\n"
        "  CASE WHEN lower(m.bare) <> lower(k.bare) THEN 'padding' END,\n"
        "  CASE WHEN m.version || k.version = '.0' THEN 'decimal' WHEN m.version <> k.version THEN 'version' END\n"
        "], lambda name: name IS NOT NULL)"
    )
    pairs = (
        f"SELECT m.grp, m.first, m.prefix AS old, k.prefix AS new, k.id AS match, {differences} AS differences,"
        " lower(m.prefix) = k.folded AS same_prefix FROM missing m JOIN one k ON k.core = m.core"
    )
    old, new = (f"regexp_replace(lower({prefix}), '[^a-z0-9]', '', 'g')" for prefix in ("old", "new"))
    return (
        "WITH one AS (\n"
        "  SELECT DISTINCT ON (lower(prefix), core) *, lower(prefix) AS folded FROM known"
        " SEMI JOIN missing USING (core) ORDER BY id\n"
        f"), pairs AS (\n  {pairs} AND k.folded = lower(m.prefix)\n  UNION ALL\n"
        f"  {pairs} WHERE k.folded IN (SELECT folded FROM prefixes WHERE common)"
        " AND lower(m.prefix) NOT IN (SELECT folded FROM prefixes)\n"
        "), supported AS (SELECT *, count(*) OVER (PARTITION BY grp, old, new) AS support FROM pairs)\n"
        "SELECT DISTINCT ON (grp, first) * FROM supported\n"
        "LEFT JOIN (\n  SELECT grp, prefix AS old, count(*) AS total,"
        " sum(count(*)) OVER (PARTITION BY grp) AS foreigners FROM missing\n"
        "  WHERE lower(prefix) NOT IN (SELECT folded FROM prefixes) GROUP BY grp, prefix\n) USING (grp, old)\n"
        f"WHERE same_prefix OR {old} = {new}\n"
        f"  OR (support * 2 >= total AND (contains({old}, {new}) OR contains({new}, {old})))\n"
        "  OR (support * 10 >= total * 9 AND (total >= 10 OR total = foreigners))\n"
        f"ORDER BY {old} <> {new}, support DESC, len(differences), new"
    )


def _causes(store: Store) -> str:
    return (
        "SELECT grp, cause, differences, old, new, count(*), sum(edges), arg_min(id, first), arg_min(match, first)\n"
        "FROM (\n  SELECT m.grp, m.id, m.edges, m.first,\n"
        "    CASE WHEN m.swapped THEN 'swapped' WHEN n.id IS NOT NULL THEN 'class' WHEN NOT c.same_prefix THEN 'prefix'"
        " WHEN c.same_prefix THEN 'spelling' WHEN m.prefix <> '' AND p.folded IS NULL THEN 'namespace'"
        " ELSE 'absent' END AS cause,\n"
        "    CASE WHEN cause IN ('prefix', 'spelling') THEN c.differences ELSE [] END AS differences,\n"
        "    CASE WHEN cause IN ('prefix', 'namespace') THEN m.prefix END AS old,\n"
        "    CASE cause WHEN 'prefix' THEN c.new WHEN 'class' THEN n.label END AS new,\n"
        "    CASE WHEN cause IN ('prefix', 'spelling') THEN c.match END AS match\n"
        f"  FROM missing m LEFT JOIN ({all_nodes(store)}) n ON n.id = m.id\n"
        f"  LEFT JOIN ({_candidates()}) c ON c.grp = m.grp AND c.first = m.first\n"
        "  LEFT JOIN prefixes p ON p.folded = lower(m.prefix)\n"
        ") GROUP BY grp, cause, differences, old, new\n"
        f"QUALIFY row_number() OVER (PARTITION BY grp ORDER BY sum(edges) DESC, min(first)) <= {_CAUSES}\n"
        "ORDER BY grp, sum(edges) DESC, min(first)"
    )


def _cause(store: Store, group: Json, cause: str, *facts: Any) -> Json:
    differences, old, new, ids, edges, example, match = facts
    entity, subject = group["entity"], counted(ids, "target" if group["end"] == "target" else "source id")
    verb = "is" if ids == 1 else "are"
    ways = [_SPELLINGS[name] for name in differences]
    if cause == "prefix":
        ways.insert(0, _prefix_change(old, new))
    maps_it = any(not c.ends and (c.source, c.label) == (group["source"], entity) for c in store.catalog.claims)
    absent = f"{subject} {verb} in no source of {entity} nodes"
    texts = {
        "swapped": f"{counted(edges, 'edge')} would match with source and target swapped",
        "class": f"{subject} {verb} of the class {new}, not {entity}",
        "no_nodes": f"{subject} cannot match, as no source gives any {entity} node",
        "namespace": f"{subject} {'has' if ids == 1 else 'have'} the prefix `{old}`, which no {entity} node has",
        "absent": absent if maps_it else f"{absent}, and {group['source']} maps none itself",
    }
    kinds = [*(["prefix"] if cause == "prefix" else []), *differences] if ways else [cause]
    text = f"{subject} would match {' and '.join(ways)}" if ways else texts[cause]
    return {"kinds": kinds, "text": text, "ids": ids, "edges": edges, "example": example, "match": match}


def _prefix_change(old: str, new: str) -> str:
    if not new:
        return f"without the prefix `{old}`"
    return f"with prefix `{new}` in place of `{old}`" if old else f"with the prefix `{new}` added"
