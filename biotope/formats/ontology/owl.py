"""Find an ontology's statements among the triples of its OWL file."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from biotope.formats.ontology.tables import IS_A, Statement
from biotope.formats.ontology.vocabulary import FIELDS, OWL, RDF, RDFS, SKOS, curie, field_value

_TYPE, _CLASS, _SUBCLASS = f"{RDF}type", f"{OWL}Class", f"{RDFS}subClassOf"
_ON_PROPERTY, _SOME_VALUES = f"{OWL}onProperty", f"{OWL}someValuesFrom"
_BLANK = "_:"


class Triple(NamedTuple):
    line: int
    subject: str
    predicate: str
    object: str
    datatype: str | None  # only a literal has one
    language: str | None


class OwlReader:
    """Turns triples, in any order, into statements. Other edges than `is_a` come from `someValuesFrom` axioms."""

    def __init__(self) -> None:
        self.has_classes = False
        self._blank_parents: list[Triple] = []
        self._restrictions: dict[str, dict[str, str]] = {_ON_PROPERTY: {}, _SOME_VALUES: {}}

    def statements(self, triples: Iterable[Triple]) -> Iterator[Statement]:
        for triple in triples:
            line, subject, predicate, value, datatype, language = triple
            is_blank = not datatype and value.startswith(_BLANK)
            if subject.startswith(_BLANK):
                if predicate in self._restrictions and not is_blank:
                    self._restrictions[predicate][subject] = value
            elif is_blank:
                if predicate == _SUBCLASS:
                    self._blank_parents.append(triple)
            elif field := FIELDS.get(predicate):
                rank = _rank(predicate, language) if field in ("name", "definition") else None
                yield line, curie(subject), field, field_value(field, value), rank
            elif predicate == _TYPE:
                if value == _CLASS:
                    self.has_classes = True
                    yield line, curie(subject), "term", None, None
            elif predicate == _SUBCLASS:
                yield line, curie(subject), "edge", IS_A, curie(value)
            elif not datatype:
                yield line, curie(subject), "annotation", curie(predicate), curie(value)

    def restrictions(self) -> Iterator[Statement]:
        """The edges that are known only once all triples are read."""
        for triple in self._blank_parents:
            relation, target = (self._restrictions[part].get(triple.object) for part in (_ON_PROPERTY, _SOME_VALUES))
            if relation and target:
                yield triple.line, curie(triple.subject), "edge", curie(relation), curie(target)


def _rank(predicate: str, language: str | None) -> str:
    """A text that sorts first for no language, then for English, and within each for OBO's property before SKOS's."""
    is_foreign = bool(language) and language != "en" and not str(language).startswith("en-")
    return f"{is_foreign:d}{predicate.startswith(SKOS):d}{language or ''}"
