"""Read a table that has no manifest, as `load` and `ingest` do."""

from __future__ import annotations

from collections.abc import Sequence

from biotope.engine.base import Engine
from biotope.formats.delimited.table import DelimitedTable, open_table
from biotope.formats.dialect import Dialect
from biotope.formats.file import DataFile
from biotope.formats.registry import implied_format
from biotope.formats.xlsx import Workbook, first_sheet_as_text


def read_table(engine: Engine, file: DataFile, name: str, *, null_values: Sequence[str] = ()) -> DelimitedTable:
    """All columns of delimited text, or of a workbook's first sheet, as text in columns such as `cell_age`."""
    dialect = Dialect(encoding=file.given_encoding, null_values=tuple(null_values))
    if isinstance(implied_format(file), Workbook):
        file, dialect = first_sheet_as_text(file, dialect, engine.scratch / f"{name}.cells.csv")
    return open_table(engine, file, name, dialect, for_loader=True)
