"""Give staged rows the columns that their tables store: distinct items, ancestors of codes, and the time."""

from __future__ import annotations

import datetime

from biotope.engine.base import Engine
from biotope.engine.duckdb import DuckDB
from biotope.loaders.dictionary.database import from_python, hand_over
from biotope.loaders.dictionary.model import INGESTED_AT, SQL_TYPES, EntityField, FieldType, lineage
from biotope.loaders.dictionary.plan import LoadPlan
from biotope.loaders.dictionary.staging import StagedEntity
from biotope.sql.expressions import each
from biotope.sql.query import select
from biotope.sql.quoting import literal, quote


class InsertQueries:
    """Builds queries to fill the tables. `engine` staged the rows; `db` has the database, and may be the same."""

    def __init__(self, plan: LoadPlan, engine: Engine, db: DuckDB, now: datetime.datetime) -> None:
        self._plan, self._engine, self._db, self._now = plan, engine, db, now
        self._hierarchies: dict[tuple[str, FieldType], str] = {}

    def queries(self, rows: StagedEntity) -> list[str]:
        """For each table of the entity, a query on `db` for `_row` and its columns, in the order of the file."""
        queries = []
        for part, columns in zip(rows.parts, rows.target.tables.values(), strict=True):
            sql = {INGESTED_AT: literal(self._now)}
            for field in part.fields:
                value = rows.value(field)
                sql[field.name] = _distinct(value) if field.multi_select else value
                if field.hierarchical:
                    sql[field.ancestors_column] = self._ancestors(field, value)
            relation = hand_over(f"{part.relation.name}_ready", select(["*"], part.relation), self._engine, self._db)
            order = "" if self._engine is self._db else "_row"
            named = (f"{sql[column]} AS {quote(column)}" for column in columns)
            queries.append(select(["_row", *named], relation, order_by=order))
        return queries

    def _ancestors(self, field: EntityField, value: str) -> str:
        """SQL that looks up a value's ancestors. A join would group and sort the rows again for every such field."""
        name = self._hierarchy(field)

        def of(code: str) -> str:
            position = f"CAST(enum_code(TRY_CAST(CAST({code} AS VARCHAR) AS {name})) AS BIGINT) + 1"
            return f"getvariable({literal(name)})[{position}]"

        if not field.multi_select:
            return of(value)
        ancestors = f"list_sort(flatten({each(value, of)}))"
        return f"list_transform([{ancestors}], lambda codes: {_distinct('codes')})[1]"

    def _hierarchy(self, field: EntityField) -> str:
        """The name of an enum of the codes, and of a variable that lists the sorted ancestors of each."""
        key = field.coding or "", field.type
        if key not in self._hierarchies:
            name = self._hierarchies[key] = f"hierarchy_{len(self._hierarchies)}"
            coding, typed, kind = self._plan.model.codings[key[0]], self._plan.codes[key], SQL_TYPES[field.type]
            rows = ((value, [typed[step] for step in lineage(coding, code)]) for code, value in typed.items())
            listed = from_python(self._db, name, {"value": kind, "ancestors": f"{kind}[]"}, rows)
            codes = f"(SELECT CAST(value AS VARCHAR) AS code, list_sort(ancestors) AS ancestors FROM ({listed}))"
            self._db.run(
                name,
                f"CREATE TEMP TYPE {name} AS ENUM (SELECT code FROM {codes});"
                f" SET VARIABLE {name} = (SELECT list(ancestors ORDER BY CAST(code AS {name})) FROM {codes})",
            )
        return self._hierarchies[key]


def _distinct(items: str) -> str:
    """Each item once, in the order given."""
    return f"list_filter({items}, lambda item, place: list_position({items}, item) = place AND item IS NOT NULL)"
