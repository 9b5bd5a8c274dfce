"""Say where a node or an edge came from. Each call frees the tables that it makes."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence

from biotope.core.errors import BiotopeError, counted, nearest
from biotope.graph.classes import all_nodes, entities_of, mapped_properties, reference_for, slots_of
from biotope.graph.key_values import nodes_with_key_value
from biotope.graph.links import add_identity, why_no_node
from biotope.graph.provenance import (
    Json,
    Provenance,
    as_json,
    claimed_values,
    parsed,
    place_json,
    rule_json,
    value_column,
)
from biotope.graph.store import Store
from biotope.model.claims import ValueType
from biotope.model.prefixes import PrefixMap
from biotope.model.schema import EdgeType, NodeType, Property
from biotope.sql.query import constant_rows, select, subquery, with_steps
from biotope.sql.quoting import literal, one_of, quote, union_all
from biotope.sql.relation import Relation

_MOST_NAMED = 5
_NO_RECORDS: Json = {"record_count": 0, "sources": {}, "records": []}


def explain_node(store: Store, given: str, limit: int) -> Json:
    """Explain the node that has `given` as an id, whether it kept that id or not, or else as a key's value."""
    node_id, found = kept_id(store, given), {}
    if not (node := _type_of(store, node_id)) and (matching := nodes_with_key_value(store, given, _MOST_NAMED + 1)):
        if len(matching) > 1:
            ids = [own for own, _ in matching[:_MOST_NAMED]]
            listed = ", ".join(map(repr, ids)) + (" and more" if matching[_MOST_NAMED:] else "")
            message = f"no node has the id {given!r}, and several have it as a key's value: {listed}. Name one."
            raise BiotopeError(message, code="ambiguous_key_value", value=given, nodes=ids)
        ((node_id, key),) = matching
        node, found = _type_of(store, node_id), {"found_by": {"key": key, "value": given}}
    if not node:
        raise _unknown_id(store, given)
    return explain_nodes(store, node, [node_id], limit)[0] | found


def refuse_unknown_id(store: Store, given: str) -> None:
    if not _type_of(store, kept_id(store, given)):
        raise _unknown_id(store, given)


def _unknown_id(store: Store, given: str) -> BiotopeError:
    spelled = respelled(store, given)
    hint = why_no_node(store, spelled) or _hint_for_unknown_id(store, spelled)
    return BiotopeError(f"no node has the id {given!r}. {hint}", code="unknown_node", id=given)


def explain_nodes(store: Store, node: NodeType, ids: Sequence[str], limit: int) -> list[Json]:
    """Explain several nodes of one label, with one pass over each table. `ids` are those that the nodes kept."""
    engine, catalog = store.engine, store.catalog
    properties = mapped_properties(catalog, node) + node.references
    with engine.scope():
        numbered = constant_rows(list(enumerate(ids)), element="BIGINT", node="VARCHAR")
        wanted = engine.table("explained_nodes", numbered)
        aliases = select(
            ["element", "id"],
            store.aliases(by="node"),
            joins=[f"JOIN {wanted} USING (node)"],
            where=one_of("node", ids),
        )
        all_ids = engine.table(
            "explained_ids", union_all([f"SELECT element AS _element, node AS id FROM {wanted}", aliases])
        )
        first_ids = select(["_element", "count(*)", f"min(id, {limit + 1})"], all_ids, group_by="_element")
        ids_of = {element: (count, firsts) for element, count, firsts in engine.rows("first_ids", first_ids)}
        claims = union_all(
            select(
                ["_element AS element, id, _claim, _file, _row", *claimed_values(slot, properties)],
                store.claims(slot),
                joins=[f"JOIN {all_ids} USING (id)"],
            )
            for slot in slots_of(catalog, node)
        )
        stored = select(
            ["wanted.element AS _n", "stored.* EXCLUDE (_n)"],
            f"{store.nodes(node)} stored",
            joins=[f"JOIN {wanted} wanted ON wanted.node = stored.id"],
        )
        has_merges = any(count > 1 for count, _ in ids_of.values())
        explained = _explain_elements(store, claims, properties, stored, limit, has_merges=has_merges)
        edges = _edges_at(store, entities_of(catalog, node), ids, limit)
        nodes = [
            {"id": node_id, "label": node.label, "id_rule": rule_json(node.id_ranking), "id_count": ids_of[element][0]}
            | {"same_as": [other for other in ids_of[element][1] if other != node_id][:limit]}
            | explained[element]
            | {"edges": edges[node_id]}
            for element, node_id in enumerate(ids)
        ]
        add_identity(store, nodes, all_ids, limit)
    return nodes


