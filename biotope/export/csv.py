"""One CSV file for each type, in the layout of BioCypher's writer for pandas."""

from __future__ import annotations

import csv
import io
import keyword
import unicodedata

from biotope.croissant.shape import Shape
from biotope.export.job import Job
from biotope.export.names import file_stem, names_of
from biotope.graph.tables import Kind, position
from biotope.mapping.pytext import python_repr
from biotope.merge.schema import NodeType, Property
from biotope.sql import distinct_names, literal, quote


def write(job: Job) -> None:
    stems = names_of(job.kinds, file_stem, job.target)
    for kind in job.kinds:
        columns = _columns(job, kind)
        header = io.StringIO()
        csv.writer(header).writerow(columns)
        # COPY's own header cannot hold the index's empty name.
        prefix = literal(header.getvalue().removesuffix("\r\n") + "\n")
        cells = ", ".join(f"{cell} AS _{number}" for number, cell in enumerate(columns.values()))
        options = f"FORMAT csv, HEADER false, PREFIX {prefix}, SUFFIX {literal(chr(10))}"
        job.copy(f"{stems[kind.term]}.csv", f"SELECT {cells} FROM {job.table(kind)}", options)
    job.write("import_pandas_csv.py", _script(list(stems.values())))


def _columns(job: Job, kind: Kind) -> dict[str, str]:
    term = literal(kind.term)
    if isinstance(kind, NodeType):
        before, after = {"node_id": "id", "node_label": term}, {"id": "id", "preferred_id": literal(kind.namespace)}
    else:
        after = {}
        before = {"relationship_id": "NULL", "source_id": "source", "target_id": "target", "relationship_label": term}
    properties = {name: _cell(found) for name, found in job.properties(kind, before | after).items()}
    return {"": position(job.store, kind)} | before | properties | after


def _cell(found: Property) -> str:
    """Lists and booleans are written as Python prints them."""
    column, scalar = quote(found.column), Shape(found.type.scalar)
    if found.type.is_list:
        return python_repr(column, Shape("list", scalar))
    return python_repr(column, scalar) if found.type.scalar == "boolean" else column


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
