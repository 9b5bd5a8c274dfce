"""Stream an XML file through expat, without expanding its entities or opening any other file."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias
from xml.parsers import expat

from biotope.core.errors import BiotopeError, UsageError
from biotope.formats.file import CHUNK, DataFile

MAX_DEPTH = 256  # of elements in a document
MAX_RECORD_BYTES = 32 << 20
MAX_DECLARED_TEXT = 256  # characters of a namespace entity, or of an attribute's default

# A name as it is written, the attributes, then texts and child elements in their order. A list is the quickest to make.
Element: TypeAlias = list[Any]
Record: TypeAlias = tuple[int, Element]  # with its line

_BATCH_BYTES = 1 << 20
_ENCODING = re.compile(r"""<\?xml[^>]*\sencoding\s*=\s*["']([\w.-]+)""")
_LITERAL = r"""\s+(?:"[^"]*"|'[^']*')"""
_EXTERNAL_DTD = re.compile(
    rf"(?>\s+|<\?.*?\?>|<!--.*?-->)*+<!DOCTYPE\s+[^\s\[>]+\s+(SYSTEM{_LITERAL}|PUBLIC{_LITERAL}{_LITERAL})", re.DOTALL
)
_NAMESPACE = re.compile(r"""(?:https?://|urn:|file:/)[^\s&<>"'%]*""")


def local_name(name: str) -> str:
    return name.rpartition(":")[2] or name


def in_declared_encoding(file: DataFile) -> DataFile:
    """The file as read in the encoding that its XML declaration names, unless one was given."""
    declared = _ENCODING.match(file.start(256))
    is_own = declared and not file.given_encoding and not declared[1].lower().startswith("utf")
    return file.with_encoding(declared[1]) if declared and is_own else file