def _explain_elements(
    store: Store, claims: str, properties: Sequence[Property], stored: str, limit: int, *, has_merges: bool
) -> dict[int, Json]:
    """The records and properties of each element.

    `claims` is the query that `Provenance` takes, or empty for a label without slots. `stored` is a query of the
    elements' rows in the graph, with the element as `_n`.
    """
    explained: dict[int, Json] = defaultdict(lambda: {**_NO_RECORDS, "properties": []})
    if not claims:
        return explained
    provenance = Provenance(store, claims, properties, limit)
    values = provenance.values()
    for element, records in provenance.records(has_merges=has_merges).items():
        explained[element] = {**records, "properties": values[element]}
    if collected := [prop for prop in properties if prop.collect]:
        items = ", ".join(as_json(f"{quote(prop.column)}[:{limit}]") for prop in collected)
        counts = ", ".join(f"len({quote(prop.column)})" for prop in collected)
        query = select(["_n", f"[{items}]", f"[{counts}]"], subquery(stored))
        for element, lists, sizes in store.engine.rows("collected", query):
            by_name = {prop.name: pair for prop, *pair in zip(collected, lists, sizes, strict=True)}
            for entry in values[element]:
                if pair := by_name.get(entry["name"]):
                    entry |= {"value": parsed(pair[0]), "item_count": pair[1]}
    if aggregates := [prop for prop in properties if prop.aggregate]:
        query = select(["_n", *(as_json(quote(prop.column)) for prop in aggregates)], subquery(stored))
        for element, *results in store.engine.rows("aggregates", query):
            totals = {prop.name: (result, prop.aggregate) for prop, result in zip(aggregates, results, strict=True)}
            for entry in values[element]:
                if total := totals.get(entry["name"]):
                    entry |= {"value": parsed(total[0]), "merge": total[1]}
    return explained


def _edges_at(store: Store, entities: set[str], ids: Sequence[str], limit: int) -> dict[str, list[Json]]:
    """For each node, and each label and direction: how many edges it has, and the first nodes at their other end."""
    catalog = store.catalog
    sides = [
        f"SELECT {end}, {literal(edge.label)}, {literal(direction)}, count(*), min_by({other}, _n, {limit})"
        f" FROM {store.edges(edge, by=end)} WHERE {one_of(end, ids)} GROUP BY {end}"
        for edge in catalog.edges
        for side, (end, other, direction) in enumerate((("source", "target", "out"), ("target", "source", "in")))
        if any(ends[side] in entities for ends in edge.ends) or (edge.orphans and catalog.orphans == "keep")
    ]
    by_node = defaultdict(list)
    for node_id, label, direction, count, others in store.engine.rows("edges_at", union_all(sides)) if sides else ():
        by_node[node_id].append({"label": label, "direction": direction, "count": count, "nodes": others})
    return by_node


def explain_edge(store: Store, source: str, label: str, target: str, limit: int) -> Json:
    """Explain every edge of one label between two nodes, written or set aside. The ends are any of the nodes' ids."""
    engine, by_label = store.engine, {edge.label: edge for edge in store.catalog.edges}
    if label not in by_label:
        message = f"the graph has no edge label '{label}'. {nearest(label, by_label)}"
        raise BiotopeError(message, code="unknown_label", label=label, known=list(by_label))
    edge = by_label[label]
    ends = _as_stored(edge, (kept_id(store, source), kept_id(store, target)))
    with engine.scope():
        between = engine.table("edges_between", _edges_between(store, edge, ends))
        count = engine.row("edges_count", f"SELECT count(*) FROM {between}")[0]
        if not count:
            hint = _hint_for_unknown_edge(store, edge, ends)
            message = f"the graph has no {label} edge from {source!r} to {target!r}. {hint}".strip()
            raise BiotopeError(message, code="unknown_edge", source=source, label=label, target=target)
        order = "ORDER BY _no_source, _no_target, _n"
        first = f"SELECT * FROM {between} {order} LIMIT {limit}"
        shown = engine.table("shown_edges", f"SELECT * REPLACE (row_number() OVER ({order}) - 1 AS _n) FROM ({first})")
        if edge.reference:
            explained = _explain_reference(store, edge, ends[0], limit)
        else:
            explained = _explain_relation(store, edge, ends, shown, limit)
        rows = engine.rows("missing_ends", f"SELECT _n, _no_source, _no_target FROM {shown} ORDER BY _n")
    edges = [
        {"missing": [end for end, lacks in zip(("source", "target"), missing, strict=True) if lacks]}
        | {"written": not any(missing) or store.catalog.orphans == "keep"}
        | explained[element]
        for element, *missing in rows
    ]
    result = {"source": ends[0], "label": label, "target": ends[1], "key": list(edge.key), "count": count}
    if edge.rule:
        result["rule"] = {"text": edge.rule, **place_json(slots_of(store.catalog, edge)[0].place)}
    return result | {"edges": edges}


def _as_stored(edge: EdgeType, ends: tuple[str, str]) -> tuple[str, str]:
    return (min(ends), max(ends)) if edge.symmetric else ends


