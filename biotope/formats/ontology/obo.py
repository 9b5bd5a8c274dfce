"""The OBO flat file format, versions 1.0 to 1.4."""

from __future__ import annotations

import re
from collections.abc import Iterator

from biotope.core.errors import BiotopeError, Finding, counted
from biotope.engine.duckdb import DuckDB
from biotope.formats.arrow import ParsedFormat
from biotope.formats.base import ReadRequest
from biotope.formats.file import DataFile
from biotope.formats.ontology.tables import IS_A, Statement, ontology_tables, statement_spool
from biotope.formats.ontology.vocabulary import SCOPES, curie
from biotope.formats.parse_cache import Parsed

_Clause = tuple[int, str, str]  # a line's number, its tag and all after the colon

_TEXT_FIELDS = {"name": "name", "namespace": "namespace", "subset": "subsets"}
_ID_FIELDS = {"alt_id": "alt_ids", "replaced_by": "replaced_by"}
_XREF_TAGS = ("xref", "xref_analog", "xref_unknown")
_SYNONYM_TAGS = {"synonym": "related"} | {f"{scope}_synonym": scope for scope in SCOPES}  # with the default scope
_ESCAPES = {"n": "\n", "t": "\t", "W": " "}

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_STANZA = re.compile(r"\[\s*([^\]\s]+)\s*\]\s*(?:!.*)?")
_QUOTED = re.compile(rf"({_STRING})\s*(\w*)")
_BEFORE_COMMENT = re.compile(rf'(?:[^"\\!]++|\\.|{_STRING}|")*+')
_MODIFIERS = re.compile(rf'(?<!\S)\{{\s*+[^\s={{}}]++\s*+=(?:[^"\\{{}}]++|\\.|{_STRING})*+\}}$')
_BEFORE_QUOTE = re.compile(r'(?:[^"\\]++|\\.)*+')
# With these modifiers, a line does not say that the term has the relation: only when, or that it has not.
_CONDITION = re.compile(r'[{,]\s*(?:gci_relation\s*=|all_only\s*=\s*"?true|(?:maxC|c)ardinality\s*=\s*"?0\b)')


class Obo(ParsedFormat):
    name = "obo"
    suffixes = (".obo",)
    media_type = "text/obo"

    def parse_with(self, engine: DuckDB, file: DataFile, request: ReadRequest) -> Iterator[Parsed]:
        reader, statements = _Reader(file), statement_spool(engine)
        statements.add(reader.statements())
        yield from ontology_tables(engine, file, statements)
        yield from reader.warnings()
        yield from file.encoding_warnings()


