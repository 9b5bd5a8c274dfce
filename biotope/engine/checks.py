"""Check rows against named conditions, and count those that fail. `bad_rows.py` lists them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from biotope.engine.base import Engine
from biotope.sql.expressions import any_of, count_where
from biotope.sql.query import select
from biotope.sql.relation import Relation

LONGEST_CAUSE = 500  # characters of a cause that reach a message


@dataclass(frozen=True)
class Check:
    """A rule for rows. `fails` is the SQL condition of a row that breaks it, and `cause` the SQL of a text saying why.

        Check("negative_age", "age < 0", "'the age is ' || age")

    Where a query gives the rows that break a rule, run `Check(name)` on that query: every row fails it.
    """

    name: str
    fails: str = "TRUE"
    cause: str = "''"


@dataclass(frozen=True)
class BadRow:
    """A row that fails a check. `key` has the values that identify it, such as its file and its number."""

    key: tuple[Any, ...]
    cause: str


@dataclass(frozen=True)
class FailedCheck:
    """The name of a check, the number of rows that fail it, and the first of them."""

    name: str
    count: int
    examples: tuple[BadRow, ...]

    @property
    def code(self) -> str:
        """The name's first word. Checks that lead to findings are named by their code, then by what they check."""
        return self.name.partition(" ")[0]


def run_checks(
    engine: Engine,
    step: str,
    rows: Relation | str,
    checks: Sequence[Check],
    *,
    key: Sequence[str] = ("_row",),
    examples: int = 1,
) -> list[FailedCheck]:
    """The checks that some row fails, in their order. If all pass, the rows are read once.

    `rows` is anything that can follow FROM. `key` is the SQL that identifies a row, and orders the examples.
    """
    order = ", ".join(key)
    failed = []
    for check, count in zip(checks, count_failures(engine, step, rows, checks), strict=True):
        if count:
            query = select([*key, f"left({check.cause}, {LONGEST_CAUSE})"], rows, where=check.fails, order_by=order)
            first = engine.rows(f"{step}_examples", f"{query}\nLIMIT {examples}")
            failed.append(FailedCheck(check.name, count, tuple(BadRow(tuple(row[:-1]), row[-1]) for row in first)))
    return failed


def count_failures(engine: Engine, step: str, rows: Relation | str, checks: Sequence[Check]) -> list[int]:
    """How many rows fail each check."""
    return list(engine.row(step, select((count_where(check.fails) for check in checks), rows))) if checks else []


def fails_any(checks: Iterable[Check]) -> str:
    """SQL, never null, for whether a row fails one of the checks."""
    return f"coalesce({any_of(check.fails for check in checks)}, FALSE)"
