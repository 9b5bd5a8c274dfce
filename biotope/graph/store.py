"""A stored graph's tables, as views in an engine."""

from __future__ import annotations

import filecmp
from pathlib import Path

from biotope.core.errors import BiotopeError
from biotope.engine.duckdb import DuckDB
from biotope.model.catalog import ALIASES, CONFLICTS, DUPLICATES, MATCHES, Catalog, columns_of, table_of
from biotope.model.claim_tables import numbered_claims, with_shared_claims
from biotope.model.claims import Claims
from biotope.model.identity import DROPPED, REFUSED
from biotope.model.schema import EdgeType, NodeType
from biotope.sql.relation import Relation


class Store:
    """Each table has a column `_n`, which grows with the position. The views outlive any scope of the engine.

    Two graphs in one engine need different values of `prefix`, with which the names of their views begin.
    """

    def __init__(self, engine: DuckDB, folder: Path, catalog: Catalog, prefix: str = "") -> None:
        self.engine, self.folder, self.catalog, self._prefix = engine, folder, catalog, prefix
        self._views: dict[str, Relation] = {}
        self._labels: dict[str, NodeType | EdgeType] = {table_of("nodes", node.label): node for node in catalog.nodes}
        self._labels |= {table_of("edges", edge.label): edge for edge in catalog.edges}
        self._shared = {claims.table: claims.shared for claims in catalog.claims if claims.shared}

    def nodes(self, node: NodeType) -> Relation:
        return self._view(table_of("nodes", node.label))

    def edges(self, edge: EdgeType, by: str = "source") -> Relation:
        return self._to_look_up(table_of("edges", edge.label), by)

    def orphans(self, edge: EdgeType) -> Relation:
        return self._view(table_of("orphans", edge.label))

    def claims(self, claims: Claims) -> Relation:
        """A slot's claims, with their number as `_claim`."""
        stored, key = self._view(claims.table), f"claims of slot {claims.slot}"
        if key not in self._views:
            numbered = numbered_claims(claims, stored)
            with self.engine.lasting():
                self._views[key] = self.engine.view(f"{self._prefix}_numbered_claims_{claims.slot}", numbered)
        return self._views[key]

    def claims_table(self, claims: Claims) -> Relation:
        """The whole table that holds a slot's claims, with those of the other labels of its family."""
        return self._view(claims.table)

    def misses(self, claims: Claims) -> Relation:
        """What the lookups of a slot that has `misses` did not answer."""
        return self._view(str(claims.misses))

    def aliases(self, by: str = "id") -> Relation:
        return self._to_look_up(ALIASES, by)

    def matches(self) -> Relation:
        return self._view(MATCHES)

    def conflicts(self) -> Relation:
        return self._view(CONFLICTS)

    def duplicates(self) -> Relation:
        return self._view(DUPLICATES)

    def refused(self) -> Relation | None:
        """The refused links and key matches, if there are any."""
        return self._view(REFUSED) if self.catalog.identity.refused else None

    def dropped(self) -> Relation | None:
        """The ids of the nodes that curation drops, if it drops any."""
        return self._view(DROPPED) if self.catalog.identity.drops_nodes else None

    def verify(self) -> None:
        """Refuse a graph of which a table is missing, cut short, or not the one that its catalog counts."""
        for table in (ALIASES, *(claims.table for claims in self.catalog.claims)):
            self._view(table)
        for table, kind in self._labels.items():
            if self.engine.row("verify", f"SELECT count(*) FROM {self._view(table)}")[0] != kind.count:
                message = f"{self.folder / table} is damaged: it is not the table that the build wrote."
                raise BiotopeError(message, code="damaged_graph", table=table)

    def _to_look_up(self, table: str, by: str) -> Relation:
        """A table whose rows will be sought by one column. A store with an index has a copy in that order."""
        return self._view(table)

    def _view(self, table: str) -> Relation:
        return self.as_stored(table)

    def as_stored(self, table: str) -> Relation:
        """Any table, by its name in the catalog. That of a slot includes the slot's claims in a shared table."""
        if table not in self._views:
            path, kind = stored_path(self.folder, table), self._labels.get(table)
            name = f"{self._prefix}_stored_" + table.removesuffix(".parquet").replace("/", "_")
            with self.engine.lasting():
                rows = self.engine.stored(name, path, columns_of(kind) if kind else ["*"])
                if shared := self._shared.get(table):
                    both = with_shared_claims(rows, self.as_stored(shared.table), shared.end)
                    rows = self.engine.view(f"{name}_with_shared", both)
            self._views[table] = rows
        return self._views[table]


def stored_path(folder: Path, table: str) -> Path:
    """A table's file, or its folder of parts. One that is gone, or that a link leads out of the graph, is refused."""
    path = folder / table
    if not path.exists() or not all(each.resolve().is_relative_to(folder.resolve()) for each in parts_of(path)):
        raise BiotopeError(
            f"{path} is missing from the stored graph. Run `biotope build --force`.", code="damaged_graph", table=table
        )
    return path


def parts_of(path: Path) -> list[Path]:
    """The Parquet files of a table, in order."""
    return sorted(path.glob("*.parquet")) if path.is_dir() else [path]


def have_same_bytes(one: Path, other: Path) -> bool:
    """Whether two tables are copies of each other. Tables that are not may still hold the same rows."""
    parts = parts_of(one), parts_of(other)
    return len(parts[0]) == len(parts[1]) and all(
        a.is_file() and b.is_file() and (a.samefile(b) or filecmp.cmp(a, b, shallow=False))
        for a, b in zip(*parts, strict=True)
    )