class _Reader:
    def __init__(self, file: DataFile) -> None:
        self._file = file
        self._default_namespace = ""
        self._conditional_lines: list[int] = []
        self._unended_line = 0

    def statements(self) -> Iterator[Statement]:
        has_terms = False
        for line, kind, clauses in self._stanzas():
            if kind == "term":
                has_terms = True
                yield from self._term(line, clauses)
            elif kind == "typedef":
                yield from self._relation(line, clauses)
            elif not kind:
                self._default_namespace = next((_text(v) for _, tag, v in clauses if tag == "default-namespace"), "")
        if not has_terms:
            raise self._file.error("the file holds no [Term].", code="empty_file")

    def warnings(self) -> Iterator[Finding]:
        if lines := self._conditional_lines:
            message = f"no edge is made of {counted(len(lines), 'line')} with gci_relation, all_only or cardinality 0."
            yield self._file.warning(message, lines[0], code="conditional_edges", count=len(lines))
        if self._unended_line:
            message = "the last line has no line end. Check that the file is whole."
            yield self._file.warning(message, self._unended_line, code="file_may_be_cut")

    def _stanzas(self) -> Iterator[tuple[int, str, list[_Clause]]]:
        """The line, kind and clauses of each stanza. The first is the header, which has no kind."""
        start, kind, clauses = 1, "", list[_Clause]()
        for number, line in self._lines():
            if line[0] == "[":
                if not (heading := _STANZA.fullmatch(line)):
                    raise self._error(f"{line[:60]!r} is no heading such as [Term]", number)
                yield start, kind, clauses
                start, kind, clauses = number, heading[1].lower(), []
            else:
                tag, colon, value = line.partition(":")
                tag = tag.rstrip()
                if not colon or " " in tag or not tag.isprintable():
                    raise self._error(f"{line[:60]!r} is not a tag, a colon and a value", number)
                clauses.append((number, tag, value.lstrip()))
        yield start, kind, clauses

    def _lines(self) -> Iterator[tuple[int, str]]:
        """The lines that are neither blank nor comments. One that ends in a backslash is joined to the next."""
        begun, number, raw = list[str](), 0, "\n"
        for number, raw in enumerate(self._file.lines(), 1):
            line = raw.strip()
            if not begun and (not line or line[0] == "!"):
                continue
            if line[-1:] == "\\":
                ended = raw.rstrip("\r\n")
                if (len(ended) - len(ended.rstrip("\\"))) % 2:
                    begun.append(ended[:-1])
                    continue
            if not begun:
                yield number, line
            elif joined := "".join([*begun, raw]).strip():
                yield number - len(begun), joined
            begun = []
        if begun:
            raise self._error("the file ends within a line that a backslash continues", number)
        self._unended_line = 0 if raw.endswith(("\n", "\r")) else number

    def _term(self, start: int, clauses: list[_Clause]) -> Iterator[Statement]:
        term = self._stanza_id(start, clauses)
        yield start, term, "term", None, None
        if self._default_namespace:
            yield start, term, "namespace", self._default_namespace, "default"
        for line, tag, value in clauses:
            if tag in _TEXT_FIELDS:
                yield line, term, _TEXT_FIELDS[tag], _text(value), None
            elif tag in _SYNONYM_TAGS:
                text, word = self._quoted(line, tag, value)
                yield line, term, f"{word if word in SCOPES else _SYNONYM_TAGS[tag]}_synonyms", text, None
            elif tag in _XREF_TAGS:
                yield line, term, "xrefs", _xref(value), None
            elif tag in ("is_a", "relationship"):
                ids = [IS_A, *self._ids(line, tag, value, 1)] if tag == "is_a" else self._ids(line, tag, value, 2)
                if "{" in value and _CONDITION.search(value):
                    self._conditional_lines.append(line)
                else:
                    yield line, term, "edge", ids[0], ids[1]
            elif tag == "def":
                yield line, term, "definition", self._quoted(line, tag, value)[0], None
            elif tag in _ID_FIELDS:
                yield line, term, _ID_FIELDS[tag], curie(_text(value)), None
            elif tag == "is_obsolete":
                if (truth := _text(value).lower()) not in ("true", "false"):
                    raise self._error(f"is_obsolete must be true or false, not {truth[:60]!r}", line)
                yield line, term, "is_obsolete", truth, None

    def _relation(self, start: int, clauses: list[_Clause]) -> Iterator[Statement]:
        """The statements of a [Typedef]. An id without a prefix stands for its xref to BFO or RO, or else the first."""
        relation = self._stanza_id(start, clauses)
        yield from ((line, relation, "name", _text(value), None) for line, tag, value in clauses if tag == "name")
        xrefs = [_xref(value) for _, tag, value in clauses if tag in _XREF_TAGS]
        if xrefs and ":" not in relation:
            yield start, relation, "relation_id", min(xrefs, key=lambda x: not x.startswith(("BFO:", "RO:"))), None

    def _stanza_id(self, start: int, clauses: list[_Clause]) -> str:
        ids = [clause for clause in clauses if clause[1] == "id"]
        if not ids:
            raise self._error("the stanza has no id", start)
        if len(ids) > 1:
            raise self._error("the stanza has a second id, so a heading such as [Term] is missing", ids[1][0])
        return self._ids(*ids[0], 1)[0]

    def _ids(self, line: int, tag: str, value: str, count: int) -> list[str]:
        bare = _bare(value)
        words = re.split(r"(?<!\\)\s+", bare) if "\\" in bare else bare.split()
        if len(words) != count:
            raise self._error(
                f"{tag} needs {'one id' if count == 1 else 'a relation and an id'}, not {bare[:60]!r}", line
            )
        return [curie(_unescaped(word)) for word in words]

    def _quoted(self, line: int, tag: str, value: str) -> tuple[str, str]:
        """The quoted text with which a value begins, and the word after it in lower case."""
        if not (match := _QUOTED.match(value)):
            raise self._error(f"{tag} needs a text between two double quotes", line)
        return _unescaped(match[1][1:-1]), match[2].lower()

    def _error(self, cause: str, line: int) -> BiotopeError:
        message = f"not readable as OBO: {cause}. If the file is cut, get a whole copy."
        return self._file.error(message, line, code="malformed_file", format="OBO")


def _bare(value: str) -> str:
    """A value without its `{modifiers}` and its `! comment`. Other braces, as in chemical names, are text."""
    if "!" in value and (before := _BEFORE_COMMENT.match(value)):
        value = before[0].rstrip()
    return _MODIFIERS.sub("", value).rstrip() if value.endswith("}") else value


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), text) if "\\" in text else text


def _text(value: str) -> str:
    return _unescaped(_bare(value))


def _xref(value: str) -> str:
    """The id, without the quoted description that may follow it."""
    value = _bare(value)
    if '"' in value and (before := _BEFORE_QUOTE.match(value)):
        value = before[0].rstrip()
    return _unescaped(value)
