"""The type of a field, and the SQL that gets its value or its text from what the file holds."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from biotope.sql.expressions import each, member_of, struct_of
from biotope.sql.quoting import quote
from biotope.values.grammar import SQL_TYPES, ValueKind
from biotope.values.notation import STANDARD, Notation

Route = tuple[str | None, ...]  # from a value to a part of it: a member's name, or None for a list's items

_NATIVE_KINDS: dict[str, ValueKind] = {
    **dict.fromkeys(("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "UTINYINT", "USMALLINT", "UINTEGER"), "integer"),
    **dict.fromkeys(("FLOAT", "DOUBLE"), "float"),
    **dict.fromkeys(("TIMESTAMP", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS"), "datetime"),
    "TIMESTAMP WITH TIME ZONE": "datetime",
    "BOOLEAN": "boolean",
    "DATE": "date",
}
TEXT, JSON = "VARCHAR", "JSON"  # values of `Shape.stored`; a JSON leaf is a VARCHAR that may hold `true` or `false`


def name_key(name: str) -> str:
    """The form in which names of columns and members are compared: trimmed, and without letter case."""
    return name.strip().casefold()


def native_kind(sql_type: str) -> ValueKind:
    """The kind that holds every value of a type exactly."""
    return _NATIVE_KINDS.get(sql_type, "text")


@dataclass(frozen=True)
class Shape:
    """The type of a field: a scalar, a list of `item`, or a struct of `members`.

    `stored` is the SQL type in which a scalar was read, if that is not `sql_type`. An integer in a CSV file is stored
    as VARCHAR, and its value is parsed from that text in the file's notation. The kind `unknown` is for a manifest that
    declares no type; opening the records replaces it with what the data shows.
    """

    kind: ValueKind
    item: Shape | None = None
    members: tuple[tuple[str, Shape], ...] = ()
    stored: str = ""
    notation: Notation = STANDARD

    @property
    def sql_type(self) -> str:
        """The type of `value()`: VARCHAR, BIGINT, DOUBLE, BOOLEAN, DATE, TIMESTAMP (UTC), or lists and structs."""
        if self.item:
            return f"{self.item.sql_type}[]"
        if self.members:
            return f"STRUCT({', '.join(f'{quote(name)} {shape.sql_type}' for name, shape in self.members)})"
        return SQL_TYPES.get(self.kind, "VARCHAR")

    @property
    def parsed(self) -> bool:
        """Whether this is a scalar whose value is read from its text, and so may not fit."""
        return bool(self.stored) and self.kind not in ("text", native_kind(self.stored))

    def member(self, name: str) -> tuple[str, Shape] | None:
        """A struct's member and its real name, ignoring case. Its raw SQL is `struct_extract(raw, 'real name')`."""
        return next((member for member in self.members if name_key(member[0]) == name_key(name)), None)

    def value(self, raw: str) -> str:
        """The typed value, for properties, `where` and `expr`."""
        if self.item:
            return each(raw, self.item.value)
        if self.members:
            values = {name: Column(shape.value(member_of(raw, name)), shape) for name, shape in self.members}
            return struct_column(raw, values).raw
        if self.stored in ("", self.sql_type):
            return raw
        if self.kind == "text" or self.parsed:
            return self.notation.read(self.kind, self.text(raw))
        return f"CAST({raw} AS {self.sql_type})"

    def text(self, raw: str) -> str:
        """A scalar's text, for ids: as in the file or, where the file has types, as Python's `str` would give it."""
        stored = self.stored or self.sql_type
        if stored == JSON and self.kind == "boolean":
            return f"CASE {raw} WHEN 'true' THEN 'True' WHEN 'false' THEN 'False' ELSE {raw} END"
        if stored in (TEXT, JSON):
            return raw
        if stored == "BOOLEAN":
            return f"CASE WHEN {raw} THEN 'True' WHEN NOT {raw} THEN 'False' END"
        if stored == "FLOAT":
            return f"CAST(CAST({raw} AS DOUBLE) AS VARCHAR)"
        if stored.startswith("DECIMAL"):  # DuckDB leaves out the 0 of 0.50 where the type has no room for it
            return rf"regexp_replace(CAST({raw} AS VARCHAR), '^(-?)\.', '\10.')"
        if stored == "TIMESTAMP WITH TIME ZONE":
            return f"({_with_microseconds(f'CAST({raw} AS TIMESTAMP)')} || '+00:00')"
        if stored == "TIME" or native_kind(stored) == "datetime":
            return _with_microseconds(raw, 8 if stored == "TIME" else 19)
        return f"CAST({raw} AS VARCHAR)"

    def iso_text(self, raw: str) -> str:
        """The text of a date or a time in ISO 8601, with its zone: as in the file, if it is written so there."""
        if not self.notation.date_format:
            return self.text(raw)
        text = Shape(self.kind).text(self.value(raw))
        return f"({text} || '+00:00')" if "%z" in self.notation.date_format else text

    def leaves(self, route: Route = ()) -> Iterator[tuple[Route, Shape]]:
        """The scalars in a value of this shape."""
        if self.item:
            yield from self.item.leaves((*route, None))
        elif not self.members:
            yield route, self
        for name, shape in self.members:
            yield from shape.leaves((*route, name))

    def with_leaves(self, change: Callable[[Route, Shape], Shape], route: Route = ()) -> Shape:
        """The shape with `change` applied to each scalar in it."""
        if self.item:
            return replace(self, item=self.item.with_leaves(change, (*route, None)))
        if self.members:
            members = tuple((name, shape.with_leaves(change, (*route, name))) for name, shape in self.members)
            return replace(self, members=members)
        return change(route, self)


TEXT_SHAPE = Shape("text", stored=TEXT)


@dataclass(frozen=True)
class Column:
    """A field in a relation. A list's raw SQL can be unnested, which gives the raw SQL of `shape.item`."""

    raw: str
    shape: Shape


def struct_column(raw: str, members: dict[str, Column]) -> Column:
    """The struct `raw` with these members in place of its own."""
    shape = Shape("struct", members=tuple((name, member.shape) for name, member in members.items()))
    if all(member.raw == member_of(raw, name) for name, member in members.items()):
        return Column(raw, shape)
    packed = struct_of((name, member.raw) for name, member in members.items())
    return Column(f"CASE WHEN {raw} IS NOT NULL THEN {packed} END", shape)


def _with_microseconds(moment: str, seconds_end: int = 19) -> str:
    """A time's text, with six digits in a fraction of a second as in Python. DuckDB leaves out the last zeros."""
    text, full = f"CAST({moment} AS VARCHAR)", seconds_end + 7
    return (
        f"CASE WHEN length({text}) BETWEEN {seconds_end + 2} AND {full} THEN rpad({text}, {full}, '0') ELSE {text} END"
    )
