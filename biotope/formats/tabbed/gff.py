"""Features on sequences: GFF3 and GTF, which differ in how they write attributes."""

from __future__ import annotations

import re
from dataclasses import replace

from biotope.core.errors import BiotopeError
from biotope.formats.file import DataFile
from biotope.formats.tabbed.fields import LineField, cell, choice, filled, integer, number, refusal
from biotope.formats.tabbed.format import Head, LineLayout, TabbedFormat
from biotope.formats.tabbed.tags import TagSyntax
from biotope.sql.expressions import matches
from biotope.sql.quoting import literal

_ATTRIBUTES = cell(9, ".")
_GFF3_PAIRS = r" *(?:[^;= ][^;=]*=[^;]*)?(?:; *(?:[^;= ][^;=]*=[^;]*)?)*"
_GFF3_LISTS = ("Parent", "Alias", "Note", "Dbxref", "Ontology_term")
_GTF_PAIR = r'([^ ;"#=]+) +(?:"((?:[^"\\]|\\.)*)"|([^ ;"#](?:[^;"#]*[^ ;"#])?)) *'
_GTF_PAIRS = rf"[ ;]*(?:{_GTF_PAIR};[ ;]*)*(?:{_GTF_PAIR})?(?:#.*)?"
_PLAIN_GTF_PAIRS = r'(?:[^ ;"#]+ (?:"[^";\\]*"|[^ ;"#]+); {0,2})*'


class Gff3(TabbedFormat):
    name = "gff3"
    suffixes = (".gff3", ".gff")
    media_type = "text/x-gff3"
    ends = ("##FASTA", ">")

    def layout(self, file: DataFile, head: Head) -> LineLayout:
        pairs = f"concat(';', {_ATTRIBUTES}, ';')"
        is_padded = f"contains({pairs}, '; ') OR contains({pairs}, ' =')"
        unpadded = f"regexp_replace({pairs}, '; *([^;=]*?) *=', ';\\1=', 'g')"
        check = refusal(
            "the last column", f"NOT {matches(_ATTRIBUTES, _GFF3_PAIRS)}", _ATTRIBUTES, "not tag=value;tag=value"
        )
        attributes = LineField("attributes", f"CASE WHEN {is_padded} THEN {unpadded} ELSE {pairs} END", checks=[check])
        features = [
            replace(each, value=percent_decoded(each.value)) if each.name in ("seqid", "source", "type") else each
            for each in _feature_fields()
        ]
        return LineLayout(
            "GFF3", [*features, attributes], 9, 9, tags=TagSyntax(decoded=percent_decoded, lists=_GFF3_LISTS)
        )


class Gtf(TabbedFormat):
    name = "gtf"
    suffixes = (".gtf",)
    media_type = "text/x-gtf"

    def recognises(self, file: DataFile) -> bool:
        """A `.gff` file is GTF if its first feature has attributes as GTF and GFF2 write them."""
        if file.suffix != ".gff":
            return super().recognises(file)
        try:
            return bool(re.match(r'(?:[^\t]*\t){8} *[^ ;"=]+ +"', self.head(file).record))
        except BiotopeError:
            return False  # reading it as GFF3 reports the fault

    def layout(self, file: DataFile, head: Head) -> LineLayout:
        """The nine columns. Attributes become `tag value` between tabs, for which most lines need no regex groups."""
        plain = f"""replace(replace(replace(replace({_ATTRIBUTES}, '"', ''), ';  ', ';'), '; ', ';'), ';', chr(9))"""
        pair = literal(f"[ ;]*(?:{_GTF_PAIR}[ ;]*|#.*|$)")
        any_other = f"""replace(regexp_replace({_ATTRIBUTES}, {pair}, '\\1 \\2\\3' || chr(9), 'g'), '\\"', '"')"""
        pairs = f"CASE WHEN {matches(_ATTRIBUTES, _PLAIN_GTF_PAIRS)} THEN {plain} ELSE {any_other} END"
        check = refusal(
            "the last column", f"NOT {matches(_ATTRIBUTES, _GTF_PAIRS)}", _ATTRIBUTES, 'not tag "value"; tag "value";'
        )
        attributes = LineField("attributes", f"concat(chr(9), {pairs}, chr(9))", checks=[check])
        return LineLayout("GTF", [*_feature_fields(), attributes], 9, 9, tags=TagSyntax("\t", " ", item_separator=""))


def percent_decoded(text: str) -> str:
    """A text with `%3B` as `;`. If its codes are not UTF-8, those beyond ASCII stay as they are."""
    only_ascii = f"url_decode(regexp_replace({text}, '%([89a-f])', '%25\\1', 'gi'))"
    return f"CASE WHEN contains({text}, '%') THEN coalesce(TRY(url_decode({text})), {only_ascii}) ELSE {text} END"


def _feature_fields() -> list[LineField]:
    strand, phase = cell(7, "."), cell(8, ".")
    return [
        LineField("seqid", cell(1, "."), checks=[filled("seqid", cell(1))]),
        LineField("source", cell(2, ".")),
        LineField("type", cell(3, "."), checks=[filled("type", f"coalesce({cell(3)}, {cell(2)})")]),  # as in a title
        integer("start", cell(4, ".")),
        integer("end", cell(5, ".")),
        number("score", cell(6, ".")),
        LineField("strand", strand, checks=[choice("strand", strand, ["+", "-", "?"])]),
        replace(integer("phase", phase), checks=[choice("phase", phase, ["0", "1", "2"])]),
    ]
