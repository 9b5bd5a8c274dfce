"""The two things that a file's good rows become: new rows of a table, or keys in the JSON of stored rows."""

from __future__ import annotations

from typing import Protocol

from biotope.core.errors import BiotopeError
from biotope.engine.duckdb import DuckDB
from biotope.loaders.ingest.casts import TEXT
from biotope.loaders.ingest.database import TargetDatabase
from biotope.loaders.ingest.matching import column_and_value, duplicate_rows
from biotope.loaders.ingest.plan import FilePlan, Pairs
from biotope.loaders.ingest.rows import RowQuery
from biotope.sql.query import no_rows
from biotope.sql.quoting import literal, quote
from biotope.sql.relation import Relation


class Sink(Protocol):
    """Where a file's good rows go. Its constructor adds the values and checks that it needs to the `RowQuery`."""

    def skipped(self, good: Relation) -> str | None:
        """A query for the good rows that add nothing, as `matching.duplicate_rows` gives them."""

    def write(self, new: Relation, *, dry_run: bool) -> None: ...


class NewRows:
    """Inserts the rows into a table."""

    def __init__(self, database: TargetDatabase, plan: FilePlan, rows: RowQuery) -> None:
        self._database, self._plan = database, plan
        self._values = {field.name: rows.stored(column, field) for column, field in plan.stored.items()}
        self._keys = [rows.value(key.column, key.type) for key in plan.keys]
        for key, value in zip(plan.keys, self._keys, strict=True):
            cause = f"{key.column} is NULL, which equals nothing stored, so another run would load the row again"
            rows.warn(code="null_duplicate_key", fails=f"{value} IS NULL", cause=literal(cause))

    def skipped(self, good: Relation) -> str | None:
        fields = [(key.field, key.type) for key in self._plan.keys if key.field]
        if not fields:
            return None
        relation = self._database.fetch("stored_keys", self._plan.table, [field.name for field, _ in fields])
        stored = [type_.cast(quote(f.name)) if f.type.is_text else quote(f.name) for f, type_ in fields]
        return duplicate_rows(good, self._keys, relation, stored)

    def write(self, new: Relation, *, dry_run: bool) -> None:
        table, values = self._plan.table, dict(self._values)
        sequenced = [field for field in self._plan.counters if field.sequence and not dry_run]
        for field in self._plan.counters:
            # A sequence does not roll back, so a dry run leaves it alone and numbers the rows itself.
            if field.name not in values and field not in sequenced:
                stored = self._database.fetch(f"numbered{len(values)}", table, [field.name])
                highest = f"(SELECT coalesce(max({quote(field.name)}), 0) FROM {stored})"
                values[field.name] = f"{highest} + row_number() OVER (ORDER BY _n)"
            elif field.name not in values:
                self._database.catch_up(table, field)
        self._database.insert(table, list(values), f"SELECT {', '.join(values.values())} FROM {new} ORDER BY _n")
        for field in sequenced:
            if field.name in values:
                self._database.catch_up(table, field)


class JsonPairs:
    """Merges keys and values into a JSON column. Of two values for one key, the later wins. NULL is no value."""

    def __init__(self, engine: DuckDB, database: TargetDatabase, plan: FilePlan, pairs: Pairs, rows: RowQuery) -> None:
        self._engine, self._database, self._table, self._pairs = engine, database, plan.table, pairs
        self._keys = [rows.value(key.column, key.type) for key in plan.keys]
        self._parent = rows.value(pairs.parent, pairs.id_field.type)
        self._list = _one_pair(rows, pairs.key, pairs.value) if pairs.key else _pair_list(rows, pairs.value)
        if all(line.output != pairs.parent for line, _ in plan.lookups):
            name, text = pairs.id_field.name, rows.text(pairs.parent)
            match = rows.match(plan.table, name, [(pairs.parent, text, name)])
            rows.check(code="lookup_failed", fails=f"{match.id} IS NULL", cause=match.cause)

    def skipped(self, good: Relation) -> str | None:
        query = (
            duplicate_rows(good, self._keys, None, []) if self._keys else no_rows(_skipped="BIGINT", _first="BIGINT")
        )
        repeats = self._engine.table("repeats", query)
        id_column, json_column = self._pairs.id_field.name, self._pairs.json_field.name
        parents = self._database.fetch("parents", self._table, [id_column, json_column])
        pointer = "'/' || replace(replace(key, '~', '~0'), '/', '~1')"
        self._engine.table(
            "changes",
            f"""SELECT DISTINCT last.*, json_type(stored) AS kind FROM (
                SELECT id, pair.key AS key, arg_max(pair.value, (_n, place)) AS value, max(_n) AS _n FROM (
                    SELECT _n, {self._parent} AS id, unnest({self._list}) AS pair,
                        generate_subscripts({self._list}, 1) AS place
                    FROM {good} ANTI JOIN {repeats} ON _n = _skipped
                ) WHERE pair.value IS NOT NULL GROUP BY id, pair.key
            ) AS last JOIN (
                SELECT {quote(id_column)} AS parent, nullif(CAST({quote(json_column)} AS VARCHAR), '') AS stored
                FROM {parents}
            ) ON id = parent WHERE json_extract_string(stored, {pointer}) IS DISTINCT FROM value""",
        )
        other = "SELECT id, lower(kind) FROM changes WHERE kind NOT IN ('OBJECT', 'NULL') ORDER BY id LIMIT 1"
        for parent, kind in self._engine.rows("objects", other):
            where = f"{self._table.name}.{json_column} of {id_column} {parent}"
            raise BiotopeError(
                f"{where} holds JSON of type {kind}, which takes no keys. Make it an object or NULL.",
                code="not_a_json_object",
                table=self._table.name,
                column=json_column,
                id=str(parent),
                type=kind,
            )
        return f"""SELECT _n AS _skipped, _first FROM {good} AS good
            ANTI JOIN changes USING (_n) LEFT JOIN {repeats} ON _n = _skipped"""

    def write(self, new: Relation, *, dry_run: bool) -> None:
        members = "string_agg(to_json(key) || ':' || to_json(value), ',' ORDER BY key)"
        patches = f"SELECT id, '{{' || {members} || '}}' AS patch FROM changes GROUP BY id"
        self._database.merge_json(self._table, self._pairs.id_field.name, self._pairs.json_field.name, patches)


def _one_pair(rows: RowQuery, key_column: str, value_column: str) -> str:
    key, value = rows.value(key_column, TEXT), rows.value(value_column, TEXT)
    rows.check(code="missing_value", fails=f"coalesce({key}, '') = ''", cause=literal(f"{key_column} needs a value"))
    return f"[{{key: {key}, value: {value}}}]"


def _pair_list(rows: RowQuery, column: str) -> str:
    """`a:1,b:2`. A value may hold colons."""
    text = rows.text(column)
    items = rows.named(f"list_filter(string_split({text}, ','), lambda item: trim(item) <> '')", column)
    malformed = rf"list_filter({items}, lambda item: NOT regexp_matches(item, '^\s*[^:\s][^:]*:'))[1]"
    rows.check(
        code="malformed_pair",
        fails=f"{malformed} IS NOT NULL",
        cause=f"{column_and_value(f'{column} item', malformed)} || ' is not key:value'",
    )
    key, value = "item[:strpos(item, ':') - 1]", "item[strpos(item, ':') + 1:]"
    return f"list_transform({items}, lambda item: {{key: trim({key}), value: trim({value})}})"
