"""The nodes or the edges of a knowledge graph as KGX: a table, or JSON Lines, in which some fields are lists."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

from biotope.formats.base import Description, FileRows, Format, ReadRequest
from biotope.formats.delimited.format import DELIMITED
from biotope.formats.file import DataFile
from biotope.formats.json.format import JSON_RECORDS
from biotope.formats.tabbed.fields import TEXT_LIST, items
from biotope.sql.expressions import each
from biotope.values.shape import Column, Shape, name_key

LISTS = (
    *("category", "xref", "same_as", "equivalent_identifiers", "publications", "qualifiers", "has_evidence"),
    *("synonym", "exact_synonym", "broad_synonym", "narrow_synonym", "related_synonym"),
    *("provided_by", "aggregator_knowledge_source", "supporting_data_source"),
)


class Kgx(Format):
    """A table of nodes or of edges. It has no extension of its own, and is chosen with `--format kgx`."""

    name = "kgx"
    options: ClassVar[Mapping[str, str]] = {"lists": "more fields to split at |, such as in_taxon,subsets."}

    def read(self, request: ReadRequest) -> FileRows:
        reader, request = _reader(request)
        rows = reader.read(request)
        columns = [
            (name, _split(column) if _is_list(request, name, column.shape) else column) for name, column in rows.columns
        ]
        return replace(rows, columns=columns)

    def describe(self, request: ReadRequest) -> Description | None:
        reader, padded = _reader(request)
        if not (table := reader.describe(padded)):
            return None
        names = set(map(name_key, table.columns))
        if "id" not in names and not {"subject", "object"} <= names:
            message = "not KGX: it has neither `id`, as nodes do, nor `subject` and `object`, as edges do."
            fix = "Add it with --format json or --format delimited."
            raise request.files[0].error(f"{message} {fix}", code="malformed_file", format="KGX")
        lists = [name for name, shape in table.columns.items() if _is_list(request, name, shape)]
        return replace(
            table,
            columns=table.columns | dict.fromkeys(lists, TEXT_LIST),
            valueless=table.valueless - set(lists),
            warnings=[each for each in table.warnings if each.facts.get("column") not in lists],
        )

    def media_type_of(self, file: DataFile, tables: Sequence[Description]) -> str:
        return (JSON_RECORDS if _is_json(file) else DELIMITED).media_type_of(file, tables)


def _is_json(file: DataFile) -> bool:
    return file.suffix in JSON_RECORDS.suffixes


def _reader(request: ReadRequest) -> tuple[Format, ReadRequest]:
    if _is_json(request.files[0]):
        return JSON_RECORDS, request
    return DELIMITED, replace(request, dialect=replace(request.dialect, pad_short_rows=True))


def _is_list(request: ReadRequest, name: str, shape: Shape) -> bool:
    """Whether a field is a list of texts. One that holds objects stays as it is."""
    named = (*LISTS, *map(name_key, request.options.get("lists", "").split(",")))
    return name_key(name) in named and (shape.item or shape).kind not in ("list", "struct")


def _split(column: Column) -> Column:
    """The column as a list of texts. JSON has real lists, whose items are not split again."""
    if item := column.shape.item:
        return Column(items(each(column.raw, item.text)), TEXT_LIST)
    texts = each(f"string_split({column.shape.text(column.raw)}, '|')", lambda text: f"trim({text})")
    return Column(items(texts), TEXT_LIST)
