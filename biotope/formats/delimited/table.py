"""Read one delimited file, as people save it, into a relation of text."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from biotope.core.errors import Finding
from biotope.engine.base import Engine
from biotope.engine.scans import column_names
from biotope.formats.base import aliased
from biotope.formats.delimited.cells import Splitter
from biotope.formats.delimited.direct import scan_directly
from biotope.formats.delimited.layout import Layout, find_layout
from biotope.formats.delimited.likeness import likeness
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
    raw: Relation  # the same columns before they are trimmed, and before texts are made null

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


@dataclass(frozen=True)
class UnitedTables:
    """One or more tables as one relation, in which `_file` is an index into `tables`."""

    tables: Sequence[DelimitedTable]
    relation: Relation
    columns: dict[str, str]  # the SQL of each column that was picked, by its name
    known: Sequence[str]  # the names of all columns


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
    for_loader: bool = False,
) -> DelimitedTable:
    """Read the columns that `pick` chooses. The engine reads the file itself if it is clean, and else a tidied copy.

    The columns are named after the header. Those `for_loader` begin with `cell_`, since its SQL has names such as
    `value` beside them, and its errors advise no flags of `add`.
    """
    file = file.with_encoding(dialect.encoding)
    # Unpacked, a file can be read by many threads, and finding its encoding does not unpack it a second time.
    file = file.previewed() if limit is not None else file.unpacked(engine.scratch / f"{name}.unpacked.csv")
    warnings, dialect = file.encoding_warnings(), replace(dialect, encoding=file.encoding)
    if limit is None:
        file = file.as_utf8(engine.scratch / f"{name}.utf8.csv")
    layout = find_layout(file, dialect)
    header = column_names(f"cell_{title}" if for_loader else title for title in layout.names)
    picked, tidier = tuple(pick(layout)), Tidier(file, layout, advises_flags=not for_loader)
    distinct = tuple(dict.fromkeys(picked))
    raw = scan_directly(engine, name, tidier, header, distinct) if limit is None else None
    if raw is None:
        raw = engine.scan(name, tidier.copy(engine.scratch / f"{name}.tidy.csv", header, distinct, limit))
    layout = tidier.layout
    if tidier.noted.keys() - {"stray"}:
        layout = replace(layout, dialect=replace(layout.dialect, irregular=True))
    columns = [quote(header[index]) for index in picked]
    values = {
        column: _cleaned(column, layout.names[at], layout.dialect) for column, at in zip(columns, picked, strict=True)
    }
    relation = raw
    if any(value != column for column, value in values.items()):
        items = [aliased(value, column) for column, value in values.items()]
        relation = engine.view(f"{name}_cleaned", select([*items, "_file", "_row"], raw))
    warnings += [*_skipped_data(file, layout), *tidier.warnings()]
    return DelimitedTable(relation, tuple(columns), layout, tuple(warnings), file, raw)


def _cleaned(column: str, name: str, dialect: Dialect) -> str:
    if dialect.trimmed:
        column = f"nullif(trim({column}, ' ' || chr(9)), '')"
    elif dialect.padded:
        column = f"nullif(ltrim({column}, ' '), '')"
    return dialect.without_nulls(column, name)


def _skipped_data(file: DataFile, layout: Layout) -> list[Finding]:
    """A warning if a count of lines to skip reaches beyond the comments, to what looks like a row."""
    if layout.has_header or not any(line.startswith(layout.marks) for line in layout.above):
        return []
    last = next(iter(Splitter(layout.above[-1:], layout.dialect, layout.marks)))
    if last.marked or len(last.cells) != layout.width or not likeness(last, [layout.first, *layout.data]).may_be_data:
        return []
    message = (
        "--skip-rows skips this line, which is no comment and looks like a row."
        " Run `biotope add --force` without that flag: comments are known by their mark."
    )
    return [file.warning(message, len(layout.above), code="row_skipped", skip_rows=len(layout.above))]
