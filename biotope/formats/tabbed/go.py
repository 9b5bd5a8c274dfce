"""The Gene Ontology's files: annotations as GAF or GPAD, and gene products as GPI.

A field has one name in all three formats and in all their versions.
"""

from __future__ import annotations

from biotope.formats.file import DataFile
from biotope.formats.tabbed.fields import (
    BOOLEAN,
    LineField,
    cell,
    choice,
    date,
    listed,
    refusal,
    required,
)
from biotope.formats.tabbed.format import Head, LineLayout, TabbedFormat
from biotope.sql.quoting import literal


class _GoFormat(TabbedFormat):
    comment = "!"

    def version(self, file: DataFile, head: Head, known: tuple[str, ...]) -> str:
        """The version that the file states, or none. `2` is `2.0`."""
        stated = head.setting(r"! *(?:gaf|gpad?|gpi)-version *: *([0-9.]+)")
        version = f"{stated}.0" if stated.isdecimal() else stated
        if version and version not in known:
            message = f"version {version} of {self.name.upper()} is not read, only {', '.join(known)}."
            fix = "To read it as a plain table, add it with --format delimited."
            raise file.error(f"{message} {fix}", code="unsupported_format", version=version, known=list(known))
        return version


class Gaf(_GoFormat):
    name = "gaf"
    suffixes = (".gaf",)

    def layout(self, file: DataFile, head: Head) -> LineLayout:
        """The seventeen columns. Version 1.0 lacks the last two, which are then null."""
        version = self.version(file, head, ("1.0", "2.0", "2.1", "2.2"))
        taxa = f"string_split({cell(13)}, '|')"
        fields = [
            *_object_fields(is_curie=False),
            LineField("db_object_symbol", cell(3)),
            *_qualifier_fields(cell(4)),
            required("go_id", cell(5)),
            listed("references", cell(6)),
            LineField("evidence_code", cell(7)),
            listed("with_from", cell(8)),
            LineField("aspect", cell(9)),
            LineField("db_object_name", cell(10)),
            listed("db_object_synonyms", cell(11)),
            LineField("db_object_type", cell(12)),
            LineField("taxon", f"nullif({taxa}[1], '')"),
            LineField("interacting_taxon", f"nullif(array_to_string({taxa}[2:], '|'), '')"),
            date("date", cell(14)),
            LineField("assigned_by", cell(15)),
            listed("annotation_extensions", cell(16)),
            LineField("gene_product_form_id", cell(17)),
        ]
        return LineLayout(f"GAF {version}".strip(), fields, 15, 17)


class Gpad(_GoFormat):
    name = "gpad"
    suffixes = (".gpad", ".gpa")

    def layout(self, file: DataFile, head: Head) -> LineLayout:
        version = self.version(file, head, ("1.1", "1.2", "2.0")) or ("2.0" if _begins_with_curie(head) else "1.1")
        if version == "2.0":
            negation = f"upper({cell(2)})"
            negated = LineField("negated", f"{negation} IS NOT NULL", BOOLEAN, [choice("column 2", negation, ["NOT"])])
            statement = [*_object_fields(is_curie=True), LineField("relation", cell(3)), negated]
        else:
            statement = [*_object_fields(is_curie=False), *_qualifier_fields(cell(3))]
        fields = [
            *statement,
            required("go_id", cell(4)),
            listed("references", cell(5)),
            LineField("evidence_code", cell(6)),
            listed("with_from", cell(7)),
            LineField("interacting_taxon", cell(8)),
            date("date", cell(9)),
            LineField("assigned_by", cell(10)),
            listed("annotation_extensions", cell(11)),
            listed("annotation_properties", cell(12)),
        ]
        return LineLayout(f"GPAD {version}", fields, 10, 12)


class Gpi(_GoFormat):
    name = "gpi"
    suffixes = (".gpi",)

    def layout(self, file: DataFile, head: Head) -> LineLayout:
        version = self.version(file, head, ("1.1", "1.2", "2.0")) or ("2.0" if _begins_with_curie(head) else "1.2")
        if version == "1.1":  # its header names the database
            database = f"nullif({literal(head.setting(r'! *namespace *: *([^ ]+)'))}, '')"
            identity = [LineField("db", database), required("db_object_id", cell(1))]
        else:
            identity = _object_fields(is_curie=version == "2.0")
        symbol = 3 if version == "1.2" else 2
        if version == "2.0":
            kin = [
                listed("encoded_by", cell(7)),
                LineField("parent_object_id", cell(8)),
                listed("complex_members", cell(9)),
            ]
        else:
            kin = [LineField("parent_object_id", cell(symbol + 5))]
        width = symbol + len(kin) + 6
        fields = [
            *identity,
            LineField("db_object_symbol", cell(symbol)),
            LineField("db_object_name", cell(symbol + 1)),
            listed("db_object_synonyms", cell(symbol + 2)),
            LineField("db_object_type", cell(symbol + 3)),
            LineField("taxon", cell(symbol + 4)),
            *kin,
            listed("db_xrefs", cell(width - 1)),
            listed("properties", cell(width)),
        ]
        return LineLayout(f"GPI {version}", fields, symbol + 4, width)


def _begins_with_curie(head: Head) -> bool:
    return ":" in head.record.partition("\t")[0]


def _object_fields(*, is_curie: bool) -> list[LineField]:
    """`db` and `db_object_id`, from two columns or from one. `MGI:MGI:1` is `MGI` and `MGI:1`, as in GAF."""
    if not is_curie:
        return [required("db", cell(1)), required("db_object_id", cell(2))]
    check = refusal("column 1", "NOT contains(cells[1], ':')", "cells[1]", "not DB:id")
    return [
        LineField("db", f"split_part({cell(1)}, ':', 1)", checks=[check]),
        LineField("db_object_id", "cells[1][instr(cells[1], ':') + 1:]", checks=[check]),
    ]


def _qualifier_fields(text: str) -> list[LineField]:
    """`relation` and `negated`, from `NOT|enables`. Older files have `NOT` alone or last, or `NOT enables`."""
    has_not = f"contains(upper({text}), 'NOT')"
    rest = f"regexp_replace({text}, '(^|[| ,]) *NOT *($|[| ,])', '|', 'gi')"
    others = f"nullif(trim({rest}, '|'), '')"
    return [
        LineField("relation", f"CASE WHEN {has_not} THEN {others} ELSE {text} END"),
        LineField("negated", f"CASE WHEN {has_not} THEN {rest} <> {text} ELSE FALSE END", BOOLEAN),
    ]
