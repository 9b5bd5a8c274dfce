"""DuckDB's casts in Spark SQL. The two differ in what text they take, in how they round, and in how they write."""

from __future__ import annotations

from typing import cast

from duckdb.sqltypes import TIMESTAMP
from duckdb.sqltypes import DuckDBPyType as Type

from biotope.engine.spark import floats, times
from biotope.engine.spark.terms import (
    NUMBERS,
    Refusal,
    Term,
    each,
    item_of,
    kind_of,
    let,
    matches,
    name,
    parts_of,
    refused,
    spark_type,
    text,
)

_WHOLE = r"[+-]?\d+"
_FRACTION = r"\s*[+-]?(\d+\.?\d*|\.\d+)"
_NUMBER = rf"{_FRACTION}([eE][+-]?\d+)?\s*"
_INFINITY, _NAN = r"(?i)\s*[+-]?inf(inity)?\s*", r"(?i)\s*[+-]?nan\s*"
_ODD_NUMBER = (
    r"(?i)\s*[+-]?(0[xb][\da-f_]+|(?<=\+)-[\w.+-]+|[\d.e+-]*\d(_\d[\d.e+-]*)+|nan\(\w*\)|[\d.]+e[+-]?\d+\.\d*)\s*"
)
_SCALED_DOWN = r"\s*[+-]?\d\d+\.?\d*[eE]-\d+\s*"  # DuckDB may find no room for its digits in a DECIMAL
_UNSIGNED = {"utinyint": 8, "usmallint": 16, "uinteger": 32, "ubigint": 64}


def converted(term: Term, target: Type, *, lenient: bool = False) -> str:
    """As CAST or, if `lenient`, as TRY_CAST."""
    source, kind, sql = term.kind, kind_of(target), term.sql
    if str(term.type) == str(target):
        return sql
    if source == "null":
        return f"CAST(NULL AS {spark_type(target)})"
    if source == kind == "list":
        return each(sql, lambda item: converted(Term(item, item_of(term.type)), item_of(target), lenient=lenient))
    if source == kind == "struct" and dict(parts_of(term.type)).keys() == dict(parts_of(target)).keys():
        return let(sql, lambda struct: _struct(struct, term.type, target, lenient))
    if str(target) == "VARCHAR":
        return as_text(term)
    if str(term.type) == "VARCHAR":
        return let(
            sql, lambda value: _parsed(value, target) if lenient else or_error(_parsed(value, target), value, target)
        )
    if source in (*NUMBERS, "boolean") and kind in (*NUMBERS, "boolean"):
        return _number(term, target, "try_cast" if lenient else "CAST")
    if {source, kind} <= {"date", "moment"}:
        return f"CAST({sql} AS {spark_type(target)})"
    if term.type.id.startswith("timestamp_") and kind in ("date", "moment"):
        finer = let(sql, lambda x: f"if(length({x}) > 26, {refused('rounding ', x, ' to microseconds')}, {x})")
        return converted(Term(f"CAST({finer} AS TIMESTAMP_NTZ)", TIMESTAMP), target)
    raise Refusal(f"it casts {term.type} to {target}")


def or_error(result: str, value: str, wanted: object) -> str:
    """`result`, which must not be null for the text `value`."""
    message = f"""concat("Could not convert string '", left({value}, 80), {text(f"' to {wanted}")})"""
    return f"CASE WHEN {value} IS NOT NULL THEN coalesce({result}, raise_error({message})) END"


def as_text(term: Term) -> str:
    match term.kind:
        case "text" | "other" if not (term.constant and term.type.id == "interval"):
            return term.sql
        case "decimal" if len({size for _, size in term.type.children}) == 1:  # no room for the 0 of 0.50
            return f"replace(string({term.sql}), '0.', '.')"
        case "integer" | "decimal" | "boolean" | "null":
            return f"string({term.sql})"
        case "float" if term.type.id == "double":
            return floats.as_text(term.sql)
        case "date" | "moment":
            return times.as_text(term.sql, "+00" if "zone" in term.type.id else "")
    raise Refusal(f"it writes {term.type} as text")


