"""Choose each added file's format, and have that describe the file's tables."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from biotope.core.errors import BiotopeError, Findings, Place, UsageError, nearest
from biotope.core.project import Project
from biotope.engine.base import Engine
from biotope.formats.base import Format, ReadRequest, TableSpec
from biotope.formats.delimited.format import DELIMITED, is_about_the_data, looks_like_table
from biotope.formats.dialect import Dialect
from biotope.formats.file import DataFile
from biotope.formats.registry import Formats, implied_format
from biotope.formats.xlsx import UNREAD_WORKBOOKS
from biotope.sources.bake import Baker
from biotope.sources.survey import AddedFile


@dataclass(frozen=True)
class Describer:
    """Describes the files of one `add`. What is given here comes before what `baker` keeps of the last manifest."""

    engine: Engine
    project: Project
    baker: Baker
    formats: Formats
    dialect: Dialect
    findings: Findings

    def identify(self, files: Sequence[DataFile], named: Format | None, options: Mapping[str, str]) -> list[AddedFile]:
        """Each file with its format and options. A `named` format is that of all files, but for a folder's README."""
        entries = []
        for file in files:
            entry = AddedFile([file], file.stem)
            old = self.baker.resource_holding(file)
            if named and (len(files) == 1 or not is_about_the_data(file)):
                entry.format, entry.is_format_given = named, True
            elif old and old.format_name:
                entry.format, entry.is_format_given = self.formats.named(old.format_name), True
            elif old and self.baker.is_read(old):  # a format that was added since must not change how it is read
                entry.format = implied_format(file)
            else:
                entry.format = self.formats.recognise(file.with_encoding(self.dialect.encoding), self.findings)
            if entry.format:
                given = {**(old.options if old else {}), **options}
                entry.options = {name: value for name, value in given.items() if name in entry.format.options}
            entries.append(entry)
        _check_options(options, entries)
        return entries

    def describe(self, entry: AddedFile) -> None:
        """Fill in the entry's tables. A table that cannot be read is reported, and does not stop the others."""
        file, faults = entry.files[0], Findings()
        is_guess = not entry.format and file.suffix != ".txt"  # a file that only looks like a table may be none
        if not entry.format and looks_like_table(file, self._request(entry).dialect):
            entry.format = DELIMITED
        if file_format := entry.format:
            tables: Sequence[TableSpec] = ()
            with faults.catching(Place(file.display_path)), file_format.guarded(file):
                tables = file_format.tables(self._request(entry))
            for table in tables:
                with faults.catching(Place(file.display_path)), file_format.guarded(file), self.engine.scope():
                    if description := file_format.describe(self._request(entry, table.name)):
                        _check_columns(table, list(description.columns))
                        entry.tables.append(replace(description, table=table))
                        self.findings.extend(description.warnings)
        if file.suffix in UNREAD_WORKBOOKS and not entry.tables:
            message = "this kind of workbook is not read. Save it as xlsx or CSV."
            self.findings.extend([file.warning(message, code="unsupported_format")])
        if faults.errors:
            entry.problem = str(faults.errors[0])
        self.findings.extend(
            replace(fault, severity="warning") if is_guess or fault.code == "empty_file" else fault for fault in faults
        )

    def _request(self, entry: AddedFile, table: str = "") -> ReadRequest:
        dialect = self.dialect.over(self.baker.kept_dialect(entry, table))
        return ReadRequest(self.engine, self.project, "described", entry.files, dialect, entry.options, table)


def _check_options(options: Mapping[str, str], entries: Sequence[AddedFile]) -> None:
    known = {name: help for entry in entries if entry.format for name, help in entry.format.options.items()}
    if unknown := next((name for name in options if name not in known), None):
        listed = "".join(f" {name}: {help}" for name, help in known.items()) or f" {nearest(unknown, known)}"
        message = f"the formats of these files have no option '{unknown}'.{listed}"
        raise UsageError(message, code="unknown_format_option", option=unknown, known=list(known))


def _check_columns(table: TableSpec, columns: Sequence[str]) -> None:
    if missing := next((name for name in (*table.key, *table.references) if name not in columns), None):
        message = f"its key or a reference names the column '{missing}', which it lacks. {nearest(missing, columns)}"
        raise BiotopeError(message, code="missing_column", column=missing, known=list(columns))
