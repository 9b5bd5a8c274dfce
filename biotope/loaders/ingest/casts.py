"""Give text a column's type, but never another value: the engine's own casts round `1.5` and misread `16/03/17`."""

from __future__ import annotations

import re
from dataclasses import dataclass

from biotope.sql.quoting import literal


@dataclass(frozen=True)
class ColumnType:
    sql: str
    noun: str = "text"  # for "... is not <noun>"
    pattern: str = ""  # what the trimmed text must match besides being castable

    @property
    def is_text(self) -> bool:
        return self.sql == "VARCHAR"

    @property
    def kind(self) -> str | None:
        """For numbers and dates, what `Spelling` calls them."""
        return {_WHOLE: "integer", _NUMBER: "float", _DATE: "date", _TIME: "datetime"}.get(self.pattern)

    def cast(self, text: str) -> str:
        """The value of a text expression, or NULL where it does not fit."""
        if self.is_text:
            return text
        if not self.pattern:
            return f"TRY_CAST(trim({text}) AS {self.sql})"
        value = f"TRY_CAST({text} AS {self.sql})"
        # Most values are spelled as the engine would spell them, and that is quicker to test than the pattern.
        return (
            f"CASE WHEN CAST({value} AS VARCHAR) = {text} THEN {value}"
            f" WHEN regexp_matches(trim({text}), {literal(f'^({self.pattern})$')})"
            f" THEN TRY_CAST(trim({text}) AS {self.sql}) END"
        )


TEXT = ColumnType("VARCHAR")


@dataclass(frozen=True)
class ListType(ColumnType):
    """Written as PostgreSQL does, `{a,b}`, or as DuckDB does, `[a, b]`."""

    item: ColumnType = TEXT

    def cast(self, text: str) -> str:
        items = rf"TRY_CAST(regexp_replace(trim({text}), '(?s)^\{{(.*)\}}$', '[\1]') AS VARCHAR[])"
        values = f"list_transform({items}, lambda item: {self.item.cast('item')})"
        return f"CASE WHEN list_count({values}) = list_count({items}) THEN {values} END"


_WHOLE = r"[+-]?[0-9]+(\.(0?0?|0000+))?"  # `1.000` may be a thousand
_NUMBER = r"[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?|(?i:inf|infinity|nan))"
_DAY = r"[0-9]{4}[-/][0-9]{1,2}[-/][0-9]{1,2}"
_DATE, _TIME = _DAY + r"([ T]00:00(:00(\.0+)?)?)?", _DAY + "([ T].*)?"
_A_NUMBER, _A_TIME = "a number such as 1234.5", "a time such as 2024-12-31 23:59:00"

# DuckDB's and PostgreSQL's names, with `|` between those of one type.
_TYPES = {
    "text|varchar|character varying|character|char|string": TEXT,
    "integer|int|int4|serial": ColumnType("INTEGER", "an integer of 32 bits", _WHOLE),
    "bigint|int8|bigserial": ColumnType("BIGINT", "an integer of 64 bits", _WHOLE),
    "smallint|int2": ColumnType("SMALLINT", "an integer of 16 bits", _WHOLE),
    "numeric|decimal": ColumnType("DECIMAL(38,18)", _A_NUMBER, _NUMBER),
    "double precision|double|float8": ColumnType("DOUBLE", _A_NUMBER, _NUMBER),
    "real|float|float4": ColumnType("FLOAT", _A_NUMBER, _NUMBER),
    "boolean|bool": ColumnType("BOOLEAN", "true or false"),
    "date": ColumnType("DATE", "a date such as 2024-12-31", _DATE),
    "timestamp|timestamp without time zone": ColumnType("TIMESTAMP", _A_TIME, _TIME),
    "timestamptz|timestamp with time zone": ColumnType("TIMESTAMPTZ", _A_TIME, _TIME),
    "uuid": ColumnType("UUID", "a UUID"),
    "json|jsonb": ColumnType("JSON", "JSON"),
    **{
        name: ColumnType(name.upper(), f"an integer that fits {name}", _WHOLE)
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
        return ColumnType(f"DECIMAL({digits},{scale})", noun, _NUMBER)
    return known
