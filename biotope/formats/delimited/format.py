"""Delimited text as a format: CSV, TSV and any other text that looks like a table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from biotope.core.errors import BiotopeError, Findings
from biotope.formats.base import Description, FileRows, Format, ReadRequest
from biotope.formats.delimited.describe import describe_tables
from biotope.formats.delimited.doubts import header_findings
from biotope.formats.delimited.layout import Layout, find_layout
from biotope.formats.delimited.table import DelimitedTable, Pick, UnitedTables, open_table
from biotope.formats.dialect import Dialect
from biotope.formats.file import DataFile
from biotope.sql.relation import Relation
from biotope.values.notation import Notation
from biotope.values.shape import TEXT, Column, Shape, name_key

_DOCUMENTS = ".md .rst .html .htm .xml .yaml .yml .toml .py .r .sh .sql .js .css .log .obo .owl .ttl .jsonld .tex .svg"


class Delimited(Format):
    name = "delimited"
    suffixes: ClassVar[tuple[str, ...]] = (".csv", ".tsv", ".tab")

    def text_of(self, request: ReadRequest, index: int, copy: Path) -> tuple[DataFile, Dialect]:
        """One file's delimited text, and its dialect. A format that holds cells in another way writes `copy`."""
        return request.files[index], request.dialect

    def read(self, request: ReadRequest) -> FileRows:
        if request.terms("union") and len(request.files) > 1:
            union = self._union(request)
            tables, relation, columns, known = union.tables, union.relation, union.columns, union.known
            named = [(name, columns[name]) for name in request.choose(known)]
            dialect = request.dialect
        else:
            tables, relation, named = self._alike(request)
            known, dialect = tables[-1].layout.names, tables[-1].dialect
        shape = Shape("text", stored=TEXT, notation=Notation(dialect.decimal or "."))
        warnings = [warning for table in tables for warning in table.warnings]
        return FileRows(relation, [(name, Column(column, shape)) for name, column in named], known, dialect, warnings)

    def _alike(self, request: ReadRequest) -> tuple[list[DelimitedTable], Relation, list[tuple[str, str]]]:
        """The files as one relation, and the name and SQL of its columns. Each file must have them all."""
        tables, names = [], list[str]()
        for index, file in enumerate(request.files):

            def pick(layout: Layout, file: DataFile = file) -> list[int]:
                positions = layout.positions
                names[:] = request.choose(positions, file)
                return [positions[name] for name in names]

            tables.append(self._open(request, index, pick))
            if _has_enough(request, tables[-1], index):
                break
        relation, columns = request.unite([(table.relation, table.columns) for table in tables], names)
        return tables, relation, list(zip(names, columns, strict=True))

    def _union(self, request: ReadRequest) -> UnitedTables:
        """The files as one relation. Columns match by name, and one that a file lacks is null."""
        names = (name.lstrip("#") for each in request.wanted or () for name in each.names)
        keys = None if request.wanted is None else set(map(name_key, names))

        def pick(layout: Layout) -> list[int]:
            return [index for index, name in enumerate(layout.names) if keys is None or name_key(name) in keys]

        tables, faults = [], Findings()
        for index in range(len(request.files)):
            with faults.catching():
                tables.append(self._open(request, index, pick))
        faults.stop_on_errors()
        known = dict[str, str]()
        for name in (name for table in tables for name in table.layout.names):
            known.setdefault(name_key(name), name)
        wanted = {key: name for key, name in known.items() if keys is None or key in keys}
        parts = []
        for table in tables:
            own = dict(zip((name_key(table.layout.names[at]) for at in pick(table.layout)), table.columns, strict=True))
            parts.append((table.relation, [own.get(key, "CAST(NULL AS VARCHAR)") for key in wanted]))
        relation, columns = request.unite(parts, list(wanted.values()))
        return UnitedTables(tables, relation, dict(zip(wanted.values(), columns, strict=True)), list(known.values()))

    def describe(self, request: ReadRequest) -> Description:
        union = self._union(request)
        is_settled = bool(request.terms("name"))  # an earlier manifest has taken the first row for the header
        faults = Findings(fault for table in union.tables for fault in header_findings(table, is_settled=is_settled))
        Findings(faults.errors).stop_on_errors()
        first, chosen = union.tables[0], request.dialect
        if chosen.skip_rows and all(_skips_only_comments(table, chosen) for table in union.tables):
            chosen = replace(chosen, skip_rows=None)
        description = describe_tables(request.engine, union, self.stored_part(first.dialect), chosen)
        if len(union.tables) > 1:  # each file may have a dialect of its own
            description.dialect = replace(chosen, decimal=description.dialect.decimal)
        description.warnings += faults.warnings
        return description

    def stored_part(self, dialect: Dialect) -> Dialect:
        """The part of the text's dialect that tells of the file itself."""
        return dialect

    def media_type_of(self, file: DataFile, tables: Sequence[Description]) -> str:
        if self.media_type or not tables:
            return self.media_type
        return "text/tab-separated-values" if tables[0].dialect.separator == "\t" else "text/csv"

    def _open(self, request: ReadRequest, index: int, pick: Pick) -> DelimitedTable:
        step = request.step_of(index)
        copy = request.engine.scratch / f"{step}.cells.csv"
        text, dialect = self.text_of(request, index, copy)
        return open_table(request.engine, text, step, dialect, pick=pick, limit=request.limit)


DELIMITED = Delimited()


def _has_enough(request: ReadRequest, table: DelimitedTable, index: int) -> bool:
    """Whether a preview can do without the files after this one."""
    if request.limit is None or index == len(request.files) - 1:
        return False
    (count,) = request.engine.row(f"{table.relation.name}_count", f"SELECT count(*) FROM {table.relation}")
    return bool(count >= request.limit)


def _skips_only_comments(table: DelimitedTable, chosen: Dialect) -> bool:
    """Whether `--skip-rows` skips only comments. Their mark then serves instead, since their number may change."""
    layout = table.layout
    if not all(line.startswith(layout.marks) or not line.strip() for line in layout.above):
        return False
    return find_layout(table.file, replace(chosen, skip_rows=None)).first.line == layout.first.line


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
        is_told = dialect.lays_out_text and file.suffix == ".txt"  # the only way to know a table of one column
        layout = find_layout(start, dialect)
        return layout.regular or (is_told and (bool(dialect.separator) or layout.width > 1))
    except BiotopeError:
        return False
