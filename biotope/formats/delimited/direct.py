"""Let the engine read a delimited file itself, which is many times faster than tidying it, and check that it may."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

from biotope.engine.base import Engine, EngineError
from biotope.engine.scans import DelimitedScan, Leniency
from biotope.formats.delimited.cells import Splitter
from biotope.formats.delimited.layout import Layout
from biotope.formats.delimited.tidy import Tidier
from biotope.formats.file import CHUNK
from biotope.sql.expressions import count_where
from biotope.sql.query import select
from biotope.sql.quoting import literal, quote
from biotope.sql.relation import Relation

_BYTE_ORDER_MARK = "chr(65279)"


def scan_directly(
    engine: Engine, name: str, tidier: Tidier, header: tuple[str, ...], picked: tuple[int, ...]
) -> Relation | None:
    """The picked columns, or None if the file holds anything that the engine refuses or may have misread.

    The tidier's file must be plain UTF-8. The lines that the engine skips are noted in the tidier.
    """
    layout, dialect = tidier.layout, tidier.layout.dialect
    separator, top = dialect.separator or ",", [*layout.above, *layout.first.lines]
    ends = {line[len(line.rstrip("\r\n")) :] for line in top}
    quoted = separator != "\t" if dialect.quoted is None else dialect.quoted
    splitting = replace(dialect, comment=None)
    has_stray = quoted and any(row.stray for line in top for row in Splitter([line], splitting))
    if len(ends) > 1 or "" in ends or has_stray or dialect.is_aligned or separator in "".join(layout.marks):
        return None
    skip, escape = (
        len(top) if layout.has_header else len(layout.above),
        "\\" if dialect.doubles_quotes is False else '"',
    )
    strict = DelimitedScan(tidier.file.path, header, picked or (0,), separator, quoted, skip, ends.pop(), escape=escape)
    lenient = replace(strict, leniency=_leniency(layout))
    first_rows = [layout.first] * (not layout.has_header)
    skips_lines = any(map(layout.why_skipped, (*first_rows, *layout.sample, *layout.end)))
    is_untidy = skips_lines or dialect.comment or dialect.pad_short_rows or dialect.irregular
    scans = [strict] * (not is_untidy) + [lenient] * (strict.newline != "\r")
    for number, scan in enumerate(scans):
        step = f"{name}_again" if number else name
        try:
            with _watching(scan, tidier) as may_misread:
                relation = engine.scan(step, scan)
        except EngineError as error:
            if not error.of_data:
                raise
            continue
        if may_misread.result():
            return None
        if _has_only_data(engine, step, relation, scan, layout):
            return relation
    return None


def _leniency(layout: Layout) -> Leniency:
    """What the engine may skip. A note is known by its start, up to where quoting would change it."""
    starts = {re.split('["\\\\\r\n]', cells[0].lstrip(" "))[0] for cells in layout.notes}
    notes = sorted(start for start in starts if not start.startswith(layout.marks))
    header = layout.first.cells if layout.has_header else layout.dialect.columns
    widest = max(len(row.cells) for row in (layout.first, *layout.sample, *layout.end))
    return Leniency(
        (*layout.marks, *notes),
        tuple(header) if len(header) == layout.width > 1 else (),
        1 if layout.dialect.pad_short_rows else layout.least_cells,
        max(0, widest - layout.width),
    )


def _has_only_data(engine: Engine, step: str, relation: Relation, scan: DelimitedScan, layout: Layout) -> bool:
    """Whether there are rows, and none may be the header again."""
    titles = layout.first.cells if layout.has_header else layout.dialect.columns
    titled = [index for index in scan.picked if index < len(titles) > 1 and titles[index].strip()][-2:]
    is_header = " AND ".join(_may_be_title(quote(scan.header[index]), titles[index]) for index in titled) or "FALSE"
    counts = ["count(*) AS _rows", f"{count_where(is_header)} AS _repeated_headers"]
    rows, repeated_headers = engine.row(f"{step}_check", select(counts, relation))
    return bool(rows and not repeated_headers)


def _odd_quotes(scan: DelimitedScan) -> re.Pattern[bytes] | None:
    """A pattern for quotes that the engine would misread in silence. It begins with the quote, for speed."""
    edge = rb"\r\n" + re.escape(scan.separator.encode())
    after_spaces = rb'(?<=[%b ]  ")|(?<=[\r\n] ")' % edge  # the engine keeps these as text
    if not scan.quoted:
        # A file with tabs is first read as if it had no quotes. A cell that begins with one puts that in doubt.
        return re.compile(rb'"(?:%b|(?<=[%b]")|(?<=[%b] "))' % (after_spaces, edge, edge))
    patterns = [rb'\\[^"\\]'] * (scan.escape != '"')  # it drops a backslash before any other character
    if scan.separator != " ":
        patterns.append(rb'"(?:%b|(?<![%b"]") +")' % (after_spaces, edge))  # it drops the quotes of `"a" "b"`
    return re.compile(b"|".join(patterns)) if patterns else None


def _skipped_lines(scan: DelimitedScan) -> re.Pattern[bytes] | None:
    """A pattern for the lines that a lenient scan skips, each with the line feed before it."""
    if not scan.leniency:
        return None
    starts = [rb'[ "]*' + re.escape(start.encode()) for start in scan.leniency.comments]
    if header := scan.leniency.header:
        cells = (b'"?%b"?' % re.escape(cell.encode()) for cell in header)
        starts.append(re.escape(scan.separator.encode()).join(cells) + rb"(?![^\r\n])")
    return re.compile(rb"\n((?:%b)[^\n]*)" % b"|".join(starts))


@contextmanager
def _watching(scan: DelimitedScan, tidier: Tidier) -> Iterator[Future[bool]]:
    """Search a file in the background, while the engine reads it, for whatever the engine would misread."""
    failed, layout = threading.Event(), tidier.layout
    odd_quotes = None if layout.dialect.quoted is False else _odd_quotes(scan)
    skipped = _skipped_lines(scan)
    tidier.noted = {}

    def search() -> bool:
        with scan.file.open("rb") as file:
            for _ in range(scan.skip if scan.newline != "\r" else 0):
                file.readline()
            line = scan.skip  # the number of the line before the chunk
            while (odd_quotes or skipped) and not failed.is_set() and (chunk := file.read(16 * CHUNK)):
                chunk = b"\n" + chunk + file.readline(CHUNK)
                if odd_quotes and (b'"' in chunk or scan.escape != '"') and odd_quotes.search(chunk):
                    return True
                if skipped:
                    if not _note_skipped(skipped, chunk, line, tidier):
                        return True
                    line += chunk.count(b"\n") - 1
        return False

    with ThreadPoolExecutor(1) as pool:
        try:
            yield pool.submit(search)
        except BaseException:
            failed.set()
            raise


def _note_skipped(skipped: re.Pattern[bytes], chunk: bytes, line: int, tidier: Tidier) -> bool:
    """Note the lines of a chunk that the engine skips, and tell whether all of them are indeed no data."""
    layout, counted_to = tidier.layout, 0
    for match in skipped.finditer(chunk):
        line, counted_to = line + chunk.count(b"\n", counted_to, match.start(1)), match.start(1)
        row = next(iter(Splitter([match[1].decode(errors="replace")], layout.dialect, layout.marks)))
        if row.stray or not (oddity := layout.why_skipped(row)):
            return False
        tidier.note(oddity, line)
    return True


def _may_be_title(cell: str, title: str) -> str:
    """Whether a cell is the title again, in any case, padded or after a byte-order mark. Cheap tests come first."""
    size = len(title.strip().encode())
    same = f"lower(trim(replace({cell}, {_BYTE_ORDER_MARK}, ''))) = lower({literal(title.strip())})"
    longer = f"{cell} < '!' OR {cell} >= {_BYTE_ORDER_MARK} OR ends_with({cell}, ' ')"
    return f"(strlen({cell}) = {size} OR {longer}) AND {same}"
