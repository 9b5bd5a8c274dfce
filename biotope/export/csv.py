"""One CSV file for each type, in the layout of BioCypher's writer for pandas."""

from __future__ import annotations

import keyword
import unicodedata
from functools import partial
from typing import NamedTuple

from biotope.export.job import ExportJob
from biotope.export.names import file_stem, names_of
from biotope.export.values import aliased
from biotope.graph.tables import ElementType, position
from biotope.model.schema import NodeType, Property
from biotope.sql.csv import SPECIAL, csv_field, csv_line
from biotope.sql.expressions import has_any
from biotope.sql.query import select, with_steps
from biotope.sql.quoting import distinct_names, literal, quote
from biotope.sql.relation import Relation
from biotope.values.python_repr import python_repr
from biotope.values.shape import Shape


class _CsvCell(NamedTuple):
    value: str
    is_text: bool = False  # whether it may need quotes


def write(job: ExportJob) -> None:
    stems = names_of(job.types, file_stem, job.target)
    for element_type in job.types:
        file, columns = f"{stems[element_type.term]}.csv", _columns(job, element_type)
        job.unless_kept(file, element_type, columns, partial(_write_file, job, file, element_type, columns))
    job.write("import_pandas_csv.py", _script(list(stems.values())))


def _write_file(job: ExportJob, file: str, element_type: ElementType, columns: dict[str, _CsvCell]) -> None:
    job.lines(file, [_lines(columns, job.table(element_type))], head=",".join(map(_constant, columns)))


def _columns(job: ExportJob, element_type: ElementType) -> dict[str, _CsvCell]:
    term, id_ = _CsvCell(literal(_constant(element_type.term))), _CsvCell("id", is_text=True)
    if isinstance(element_type, NodeType):
        before = {"node_id": id_, "node_label": term}
        after = {"id": id_, "preferred_id": _CsvCell(literal(_constant(element_type.namespace)))}
    else:
        ends = {f"{end}_id": _CsvCell(end, is_text=True) for end in job.id_columns(element_type)}
        before, after = {"relationship_id": _CsvCell("''"), **ends, "relationship_label": term}, {}
    properties = {name: _cell(prop) for name, prop in job.properties(element_type, before | after).items()}
    return {"": _CsvCell(position(job.store, element_type))} | before | properties | after


def _cell(prop: Property) -> _CsvCell:
    """A property's cell. Lists and booleans are written as Python prints them."""
    column, scalar = quote(prop.column), Shape(prop.type.scalar)
    if prop.type.is_list:
        return _CsvCell(python_repr(column, Shape("list", scalar)), is_text=True)
    if scalar.kind == "text":
        return _CsvCell(column, is_text=True)
    # An explicit cast spells each entry of a Parquet dictionary once.
    return _CsvCell(python_repr(column, scalar) if scalar.kind == "boolean" else f"CAST({column} AS VARCHAR)")


def _lines(cells: dict[str, _CsvCell], table: Relation) -> str:
    """A query for the file's lines. Few rows need quotes, and one test of a row is faster than a test of each cell."""
    names = distinct_names((name or "index" for name in cells), ["all_text"])
    is_text = {quote(name): cell.is_text for name, cell in zip(names, cells.values(), strict=True)}
    texts = [column for column in is_text if is_text[column]]
    needs_quotes = " OR ".join([has_any("all_text", SPECIAL), *(f"{column} = ''" for column in texts)])
    quoted = csv_line(csv_field(column) if is_text[column] else column for column in is_text)
    steps = {
        "cells": select(aliased(zip(names, (cell.value for cell in cells.values()), strict=True)), table),
        "tested": select(["*", f"concat({', '.join(texts)}) AS all_text"], "cells"),
    }
    line = f"CASE WHEN {needs_quotes}\n  THEN {quoted}\n  ELSE {csv_line(is_text)} END"
    return with_steps(steps, select([line], "tested"))


def _constant(text: str) -> str:
    """A field that is known before the query runs, in quotes if it needs them."""
    return '"' + text.replace('"', '""') + '"' if set(text) & set(SPECIAL) else text


def _script(stems: list[str]) -> str:
    variables = distinct_names(map(_variable, stems), ["pd"])
    lines = [
        f"{variable} = pd.read_csv({f'./{stem}.csv'!r}, header=0, index_col=0)\n"
        for variable, stem in zip(variables, stems, strict=True)
    ]
    return "import pandas as pd\n\n" + "".join(lines)


def _variable(stem: str) -> str:
    name = "".join(letter if f"_{letter}".isidentifier() else "_" for letter in unicodedata.normalize("NFKC", stem))
    return name if name.isidentifier() and not keyword.iskeyword(name) else f"_{name}"
