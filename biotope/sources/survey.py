"""Sort the files of a folder into tables and others, and name the tables."""

from __future__ import annotations

import glob
import mimetypes
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from biotope.engine.base import EngineError
from biotope.engine.duckdb import DuckDB
from biotope.formats.file import plain_name
from biotope.formats.delimited.describe import Described
from biotope.sources.locate import DataFile
from biotope.formats.typed import parquet_types
from biotope.formats.base import format_of

_PART = re.compile(r"(part|chunk|data|batch|shard)?[-_.]?[0-9]+([-_.].*)?|[0-9a-f-]{32,}([-_.].*)?|data|part")
_MEDIA_TYPES = {
    "parquet": "application/x-parquet",
    "workbook": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


@dataclass
class Entry:
    """One file or, with `includes`, the Parquet files of one table."""

    files: list[DataFile]
    name: str
    aliases: list[str] = field(default_factory=list)
    includes: list[str] = field(default_factory=list)
    tables: list[Described] = field(default_factory=list)
    problem: str = ""

    @property
    def path(self) -> str:
        """Of the file or the folder, within what was added."""
        return str(_table_folder(self.files[0])) if self.includes else self.files[0].name

    @property
    def media_type(self) -> str:
        name, kind = self.files[0].name, format_of(self.files[0].name)
        if kind == "json":
            return "application/json" if plain_name(name).suffix.lower() == ".json" else "application/jsonlines"
        if kind in _MEDIA_TYPES:
            return _MEDIA_TYPES[kind]
        if self.tables:
            return "text/tab-separated-values" if self.tables[0].dialect.separator == "\t" else "text/csv"
        return mimetypes.MimeTypes().guess_type(plain_name(name).name)[0] or "application/octet-stream"


def survey(engine: DuckDB, files: Sequence[DataFile], added: Path) -> list[Entry]:
    entries, folders = [], defaultdict(list)
    for file in files:
        if format_of(file.name) == "parquet" and added.is_dir():
            folders[_table_folder(file)].append(file)
        else:
            entries.append(_single(file))
    for folder, parts in folders.items():
        entries += _parquet_entries(engine, parts, folder.name or added.resolve().name, top=not folder.name)
    return sorted(entries, key=lambda entry: entry.path)


def _single(file: DataFile) -> Entry:
    return Entry([file], plain_name(file.name).stem)


def _table_folder(file: DataFile) -> PurePosixPath:
    """The folder above those that are partitions, such as `year=2020`."""
    folder = PurePosixPath(file.name).parent
    while "=" in folder.name[1:]:
        folder = folder.parent
    return folder


def _parquet_entries(engine: DuckDB, files: list[DataFile], folder: str, *, top: bool) -> list[Entry]:
    """Files of one schema are one table. Files that have names of their own at the top are also a table each."""
    singles = [_single(file) for file in files]
    parts = all(_PART.fullmatch(entry.name) or "=" in PurePosixPath(entry.path).parent.name for entry in singles)
    if len(files) == 1 and not parts:
        singles[0].aliases = [folder]
        return singles
    if not _one_table(engine, files, parts=parts):
        return singles
    table = _table_folder(files[0])
    patterns = {
        str(
            PurePosixPath(
                glob.escape(str(table)), *["*=*"] * (len(path.parts) - len(table.parts) - 1), f"*{path.suffix}"
            )
        )
        for path in (PurePosixPath(file.name) for file in files)
    }
    whole = Entry(files, folder, [singles[0].name] * (len(files) == 1), sorted(patterns))
    return [whole, *singles] if top and not parts else [whole]


def _one_table(engine: DuckDB, files: Sequence[DataFile], *, parts: bool) -> bool:
    """Whether they have one schema. Numbered parts may also have gained or lost a column over time."""
    try:
        schemas = [{name: str(kind) for name, kind in parquet_types(engine, [f.path]).items()} for f in files]
    except EngineError:
        return parts  # reading it names the broken file
    widest = max(schemas, key=len)
    return all(schema.items() <= widest.items() if parts else schema == widest for schema in schemas)
