"""Compare the fields of a dictionary with the columns of tables that exist."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from biotope.loaders.dictionary.cells import KINDS
from biotope.loaders.dictionary.database import Tables
from biotope.loaders.dictionary.model import INGESTED_AT, Entity, EntityField
from biotope.values.shape import native_kind


def column_types(tables: Tables) -> dict[str, str]:
    return {column: kind for columns in tables.values() for column, kind in columns.items()}


def changes(entity: Entity, tables: Tables, before: Entity | None, *, may_add: bool) -> Iterator[tuple[str, str]]:
    """Each field or column that does not fit the stored rows, and how. `before` is the entity as they were loaded."""
    stored, fields = column_types(tables), {field.name: field for field in entity.fields}
    earlier = {field.name: field for field in before.fields} if before else {}
    helpers = {field.ancestors_column for field in earlier.values() if field.hierarchical}
    for column in stored:
        if column not in entity.columns and column not in helpers:
            yield column, "stored, but not declared"
    for name, field in fields.items():
        if name not in stored:
            if field.key or not may_add:
                yield name, "a key that is not stored" if field.key else "declared, but not stored"
        elif stored[name] != field.sql_type:
            yield name, f"stored as {stored[name]}, but declared as {field.sql_type}"
        elif earlier.get(name, field) != field or (field.hierarchical and field.ancestors_column not in stored):
            yield name, "another key, coding or reference"


def is_foreign(tables: Tables, before: Entity | None) -> bool:
    """Whether another program made these tables."""
    return bool(tables) and not (before and column_types(tables) == before.columns)


def as_found(entity: Entity, tables: Tables) -> Entity:
    """The entity, without the hierarchies for whose ancestors the tables of another program have no column."""
    stored = {column.lower() for column in column_types(tables)}
    fields = (
        replace(f, flat=True, hierarchical=False) if f.hierarchical and f.ancestors_column.lower() not in stored else f
        for f in entity.fields
    )
    return replace(entity, fields=tuple(fields))


def respelled(entity: Entity, tables: Tables) -> Tables:
    """The tables of another program, with their columns in the dictionary's letter case."""
    names = {column.lower(): column for column in (*entity.columns, INGESTED_AT)}
    return {
        table: {names.get(column.lower(), column): kind for column, kind in columns.items()}
        for table, columns in tables.items()
    }


def misfits(entity: Entity, tables: Tables) -> Iterator[tuple[str, str]]:
    """Each field that does not describe a column of another program's tables, and how."""
    stored = column_types(tables)
    for field in entity.fields:
        if field.name not in stored:
            yield field.name, "declared, but not stored"
        elif not _describes(field, stored[field.name]):
            yield field.name, f"stored as {stored[field.name]}, but declared as {field.sql_type}"


def _describes(field: EntityField, sql_type: str) -> bool:
    item = sql_type.removesuffix("[]")
    kind = "float" if item.startswith("DECIMAL") else native_kind(item)
    fits = field.type == "string" or kind == KINDS[field.type] or (kind, field.type) == ("integer", "float")
    return fits and field.multi_select == (item != sql_type)
