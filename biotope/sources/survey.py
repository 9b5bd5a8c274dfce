"""Find the format of each file that is added, and which of a folder's files are parts of one table."""

from __future__ import annotations

import glob
import mimetypes
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from biotope.engine.base import Engine
from biotope.formats.base import Description, Format
from biotope.formats.file import DataFile, plain_name

_PART = re.compile(r"(part|chunk|data|batch|shard)?[-_.]?[0-9]+([-_.].*)?|[0-9a-f-]{32,}([-_.].*)?|data|part")


@dataclass
class AddedFile:
    """One file of a manifest or, with `includes`, the files that are one table, and what `add` learns of it."""

    files: list[DataFile]
    name: str
    format: Format | None = None
    is_format_given: bool = False  # by a flag or by the manifest before, and not by the file's name or content
    aliases: list[str] = field(default_factory=list)
    includes: list[str] = field(default_factory=list)
    options: dict[str, str] = field(default_factory=dict)
    tables: list[Description] = field(default_factory=list)
    problem: str = ""  # the first error that kept it from being described
    archives: list[AddedFile] = field(default_factory=list)  # those that hold its files
    is_archive: bool = False  # and its members are entries of their own
    is_union: bool = False
    is_guess: bool = False  # it may be no table at all, so that a fault in it is only a warning
    is_text: bool = True
    rows_before: dict[str, int] = field(default_factory=dict)  # by table, as the last manifest had them

    @property
    def path(self) -> str:
        """The path of the file or the folder, within what was added."""
        if self.is_union:
            return "."
        return str(_table_folder(self.files[0])) if self.includes else self.files[0].name

    @property
    def inner_path(self) -> str:
        """The file's path in its archive or, if it has none, within what was added."""
        return self.files[0].name.removeprefix(f"{self.archives[0].path}/" if self.archives else "")

    @property
    def media_type(self) -> str:
        file = self.files[0]
        of_format = self.format and self.format.media_type_of(file, self.tables)
        return (
            of_format or mimetypes.MimeTypes().guess_type(plain_name(file.name).name)[0] or "application/octet-stream"
        )

    def names_of(self, table: Description) -> list[str]:
        """The name of a table's record set, then its other names."""
        names = self.format.record_set_names(self.name, table, self.tables) if self.format else [self.name]
        return [*names, *self.aliases]


def grouped(engine: Engine, singles: Sequence[AddedFile], added: Path) -> list[AddedFile]:
    """The files by their paths, and members of archives last. Those that are parts of one table are put together."""
    entries, folders = [], defaultdict(list)
    for single in singles:
        if single.format and single.format.spans_files and (added.is_dir() or single.archives):
            folders[_table_folder(single.files[0]), single.format].append(single)
        else:
            entries.append(single)
    for (folder, file_format), parts in folders.items():
        is_archive = any(archive.path == str(folder) for archive in parts[0].archives)
        name = plain_name(folder.name).stem if is_archive else folder.name or added.resolve().name
        entries += _tables_of_folder(engine, file_format, parts, name, is_top=not folder.name)
    return sorted(entries, key=lambda entry: (bool(entry.archives), entry.path))


def _table_folder(file: DataFile) -> PurePosixPath:
    """The folder above those that are partitions, such as `year=2020`."""
    folder = PurePosixPath(file.name).parent
    while "=" in folder.name[1:]:
        folder = folder.parent
    return folder


def _tables_of_folder(
    engine: Engine, file_format: Format, singles: list[AddedFile], folder: str, *, is_top: bool
) -> list[AddedFile]:
    """Group a folder's files. Those of one schema are one table; at the top, named ones are also a table each."""
    files = [single.files[0] for single in singles]
    numbered = all(_PART.fullmatch(each.name) or "=" in PurePosixPath(each.path).parent.name for each in singles)
    if len(files) == 1 and not numbered:
        singles[0].aliases = [folder]
        return singles
    if not file_format.is_one_table(engine, files, numbered=numbered):
        return singles
    table = _table_folder(files[0])
    inner = table.relative_to(singles[0].archives[0].path) if singles[0].archives else table
    patterns = sorted({_pattern(inner, PurePosixPath(single.inner_path)) for single in singles})
    aliases = [singles[0].name] * (len(files) == 1)
    whole = replace(singles[0], files=files, name=folder, aliases=aliases, includes=patterns, tables=[])
    return [whole, *singles] if is_top and not numbered else [whole]


def _pattern(table: PurePosixPath, file: PurePosixPath) -> str:
    """`t/*=*/*.parquet`, for `t/year=2020/part-1.parquet`."""
    partitions = ["*=*"] * (len(file.parts) - len(table.parts) - 1)
    return str(PurePosixPath(glob.escape(str(table)), *partitions, f"*{file.suffix}"))
