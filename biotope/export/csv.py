"""One CSV file for each type, in the layout of BioCypher's writer for pandas."""

from __future__ import annotations

import keyword
import unicodedata
from typing import NamedTuple

from biotope.export.job import ExportJob
from biotope.export.names import file_stem, names_of
from biotope.graph.tables import Kind, position
from biotope.model.schema import NodeType, Property
from biotope.sql.quoting import distinct_names, literal, quote
from biotope.values.python_repr import python_repr
from biotope.values.shape import Shape

_SPECIAL = ',"\n\r'


class _CsvCell(NamedTuple):
    value: str
    is_text: bool = False  # whether it may need quotes


def write(job: ExportJob) -> None:
    stems = names_of(job.types, file_stem, job.target)
    for element_type in job.types:
        columns = _columns(job, element_type)
        header = ",".join(map(_constant, columns))
        job.lines(
            f"{stems[element_type.term]}.csv", [_lines(list(columns.values()), job.table(element_type))], head=header
        )
    job.write("import_pandas_csv.py", _script(list(stems.values())))


def _columns(job: ExportJob, element_type: Kind) -> dict[str, _CsvCell]:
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
    """Lists and booleans are written as Python prints them."""
    column, scalar = quote(prop.column), Shape(prop.type.scalar)
    if prop.type.is_list:
        return _CsvCell(python_repr(column, Shape("list", scalar)), is_text=True)
    if scalar.element_type == "text":
        return _CsvCell(column, is_text=True)
    # An explicit cast spells each entry of a Parquet dictionary once.
    return _CsvCell(python_repr(column, scalar) if scalar.element_type == "boolean" else f"CAST({column} AS VARCHAR)")


def _lines(cells: list[_CsvCell], table: str) -> str:
    """Few rows need quotes, and one test of a row is faster than COPY's own test of each cell."""
    numbered = [_CsvCell(f"_{number}", cell.is_text) for number, cell in enumerate(cells)]
    texts = [name for name, is_text in numbered if is_text]
    plain = ", ',', ".join(name for name, _ in numbered)
    careful = ", ',', ".join(
        f"if({name} = '' OR {_has_special(name)}, {_quoted(name)}, {name})" if is_text else name
        for name, is_text in numbered
    )
    needs_quotes = " OR ".join([_has_special("_texts"), *(f"{name} = ''" for name in texts)])
    values = ", ".join(f"{cell.value} AS _{number}" for number, cell in enumerate(cells))
    return f"""SELECT CASE WHEN {needs_quotes} THEN concat({careful}) ELSE concat({plain}) END
        FROM (SELECT *, concat({", ".join(texts)}) AS _texts FROM (SELECT {values} FROM {table}))"""


def _has_special(text: str) -> str:
    return " OR ".join(f"contains({text}, {literal(character)})" for character in _SPECIAL)


def _quoted(text: str) -> str:
    return f"""'"' || replace({text}, '"', '""') || '"'"""


def _constant(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if set(text) & set(_SPECIAL) else text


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
