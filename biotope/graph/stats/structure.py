"""The shape of a graph: degrees, hubs, isolated nodes, self-loops and connected components."""

from __future__ import annotations

from biotope.graph.classes import all_edges
from biotope.graph.provenance import Json
from biotope.graph.store import Store
from biotope.merge.identity.components import components
from biotope.model.claims import POSITION_BITS
from biotope.model.schema import NodeType
from biotope.sql.query import no_rows
from biotope.sql.quoting import literal, quote, union_all

_HUBS, _COMPONENTS = 10, 5
_NAMES = ("symbol", "name", "label", "title")


def name_column(node: NodeType) -> str:
    """SQL for what people call a node: its first text among the properties symbol, name, label and title."""
    texts = {found.name.lower(): quote(found.column) for found in node.properties if found.type.sql == "VARCHAR"}
    return f"coalesce({''.join(f'{texts[name]}, ' for name in _NAMES if name in texts)}CAST(NULL AS VARCHAR))"


def structure(store: Store) -> Json:
    """A degree counts the ends of written edges, in and out, so a self-loop adds two. Components ignore direction."""
    engine, nodes = store.engine, store.catalog.nodes
    named = union_all(
        f"SELECT id, {literal(node.label)} AS label, {name_column(node)} AS name,"
        f" _n + {number << POSITION_BITS} AS vertex FROM {store.nodes(node)}"
        for number, node in enumerate(nodes)
    ) or no_rows(id="VARCHAR", label="VARCHAR", name="VARCHAR", vertex="BIGINT")
    links = engine.table(
        "links",
        f"SELECT s.vertex AS a, t.vertex AS b FROM ({all_edges(store)}) e"
        f" LEFT JOIN ({named}) s ON s.id = e.source LEFT JOIN ({named}) t ON t.id = e.target",
    )
    ends = f"SELECT vertex, count(*) AS degree FROM (SELECT unnest([a, b]) AS vertex FROM {links}) GROUP BY vertex"
    degrees = engine.table(
        "degrees", f"SELECT n.*, coalesce(degree, 0) AS degree FROM ({named}) n LEFT JOIN ({ends}) USING (vertex)"
    )
    loops = f"SELECT label, count(*) FROM ({all_edges(store)}) WHERE source = target GROUP BY label ORDER BY label"
    hubs = f"SELECT id, label, name, degree FROM {degrees} WHERE degree > 0 ORDER BY degree DESC, vertex LIMIT {_HUBS}"
    by_label = _degrees(store, degrees)
    found = {
        "isolated": sum(entry["isolated"] for entry in by_label),
        "self_loops": dict(engine.rows("self_loops", loops)),
        "degrees": by_label,
        "hubs": [dict(zip(("id", "label", "name", "degree"), row, strict=True)) for row in engine.rows("hubs", hubs)],
        "components": _components(store, links),
    }
    engine.drop(links, degrees)
    return found


def _degrees(store: Store, degrees: str) -> list[Json]:
    """`histogram` has a bin for 0, 1, 2-3, 4-7 and so on."""
    bin_start = "CASE WHEN degree > 0 THEN CAST(1 AS BIGINT) << (len(bin(degree)) - 1) ELSE 0 END"
    rows = store.engine.rows(
        "degree_summary",
        "SELECT label, count_if(degree = 0), min(degree), median(degree), round(avg(degree), 2), max(degree),"
        f" histogram({bin_start}) FROM {degrees} GROUP BY label ORDER BY min(vertex)",
    )
    return [
        dict(zip(("label", "isolated", "min", "median", "mean", "max"), row, strict=True))
        | {"histogram": [{"from": low, "to": max(2 * low - 1, 0), "nodes": n} for low, n in sorted(bins.items())]}
        for *row, bins in rows
    ]


def _components(store: Store, links: str) -> Json:
    """An isolated node is a component of its own."""
    engine, total = store.engine, sum(node.count for node in store.catalog.nodes)
    count, linked, largest = 0, 0, []
    if roots := components(engine, "component", f"SELECT a, b FROM {links}"):
        sizes = f"SELECT count(*) AS size FROM {roots} GROUP BY root"
        count, linked, largest = engine.row(
            "component_sizes", f"SELECT count(*), sum(size), max(size, {_COMPONENTS}) FROM ({sizes})"
        )
        engine.drop(roots)
    alone = total - linked
    return {"count": count + alone, "largest": (largest + [1] * min(alone, _COMPONENTS))[:_COMPONENTS]}
