"""Read what a stored graph says of links and curation: what joined a node's ids, and what was refused."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from biotope.graph.provenance import Json, origin_json, place_json, slot_of_claim
from biotope.graph.store import Store
from biotope.model.catalog import Catalog
from biotope.model.identity import REASONS, REFUSED_COLUMNS, Decision, accepted_links
from biotope.sql.query import select, subquery, with_steps
from biotope.sql.quoting import literal, one_of, union_all
from biotope.sql.relation import Relation

LINK_COLUMNS = ("kind", "a", "b", "_claim", "_file", "_row")


def link_json(catalog: Catalog, kind: str, a: str, b: str, claim: int, file: int, row: int) -> Json:
    mapping = place_json(slot_of_claim(catalog, claim).place)
    return {"kind": kind, "a": a, "b": b, **origin_json(catalog, claim, file, row), "mapping": mapping}


def refusal_json(catalog: Catalog, values: Sequence[Any]) -> Json:
    """One row of the stored refusals, in the order of `REFUSED_COLUMNS`."""
    row = dict(zip(REFUSED_COLUMNS, values, strict=True))
    link = link_json(catalog, row["kind"], row["a"], row["b"], row["claim"], row["_file"], row["_row"])
    key = None if row["key"] is None else catalog.keys[row["key"]].name
    cause = {name: row[name] for name in ("reason", "held", "rival", "rule")}
    return link | {"key": key, **cause, "why": REASONS[row["reason"]].format(**row)}


def decision_json(decision: Decision) -> Json:
    what = {"action": decision.action, "ids": list(decision.ids), "label": decision.label, "values": decision.values}
    return what | {"reason": decision.reason, **place_json(decision.place)}


def stored_links(store: Store) -> str:
    """A query of all accepted links, for a graph that has slots of links."""
    return accepted_links(map(store.claims, store.catalog.links), store.refused())


def link_counts(catalog: Catalog) -> Json:
    """What `view` shows of links and curation."""
    counts = [
        {"source": each.source, "kind": each.kind, "accepted": each.accepted, "vetoes": each.vetoes}
        | {"refused": each.refused}
        for each in catalog.identity.counts
    ]
    decisions = [decision_json(decision) | {"count": decision.count} for decision in catalog.identity.decisions]
    return {"links": counts, "curation": decisions}


def add_identity(store: Store, nodes: Sequence[Json], all_ids: Relation, limit: int) -> None:
    """Add links, refusals and curation to explained nodes. `all_ids` has each `id` and its node's index, `_element`."""
    catalog = store.catalog
    for node in nodes:
        node |= {"links": [], "link_count": 0, "refused": [], "refused_count": 0, "id_reason": None}
        decisions = [decision for decision in catalog.identity.decisions if node["id"] in decision.nodes]
        node["curation"] = list(map(decision_json, decisions))
        for decision in decisions:
            _correct(node, decision)
    if catalog.links:
        _add_links(store, nodes, all_ids, limit)
    if refused := store.refused():
        sides = union_all(
            select(["_element", "_n"], refused, joins=[f"JOIN {all_ids} ON id = {end}"], where=where)
            for end, where in (("a", ""), ("b", "key IS NULL"))
        )
        first = f"min_by(({', '.join(REFUSED_COLUMNS)}), _n, {limit})"
        steps = {"own": select(["DISTINCT _element", "_n"], subquery(sides))}
        query = select(["_element", "count(*)", first], "own", joins=[f"JOIN {refused} USING (_n)"], group_by="1")
        for element, count, rows in store.engine.rows("refused_at", with_steps(steps, query)):
            nodes[element].update({"refused": [refusal_json(catalog, row) for row in rows], "refused_count": count})
    for node in (node for node in nodes if node["id_count"] > 1):
        preference = catalog.identity.preferences.get(node["label"])
        if preference and any(node["id"].startswith(f"{prefix}:") for prefix in preference.prefixes):
            rule = {"text": f"prefixes: [{', '.join(preference.prefixes)}]", **place_json(preference.place)}
            node |= {"id_reason": "prefix", "id_rule": rule}


