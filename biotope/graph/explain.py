"""Say where a node or an edge came from."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence

from biotope.core.errors import BiotopeError, counted, nearest
from biotope.graph.classes import all_nodes, entities_of, has_same_as, reference_for, slots_of
from biotope.graph.provenance import Json, Provenance, as_json, claimed_values, hold, parsed, rule_json
from biotope.graph.store import Store
from biotope.model.claims import ValueType
from biotope.model.schema import EdgeType, NodeType, Property
from biotope.sql.quoting import literal, one_of, quote, union_all

_NO_RECORDS: Json = {"record_count": 0, "sources": {}, "records": []}


def explain_node(store: Store, given: str, limit: int) -> Json:
    """`given` is any of the node's ids."""
    node_id = _node_id(store, given)
    node = _type_of(store, node_id)
    if not node:
        raise BiotopeError(f"no node has the id {given!r}. {_near(store, given)}")
    return explain_nodes(store, node, [node_id], limit)[0]


def explain_nodes(store: Store, node: NodeType, ids: Sequence[str], limit: int) -> list[Json]:
    """Several nodes of one label, with one pass over each table. `ids` are those that the nodes kept."""
    engine, catalog = store.engine, store.catalog
    wanted = engine.table(
        "wanted", f"SELECT unnest({literal(list(ids))}) AS node, unnest(range({len(ids)})) AS element"
    )
    members = engine.table(
        "members",
        f"SELECT element, node AS id FROM {wanted} UNION ALL SELECT element, id"
        f" FROM {store.aliases()} JOIN {wanted} USING (node) WHERE {one_of('node', ids)}",
    )
    slots = slots_of(catalog, node)
    properties = (node.properties[:-1] if has_same_as(catalog, node) else node.properties) + node.references
    selects = [
        f"SELECT {', '.join(['element, id, _claim, _file, _row', *claimed_values(claims, properties)])}"
        f" FROM {store.claims(claims)} JOIN {members} USING (id)"
        for claims in slots
    ]
    others = f"SELECT element, count(*), min(id, {limit + 1}) FROM {members} GROUP BY element"
    other_ids = {element: (count, firsts) for element, count, firsts in engine.rows("other_ids", others)}
    stored = f"SELECT w.element AS _n, n.* EXCLUDE (_n) FROM {store.nodes(node)} n JOIN {wanted} w ON w.node = n.id"
    found = _explained(store, selects, properties, stored, limit, keyed=any(c > 1 for c, _ in other_ids.values()))
    edges = edges_at(store, entities_of(catalog, node), ids, limit)
    return [
        {"id": node_id, "label": node.label, "id_rule": rule_json(node.id_ranking), "id_count": other_ids[element][0]}
        | {"same_as": [other for other in other_ids[element][1] if other != node_id][:limit]}
        | found[element]
        | {"edges": edges[node_id]}
        for element, node_id in enumerate(ids)
    ]


def _explained(
    store: Store, selects: Sequence[str], properties: Sequence[Property], stored: str, limit: int, *, keyed: bool
) -> dict[int, Json]:
    """The records and properties of each element. `stored` has the graph's columns, and the element as `_n`."""
    found: dict[int, Json] = defaultdict(lambda: {**_NO_RECORDS, "properties": []})
    if not selects:
        return found
    provenance = Provenance(store, hold(store, selects, properties), properties, limit)
    values = provenance.values()
    for element, records in provenance.records(keyed=keyed).items():
        found[element] = {**records, "properties": values[element]}
    if collected := [each for each in properties if each.collect]:
        columns = ", ".join(as_json(f"s.{quote(each.column)}[:{limit}]") for each in collected)
        counts = ", ".join(f"len(s.{quote(each.column)})" for each in collected)
        for element, lists, sizes in store.engine.rows(
            "collected", f"SELECT _n, [{columns}], [{counts}] FROM ({stored}) s"
        ):
            by_name = {each.name: pair for each, *pair in zip(collected, lists, sizes, strict=True)}
            for entry in values[element]:
                if pair := by_name.get(entry["name"]):
                    entry |= {"value": parsed(pair[0]), "item_count": pair[1]}
    return found


