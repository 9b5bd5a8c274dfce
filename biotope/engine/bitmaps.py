"""Filter rows by their numbers without a join. A join would lose their order, and sorting them again is dear."""

from __future__ import annotations

from biotope.engine.duckdb import DuckDB
from biotope.sql.query import select
from biotope.sql.quoting import literal, quote
from biotope.sql.relation import Relation

_RUN_BITS = 29  # one bitmap covers at most 2**29 numbers, and DuckDB allows 10**9


def not_among(engine: DuckDB, numbers: Relation, column: str) -> str:
    """The condition that `column` holds none of the values that `numbers` has in its column of that name.

    The numbers must lie in a few dense runs, as those of claims do. Each run becomes a bitmap in a variable.
    """
    runs = select([f"min({column})", f"max({column})"], numbers, group_by=f"{column} >> {_RUN_BITS}", order_by="1")
    cases = []
    for index, (first, last) in enumerate(engine.rows(f"{numbers.name}_runs", runs)):
        name, in_run = f"{numbers.name}_bitmap_{index}", f"{column} BETWEEN {first} AND {last}"
        bitmap = select([f"bitstring_agg({column}, {first}, {last})"], numbers, where=in_run)
        engine.run(name, f"SET VARIABLE {quote(name)} = (\n{bitmap}\n)")
        bit = f"get_bit(getvariable({literal(name)}), CAST({column} - {first} AS INTEGER))"
        cases.append(f"\n  WHEN {in_run}\n    THEN {bit} = 0")
    return f"CASE{''.join(cases)}\n  ELSE TRUE\nEND" if cases else "TRUE"
