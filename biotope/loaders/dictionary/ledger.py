"""The ledger: which job loaded which file, and what became of its rows. `formats/deliveries.py` traces rows by it."""

from __future__ import annotations

import dataclasses
import datetime
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from biotope.formats.deliveries import GAPS, LEDGER, read_numbering, with_numbers
from biotope.loaders.dictionary.database import LoadedDatabase
from biotope.loaders.dictionary.model import Mode
from biotope.sql.query import select, subquery
from biotope.sql.quoting import literal

_TABLES = f"""CREATE TABLE IF NOT EXISTS {LEDGER} (
  delivery BIGINT, dataset VARCHAR, entity VARCHAR, job VARCHAR, loaded_at TIMESTAMP, mode VARCHAR, state VARCHAR,
  file VARCHAR, sha256 VARCHAR, rows BIGINT, added BIGINT, changed BIGINT, equal BIGINT, rows_before BIGINT);
CREATE TABLE IF NOT EXISTS {GAPS} (entity VARCHAR, first_number BIGINT, size BIGINT)"""


@dataclass(frozen=True)
class Delivery:
    """One file of one job. It is `replaced` once its entity has been overwritten."""

    entity: str
    job: str
    loaded_at: datetime.datetime
    mode: Mode
    state: Literal["staged", "loaded", "replaced"]
    file: str
    sha256: str
    rows: int
    added: int = 0
    changed: int = 0
    equal: int = 0
    rows_before: int | None = 0  # counts staged rows while it is staged. None if its rows cannot be traced any more


_COLUMNS = [member.name for member in dataclasses.fields(Delivery)]


class Ledger:
    """The deliveries of one dataset. `deliveries` lists them as they were when the job began, oldest first."""

    def __init__(self, database: LoadedDatabase, dataset: str) -> None:
        self._database, self._db, self._dataset = database, database.db, dataset
        self._own = f"dataset = {literal(dataset)}"
        query = select(_COLUMNS, LEDGER, where=self._own, order_by="delivery")
        rows = self._db.rows("read_ledger", query) if "deliveries" in database.own_tables else []
        self.deliveries = [Delivery(*row) for row in rows]

    def of(self, entity: str, *states: str) -> list[Delivery]:
        return [each for each in self.deliveries if each.entity.lower() == entity.lower() and each.state in states]

    def create(self) -> None:
        """Make the ledger's tables, unless the database has them. Call it in the transaction, before any change."""
        self._db.run("create_ledger", _TABLES)

    def add(self, deliveries: Iterable[Delivery]) -> None:
        for delivery in deliveries:
            number = f"(SELECT coalesce(max(delivery), 0) + 1 FROM {LEDGER})"
            values = ", ".join([number, *map(literal, (self._dataset, *dataclasses.astuple(delivery)))])
            self._db.run(
                "add_delivery", f"INSERT INTO {LEDGER} (delivery, dataset, {', '.join(_COLUMNS)}) SELECT {values}"
            )

    def drop_staged(self) -> None:
        self._db.run("drop_staged_deliveries", f"DELETE FROM {LEDGER} WHERE {self._own} AND state = 'staged'")

    def mark_replaced(self, entity: str) -> None:
        self._restart_numbering(entity, "state = 'replaced', rows_before = NULL")

    def last_number(self, entity: str) -> int:
        """The number after which an entity's next rows follow.

        If another program has added or removed rows, the numbers start anew, and the rows so far have no delivery.
        """
        tables = self._database.tables(entity)
        if tables and (numbering := read_numbering(self._db, next(iter(tables)))):
            return numbering.last
        self._restart_numbering(entity, "rows_before = NULL")
        return self._database.count(tables) if tables else 0

    def _restart_numbering(self, entity: str, change: str) -> None:
        own = f"lower(entity) = lower({literal(entity)})"
        self._db.run(
            "restart_numbering",
            f"UPDATE {LEDGER} SET {change} WHERE {own} AND state = 'loaded'; DELETE FROM {GAPS} WHERE {own}",
        )

    def add_gaps(self, entity: str, positions: str, numbers: str) -> None:
        """Note the rows that a table will not hold. One query gives positions as `_row`, and the other numbers."""
        gone = f"SELECT _number FROM {subquery(with_numbers(subquery(positions), GAPS, entity))}\nUNION ALL\n{numbers}"
        in_runs = select(["_number", "_number - row_number() OVER (ORDER BY _number) AS run"], subquery(gone))
        runs = select([literal(entity), "min(_number)", "count(*)"], subquery(in_runs), group_by="run")
        self._db.run(f"gaps_of_{entity}", f"INSERT INTO {GAPS}\n{runs}")
