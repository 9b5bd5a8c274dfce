"""Say why a file that was added has no record set, and which flag would read it."""

from __future__ import annotations

from biotope.formats.archives import is_named_as_archive
from biotope.formats.delimited.format import is_about_the_data, is_document
from biotope.formats.xlsx import UNREAD_WORKBOOKS
from biotope.sources.survey import AddedFile


def why_unread(entry: AddedFile) -> str:
    """The reason for an entry without tables."""
    file = entry.files[0]
    if entry.problem:
        return entry.problem.removeprefix(f"{file.display_path}: ").replace(f"{file.display_path}:", "line ", 1)
    if entry.format and entry.format.name == "json":
        return "it holds no objects with keys. `--format text` reads its lines."
    if entry.format:
        return f"it holds no table in the format {entry.format.name}. `--format NAME` reads it in another."
    if is_named_as_archive(file):
        return "it is an archive inside an archive, or has no files. Unpack it to read them."
    if file.suffix in UNREAD_WORKBOOKS:
        return "this kind of workbook is not read. Save it as xlsx or CSV."
    if is_about_the_data(file) or is_document(file):
        return "its name says that it is a document. `--format text` reads its lines."
    if not entry.is_text:
        return "it is binary, in no known format. If its name hides the format, pass --format NAME."
    return (
        "its first lines do not look like a table. If it is one, pass --separator, --comment or --skip-rows."
        " `--format text` reads its lines."
    )
