"""A field that has a constant `value` in place of a source."""

from __future__ import annotations

import json
from typing import Any

from biotope.core.errors import BiotopeError
from biotope.croissant.jsonld import as_list
from biotope.croissant.model import Field
from biotope.sql.expressions import struct_of
from biotope.sql.quoting import literal
from biotope.values.shape import TEXT_SHAPE, Column, Shape


def constant_column(field: Field) -> Column:
    """The value with all its scalars as text, which the field's declared types then read like a file's."""
    stored = field.shape.with_leaves(lambda route, leaf: TEXT_SHAPE)
    try:
        return Column(_sql(field.node.terms["value"], stored), stored)
    except ValueError:
        message = f"the value of '{field.name}' does not have the shape that the field declares."
        raise BiotopeError(message, field.node.place, code="unsupported_field", field=field.name) from None


def _sql(value: Any, shape: Shape) -> str:
    if isinstance(value, dict) and "@value" in value:
        value = value["@value"]
    if isinstance(value, str) and (shape.members or (shape.item and value.startswith("["))):
        value = json.loads(value)
    if value is None:
        return f"CAST(NULL AS {shape.sql_type})"
    if shape.item:
        return f"CAST([{', '.join(_sql(item, shape.item) for item in as_list(value))}] AS {shape.sql_type})"
    if shape.members:
        if not isinstance(value, dict):
            raise ValueError
        given = {name.rpartition("/")[2]: member for name, member in value.items()}
        return struct_of((name, _sql(given.get(name), member)) for name, member in shape.members)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return f"CAST({literal(text)} AS VARCHAR)"
