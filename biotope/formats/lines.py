"""Any text, as one row for each line or for each file."""

from __future__ import annotations

from dataclasses import replace

from biotope.engine.scans import TextScan
from biotope.formats.base import FileRows, Format, ReadRequest
from biotope.formats.typed import as_fault_of
from biotope.sql.relation import Relation
from biotope.values.shape import TEXT_SHAPE, Column

TEXT_COLUMN = Column('"text"', TEXT_SHAPE)


class TextLines(Format):
    """A table with the one column `text`. It has no extension of its own, and is chosen with `--format text`."""

    name = "text"
    media_type = "text/plain"

    def read(self, request: ReadRequest) -> FileRows:
        return replace(request.rows(scan_text(request), {"text": TEXT_COLUMN}), numbering="line")


def scan_text(request: ReadRequest, *, by_line: bool = True) -> Relation:
    """A relation with the column `text`: each line without its end, its number in `_row`, or else each whole file."""
    scratch = request.engine.scratch
    copies = [file.decoded(scratch / f"{request.step_of(index)}.txt") for index, file in enumerate(request.files)]
    with as_fault_of(request.files[0], "text"):
        return request.engine.scan(f"{request.step}_text", TextScan(tuple(copy.path for copy in copies), by_line))
