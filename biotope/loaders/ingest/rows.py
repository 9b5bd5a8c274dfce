"""A file's rows with their ids and typed values, and the checks that they must pass."""

from __future__ import annotations

from collections.abc import Sequence

from biotope.engine.checks import Check, fails_any
from biotope.formats.delimited.table import DelimitedTable
from biotope.loaders.ingest.casts import TEXT, ColumnType
from biotope.loaders.ingest.database import StoredTable, TableColumn, TargetDatabase
from biotope.loaders.ingest.mapfiles import Lookup
from biotope.loaders.ingest.matching import Condition, Match, column_and_value, wrong_type_cause
from biotope.sql.query import name_part, select
from biotope.sql.quoting import distinct_names, literal, quote


def cell_texts(source: DelimitedTable) -> dict[str, str]:
    r"""SQL for the text of each column: an empty cell is the empty text, and `\N` is NULL."""
    return {
        name: rf"nullif(coalesce({raw}, ''), '\N')" for name, raw in zip(source.header, source.columns, strict=True)
    }


class RowQuery:
    """Gathers joins, values and checks into one query. Methods that give a value return its name in that query."""

    def __init__(self, database: TargetDatabase, source: DelimitedTable, cells: dict[str, str]) -> None:
        self._database, self._source, self._cells = database, source, cells
        self._ids: dict[str, tuple[str, ColumnType]] = {}
        self._joins: list[str] = []
        self._values: dict[str, str] = {}
        self.checks: list[Check] = []
        self.cautions: list[Check] = []

    def text(self, column: str) -> str:
        return f"CAST({self._ids[column][0]} AS VARCHAR)" if column in self._ids else self._cells[column]

    def look_up(self, line: Lookup, table: StoredTable, *, is_optional: bool) -> None:
        """Join a line of an `.nmap`. Its conditions see the file's own cells, not the ids from other lines.

        If the id is optional, a blank name that matches nothing gives NULL.
        """
        match = self.match(
            table, line.id_column, [(ours, self._cells[ours], theirs) for ours, theirs in line.conditions]
        )
        is_named = f" AND trim({self._cells[line.name_column]}) <> ''" if is_optional else ""
        self.check(code="lookup_failed", fails=f"{match.id} IS NULL{is_named}", cause=match.cause)
        self._ids[line.output] = match.id, table.fields[line.id_column].type

    def match(self, table: StoredTable, id_column: str, equal: list[tuple[str, str, str]]) -> Match:
        """Join a table on triples of a column's name, its text, and the table's column."""
        alias = f"_match{len(self._joins)}_{name_part(table.name)}"
        relation = self._database.fetch(f"{alias}_table", table, [id_column, *(theirs for *_, theirs in equal)])
        conditions = [Condition(name, text, table.fields[theirs].type, quote(theirs)) for name, text, theirs in equal]
        match = Match(alias, table.name, relation, quote(id_column), conditions)
        self._joins.append(match.join)
        return match

    def told_apart(self, line: Lookup, table: StoredTable, others: Sequence[str]) -> str:
        """A query that counts the rows whose matches in the table differ in its columns `others`."""
        stored = [theirs for _, theirs in line.conditions]
        relation = self._database.fetch(f"{name_part(table.name)}_conditions", table, [*stored, *others])
        keys = ", ".join(map(quote, stored))
        variants = f"(SELECT DISTINCT {', '.join(map(quote, dict.fromkeys([*stored, *others])))} FROM {relation})"
        varied = select([keys], variants, group_by=keys, having="count(*) > 1")
        equal = " AND ".join(
            f"{table.fields[theirs].type.cast(self._cells[ours])} = varied.{quote(theirs)}"
            for ours, theirs in line.conditions
        )
        return select(["count(*)"], self._source.relation, joins=[f"SEMI JOIN ({varied}) AS varied ON {equal}"])

    def named(self, expression: str, column: str) -> str:
        """Add a value of a file's column to the query, once."""
        if expression not in self._values:
            (self._values[expression],) = distinct_names([f"_value_{name_part(column)}"], self._values.values())
        return self._values[expression]

    def value(self, column: str, type_: ColumnType) -> str:
        """A column as a value of a type. An empty cell is the empty text in a text column, and NULL in any other."""
        if column in self._ids and self._ids[column][1] == type_:
            return self.named(self._ids[column][0], column)
        text = self.text(column)
        if type_ == TEXT:
            return self.named(text, column)
        value = self.named(type_.cast(f"nullif({text}, '')"), column)
        self.check(
            code="wrong_type",
            fails=f"{value} IS NULL AND trim({text}) <> ''",
            cause=wrong_type_cause(column, text, type_),
        )
        return value

    def stored(self, column: str, field: TableColumn) -> str:
        """The value for a field, with the checks that its definition asks for."""
        text, value = self.text(column), self.value(column, field.type)
        if field.required and column not in self._ids:
            self.check(
                code="missing_value",
                fails=f"{value} IS NULL AND coalesce(trim({text}), '') = ''",
                cause=literal(f"{column} needs a value"),
            )
        if field.length is not None:
            too_long = literal(f" is longer than {field.length} characters")
            self.check(
                code="value_too_long",
                fails=f"length({value}) > {field.length}",
                cause=f"{column_and_value(column, text)} || {too_long}",
            )
        if field.as_written:
            return self.named(f"nullif(trim({text}), '')", column)
        if field.type.sql in ("FLOAT", "DOUBLE"):
            self.check(
                code="value_too_large",
                fails=f"isinf({value}) AND {text} NOT ILIKE '%inf%'",
                cause=f"{column_and_value(column, text)} || ' is too large'",
            )
        if loses := _loses(field.type, text, value):
            stored_as = f"{column_and_value(column, text)} || ' is stored as ' || CAST({value} AS VARCHAR)"
            self.warn(code="value_changed", fails=loses, cause=stored_as)
        return value

    def check(self, *, code: str, fails: str, cause: str) -> None:
        """Add a check, once. It is named by the code of its findings."""
        if (check := Check(code, fails, cause)) not in self.checks:
            self.checks.append(check)

    def warn(self, *, code: str, fails: str, cause: str) -> None:
        """Add a check whose rows are loaded all the same."""
        self.cautions.append(Check(code, fails, cause))

    @property
    def joined(self) -> str:
        """A subquery with the file's columns, the lookups and the values, over which the checks are written."""
        values = (f"{expression} AS {name}" for expression, name in self._values.items())
        return f"({select(['*', *values], self._source.relation, joins=self._joins)}) AS joined"

    @property
    def checked(self) -> str:
        """A query for each row's position `_n`, its values, `_bad` and `_caution`."""
        flags = f"{fails_any(self.checks)} AS _bad", f"{fails_any(self.cautions)} AS _caution"
        return select(["_row AS _n", *self._values.values(), *flags], self.joined)

    @property
    def faults(self) -> str:
        """A query for `BadRows`, with one fault for each bad row. Rows that have the same causes are reported together.

        `check_name` is the code of the first check that the row fails, a space, and all its causes.
        """
        causes = ", ".join(f"CASE WHEN {check.fails} THEN {check.cause} END" for check in self.checks)
        codes = " ".join(f"WHEN {check.fails} THEN {literal(check.name)}" for check in self.checks)
        columns = ["_row", f"CASE {codes} END AS _code", f"concat_ws('; ', {causes}) AS cause"]
        bad = select(columns, self.joined, where=fails_any(self.checks))
        return select(["_row", "_code || ' ' || cause AS check_name", "cause"], f"({bad}) AS bad")


def _loses(type_: ColumnType, text: str, value: str) -> str | None:
    """A test of whether the value has lost decimals or a time zone."""
    if type_.kind == "float" and type_.sql.startswith("DECIMAL"):
        exact = f"TRY_CAST({text} AS DOUBLE)"
        return f"abs({exact} - CAST({value} AS DOUBLE)) > abs({exact}) * 1e-15"
    if type_.sql == "TIMESTAMP":
        return f"CAST(TRY_CAST({text} AS TIMESTAMPTZ) AS TIMESTAMP) <> {value}"
    return None
