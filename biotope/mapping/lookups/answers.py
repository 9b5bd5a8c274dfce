"""Read a lookup into a table of answers."""

from __future__ import annotations

from dataclasses import dataclass

from biotope.engine.base import Engine
from biotope.mapping.lookups.bind import BoundLookup, LookupQuery
from biotope.mapping.model import LookupSpec
from biotope.mapping.selector import texts
from biotope.model.claims import Numbering
from biotope.sql.query import constant_rows, select, subquery, with_steps
from biotope.sql.quoting import union_all
from biotope.sql.relation import Relation
from biotope.values.shape import Column, Shape


@dataclass(frozen=True)
class Answers:
    """A lookup's `table` has a row for each `key` and distinct `value`, both as text.

    `file` and `row` are those of the first row that gives the value. A key has `choices` values, and `choice` numbers
    them from 1, in their sorted order.
    """

    table: Relation
    spec: LookupSpec
    shape: Shape
    files: tuple[str, ...]
    numbering: Numbering


def listed_pairs(lookup: BoundLookup) -> str:
    """A query for `answer_table`, from a lookup's `values`. A null there is an answer, and a list gives several."""
    pairs = [
        (key, None if item is None else str(item), lookup.lines[key])
        for key, value in (lookup.spec.values or {}).items()
        for item in (value if isinstance(value, list) else [value])
    ]
    return f"{constant_rows(pairs, key='VARCHAR', value='VARCHAR', _row='BIGINT')}, 0 AS key_number, 0 AS _file"


def table_pairs(query: LookupQuery, rows: Relation) -> str:
    """A query for `answer_table`, from the rows of a record set. A row without a key or a value answers nothing."""
    by_key = []
    for number, key in enumerate(query.keys):
        keyed = select([f"{_each_text(key)} AS key", f"{texts(query.value).raw} AS value", "_file, _row"], rows)
        value = "unnest(value) AS value" if query.value.shape.item else "value"
        by_key.append(select(["key", value, "_row", f"{number} AS key_number", "_file"], subquery(keyed)))
    return select(["*"], subquery(union_all(by_key)), where="key IS NOT NULL AND value IS NOT NULL")


def _each_text(column: Column) -> str:
    return f"unnest({texts(column).raw})" if column.shape.item else texts(column).raw


def answer_table(engine: Engine, name: str, pairs: str, shape: Shape) -> Relation:
    """The table of `Answers`, from a query of `key`, `value`, `key_number`, `_file` and `_row`.

    Most keys come once. Only the others are sorted and compared, which costs several times as much.
    """
    with engine.scope() as scope:
        given = engine.view(f"{name}_pairs", pairs)
        repeats = select(["key", "min(key_number) AS key_number"], given, group_by="key", having="count(*) > 1")
        repeated = engine.table(f"{name}_repeated_keys", repeats)
        only = "CAST(1 AS BIGINT) AS choice, CAST(1 AS BIGINT) AS choices"
        once = select(
            ["key, value, _file AS file, _row AS row", only], given, joins=[f"ANTI JOIN {repeated} USING (key)"]
        )
        firsts = select(
            ["key", "value", "min(struct_pack(_file := _file, _row := _row)) AS origin"],
            given,
            joins=[f"SEMI JOIN {repeated} USING (key, key_number)"],
            group_by="key, value",
        )
        numbered = [
            "key, value, struct_extract(origin, '_file'), struct_extract(origin, '_row')",
            f"row_number() OVER (PARTITION BY key ORDER BY {shape.value('value')}, value)",
            "count(*) OVER (PARTITION BY key)",
        ]
        query = with_steps({"firsts": firsts}, union_all([once, select(numbered, "firsts")]))
        return scope.keep(engine.table(name, query))
