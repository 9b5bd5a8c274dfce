"""`.biotope/parsed/`: the tables of files that Python has parsed, kept as Parquet until the file changes.

Each parse is a folder `<file and format>-<their state>-<options>`, each part a digest, with `index.json` and a
`<n>.parquet` for each table. It appears whole or not at all, so commands need no lock. Any of it may be deleted.
A file's state includes its inode and times, so a project from elsewhere cannot bring a forged parse.
"""

from __future__ import annotations

import hashlib
import os
import shutil
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from pydantic import TypeAdapter

from biotope.core.errors import Finding
from biotope.core.files import remove, stamp_of, temporary_folder
from biotope.core.project import HIDDEN, Project
from biotope.formats.base import TableSpec
from biotope.formats.file import DataFile

if TYPE_CHECKING:
    import pyarrow as pa

Parsed: TypeAlias = "pa.RecordBatch | tuple[TableSpec, pa.RecordBatch | Path] | Finding"

LINE = "_line"

_INDEX = "index.json"
_GROUP_ROWS, _GROUP_BYTES = 65_536, 32 << 20  # a row group is written when either is reached


@dataclass(frozen=True)
class ParsedTable:
    spec: TableSpec
    size: int  # of its Parquet file, by which a damaged one is noticed


@dataclass(frozen=True)
class ParsedFile:
    tables: list[ParsedTable]
    warnings: list[Finding]

    @staticmethod
    def file_name(index: int) -> str:
        return f"{index}.parquet"


class ParseCache:
    """A project's parses. Those of a project that cannot be written go to `scratch`, and last for one command."""

    def __init__(self, project: Project, scratch: Path) -> None:
        folder = project.permit(project.root / HIDDEN / "parsed")
        is_writable = os.access(folder if folder.is_dir() else folder.parent, os.W_OK)
        self._folder = folder if is_writable else scratch / "parsed"

    def get(
        self,
        file: DataFile,
        format_name: str,
        code: object,
        options: Mapping[str, str],
        parse: Callable[[], Iterable[Parsed]],
    ) -> tuple[Path, ParsedFile]:
        """The folder and index of a file's parse, made now if there is none. `code` identifies the parser's version."""
        subject = _digest(file.display_path, format_name)
        current = f"{subject}-{_digest(stamp_of(file.archive or file.path), code)}"
        folder = self._folder / f"{current}-{_digest(file.given_encoding, sorted(options.items()))}"
        if parsed := _read_index(folder):
            return folder, parsed
        self._folder.mkdir(exist_ok=True)
        with suppress(FileExistsError), (self._folder / ".gitignore").open("x", encoding="utf-8") as ignored:
            ignored.write("*\n")
        for other in self._folder.glob(f"{subject}-*"):
            if other == folder or not other.name.startswith(current):
                with suppress(FileNotFoundError):  # another command is removing it too
                    remove(other)
        with temporary_folder(self._folder) as private:
            (draft := private / "parse").mkdir()
            parsed = _write(draft, parse())
            try:
                draft.rename(folder)
            except OSError:
                if not _read_index(folder):  # else another command has just made the same
                    raise
        return folder, parsed


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _read_index(folder: Path) -> ParsedFile | None:
    try:
        parsed = TypeAdapter(ParsedFile).validate_json((folder / _INDEX).read_bytes())
        sizes = [(folder / parsed.file_name(index)).stat().st_size for index in range(len(parsed.tables))]
    except (OSError, ValueError):
        return None
    return parsed if sizes == [table.size for table in parsed.tables] else None


def _write(folder: Path, items: Iterable[Parsed]) -> ParsedFile:
    specs, writers, warnings = dict[str, TableSpec](), dict[str, _TableWriter](), list[Finding]()
    with ExitStack() as opened:
        for item in items:
            if isinstance(item, Finding):
                warnings.append(item)
                continue
            spec, batch = item if isinstance(item, tuple) else (TableSpec(), item)
            if spec.name not in specs:
                path = folder / ParsedFile.file_name(len(specs))
                specs[spec.name] = spec
                if isinstance(batch, Path):
                    shutil.move(batch, path)
                    continue
                writers[spec.name] = opened.enter_context(closing(_TableWriter(path, batch.schema)))
            writers[spec.name].add(batch)
        for writer in writers.values():
            writer.flush()
    sizes = ((folder / ParsedFile.file_name(index)).stat().st_size for index in range(len(specs)))
    parsed = ParsedFile(list(map(ParsedTable, specs.values(), sizes)), warnings)
    (folder / _INDEX).write_bytes(TypeAdapter(ParsedFile).dump_json(parsed))
    return parsed


class _TableWriter:
    """Writes one table, gathering small batches into row groups. A ValueError is a fault of the format's code."""

    def __init__(self, path: Path, schema: pa.Schema) -> None:
        from pyarrow import parquet

        self._schema = schema
        self._writer = parquet.ParquetWriter(path, schema)
        self._waiting: list[pa.RecordBatch] = []
        self._rows = self._bytes = self._last_line = 0

    def add(self, batch: pa.RecordBatch) -> None:
        if not batch.schema.equals(self._schema):
            raise ValueError("the batches of a table differ in their schema")
        self._waiting.append(batch)
        self._rows += batch.num_rows
        self._bytes += batch.nbytes
        if self._rows >= _GROUP_ROWS or self._bytes >= _GROUP_BYTES:
            self.flush()

    def flush(self) -> None:
        import pyarrow as pa

        rows = pa.Table.from_batches(self._waiting, self._schema)
        if rows.num_rows:
            if LINE in self._schema.names:
                self._check_lines(rows[LINE].combine_chunks())
            self._writer.write_table(rows)
        self._waiting, self._rows, self._bytes = [], 0, 0

    def _check_lines(self, lines: pa.Array) -> None:
        """A line stands for its row in ids and provenance, so no two rows may share one."""
        from pyarrow import compute

        falls = compute.any(compute.less_equal(lines[1:], lines[:-1])).as_py()
        if lines.null_count or falls or lines[0].as_py() <= self._last_line:
            raise ValueError(f"the column {LINE} must rise from row to row, from 1 on")
        self._last_line = lines[-1].as_py()

    def close(self) -> None:
        self._writer.close()
