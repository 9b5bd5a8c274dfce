"""Delimited text as a format: CSV, TSV and any other text that looks like a table."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from biotope.core.errors import BiotopeError, Finding
from biotope.formats.base import Description, FileRows, Format, ReadRequest
from biotope.formats.delimited.describe import describe_table
from biotope.formats.delimited.layout import Layout, find_layout
from biotope.formats.delimited.table import DelimitedTable, Pick, all_columns, open_table
from biotope.formats.dialect import Dialect
from biotope.formats.file import DataFile
from biotope.values.notation import Notation
from biotope.values.shape import TEXT, Column, Shape

_DOCUMENTS = ".md .rst .html .htm .xml .yaml .yml .toml .py .r .sh .sql .js .css .log .obo .owl .ttl .jsonld .tex .svg"


class Delimited(Format):
    name = "delimited"
    suffixes: ClassVar[tuple[str, ...]] = (".csv", ".tsv", ".tab")

    def as_text(
        self, file: DataFile, dialect: Dialect, copy: Path, table: str = "", limit: int | None = None
    ) -> tuple[DataFile, Dialect]:
        """The delimited text of a table, and its dialect. A format that holds cells in another way writes `copy`."""
        return file, dialect

    def read(self, request: ReadRequest) -> FileRows:
        parts, warnings, names = [], list[Finding](), list[str]()
        for index, file in enumerate(request.files):

            def pick(layout: Layout, file: DataFile = file) -> list[int]:
                positions = layout.positions
                names[:] = request.choose(positions, file)
                return [positions[name] for name in names]

            table = self._open(request, index, pick)
            warnings += table.warnings
            parts.append((table.relation, table.columns))
            if _has_enough(request, table, index):
                break
        relation, columns = request.unite(parts, names)
        shape = Shape("text", stored=TEXT, notation=Notation(table.dialect.decimal or "."))
        named = [(name, Column(column, shape)) for name, column in zip(names, columns, strict=True)]
        return FileRows(relation, named, table.layout.names, table.dialect, warnings)

    def describe(self, request: ReadRequest) -> Description:
        table = self._open(request, 0, all_columns)
        return describe_table(request.engine, table, table.dialect, request.dialect)

    def media_type_of(self, file: DataFile, tables: Sequence[Description]) -> str:
        if self.media_type or not tables:
            return self.media_type
        return "text/tab-separated-values" if tables[0].dialect.separator == "\t" else "text/csv"

    def _open(self, request: ReadRequest, index: int, pick: Pick) -> DelimitedTable:
        step = request.step_of(index)
        copy = request.engine.scratch / f"{step}.cells.csv"
        text, dialect = self.as_text(request.files[index], request.dialect, copy, request.table, request.limit)
        return open_table(request.engine, text, step, dialect, pick=pick, limit=request.limit)


DELIMITED = Delimited()


def _has_enough(request: ReadRequest, table: DelimitedTable, index: int) -> bool:
    """Whether a preview can do without the files after this one."""
    if request.limit is None or index == len(request.files) - 1:
        return False
    (count,) = request.engine.row(f"{table.relation.name}_count", f"SELECT count(*) FROM {table.relation}")
    return bool(count >= request.limit)


def is_about_the_data(file: DataFile) -> bool:
    """Whether a file is a note that comes with data, such as a README, and so never a table."""
    return file.suffix in (".md", ".rst") or file.stem.lower() in ("readme", "license", "licence", "makefile")


def is_document(file: DataFile) -> bool:
    """Whether its extension is that of code or of marked-up text."""
    return file.suffix in _DOCUMENTS.split()


def looks_like_table(file: DataFile, dialect: Dialect) -> bool:
    """Whether a file that no format recognises is delimited text, to judge by its first lines."""
    if is_about_the_data(file) or is_document(file):
        return False
    try:
        start = file.with_encoding(dialect.encoding).previewed()
        if start.is_binary:
            return False
        is_told = bool(dialect.separator) and file.suffix == ".txt"  # the only way to know a table of one column
        return find_layout(start, dialect).regular or is_told
    except BiotopeError:
        return False
