"""The stored graph as Python objects: Arrow tables, a NetworkX graph, and BioCypher's tuples."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from biotope.core.errors import BiotopeError, UsageError, nearest
from biotope.engine.base import Settings
from biotope.engine.duckdb import DuckDB
from biotope.graph.edge_ids import edge_id
from biotope.graph.store import Store, parts_of, stored_path
from biotope.model.catalog import Catalog, table_of
from biotope.model.schema import EdgeType, NodeType
from biotope.sql.quoting import distinct_names
from biotope.sql.relation import Relation

if TYPE_CHECKING:
    import networkx as nx
    import pyarrow as pa

ElementType = NodeType | EdgeType
Properties = dict[str, Any]
_Element = TypeVar("_Element", NodeType, EdgeType)


def node_table(store: Store, label: str) -> pa.Table:
    """The nodes of one label: `id`, then the properties."""
    return _arrow(store, store.nodes(_named(store.catalog.nodes, label, "node")))


def edge_table(store: Store, label: str) -> pa.Table:
    """The edges of one label: `source`, `target`, then the properties."""
    return _arrow(store, store.edges(_named(store.catalog.edges, label, "edge")))


def to_networkx(folder: Path, catalog: Catalog) -> nx.MultiDiGraph:
    """Each node and edge has the attribute `label`, and its properties that are not null."""
    import networkx as nx

    graph = nx.MultiDiGraph(name=catalog.name)
    for node in catalog.nodes:
        elements = _elements(folder, node, _names(node, "label"))
        graph.add_nodes_from((row["id"], {"label": node.label, **values}) for row, values in elements)
    for edge in catalog.edges:
        elements = _elements(folder, edge, _names(edge, "label"))
        graph.add_edges_from(
            (row["source"], row["target"], {"label": edge.label, **values}) for row, values in elements
        )
    return graph


def biocypher_nodes(folder: Path, catalog: Catalog) -> Iterator[tuple[str, str, Properties]]:
    """Stream (id, label, properties)."""
    for node in catalog.nodes:
        for row, values in _elements(folder, node, biocypher_names(node)):
            yield row["id"], node.label, values


def biocypher_edges(folder: Path, catalog: Catalog) -> Iterator[tuple[str, str, str, str, Properties]]:
    """Stream (id, source, target, label, properties). Without an id, BioCypher would drop parallel edges."""
    with DuckDB(Path(tempfile.gettempdir()), Settings(threads=1)) as engine:
        for edge in (edge for edge in catalog.edges if edge.count):
            for batch in _batches(_path(folder, edge)):
                ids = engine.connection.from_arrow(batch).project(edge_id(catalog, edge)).fetchall()
                for (own_id,), (row, values) in zip(ids, _with_values(batch, edge, biocypher_names(edge)), strict=True):
                    yield own_id, row["source"], row["target"], edge.label, values


def biocypher_names(kind: ElementType) -> list[str]:
    """The names of a type's properties, changed where BioCypher would overwrite or remove them."""
    return _names(kind, "id", "preferred_id") if isinstance(kind, NodeType) else _names(kind, "id", "_ID")


def position(store: Store, kind: ElementType) -> str:
    """SQL for a row's place in its table: 0, 1, 2... `_n` has gaps between the parts of a folder."""
    return "(row_number() OVER () - 1)" if _path(store.folder, kind).is_dir() else "_n"


def edges_with_ids(store: Store, edge: EdgeType) -> str:
    """SQL that can follow FROM: the edges, where `_n` is the id that `biocypher_edges` gives."""
    return f"(SELECT * REPLACE ({edge_id(store.catalog, edge)} AS _n) FROM {store.edges(edge)})"


def parquet_rows(path: Path) -> Iterator[dict[str, Any]]:
    """Stream a Parquet file, or a folder of parts, without holding an engine's connection."""
    for batch in _batches(path):
        yield from batch.to_pylist()


def _batches(path: Path) -> Iterator[pa.RecordBatch]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    for part in parts_of(path):
        with part.open("rb") as stream:
            try:
                yield from pq.ParquetFile(stream).iter_batches(10_000)
            except (pa.ArrowInvalid, OSError) as error:
                message = f"{part} is damaged or cut short. Run `biotope build --force`."
                raise BiotopeError(message, code="damaged_file", file=str(part)) from error


def _named(kinds: Sequence[_Element], label: str, noun: str) -> _Element:
    by_label = {kind.label: kind for kind in kinds}
    if label not in by_label:
        raise UsageError(
            f"the graph has no {noun} label '{label}'. {nearest(label, by_label)}",
            code="unknown_label",
            label=label,
            known=list(by_label),
        )
    return by_label[label]


def _arrow(store: Store, table: Relation) -> pa.Table:
    with store.engine.explaining(table.name):
        return store.engine.connection.sql(f"SELECT * EXCLUDE (_n) FROM {table}").to_arrow_table()


def _names(kind: ElementType, *reserved: str) -> list[str]:
    return distinct_names((each.name for each in kind.properties), reserved)


def _path(folder: Path, kind: ElementType) -> Path:
    return stored_path(folder, table_of("nodes" if isinstance(kind, NodeType) else "edges", kind.label))


def _elements(folder: Path, kind: ElementType, names: Sequence[str]) -> Iterator[tuple[dict[str, Any], Properties]]:
    """Each stored row, and its properties that are not null under `names`."""
    for batch in _batches(_path(folder, kind)) if kind.count else ():
        yield from _with_values(batch, kind, names)


def _with_values(
    batch: pa.RecordBatch, kind: ElementType, names: Sequence[str]
) -> Iterator[tuple[dict[str, Any], Properties]]:
    columns = {name: each.column for name, each in zip(names, kind.properties, strict=True)}
    for row in batch.to_pylist():
        yield row, {name: row[column] for name, column in columns.items() if row[column] is not None}
