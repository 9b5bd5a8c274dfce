"""From a column as it was read to a field: paths into it, transforms, and sub-fields' names."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from functools import partial

from biotope.core.errors import BiotopeError, nearest
from biotope.croissant import jsonpath
from biotope.croissant.jsonpath import Steps
from biotope.croissant.model import Field
from biotope.sources.patterns import count_groups, with_unicode_classes
from biotope.sql.expressions import each, member_of
from biotope.sql.quoting import literal
from biotope.values.shape import TEXT, TEXT_SHAPE, Column, Shape, struct_column


def _over_items(column: Column, change: Callable[[Column], Column]) -> Column:
    """Change a value or, in a list, each item."""
    if not (item := column.shape.item):
        return change(column)
    shape = _over_items(Column("x", item), change).shape
    return Column(each(column.raw, lambda raw: _over_items(Column(raw, item), change).raw), Shape("list", shape))


def _member(column: Column, name: str) -> Column:
    if not (member := column.shape.member(name)):
        known = [known for known, _ in column.shape.members]
        fix = "If the file has changed, run `biotope add --rebake`."
        message = f"the member '{name}' is gone. {nearest(name, known)} {fix}"
        raise BiotopeError(message, code="missing_column", column=name, known=known)
    return Column(member_of(column.raw, member[0]), member[1])


def follow(column: Column, steps: Steps) -> Column:
    """What lies at a path. Several `[*]` give one flat list."""
    if not steps:
        return column
    step, rest, item = steps[0], steps[1:], column.shape.item
    if isinstance(step, str):
        return follow(_over_items(column, lambda struct: _member(struct, step)), rest)
    if not item:
        raise BiotopeError("its jsonPath asks for items of something that is not a list.", code="invalid_json_path")
    if step is not None:
        return follow(Column(f"list_extract({column.raw}, {step + (step >= 0)})", item), rest)
    raw, shape = each(column.raw, lambda x: follow(Column(x, item), rest).raw), follow(Column("x", item), rest).shape
    return Column(f"flatten({raw})", shape) if None in rest else Column(raw, Shape("list", shape))


def transformed(column: Column, transforms: tuple[tuple[str, str], ...]) -> Column:
    """Apply a field's transforms in turn. `format` does nothing here: it is the notation of the declared type."""
    for name, argument in transforms:
        if name == "jsonPath" and column.shape.stored == TEXT:
            column = _in_json_text(column.raw, jsonpath.parse(argument))
        elif name == "jsonPath":
            column = follow(column, jsonpath.parse(argument))
        elif name != "format":
            column = _over_items(column, partial(_on_text, name=name, argument=argument))
    return column


def _in_json_text(text: str, steps: Steps) -> Column:
    """What lies at a path in a cell that holds JSON."""
    parts = (
        f".{json.dumps(step, ensure_ascii=False)}" if isinstance(step, str) else f"[{'*' if step is None else step}]"
        for step in steps
    )
    raw = f"json_extract_string({text}, {literal('$' + ''.join(parts))})"
    return Column(raw, Shape("list", TEXT_SHAPE) if None in steps else TEXT_SHAPE)


def _on_text(column: Column, name: str, argument: str) -> Column:
    if column.shape.members:
        raise BiotopeError(f"the transform {name} needs text, not a struct.", code="invalid_transform", transform=name)
    text = column.shape.text(column.raw)
    if name == "separator":
        return Column(f"string_split({text}, {literal(argument)})", Shape("list", TEXT_SHAPE))
    if name == "replace":
        if not (parts := re.fullmatch(r"((?:\\.|[^\\/])+)/(.*)", argument, re.DOTALL)):
            message = f"the transform replace must be written as pattern/replacement, not {argument!r}."
            raise BiotopeError(message, code="invalid_transform", transform=name)
        count_groups(parts[1])
        pattern = literal(with_unicode_classes(parts[1]))
        return Column(f"regexp_replace({text}, {pattern}, {literal(parts[2])}, 'g')", TEXT_SHAPE)
    pattern = literal(f"^(?:{with_unicode_classes(argument)})")
    numbers = range(1, count_groups(argument) + 1) or [0]
    groups = [f"nullif(regexp_extract({text}, {pattern}, {n}), '')" for n in numbers]
    return Column(
        f"CASE WHEN regexp_matches({text}, {pattern}) THEN coalesce({', '.join(groups)}) ELSE {text} END", TEXT_SHAPE
    )


def member_name(sub: Field, struct: Shape) -> str:
    """The name in the file of a struct's sub-field."""
    names = [sub.name]
    if source := sub.source:
        paths = [source.path, *(jsonpath.parse(path) for name, path in source.transforms if name == "jsonPath")]
        keys = [step for path in paths for step in path if isinstance(step, str)]
        names = [*keys[-1:], sub.name, source.column.rpartition("/")[2]]
    return next((name for name in names if struct.member(name)), sub.name)


def covers(field: Field, shape: Shape) -> bool:
    """Whether a shape that a sample showed holds all that the field declares."""
    declared = field.shape
    while shape.item:
        shape, declared = shape.item, declared.item or declared
    if declared.item or declared.kind == "unknown" or (field.source and field.source.path):
        return False
    members = (shape.member(member_name(sub, shape)) for sub in field.sub_fields)
    return all(member and covers(sub, member[1]) for sub, member in zip(field.sub_fields, members, strict=True))


def with_sub_fields(column: Column, field: Field) -> Column:
    """Give a struct's members the names and transforms that the manifest has for them."""

    def renamed(struct: Column) -> Column:
        members = {name: _member(struct, name) for name, _ in struct.shape.members}
        for sub in field.sub_fields:
            name = member_name(sub, struct.shape)
            steps = tuple(step for step in (sub.source.transforms if sub.source else ()) if step[0] != "jsonPath")
            members[(struct.shape.member(sub.name) or [sub.name])[0]] = with_sub_fields(
                transformed(_member(struct, name), steps), sub
            )
        return struct_column(struct.raw, members)

    return _over_items(column, renamed) if field.sub_fields else column
