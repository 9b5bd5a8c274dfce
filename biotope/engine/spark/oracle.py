"""Ask a private DuckDB, which holds no data, for the types of expressions and the values of constants."""

from __future__ import annotations

from collections.abc import Sequence

import duckdb
from duckdb.sqltypes import DuckDBPyType as Type

from biotope.engine.duckdb import DuckDB
from biotope.engine.spark.terms import Refusal, Term, constant, kinds_in, with_text

_MICROSECONDS = "hour({0}) * 3600000000 + minute({0}) * 60000000 + microsecond({0})"


class Oracle:
    """A `form` is DuckDB's SQL for one operation, with `{}` for each operand."""

    def __init__(self, local: DuckDB) -> None:
        self._connection = local.connection
        self._types: dict[str, Type] = {}
        self._constants: dict[str, Term | None] = {}

    def type_of(self, form: str, operands: Sequence[Term] = ()) -> Type:
        names = [term.constant or f"u{index}" for index, term in enumerate(operands)]
        row = ", ".join(f"CAST(NULL AS {term.type}) AS u{n}" for n, term in enumerate(operands) if not term.constant)
        query = f"SELECT {form.format(*names)} FROM (SELECT {row or 1})"
        if query not in self._types:
            try:
                self._types[query] = self._connection.sql(query).types[0]
            except duckdb.Error as error:
                raise Refusal(str(error).splitlines()[0].partition("Error: ")[2].rstrip(".")) from error
        return self._types[query]

    def common_type(self, terms: Sequence[Term]) -> Type:
        if len({str(term.type) for term in terms}) == 1:
            return terms[0].type
        distinct = list({term.constant or str(term.type): term for term in terms}.values())
        return self.type_of(f"coalesce({', '.join(['{}'] * len(distinct))})", distinct)

    def folded(self, form: str, operands: Sequence[Term] = ()) -> Term | None:
        """The value, if all operands are constants. None also if it fails, which it may in a branch never taken."""
        if not all(term.constant for term in operands):
            return None
        sql = f"({form.format(*(term.constant for term in operands))})"
        if sql not in self._constants:
            self._constants[sql] = self._evaluated(sql, self.type_of(form, operands))
        return self._constants[sql]

    def _evaluated(self, sql: str, type_: Type) -> Term | None:
        parts = f"year({sql}), month({sql}), day({sql}), {_MICROSECONDS.format(sql)}" if type_.id == "interval" else "0"
        try:
            query = f"SELECT CAST({sql} AS {with_text(type_, lambda _: True)}), {parts}"
            value, *spans = self._connection.execute(query).fetchall()[0]
        except duckdb.Error:
            return None
        if type_.id == "interval" and value:
            years, months, days, micros = spans
            return Term(f"make_interval({years}, {months}, 0, {days}, 0, 0, {micros}BD / 1000000)", type_, sql, value)
        return None if "map" in kinds_in(type_) else Term(constant(value, type_), type_, sql, value)


def escaped(sql: str) -> str:
    """SQL as a part of a form."""
    return sql.replace("{", "{{").replace("}", "}}")
