"""How DuckDB reads each kind of scan."""

from __future__ import annotations

from typing import TYPE_CHECKING

from biotope.engine.scans import Scan
from biotope.sql import file_literal

if TYPE_CHECKING:
    from biotope.engine.base import Engine


def read(engine: Engine, name: str, scan: Scan) -> str:
    files = ", ".join(map(file_literal, scan.files))
    return engine.view(name, f"SELECT *, file_index AS _file, file_row_number + 1 AS _row FROM read_parquet([{files}])")
