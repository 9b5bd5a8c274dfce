"""All that `view` shows, as one JSON object. Every figure is exact; one that would take too long is left out."""

from __future__ import annotations

import math
from collections import defaultdict
from pathlib import Path

from biotope.graph.classes import elements, has_same_as, slots_of
from biotope.graph.diff.compare import since_previous
from biotope.graph.links import link_counts
from biotope.graph.provenance import Json, place_json, rule_json, slot_of_claim
from biotope.graph.stats.orphans import orphan_groups, orphans_json
from biotope.graph.stats.overlaps import overlap_size, overlaps
from biotope.graph.stats.structure import structure
from biotope.graph.store import Store
from biotope.graph.tables import ElementType
from biotope.model.catalog import Catalog
from biotope.model.schema import SAME_AS, EdgeType, NodeType
from biotope.sql.quoting import one_of, quote

QUICK_ROWS = 500_000  # how many rows a statistic may join or group without `full`
_LARGEST = 5


def summary(store: Store, previous: Path, *, full: bool) -> Json:
    """Measure a graph. Without `full`, slow parts of a large one are null or incomplete, and named in `skipped`."""
    catalog, most = store.catalog, math.inf if full else QUICK_ROWS
    nodes, edges = (sum(kind.count for kind in kinds) for kinds in (catalog.nodes, catalog.edges))
    orphans, changed = orphan_groups(store), since_previous(store, previous, 2 * most)
    sizes = {
        "causes": nodes + sum(group.count for group in orphans) if orphans else 0,
        "overlaps": overlap_size(catalog) / 3,
        "structure": nodes + edges,
    }
    skipped = [name for name, size in sizes.items() if size > most]
    return {
        "name": catalog.name,
        "purpose": catalog.purpose,
        "metrics": catalog.metrics,
        "nodes": [_node(store, node) for node in catalog.nodes],
        "edges": [_edge(store, edge) for edge in catalog.edges],
        "schema": _schema(catalog),
        "deferred": [
            {"label": each.label, "ends": each.ends and list(each.ends), "mapping": place_json(each.place)}
            for each in catalog.deferred
        ],
        "dropped": [
            {"label": c.label, "kind": "link" if c.link else "relation" if c.ends else "entity", "source": c.source}
            | {"count": c.dropped, "mapping": place_json(c.place)}
            for c in catalog.slots.values()
            if c.dropped
        ],
        "orphan_policy": catalog.orphans,
        "orphans": orphans_json(store, orphans, with_causes="causes" not in skipped),
        "conflicts": _conflicts(store),
        "clusters": [clusters for node in catalog.nodes if (clusters := _clusters(store, node))],
        "duplicates": _duplicates(store),
        **link_counts(catalog),
        "overlaps": None if "overlaps" in skipped else overlaps(store),
        "structure": None if "structure" in skipped else structure(store),
        "changes": changed,
        "skipped": skipped + (["changes"] if changed and not changed["compared"] else []),
    }


def _node(store: Store, node: NodeType) -> Json:
    catalog = store.catalog
    return {
        "label": node.label,
        "count": node.count,
        "stubs": catalog.stubs.get(node.label, 0),
        "ancestors": list(node.ancestors),
        "sources": list(dict.fromkeys(c.source for c in catalog.claims if not c.ends and c.label == node.label)),
        "properties": _completeness(store, node),
    }


def _edge(store: Store, edge: EdgeType) -> Json:
    return {
        "label": edge.label,
        "count": edge.count,
        "orphans": edge.orphans,
        "ends": [list(ends) for ends in edge.ends],
        "sources": list(dict.fromkeys(claims.source for claims in slots_of(store.catalog, edge))),
        "properties": _completeness(store, edge),
    }


def _completeness(store: Store, kind: ElementType) -> list[Json]:
    if not kind.properties:
        return []
    counts = ", ".join(f"count({quote(prop.column)})" for prop in kind.properties)
    filled = store.engine.row("completeness", f"SELECT {counts} FROM {elements(store, kind)}")
    return [
        {"name": prop.name, "type": str(prop.type), "filled": count}
        for prop, count in zip(kind.properties, filled, strict=True)
    ]


