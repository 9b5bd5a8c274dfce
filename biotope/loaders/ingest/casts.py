"""The types of a database's columns, and the SQL that reads a text as one of them."""

from __future__ import annotations

import re
from dataclasses import dataclass

from biotope.sql.expressions import each
from biotope.values.grammar import ValueKind
from biotope.values.policies import INGEST


@dataclass(frozen=True)
class ColumnType:
    """An SQL type. `kind` is None for text, and for types that only the engine's cast can judge, such as UUID."""

    sql: str
    noun: str = "text"  # for "... is not <noun>"
    kind: ValueKind | None = None

    @property
    def is_text(self) -> bool:
        return self.sql == "VARCHAR"

    def cast(self, text: str) -> str:
        """The value of a text expression, or NULL where it does not fit."""
        if self.kind:
            return INGEST.parse(self.kind, text, sql_type=self.sql)
        return text if self.is_text else f"TRY_CAST(trim({text}) AS {self.sql})"


TEXT = ColumnType("VARCHAR")


@dataclass(frozen=True)
class ListType(ColumnType):
    """A list, written as PostgreSQL does, `{a,b}`, or as DuckDB does, `[a, b]`."""

    item: ColumnType = TEXT

    def cast(self, text: str) -> str:
        items = rf"TRY_CAST(regexp_replace(trim({text}), '(?s)^\{{(.*)\}}$', '[\1]') AS VARCHAR[])"
        values = each(items, self.item.cast)
        return f"CASE WHEN list_count({values}) = list_count({items}) THEN {values} END"


_A_NUMBER, _A_TIME = "a number such as 1234.5", "a time such as 2024-12-31 23:59:00"

# DuckDB's and PostgreSQL's names, with `|` between those of one type.
_TYPES = {
    "text|varchar|character varying|character|char|string": TEXT,
    "integer|int|int4|serial": ColumnType("INTEGER", "an integer of 32 bits", "integer"),
    "bigint|int8|bigserial": ColumnType("BIGINT", "an integer of 64 bits", "integer"),
    "smallint|int2": ColumnType("SMALLINT", "an integer of 16 bits", "integer"),
    "numeric|decimal": ColumnType("DECIMAL(38,18)", _A_NUMBER, "float"),
    "double precision|double|float8": ColumnType("DOUBLE", _A_NUMBER, "float"),
    "real|float|float4": ColumnType("FLOAT", _A_NUMBER, "float"),
    "boolean|bool": ColumnType("BOOLEAN", "true or false", "boolean"),
    "date": ColumnType("DATE", "a date such as 2024-12-31", "date"),
    "timestamp|timestamp without time zone": ColumnType("TIMESTAMP", _A_TIME, "datetime"),
    "timestamptz|timestamp with time zone": ColumnType("TIMESTAMPTZ", _A_TIME, "datetime"),
    "uuid": ColumnType("UUID", "a UUID"),
    "json|jsonb": ColumnType("JSON", "JSON"),
    **{
        name: ColumnType(name.upper(), f"an integer that fits {name}", "integer")
        for name in ("tinyint", "hugeint", "utinyint", "usmallint", "uinteger", "ubigint", "uhugeint")
    },
}
TYPE_NAMES = {name: type_ for names, type_ in _TYPES.items() for name in names.split("|")}

_SIZE = re.compile(r"\(\s*([0-9]{1,9})\s*(?:,\s*([0-9]{1,9})\s*)?\)")


def type_named(name: str) -> ColumnType | None:
    """The type that a database or a `.dupmap` calls `name`."""
    known = TYPE_NAMES.get(" ".join(_SIZE.sub(" ", name).lower().split()))
    if known and known.sql.startswith("DECIMAL") and (size := _SIZE.search(name)):
        digits, scale = int(size[1]), int(size[2] or 0)
        if not 0 < digits <= 38 or scale > digits:
            return None
        noun = f"{_A_NUMBER}, with at most {digits - scale} digits before the point"
        return ColumnType(f"DECIMAL({digits},{scale})", noun, "float")
    return known
