"""RDF as N-Triples, Turtle or RDF/XML: a table of triples and, if it declares OWL classes, an ontology's tables."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any
from urllib.parse import quote

from biotope.core.errors import BiotopeError
from biotope.engine.duckdb import DuckDB
from biotope.formats.arrow import ParsedFormat
from biotope.formats.base import Description, ReadRequest, TableSpec
from biotope.formats.file import CHUNK, DataFile
from biotope.formats.ontology.owl import OwlReader, Triple
from biotope.formats.ontology.tables import ontology_tables, statement_spool, store_in_order
from biotope.formats.parse_cache import Parsed
from biotope.formats.spool import TextSpool
from biotope.formats.xml.document import XmlDocument, in_declared_encoding, local_name
from biotope.sql.query import select

_BATCH = 10_000  # triples
_SAFE_TRIPLE_TERMS = 1_000  # many more, one inside the other, overflow the parser's stack before it yields any
_XML = re.compile(r"\s*<(?:[?!]|[\w:.-]+\s+[\w:.-]+\s*=)")
_OTHER_OWL = re.compile(r"(?:\s|#.*+)*+(?:Prefix|Ontology)\s*[(:]")  # functional and Manchester syntax
_COLUMNS = ("coalesce(object, '') AS object", "datatype IS NOT NULL AS is_literal", "datatype", "language")


class Rdf(ParsedFormat):
    name = "rdf"
    suffixes = (".nt", ".ttl", ".rdf", ".owl")

    def media_type_of(self, file: DataFile, tables: Iterable[Description]) -> str:
        if file.suffix == ".nt":
            return "application/n-triples"
        return "text/turtle" if file.suffix == ".ttl" or (tables and not _is_xml(file)) else "application/rdf+xml"

    def parse_with(self, engine: DuckDB, file: DataFile, request: ReadRequest) -> Iterator[Parsed]:
        spool = TextSpool(engine.scratch / "triples.csv", Triple._fields[1:])
        triples, owl, statements, is_empty = _triples(file), OwlReader(), statement_spool(engine), True
        while batch := list(islice(triples, _BATCH)):
            spool.add(batch)
            statements.add(owl.statements(batch))
            is_empty = False
        if is_empty:
            raise file.error("the file holds no triples.", code="empty_file")
        query = select(["position", "line", "subject", "predicate", *_COLUMNS], f"({spool.query})")
        yield TableSpec(), store_in_order(engine, "triples", query)
        yield from in_declared_encoding(file).encoding_warnings()
        if owl.has_classes:
            statements.add(owl.restrictions())
            yield from ontology_tables(engine, file, statements)


def _is_xml(file: DataFile) -> bool:
    return bool(_XML.match(file.start(CHUNK)))


def _triples(file: DataFile) -> Iterator[Triple]:
    """Each triple, with the line on which it ends. Blank nodes are numbered as they appear, and apart for each file."""
    import pyoxigraph as rdf

    blanks, own = dict[str, str](), hashlib.sha256(file.display_path.encode()).hexdigest()[:8]

    def name(node: Any) -> str:
        if isinstance(node, rdf.NamedNode):
            return node.value
        if isinstance(node, rdf.BlankNode):
            return blanks.get(node.value) or blanks.setdefault(node.value, f"_:b{len(blanks) + 1}_{own}")
        raise _triple_term(file, source.line)

    if is_xml := _is_xml(file):
        source, syntax = _LineByLine(_checked_xml(file)), rdf.RdfFormat.RDF_XML
    else:
        source = _LineByLine(_checked_turtle(file))
        syntax = rdf.RdfFormat.N_TRIPLES if file.suffix == ".nt" else rdf.RdfFormat.TURTLE
    stream: Any = source
    try:
        # Published RDF/XML often has IRIs with spaces, and there they cannot hide a fault of syntax.
        for quad in rdf.parse(stream, syntax, base_iri=f"file:///{quote(file.display_path)}", lenient=is_xml):
            subject, predicate, value = name(quad.subject), quad.predicate.value, quad.object
            if isinstance(value, rdf.Literal):
                yield Triple(source.line, subject, predicate, value.value, value.datatype.value, value.language)
            else:
                yield Triple(source.line, subject, predicate, name(value), None, None)
    except (SyntaxError, MemoryError) as error:  # the parser's buffer for one term has a limit
        cause = re.sub(r"^Parser error [^:]*: ", "", str(error.args[0] if error.args else error))[:200].rstrip(".")
        message = f"not readable as {syntax.name}: {cause}. If the file is cut, get a whole copy."
        line = getattr(error, "lineno", None) or source.line
        raise file.error(message, line, code="malformed_file", format=syntax.name) from None


def _triple_term(file: DataFile, line: int) -> BiotopeError:
    message = "a triple inside a triple (RDF 1.2) is not read. Convert the file to RDF 1.1."
    return file.error(message, line, code="unsupported_format")


def _not_rdf(file: DataFile) -> BiotopeError:
    """The refusal of OWL in a syntax that is not RDF. It is only a warning, as the file is sound."""
    message = "this syntax of OWL is not RDF, and is not read. Use the ontology's RDF/XML, Turtle or OBO file."
    return BiotopeError([file.warning(message, code="unsupported_format")])


def _checked_turtle(file: DataFile) -> Iterator[bytes]:
    if _OTHER_OWL.match(file.start(CHUNK)) and file.suffix == ".owl" and "PREFIX" not in file.start(CHUNK):
        raise _not_rdf(file)
    triple_terms = 0
    for number, line in enumerate(file.lines(), 1):
        triple_terms += line.count("<<(")
        if triple_terms > _SAFE_TRIPLE_TERMS:
            raise _triple_term(file, number)
        yield line.encode()


def _checked_xml(file: DataFile) -> Iterator[bytes]:
    """The bytes of a checked document. The RDF parser would take a cut file for whole, and expand any entity."""
    document = XmlDocument(file, allow_namespace_entities=True)
    root = document.check()
    if local_name(root) == "Ontology" and root != "owl:Ontology":
        raise _not_rdf(file)
    return document.plain_bytes()


class _LineByLine:
    """A stream that gives at most a line at a time, and so knows on which line its reader is."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._lines = (line for chunk in chunks for line in chunk.splitlines(keepends=True))
        self._rest, self._was_ended = memoryview(b""), False
        self.line = 1

    def read(self, size: int) -> bytes:
        if not self._rest and (line := next(self._lines, b"")):
            self.line += self._was_ended
            self._rest, self._was_ended = memoryview(line), line.endswith(b"\n")
        part, self._rest = self._rest[:size], self._rest[size:]
        return bytes(part)
