"""The reports of a build as tables to filter: conflicts, orphans and refused links."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, get_args

from biotope.explore.terms import folded
from biotope.graph.reports import report_query
from biotope.graph.store import Store
from biotope.sql.query import select, subquery
from biotope.sql.quoting import literal, quote

ProblemName = Literal["conflicts", "orphans", "refused_links"]
PROBLEMS: tuple[ProblemName, ...] = get_args(ProblemName)
# What sorts the rows of each table into kinds.
KIND = {"conflicts": "label || '.' || property", "orphans": "relation", "refused_links": "reason"}


@dataclass(frozen=True)
class Problems:
    total: int  # of the rows that pass the filters
    kinds: dict[str, int]  # how many rows of each kind hold the text
    results: list[dict[str, str | int | None]]  # with the columns of the report's CSV file


def filtered(store: Store, name: ProblemName, text: str = "", kind: str | None = None) -> str:
    """A query of the rows of one `kind` that hold each word of `text` in some cell."""
    rows = report_query(store, name)
    cells = ", ".join(quote(column) for column, _ in store.engine.columns(rows))
    line = folded(f"concat_ws(' ', {cells})")
    tests = [f"contains({line}, {folded(literal(word))})" for word in text.split()]
    tests += [f"{KIND[name]} = {literal(kind)}"] if kind else []
    return select(["*"], subquery(rows), where=" AND ".join(tests))


def problems(store: Store, name: ProblemName, text: str, kind: str | None, offset: int, limit: int) -> Problems:
    counts = select([KIND[name], "count(*)"], subquery(filtered(store, name, text)), group_by="1", order_by="2 DESC, 1")
    kinds = dict(store.engine.rows("problem_kinds", counts))
    query = filtered(store, name, text, kind)
    columns = [column for column, _ in store.engine.columns(query)]
    rows = store.engine.rows("problems", f"{query}\nLIMIT {limit} OFFSET {offset}")
    total = kinds.get(kind, 0) if kind else sum(kinds.values())
    return Problems(total, kinds, [dict(zip(columns, row, strict=True)) for row in rows])
