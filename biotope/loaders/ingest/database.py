"""What `ingest` asks of the database that it fills. The matching itself always runs in the embedded engine."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

from biotope.core.errors import BiotopeError, Place, nearest
from biotope.loaders.ingest.casts import ColumnType
from biotope.loaders.ingest.mapfiles import find_name
from biotope.sql.relation import Relation


@dataclass(frozen=True)
class TableColumn:
    name: str
    type: ColumnType
    required: bool
    has_default: bool
    sequence: str | None = None  # the SQL name of the sequence that numbers it
    length: int | None = None  # the most characters that it holds
    as_written: bool = False  # the column holds more digits than `type`, so it is given the file's text


@dataclass(frozen=True)
class StoredTable:
    name: str
    sql: str
    fields: dict[str, TableColumn]
    parents: frozenset[str]  # the `sql` of each table that its foreign keys point at


class TargetDatabase(ABC):
    shown: str  # for messages: never holds a password
    names: dict[str, str]  # each name that a table or view answers to, and its name in SQL

    def table(self, name: str, place: Place) -> StoredTable:
        if spelled := find_name(name, self.names):
            return self.describe(spelled)
        short = [known for known in self.names if "." not in known]
        raise BiotopeError(
            f"{self.shown} has no table '{name}'. {nearest(name, short)}",
            place,
            code="unknown_table",
            table=name,
            known=short,
        )

    @abstractmethod
    def describe(self, name: str) -> StoredTable: ...

    @abstractmethod
    def transaction(self, *, keep: bool) -> AbstractContextManager[None]:
        """The block's changes stay if it ends well and `keep` is set."""

    @abstractmethod
    def reserve(self, table: StoredTable) -> None:
        """Make any other `ingest` into this table wait until the transaction ends."""

    @abstractmethod
    def fetch(self, name: str, table: StoredTable, columns: Sequence[str]) -> Relation | str:
        """What to read in the engine for these columns of the table: a typed copy, or the table's own SQL name."""

    @abstractmethod
    def insert(self, table: StoredTable, columns: Sequence[str], query: str) -> None:
        """Add the rows of a query in the engine."""

    @abstractmethod
    def merge_json(self, table: StoredTable, id_column: str, json_column: str, query: str) -> None:
        """Merge the JSON objects `patch` of a query into the rows with its `id`s."""

    @abstractmethod
    def catch_up(self, table: StoredTable, field: TableColumn) -> None:
        """Move the field's sequence past the stored values, if it has fallen behind them."""
