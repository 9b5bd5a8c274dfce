"""Say why two ids are one node, by the shortest chain between them, or what keeps them apart."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable
from functools import partial
from typing import Any

from biotope.core.errors import BiotopeError
from biotope.graph.explain import kept_id, refuse_unknown_id, respelled
from biotope.graph.key_values import key_values
from biotope.graph.links import LINK_COLUMNS, decision_json, link_json, refusal_json, stored_links
from biotope.graph.provenance import Json
from biotope.graph.store import Store
from biotope.model.identity import REFUSED_COLUMNS
from biotope.sql.query import select, subquery, with_steps
from biotope.sql.quoting import literal, union_all

MOST_IDS = 1_000_000

_Join = tuple[list[str], Callable[[str], Json]]  # some ids, and the step that leads to one of them from another


def explain_chain(store: Store, start: str, end: str, limit: int) -> Json:
    """The steps that join two ids of one node or, for ids of two nodes, the vetoes and refusals between them."""
    start, end = respelled(store, start), respelled(store, end)
    nodes = kept_id(store, start), kept_id(store, end)
    chain: Json = {"from": start, "to": end, "same_node": nodes[0] == nodes[1], "nodes": list(nodes)}
    chain |= {"steps": [], "refused": [], "curation": []}
    if chain["same_node"]:
        refuse_unknown_id(store, start)
        return chain | {"steps": _shortest(_joins(store, nodes[0]), start, end)}
    vetoes = [each for each in store.catalog.identity.decisions if each.action == "different"]
    chain["curation"] = [decision_json(each) for each in vetoes if {*nodes} <= {*each.nodes}]
    chain["refused"] = _refused_between(store, nodes, limit)
    if not chain["refused"] and not chain["curation"]:
        refuse_unknown_id(store, start)
        refuse_unknown_id(store, end)
    return chain


def _ids_of(store: Store, node: str) -> str:
    return union_all(
        [f"SELECT {literal(node)} AS id", select(["id"], store.aliases(), where=f"node = {literal(node)}")]
    )


def _joins(store: Store, node: str) -> list[_Join]:
    """The decisions, key values and links that joined a node's ids, the most trusted kind first."""
    engine, catalog = store.engine, store.catalog
    ids = engine.table("chain_ids", _ids_of(store, node))
    if (size := engine.row("chain_size", f"SELECT count(*) FROM {ids}")[0]) > MOST_IDS:
        message = f"the node {node} has {size:,} ids, and a chain is sought among at most {MOST_IDS:,}."
        raise BiotopeError(message, code="node_too_large", node=node, count=size, limit=MOST_IDS)

    def constant(step: Json, _: str) -> Json:
        return step

    def match(key: int, records: dict[str, Any], own: str) -> Json:
        _, claim, file, row, value = records[own]
        origin = link_json(catalog, "key", own, value, claim, file, row)
        return origin | {"key": catalog.keys[key].name, "value": value}

    joins: list[_Join] = [
        (list(each.ids), partial(constant, {"kind": "curation", "decision": decision_json(each)}))
        for each in catalog.identity.decisions
        if each.action == "same" and node in each.nodes
    ]
    if catalog.keys:
        steps = {"own": select(["*"], subquery(union_all(key_values(store))), where=f"id IN (FROM {ids})")}
        records = "list((id, _claim, _file, _row, array_to_string(fields, ', ')) ORDER BY _claim DESC)"
        on = f"JOIN {store.matches()} matched ON claim = _claim AND matched.key = own.key"
        query = select(["own.key", records], "own", joins=[on], group_by="own.key, hub", order_by="own.key, hub")
        for key, matched in engine.rows("chain_matches", with_steps(steps, query)):
            by_id = {record[0]: record for record in matched}
            joins.append((sorted(by_id), partial(match, key, by_id)))
    if catalog.links:
        query = select(LINK_COLUMNS, subquery(stored_links(store)), where=f"a IN (FROM {ids})", order_by="_claim")
        joins += [
            ([*row[1:3]], partial(constant, link_json(catalog, *row))) for row in engine.rows("chain_links", query)
        ]
    return joins


def _shortest(joins: list[_Join], start: str, end: str) -> list[Json]:
    """A breadth-first search, which looks at each join once, however many ids it has."""
    joins_at = defaultdict(list)
    for number, (ids, _) in enumerate(joins):
        for own in ids:
            joins_at[own].append(number)
    unseen, queue, reached_by = dict(enumerate(joins)), deque([start]), dict[str, tuple[str, int]]()
    while queue and end not in reached_by:
        own = queue.popleft()
        for number in (number for number in joins_at[own] if number in unseen):
            for other in unseen.pop(number)[0]:
                if other != start and other not in reached_by:
                    reached_by[other] = own, number
                    queue.append(other)
    steps = []
    while end in reached_by:
        before, number = reached_by[end]
        steps.append({"from": before, "to": end, **joins[number][1](end)})
        end = before
    return steps[::-1]


def _refused_between(store: Store, nodes: tuple[str, str], limit: int) -> list[Json]:
    """The refusals that join the two nodes, or that name an id of each as the two that may not meet.

    Failing these, those by which each of the two reaches one and the same third node, or key value.
    """
    if not (refused := store.refused()):
        return []
    columns = ("a", "b", "held", "rival")
    node_of = {column: f"coalesce(of_{column}.node, refused.{column})" for column in columns}
    node_of["b"] = f"CASE WHEN key IS NULL THEN {node_of['b']} ELSE concat(key, ':', b) END"
    joins = [f"LEFT JOIN {store.aliases()} of_{column} ON of_{column}.id = refused.{column}" for column in columns]
    followed = select(
        ["refused.*", *(f"{node} AS {c}_node" for c, node in node_of.items())], f"{refused} refused", joins=joins
    )
    one, other = map(literal, nodes)
    both, far = f"({one}, {other})", f"CASE WHEN a_node IN ({one}, {other}) THEN b_node ELSE a_node END"

    def pair(x: str, y: str) -> str:
        return f"({x}_node IN {both} AND {y}_node IN {both} AND {x}_node <> {y}_node)"

    def reaching(node: str) -> str:
        return f"{far} IN (SELECT {far} FROM followed WHERE {node} IN (a_node, b_node))"

    through_third = f"(a_node IN {both} OR b_node IN {both}) AND {reaching(one)} AND {reaching(other)}"
    to_rival = f"(a_node IN {both} OR b_node IN {both}) AND (held_node IN {both} OR rival_node IN {both})"
    names_both = " AND ".join(f"{node} IN (a_node, b_node, held_node, rival_node)" for node in (one, other))
    for where in (pair("a", "b"), pair("held", "rival"), through_third, f"{to_rival} AND {names_both}"):
        query = select(REFUSED_COLUMNS, "followed", where=where, order_by="_n") + f"\nLIMIT {limit}"
        if rows := store.engine.rows("refused_between", with_steps({"followed": followed}, query)):
            return [refusal_json(store.catalog, row) for row in rows]
    return []
