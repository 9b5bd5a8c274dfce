"""Read the fields of a record set that come from one FileObject or FileSet, or from its inline data."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from biotope.core.errors import BiotopeError, Place
from biotope.croissant.model import Field, RecordSet, Resource, Source
from biotope.formats.file import find_encoding, is_binary
from biotope.sources import extract
from biotope.sources.locate import DataFile, Locator
from biotope.formats.base import Reading, Wanted, aliased, format_of, of_file
from biotope.sql.quoting import quote
from biotope.values.shape import Column, Shape, name_key

Sourced = tuple[Field, Source]


@contextmanager
def about(field: Field) -> Iterator[None]:
    """Put an error that names no file at the field's place in the manifest."""
    try:
        yield
    except BiotopeError as error:
        if error.findings[0].place.file:
            raise
        raise BiotopeError(f"the field '{field.name}': {error.findings[0].message}", field.node.place) from error


def sourced(fields: Sequence[Field]) -> Iterator[Sourced]:
    """The fields that have a source, looking into those that are only made of sub-fields."""
    for field in fields:
        yield from [(field, field.source)] if field.source else sourced(field.sub_fields)


def read_inline(reading: Reading, record_set: RecordSet, fields: Sequence[Sourced], shown: str) -> list[Column]:
    path = reading.engine.scratch / f"{reading.relation}.inline.jsonl"
    rows = [row.raw for row in record_set.node.nodes("data")]
    with path.open("w", encoding="utf-8") as file:
        for row in rows or [{}]:
            values = {field.name: value for key, value in row.items() if (field := record_set.field(key))}
            file.write(json.dumps({field.name: values.get(field.name) for field in record_set.fields}) + "\n")
    reading.files, reading.limit = [DataFile(path, path.name, shown)], reading.limit if rows else 0
    found = reading.json([Wanted((field.name,), lambda shape: False) for field, _ in fields])
    return [column for _, column in found]


def read_resource(
    reading: Reading, locator: Locator, record_set: RecordSet, resource: Resource, fields: Sequence[Sourced]
) -> list[Column]:
    """What a row is, a record or a line or a file, depends on all fields from the resource, not on those asked for."""
    siblings = [source for _, source in sourced(record_set.fields) if source.resource == resource.id]
    properties = {source.file_property for source in (*siblings, *(source for _, source in fields))}
    by_line = bool(properties & {"lines", "lineNumbers"})
    by_file = "" not in properties and not by_line
    only_names = by_file and all(source.file_property != "content" for _, source in fields)
    nested = any(locator.resource(name).containers for name in resource.containers)
    reading.files = locator.files(resource, None if only_names and not nested else reading.engine.scratch)
    of_files = {
        "fullpath": of_file([file.name for file in reading.files]),
        "filename": of_file([Path(file.name).name for file in reading.files]),
    }
    records = [(field, source) for field, source in fields if not source.file_property]
    found = {}
    if "" in properties:
        found = dict(
            zip((field for field, _ in records), _read_records(reading, record_set, resource, records), strict=True)
        )
    elif only_names:
        reading.listing()
    else:
        of_files["lines" if by_line else "content"] = reading.text(by_line=by_line)
    of_files["lineNumbers"] = Column("(_row - 1)", Shape("integer", stored="BIGINT"))
    for field, source in fields:
        if source.file_property and source.file_property not in of_files:
            with about(field):
                raise BiotopeError(f"a file's {source.file_property} cannot be read beside its columns or lines.")
    return [found.get(field) or of_files[source.file_property] for field, source in fields]


def _read_records(
    reading: Reading, record_set: RecordSet, resource: Resource, fields: Sequence[Sourced]
) -> list[Column]:
    kind = format_of(reading.files[0].name, resource.formats)
    if not kind:
        _refuse_binary(reading.files[0], resource, reading.dialect.encoding)
    spread = [
        (field, source)
        for field, source in sourced(record_set.fields)
        if source.resource == resource.id and _spreads(field, source)
    ]
    if spread and not any(_spreads(*pair) for pair in fields):  # the rows are the items, whichever fields are asked for
        return _read_records(reading, record_set, resource, [*fields, spread[0]])[:-1]
    wanted = [_wanted(field, source) for field, source in fields]
    if kind == "database":
        tables = record_set.node.texts("tables") or [record_set.name]
        found = reading.database(wanted, record_set.node.text("schema") or "main", tables)
    elif kind == "json":
        found = reading.json(wanted)
    elif kind == "parquet":
        found = reading.parquet(wanted)
    else:
        found = reading.delimited(wanted, record_set.node.text("sheet") if kind == "workbook" else None)
    columns = []
    for (field, source), (name, column) in zip(fields, found, strict=True):
        head, _, rest = source.column.partition("/")
        members = rest.split("/") if rest and name_key(name) == name_key(head) != name_key(field.name) else []
        with about(field):
            columns.append(extract.follow(column, (*members, *source.path)))
    return _spread(reading, columns, [_spreads(*pair) for pair in fields]) if spread else columns


def _refuse_binary(file: DataFile, resource: Resource, encoding: str | None) -> None:
    if is_binary(file.path, file.shown, encoding or find_encoding(file.path, file.shown)):
        message = f"biotope does not read {', '.join(resource.formats) or 'this format'}. Save it as CSV or Parquet."
        raise BiotopeError(message, Place(file.shown))


def _wanted(field: Field, source: Source) -> Wanted:
    names = (source.column or field.name, field.name, source.column.partition("/")[0] or field.name)
    simple = "jsonPath" not in dict(source.transforms) and (field.name == source.column or "/" not in source.column)
    known_from: Callable[[Shape], bool] = partial(extract.covers, field) if simple else lambda shape: False
    return Wanted(names[:1] if source.path else names, known_from, field.shape)


def _spreads(field: Field, source: Source) -> bool:
    """Whether each match of the field's path is a row of its own. A declared list keeps the matches together."""
    return None in source.path and (field.shape.item is None or "separator" in dict(source.transforms))


def _spread(reading: Reading, columns: Sequence[Column], spreads: Sequence[bool]) -> list[Column]:
    """Make rows of the lists' items, paired by position."""
    lists = [f"c{index}" for index, spread in enumerate(spreads) if spread]
    longest = f"greatest(0, {', '.join(f'coalesce(len({items}), 0)' for items in lists)})"
    named = aliased(column.raw for column in columns)
    source = f"SELECT {named}_file, _row FROM {quote(reading.relation)}"
    items = "".join(f"list_extract(c{n}, _at) AS c{n}, " if spread else f"c{n}, " for n, spread in enumerate(spreads))
    query = (
        f"SELECT {items}_file, row_number() OVER (PARTITION BY _file ORDER BY _row, _at) AS _position"
        f"\nFROM (SELECT *, unnest(range(1, {longest} + 1)) AS _at FROM ({source}) AS lists) AS items"
    )
    ordered = (
        f"SELECT {''.join(f'c{n}, ' for n in range(len(columns)))}_file, _position AS _row FROM ({query}) AS spread"
    )
    limit = "" if reading.limit is None else f" LIMIT {reading.limit}"
    reading.relation = reading.engine.table(f"{reading.relation}_items", f"{ordered} ORDER BY _file, _position{limit}")
    reading.steps.append(reading.relation)
    return [
        Column(f"c{index}", (column.shape.item if spread else None) or column.shape)
        for index, (column, spread) in enumerate(zip(columns, spreads, strict=True))
    ]
