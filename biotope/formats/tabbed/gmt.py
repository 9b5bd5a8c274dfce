"""Gene sets, as MSigDB writes them: a name, a description, and then any number of members."""

from __future__ import annotations

from dataclasses import replace

from biotope.core.errors import Place, counted
from biotope.formats.base import Description, ReadRequest
from biotope.formats.file import DataFile
from biotope.formats.mangled_dates import is_mangled_date, mangled_dates_warning
from biotope.formats.tabbed.fields import TEXT_LIST, LineField, cell, items, required
from biotope.formats.tabbed.format import Head, LineLayout, TabbedFormat
from biotope.sql.expressions import count_where
from biotope.values.probe import TypeProbe


class Gmt(TabbedFormat):
    name = "gmt"
    suffixes = (".gmt",)
    comment = ""

    def layout(self, file: DataFile, head: Head) -> LineLayout:
        members = LineField("members", items("cells[3:]"), TEXT_LIST)
        return LineLayout("GMT", [required("name", cell(1)), LineField("description", cell(2)), members], 2, None)

    def describe(self, request: ReadRequest) -> Description:
        """Describe the sets, and warn of what a spreadsheet leaves in them: a title, and members that are dates."""
        description, rows = super().describe(request), self.read(replace(request, step=f"{request.step}_sets"))
        probe, columns = TypeProbe(request.engine, rows.relation), dict(rows.columns)
        members = columns["members"].raw
        is_empty = f"coalesce(len({members}), 0) = 0"
        if empty := probe.first([f"CASE WHEN {is_empty} THEN {columns['name'].raw} END"])[0]:
            (count,) = probe.aggregate([count_where(is_empty)])
            message = (
                f"{counted(count, 'set')} without members, such as {empty.text!r:.80}."
                " If this line is a title or a note, remove it."
            )
            warning = request.files[empty.file].warning(message, empty.row, code="empty_gene_set", count=count)
            description.warnings.append(warning)
        dates = f"list_filter({members}, lambda _member: {is_mangled_date('_member')})"
        if example := probe.first([f"{dates}[1]"])[0]:
            (count,) = probe.aggregate([f"CAST(sum(len({dates})) AS BIGINT)"])
            place = Place(request.files[example.file].display_path, example.row)
            description.warnings.append(mangled_dates_warning("members", count, example.text, place))
        return description
