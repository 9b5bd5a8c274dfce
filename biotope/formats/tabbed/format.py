"""Read a format whose lines are comments or records of cells, given the layout that its specification fixes."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from biotope.core.errors import BiotopeError, Finding, Findings
from biotope.engine.checks import Check
from biotope.engine.scans import LineScan, column_names
from biotope.formats.base import Description, FileRows, Format, ReadRequest
from biotope.formats.dialect import Dialect
from biotope.formats.file import DataFile
from biotope.formats.line_scan import scan_lines, write_lines
from biotope.formats.tabbed.fields import LineField
from biotope.formats.tabbed.tags import Tag, TagSyntax
from biotope.sql.expressions import any_of, matches
from biotope.sql.query import select, with_steps
from biotope.sql.quoting import literal, quote
from biotope.sql.relation import Relation
from biotope.values.shape import Column

MAX_FAULTS_SHOWN = 5

_MAX_COMMENTS = 64 << 20  # characters above the first record that are kept for `layout`
_PADDED = " OR ".join(
    ["contains(text, ' ' || chr(9))", "contains(text, chr(9) || ' ')", "text < '!'", "text LIKE '% '"]
)
_TRIMMED = rf"CASE WHEN {_PADDED} THEN trim(regexp_replace(text, ' *\t *', chr(9), 'g'), ' ') ELSE text END"

# A spreadsheet puts quotes around a cell that has a comma or a quote, which it doubles. Some programs put them around
# every cell, and so around the first. Any other quotes are text, as the formats say.
_QUOTED_CELL = '"([^"]|"")*"'
_INSIDE_QUOTES = """trim(replace(cell[2:-2], '""', '"'))"""
_NEEDS_QUOTES = """starts_with(line, '"') OR contains(cell, ',') OR contains(cell, '""')"""
_UNQUOTED_CELL = f"CASE WHEN ({_NEEDS_QUOTES}) AND {matches('cell', _QUOTED_CELL)} THEN {_INSIDE_QUOTES} ELSE cell END"
_UNQUOTED_CELLS = f"list_transform(string_split(line, chr(9)), lambda cell: {_UNQUOTED_CELL})"
_ENDS_QUOTED_CELL = """contains(line, '"' || chr(9)) OR ends_with(line, '"')"""
_UNQUOTED = f"CASE WHEN {_ENDS_QUOTED_CELL} THEN array_to_string({_UNQUOTED_CELLS}, chr(9)) ELSE line END"


@dataclass(frozen=True)
class Head:
    """The start of a file: its comment lines, then its first record, if it has one, and the number of that line."""

    comments: Sequence[str]
    record: str
    line: int

    def setting(self, pattern: str) -> str:
        """The first group of the first comment that begins with the pattern, in any letter case."""
        return next((match[1] for line in self.comments if (match := re.match(pattern, line, re.IGNORECASE))), "")


@dataclass(frozen=True)
class LineLayout:
    """The records of one file."""

    title: str  # the format and its version, for messages
    fields: Sequence[LineField]
    least: int  # cells in a line. Those that it leaves out beyond these are empty
    most: int | None  # cells in a line, not counting empty ones at its end
    checks: Sequence[Check] = ()  # that every line must pass, whichever fields are read
    cells: str = "string_split(line, chr(9))"
    skip: int = 0  # the number of a line that is no comment, but names the columns
    tags: TagSyntax | None = None  # of the last field


class TabbedFormat(Format):
    """A format that needs only its comment mark and its `layout`. Rows are numbered by their lines."""

    media_type = "text/tab-separated-values"
    comment: ClassVar[str] = "#"
    ends: ClassVar[tuple[str, ...]] = ()  # the records end at a line that begins with one of these

    @abstractmethod
    def layout(self, file: DataFile, head: Head) -> LineLayout:
        """The layout of the file's version of the format. Raise `file.error(...)` if it has none."""

    def read(self, request: ReadRequest) -> FileRows:
        layouts = [self.layout(file, self.head(file)) for file in request.files]
        known = [each.name for each in layouts[0].fields]
        chosen = request.choose(known)
        return self._read(request, layouts, chosen, known, keeps_values=True)

    def describe(self, request: ReadRequest) -> Description:
        """Check every line, and find its tags. The format fixes the other fields and their types."""
        scratch = request.engine.scratch  # unpacked first, a file need not be unpacked again to find its encoding
        files = [file.unpacked(scratch / f"{request.step_of(n)}.unpacked.txt") for n, file in enumerate(request.files)]
        request = replace(request, files=files)
        layouts = [self.layout(file, self.head(file)) for file in request.files]
        known = [each.name for each in layouts[0].fields]
        rows = self._read(request, layouts, known, known, keeps_values=False)
        (count,) = request.engine.row(f"{request.step}_count", select(["count(*)"], rows.relation))
        given = Dialect(encoding=request.dialect.encoding)
        dialect = replace(given, encoding=request.files[0].encoding if len(request.files) == 1 else given.encoding)
        shapes = {name: column.shape for name, column in rows.columns}
        warnings = [*(warning for file in request.files for warning in file.encoding_warnings()), *rows.warnings]
        return Description(shapes, count, dialect, given, notes=[layouts[0].title], warnings=warnings)

    def head(self, file: DataFile) -> Head:
        comments, size, number = list[str](), 0, 0
        for number, ended in enumerate(file.previewed().lines("replace"), 1):
            line = _unquoted(ended)
            if self._is_record(line):
                return Head(comments, line, number)
            if line.startswith(self.ends):
                break
            if (size := size + len(line) + 1) < _MAX_COMMENTS:
                comments.append(line)
        if not any(map(str.strip, comments)) and number == len(comments):
            raise file.error("the file is empty.", code="empty_file")
        return Head(comments, "", number)

    def _is_record(self, line: str) -> bool:
        marks = (self.comment, *self.ends) if self.comment else self.ends
        return bool(line.strip(" \t")) and not line.lstrip(" ").startswith(marks)

    def _read(
        self,
        request: ReadRequest,
        layouts: Sequence[LineLayout],
        chosen: Sequence[str],
        known: Sequence[str],
        *,
        keeps_values: bool,
    ) -> FileRows:
        tags, names = layouts[0].tags, list(dict.fromkeys(chosen))
        tagged = known[-1] if tags and known[-1] in names else ""
        kept = [name for name in names if keeps_values or name == tagged]
        parts, findings = [], Findings()
        for index, (file, layout) in enumerate(zip(request.files, layouts, strict=True)):
            fields = {each.name: each for each in layout.fields}
            if request.wanted:
                request.choose(fields, file)  # raises if this file lacks one
            else:
                _check_same_fields(file, layout, known)
            scan = self._scan(file, layout, [fields[name] for name in kept], [fields[name] for name in names])
            records = self._records(request, index, layout, scan, findings)
            parts.append((records, [quote(name) for name in column_names(kept)]))
        relation, united = request.unite(parts, kept)
        raw = dict(zip(kept, united, strict=True))
        columns = {each.name: Column(raw.get(each.name, "NULL"), each.shape) for each in layouts[0].fields}
        if tags and tagged:
            for other in layouts[1:]:
                if tags.header is not None and other.tags and other.tags.header:
                    tags = replace(tags, header={**other.tags.header, **tags.header})
            columns[tagged] = _tags_column(request, relation, tags, raw[tagged], chosen.index(tagged), findings)
        named = [(name, columns[name]) for name in chosen]
        return FileRows(relation, named, known, request.dialect, tuple(findings), "line")

    def _scan(
        self, file: DataFile, layout: LineLayout, kept: Sequence[LineField], checked: Sequence[LineField]
    ) -> LineScan:
        """For each line: the `kept` fields, whether it `_is_record` or `_is_end`, and its first `_fault`."""
        checks = [*_width_checks(layout), *layout.checks, *(check for each in checked for check in each.checks)]
        causes = " ".join(f"\n    WHEN {check.fails} THEN {check.cause}" for check in checks)
        is_filled = "CASE WHEN line >= '!' THEN TRUE ELSE coalesce(trim(line, ' ' || chr(9)) <> '', FALSE) END"
        is_record = f"{is_filled} AND NOT starts_with(line, {literal(self.comment)})" if self.comment else is_filled
        names = column_names(each.name for each in kept)
        columns = [
            *(f"{each.value} AS {quote(name)}" for each, name in zip(kept, names, strict=True)),
            "_is_record",
            f"{any_of(f'starts_with(line, {literal(mark)})' for mark in self.ends)} AS _is_end",
            f"CASE WHEN NOT _is_record THEN NULL{causes}\n  END AS _fault",
        ]
        steps = {
            "trimmed": select([f"{_TRIMMED} AS line"], "lines"),
            "unquoted": select([f"{_UNQUOTED} AS line"], "trimmed"),
            "split": select(["line", f"{layout.cells} AS cells", f"{is_record} AS _is_record"], "unquoted"),
        }
        query = with_steps(steps, select(columns, "split"))
        return LineScan(file.path, (*names, "_is_record", "_is_end", "_fault"), query)

    def _records(
        self, request: ReadRequest, index: int, layout: LineLayout, scan: LineScan, findings: Findings
    ) -> Relation:
        """Scan one file, refuse it if a line is malformed, and give its records."""
        engine, file, step = request.engine, request.files[index], request.step_of(index)
        if request.limit is None:
            lines = scan_lines(engine, f"{step}_lines", file, scan, last_mark=next(iter(self.ends), ""))
        else:
            first = self._first_lines(file, request.limit + bool(layout.skip))
            lines = engine.scan(f"{step}_lines", write_lines(first, replace(scan, file=engine.scratch / f"{step}.txt")))
        is_record = "_is_record" + (f" AND _row <> {layout.skip}" if layout.skip else "")
        summary = [
            "min(CASE WHEN _is_end THEN _row END)",
            f"max(CASE WHEN {is_record} AND _fault IS NULL THEN _row END)",
        ]
        end, last, first_fault = engine.row(
            f"{step}_check", select([*summary, "min(CASE WHEN _fault IS NOT NULL THEN _row END)"], lines)
        )
        if end:
            is_record += f" AND _row < {end}"
            if last and last > end:
                message = f"the records end at line {end:,}, where sequences begin, so this one is left out."
                findings.extend([file.warning(message, last, code="records_after_end", end=end)])
        if first_fault:
            query = select(["_row", "_fault"], lines, where=f"{is_record} AND _fault IS NOT NULL", order_by="_row")
            if faults := engine.rows(f"{step}_faults", f"{query}\nLIMIT {MAX_FAULTS_SHOWN}"):
                raise BiotopeError([each for line, cause in faults for each in _malformed(file, layout, line, cause)])
        return engine.view(step, select([*map(quote, scan.names[:-3]), "_file", "_row"], lines, where=is_record))

    def _first_lines(self, file: DataFile, records: int) -> Iterator[str]:
        for line in file.previewed().lines():
            records -= self._is_record(_unquoted(line))
            if records < 0 or line.startswith(self.ends):
                return
            yield line


