"""Read JSON: an array of objects, an object on each line, or objects one after the other."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from biotope.core.errors import BiotopeError, Finding
from biotope.engine.scans import JsonScan, column_names
from biotope.formats.base import Description, FileRows, Format, ReadRequest, WantedColumn, aliased
from biotope.formats.dialect import Dialect
from biotope.formats.file import CHUNK, DataFile
from biotope.formats.json import slices
from biotope.formats.json.faults import as_json_fault, is_json
from biotope.formats.json.irregular import converted_member, with_tiny_numbers_quoted
from biotope.formats.json.structure import JsonStructure, find_structure
from biotope.formats.placeholders import is_placeholder, null_advice, null_notes
from biotope.formats.typed import exact_shapes
from biotope.sql.query import select, subquery
from biotope.sql.quoting import quote
from biotope.values.probe import TypeProbe, misfit
from biotope.values.shape import JSON, Column, Shape, name_key

SAMPLE_RECORDS = 2_000

_LARGEST_DOCUMENT = 1 << 30  # bytes

Scanned = Sequence[tuple[DataFile, JsonScan]]


class JsonRecords(Format):
    name = "json"
    suffixes = (".json", ".jsonl", ".ndjson")
    media_type_part = "json"

    def media_type_of(self, file: DataFile, tables: Sequence[Description]) -> str:
        return "application/json" if file.suffix == ".json" else "application/jsonlines"

    def read(self, request: ReadRequest) -> FileRows:
        """Read the records in the structure of the first ones or, if those lack something or others differ, of all."""
        wanted, is_preview = request.wanted or (), request.limit is not None
        if request.dialect.irregular:
            scans = _scans(_unpacked(request), is_preview=False)
            whole = find_structure(request.engine, scans, None, mend=True)
        else:
            scans = _scans(request if is_preview else _unpacked(request), is_preview=is_preview)
            sampled = find_structure(request.engine, scans, SAMPLE_RECORDS)
            if _covers(sampled.columns, wanted):
                try:
                    return _read_keys(request, scans, sampled)
                except BiotopeError as error:
                    if error.findings[0].code != "malformed_file":
                        raise
            scans = _scans(_unpacked(request), is_preview=False) if is_preview else scans
            whole = find_structure(request.engine, scans, None)
        return _read_keys(request, scans, JsonStructure(_as_declared(wanted)) if whole.is_empty else whole)

    def describe(self, request: ReadRequest) -> Description | None:
        request = _unpacked(request)
        scans = _scans(request, is_preview=False)
        structure = find_structure(request.engine, scans, None, mend=True)
        if not structure.columns:
            return None
        asked = request.dialect
        rows = _read_keys(replace(request, dialect=Dialect()), scans, structure)
        probe, raw = TypeProbe(request.engine, rows.relation), dict(rows.columns)
        columns = {key: Column(_without_nulls(key, column, asked), column.shape) for key, column in raw.items()}
        # A file that has changed keeps only the given part, and must still be read in the same way.
        irregular = structure.is_irregular or None
        given = Dialect(asked.encoding, null_values=asked.null_values, null_in=asked.null_in, irregular=irregular)
        dialect = replace(given, encoding=request.files[0].encoding) if len(scans) == 1 else given
        shapes, scalars = exact_shapes(probe, columns), {k: c.raw for k, c in raw.items() if c.shape.stored == JSON}
        return Description(
            shapes,
            probe.aggregate(["count(*)"])[0],
            dialect,
            given,
            valueless=_valueless(structure),
            notes=[*dialect.oddities(""), *null_notes([(probe, scalars)], dialect)],
            warnings=[
                *(warning for file in request.files for warning in file.encoding_warnings()),
                *structure.warnings,
                *_inexact_numbers(request.files, probe, columns, shapes),
            ],
        )


JSON_RECORDS = JsonRecords()


def _unpacked(request: ReadRequest) -> ReadRequest:
    """The request with its files unpacked, so that finding their encoding does not do that a second time."""
    copies = (request.engine.scratch / f"{request.step_of(index)}.unpacked.json" for index in range(len(request.files)))
    return replace(request, files=list(map(DataFile.unpacked, request.files, copies)))


def _scans(request: ReadRequest, *, is_preview: bool) -> Scanned:
    scratch = request.engine.scratch
    return [
        _scan(file.previewed() if is_preview else file, scratch / f"{request.step_of(index)}.json", is_preview)
        for index, file in enumerate(request.files)
    ]


def _scan(file: DataFile, copy: Path, is_preview: bool) -> tuple[DataFile, JsonScan]:
    """The file as plain UTF-8, and a scan of it with no columns yet. A preview is not worth unpacking gzip for."""
    if not (file.preview_bytes and file.compression == "gzip" and file.encoding == "utf-8"):
        file = file.as_utf8(copy)
    scan, start = JsonScan(file.path, (), gzip=bool(file.compression)), file.start(16 * CHUNK).lstrip()
    if start.startswith("["):
        return file, replace(scan, layout="array")
    if not start or (re.match(r"\{.*\}\s*\n\s*\{", start) and is_json(start.partition("\n")[0])):
        return file, scan
    size = sum(map(len, file.chunks())) if scan.gzip else file.path.stat().st_size
    lines = copy.with_suffix(".slices.jsonl")
    if size > slices.LARGE_DOCUMENT and not is_preview and slices.write_slices(file.path, lines):
        return file, replace(scan, file=lines)
    return file, replace(scan, layout="unstructured", longest_row=min(size + 1, _LARGEST_DOCUMENT))


def _covers(sampled: dict[str, Shape], wanted: Sequence[WantedColumn]) -> bool:
    """Whether the keys of the first records hold all that is wanted."""
    by_key = {name_key(name): shape for name, shape in sampled.items()}
    shapes = (next((by_key[key] for key in map(name_key, column.names) if key in by_key), None) for column in wanted)
    return all(shape and column.is_covered_by(shape) for column, shape in zip(wanted, shapes, strict=True))


def _as_declared(wanted: Sequence[WantedColumn]) -> dict[str, Shape]:
    blank = Shape("unknown", stored=JSON)
    return {column.names[0]: (column.declared or blank).with_leaves(lambda route, leaf: blank) for column in wanted}


def _valueless(structure: JsonStructure) -> set[str]:
    return {name for name, shape in structure.columns.items() if all(s.kind == "unknown" for _, s in shape.leaves())}


def _inexact_numbers(
    files: Sequence[DataFile], probe: TypeProbe, columns: dict[str, Column], shapes: dict[str, Shape]
) -> list[Finding]:
    """A warning for each key whose numbers stay text, with the first value that is to blame."""
    failed = [
        (key, route)
        for key, column in columns.items()
        for (route, hoped), (_, leaf) in zip(column.shape.leaves(), shapes[key].leaves(), strict=True)
        if hoped.kind != leaf.kind
    ]
    warnings, examples = [], probe.first([misfit(columns[key], route) for key, route in failed])
    for (key, route), example in zip(failed, examples, strict=True):
        if example:
            path, value = ".".join([key, *filter(None, route)]), example.text[:60]
            advice = f" {null_advice(value)}" if is_placeholder(value) and not route else ""
            message = f"'{path}' stays text: {value!r} in row {example.row:,} is no plain number.{advice}"
            facts: dict[str, Any] = {"column": path, "example": value, "row": example.row}
            warnings.append(files[example.file].warning(message, code="column_stays_text", **facts))
    return warnings


def _without_nulls(key: str, column: Column, dialect: Dialect) -> str:
    return dialect.without_nulls(column.raw, key) if column.shape.stored == JSON else column.raw


def _read_keys(request: ReadRequest, scans: Scanned, structure: JsonStructure) -> FileRows:
    """Read the wanted keys, with every leaf as text."""
    shapes = structure.columns
    chosen = request.choose(shapes)
    keys = list(dict.fromkeys(chosen))
    types = tuple((key, shapes[key].with_leaves(lambda route, leaf: Shape("text")).sql_type) for key in keys)
    columns, query = [quote(name) for name in column_names(keys)], ""
    if structure.is_irregular and keys:
        values = [converted_member("json", shapes[key], (key,), structure.spellings) for key in keys]
        records = select([f"{with_tiny_numbers_quoted('json')} AS json"], "records")
        query = select(map(aliased, values, columns), subquery(records))
    cleaned = [_without_nulls(k, Column(c, shapes[k]), request.dialect) for k, c in zip(keys, columns, strict=True)]
    parts = []
    for index, (file, bare) in enumerate(scans):
        scan = replace(bare, columns=types, limit=request.limit, query=query)
        with as_json_fault(file, scan, check_syntax=False):
            relation = request.engine.scan(request.step_of(index), scan)
        if scan.file != file.path:
            relation = slices.rejoined(
                request.engine, relation, {c: shapes[k] for k, c in zip(keys, columns, strict=True)}
            )
        if cleaned != columns:
            view = select([*map(aliased, cleaned, columns), "_file", "_row"], relation)
            relation = request.engine.view(f"{relation.name}_cleaned", view)
        parts.append((relation, columns))
    relation, united = request.unite(parts, keys)
    by_key = {key: Column(column, shapes[key]) for key, column in zip(keys, united, strict=True)}
    return FileRows(relation, [(key, by_key[key]) for key in chosen], list(shapes), request.dialect)
