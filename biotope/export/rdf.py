"""`graph.nt`: the graph as N-Triples."""

from __future__ import annotations

import urllib.parse
from collections.abc import Mapping
from dataclasses import dataclass

from biotope.core.errors import BiotopeError
from biotope.export.job import ExportJob
from biotope.export.names import class_term
from biotope.export.settings import WEB_IRI, read_settings
from biotope.export.values import each_value, float_text, replaced
from biotope.graph.tables import Kind, numbered_edges
from biotope.model.claims import Scalar
from biotope.model.schema import EdgeType, NodeType, Property
from biotope.sql.quoting import literal, quote

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_SUBCLASS = "<http://www.w3.org/2000/01/rdf-schema#subClassOf>"
_IDENTIFIER = "<http://purl.org/dc/terms/identifier>"
_XSD = {"integer": "integer", "float": "double", "boolean": "boolean", "date": "date"}


@dataclass(frozen=True)
class _Iris:
    base: str
    prefixes: Mapping[str, str]

    def of_id(self, column: str) -> str:
        """SQL for a node's IRI, in angle brackets."""
        expanded = "".join(
            f" WHEN starts_with({column}, {literal(prefix + ':')})"
            f" THEN {literal(start)} || {_encoded(f'substr({column}, {len(prefix) + 2})')}"
            for prefix, start in self.prefixes.items()
        )
        return (
            f"'<' || CASE{expanded} WHEN regexp_full_match({column}, {literal(WEB_IRI)}) THEN {column}"
            f" ELSE {literal(self.base + 'node/')} || {_encoded(column)} END || '>'"
        )

    def of_name(self, section: str, name: str) -> str:
        """The IRI of a class, a relation or a property."""
        prefix, colon, rest = name.partition(":")
        start, local = (self.prefixes[prefix], rest) if colon and prefix in self.prefixes else (None, name)
        return f"<{start or f'{self.base}{section}/'}{urllib.parse.quote(local, safe=':/')}>"

    def of_type(self, section: str, label: str, term: str) -> str:
        """A term such as `biolink:Gene` is used if its prefix is declared, and otherwise the label."""
        prefix, colon, _ = term.partition(":")
        return self.of_name(section, term if colon and prefix in self.prefixes else label)


def write(job: ExportJob) -> None:
    catalog, settings = job.store.catalog, read_settings(job.project).rdf
    iris = _Iris(settings.base or f"urn:biotope:{urllib.parse.quote(catalog.name, safe='')}:", settings.prefixes)
    _refuse_shared_iris(job, iris)
    classes = [
        f"{iris.of_type('class', node.label, node.term)} {_SUBCLASS}"
        f" {iris.of_type('class', ancestor, class_term(catalog, ancestor))} ."
        for node in job.nodes
        for ancestor in node.ancestors
    ]
    queries = [_nodes(job, iris, node) for node in job.nodes] + [_edges(job, iris, edge) for edge in job.edges]
    job.lines("graph.nt", queries, head="\n".join(classes))


def _refuse_shared_iris(job: ExportJob, iris: _Iris) -> None:
    """Encoding keeps ids apart under one prefix, but two prefixes can overlap, and an id can be an IRI itself."""
    if not iris.prefixes and not iris.base.startswith("http"):
        return
    query = f"""SELECT {iris.of_id("id")} AS iri, min(id), max(id) FROM ({job.all_ids()})
        GROUP BY iri HAVING count(*) > 1 ORDER BY iri LIMIT 1"""
    for iri, first, second in job.store.engine.rows(job.step("shared_iris"), query):
        raise BiotopeError(
            f"rdf: the ids {first!r} and {second!r} would both be {iri}."
            " Merge the two nodes, or change the prefixes in schemas/targets.yaml."
        )


def _nodes(job: ExportJob, iris: _Iris, node: NodeType) -> str:
    lines = [
        _triple("_n", f"<{_RDF}type>", literal(iris.of_type("class", node.label, node.term))),
        _triple("_n", _IDENTIFIER, _literal("id", "text")),
        *_property_triples(job, iris, node),
    ]
    return _lines(lines, f"SELECT * REPLACE ({iris.of_id('id')} AS _n) FROM {job.table(node)}")


def _edges(job: ExportJob, iris: _Iris, edge: EdgeType) -> str:
    """An edge is one triple. If its type has properties, they are on a statement that describes the triple."""
    relation = iris.of_type("relation", edge.label, edge.term)
    lines = [_triple("source", relation, "target")]
    if edge.properties:
        described = {
            "type": literal(f"<{_RDF}Statement>"),
            "subject": "source",
            "predicate": literal(relation),
            "object": "target",
        }
        lines += [_triple("_n", f"<{_RDF}{name}>", value) for name, value in described.items()]
        lines += _property_triples(job, iris, edge)
    statement = f"{literal(f'<{iris.base}edge/')} || _n || '>'"
    ends = ", ".join(f"{iris.of_id(end)} AS {end}" for end in ("source", "target"))
    return _lines(lines, f"SELECT * REPLACE ({ends}, {statement} AS _n) FROM {numbered_edges(job.store, edge)}")


def _lines(lines: list[str], rows: str) -> str:
    """In `rows`, the column `_n` is the IRI of the node or statement."""
    return f"SELECT concat_ws(chr(10), {', '.join(lines)}) FROM ({rows})"


def _property_triples(job: ExportJob, iris: _Iris, element_type: Kind) -> list[str]:
    lists = {prop.name: quote(prop.column) for prop in element_type.properties if prop.type.is_list}
    message = "the list {!r} has null or repeated items. RDF holds each value once."
    job.warn_where(
        element_type, {message.format(name): f"list_unique({items}) < len({items})" for name, items in lists.items()}
    )
    return [_values(prop, iris.of_name("property", prop.name)) for prop in element_type.properties]


def _values(prop: Property, predicate: str) -> str:
    """A triple for the value, or for each item of a list; null if there is none."""
    lines = each_value(prop, lambda value: _triple("_n", predicate, _literal(value, prop.type.scalar)))
    return f"nullif(array_to_string({lines}, chr(10)), '')" if prop.type.is_list else lines


def _triple(subject: str, predicate: str, value: str) -> str:
    return f"{subject} || {literal(f' {predicate} ')} || {value} || ' .'"


def _literal(value: str, scalar: Scalar) -> str:
    if scalar == "text":  # JSON's escapes are all valid in N-Triples
        return f"CAST(to_json({value}) AS VARCHAR)"
    text = float_text(value, "INF") if scalar == "float" else value
    return f"""'"' || {text} || '"^^<http://www.w3.org/2001/XMLSchema#{_XSD[scalar]}>'"""


def _encoded(text: str) -> str:
    return replaced(f"url_encode({text})", {"%3A": ":", "%2F": "/"})