def edges_at(store: Store, entities: set[str], ids: Sequence[str], limit: int) -> dict[str, list[Json]]:
    """For each node, and each label and direction: how many edges it has, and the first nodes at their other end."""
    catalog = store.catalog
    sides = [
        f"SELECT {end}, {literal(edge.label)}, {literal(direction)}, count(*), min_by({other}, _n, {limit})"
        f" FROM {store.edges(edge)} WHERE {one_of(end, ids)} GROUP BY {end}"
        for edge in catalog.edges
        for side, (end, other, direction) in enumerate((("source", "target", "out"), ("target", "source", "in")))
        if any(ends[side] in entities for ends in edge.ends) or (edge.orphans and catalog.orphans == "keep")
    ]
    found = defaultdict(list)
    for node_id, label, direction, count, others in store.engine.rows("edges_at", union_all(sides)) if sides else ():
        found[node_id].append({"label": label, "direction": direction, "count": count, "nodes": others})
    return found


def explain_edge(store: Store, source: str, label: str, target: str, limit: int) -> Json:
    """Every edge of one label between two nodes, written or set aside. The ends are any of the nodes' ids."""
    by_label = {edge.label: edge for edge in store.catalog.edges}
    if label not in by_label:
        raise BiotopeError(f"the graph has no edge label '{label}'. {nearest(label, by_label)}")
    edge, ends = by_label[label], (_node_id(store, source), _node_id(store, target))
    count = _find_edges(store, edge, ends, limit)
    if not count:
        hint = "It has one the other way round." if _find_edges(store, edge, ends[::-1], 1) else ""
        hint = hint or " ".join(f"No node has the id {end!r}." for end in ends if not _type_of(store, end))
        raise BiotopeError(f"the graph has no {label} edge from {source!r} to {target!r}. {hint}".strip())
    found = _of_reference(store, edge, ends[0], limit) if edge.reference else _of_relation(store, edge, ends, limit)
    rows = store.engine.rows("edges_found", "SELECT _n, _no_source, _no_target FROM edges_found ORDER BY 1")
    edges = [
        {"missing": [end for end, lacks in zip(("source", "target"), missing, strict=True) if lacks]}
        | {"written": not any(missing) or store.catalog.orphans == "keep"}
        | found[element]
        for element, *missing in rows
    ]
    return {"source": ends[0], "label": label, "target": ends[1], "key": list(edge.key), "count": count, "edges": edges}


def _find_edges(store: Store, edge: EdgeType, ends: tuple[str, str], limit: int) -> int:
    """Count the edges between two ends, and keep the first in the table `edges_found`, numbered in `_n`."""
    between = f"source = {literal(ends[0])} AND target = {literal(ends[1])}"
    orphans = f"SELECT * EXCLUDE (_claim) FROM {store.orphans(edge)} WHERE {between}"
    whole = f"SELECT *, FALSE AS _no_source, FALSE AS _no_target FROM {store.edges(edge)} e WHERE {between}"
    if store.catalog.orphans == "keep":
        columns = [quote(found.column) for found in edge.properties if found.name in edge.key]
        same = " AND ".join(["TRUE", *(f"o.{column} IS NOT DISTINCT FROM e.{column}" for column in columns)])
        whole += f" AND NOT EXISTS (SELECT 1 FROM ({orphans}) o WHERE {same})"
    every = store.engine.table("edges_between", f"{whole} UNION ALL BY NAME {orphans}")
    first = f"SELECT * FROM {every} ORDER BY _no_source, _no_target, _n LIMIT {limit}"
    numbered = f"SELECT * REPLACE (row_number() OVER (ORDER BY _no_source, _no_target, _n) - 1 AS _n) FROM ({first})"
    store.engine.table("edges_found", numbered)
    return int(store.engine.row("edges_count", f"SELECT count(*) FROM {every}")[0])


