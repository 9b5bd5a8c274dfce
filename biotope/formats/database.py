"""What SQLite and DuckDB files share: their views are a stranger's queries, and their keys go into the manifest."""

from __future__ import annotations

import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

from biotope.core.errors import BiotopeError
from biotope.formats.arrow import ParsedFormat
from biotope.formats.base import Description, ReadRequest, TableSpec
from biotope.formats.file import FREE_EXPANSION, MAX_EXPANSION, DataFile

FREE_SECONDS, SECONDS_PER_MB = 10, 5  # that reading one table or view may take

_SHARED_SUFFIXES = ("", ".db", ".db3", ".ddb")


class DatabaseFormat(ParsedFormat):
    """A file whose tables and views are record sets under their own names."""

    parses_by_table = True
    mark: ClassVar[tuple[int, bytes]]  # where the header has which bytes, for a name such as `x.db`

    def recognises(self, file: DataFile) -> bool:
        if file.suffix not in _SHARED_SUFFIXES:
            return super().recognises(file)
        offset, mark = self.mark
        with file.open_bytes() as stream:
            return stream.read(offset + len(mark))[offset:] == mark

    def record_set_names(self, stem: str, table: Description, tables: Sequence[Description]) -> list[str]:
        return [table.table.name]

    def describe(self, request: ReadRequest) -> Description | None:
        """Describe a table. One that is left out is only worth a warning, since the file is sound."""
        try:
            return super().describe(request)
        except BiotopeError as error:
            if error.findings[0].code != "table_left_out":
                raise
            raise BiotopeError(replace(finding, severity="warning") for finding in error.findings) from error


def require_closed(file: DataFile, log_suffix: str) -> None:
    """Refuse a database whose latest changes are still in its write-ahead log."""
    log = file.path.with_name(file.path.name + log_suffix)
    if log.is_file() and log.stat().st_size:
        message = f"some of its changes are in {log.name}. Close the program that has it open, or open and close it."
        raise file.error(message, code="file_in_use")


def left_out(file: DataFile, table: str, reason: str) -> BiotopeError:
    return file.error(f"'{table}' is not read: {reason}.", code="table_left_out", table=table)


class Budget:
    """The time and the bytes that one table or view may take, since a view can be endless."""

    def __init__(self, file: DataFile, table: str) -> None:
        size = file.path.stat().st_size
        self._seconds = FREE_SECONDS + SECONDS_PER_MB * (size >> 20)
        self._file, self._table, self._end = file, table, time.monotonic() + self._seconds
        self._bytes, self.bytes_used = max(FREE_EXPANSION, MAX_EXPANSION * size), 0

    def is_spent(self) -> bool:
        return self.bytes_used > self._bytes or time.monotonic() >= self._end

    def spend(self, size: int) -> None:
        self.bytes_used += size
        if self.is_spent():
            raise self.refusal()

    def refusal(self) -> BiotopeError:
        limit = f"{self._bytes >> 20:,} MB" if self.bytes_used > self._bytes else f"{self._seconds:,} seconds"
        return left_out(self._file, self._table, f"it passes the limit of {limit}. Store its rows in a table")


def with_known_references(specs: Sequence[TableSpec], columns: Mapping[str, Collection[str]]) -> list[TableSpec]:
    """The tables with only the references that lead somewhere, spelled as their targets are: SQL ignores case."""
    known = {(table.lower(), name.lower()): (table, name) for table, names in columns.items() for name in names}

    def resolved(spec: TableSpec) -> dict[str, tuple[str, str]]:
        targets = {own: known.get((table.lower(), name.lower())) for own, (table, name) in spec.references.items()}
        return {own: target for own, target in targets.items() if target}

    return [replace(spec, references=resolved(spec)) for spec in specs]
