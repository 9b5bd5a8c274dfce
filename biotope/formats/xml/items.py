"""InterMine's Items XML: a table for each class."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from biotope.core.errors import BiotopeError
from biotope.engine.duckdb import DuckDB
from biotope.formats.arrow import ParsedFormat
from biotope.formats.base import ReadRequest, TableSpec
from biotope.formats.file import DataFile
from biotope.formats.parse_cache import LINE, Parsed
from biotope.formats.spool import Spool, collector_paused
from biotope.formats.xml.document import Element, XmlDocument, children, in_declared_encoding, local_name
from biotope.formats.xml.outline import MAX_FIELDS
from biotope.formats.xml.records import LineCheck
from biotope.values.shape import name_key

MAX_CLASSES = 500


class Items(ParsedFormat):
    """A file of items. It has no extension of its own, and is chosen with `--format items`."""

    name = "items"
    media_type = "application/xml"

    def parse_with(self, engine: DuckDB, file: DataFile, request: ReadRequest) -> Iterator[Parsed]:
        with collector_paused():
            yield from self._tables(file, Spool(engine.scratch / "items"))
        yield from in_declared_encoding(file).encoding_warnings()

    def _tables(self, file: DataFile, spool: Spool) -> Iterator[Parsed]:
        import pyarrow as pa

        reader, lines = _Reader(file), LineCheck()
        for batch in XmlDocument(file).records(lambda path: len(path) == 2):
            lines.add(batch)
            spool.add([reader.item(line, element) for line, element in batch])
        if not reader.classes:
            raise file.error("the file holds no items.", code="empty_file")
        schemas = {
            name: pa.schema(
                [
                    (column, pa.list_(pa.string()) if kind == "collection" else pa.string())
                    for column, kind in kinds.items()
                ]
                + [(LINE, pa.int64())] * lines.are_distinct
            )
            for name, kinds in reader.classes.items()
        }
        for items in spool:
            by_class = defaultdict(list)
            for name, row in items:
                by_class[name].append(row)
            for name, rows in by_class.items():
                yield TableSpec(name, key=("id",)), pa.RecordBatch.from_pylist(rows, schemas[name])


class _Reader:
    """Turns items into rows. `classes` has the kind of each field: attribute, reference or collection."""

    def __init__(self, file: DataFile) -> None:
        self.classes: dict[str, dict[str, str]] = {}
        self._file, self._line, self._fields = file, 0, 0

    def item(self, line: int, element: Element) -> tuple[str, dict[str, Any]]:
        """An item's class and its row."""
        self._line = line
        if local_name(element[0]) != "item":
            raise self._error(f"<{element[0]}> is no <item>")
        name = self._class_name(element[1])
        row: dict[str, Any] = {"id": self._required(element, "id"), LINE: line}
        for part in children(element):
            kind, column = local_name(part[0]), self._required(part, "name")
            if kind not in ("attribute", "reference", "collection"):
                raise self._error(f"<{kind}> is no attribute, reference or collection")
            if column in row:
                raise self._error(f"the item has '{column}' twice")
            if self.classes[name].get(column) != kind:
                self._add_field(name, column, kind)
            if kind == "collection":
                row[column] = [self._required(reference, "ref_id") for reference in children(part)] or None
            else:
                row[column] = self._required(part, "ref_id") if kind == "reference" else part[1].get("value") or None
        return name, row

    def _class_name(self, attributes: dict[str, str]) -> str:
        """An item's class, or else the interfaces that it `implements`, without the namespace that old files give."""
        names = (attributes.get("class", "").strip() or attributes.get("implements", "")).split()
        name = "_".join(each.rpartition("#")[2] for each in names)
        if not name:
            raise self._error("the item has no class")
        if name not in self.classes:
            if len(self.classes) == MAX_CLASSES:
                message = f"the file has more than the limit of {MAX_CLASSES} classes."
                raise self._file.error(message, self._line, code="too_many_tables", limit=MAX_CLASSES)
            self.classes[name] = {"id": "attribute"}
        return name

    def _add_field(self, name: str, column: str, kind: str) -> None:
        kinds = self.classes[name]
        if other := next((known for known in kinds if name_key(known) == name_key(column)), None):
            raise self._error(f"the {kind} '{column}' of {name} is the {kinds[other]} '{other}' elsewhere")
        self._fields += 1
        if self._fields > MAX_FIELDS:
            message = f"the classes have more than the limit of {MAX_FIELDS:,} fields."
            raise self._file.error(message, self._line, code="too_many_columns", limit=MAX_FIELDS)
        kinds[column] = kind

    def _required(self, element: Element, attribute: str) -> str:
        value: str = element[1].get(attribute, "")
        if not value:
            raise self._error(f"<{element[0]}> has no {attribute}")
        return value

    def _error(self, cause: str) -> BiotopeError:
        message = f"not readable as Items XML: {cause}. To read it as plain XML, pass --format xml."
        return self._file.error(message, self._line, code="malformed_file", format="Items XML")