@dataclass
class XmlDocument:
    """One pass over a file. Namespaces are not resolved, so a prefix needs no declaration.

    With `allow_namespace_entities`, an entity may stand for the start of an IRI, as in many OWL files.
    """

    file: DataFile
    allow_namespace_entities: bool = False
    _entities: dict[str, str] = field(default_factory=dict)
    _root_at: tuple[int, int] = (0, 1)  # its byte and its line

    def __post_init__(self) -> None:
        self.file = in_declared_encoding(self.file)
        self._parser = parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.EntityDeclHandler = self._declare_entity
        parser.AttlistDeclHandler = self._declare_attribute
        parser.NotStandaloneHandler = lambda: 0  # or expat would leave out unknown entities in silence
        self._reached = 0  # the byte at which the last record began, or the last element outside of one

    def records(self, is_record: Callable[[list[str]], bool]) -> Iterator[list[Record]]:
        """Batches of the outermost elements for whose path of local names, from the root on, `is_record` holds."""
        parser, path, opened, batch = self._parser, list[str](), list[Element](), list[Record]()

        def start(name: str, attributes: dict[str, str]) -> None:
            element = [name, attributes]
            if len(path) + len(opened) >= MAX_DEPTH:
                raise self._too_deep()
            if opened:
                opened[-1].append(element)
                opened.append(element)
                return
            self._reached = parser.CurrentByteIndex
            path.append(local_name(name))
            if is_record(path):
                path.pop()
                opened.append(element)
                batch.append((parser.CurrentLineNumber, element))

        def end(name: str) -> None:
            (opened or path).pop()

        def text(content: str) -> None:
            if opened:
                opened[-1].append(content)

        parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, text
        batch_start = 0
        for fed in self._feed():
            if fed - self._reached > MAX_RECORD_BYTES:
                raise self._too_long(batch[-1] if opened else None)
            if fed - batch_start >= _BATCH_BYTES and (whole := len(batch) - bool(opened)):
                yield batch[:whole]
                del batch[:whole]
                batch_start = fed
        if batch:
            yield batch

    def check(self) -> str:
        """Raise unless the whole document is well-formed and within the limits. Returns the name of its root."""
        parser, names, roots = self._parser, list[str](), list[str]()

        def start(name: str, attributes: dict[str, str]) -> None:
            self._reached = parser.CurrentByteIndex
            if not names:
                roots.append(name)
                self._root_at = self._reached, parser.CurrentLineNumber
            elif len(names) >= MAX_DEPTH:
                raise self._too_deep()
            names.append(name)

        parser.StartElementHandler, parser.EndElementHandler = start, lambda name: names.pop()
        for fed in self._feed():
            if fed - self._reached > MAX_RECORD_BYTES:
                raise self._too_long(None)
        return roots[0]

    def plain_bytes(self) -> Iterator[bytes]:
        """After `check`: the document in UTF-8 and on the same lines, with only the allowed entities above its root."""
        skip, line = self._root_at
        entities = "".join(f'<!ENTITY {name} "{value}">' for name, value in self._entities.items())
        yield (f"<!DOCTYPE root [{entities}]>" * bool(entities) + "\n" * (line - 1)).encode()
        for chunk in map(str.encode, self._chunks()):
            yield chunk[skip:]
            skip = max(0, skip - len(chunk))

    def _chunks(self) -> Iterator[str]:
        """The text, with line ends as XML defines them, and with spaces in place of the address of an external DTD."""
        try:
            with self.file.open_text() as stream:
                chunk = stream.read(CHUNK)
                if dtd := _EXTERNAL_DTD.match(chunk):
                    chunk = chunk[: dtd.start(1)] + re.sub(r"\S", " ", dtd[1]) + chunk[dtd.end(1) :]
                while chunk:
                    chunk += stream.read(1) if chunk.endswith("\r") else ""
                    yield chunk.replace("\r\n", "\n").replace("\r", "\n") if "\r" in chunk else chunk
                    chunk = stream.read(CHUNK)
        except UsageError:
            raise self._malformed(f"it declares the unknown encoding '{self.file.given_encoding}'", 1) from None

    def _feed(self) -> Iterator[int]:
        """Parse the file, and tell after each part how many bytes that makes."""
        fed = 0
        try:
            for chunk in self._chunks():
                self._parser.Parse(chunk)
                yield (fed := fed + (len(chunk) if chunk.isascii() else len(chunk.encode())))
            if not fed:
                raise self.file.error("the file is empty.", code="empty_file")
            self._parser.Parse("", True)
        except expat.ExpatError as error:
            cause = expat.errors.messages[error.code]
            if cause in (expat.errors.XML_ERROR_UNDEFINED_ENTITY, expat.errors.XML_ERROR_NOT_STANDALONE):
                raise self._entity_error("it uses an entity that XML itself does not define") from None
            if cause == expat.errors.XML_ERROR_NO_ELEMENTS:
                cause = "it ends before its root element does"
            raise self._malformed(f"{cause}, at column {error.offset + 1}", error.lineno) from None

    def _declare_entity(self, name: str, is_parameter: bool, value: str | None, *_: str | None) -> None:
        is_namespace = value and len(value) <= MAX_DECLARED_TEXT and _NAMESPACE.fullmatch(value)
        if is_parameter or not (value and is_namespace and self.allow_namespace_entities):
            raise self._entity_error(f"it declares the entity '{name}'")
        self._entities[name] = value

    def _declare_attribute(self, element: str, name: str, kind: str, default: str | None, required: bool) -> None:
        if default and len(default) > MAX_DECLARED_TEXT:
            message = f"the default of '{name}' is longer than the limit of {MAX_DECLARED_TEXT} characters."
            raise self.file.error(message, self._line, code="value_too_long", limit=MAX_DECLARED_TEXT)

    @property
    def _line(self) -> int:
        return self._parser.CurrentLineNumber

    def _entity_error(self, cause: str) -> BiotopeError:
        fix = "If you trust the file, expand them with `xmllint --noent --loaddtd --dropdtd`."
        return self.file.error(f"{cause}, and entities are not expanded. {fix}", self._line, code="xml_entity")

    def _malformed(self, cause: str, line: int) -> BiotopeError:
        message = f"not readable as XML: {cause}. If the file is cut, get a whole copy."
        return self.file.error(message, line, code="malformed_file", format="XML")

    def _too_deep(self) -> BiotopeError:
        message = f"nested deeper than the limit of {MAX_DEPTH} levels."
        return self.file.error(message, self._line, code="nested_too_deep", limit=MAX_DEPTH)

    def _too_long(self, record: Record | None) -> BiotopeError:
        what = f"<{record[1][0]}>" if record else "a text"
        message = f"{what} is larger than the limit of {MAX_RECORD_BYTES >> 20} MB."
        if record and (path := repeated_path(record[1])):
            message += f" To read the elements in it as rows, pass --record {path}."
        return self.file.error(
            message, record[0] if record else self._line, code="row_too_long", limit=MAX_RECORD_BYTES
        )


def children(element: Element) -> list[Element]:
    return [part for part in element[2:] if part.__class__ is list]


def repeated_path(element: Element) -> str:
    """The path from this element to the nearest one that repeats, or an empty text."""
    level = [(local_name(element[0]), element)]
    while level:
        level = [(f"{path}/{local_name(child[0])}", child) for path, parent in level for child in children(parent)]
        seen = set[str]()
        for path, _ in level:
            if path in seen:
                return path
            seen.add(path)
    return ""
