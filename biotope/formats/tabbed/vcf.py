"""Variant calls: the file as a plain table, which keeps the genotypes, and the table `variants`, which is typed."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from biotope.formats.base import Description, FileRows, ReadRequest, TableSpec
from biotope.formats.delimited.format import DELIMITED
from biotope.formats.file import DataFile
from biotope.formats.tabbed.fields import LineField, cell, filled, integer, listed, number, required
from biotope.formats.tabbed.format import Head, LineLayout, TabbedFormat
from biotope.formats.tabbed.tags import Tag, TagSyntax
from biotope.sql.quoting import literal
from biotope.values.shape import TEXT_SHAPE

_FIXED = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO"]
_KINDS = {"integer": "integer", "float": "float", "flag": "boolean"}
_ESCAPED = ":;=,\r\n\t%"  # `%` is decoded last


class Vcf(TabbedFormat):
    name = "vcf"
    suffixes = (".vcf",)

    def recognises(self, file: DataFile) -> bool:
        """Whether it is a `.vcf` file and no address book, which has that extension too."""
        return super().recognises(file) and not file.start(20).upper().startswith("BEGIN:VCARD")

    def tables(self, request: ReadRequest) -> Sequence[TableSpec]:
        return [TableSpec(), TableSpec("variants")]

    def read(self, request: ReadRequest) -> FileRows:
        return super().read(request) if request.table else DELIMITED.read(request)

    def describe(self, request: ReadRequest) -> Description:
        """Describe a table. In the plain one, genotypes are always text, and an `X` or a `.` draws no warning."""
        if request.table:
            return super().describe(request)
        table = DELIMITED.describe(request)
        genotypes = dict.fromkeys(list(table.columns)[len(_FIXED) :], TEXT_SHAPE)
        warnings = [w for w in table.warnings if w.code != "column_stays_text" and w.facts.get("example") != "."]
        return replace(table, columns=table.columns | genotypes, warnings=warnings)

    def layout(self, file: DataFile, head: Head) -> LineLayout:
        header = next((line for line in head.comments if line.upper().startswith("#CHROM")), "")
        titles = [title.strip().upper() for title in header.rstrip().split("\t")]
        if titles[:8] != _FIXED:
            message = f"not VCF: no line above the records has {' '.join(_FIXED)} with tabs between them."
            fix = "If the file is cut short, get it again."
            raise file.error(f"{message} {fix}", head.line, code="malformed_file", format="VCF")
        version = head.setting(r"##fileformat=VCFv([0-9]\.[0-9])")
        position = integer("pos", cell(2))
        fields = [
            required("chrom", cell(1)),
            replace(position, checks=[filled("pos", cell(2)), *position.checks]),
            listed("id", cell(3, "."), ";"),
            LineField("ref", cell(4, "."), checks=[filled("ref", cell(4))]),
            listed("alt", cell(5, "."), ","),
            number("qual", cell(6, ".")),
            listed("filter", cell(7, "."), ";"),
            LineField("info", f"concat(';', {cell(8, '.')}, ';')"),
        ]
        tags = TagSyntax(null=".", header=_declared_info(head.comments))
        if version >= "4.3":
            tags = replace(tags, decoded=_decoded)
        return LineLayout(f"VCF {version}".strip(), fields, len(titles), len(titles), tags=tags)


def _declared_info(comments: Sequence[str]) -> dict[str, Tag]:
    """The tags of the `##INFO=<ID=DP,Number=1,Type=Integer,...>` lines."""
    tags: dict[str, Tag] = {}
    for line in comments:
        if line.startswith("##INFO=<"):
            pairs = re.findall(r'(\w+) *= *("(?:[^"\\]|\\.)*"|[^,>]*)', line.removeprefix("##INFO=<"))
            keys = {key.lower(): value.strip(' "') for key, value in reversed(pairs)}
            if name := keys.get("id"):
                kind = _KINDS.get(keys.get("type", "").lower(), "text")
                tags.setdefault(name, Tag(kind, keys.get("number", "1") not in ("0", "1")))
    return tags


def _decoded(text: str) -> str:
    """A text without the eight escapes of VCF 4.3. Any other `%` is itself, as in `50%AB`."""
    decoded = text
    for character in _ESCAPED:
        decoded = f"replace({decoded}, {literal(f'%{ord(character):02X}')}, chr({ord(character)}))"
    return f"CASE WHEN contains({text}, '%') THEN {decoded} ELSE {text} END"
