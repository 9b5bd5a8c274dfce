"""Any XML document, as a row for each repeated child of the root, or for each element at a path."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import pairwise

from biotope.core.errors import BiotopeError, Finding, nearest
from biotope.engine.duckdb import DuckDB
from biotope.formats.arrow import ParsedFormat
from biotope.formats.base import ReadRequest
from biotope.formats.file import DataFile
from biotope.formats.parse_cache import LINE, Parsed
from biotope.formats.spool import Spool, collector_paused
from biotope.formats.xml.document import (
    Element,
    Record,
    XmlDocument,
    children,
    in_declared_encoding,
    local_name,
    repeated_path,
)
from biotope.formats.xml.outline import OutlineBuilder

_KNOWN_PATHS = 1_000  # that are remembered for a message
_KIND = "element"  # the field that tells rows of several kinds apart


class Xml(ParsedFormat):
    name = "xml"
    suffixes = (".xml",)
    media_type = "application/xml"
    options = {"record": "the path of the elements that are rows, such as DisorderList/Disorder"}

    def parse_with(self, engine: DuckDB, file: DataFile, request: ReadRequest) -> Iterator[Parsed]:
        with collector_paused():
            yield from self._rows(file, _RecordPath(request.options.get("record", "")), Spool(engine.scratch / "xml"))
        yield from in_declared_encoding(file).encoding_warnings()

    def _rows(self, file: DataFile, path: _RecordPath, spool: Spool) -> Iterator[Parsed]:
        """Yield the rows. The records wait on disk until all of them have shown which children repeat."""
        import pyarrow as pa

        counts = Counter[str]()
        for batch in XmlDocument(file).records(path.matches):
            spool.add(batch)
            counts.update(local_name(element[0]) for _, element in batch)
        if not counts:
            raise path.unmatched(file)
        kinds = set(counts) if path.text else {name for name, count in counts.items() if count > 1}
        if not kinds:
            largest = max((element for batch in spool for _, element in batch), key=_size)
            kinds = {local_name(largest[0])}
            yield from _single_record(file, largest)
        yield from _kind_warnings(file, kinds, counts)
        outlines, lines = OutlineBuilder(file), LineCheck()
        for batch in _of_kinds(spool, kinds):
            lines.add(batch)
            for line, element in batch:
                outlines.add(line, element)
        yield from outlines.finish()
        schema = pa.schema(outlines.record.members)
        for batch in _of_kinds(spool, kinds):
            rows = pa.RecordBatch.from_pylist([outlines.record.struct(element) for _, element in batch], schema)
            yield rows.append_column(LINE, pa.array([line for line, _ in batch])) if lines.are_distinct else rows


class LineCheck:
    """Finds out whether each record begins on a line of its own, so that lines can number them."""

    def __init__(self) -> None:
        self.are_distinct, self._last = True, 0

    def add(self, batch: list[Record]) -> None:
        lines = [self._last, *(line for line, _ in batch)]
        self.are_distinct &= all(before < after for before, after in pairwise(lines))
        self._last = lines[-1]


class _RecordPath:
    """The value of `--record`: names from the root or from below it, or after `//` at any depth."""

    def __init__(self, text: str) -> None:
        self.text, self._names = text, [local_name(name) for name in text.split("/") if name not in ("", ".")]
        self._known: dict[str, None] = {}

    def matches(self, path: list[str]) -> bool:
        if not self.text:
            return len(path) == 2
        if len(self._known) < _KNOWN_PATHS:
            self._known["/".join(path[1:]) or f"/{path[0]}"] = None
        if self.text.startswith("//"):
            return path[-len(self._names) :] == self._names
        return self._names in (path, path[1:])

    def unmatched(self, file: DataFile) -> BiotopeError:
        if not self.text:
            return file.error("its root holds no element. With --record / the root is the row.", code="empty_file")
        known = list(self._known)
        ends_alike = [
            path for path in known if path.casefold().split("/")[-1:] == [n.casefold() for n in self._names[-1:]]
        ]
        hint = f"Did you mean '{ends_alike[0]}'?" if ends_alike else nearest(self.text, known)
        message = f"no element is at '{self.text}', the path of --record. {hint}"
        return file.error(message, code="unknown_record_path", path=self.text, known=known)


def _of_kinds(spool: Spool, kinds: Collection[str]) -> Iterator[list[Record]]:
    """The batches of the records with these names. If there are several, each record gets its name as an attribute."""
    for batch in spool:
        records = [record for record in batch if local_name(record[1][0]) in kinds]
        for _, element in records if len(kinds) > 1 else ():
            element[1][f"biotope:{_KIND}"] = local_name(element[0])
        if records:
            yield records


def _size(element: Element) -> int:
    return 1 + len(element[1]) + sum(map(_size, children(element)))


def _single_record(file: DataFile, element: Element) -> Iterator[Finding]:
    if path := repeated_path(element):
        message = (
            f"no child of the root repeats, so <{element[0]}> is the only row."
            f" For other rows, pass their path, as in --record {path}."
        )
        yield file.warning(message, code="single_record", path=path)


def _kind_warnings(file: DataFile, kinds: Collection[str], counts: Counter[str]) -> Iterator[Finding]:
    if len(kinds) > 1:
        names = sorted(kinds)
        message = f"the rows are of several kinds, which '{_KIND}' names: {', '.join(names[:10])}. --record picks one."
        yield file.warning(message, code="several_record_kinds", elements=names[:10])
    if others := [name for name in counts if name not in kinds][:10]:
        message = f"these children of the root do not repeat, and are left out: {', '.join(others)}."
        yield file.warning(f"{message} --record names the rows.", code="elements_left_out", elements=others)
