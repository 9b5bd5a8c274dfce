"""The public face of a built graph."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from biotope.core.errors import BiotopeError, UsageError
from biotope.core.project import Project
from biotope.graph.reader import GraphReader
from biotope.model.catalog import CATALOG

if TYPE_CHECKING:
    import networkx
    import pyarrow

BUILD, GRAPH, PREVIOUS = "build", "graph", "previous"
MAX_LIMIT = 10_000


class Graph:
    """The graph that the last build stored. `path` is the project, a folder in it, or a build folder.

    It answers from that one build, in any number of threads. Once a later build has replaced the graph, whatever
    reads rows raises BiotopeError, and the graph must be opened again.
    """

    def __init__(self, path: str | os.PathLike[str] = ".") -> None:
        given = Path(path).resolve()
        self.build_dir = given if (given / GRAPH / CATALOG).is_file() else Project.find(given).root / BUILD
        if not (self.build_dir / GRAPH / CATALOG).is_file():
            raise BiotopeError(
                f"there is no graph in {self.build_dir}. Run `biotope build` first.",
                code="no_graph",
                build_dir=str(self.build_dir),
            )
        self._reader = GraphReader(self.build_dir / GRAPH)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Free the engine. It starts again if the graph is used afterwards."""
        self._reader.close()

    @property
    def metrics(self) -> dict[str, Any]:
        """The content of `build_metrics.json`."""
        return self._reader.catalog.metrics

    def summary(self, *, full: bool = False) -> dict[str, Any]:
        """What `biotope view --json` prints. `full` adds the statistics that are slow on a large graph."""
        from biotope.graph.stats.summary import summary

        with self._reader.store() as store:
            return summary(store, self.build_dir / PREVIOUS, full=full)

    def explain(
        self,
        id: str,
        label: str | None = None,
        target: str | None = None,
        *,
        limit: int = 10,
        path_to: str | None = None,
    ) -> dict[str, Any]:
        """Where a node came from, or with `label` and `target`, the edges from it. Any of a node's ids will do.

        With `path_to`, the shortest chain that joins the two ids, or what keeps them apart.
        The result is what `biotope explain --json` prints. `limit` cuts each list in it.
        """
        from biotope.graph.explain import explain_edge, explain_node
        from biotope.graph.id_chain import explain_chain

        if not 0 < limit <= MAX_LIMIT:
            raise UsageError(f"the limit must be from 1 to {MAX_LIMIT:,}.", code="invalid_option", limit=limit)
        if path_to is not None:
            if label is not None or target is not None:
                raise UsageError("a path leads from one id to another. Leave the edge out.", code="invalid_option")
            with self._reader.store() as store:
                return explain_chain(store, id, path_to, limit)
        if label is None and target is None:
            with self._reader.store() as store:
                return explain_node(store, id, limit)
        if label is None or target is None:
            raise UsageError(
                "name a node by its id, or an edge by its source, label and target.", code="invalid_option"
            )
        with self._reader.store() as store:
            return explain_edge(store, id, label, target, limit)

    def query(self, sql: str, parameters: Mapping[str, object] | None = None) -> pyarrow.Table:
        """The result of one statement that only reads, over a view for each label, and `nodes` and `edges`.

        `parameters` gives each `$name` in it a value: text, a number, a boolean, a date, None or a list of these.
        """
        with self._reader.query(sql, parameters) as query:
            return query.arrow()

    def nodes(self, label: str) -> pyarrow.Table:
        """One label's nodes: `id`, then the properties."""
        from biotope.graph.tables import node_table

        with self._reader.store() as store:
            return node_table(store, label)

    def edges(self, label: str) -> pyarrow.Table:
        """One label's edges: `source`, `target`, then the properties."""
        from biotope.graph.tables import edge_table

        with self._reader.store() as store:
            return edge_table(store, label)

    def to_networkx(self) -> networkx.MultiDiGraph:
        """The whole graph in memory. Each node and edge has `label`, and its properties that are not null."""
        from biotope.graph.tables import to_networkx

        with self._reader.unchanged():
            return to_networkx(self._reader.folder, self._reader.catalog)

    def get_nodes(self) -> Iterator[tuple[str, str, dict[str, Any]]]:
        """The nodes as a BioCypher adapter gives them."""
        from biotope.graph.tables import biocypher_nodes

        return self._reader.stream(biocypher_nodes)

    def get_edges(self) -> Iterator[tuple[str | None, str, str, str, dict[str, Any]]]:
        """The edges as a BioCypher adapter gives them."""
        from biotope.graph.tables import biocypher_edges

        return self._reader.stream(biocypher_edges)


def reader_of(graph: Graph) -> GraphReader:
    """The catalog, tables and queries behind a graph, for biotope's own commands. It is no part of the public API."""
    return graph._reader
