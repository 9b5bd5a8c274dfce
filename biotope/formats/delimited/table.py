"""Read one delimited file, as people save it, into a relation of text."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import islice

from biotope.core.errors import Finding
from biotope.engine.base import Engine
from biotope.engine.scans import column_names
from biotope.formats.delimited.direct import scan_directly
from biotope.formats.delimited.layout import Layout, find_layout
from biotope.formats.delimited.tidy import Tidier
from biotope.formats.dialect import Dialect
from biotope.formats.file import DataFile
from biotope.sql.query import select
from biotope.sql.quoting import quote
from biotope.sql.relation import Relation

Pick = Callable[[Layout], Sequence[int]]  # chooses the positions of the columns to read


@dataclass(frozen=True)
class DelimitedTable:
    """The rows of a delimited file. Besides `columns`, `relation` has `_file` and `_row`."""

    relation: Relation
    columns: tuple[str, ...]  # the SQL name of each column that was picked
    layout: Layout
    warnings: tuple[Finding, ...]
    file: DataFile  # the delimited text: a copy, for a sheet

    @property
    def header(self) -> tuple[str, ...]:
        """The trimmed titles of all columns, which may be empty or repeat."""
        return tuple(self.layout.titles)

    @property
    def dialect(self) -> Dialect:
        return self.layout.dialect

    def lines(self, rows: Collection[int]) -> dict[int, int]:
        """The line on which each of these `_row`s begins. The file is read again, so this is for messages."""
        wanted, first_rows = set(rows), islice(Tidier(self.file, self.layout).rows(), max(rows, default=0))
        return {number: row.line for number, row in enumerate(first_rows, 1) if number in wanted}

    def line_of(self, row: int) -> int:
        return self.lines([row])[row]


def all_columns(layout: Layout) -> range:
    return range(layout.width)


def open_table(
    engine: Engine,
    file: DataFile,
    name: str,
    dialect: Dialect,
    *,
    pick: Pick = all_columns,
    limit: int | None = None,
    by_position: bool = False,
) -> DelimitedTable:
    """Read the columns that `pick` chooses. The engine reads the file itself if it is clean, and else a tidied copy.

    The columns are named after the header or, if `by_position`, `c0`, `c1`...
    """
    file = file.with_encoding(dialect.encoding)
    if limit is not None:
        file = file.previewed()
    elif not file.given_encoding:  # or finding the encoding would unpack it a second time
        file = file.unpacked(engine.scratch / f"{name}.unpacked.csv")
    layout = find_layout(file, dialect)
    header = tuple(f"c{index}" for index in range(layout.width)) if by_position else column_names(layout.names)
    picked, warnings = tuple(pick(layout)), list[Finding]()
    distinct = tuple(dict.fromkeys(picked))
    relation = scan_directly(engine, name, file, layout, header, distinct) if limit is None else None
    if relation is None:
        tidier = Tidier(file, layout)
        relation = engine.scan(name, tidier.copy(engine.scratch / f"{name}.tidy.csv", header, distinct, limit))
        layout, warnings = tidier.layout, tidier.warnings()
    columns = [header[index] if by_position else quote(header[index]) for index in picked]
    if layout.dialect.padded or layout.dialect.null_values:
        values = [f"{_cleaned(column, layout.dialect)} AS {column}" for column in dict.fromkeys(columns)]
        relation = engine.view(f"{name}_cleaned", select([*values, "_file", "_row"], relation))
    return DelimitedTable(relation, tuple(columns), layout, tuple(warnings), file)


def _cleaned(column: str, dialect: Dialect) -> str:
    return dialect.without_nulls(f"nullif(ltrim({column}, ' '), '')" if dialect.padded else column)
