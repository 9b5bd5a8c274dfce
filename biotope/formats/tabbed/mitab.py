"""Molecular interactions as PSI-MITAB 2.5 to 2.8. A cell is a list, by `|`, of `database:value(text)`."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace

from biotope.engine.scans import column_names
from biotope.formats.file import DataFile
from biotope.formats.tabbed.fields import (
    BOOLEAN,
    TEXT_LIST,
    LineField,
    cell,
    choice,
    date,
    integer,
    items,
    refusal,
)
from biotope.formats.tabbed.format import Head, LineLayout, TabbedFormat
from biotope.sql.expressions import each, matches, struct_of
from biotope.sql.quoting import distinct_names, literal
from biotope.values.shape import TEXT_SHAPE, Shape

_VERSIONS = {15: "2.5", 36: "2.6", 42: "2.7", 46: "2.8"}
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_XREF = rf'^(?:({_QUOTED}|[^:("]*):)?({_QUOTED}|.*?) *(?:\(({_QUOTED}|(?:[^()]|\([^()]*\))*)\))?$'
_ID = rf'(?:(?:{_QUOTED}|[^":|]+):(?:{_QUOTED}[^|]*|[^"|](?:{_QUOTED}|[^"|])*)(?:\||$))+'
_TERMS = Shape(
    "list", Shape("struct", members=tuple((name, TEXT_SHAPE) for name in ("id", "database", "value", "text")))
)


class Mitab(TabbedFormat):
    name = "mitab"
    suffixes = (".mitab",)

    def layout(self, file: DataFile, head: Head) -> LineLayout:
        """The columns of the version that their number tells. A publisher's own are text, and named by the header."""
        cells = re.sub(_QUOTED, "", head.record).split("\t") if head.record else []
        if len(head.record.split("\t")) in _VERSIONS:
            cells = head.record.split("\t")
        is_header = bool(cells) and not any(":" in text or text.strip() == "-" for text in cells)
        titles = cells if is_header else next((line.split("\t") for line in head.comments[::-1] if "\t" in line), [])
        filled = len("\t".join(cells or titles).rstrip().split("\t"))
        width = next((each for each in _VERSIONS if filled <= each <= len(cells or titles)), len(cells or titles) or 15)
        if width not in _VERSIONS and not min(_VERSIONS) < width == len(titles):
            message = (
                f"not PSI-MITAB: the line has {width} columns between tabs, and its versions have 15, 36, 42 or 46."
                " If the file is cut short, get it again. To read it as a plain table, add it with --format delimited."
            )
            raise file.error(message, head.line, code="malformed_row", format="PSI-MITAB")
        own = width if width in _VERSIONS else 36 if width > 36 else 15
        fields = [make(name, cell(number, "-")) for number, (name, make) in enumerate(_COLUMNS[:own], 1)]
        for index in (0, 1):  # further ids in the first two columns are alternative ones
            further = each(f"{_split(cell(index + 1, '-'))}[2:]", _id)
            joined = f"nullif(list_concat({further}, {fields[index + 2].value}), [])"
            fields[index + 2] = replace(fields[index + 2], value=joined)
        if own < 36:
            fields.append(LineField("negated", "FALSE", BOOLEAN))
        added = distinct_names(column_names(titles[own:width]), [each.name for each in fields])
        fields += [LineField(name, cell(number, "-")) for number, name in enumerate(added, own + 1)]
        plain = "string_split(line, chr(9))"
        split = f"CASE WHEN len({plain}) > {width} THEN {_split_outside_quotes('line', chr(9))} ELSE {plain} END"
        return LineLayout(f"PSI-MITAB {_VERSIONS[own]}", fields, width, width, cells=split, skip=head.line * is_header)


def _split_outside_quotes(text: str, separator: str) -> str:
    pattern = literal(f"((?:{_QUOTED}|[^{separator}])*)[{separator}]")
    return f"regexp_extract_all({text} || {literal(separator)}, {pattern}, 1)"


