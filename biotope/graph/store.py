"""A stored graph's tables, as views in an engine."""

from __future__ import annotations

from pathlib import Path

from biotope.core.errors import BiotopeError
from biotope.engine.duckdb import DuckDB
from biotope.model.catalog import ALIASES, CONFLICTS, DUPLICATES, MATCHES, Catalog, table_of
from biotope.model.claims import POSITION_BITS, Claims
from biotope.model.schema import EdgeType, NodeType
from biotope.sql.quoting import quote


class Store:
    """Each method returns SQL that can follow FROM. Every table has a column `_n`, which grows with the position."""

    def __init__(self, engine: DuckDB, folder: Path, catalog: Catalog) -> None:
        self.engine, self.folder, self.catalog = engine, folder, catalog
        self._views: dict[str, str] = {}

    def nodes(self, node: NodeType) -> str:
        return self._view(table_of("nodes", node.label))

    def edges(self, edge: EdgeType) -> str:
        return self._view(table_of("edges", edge.label))

    def orphans(self, edge: EdgeType) -> str:
        return self._view(table_of("orphans", edge.label))

    def claims(self, claims: Claims) -> str:
        """A slot's claims, with their number as `_claim`."""
        return f"(SELECT *, _n + {claims.slot << POSITION_BITS} AS _claim FROM {self._view(claims.table)})"

    def aliases(self) -> str:
        return self._view(ALIASES)

    def matches(self) -> str:
        return self._view(MATCHES)

    def conflicts(self) -> str:
        return self._view(CONFLICTS)

    def duplicates(self) -> str:
        return self._view(DUPLICATES)

    def _view(self, table: str) -> str:
        if table not in self._views:
            path = self.folder / table
            if not path.exists() or not path.resolve().is_relative_to(self.folder.resolve()):
                raise BiotopeError(f"{path} is missing from the stored graph. Run `biotope build --force`.")
            name = "_stored_" + table.removesuffix(".parquet").replace("/", "_")
            self._views[table] = quote(self.engine.stored(name, path))
        return self._views[table]
