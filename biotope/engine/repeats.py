"""Find the repeats in a large table without grouping or sorting its rows.

Only the hashes of all rows are grouped. The few rows that share one are then compared in full, so the result is exact.
"""

from __future__ import annotations

from dataclasses import dataclass

from biotope.engine.base import Engine
from biotope.sql.query import select, subquery
from biotope.sql.relation import Relation

_MOST_SHARED = 0.3  # if more of the rows than this share their hash, one GROUP BY is quicker


@dataclass(frozen=True)
class RepeatFinder:
    """A repeat is a row that is void, or has the `key` of one with a lower `number`. These are SQL on the rows."""

    engine: Engine
    name: str
    number: str
    key: str
    is_void: str = "FALSE"

    def suspects(self, rows: str) -> Relation | None:
        """The `number` of each row that is void or shares its hash. None if there are too many."""
        engine, name = self.engine, self.name
        with engine.scope() as scope:
            hashed = [f"{self.number} AS number", f"CASE WHEN NOT ({self.is_void}) THEN hash({self.key}) END AS _hash"]
            hashes = engine.table(f"{name}_hashes", select(hashed, subquery(rows)))
            shared = select(["_hash"], hashes, group_by="_hash", having="count(*) > 1")
            is_suspect = f"_hash IS NULL OR _hash IN {subquery(shared)}"
            suspects = engine.table(f"{name}_suspects", select(["number"], hashes, where=is_suspect))
            counts = f"SELECT (SELECT count(*) FROM {suspects}), (SELECT count(*) FROM {hashes})"
            suspected, total = engine.row(f"{name}_suspects_count", counts)
            return None if suspected > _MOST_SHARED * total else scope.keep(suspects)

    def repeats(self, rows: str) -> Relation:
        """The `number` of each repeat, from a query that has at least the rows of all `suspects`."""
        is_repeat = f"{self.is_void} OR {self.number} > min({self.number}) OVER (PARTITION BY {self.key})"
        numbers = select([f"{self.number} AS number"], subquery(rows))
        return self.engine.table(f"{self.name}_repeats", f"{numbers}\nQUALIFY {is_repeat}")
