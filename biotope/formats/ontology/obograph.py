"""OBO Graph JSON. Besides its terms and edges, a file has the table that any JSON file has."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from biotope.core.errors import BiotopeError
from biotope.engine.duckdb import DuckDB
from biotope.formats.arrow import ParsedFormat
from biotope.formats.base import Description, FileRows, ReadRequest, TableSpec
from biotope.formats.file import DataFile
from biotope.formats.json.faults import invalid_json, too_deep
from biotope.formats.json.format import JSON_RECORDS
from biotope.formats.ontology.tables import IS_A, Statement, ontology_tables, statement_spool
from biotope.formats.ontology.vocabulary import FIELDS, OBO_IN_OWL, curie, field_value
from biotope.formats.parse_cache import Parsed

MAX_CHARACTERS = 1 << 30

_TELLING_START = 1 << 20  # characters
_DOCUMENT = re.compile(r'\s*\{\s*"(?:graphs|@context|\$schema|meta|id)"')
_GRAPHS = re.compile(r'"graphs"\s*:\s*\[\s*\{')
# Other formats have `graphs` too, but not these.
_OWN_WORDS = re.compile(r'"(?:lbl|sub|basicPropertyValues)"\s*:|"type"\s*:\s*"CLASS"')
_NOT_BETWEEN_TERMS = ("subPropertyOf", "inverseOf", "type")


class OboGraph(ParsedFormat):
    name = "obograph"
    media_type = "application/json"

    def recognises(self, file: DataFile) -> bool:
        start = file.start(_TELLING_START) if file.suffix == ".json" else ""
        return bool(_DOCUMENT.match(start) and _GRAPHS.search(start) and _OWN_WORDS.search(start))

    def tables(self, request: ReadRequest) -> Sequence[TableSpec]:
        return [TableSpec(), *super().tables(request)]

    def read(self, request: ReadRequest) -> FileRows:
        return super().read(request) if request.table else JSON_RECORDS.read(request)

    def describe(self, request: ReadRequest) -> Description | None:
        return super().describe(request) if request.table else JSON_RECORDS.describe(request)

    def parse_with(self, engine: DuckDB, file: DataFile, request: ReadRequest) -> Iterator[Parsed]:
        statements = statement_spool(engine)
        try:
            statements.add(_Reader(file).statements())
        except UnicodeEncodeError:
            raise _malformed(file, "a text has half of a surrogate pair") from None
        yield from ontology_tables(engine, file, statements)
        yield from file.encoding_warnings()


def _malformed(file: DataFile, cause: str) -> BiotopeError:
    message = f"not readable as OBO Graph JSON: {cause}. To read it as plain JSON, pass --format json."
    return file.error(message, code="malformed_file", format="OBO Graph JSON")


def _document(file: DataFile) -> Any:
    with file.open_text() as stream:
        text = stream.read(MAX_CHARACTERS + 1)
    if len(text) > MAX_CHARACTERS:
        message = f"the file is larger than the limit of {MAX_CHARACTERS:,} characters. Use the ontology's OBO file."
        raise file.error(message, code="file_too_large", limit=MAX_CHARACTERS)
    try:
        return json.loads(text, parse_int=str)
    except json.JSONDecodeError as error:
        raise invalid_json(file, error) from None
    except RecursionError:
        raise too_deep(file) from None


class _Reader:
    def __init__(self, file: DataFile) -> None:
        self._file, self._where = file, "the document"

    def statements(self) -> Iterator[Statement]:
        document = _document(self._file)
        if not isinstance(document, dict) or "graphs" not in document:
            raise _malformed(self._file, "it is no object with the key 'graphs'")
        for number, graph in enumerate(self._list(document, "graphs", dict)):
            self._where = f"graphs[{number}]"
            yield from self._graph(self._where, self._list(graph, "nodes", dict), self._list(graph, "edges", dict))

    def _graph(self, graph: str, nodes: list[Any], edges: list[Any]) -> Iterator[Statement]:
        """The statements of one graph. A node without a type is a term if it is in the hierarchy."""
        types = {}
        for number, node in enumerate(nodes):
            self._where = f"{graph}.nodes[{number}]"
            subject = self._id(node, "id")
            types[subject] = self._get(node, "type", str)
            if types[subject] == "CLASS":
                yield None, subject, "term", None, None
            yield from self._annotations(subject, node)
        for number, edge in enumerate(edges):
            self._where = f"{graph}.edges[{number}]"
            subject, relation, target = self._id(edge, "sub"), self._id(edge, "pred"), self._id(edge, "obj")
            if relation in _NOT_BETWEEN_TERMS or types.get(subject) in ("PROPERTY", "INDIVIDUAL"):
                continue
            if relation in ("is_a", IS_A):
                relation = IS_A
                yield from ((None, end, "term", None, None) for end in (subject, target) if types.get(end) == "")
            yield None, subject, "edge", relation, target

    def _annotations(self, subject: str, node: dict[str, Any]) -> Iterator[Statement]:
        meta = self._get(node, "meta", dict)
        values = [("name", self._get(node, "lbl", str))]
        values.append(("definition", self._get(self._get(meta, "definition", dict), "val", str)))
        values += [("is_obsolete", "true")] * self._get(meta, "deprecated", bool)
        values += [("xrefs", self._get(xref, "val", str)) for xref in self._list(meta, "xrefs", dict)]
        values += [("subsets", subset) for subset in self._list(meta, "subsets", str)]
        for synonym in self._list(meta, "synonyms", dict):
            scope = OBO_IN_OWL + self._get(synonym, "pred", str).removeprefix(OBO_IN_OWL)
            values.append((FIELDS.get(scope, "related_synonyms"), self._get(synonym, "val", str)))
        yield from ((None, subject, field, field_value(field, text), None) for field, text in values if text)
        for pair in self._list(meta, "basicPropertyValues", dict):
            predicate, text = self._get(pair, "pred", str), self._get(pair, "val", str)
            if field := FIELDS.get(predicate):
                rank = "other" if field in ("name", "definition") else None
                yield None, subject, field, field_value(field, text), rank
            elif text.startswith("http"):
                yield None, subject, "annotation", curie(predicate), curie(text)

    def _get(self, holder: dict[str, Any], key: str, kind: type) -> Any:
        """A member of the type that the format prescribes, or an empty one if it is absent."""
        value = holder.get(key)
        if value is None:
            return kind()
        if not isinstance(value, kind):
            raise _malformed(self._file, f"'{key}' in {self._where} has the wrong type")
        return value

    def _list(self, holder: dict[str, Any], key: str, kind: type) -> list[Any]:
        items: list[Any] = self._get(holder, key, list)
        if not all(isinstance(item, kind) for item in items):
            raise _malformed(self._file, f"an item of '{key}' in {self._where} has the wrong type")
        return items

    def _id(self, holder: dict[str, Any], key: str) -> str:
        if not (iri := self._get(holder, key, str)):
            raise _malformed(self._file, f"{self._where} has no '{key}'")
        return curie(iri)