def _split(text: str) -> str:
    has_quoted_bar = f"contains({text}, '\"') AND contains({text}, '|')"
    parts = f"CASE WHEN {has_quoted_bar} THEN {_split_outside_quotes(text, '|')} ELSE string_split({text}, '|') END"
    return items(parts, "-")


def _unquoted(text: str) -> str:
    inner = f"""replace({text}[2:-2], '\\"', '"')"""
    return f"""nullif(CASE WHEN {text} LIKE '"%"' THEN {inner} ELSE {text} END, '')"""


def _with_parts(xref: str, make: Callable[[str, str, str], str]) -> str:
    """SQL that `make` gives from the database, the value and the text of an item, which is matched only once."""
    parts = f"regexp_extract({xref}, {literal(_XREF)}, ['database', 'value', 'text'])"
    made = make(*(_unquoted(f"struct_extract(_parts, '{name}')") for name in ("database", "value", "text")))
    return f"list_transform([{parts}], lambda _parts: {made})[1]"


def _joined(database: str, value: str) -> str:
    return f"nullif(concat_ws(':', {database}, {value}), '')"


def _id(xref: str) -> str:
    parsed = _with_parts(xref, lambda database, value, text: _joined(database, value))
    return f"""CASE WHEN contains({xref}, '"') OR contains({xref}, '(') THEN {parsed} ELSE {xref} END"""


def _first_id(name: str, text: str) -> LineField:
    check = refusal(name, f"NOT {matches(text, _ID)}", text, "not database:value")
    return LineField(name, f"{each(f'{_split(text)}[:1]', _id)}[1]", checks=[check])


def _ids(name: str, text: str) -> LineField:
    return LineField(name, each(_split(text), _id), TEXT_LIST)


def _terms(name: str, text: str) -> LineField:
    def term(database: str, value: str, text: str) -> str:
        return struct_of([("id", _joined(database, value)), ("database", database), ("value", value), ("text", text)])

    return LineField(name, each(_split(text), lambda xref: _with_parts(xref, term)), _TERMS)


def _texts(name: str, text: str) -> LineField:
    """Free text, in which brackets mean nothing."""
    quoted = literal(r'(^|:)"((?:[^"\\]|\\.)*)"')
    unquoted = each(
        _split(text), lambda item: f"""replace(regexp_replace({item}, {quoted}, '\\1\\2', 'g'), '\\"', '"')"""
    )
    return LineField(name, unquoted, TEXT_LIST)


def _negated(name: str, text: str) -> LineField:
    check = choice("negative", f"lower({text})", ["true", "false"])
    return LineField(name, f"coalesce(lower({text}) = 'true', FALSE)", BOOLEAN, [check])


_Column = tuple[str, Callable[[str, str], LineField]]


def _of_both(name: str, make: Callable[[str, str], LineField]) -> list[_Column]:
    return [(f"{name}_a", make), (f"{name}_b", make)]


_COLUMNS: list[_Column] = [
    *_of_both("id", _first_id),
    *_of_both("alt_ids", _ids),
    *_of_both("aliases", _terms),
    ("detection_methods", _terms),
    ("first_authors", _texts),
    ("publications", _ids),
    *_of_both("taxa", _terms),
    ("interaction_types", _terms),
    ("source_databases", _terms),
    ("interaction_ids", _ids),
    ("confidences", _texts),
    ("expansion_methods", _terms),
    *_of_both("biological_roles", _terms),
    *_of_both("experimental_roles", _terms),
    *_of_both("interactor_types", _terms),
    *_of_both("xrefs", _terms),
    ("interaction_xrefs", _terms),
    *_of_both("annotations", _texts),
    ("interaction_annotations", _texts),
    ("host_organisms", _terms),
    ("parameters", _terms),
    ("creation_date", date),
    ("update_date", date),
    *_of_both("checksums", _texts),
    ("interaction_checksums", _texts),
    ("negated", _negated),
    *_of_both("features", _terms),
    *_of_both("stoichiometry", integer),
    *_of_both("identification_methods", _terms),
    *_of_both("biological_effects", _terms),
    ("causal_mechanisms", _terms),
    ("causal_statements", _terms),
]
