"""Filter rows by their numbers without a join. A join would lose their order, and sorting them again is dear."""

from __future__ import annotations

from collections.abc import Sequence

from biotope.engine.duckdb import DuckDB
from biotope.sql.query import select
from biotope.sql.quoting import literal, quote
from biotope.sql.relation import Relation

# DuckDB copies a constant for each 2,048 rows that use it. With one bitmap for all, time would grow as the square.
_RUN_BITS = 21


def not_among(engine: DuckDB, numbers: Relation, value: str) -> str:
    """The condition that `value` is none of those in the column `number` of `numbers`.

    The numbers must lie in a few dense runs, as those of claims do. Each run becomes a bitmap in a variable.
    """
    runs = select(["min(number)", "max(number)"], numbers, group_by=f"number >> {_RUN_BITS}", order_by="1")
    tests = []
    for index, (first, last) in enumerate(engine.rows(f"{numbers.name}_runs", runs)):
        name, in_run = f"{numbers.name}_bitmap_{index}", f"BETWEEN {first} AND {last}"
        bitmap = select([f"bitstring_agg(number, {first}, {last})"], numbers, where=f"number {in_run}")
        engine.run(name, f"SET VARIABLE {quote(name)} = (\n{bitmap}\n)")
        bit = f"get_bit(getvariable({literal(name)}), CAST({value} - {first} AS INTEGER))"
        tests.append((first, f"CASE WHEN {value} {in_run} THEN {bit} = 0 ELSE TRUE END"))
    return _by_halves(value, tests) if tests else "TRUE"


def _by_halves(value: str, tests: Sequence[tuple[int, str]]) -> str:
    """The test of the run that may hold `value`, found by a binary search. Each comes with its run's first number."""
    if len(tests) == 1:
        return tests[0][1]
    lower, upper = tests[: len(tests) // 2], tests[len(tests) // 2 :]
    return (
        f"CASE WHEN {value} < {upper[0][0]}\n  THEN {_by_halves(value, lower)}\n  ELSE {_by_halves(value, upper)} END"
    )
