"""Measure the values of opened records: what a user needs to know to choose ids."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from biotope.engine.base import Engine
from biotope.sql.expressions import member_of
from biotope.sql.quoting import literal
from biotope.sql.relation import Relation
from biotope.values.shape import TEXT, Column, Route, Shape, name_key

# A URL up to its last part, a CURIE's prefix, or the letters before a number.
_PREFIXES = (r"^(\w+://\S*[/#=])[^\s/#=]+$", r"^([A-Za-z][\w.-]*::?)[^\s/]", r"^([A-Za-z]+[_.-]?)[0-9]\S*$")
_COMMON = 0.05  # the least share of a field's values that a prefix must have


@dataclass(frozen=True)
class Profile:
    """What one field's values are like.

    For a list, `null_share` counts the rows without an item, and the rest describes the items. A struct has only
    `null_share`.
    """

    null_share: float
    distinct: int | None = None
    unique: bool | None = None  # no value comes twice
    prefixes: tuple[tuple[str, float], ...] = ()


def sample_rows(engine: Engine, relation: Relation, columns: dict[str, Column], count: int) -> list[dict[str, Any]]:
    """The first rows. A cell of a delimited file is given as its text, since that is what ids are made of."""

    def as_shown(_: Route, leaf: Shape) -> Shape:
        return replace(leaf, kind="text") if leaf.stored == TEXT or leaf.kind in ("date", "datetime") else leaf

    cells = (
        f"CAST(to_json({column.shape.with_leaves(as_shown).value(column.raw)}) AS VARCHAR)"
        for column in columns.values()
    )
    rows = engine.rows("sample", f"SELECT {', '.join(cells)} FROM {relation} ORDER BY _file, _row LIMIT {count}")
    return [
        {name: cell and json.loads(cell, parse_constant=str) for name, cell in zip(columns, row, strict=True)}
        for row in rows
    ]


def profiles(
    engine: Engine, relation: Relation, name: str, column: Column
) -> Iterator[tuple[tuple[str, ...], Profile]]:
    """The profile of a field, then of each member, by their folded path."""
    yield from _walk(engine, f"SELECT {column.raw} AS v FROM {relation}", column.shape, (name_key(name),))


def _walk(
    engine: Engine, values: str, shape: Shape, path: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], Profile]]:
    """Profile the column `v` of the query `values`, and then its members."""
    missing = "v IS NULL OR array_length(v) = 0" if shape.item else "v IS NULL"
    total, nulls = engine.row("profile_nulls", f"SELECT count(*), count(*) FILTER ({missing}) FROM ({values})")
    if not total:
        return
    while shape.item:
        values, shape = f"SELECT unnest(v) AS v FROM ({values})", shape.item
    if shape.kind != "struct":
        yield path, _of_scalars(engine, f"SELECT {shape.text('v')} AS v FROM ({values})", nulls / total)
        return
    yield path, Profile(nulls / total)
    for name, member in shape.members:
        inner = f"SELECT {member_of('v', name)} AS v FROM ({values}) WHERE v IS NOT NULL"
        yield from _walk(engine, inner, member, (*path, name_key(name)))


def _of_scalars(engine: Engine, texts: str, null_share: float) -> Profile:
    """Profile the column `v` of the query `texts`. One query groups it by prefix, and gives the totals in each row."""
    prefixes = ", ".join(f"nullif(regexp_extract(v, {literal(pattern)}, 1), '')" for pattern in _PREFIXES)
    groups = engine.rows(
        "profile_values",
        "SELECT prefix, sum(n), count(*), sum(sum(n)) OVER (), sum(count(*)) OVER ()\n"
        f"FROM (SELECT CASE WHEN ascii(v) >= ascii('A') THEN coalesce({prefixes}) END AS prefix, count(*) AS n"
        f" FROM ({texts}) WHERE v IS NOT NULL GROUP BY v)\nGROUP BY prefix ORDER BY 2 DESC, 1 LIMIT 4",
    )
    if not groups:
        return Profile(null_share, 0, False)
    *_, total, distinct = groups[0]
    common = [(prefix, n / total) for prefix, n, kinds, *_ in groups if prefix and kinds > 1 and n >= _COMMON * total]
    return Profile(null_share, int(distinct), distinct == total, tuple(common[:3]))
