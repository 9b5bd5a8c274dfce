"""The shape of a graph: degrees, hubs, isolated nodes, self-loops and connected components."""

from __future__ import annotations

from biotope.graph.captions import name_column
from biotope.graph.classes import all_edges
from biotope.graph.provenance import Json
from biotope.graph.store import Store
from biotope.merge.identity.components import components
from biotope.model.claims import POSITION_BITS
from biotope.sql.query import no_rows, select, subquery
from biotope.sql.quoting import literal, union_all
from biotope.sql.relation import Relation

_HUBS, _COMPONENTS = 10, 5
_HUB_COLUMNS = ("id", "label", "name", "degree")


def structure(store: Store) -> Json:
    """Measure the graph's shape. A degree counts edges in and out, so a self-loop adds two."""
    engine, nodes, edges = store.engine, subquery(_numbered_nodes(store)), subquery(all_edges(store))
    with engine.scope():
        ends = [f"LEFT JOIN {nodes} AS {end}_node ON {end}_node.id = edge.{end}" for end in ("source", "target")]
        links = engine.table(
            "links", select(["source_node.vertex AS a", "target_node.vertex AS b"], f"{edges} AS edge", joins=ends)
        )
        touched = f"(SELECT unnest([a, b]) AS vertex FROM {links})"
        counts = subquery(select(["vertex", "count(*) AS degree"], touched, group_by="vertex"))
        with_degrees = ["node.*", "coalesce(degree, 0) AS degree"]
        degrees = engine.table(
            "degrees", select(with_degrees, f"{nodes} AS node", joins=[f"LEFT JOIN {counts} USING (vertex)"])
        )
        loops = select(["label", "count(*)"], edges, where="source = target", group_by="label", order_by="label")
        hubs = select(_HUB_COLUMNS, degrees, where="degree > 0", order_by="degree DESC, vertex") + f"\nLIMIT {_HUBS}"
        by_label = _degrees(store, degrees)
        return {
            "isolated": sum(entry["isolated"] for entry in by_label),
            "self_loops": dict(engine.rows("self_loops", loops)),
            "degrees": by_label,
            "hubs": [dict(zip(_HUB_COLUMNS, row, strict=True)) for row in engine.rows("hubs", hubs)],
            "components": _components(store, links),
        }


def _numbered_nodes(store: Store) -> str:
    """A query of every node's `id`, `label` and `name`, and `vertex`: a number that follows the stored order."""
    return union_all(
        select(
            [
                "id",
                f"{literal(node.label)} AS label",
                f"{name_column(node)} AS name",
                f"(CAST({number} AS BIGINT) << {POSITION_BITS}) + _n AS vertex",
            ],
            store.nodes(node),
        )
        for number, node in enumerate(store.catalog.nodes)
    ) or no_rows(id="VARCHAR", label="VARCHAR", name="VARCHAR", vertex="BIGINT")


def _degrees(store: Store, degrees: Relation) -> list[Json]:
    """The degrees of each label's nodes. `histogram` has a bin for 0, 1, 2-3, 4-7 and so on."""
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


def _components(store: Store, links: Relation) -> Json:
    """The number of components, ignoring direction, and the largest sizes. An isolated node is a component."""
    engine, total = store.engine, sum(node.count for node in store.catalog.nodes)
    count, linked, largest = 0, 0, []
    if roots := components(engine, "component", f"SELECT a, b FROM {links}"):
        sizes = f"SELECT count(*) AS size FROM {roots} GROUP BY root"
        count, linked, largest = engine.row(
            "component_sizes", f"SELECT count(*), sum(size), max(size, {_COMPONENTS}) FROM ({sizes})"
        )
    alone = total - linked
    return {"count": count + alone, "largest": (largest + [1] * min(alone, _COMPONENTS))[:_COMPONENTS]}
