"""Translated expressions, their types, and the pieces that Spark SQL is written from."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import duckdb
from duckdb.sqltypes import DuckDBPyType as Type

NOT_CARRIED = "does not carry over to Spark"

INTEGERS = {
    "tinyint": "TINYINT",
    "smallint": "SMALLINT",
    "integer": "INT",
    "bigint": "BIGINT",
    "utinyint": "SMALLINT",
    "usmallint": "INT",
    "uinteger": "BIGINT",
    "ubigint": "DECIMAL(20,0)",
    "hugeint": "DECIMAL(38,0)",
}
_SCALARS = {  # DuckDB's id of a type: its kind, and Spark's name for it
    **{name: ("integer", spark) for name, spark in INTEGERS.items()},
    "boolean": ("boolean", "BOOLEAN"),
    "float": ("float", "FLOAT"),
    "double": ("float", "DOUBLE"),
    "varchar": ("text", "STRING"),
    "date": ("date", "DATE"),
    "timestamp": ("moment", "TIMESTAMP_NTZ"),
    "timestamp with time zone": ("moment", "TIMESTAMP"),
    "null": ("null", "VOID"),
    '"null"': ("null", "VOID"),
}
NUMBERS = ("integer", "decimal", "float")
_SHORT = 60  # characters of SQL that are cheaper to repeat than to bind
_variables = itertools.count()


class Refusal(Exception):
    """Spark would not give DuckDB's value. The message says why; `expression` is set by the innermost one known."""

    expression = ""


@dataclass(frozen=True)
class Term:
    """`sql` is Spark's, and needs no brackets around it; `type` is DuckDB's.

    A constant has `constant`, its SQL in DuckDB's dialect, and `value`, whose leaves are text.
    """

    sql: str
    type: Type
    constant: str = ""
    value: Any = None

    @property
    def kind(self) -> str:
        return kind_of(self.type)

    def fixed(self, what: str) -> str:
        """The text of an argument that must be the same in every row."""
        if not isinstance(self.value, str):
            raise Refusal(f"{what} must be a constant")
        return self.value


def kind_of(type_: Type) -> str:
    """Values of the kind `other`, such as a TIME or a UUID, travel as DuckDB's text of them."""
    if type_.id in ("list", "array"):
        return "list"
    return type_.id if type_.id in ("decimal", "struct", "map") else _SCALARS.get(type_.id, ("other",))[0]


def parts_of(type_: Type) -> list[tuple[str, Type]]:
    """A struct's members, a map's key and value, or a list's item."""
    kind = kind_of(type_)
    if kind not in ("list", "struct", "map"):
        return []
    return cast("list[tuple[str, Type]]", type_.children[:1] if kind == "list" else type_.children)


def item_of(type_: Type) -> Type:
    return parts_of(type_)[0][1]


def kinds_in(type_: Type) -> set[str]:
    return {kind_of(type_)}.union(*(kinds_in(part) for _, part in parts_of(type_)))


def with_text(type_: Type, becomes_text: Callable[[Type], bool]) -> Type:
    """The type with VARCHAR in place of some leaves."""
    parts = {name: with_text(part, becomes_text) for name, part in parts_of(type_)}
    match kind_of(type_):
        case "list":
            return duckdb.list_type(*parts.values())
        case "map":
            return duckdb.map_type(*parts.values())
        case "struct":
            return duckdb.struct_type(parts)
    return duckdb.sqltypes.VARCHAR if becomes_text(type_) else type_


def spark_type(type_: Type) -> str:
    match kind := kind_of(type_):
        case "list" | "map":
            return f"{'ARRAY' if kind == 'list' else 'MAP'}<{', '.join(spark_type(t) for _, t in parts_of(type_))}>"
        case "struct":
            return f"STRUCT<{', '.join(f'{name(member)}: {spark_type(t)}' for member, t in parts_of(type_))}>"
        case "decimal":
            return str(type_)
    return "STRING" if kind == "other" else _SCALARS[type_.id][1]


def name(identifier: str) -> str:
    return "`" + identifier.replace("`", "``") + "`"


def text(value: str) -> str:
    return "'" + re.sub(r"['\\]|([\x00-\x1f])", lambda m: f"\\u{ord(m[1]):04x}" if m[1] else f"\\{m[0]}", value) + "'"


def constant(value: Any, type_: Type) -> str:
    """A value whose leaves are DuckDB's text of them."""
    kind = kind_of(type_)
    if value is None:
        return "NULL" if kind == "null" else f"CAST(NULL AS {spark_type(type_)})"
    if kind == "list":
        items = ", ".join(constant(item, item_of(type_)) for item in value)
        return f"array({items})" if items else f"CAST(array() AS {spark_type(type_)})"
    if kind == "struct":
        return f"named_struct({', '.join(f'{text(n)}, {constant(value[n], t)}' for n, t in parts_of(type_))})"
    if kind == "map":
        raise Refusal("it is a map")
    if kind in ("text", "other"):
        return text(value)
    if kind == "boolean" or type_.id in ("integer", "bigint"):
        return f"{value}L" if type_.id == "bigint" else str(value)
    return f"CAST({text(value.replace('-nan', 'nan'))} AS {spark_type(type_)})"


def variable() -> str:
    return f"_v{next(_variables)}"


def each(items: str, change: Callable[[str], str], function: str = "transform") -> str:
    item = variable()
    return f"{function}({items}, {item} -> {change(item)})"


def let(sql: str, body: Callable[[str], str]) -> str:
    """Use a value several times without repeating its SQL, which would grow exponentially in nested calls."""
    return body(sql) if len(sql) <= _SHORT else f"{each(f'array({sql})', body)}[0]"


def matches(sql: str, pattern: str) -> str:
    """Whether a whole text matches one of Java's regular expressions."""
    whole = rf"\A(?:{pattern})\z"
    return f"rlike({sql}, {text(whole)})"


def refused(before: str, value: str, after: str) -> str:
    """SQL that stops the step at a value for which Spark cannot give DuckDB's result."""
    start, end = text(f"{before}'"), text(f"'{after} {NOT_CARRIED}.")
    return f"raise_error(concat({start}, left({value}, 80), {end}))"
