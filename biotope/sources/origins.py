"""Read the fields of a record set that come from one FileObject or FileSet, or from its inline data."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from biotope.core.errors import BiotopeError
from biotope.croissant.model import Field, RecordSet, Resource, Source
from biotope.engine.scans import column_names
from biotope.formats.base import FileRows, Format, ReadRequest, WantedColumn, aliased
from biotope.formats.delimited.format import DELIMITED
from biotope.formats.dialect import Dialect
from biotope.formats.file import DataFile
from biotope.formats.json.format import JSON_RECORDS
from biotope.formats.lines import TEXT_COLUMN, scan_text
from biotope.formats.registry import Formats, implied_format
from biotope.formats.typed import column_per_file
from biotope.sources import extract
from biotope.sources.locate import Locator
from biotope.sql.query import select, with_steps
from biotope.sql.quoting import quote
from biotope.values.shape import Column, Shape, name_key

SourcedField = tuple[Field, Source]


@contextmanager
def at_field(field: Field) -> Iterator[None]:
    """Put an error that names no file at the field's place in the manifest."""
    try:
        yield
    except BiotopeError as error:
        if (fault := error.findings[0]).place.file:
            raise
        placed = replace(fault, message=f"the field '{field.name}': {fault.message}", place=field.node.place)
        raise BiotopeError([placed]) from error


def sourced(fields: Sequence[Field]) -> Iterator[SourcedField]:
    """The fields that have a source, looking into those that are only made of sub-fields."""
    for field in fields:
        if field.source:
            yield field, field.source
        elif "value" not in field.node.terms:
            yield from sourced(field.sub_fields)


def inline_file(record_set: RecordSet, path: Path, manifest: str) -> DataFile:
    """Write a record set's `data` as JSON Lines. Without any, one record of nulls stands in, to give the columns."""
    with path.open("w", encoding="utf-8") as file:
        for row in [row.raw for row in record_set.node.nodes("data")] or [{}]:
            values = {field.name: value for key, value in row.items() if (field := record_set.field(key))}
            file.write(json.dumps({field.name: values.get(field.name) for field in record_set.fields}) + "\n")
    return DataFile(path, manifest, given_encoding="utf-8")


def read_inline(request: ReadRequest, record_set: RecordSet, fields: Sequence[SourcedField]) -> FileRows:
    """The fields of the request's `inline_file`."""
    wanted = [WantedColumn((field.name,), lambda shape: False) for field, _ in fields]
    limit = request.limit if record_set.node.nodes("data") else 0
    return JSON_RECORDS.read(replace(request, wanted=wanted, limit=limit))


def resource_files(
    locator: Locator, record_set: RecordSet, resource: Resource, fields: Sequence[SourcedField], scratch: Path
) -> list[DataFile]:
    """The files to read. Members of an archive are not unpacked if only their names are wanted."""
    is_nested = any(locator.resource(name).containers for name in resource.containers)
    only_names = _row_unit(record_set, resource, fields) == "name"
    return locator.files(resource, None if only_names and not is_nested else scratch)


def read_resource(
    request: ReadRequest, record_set: RecordSet, resource: Resource, fields: Sequence[SourcedField]
) -> FileRows:
    """A column for each of `fields`: from the files' records, or one of their properties such as `filename`."""
    properties = {
        "fullpath": column_per_file([file.name for file in request.files]),
        "filename": column_per_file([Path(file.name).name for file in request.files]),
        "lineNumbers": Column("(_row - 1)", Shape("integer", stored="BIGINT")),
    }
    of_records = [(field, source) for field, source in fields if not source.file_property]
    match unit := _row_unit(record_set, resource, fields):
        case "record":
            rows = _read_records(request, record_set, resource, of_records)
        case "name":
            numbers = ["CAST(number AS INTEGER) AS _file", "CAST(1 AS BIGINT) AS _row"]
            listing = select(numbers, f"range({len(request.files)}) AS files(number)")
            rows = FileRows(request.engine.view(request.step, listing), ())
        case _:
            properties[unit] = TEXT_COLUMN
            rows = request.rows(scan_text(request, by_line=unit == "lines"), {})
    columns = {field: column for (field, _), (_, column) in zip(of_records, rows.columns, strict=True)}
    for field, source in fields:
        if name := source.file_property:
            with at_field(field):
                if name not in properties:
                    message = f"a file's {name} cannot be read beside its columns or lines."
                    raise BiotopeError(message, code="unsupported_field", field=field.name)
            columns[field] = properties[name]
    return replace(rows, columns=[(field.name, columns[field]) for field, _ in fields])


