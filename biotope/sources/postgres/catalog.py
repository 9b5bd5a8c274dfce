"""Find the chosen tables on the server, with their columns, keys and references."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from biotope.core.errors import BiotopeError, Findings, Place, nearest
from biotope.sources.postgres.connection import Connection

_TABLES = """
    SELECT c.oid, n.nspname, c.relname, pg_table_is_visible(c.oid), c.relkind IN ('r', 'p') AND NOT c.relispartition
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname !~ '^(pg_|information_schema$)' ORDER BY 2, 3"""
_COLUMNS = """
    SELECT a.attname,
        CASE t.typtype WHEN 'd' THEN format_type(t.typbasetype, t.typtypmod) ELSE format_type(t.oid, a.atttypmod) END
    FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
    WHERE a.attrelid = %s AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum"""
_KEY = """
    SELECT a.attname FROM pg_constraint c, unnest(c.conkey) WITH ORDINALITY AS key(attnum, place), pg_attribute a
    WHERE c.conrelid = %s AND c.contype = 'p' AND a.attrelid = c.conrelid AND a.attnum = key.attnum ORDER BY place"""
_REFERENCES = """
    SELECT ours.attname, c.confrelid, theirs.attname FROM pg_constraint c
    JOIN pg_attribute ours ON ours.attrelid = c.conrelid AND ours.attnum = c.conkey[1]
    JOIN pg_attribute theirs ON theirs.attrelid = c.confrelid AND theirs.attnum = c.confkey[1]
    WHERE c.conrelid = %s AND c.contype = 'f' AND cardinality(c.conkey) = 1 ORDER BY c.conname"""


@dataclass(frozen=True)
class ServerTable:
    """A table or view. `references` gives a column's target as the `oid` of a chosen table, and its column."""

    oid: int
    schema: str
    table: str
    name: str  # of its record set: the table's own, unless a chosen table of another schema has that too
    columns: Mapping[str, str]  # with PostgreSQL's name of each type
    key: tuple[str, ...]
    references: Mapping[str, tuple[int, str]]

    @property
    def full_name(self) -> str:
        return f"{self.schema}.{self.table}"


def find_tables(connection: Connection, wanted: Sequence[str], shown: str) -> list[ServerTable]:
    """The tables or views that are `wanted`, as `table` or `schema.table`. If none is, the search path's tables."""
    listed = connection.execute(_TABLES).fetchall()
    oids = {f"{schema}.{table}": oid for oid, schema, table, _, _ in listed}
    oids |= {table: oid for oid, _, table, is_visible, _ in listed if is_visible}
    folded = {name.casefold(): oid for name, oid in oids.items()}
    chosen, findings = {oids.get(name) or folded.get(name.casefold()) for name in wanted}, Findings()
    for name in wanted:
        if name.casefold() not in folded:
            known = [table if is_visible else f"{schema}.{table}" for _, schema, table, is_visible, _ in listed]
            message = f"there is no table '{name}'. {nearest(name, known)}"
            findings.error(message, Place(shown), code="unknown_table", table=name, known=known)
    findings.stop_on_errors()
    chosen = chosen or {oid for oid, _, _, is_visible, is_table in listed if is_visible and is_table}
    if not chosen:
        message = "its search path has no table. Name those to take with --table SCHEMA.TABLE."
        raise BiotopeError(message, Place(shown), code="no_tables", known=list(oids))
    uses = Counter(table for oid, _, table, *_ in listed if oid in chosen)
    return [
        ServerTable(
            oid,
            schema,
            table,
            table if uses[table] == 1 or is_visible else f"{schema}_{table}",
            dict(connection.execute(_COLUMNS, [oid]).fetchall()),
            tuple(column for (column,) in connection.execute(_KEY, [oid])),
            {ours: (to, theirs) for ours, to, theirs in connection.execute(_REFERENCES, [oid]) if to in chosen},
        )
        for oid, schema, table, is_visible, _ in listed
        if oid in chosen
    ]
