"""Let the engine read a delimited file itself, which is many times faster than tidying it, and check that it may."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from biotope.engine.base import Engine, EngineError
from biotope.engine.scans import DelimitedScan
from biotope.formats.delimited.cells import Splitter
from biotope.formats.delimited.layout import Layout
from biotope.formats.file import CHUNK, DataFile
from biotope.sql.expressions import count_where
from biotope.sql.query import select
from biotope.sql.quoting import literal, quote
from biotope.sql.relation import Relation

_BYTE_ORDER_MARK = "chr(65279)"


def scan_directly(
    engine: Engine, name: str, file: DataFile, layout: Layout, header: tuple[str, ...], picked: tuple[int, ...]
) -> Relation | None:
    """The picked columns, or None if the file holds anything that the engine refuses or may have misread."""
    dialect, headed = layout.dialect, layout.dialect.header is not False
    separator = dialect.separator or ","
    top = [*layout.above, *layout.first.lines]
    ends = {line[len(line.rstrip("\r\n")) :] for line in top}
    if len(ends) > 1 or "" in ends or any(row.stray for line in top for row in Splitter([line], separator)):
        return None
    path = file.as_utf8(engine.scratch / f"{name}.utf8.csv").path  # unpacked, a file can be read by many threads
    quoted = separator != "\t" if dialect.quoted is None else dialect.quoted
    skip = len(top) if headed else len(layout.above)
    scan = DelimitedScan(path, header, picked or (0,), separator, quoted, skip, ends.pop())
    try:
        with _watching(path, None if dialect.quoted is False else _odd_quotes(scan)) as has_odd_quotes:
            relation = engine.scan(name, scan)
    except EngineError as error:
        if error.of_data:
            return None
        raise
    titles = layout.first.cells
    titled = [index for index in scan.picked if titles[index].strip()][-2:] if headed and layout.width > 1 else []
    is_header = " AND ".join(_may_be_title(quote(header[index]), titles[index]) for index in titled) or "FALSE"
    counts = ["count(*) AS _rows", f"{count_where(is_header)} AS _repeated_headers"]
    rows, repeated_headers = engine.row(f"{name}_check", select(counts, relation))
    return relation if rows and not repeated_headers and not has_odd_quotes.result() else None


def _odd_quotes(scan: DelimitedScan) -> re.Pattern[bytes]:
    """A pattern for quotes that the engine would misread in silence. It begins with the quote, for speed."""
    edge = rb"\r\n" + re.escape(scan.separator.encode())
    after_spaces = rb'(?<=[%b ]  ")|(?<=[\r\n] ")' % edge  # the engine keeps these as text
    if scan.quoted:
        return re.compile(rb'"(?:%b|(?<![%b"]") +")' % (after_spaces, edge))  # it drops those of `"a" "b"`
    # A file with tabs is first read as if it had no quotes. A cell that begins with one puts that in doubt.
    return re.compile(rb'"(?:%b|(?<=[%b]")|(?<=[%b] "))' % (after_spaces, edge, edge))


@contextmanager
def _watching(path: Path, pattern: re.Pattern[bytes] | None) -> Iterator[Future[bool]]:
    """Search a file for odd quotes in the background, while the engine reads it."""
    failed = threading.Event()

    def search() -> bool:
        with path.open("rb") as file:
            while pattern and not failed.is_set() and (chunk := file.read(16 * CHUNK) + file.readline(CHUNK)):
                if b'"' in chunk and pattern.search(b"\n" + chunk):
                    return True
        return False

    with ThreadPoolExecutor(1) as pool:
        try:
            yield pool.submit(search)
        except BaseException:
            failed.set()
            raise


def _may_be_title(cell: str, title: str) -> str:
    """Whether a cell is the title again, in any case, padded or after a byte-order mark. Cheap tests come first."""
    size = len(title.strip().encode())
    same = f"lower(trim(replace({cell}, {_BYTE_ORDER_MARK}, ''))) = lower({literal(title.strip())})"
    longer = f"{cell} < '!' OR {cell} >= {_BYTE_ORDER_MARK} OR ends_with({cell}, ' ')"
    return f"(strlen({cell}) = {size} OR {longer}) AND {same}"
