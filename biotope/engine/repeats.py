"""Find the repeats in a large table without grouping or sorting its rows.

Only the hashes of all rows are grouped. The few rows that share one are then compared in full, so the result is exact.
"""

from __future__ import annotations

from collections.abc import Callable

from biotope.engine.base import Engine
from biotope.sql.query import select, subquery
from biotope.sql.relation import Relation

_MOST_SHARED = 0.3  # if more of the rows than this share their hash, one GROUP BY is quicker


def find_repeats(
    engine: Engine,
    name: str,
    rows: str,
    number: str,
    key: str,
    *,
    with_key: Callable[[str], str] = lambda rows: rows,
    is_void: str = "FALSE",
) -> Relation | None:
    """The `number` of each row that is void, or has the `key` of an earlier one. None if there are too many.

    `with_key` turns a query of some `rows` into one that has the columns of `number`, `key` and `is_void`.
    """
    with engine.scope() as scope:
        hashed = [f"{number} AS _number", f"CASE WHEN NOT ({is_void}) THEN hash({key}) END AS _hash"]
        hashes = engine.table(f"{name}_hashes", select(hashed, subquery(with_key(rows))))
        shared = select(["_hash"], hashes, group_by="_hash", having="count(*) > 1")
        is_suspect = f"_hash IS NULL OR _hash IN {subquery(shared)}"
        suspects = engine.table(f"{name}_suspects", select(["_number"], hashes, where=is_suspect))
        counts = f"SELECT (SELECT count(*) FROM {suspects}), (SELECT count(*) FROM {hashes})"
        suspected, total = engine.row(f"{name}_suspects_count", counts)
        if suspected > _MOST_SHARED * total:
            return None
        alike = with_key(select(["*"], subquery(rows), joins=[f"SEMI JOIN {suspects} ON _number = {number}"]))
        is_repeat = f"{is_void} OR {number} > min({number}) OVER (PARTITION BY {key})"
        query = f"{select([f'{number} AS number'], subquery(alike))}\nQUALIFY {is_repeat}"
        return scope.keep(engine.table(f"{name}_repeats", query))
