"""Files to read, described without SQL, so that each engine reads them in its own way.

Every scan yields its own columns, then `_file` (the position in `files`, from 0) and `_row` (in that file, from 1).
"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class ParquetScan:
    files: tuple[Path, ...]


Scan = ParquetScan
