"""Cut a stored graph down to some labels, or to the surroundings of some nodes, for a target to write."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from biotope.core.errors import BiotopeError, Findings, Place, UsageError, counted, nearest
from biotope.graph.classes import all_nodes, lineage
from biotope.graph.store import Store
from biotope.model.catalog import ALIASES, Catalog, table_of
from biotope.model.prefixes import PrefixMap
from biotope.model.schema import EdgeType, NodeType
from biotope.sql.query import constant_rows, no_rows, select, subquery
from biotope.sql.quoting import literal, union_all
from biotope.sql.relation import Relation

_NO_IDS = no_rows(id="VARCHAR")


@dataclass(frozen=True)
class Seeds:
    file: str
    text: str  # an id on each line


@dataclass(frozen=True)
class Cut:
    """What to keep. With both labels and seeds, the walk from the seeds stays within the labels."""

    labels: Sequence[str] = ()
    seeds: Seeds | None = None
    hops: int = 1


class _Subgraph(Store):
    """A store whose nodes, edges and aliases are in a folder of their own. Its claims are the whole graph's."""

    def __init__(self, whole: Store, folder: Path, catalog: Catalog) -> None:
        super().__init__(whole.engine, whole.folder, catalog)
        self._cut = Store(whole.engine, folder, catalog, "cut")

    def nodes(self, node: NodeType) -> Relation:
        return self._cut.nodes(node)

    def edges(self, edge: EdgeType, by: str = "source") -> Relation:
        return self._cut.edges(edge, by)

    def aliases(self, by: str = "id") -> Relation:
        return self._cut.aliases(by)


def cut_graph(store: Store, cut: Cut, folder: Path, findings: Findings) -> Store:
    """The nodes that are kept, and the edges among them. Their tables are written to `folder`."""
    if not cut.labels and not cut.seeds:
        return store
    engine, catalog = store.engine, store.catalog
    with engine.scope():
        kept, edges = _by_label(store, cut.labels)
        if cut.seeds:
            kept = _within(store, _seeds(store, cut.seeds, kept, findings), cut.hops, kept, edges)

        def write(table: str, rows: Relation, ends: Sequence[str], where: str = "") -> int:
            joins = [f"SEMI JOIN {kept} kept_{end} ON kept_{end}.id = stored.{end}" for end in ends]
            query = select(["* EXCLUDE (_n)"], f"{rows} stored", joins=joins, where=where, order_by="_n")
            return engine.store("export_cut", query, folder / table)

        write(ALIASES, store.aliases(), ["node"])
        nodes = [replace(n, count=write(table_of("nodes", n.label), store.nodes(n), ["id"])) for n in catalog.nodes]
        edge_types = [
            replace(
                e,
                orphans=0,
                count=write(table_of("edges", e.label), store.edges(e), ["source", "target"], literal(e in edges)),
            )
            for e in catalog.edges
        ]
    return _Subgraph(store, folder, replace(catalog, nodes=tuple(nodes), edges=tuple(edge_types)))


def _by_label(store: Store, labels: Sequence[str]) -> tuple[Relation, Sequence[EdgeType]]:
    """The ids of the named nodes and of the ends of the named edges; and those edges or, if none is named, all."""
    catalog = store.catalog
    kinds = catalog.types
    known = list(dict.fromkeys(name for kind in kinds for name in lineage(kind)))
    findings = Findings()
    for label in (label for label in labels if label not in known):
        findings.error(
            f"the graph has no label '{label}'. {nearest(label, known)}", code="unknown_label", label=label, known=known
        )
    if findings.errors:
        raise UsageError(findings)
    nodes = [node for node in catalog.nodes if not labels or set(lineage(node)) & set(labels)]
    edges = [edge for edge in catalog.edges if set(lineage(edge)) & set(labels)]
    ids = [f"SELECT id FROM {store.nodes(node)}" for node in nodes]
    if ends := union_all(f"SELECT unnest([source, target]) FROM {store.edges(edge)}" for edge in edges):
        ids.append(select(["id"], subquery(all_nodes(store)), where=f"id IN {subquery(ends)}"))
    return store.engine.view("export_nodes", union_all(ids) or _NO_IDS), edges or catalog.edges


def _seeds(store: Store, named: Seeds, nodes: Relation, findings: Findings) -> Relation:
    """The nodes that a file names, each by any of its ids. Ids that name none are warned of."""
    engine, place = store.engine, Place(named.file)
    respelled = PrefixMap(store.catalog.prefixes).respelled
    given = list(dict.fromkeys(respelled(line.strip()) for line in named.text.splitlines() if line.strip()))
    listed = constant_rows(list(enumerate(given)), line="BIGINT", given="VARCHAR")
    followed = select(
        ["given, line, coalesce(node, given) AS id"],
        subquery(listed),
        joins=[f"LEFT JOIN {store.aliases()} ON id = given"],
    )
    seeds = engine.table("export_given_seeds", select(["*", f"id IN (FROM {nodes}) AS is_known"], subquery(followed)))
    count, first = engine.row(
        "export_unknown_seeds", select(["count(*)", "min_by(given, line, 3)"], seeds, where="NOT is_known")
    )
    such_as = f", such as {', '.join(f'{each!r:.60}' for each in first)}" if count else ""
    if count == len(given):
        message = f"no line is the id of a node to export{such_as}. Give one id on each line, and nothing else."
        raise BiotopeError(message, place, code="unknown_node", count=count, examples=first or [])
    if count:
        message = f"no node to export has the id of {counted(count, 'line')}{such_as}."
        findings.warn(message, place, code="unknown_node", count=count, examples=first)
    return engine.table("export_seeds", select(["DISTINCT id"], seeds, where="is_known"))


def _within(store: Store, seeds: Relation, hops: int, nodes: Relation, edges: Sequence[EdgeType]) -> Relation:
    """The `nodes` that are at most `hops` edges from a seed, in either direction."""
    engine, rings = store.engine, [seeds]
    for hop in range(1, hops + 1):
        neighbours = union_all(
            select([f"{far} AS id"], store.edges(edge), where=f"{near} IN (FROM {rings[-1]})")
            for edge in edges
            for near, far in (("source", "target"), ("target", "source"))
        )
        # Edges are followed both ways, so a neighbour that was reached before is in one of the last two rings.
        joins = [f"SEMI JOIN {nodes} USING (id)", *(f"ANTI JOIN {ring} USING (id)" for ring in rings[-2:])]
        rings.append(
            engine.table(f"export_hop_{hop}", select(["DISTINCT id"], subquery(neighbours or _NO_IDS), joins=joins))
        )
        if not engine.rows("export_has_ring", f"SELECT 1 FROM {rings[-1]} LIMIT 1"):
            break
    return engine.table("export_reached", f"FROM query_table({literal([ring.name for ring in rings])})")
