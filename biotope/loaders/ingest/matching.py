"""The SQL that matches names and finds duplicates, for `ingest` and for mappings, on any engine."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from biotope.core.errors import Findings, Place, nearest
from biotope.loaders.ingest.casts import ColumnType
from biotope.loaders.ingest.mapfiles import Lookup, find_name
from biotope.sql.expressions import has_match
from biotope.sql.joins import lookup_join
from biotope.sql.quoting import literal
from biotope.sql.relation import Relation

# Why a name that looks right may match nothing.
_UNSEEN = {
    r"^\s|\s$": "a space at one end",
    r"[\x{A0}\x{202F}\p{Cf}]": "a no-break space or an invisible character",
    r"[\x{300}-\x{36F}]": "an accent that is stored apart from its letter",
}


@dataclass(frozen=True)
class Condition:
    """A row's `text`, as a value of `type`, must equal `stored`, which is SQL over the lookup table."""

    column: str
    text: str
    type: ColumnType
    stored: str


@dataclass(frozen=True)
class Match:
    """One lookup as a join that keeps each row exactly once. All the columns that it adds begin with `alias`."""

    alias: str
    table: str
    relation: Relation | str
    stored_id: str
    conditions: Sequence[Condition]

    @property
    def id(self) -> str:
        """The id, or NULL unless it is certain. Rows that agree on the id count as one."""
        return f"{self.alias}_id"

    @property
    def join(self) -> str:
        at = self.alias
        keys = [f"{at}_key{index}" for index in range(len(self.conditions))]
        stored = ", ".join(f"{c.stored} AS {key}" for c, key in zip(self.conditions, keys, strict=True))
        ids = f"""(
            SELECT {", ".join(keys)}, count(*) AS {at}_rows,
                CASE WHEN min(_id) = max(_id) AND count(_id) = count(*) THEN min(_id) END AS {self.id}
            FROM (SELECT {stored}, {self.stored_id} AS _id FROM {self.relation}) AS {at}_all GROUP BY {", ".join(keys)}
        ) AS {at}"""
        return lookup_join(ids, zip((c.type.cast(c.text) for c in self.conditions), keys, strict=True))

    @property
    def cause(self) -> str:
        """Why a row has no id."""
        rows = f"{self.alias}_rows"
        names = " || ', ' || ".join(column_and_value(c.column, c.text) for c in self.conditions)
        misfits = " ".join(
            f"WHEN {c.text} IS NOT NULL AND {c.type.cast(c.text)} IS NULL"
            f" THEN {wrong_type_cause(c.column, c.text, c.type)}"
            for c in self.conditions
            if not c.type.is_text
        )
        unseen = " ".join(
            f"WHEN {has_match(c.text, pattern)} THEN {literal(f' ({c.column} has {what})')}"
            for c in self.conditions
            for pattern, what in _UNSEEN.items()
            if c.type.is_text
        )
        hint = f" || CASE {unseen} ELSE '' END" if unseen else ""
        return f"""CASE {misfits}
            WHEN {rows} IS NULL THEN {names} || {literal(f" matches no row of {self.table}")}{hint}
            WHEN {rows} = 1 THEN {names} || {literal(f" matches a row of {self.table} that has no id")}
            ELSE {names} || ' matches ' || CAST({rows} AS VARCHAR) || {literal(f" rows of {self.table}")} END"""


def column_and_value(column: str, text: str) -> str:
    """SQL for `column 'value'`, as messages give it."""
    return f"{literal(f'{column} ')} || coalesce('''' || {text} || '''', 'NULL')"


def wrong_type_cause(column: str, text: str, type_: ColumnType) -> str:
    """SQL for the message about a text that is no value of a type."""
    return f"{column_and_value(column, text)} || {literal(f' is not {type_.noun}')}"