def _edges_between(store: Store, edge: EdgeType, ends: tuple[str, str]) -> str:
    """A query of the edges and orphans between two ends, each once, with `_no_source` and `_no_target`."""
    between = f"source = {literal(ends[0])} AND target = {literal(ends[1])}"
    orphans = f"SELECT * EXCLUDE (_claim) FROM {store.orphans(edge)} WHERE {between}"
    complete = f"SELECT *, FALSE AS _no_source, FALSE AS _no_target FROM {store.edges(edge)} e WHERE {between}"
    if store.catalog.orphans == "keep":  # then the orphans are among the edges too
        columns = [quote(prop.column) for prop in edge.properties if prop.name in edge.key]
        same = " AND ".join(["TRUE", *(f"o.{column} IS NOT DISTINCT FROM e.{column}" for column in columns)])
        complete += f" AND NOT EXISTS (SELECT 1 FROM ({orphans}) o WHERE {same})"
    return f"{complete}\nUNION ALL BY NAME\n{orphans}"


def _explain_relation(
    store: Store, edge: EdgeType, ends: tuple[str, str], shown: Relation, limit: int
) -> dict[int, Json]:
    """A claim belongs to the shown edge that has its key, if its ends are any ids of the two nodes."""
    aliases = store.aliases(by="node")
    sources, targets = (
        store.engine.table(
            name, f"SELECT {literal(end)} AS id UNION ALL SELECT id FROM {aliases} WHERE node = {literal(end)}"
        )
        for name, end in zip(("source_ids", "target_ids"), ends, strict=True)
    )
    orders = [(sources, targets), (targets, sources)] if edge.symmetric else [(sources, targets)]
    between = union_all(
        select(
            [f"{as_json('[source, target]')} AS id, _claim, _file, _row", *claimed_values(slot, edge.properties)],
            store.claims(slot),
            where=" OR ".join(f"source IN (FROM {one}) AND target IN (FROM {other})" for one, other in orders),
        )
        for slot in slots_of(store.catalog, edge)
    )
    same_key = " AND ".join(
        f"claimed.{value_column(number)} IS NOT DISTINCT FROM {as_json(f'shown.{quote(prop.column)}')}"
        for number, prop in enumerate(edge.properties)
        if prop.name in edge.key
    )
    join = f"JOIN {shown} shown ON {same_key or 'TRUE'}"
    claims = with_steps({"claimed": between}, select(["shown._n AS element", "claimed.*"], "claimed", joins=[join]))
    return _explain_elements(store, claims, edge.properties, f"SELECT * FROM {shown}", limit, has_merges=False)


def _explain_reference(store: Store, edge: EdgeType, source: str, limit: int) -> dict[int, Json]:
    """An edge that a reference made has its source's records, and that one property."""
    node = explain_node(store, source, limit)
    names = {claimed.name for claims in store.catalog.claims if (claimed := reference_for(claims, edge))}
    kept = [entry for entry in node["properties"] if entry["name"] in names]
    return {0: {name: node[name] for name in _NO_RECORDS} | {"properties": kept}}


def _hint_for_unknown_edge(store: Store, edge: EdgeType, ends: tuple[str, str]) -> str:
    def has(kind: EdgeType, between: tuple[str, str]) -> bool:
        query = f"SELECT 1 FROM ({_edges_between(store, kind, _as_stored(kind, between))}) LIMIT 1"
        return bool(store.engine.rows("has_edge", query))

    for drop in store.catalog.identity.decisions:
        if drop.label == edge.label and _as_stored(edge, (drop.nodes[0], drop.nodes[-1])) == ends:
            return f"{drop.place} drops it: {drop.reason}"
    for below in store.catalog.edges:
        if edge.label in below.ancestors and has(below, ends):
            return f"It has one whose row gave the label {below.label}."
    if has(edge, ends[::-1]):
        return "It has one the other way round."
    return " ".join(
        f"No node has the id {end!r}. {why_no_node(store, end)}".strip() for end in ends if not _type_of(store, end)
    )


def respelled(store: Store, given: str) -> str:
    """An id that someone typed, as the project's prefix map spells it."""
    return PrefixMap(store.catalog.prefixes).respelled(given)


def kept_id(store: Store, given: str) -> str:
    """The id that the node of `given` kept; `given` itself, respelled, if it merged into no other."""
    spelled = respelled(store, given)
    rows = store.engine.rows("alias", f"SELECT node FROM {store.aliases()} WHERE id = {literal(spelled)} LIMIT 1")
    return str(rows[0][0]) if rows else spelled


def _type_of(store: Store, node_id: str) -> NodeType | None:
    rows = store.engine.rows("label", f"SELECT label FROM ({all_nodes(store)}) WHERE id = {literal(node_id)} LIMIT 1")
    return next((node for node in store.catalog.nodes if (node.label,) in rows), None)


def _hint_for_unknown_id(store: Store, given: str) -> str:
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
    return _hint_by_value(store, given) or "`biotope query` finds a node by its properties."


def _hint_by_value(store: Store, given: str) -> str:
    """People know a gene by its symbol: name a node that has the text as a value."""
    for node in store.catalog.nodes:
        for prop in (each for each in node.properties if each.type == ValueType("text")):
            with_value = f"SELECT min(id) FROM {store.nodes(node)} WHERE {quote(prop.column)} = {literal(given)}"
            if node_id := store.engine.row("near_values", with_value)[0]:
                return f"It is the {prop.name} of the {node.label} {node_id!r}."
    return ""