def _unquoted(line: str) -> str:
    """A line without its end, and without quotes around its cells, by which to tell comments and headers."""
    cells = line.rstrip("\r\n").split("\t")
    return "\t".join(cell[1:-1].replace('""', '"') if re.fullmatch(_QUOTED_CELL, cell) else cell for cell in cells)


def _check_same_fields(file: DataFile, layout: LineLayout, known: Sequence[str]) -> None:
    if [each.name for each in layout.fields] != list(known):
        message = f"it is {layout.title}, and has other columns than the first file. Add it on its own."
        raise file.error(message, code="columns_differ", known=list(known))


def _width_checks(layout: LineLayout) -> list[Check]:
    least, most = layout.least, layout.most
    expected = f"at least {least}" if most is None else str(least) if least == most else f"{least} to {most}"
    counts = f"len(cells), ' column', if(len(cells) = 1, '', 's'), ' between tabs, not ', {literal(expected)}"
    cause = f"concat('the line has ', {counts}, ': ' || chr(39), left(replace(line, chr(9), '\\t'), 60), chr(39))"
    fails = f"len(cells) < {least}"
    if most is not None:
        is_filled = f"len(string_split(rtrim(line, chr(9)), chr(9))) > {most}"
        fails += f" OR CASE WHEN len(cells) > {most} THEN {is_filled} END"
    return [Check("malformed_row", fails, cause)]