def _of_relation(store: Store, edge: EdgeType, ends: tuple[str, str], limit: int) -> dict[int, Json]:
    sources, targets = (
        store.engine.table(
            name, f"SELECT {literal(end)} AS id UNION ALL SELECT id FROM {store.aliases()} WHERE node = {literal(end)}"
        )
        for name, end in zip(("source_ids", "target_ids"), ends, strict=True)
    )
    same = " AND ".join(
        f"c.v{number} IS NOT DISTINCT FROM {as_json(f'e.{quote(found.column)}')}"
        for number, found in enumerate(edge.properties)
        if found.name in edge.key
    )
    own = as_json("[source, target]")
    selects = [
        f"SELECT e._n AS element, c.* FROM (\n"
        f"  SELECT {', '.join([f'{own} AS id, _claim, _file, _row', *claimed_values(claims, edge.properties)])}\n"
        f"  FROM {store.claims(claims)} WHERE source IN (FROM {sources}) AND target IN (FROM {targets})\n"
        f") c JOIN edges_found e ON {same or 'TRUE'}"
        for claims in slots_of(store.catalog, edge)
    ]
    return _explained(store, selects, edge.properties, "SELECT * FROM edges_found", limit, keyed=False)


def _of_reference(store: Store, edge: EdgeType, source: str, limit: int) -> dict[int, Json]:
    """An edge that a reference made has its source's records, and that one property."""
    node = explain_node(store, source, limit)
    names = {found.name for claims in store.catalog.claims if (found := reference_for(claims, edge))}
    kept = [found for found in node["properties"] if found["name"] in names]
    return {0: {name: node[name] for name in _NO_RECORDS} | {"properties": kept}}


def _node_id(store: Store, given: str) -> str:
    rows = store.engine.rows("alias", f"SELECT node FROM {store.aliases()} WHERE id = {literal(given)} LIMIT 1")
    return str(rows[0][0]) if rows else given


def _type_of(store: Store, node_id: str) -> NodeType | None:
    rows = store.engine.rows("label", f"SELECT label FROM ({all_nodes(store)}) WHERE id = {literal(node_id)} LIMIT 1")
    return next((node for node in store.catalog.nodes if (node.label,) in rows), None)


def _near(store: Store, given: str) -> str:
    """What to say of an id that is no node: that orphans name it, which ids end as it does, or whose value it is."""
    for edge in store.catalog.edges:
        at = f"SELECT count(*) FROM {store.orphans(edge)} WHERE {literal(given)} IN (source, target)"
        if edge.orphans and (count := store.engine.row("orphans_at", at)[0]):
            return f"It is an end of {counted(count, 'orphan')} of {edge.label}; `biotope view` gives the likely cause."
    local = re.split("[:/#_]", given.strip().lower())[-1]
    rows = store.engine.rows(
        "near_ids",
        f"SELECT id FROM (SELECT id FROM ({all_nodes(store)}) UNION ALL SELECT id FROM {store.aliases()})\n"
        f"WHERE suffix(lower(id), {literal(local)}) AND regexp_extract(lower(id), '[^:/#_]*$') = {literal(local)}\n"
        f"ORDER BY jaro_similarity(lower(id), {literal(given.lower())}) DESC, id LIMIT 3",
    )
    if rows:
        return f"Did you mean {' or '.join(repr(row[0]) for row in rows)}?"
    return _by_value(store, given) or "`biotope query` finds a node by its properties."


def _by_value(store: Store, given: str) -> str:
    """People know a gene by its symbol: name a node that has the text as a value."""
    for node in store.catalog.nodes:
        for found in (each for each in node.properties if each.type == ValueType("text")):
            holders = f"SELECT min(id) FROM {store.nodes(node)} WHERE {quote(found.column)} = {literal(given)}"
            if holder := store.engine.row("near_values", holders)[0]:
                return f"It is the {found.name} of the {node.label} {holder!r}."
    return ""
