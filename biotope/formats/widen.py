"""Give one shape to a column that several files hold in different ones, without losing a value.

A value becomes a list of one, a text becomes the member `text` of a struct, and numbers beside text become text.
"""

from __future__ import annotations

from collections.abc import Sequence

from biotope.sql.expressions import each, member_of, struct_of
from biotope.sql.quoting import quote
from biotope.values.shape import TEXT, TEXT_SHAPE, Shape, name_key

_OWN_TEXT = "text"


def widest(shapes: Sequence[Shape]) -> Shape:
    """The shape that holds the values of all of these."""
    if any(shape.item for shape in shapes):
        return Shape("list", widest([shape.item or shape for shape in shapes]))
    if any(shape.members for shape in shapes):
        groups: dict[str, tuple[str, list[Shape]]] = {}
        for name, member in (pair for shape in shapes for pair in shape.members or [(_OWN_TEXT, shape)]):
            groups.setdefault(name_key(name), (name, []))[1].append(member)
        return Shape("struct", members=tuple((name, widest(members)) for name, members in groups.values()))
    if len(set(shapes)) == 1:
        return shapes[0]
    if {shape.kind for shape in shapes} == {"integer"}:
        return Shape("integer", stored="BIGINT")
    return TEXT_SHAPE


def widened(raw: str, shape: Shape, wide: Shape) -> str:
    """The SQL of a value in a wider shape."""
    if shape == wide:
        return raw
    if (item := wide.item) and (own := shape.item):
        return each(raw, lambda value: widened(value, own, item))
    if item:
        return f"CASE WHEN {raw} IS NOT NULL THEN [{widened(raw, shape, item)}] END"
    if not wide.members:
        return shape.text(raw) if wide.stored == TEXT else f"CAST({raw} AS {wide.stored})"
    held = {name_key(name): (member_of(raw, name), member) for name, member in shape.members}
    held = held or {_OWN_TEXT: (raw, shape)}
    members = (
        (name, widened(*held[name_key(name)], member) if name_key(name) in held else null_of(member))
        for name, member in wide.members
    )
    return f"CASE WHEN {raw} IS NOT NULL THEN {struct_of(members)} END"


def null_of(shape: Shape) -> str:
    """A null of the type in which the shape is stored."""
    return f"CAST(NULL AS {_stored_type(shape)})"


def _stored_type(shape: Shape) -> str:
    if shape.item:
        return f"{_stored_type(shape.item)}[]"
    members = ", ".join(f"{quote(name)} {_stored_type(member)}" for name, member in shape.members)
    return f"STRUCT({members})" if members else shape.stored
