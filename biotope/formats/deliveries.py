"""Trace the rows of a loaded table to the files that delivered them.

All rows ever delivered to an entity are numbered from 1, and its table holds them in that order. The ledger,
`_biotope.deliveries`, gives each file's `rows_before` and `rows`. `_biotope.gaps` lists the runs of numbers that are
not in the table: the rows that an upsert replaced, and those that it found equal to a stored row. So no row needs a
column for its origin.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from biotope.engine.base import Engine
from biotope.engine.duckdb import DuckDB
from biotope.engine.scans import DatabaseScan
from biotope.sql.query import select, subquery, with_steps
from biotope.sql.quoting import literal, quote
from biotope.sql.relation import Relation

LEDGER, GAPS = "loaded._biotope.deliveries", "loaded._biotope.gaps"


@dataclass(frozen=True)
class Span:
    """The rows of one file have the numbers from `rows_before` + 1 to `rows_before` + `rows`."""

    file: str
    rows_before: int
    rows: int


@dataclass(frozen=True)
class RowNumbers:
    """The numbers of one entity's rows. Those before the first span were there before the ledger knew the table."""

    entity: str
    spans: Sequence[Span]
    gaps: int

    @property
    def last(self) -> int:
        return self.spans[-1].rows_before + self.spans[-1].rows


@dataclass(frozen=True)
class TracedRows:
    """A relation whose `_file` and `_row` are those of deliveries. `row_number` is the SQL of a row's number."""

    relation: Relation
    files: tuple[str, ...]
    row_number: str


def read_numbering(db: DuckDB, table: str) -> RowNumbers | None:
    """The numbering of a table in the database `loaded`. None if it has none, or another program changed its size."""
    entity = re.sub(r"-[0-9]+$", "", table)
    own = f"lower(entity) = lower({literal(entity)})"
    traced = f"{own} AND state = 'loaded' AND rows_before IS NOT NULL"
    listed = db.rows("spans", select(["file", "rows_before", "rows"], LEDGER, where=traced, order_by="delivery"))
    if not listed:
        return None
    (gaps,) = db.row("gaps", select(["coalesce(sum(size), 0)"], GAPS, where=own))
    (count,) = db.row("count_rows", select(["count(*)"], f"loaded.main.{quote(table)}"))
    numbering = RowNumbers(entity, [Span(*row) for row in listed], gaps)
    return numbering if count + gaps == numbering.last else None


def with_numbers(rows: Relation | str, gaps: Relation | str, entity: str) -> str:
    """A query that adds `_number` to `rows`, whose `_row` is their position in the entity's table."""
    runs = select(
        ["first_number + size - 1 AS last_number", "CAST(sum(size) OVER (ORDER BY first_number) AS BIGINT) AS skipped"],
        gaps,
        where=f"lower(entity) = lower({literal(entity)})",
    )
    skips = select(
        ["last_number - skipped AS _rows_before", "max(skipped) AS _skipped"],
        f"{subquery(runs)} AS runs",
        group_by="last_number - skipped",
    )
    join = f"ASOF LEFT JOIN {subquery(skips)} AS skips ON stored._row > skips._rows_before"
    return select(["stored.*", "_row + coalesce(_skipped, 0) AS _number"], f"{rows} AS stored", joins=[join])


def trace(engine: Engine, rows: Relation, scan: DatabaseScan, shown: str, numbering: RowNumbers) -> TracedRows:
    """Give the `rows` of a scan their deliveries' files and rows. Older rows keep those of the database, `shown`."""
    spans = [span for span in numbering.spans if span.rows] or list(numbering.spans[:1])
    if older := spans[0].rows_before:
        spans.insert(0, Span(shown, 0, older))
    offset = f"{literal([span.rows_before for span in spans])}[_file + 1]"
    cases = "".join(f" WHEN _number <= {literal(span.rows_before)} THEN {n}" for n, span in enumerate(spans[1:]))
    file = f"CASE{cases} ELSE {len(spans) - 1} END" if cases else "0"
    row = f"CASE WHEN _file = 0 THEN _row ELSE _number - {offset} END" if older else f"_number - {offset}"
    if numbering.gaps:
        columns = tuple(("gaps", column) for column in ("entity", "first_number", "size"))
        gaps = engine.scan(f"{rows.name}_gaps", DatabaseScan(scan.file, "_biotope", ("gaps",), columns))
        in_order = with_numbers(rows, gaps, numbering.entity) + "\nORDER BY _row"
        numbered = select(["*"], engine.table(f"{rows.name}_numbered", in_order))
    else:
        numbered = select(["*", "_row AS _number"], rows)
    names = [quote(name) for name in scan.names]
    steps = {"numbered": numbered, "filed": select([*names, "_row", "_number", f"{file} AS _file"], "numbered")}
    traced = engine.view(f"{rows.name}_traced", with_steps(steps, select([*names, "_file", f"{row} AS _row"], "filed")))
    return TracedRows(traced, tuple(span.file for span in spans), f"(_row + {offset})" if cases else "_row")