def as_json(term: Term) -> str:
    """Null for null."""

    def inner(sql: str, type_: Type) -> str:
        return f"coalesce({as_json(Term(sql, type_))}, 'null')"

    def members(struct: str) -> str:
        pairs = (f"{_quoted(text(n))} || ':' || {inner(f'{struct}.{name(n)}', t)}" for n, t in parts_of(term.type))
        return f"CASE WHEN {struct} IS NOT NULL THEN '{{' || concat_ws(',', {', '.join(pairs)}) || '}}' END"

    match term.kind:
        case "list":
            return f"concat('[', array_join({each(term.sql, lambda item: inner(item, item_of(term.type)))}, ','), ']')"
        case "struct":
            return let(term.sql, members)
        case "integer" | "boolean" | "null":
            return as_text(term)
        case "float" if term.type.id == "double":
            return floats.as_json(term.sql)
        case "text" | "date" | "moment" if str(term.type) != "JSON":
            return f"nullif({_quoted(as_text(term))}, 'null')"
    raise Refusal(f"it writes {term.type} as JSON")


def _quoted(value: str) -> str:
    return f"btrim(to_json(array({value})), '[]')"


def _struct(struct: str, source: Type, target: Type, lenient: bool) -> str:
    types = dict(parts_of(source))
    members = (
        f"{text(member)}, {converted(Term(f'{struct}.{name(member)}', types[member]), wanted, lenient=lenient)}"
        for member, wanted in parts_of(target)
    )
    return f"CASE WHEN {struct} IS NOT NULL THEN named_struct({', '.join(members)}) END"


def _number(term: Term, target: Type, function: str) -> str:
    kind, sql, spark = kind_of(target), term.sql, spark_type(target)
    if kind == "integer" and term.kind == "float":
        # Spark would give the greatest BIGINT for 2^63, and for wider types it goes by the double's text.
        if spark.startswith("DECIMAL"):
            raise Refusal(f"it casts {term.type} to {target}")
        sql = let(sql, lambda x: f"if({x} = 9223372036854775808D, 1E19D, rint({x}))")
    elif kind == "integer" and term.kind == "decimal":
        sql = f"round({sql})"
    elif kind == "decimal" and term.kind == "float":
        scale = cast("int", dict(target.children)["scale"])
        sql = floats.rounded(f"(double({sql}) * 1E{scale}D)", 0)
        sql = f"({function}({sql} AS BIGINT) * 1E-{scale}BD)"
    result = f"{function}({sql} AS {spark})"
    if bits := _UNSIGNED.get(target.id):
        beyond = "NULL" if function == "try_cast" else f"raise_error('The value is out of range for {target}')"
        return let(result, lambda x: f"if({x} NOT BETWEEN 0 AND {2**bits - 1}, {beyond}, {x})")
    return result


def _parsed(value: str, target: Type) -> str:
    """The value of a text, or null. Spellings that are rare and hard to follow stop the step."""
    kind, spark = kind_of(target), spark_type(target)
    stop = refused("CAST(", value, f" AS {target})")
    odd = f"WHEN {matches(value, _ODD_NUMBER)} THEN {stop}"
    match kind:
        case "boolean":
            return (
                f"CASE WHEN lower({value}) IN ('true', 't', 'yes', 'y', '1') THEN TRUE"
                f" WHEN lower({value}) IN ('false', 'f', 'no', 'n', '0') THEN FALSE END"
            )
        case "float":
            return (
                f"CASE WHEN {matches(value, f'{_NUMBER}|{_INFINITY}')} THEN CAST({value} AS {spark})"
                f" WHEN {matches(value, _NAN)} THEN CAST('NaN' AS {spark}) {odd} END"
            )
        case "integer" if target.id not in _UNSIGNED:
            nearest = f"try_cast({value} AS DECIMAL(38,0))"
            return (
                f"CASE WHEN {matches(value, _WHOLE)} THEN try_cast({value} AS {spark})"
                f" WHEN {matches(value, _NUMBER)} THEN try_cast({nearest} AS {spark}) {odd} END"
            )
        case "decimal":
            return (
                f"CASE WHEN {matches(value, _SCALED_DOWN)} THEN {stop}"
                f" WHEN {matches(value, _NUMBER)} THEN try_cast({value} AS {spark}) {odd} END"
            )
        case "date" | "moment":
            return f"CAST({times.from_iso(value, str(target), zoned='zone' in target.id)} AS {spark})"
    raise Refusal(f"it casts text to {target}")
