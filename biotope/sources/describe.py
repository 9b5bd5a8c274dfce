"""Choose each added file's format, and have that describe the file's tables."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from biotope.core.errors import BiotopeError, Findings, Place, UsageError, nearest
from biotope.core.project import Project
from biotope.croissant.model import RecordSet, chosen_dialect
from biotope.engine.base import Engine
from biotope.formats.base import Format, ReadRequest, TableSpec
from biotope.formats.delimited.format import DELIMITED, is_about_the_data, is_document, looks_like_table
from biotope.formats.dialect import Dialect
from biotope.formats.registry import IMPLIED, Formats, implied_format
from biotope.formats.xlsx import UNREAD_WORKBOOKS
from biotope.sources.bake import Baker
from biotope.sources.survey import AddedFile
from biotope.values.shape import name_key


@dataclass(frozen=True)
class Describer:
    """Describes the files of one `add`. What is given here comes before what `baker` keeps of the last manifest."""

    engine: Engine
    project: Project
    baker: Baker
    formats: Formats
    dialect: Dialect
    findings: Findings

    def identify(
        self, singles: Sequence[AddedFile], named: Format | None, options: Mapping[str, str], only: Collection[str]
    ) -> None:
        """Give each file its format and options.

        A `named` format is that of all files but a folder's README or, if `only` some were asked for, of those.
        """
        for entry in singles:
            file, old = entry.files[0].with_encoding(self.dialect.encoding), self.baker.resource_holding(entry)
            is_meant = len(singles) == 1 or not is_about_the_data(file)
            if named and is_meant and (not only or (entry.archives or [entry])[0].path in only):
                entry.format, entry.is_format_given = named, True
            elif old and old.format_name:
                entry.format, entry.is_format_given = self.formats.named(old.format_name), True
            elif old and self.baker.is_read(old):  # a format that was added since must not change how it is read
                entry.format = implied_format(file)
            else:
                entry.format = self.formats.recognise(file, self.findings)
                is_newly_read = entry.format not in IMPLIED or bool(entry.archives)
                entry.is_guess = is_newly_read and self.baker.was_only_listed(entry)
            if is_meant and not named and entry.format not in IMPLIED:
                self._try_as_plain_table(entry, is_alone=len(singles) == 1)
            if entry.format:
                given = {**(old.options if old else {}), **options}
                entry.options = {name: value for name, value in given.items() if name in entry.format.options}
        _check_options(options, singles)

    def _try_as_plain_table(self, entry: AddedFile, *, is_alone: bool) -> None:
        """Make a text file a plain table, if a flag says so or if it has no other format and looks like one."""
        if entry.format and not self.dialect.lays_out_text:
            return
        old = self.baker.resource_holding(entry)
        dialect = self.dialect.over(chosen_dialect(old, None) if old else Dialect())
        file = entry.files[0].with_encoding(dialect.encoding)
        try:
            entry.is_text = not file.is_binary
        except BiotopeError as error:
            entry.problem = str(error)
            self.findings.extend(replace(fault, severity="warning") for fault in error.findings)
            return
        is_likely = entry.is_text and looks_like_table(file, dialect)
        is_told = entry.is_text and dialect.lays_out_text and (is_alone or bool(entry.format) or not is_document(file))
        if is_likely or is_told:
            entry.format = DELIMITED
            entry.is_guess = not (is_alone and is_told) and not (is_likely and file.suffix == ".txt")

    def describe(self, entry: AddedFile) -> None:
        """Fill in the entry's tables. A table that cannot be read is reported, and does not stop the others."""
        file, faults = entry.files[0], Findings()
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
                        old = self._old_record_set(entry, table.name)
                        if old and (rows := old.node.text("rows")).isdecimal():
                            entry.rows_before[table.name] = int(rows)
        if file.suffix in UNREAD_WORKBOOKS and not entry.tables:
            message = "this kind of workbook is not read. Save it as xlsx or CSV."
            self.findings.extend([file.warning(message, code="unsupported_format")])
        if faults.errors:
            entry.problem = str(faults.errors[0])
        self.findings.extend(
            replace(fault, severity="warning") if entry.is_guess or fault.code == "empty_file" else fault
            for fault in faults
        )

    def check_flags(self, entries: Sequence[AddedFile]) -> None:
        """Refuse a `--null-in` whose column no table has, and warn of flags that the files' formats do not take."""
        self._check_null_columns(entries)
        dialects = [table.dialect for entry in entries for table in entry.tables]
        if not dialects:
            return
        if self.dialect.lays_out_text and not any(each.lays_out_text for each in dialects):
            message = "flags such as --separator and --comment have no effect: no file is read as a plain table."
            self.findings.warn(f"{message} To read one so, pass --format delimited.", code="unused_flag")
        if self.dialect.has_nulls and not any(each.has_nulls for each in dialects):
            flag = "--null-value" if self.dialect.null_values else "--null-in"
            message = f"{flag} has no effect: only plain tables, sheets and JSON take it."
            self.findings.warn(f"{message} In a mapping, write `expr: nullif(field, 'NA')`.", code="unused_flag")

    def _check_null_columns(self, entries: Sequence[AddedFile]) -> None:
        known = {name_key(name): name for entry in entries for table in entry.tables for name in table.columns}
        for name, _ in self.dialect.null_in:
            if name_key(name.lstrip("#")) not in known and not any(entry.problem for entry in entries):
                message = f"--null-in names the column '{name}', which no table has. {nearest(name, known.values())}"
                raise UsageError(message, code="missing_column", column=name, known=list(known.values()))

    def _old_record_set(self, entry: AddedFile, table: str) -> RecordSet | None:
        return self.baker.old_record_set(self.baker.old_resource(entry), table)

    def _request(self, entry: AddedFile, table: str = "") -> ReadRequest:
        kept, old = self.baker.kept_dialect(entry, table), self._old_record_set(entry, table)
        dialect = self.dialect.over(replace(kept, columns=()) if self.dialect.header else kept)
        request = ReadRequest(self.engine, self.project, "described", entry.files, dialect, entry.options, table)
        return replace(request, terms=old.node.texts) if old else request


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
