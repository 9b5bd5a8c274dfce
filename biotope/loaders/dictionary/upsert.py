"""Upsert: a row replaces the stored row that has its key, and any other is added."""

from __future__ import annotations

from collections.abc import Sequence

from biotope.loaders.dictionary.database import LoadedDatabase, qualified
from biotope.loaders.dictionary.ledger import Ledger
from biotope.loaders.dictionary.model import INGESTED_AT, EntityField
from biotope.loaders.dictionary.plan import EntityPlan
from biotope.sql.expressions import any_of, count_where
from biotope.sql.query import select, subquery
from biotope.sql.quoting import quote, union_all


class Upsert:
    """Compares the rows of `InsertQueries` with an entity's tables, and then writes those that are new or changed.

    A changed row is deleted and added at the end. DuckDB does the same for an UPDATE of a list, which would put the
    tables of a split entity out of step.
    """

    def __init__(self, database: LoadedDatabase, target: EntityPlan, key: EntityField, queries: Sequence[str]) -> None:
        self._database, self._db, self._target = database, database.db, target
        self._name, self._key = target.entity.name, quote(key.name)
        self._delivered = {
            table: self._db.table(f"{table}_delivered", query)
            for table, query in zip(target.tables, queries, strict=True)
        }
        compared = union_all(self._compared(table) for table in target.tables)
        columns = ["_row", "any_value(_key) AS _key", "bool_or(is_changed) AS is_changed"]
        self._matched = self._db.table(f"{self._name}_matched", select(columns, subquery(compared), group_by="_row"))

    def _compared(self, table: str) -> str:
        """A query for the delivered rows whose key is stored, and whether they differ in this table's columns."""
        columns = [quote(column) for column in self._target.tables[table] if column != INGESTED_AT]
        differs = any_of(f"stored.{column} IS DISTINCT FROM delivered.{column}" for column in columns)
        return select(
            ["_row", f"delivered.{self._key} AS _key", f"{differs} AS is_changed"],
            f"{qualified(table)} AS stored",
            joins=[f"JOIN {self._delivered[table]} AS delivered USING ({self._key})"],
        )

    def counts(self, rows_before: int, rows: int) -> tuple[int, int]:
        """How many of one file's rows are changed, and how many are equal."""
        counts = [count_where("is_changed"), count_where("NOT is_changed")]
        own = f"_row BETWEEN {rows_before + 1} AND {rows_before + rows}"
        changed, equal = self._db.row(f"{self._name}_counts", select(counts, self._matched, where=own))
        return changed, equal

    def write(self, ledger: Ledger, last_number: int) -> None:
        is_replaced = f"{self._key} IN (SELECT _key FROM {self._matched} WHERE is_changed)"
        is_equal = f"_row IN (SELECT _row FROM {self._matched} WHERE NOT is_changed)"
        positions = select([self._key, "row_number() OVER () AS _row"], qualified(next(iter(self._delivered))))
        ledger.add_gaps(
            self._name,
            select(["_row"], subquery(positions), where=is_replaced),
            select([f"_row + {last_number}"], self._matched, where="NOT is_changed"),
        )
        for table in self._delivered:
            self._db.run(f"replace_{self._name}", f"DELETE FROM {qualified(table)} WHERE {is_replaced}")
        queries = [select(["*"], rows, where=f"NOT {is_equal}", order_by="_row") for rows in self._delivered.values()]
        self._database.add_rows(self._name, self._target.tables, queries)
