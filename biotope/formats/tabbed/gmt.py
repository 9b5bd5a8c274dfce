"""Gene sets, as MSigDB writes them: a name, a description, and then any number of members."""

from __future__ import annotations

from biotope.formats.file import DataFile
from biotope.formats.tabbed.fields import TEXT_LIST, LineField, cell, items, required
from biotope.formats.tabbed.format import Head, LineLayout, TabbedFormat


class Gmt(TabbedFormat):
    name = "gmt"
    suffixes = (".gmt",)
    comment = ""

    def layout(self, file: DataFile, head: Head) -> LineLayout:
        members = LineField("members", items("cells[3:]"), TEXT_LIST)
        return LineLayout("GMT", [required("name", cell(1)), LineField("description", cell(2)), members], 2, None)