def _schema(catalog: Catalog) -> list[Json]:
    """Each entity and relation: whether the project declares it, how many slots bind it, and how many were built."""
    deferred, entries = {each.label for each in catalog.deferred}, []
    for kind, declared, types in (
        ("entity", catalog.declared_entities, catalog.nodes),
        ("relation", catalog.declared_relations, catalog.edges),
    ):
        built, below = {each.label: each.count for each in types}, defaultdict[str, set[str]](set)
        for claims in catalog.claims:  # a slot has also built the labels that its column gave
            if claims.family is not None:
                below[catalog.slots[claims.family].label].add(claims.label)
        built = {label: sum(built.get(each, 0) for each in {label, *below[label]}) for label in built}
        references = {edge.label for edge in catalog.edges if edge.reference}
        for label in dict.fromkeys([*declared, *built, *(sorted(deferred) if kind == "relation" else ())]):
            bound = sum(c.label == label and bool(c.ends) == (kind == "relation") for c in catalog.claims)
            bound = bound or int(kind == "relation" and label in references)
            if built.get(label):
                status = "built"
            elif bound:
                status = "empty"
            else:
                status = "deferred" if kind == "relation" and label in deferred else "unbound"
            entries.append(
                {"label": label, "kind": kind, "declared": label in declared, "bound": bound}
                | {"built": built.get(label, 0), "status": status}
            )
    return entries


def _conflicts(store: Store) -> list[Json]:
    """For each property, on how many elements a value lost, and the first example."""
    catalog = store.catalog
    if not catalog.conflicts:
        return []
    rules = {(n.label, prop.name): prop.ranking for n in catalog.nodes for prop in n.properties + n.references}
    rules |= {(edge.label, prop.name): prop.ranking for edge in catalog.edges for prop in edge.properties}
    counts = store.engine.rows(
        "conflict_counts",
        f"SELECT label, property, count(DISTINCT winner), min(_n) FROM {store.conflicts()}"
        " GROUP BY ALL ORDER BY 3 DESC, 1, 2",
    )
    firsts = [row[-1] for row in counts]
    examples = store.engine.rows(
        "conflict_examples",
        f"SELECT _n, concat_ws(' -> ', id, target), winning_value, winner, value, claim FROM {store.conflicts()}"
        f" WHERE {one_of('_n', firsts)}",
    )
    shown = {
        n: {"id": element, "winner": {"value": won, "source": slot_of_claim(catalog, winner).source}}
        | {"loser": {"value": lost, "source": slot_of_claim(catalog, loser).source}}
        for n, element, won, winner, lost, loser in examples
    }
    return [
        {"label": label, "property": name, "count": count, "rule": rule_json(rules[label, name]), "example": shown[n]}
        for label, name, count, n in counts
    ]


def _clusters(store: Store, node: NodeType) -> Json | None:
    """How many nodes hold one id, two ids and so on, and the largest nodes. None if no ids were merged."""
    if not has_same_as(store.catalog, node):
        return None
    rows = store.engine.rows(
        "cluster_sizes",
        f"SELECT coalesce(len({SAME_AS}), 0) + 1 AS ids, count(*), min_by(id, _n, {_LARGEST})"
        f" FROM {store.nodes(node)} GROUP BY 1 ORDER BY 1",
    )
    largest = [{"id": each, "ids": ids} for ids, _, firsts in reversed(rows) if ids > 1 for each in firsts]
    sizes = [{"ids": ids, "nodes": count} for ids, count, _ in rows]
    return {"label": node.label, "sizes": sizes, "largest": largest[:_LARGEST]} if largest else None


def _duplicates(store: Store) -> list[Json]:
    """The sources of which several ids ended up in one node."""
    rows = store.engine.rows(
        "duplicate_counts",
        "SELECT source, count(*), sum(ids), max(ids), arg_max(node, (ids, -first)) FROM ("
        f"SELECT source, node, count(*) AS ids, min(_n) AS first FROM {store.duplicates()} GROUP BY ALL"
        ") GROUP BY source ORDER BY source",
    )
    return [dict(zip(("source", "nodes", "ids", "most_ids", "largest"), row, strict=True)) for row in rows]
