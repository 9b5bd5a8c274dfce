"""Summarise the values of loaded fields, for the dashboard."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from biotope.engine.duckdb import DuckDB
from biotope.loaders.dictionary.codings import TypedCodes
from biotope.loaders.dictionary.database import Tables, qualified
from biotope.loaders.dictionary.model import DataModel, Entity, EntityField
from biotope.sql.quoting import literal, quote

BINS = 20
MOST_COMMON = 10
_EXTREME = 1e150  # beyond this, a sum of squares or a bin's width could overflow
_NAME_OF_A_CODE = re.compile(
    r"(code|zip|fips|npi|^diagnosis|icd|snomed|(?<!pa)(?<!ac)(?<!lip)(?<!flu)(?<!o)id)_?[0-9]*$", re.IGNORECASE
)

FieldName = tuple[str, str]


@dataclass(frozen=True)
class Histogram:
    """Bins of one `width` from `least`. Dates are counted in days since 1970, and times in seconds."""

    least: float
    median: float
    most: float
    width: float
    counts: list[int]


@dataclass
class Summary:
    """A field's values. `common` has the most frequent, by meaning; beside a histogram, those it leaves out."""

    entity: str
    field: EntityField
    filled: int
    distinct: int = 0
    common: Sequence[tuple[str, int]] = ()
    histogram: Histogram | None = None


@dataclass(frozen=True)
class Profiler:
    db: DuckDB
    model: DataModel
    codes: TypedCodes

    def summarise(self, entity: Entity, tables: Tables, wanted: Collection[FieldName]) -> list[Summary]:
        """Summarise an entity's wanted fields, in three queries for each table however many they are."""
        left = {field.name: field for field in entity.fields if (entity.name, field.name) in wanted}
        summaries: list[Summary] = []
        for table, columns in tables.items():
            if fields := [left.pop(column) for column in columns if column in left]:
                counts = ", ".join(f"count({quote(field.name)})" for field in fields)
                filled = self.db.row("count_values", f"SELECT {counts} FROM {qualified(table)}")
                batch = [Summary(entity.name, field, count) for field, count in zip(fields, filled, strict=True)]
                charted = [s for s in batch if s.filled and not s.field.key and not s.field.reference]
                self._count_values(table, charted)
                self._bin_values(table, [summary for summary in charted if _is_measure(summary.field)])
                summaries += batch
        return summaries

    def _codes(self, field: EntityField) -> dict[str, object]:
        return self.codes.get((field.coding or "", field.type), {})

    def _is_special(self, field: EntityField) -> str:
        """SQL for whether a value of a measure stands for something else, or lies off every scale."""
        column, codes = quote(field.name), list(self._codes(field).values())
        tests = [f"list_contains({literal(codes)}, {column})"] if codes else []
        tests += [f"abs({column}) > {_EXTREME}"] if field.type == "float" else []
        return " OR ".join(tests) or "FALSE"

    def _count_values(self, table: str, summaries: Sequence[Summary]) -> None:
        def listed(field: EntityField) -> str:
            column = quote(field.name)
            value = f"CASE WHEN {self._is_special(field)} THEN {column} END" if _is_measure(field) else column
            return f"CAST({value} AS VARCHAR[])" if field.multi_select else f"[CAST({value} AS VARCHAR)]"

        summaries = [s for s in summaries if not _is_measure(s.field) or self._is_special(s.field) != "FALSE"]
        if not summaries:
            return
        lists = _stacked(table, [listed(summary.field) for summary in summaries])
        query = f"""
            WITH items AS (SELECT field, unnest(value) AS value FROM {lists}),
            counts AS (SELECT field, value, count(*) AS times FROM items WHERE value IS NOT NULL GROUP BY ALL)
            SELECT field, count(*), min_by((value, times), (-times, value), {MOST_COMMON}) FROM counts GROUP BY field"""
        for index, distinct, common in self.db.rows("common_values", query):
            summary = summaries[int(index)]
            summary.distinct = distinct
            # Where no text repeats, the values are names or notes, which say nothing about the dataset.
            if summary.field.coding or summary.field.type != "string" or common[0][1] > 1:
                coding = self.model.codings.get(summary.field.coding or "", {})
                meanings = {str(value): coding[code].meaning for code, value in self._codes(summary.field).items()}
                summary.common = [(meanings.get(value) or value[:200], count) for value, count in common]

    def _bin_values(self, table: str, summaries: Sequence[Summary]) -> None:
        def measured(field: EntityField) -> str:
            column = quote(field.name)
            number = {"date": f"{column} - DATE '1970-01-01'", "datetime": f"epoch({column})"}.get(field.type, column)
            return f"CASE WHEN NOT ({self._is_special(field)}) THEN CAST({number} AS DOUBLE) END"

        if not summaries:
            return
        whole = literal([str(index) for index, summary in enumerate(summaries) if summary.field.type != "float"])
        query = f"""
            WITH measures AS NOT MATERIALIZED (FROM {_stacked(table, [measured(s.field) for s in summaries])}),
            scales AS (
                SELECT field, min(value) AS low, median(value) AS middle, max(value) AS high,
                    CASE WHEN list_contains({whole}, field) THEN ceil((high - low + 1) / {BINS})
                        ELSE coalesce(nullif((high - low) / {BINS}, 0), 1) END AS width
                FROM measures GROUP BY field)
            SELECT field, low, middle, high, width,
                histogram(CAST(least(floor((value - low) / width), {BINS - 1}) AS INTEGER))
            FROM measures JOIN scales USING (field) GROUP BY ALL"""
        for index, least, median, most, width, counts in self.db.rows("bin_values", query):
            bins = [counts.get(number, 0) for number in range(max(counts) + 1)]
            summaries[int(index)].histogram = Histogram(least, median, most, width, bins)


def _is_measure(field: EntityField) -> bool:
    """Whether a field holds quantities or times. Whole numbers that are named like codes, and have no unit, do not."""
    if field.type == "integer" and not field.units and _NAME_OF_A_CODE.search(field.name):
        return False
    return field.type != "string" and not field.multi_select and (field.sparse or not field.coding)


def _stacked(table: str, expressions: Sequence[str]) -> str:
    """A relation with a row for each `value` that is not null, and `field`, the position of its expression."""
    columns = ", ".join(f'{expression} AS "{index}"' for index, expression in enumerate(expressions))
    return f"(UNPIVOT (SELECT {columns} FROM {qualified(table)}) ON COLUMNS(*) INTO NAME field VALUE value)"