def _malformed(file: DataFile, layout: LineLayout, line: int, cause: str) -> Sequence[Finding]:
    fix = "If the file is cut short, get it again. To read it as a plain table, add it with --format delimited."
    return file.error(f"not {layout.title}: {cause}. {fix}", line, code="malformed_row", format=layout.title).findings


def _tags_column(
    request: ReadRequest, rows: Relation, syntax: TagSyntax, text: str, index: int, findings: Findings
) -> Column:
    """The field of tags. The rows are searched for its members unless the manifest's names are the tags themselves."""
    wanted = request.wanted[index] if request.wanted else None
    members = wanted.declared.members if wanted and wanted.declared and wanted.has_plain_members else ()
    declared = {name: Tag.of(shape, has_flags=syntax.header is not None) for name, shape in members}
    is_only_use = len({each.names[-1] for each in request.wanted or ()}) == len(request.wanted or ())
    if declared and is_only_use and all(re.fullmatch(r"[\w.:+-]*[^\W_]", name) for name in declared):
        return syntax.column(text, declared)
    tags, warnings = syntax.find_tags(request.engine, rows, text, request.files)
    findings.extend(warnings)
    in_rows = syntax.column(text, tags).shape
    return syntax.column(text, tags | {name: tag for name, tag in declared.items() if not in_rows.member(name)})
