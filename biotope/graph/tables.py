"""The stored graph as Python objects: Arrow tables, a NetworkX graph, and BioCypher's tuples."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from biotope.core.errors import UsageError, nearest
from biotope.graph.store import Store
from biotope.model.catalog import table_of
from biotope.model.schema import EdgeType, NodeType
from biotope.sql.quoting import distinct_names, literal

if TYPE_CHECKING:
    import networkx as nx
    import pyarrow as pa

Kind = NodeType | EdgeType
Properties = dict[str, Any]
_Kind = TypeVar("_Kind", NodeType, EdgeType)


def node_table(store: Store, label: str) -> pa.Table:
    """The nodes of one label: `id`, then the properties."""
    return _arrow(store, store.nodes(_named(store.catalog.nodes, label, "node")))


def edge_table(store: Store, label: str) -> pa.Table:
    """The edges of one label: `source`, `target`, then the properties."""
    return _arrow(store, store.edges(_named(store.catalog.edges, label, "edge")))


def to_networkx(store: Store) -> nx.MultiDiGraph:
    """Each node and edge has the attribute `label`, and its properties that are not null."""
    import networkx as nx

    graph = nx.MultiDiGraph(name=store.catalog.name)
    for node in store.catalog.nodes:
        elements = _elements(store, node, _names(node, "label"))
        graph.add_nodes_from((row["id"], {"label": node.label, **found}) for row, found in elements)
    for edge in store.catalog.edges:
        elements = _elements(store, edge, _names(edge, "label"))
        graph.add_edges_from((row["source"], row["target"], {"label": edge.label, **found}) for row, found in elements)
    return graph


def biocypher_nodes(store: Store) -> Iterator[tuple[str, str, Properties]]:
    """Stream (id, label, properties)."""
    for node in store.catalog.nodes:
        for row, found in _elements(store, node, biocypher_names(node)):
            yield row["id"], node.label, found


def biocypher_edges(store: Store) -> Iterator[tuple[str, str, str, str, Properties]]:
    """Stream (id, source, target, label, properties). Without an id, BioCypher would drop parallel edges."""
    for edge in store.catalog.edges:
        for number, (row, found) in enumerate(_elements(store, edge, biocypher_names(edge))):
            yield f"{edge.label}:{number}", row["source"], row["target"], edge.label, found


def biocypher_names(kind: Kind) -> list[str]:
    """The names of a type's properties, changed where BioCypher would overwrite or remove them."""
    return _names(kind, "id", "preferred_id") if isinstance(kind, NodeType) else _names(kind, "id", "_ID")


def position(store: Store, kind: Kind) -> str:
    """SQL for a row's place in its table: 0, 1, 2... `_n` has gaps between the parts of a folder."""
    return "(row_number() OVER () - 1)" if _path(store, kind).is_dir() else "_n"


def numbered_edges(store: Store, edge: EdgeType) -> str:
    """SQL that can follow FROM: the edges, where `_n` is the id that `biocypher_edges` gives."""
    edge_id = f"{literal(edge.label + ':')} || {position(store, edge)}"
    return f"(SELECT * REPLACE ({edge_id} AS _n) FROM {store.edges(edge)})"


def parquet_rows(path: Path) -> Iterator[dict[str, Any]]:
    """Stream a Parquet file, or a folder of parts, without holding an engine's connection."""
    import pyarrow.parquet as pq

    for part in sorted(path.glob("*.parquet")) if path.is_dir() else [path]:
        with pq.ParquetFile(part) as file:
            for batch in file.iter_batches(10_000):
                yield from batch.to_pylist()


def _named(kinds: Sequence[_Kind], label: str, noun: str) -> _Kind:
    by_label = {kind.label: kind for kind in kinds}
    if label not in by_label:
        raise UsageError(f"the graph has no {noun} label '{label}'. {nearest(label, by_label)}")
    return by_label[label]


def _arrow(store: Store, table: str) -> pa.Table:
    return store.engine.connection.sql(f"SELECT * EXCLUDE (_n) FROM {table}").to_arrow_table()


def _names(kind: Kind, *reserved: str) -> list[str]:
    return distinct_names((found.name for found in kind.properties), reserved)


def _path(store: Store, kind: Kind) -> Path:
    return store.folder / table_of("nodes" if isinstance(kind, NodeType) else "edges", kind.label)


def _elements(store: Store, kind: Kind, names: Sequence[str]) -> Iterator[tuple[dict[str, Any], Properties]]:
    """Each stored row, and its properties that are not null under `names`."""
    columns = {name: found.column for name, found in zip(names, kind.properties, strict=True)}
    for row in parquet_rows(_path(store, kind)) if kind.count else ():
        yield row, {name: row[column] for name, column in columns.items() if row[column] is not None}
