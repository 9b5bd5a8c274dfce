"""Gene sets, as MSigDB writes them: a name, a description, and then any number of members."""

from __future__ import annotations

from dataclasses import replace

from biotope.core.errors import Place
from biotope.formats.base import Description, ReadRequest
from biotope.formats.file import DataFile
from biotope.formats.mangled_dates import is_mangled_date, mangled_dates_warning
from biotope.formats.tabbed.fields import TEXT_LIST, LineField, cell, items, required
from biotope.formats.tabbed.format import Head, LineLayout, TabbedFormat
from biotope.values.probe import TypeProbe


class Gmt(TabbedFormat):
    name = "gmt"
    suffixes = (".gmt",)
    comment = ""

    def layout(self, file: DataFile, head: Head) -> LineLayout:
        members = LineField("members", items("cells[3:]"), TEXT_LIST)
        return LineLayout("GMT", [required("name", cell(1)), LineField("description", cell(2)), members], 2, None)

    def describe(self, request: ReadRequest) -> Description:
        """Describe the sets, and warn of members that are dates, since such files are often made in a spreadsheet."""
        description, rows = super().describe(request), self.read(replace(request, step=f"{request.step}_sets"))
        probe = TypeProbe(request.engine, rows.relation)
        dates = f"list_filter({dict(rows.columns)['members'].raw}, lambda _member: {is_mangled_date('_member')})"
        if example := probe.first([f"{dates}[1]"])[0]:
            (count,) = probe.aggregate([f"CAST(sum(len({dates})) AS BIGINT)"])
            place = Place(request.files[example.file].display_path, example.row)
            description.warnings.append(mangled_dates_warning("members", count, example.text, place))
        return description
