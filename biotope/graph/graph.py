"""The public face of a built graph."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from biotope.core.errors import BiotopeError, UsageError
from biotope.core.project import Project
from biotope.model.catalog import CATALOG, Catalog

if TYPE_CHECKING:
    import networkx
    import pyarrow

    from biotope.graph.query import Query
    from biotope.graph.store import Store

BUILD, GRAPH, PREVIOUS = "build", "graph", "previous"
MAX_LIMIT = 10_000


class Graph:
    """The graph that the last build stored. `path` is the project, a folder in it, or a build folder."""

    def __init__(self, path: str | os.PathLike[str] = ".") -> None:
        given = Path(path).resolve()
        self.build_dir = given if (given / GRAPH / CATALOG).is_file() else Project.find(given).root / BUILD
        if not (self.build_dir / GRAPH / CATALOG).is_file():
            raise BiotopeError(f"there is no graph in {self.build_dir}. Run `biotope build` first.")
        self._catalog = Catalog.read(self.build_dir / GRAPH)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Free the engine. It starts again if the graph is used afterwards."""
        if store := self.__dict__.pop("_store", None):
            store.engine.close()

    @cached_property
    def _store(self) -> Store:
        from biotope.engine.duckdb import DuckDB
        from biotope.graph.store import Store

        return Store(DuckDB(Path(tempfile.gettempdir())), self.build_dir / GRAPH, self._catalog)

    @property
    def metrics(self) -> dict[str, Any]:
        """The content of `build_metrics.json`."""
        return self._catalog.metrics

    def summary(self, *, full: bool = False) -> dict[str, Any]:
        """What `biotope view --json` prints. `full` adds the statistics that are slow on a large graph."""
        from biotope.graph.stats.summary import summary

        return summary(self._store, self.build_dir / PREVIOUS, full=full)

    def explain(
        self, id: str, label: str | None = None, target: str | None = None, *, limit: int = 10
    ) -> dict[str, Any]:
        """Where a node came from, or with `label` and `target`, the edges from it. Any of a node's ids will do.

        The result is what `biotope explain --json` prints. `limit` cuts each list in it.
        """
        from biotope.graph.explain import explain_edge, explain_node

        if not 0 < limit <= MAX_LIMIT:
            raise UsageError(f"the limit must be from 1 to {MAX_LIMIT:,}.")
        if label is None and target is None:
            return explain_node(self._store, id, limit)
        if label is None or target is None:
            raise UsageError("name a node by its id, or an edge by its source, label and target.")
        return explain_edge(self._store, id, label, target, limit)

    def query(self, sql: str) -> pyarrow.Table:
        """The result of one statement that only reads, over a view for each label, and `nodes` and `edges`."""
        with self._query(sql) as query:
            return query.arrow()

    def _query(self, sql: str) -> Query:
        from biotope.graph.query import Query

        return Query(self.build_dir / GRAPH, self._catalog, sql)

    def nodes(self, label: str) -> pyarrow.Table:
        """One label's nodes: `id`, then the properties."""
        from biotope.graph.tables import node_table

        return node_table(self._store, label)

    def edges(self, label: str) -> pyarrow.Table:
        """One label's edges: `source`, `target`, then the properties."""
        from biotope.graph.tables import edge_table

        return edge_table(self._store, label)

    def to_networkx(self) -> networkx.MultiDiGraph:
        from biotope.graph.tables import to_networkx

        return to_networkx(self._store)

    def get_nodes(self) -> Iterator[tuple[str, str, dict[str, Any]]]:
        """The nodes as a BioCypher adapter gives them."""
        from biotope.graph.tables import biocypher_nodes

        return biocypher_nodes(self._store)

    def get_edges(self) -> Iterator[tuple[str | None, str, str, str, dict[str, Any]]]:
        """The edges as a BioCypher adapter gives them."""
        from biotope.graph.tables import biocypher_edges

        return biocypher_edges(self._store)