def applicable_lookups(
    lookups: Iterable[Lookup], columns: Sequence[str], source: str, findings: Findings
) -> list[Lookup]:
    """The lines whose name column is among `columns`, with the conditions that those allow, in their spelling."""
    chosen: dict[str, Lookup] = {}
    for line in lookups:
        name = find_name(line.name_column, columns)
        if not name:
            continue
        in_file = [(find_name(ours, columns), ours, theirs) for ours, theirs in line.conditions]
        if absent := ", ".join(f"'{ours}'" for column, ours, _ in in_file if not column):
            findings.warn(
                f"{source} has no column {absent}, so '{name}' is matched without it.",
                line.place,
                code="lookup_condition_dropped",
                column=name,
                missing=[ours for column, ours, _ in in_file if not column],
            )
        output = find_name(line.output, columns)
        if output and output != name:
            findings.error(
                f"{source} has both '{name}' and '{output}', which is looked up from it. Keep one.",
                line.place,
                code="conflicting_columns",
                columns=[name, output],
            )
        elif first := chosen.get(line.output.casefold()):
            findings.error(
                f"line {first.place.line} also gives '{line.output}' for {source}. Keep one.",
                line.place,
                code="repeated_entry",
                column=line.output,
                first_line=first.place.line,
            )
        conditions = tuple((column, theirs) for column, _, theirs in in_file if column)
        chosen[line.output.casefold()] = Lookup(
            conditions, output or line.output, line.table, line.id_column, line.place
        )
    return list(chosen.values())


def bind_lookup(line: Lookup, owner: str, columns: Collection[str], findings: Findings) -> Lookup:
    """The line with its lookup table's spelling of the `columns` that it names."""

    def spelled(name: str) -> str:
        return column_of(owner, columns, name, line.place, findings) or name

    conditions = tuple((ours, spelled(theirs)) for ours, theirs in line.conditions)
    return replace(line, conditions=conditions, id_column=spelled(line.id_column))


def column_of(owner: str, columns: Iterable[str], name: str, place: Place, findings: Findings) -> str | None:
    """The column that a map file calls `name`; if there is none, an error."""
    known = list(columns)
    if not (column := find_name(name, known)):
        findings.error(
            f"{owner} has no column '{name}'. {nearest(name, known)}",
            place,
            code="unknown_column",
            column=name,
            known=known,
        )
    return column


def duplicate_rows(rows: Relation, keys: Sequence[str], relation: Relation | str | None, stored: Sequence[str]) -> str:
    """A query for the rows to skip: `_skipped` is their `_n`, and `_first` that of an earlier row with the same keys.

    `rows` has a position `_n`. `_first` is NULL where the keys equal `stored` in a row of `relation` instead.
    Null equals null among the rows, but nothing in `relation`.
    """
    names = [f"_key{index}" for index in range(len(keys))]

    def keyed(values: Sequence[str]) -> str:
        return ", ".join(f"{value} AS {name}" for value, name in zip(values, names, strict=True))

    def equal(operator: str, other: str) -> str:
        return " AND ".join(f"ours.{name} {operator} {other}.{name}" for name in names)

    ours = f"(SELECT _n, {keyed(keys)} FROM {rows}) AS ours"
    repeated = (
        f"SELECT {', '.join(names)}, min(_n) AS _first FROM {ours} GROUP BY {', '.join(names)} HAVING count(*) > 1"
    )
    query = f"""SELECT _n AS _skipped, _first FROM {ours}
        JOIN ({repeated}) AS repeated ON {equal("IS NOT DISTINCT FROM", "repeated")} WHERE _n > _first"""
    if relation is None:
        return query
    return f"""SELECT _skipped, min(_first) AS _first FROM (
        {query}
        UNION ALL
        SELECT _n, NULL FROM {ours}
        SEMI JOIN (SELECT {keyed(stored)} FROM {relation}) AS theirs ON {equal("=", "theirs")}
    ) AS both_kinds GROUP BY _skipped"""