def _row_unit(record_set: RecordSet, resource: Resource, fields: Sequence[SourcedField]) -> str:
    """What one row is: a `record`, one of the `lines`, a file's `content` or only its `name`.

    That depends on all of the record set's fields from the resource, and not only on the wanted ones.
    """
    siblings = [source for _, source in sourced(record_set.fields) if source.resource == resource.id]
    wanted = {source.file_property for _, source in fields}
    properties = wanted | {source.file_property for source in siblings}
    if "" in properties:
        return "record"
    if properties & {"lines", "lineNumbers"}:
        return "lines"
    return "content" if "content" in wanted else "name"


def _read_records(
    request: ReadRequest, record_set: RecordSet, resource: Resource, fields: Sequence[SourcedField]
) -> FileRows:
    spreading = [pair for pair in sourced(record_set.fields) if pair[1].resource == resource.id and _spreads(*pair)]
    if spreading and not any(_spreads(*pair) for pair in fields):  # the rows are the items, whichever fields are wanted
        rows = _read_records(request, record_set, resource, [*fields, spreading[0]])
        return replace(rows, columns=rows.columns[:-1])
    file_format = _format_of(resource, request.files[0])
    request = replace(
        request,
        options=resource.options,
        table=record_set.node.text(file_format.table_term),
        wanted=[_wanted(field, source) for field, source in fields],
        terms=record_set.node.texts,
    )
    with file_format.guarded(request.files[0]):
        rows = file_format.read(request)
    columns = []
    for (field, source), (name, column) in zip(fields, rows.columns, strict=True):
        head, _, rest = source.column.partition("/")
        members = rest.split("/") if rest and name_key(name) == name_key(head) != name_key(field.name) else []
        with at_field(field):
            columns.append((field.name, extract.follow(column, (*members, *source.path))))
    rows = replace(rows, columns=columns)
    return _spread(request, rows, [_spreads(*pair) for pair in fields]) if spreading else rows


def _format_of(resource: Resource, file: DataFile) -> Format:
    """The format that the manifest names or implies. Any other text is taken for a table."""
    if resource.format_name:
        try:
            return Formats().named(resource.format_name)
        except BiotopeError as error:
            raise BiotopeError(replace(fault, place=resource.node.place) for fault in error.findings) from error
    is_arff = file.suffix == ".arff" or any("arff" in each.lower() for each in resource.media_types)
    if is_arff and resource.dialect == Dialect():
        message = "biotope does not read ARFF. Get it as CSV or Parquet, as OpenML offers it, and `biotope add` that."
        raise file.error(message, code="unsupported_format", media_types=list(resource.media_types))
    if implied := implied_format(file, resource.media_types):
        return implied
    if file.is_binary:
        message = (
            f"biotope does not read {', '.join(resource.media_types) or 'this format'}. Save it as CSV or Parquet."
        )
        raise file.error(message, code="unsupported_format", media_types=list(resource.media_types))
    return DELIMITED


def _wanted(field: Field, source: Source) -> WantedColumn:
    names = (source.column or field.name, field.name, source.column.partition("/")[0] or field.name)
    is_simple = "jsonPath" not in dict(source.transforms) and (field.name == source.column or "/" not in source.column)
    is_covered_by = partial(extract.covers, field) if is_simple else lambda shape: False
    is_plain = is_simple and all(
        sub.source and sub.source.column == f"{source.column}/{sub.name}" and not sub.source.transforms
        for sub in field.sub_fields
    )
    return WantedColumn(names[:1] if source.path else names, is_covered_by, field.shape, is_plain)


def _spreads(field: Field, source: Source) -> bool:
    """Whether each match of the field's path is a row of its own. A declared list keeps the matches together."""
    return None in source.path and (field.shape.item is None or "separator" in dict(source.transforms))


def _spread(request: ReadRequest, rows: FileRows, spreads: Sequence[bool]) -> FileRows:
    """Make a row of each item of the lists that spread. The items of several lists are paired by position."""
    names = [quote(name) for name in column_names(name for name, _ in rows.columns)]
    values = [aliased(column.raw, name) for name, (_, column) in zip(names, rows.columns, strict=True)]
    lists = [name for name, spread in zip(names, spreads, strict=True) if spread]
    longest = f"greatest(0, {', '.join(f'coalesce(len({name}), 0)' for name in lists)})"
    items = [f"list_extract({name}, _position) AS {name}" if name in lists else name for name in names]
    number = "row_number() OVER (PARTITION BY _file ORDER BY _record, _position) AS _row"
    query = with_steps(
        {
            "_lists": select([*values, "_file", "_row AS _record"], rows.relation),
            "_positions": select(["*", f"unnest(range(1, {longest} + 1)) AS _position"], "_lists"),
        },
        select([*items, "_file", number], "_positions", order_by="_file, _row"),
    )
    limit = "" if request.limit is None else f"\nLIMIT {request.limit}"
    columns = [
        (field, Column(name, (column.shape.item if name in lists else None) or column.shape))
        for name, (field, column) in zip(names, rows.columns, strict=True)
    ]
    return replace(rows, relation=request.engine.table(f"{request.step}_items", query + limit), columns=columns)