def _add_links(store: Store, nodes: Sequence[Json], all_ids: Relation, limit: int) -> None:
    """List the first link of each id that is shown, and then others up to the limit."""
    engine, columns = store.engine, f"({', '.join(LINK_COLUMNS)})"
    own = select(
        ["_element", *LINK_COLUMNS], f"{subquery(stored_links(store))} link", joins=[f"JOIN {all_ids} ON id = a"]
    )
    links = engine.table("explained_links", own)
    shown = [own for node in nodes for own in (node["id"], *node["same_as"])]
    ends = union_all(select([f"{end} AS id", "*"], links, where=one_of(end, shown)) for end in "ab")
    of_ids = select(
        ["id", f"arg_min({columns}, _claim)", "bool_or(kind = 'replaced_by' AND id = b)"], subquery(ends), group_by="id"
    )
    rows = engine.rows("first_links", of_ids)
    firsts, successors = {own: link for own, link, _ in rows}, {own for own, _, replaces in rows if replaces}
    query = select(["_element", "count(*)", f"min_by({columns}, _claim, {limit})"], links, group_by="_element")
    for element, count, others in engine.rows("links_at", query):
        node = nodes[element]
        listed = dict.fromkeys([*(firsts[own] for own in node["same_as"] if own in firsts), *others])
        node |= {"links": [link_json(store.catalog, *link) for link in list(listed)[:limit]], "link_count": count}
        if node["id"] in successors:
            node["id_reason"] = "successor"


def _correct(node: Json, decision: Decision) -> None:
    """Make a decision the winner of the properties that it sets. The sources' values agree with it, or lose."""
    origin = {"source": "curation", "file": decision.place.file, "row": decision.place.line, "records": 1}
    by_name = {entry["name"]: entry for entry in node["properties"]}
    for name, value in decision.values.items():
        entry = by_name.get(name)
        if entry is None:
            entry = {"name": name, "winner": None, "agreeing": [], "agreeing_count": 0, "losers": [], "loser_count": 0}
            node["properties"].append(entry)
        elif "decision" in entry:
            continue
        given = [
            *([{"value": entry["value"], **entry["winner"]}] if entry["winner"] else []),
            *entry["agreeing"],
            *entry["losers"],
        ]
        total = bool(entry["winner"]) + entry["agreeing_count"] + entry["loser_count"]
        agreeing = [each for each in given if each["value"] == value]
        losers = [each | {"reason": "curation"} for each in given if each["value"] != value]
        entry.pop("item_count", None)
        entry |= {"value": value, "winner": origin | {"line": decision.place.line}, "rule": None}
        entry |= {"decision": decision_json(decision), "agreeing": agreeing, "agreeing_count": len(agreeing)}
        entry |= {"losers": losers, "loser_count": total - len(agreeing)}


def why_no_node(store: Store, given: str) -> str:
    """Say that curation dropped an id, or that only links have it. Empty if neither is so."""
    catalog, engine = store.catalog, store.engine
    if dropped := store.dropped():
        for (number,) in engine.rows("dropped", select(["decision"], dropped, where=f"id = {literal(given)}")):
            decision = catalog.identity.decisions[number]
            return f"{decision.place} drops it: {decision.reason}"
    if refused := store.refused():
        query = select(REFUSED_COLUMNS, refused, where=f"key IS NULL AND {literal(given)} IN (a, b)", order_by="_n")
        for row in engine.rows("refused_at", f"{query}\nLIMIT 1"):
            link = refusal_json(catalog, row)
            return (
                f"It has no record, and the link between {link['a']} and {link['b']} ({link['file']} row {link['row']})"
                f" was refused: {link['why']}."
            )
    if catalog.links:
        query = select(["1"], subquery(stored_links(store)), where=f"{literal(given)} IN (a, b)")
        if engine.rows("linked", f"{query}\nLIMIT 1"):
            return "Links have it, but none of the ids that they join it to has a record."
    return ""
