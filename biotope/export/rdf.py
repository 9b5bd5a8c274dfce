"""`graph.nt`: the graph as N-Triples."""

from __future__ import annotations

import urllib.parse
from collections.abc import Mapping
from dataclasses import dataclass

from biotope.core.errors import BiotopeError
from biotope.export.job import ExportJob
from biotope.export.limitations import Limitation
from biotope.export.names import class_term
from biotope.export.settings import WEB_IRI, as_iri, read_settings
from biotope.export.values import concat, each_value, float_text, replaced
from biotope.graph.provenance import as_json
from biotope.graph.tables import ElementType, edges_with_ids
from biotope.model.claims import Scalar
from biotope.model.prefixes import PrefixMap
from biotope.model.schema import EdgeType, NodeType, Property
from biotope.sql.query import select, with_steps
from biotope.sql.quoting import distinct_names, literal, one_of, quote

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
        """The IRI of a type: from its term, such as `biolink:Gene`, if that prefix is declared, or else its label."""
        prefix, colon, _ = term.partition(":")
        return self.of_name(section, term if colon and prefix in self.prefixes else label)


def write(job: ExportJob) -> None:
    catalog, settings = job.store.catalog, read_settings(job.project).rdf
    base = settings.base or f"urn:biotope:{urllib.parse.quote(catalog.name, safe='')}:"
    iris = _Iris(base, _mapped_prefixes(job) | settings.prefixes)
    _refuse_shared_iris(job, iris)
    classes = [
        f"{iris.of_type('class', node.label, node.term)} {_SUBCLASS}"
        f" {iris.of_type('class', ancestor, class_term(catalog, ancestor))} ."
        for node in job.nodes
        for ancestor in node.ancestors
    ]
    queries = [_nodes(job, iris, node) for node in job.nodes] + [_edges(job, iris, edge) for edge in job.edges]
    job.lines("graph.nt", queries, head="\n".join(classes))


def _mapped_prefixes(job: ExportJob) -> dict[str, str]:
    """The IRIs of the project's prefix map, for the prefixes that ids or names have. A map may list thousands."""
    uris = {prefix: as_iri(uri) for prefix, uri in PrefixMap(job.store.catalog.prefixes).uris.items()}
    if not uris:
        return {}
    prefix = "split_part(id, ':', 1)"
    query = select([f"DISTINCT {prefix}"], f"({job.all_ids()})", where=one_of(prefix, uris))
    used = {name for (name,) in job.store.engine.rows(job.step("prefixes"), query)}
    kinds: list[ElementType] = [*job.store.catalog.nodes, *job.edges]
    for kind in kinds:
        used |= {name.partition(":")[0] for name in (kind.term, *(prop.name for prop in kind.properties))}
    return {prefix: iri for prefix, iri in uris.items() if iri and prefix in used}


def _refuse_shared_iris(job: ExportJob, iris: _Iris) -> None:
    """Refuse two ids that would get one IRI. That happens if two prefixes overlap, or if an id is an IRI itself."""
    if not iris.prefixes and not iris.base.startswith("http"):
        return
    columns = [f"{iris.of_id('id')} AS iri", "min(id)", "max(id)"]
    query = select(columns, f"({job.all_ids()})", group_by="iri", having="count(*) > 1", order_by="iri") + "\nLIMIT 1"
    for iri, first, second in job.store.engine.rows(job.step("shared_iris"), query):
        raise BiotopeError(
            f"rdf: the ids {first!r} and {second!r} would both be {iri}."
            " Merge the two nodes, or change the prefixes in schemas/targets.yaml or schemas/prefixes.yaml.",
            code="iri_clash",
            ids=[first, second],
            iri=iri,
        )


def _nodes(job: ExportJob, iris: _Iris, node: NodeType) -> str:
    subject = _subject_column(node)
    lines = [
        _triple(subject, f"<{_RDF}type>", literal(iris.of_type("class", node.label, node.term))),
        _triple(subject, _IDENTIFIER, _literal("id", "text")),
        *_property_triples(job, iris, node),
    ]
    return _lines(lines, select(["*", f"{iris.of_id('id')} AS {subject}"], job.table(node)))


def _edges(job: ExportJob, iris: _Iris, edge: EdgeType) -> str:
    """An edge is one triple. If its type has properties, they are on a statement that describes the triple."""
    relation, subject = iris.of_type("relation", edge.label, edge.term), _subject_column(edge)
    lines = [_triple("source", relation, "target")]
    if edge.properties:
        described = {
            "type": literal(f"<{_RDF}Statement>"),
            "subject": "source",
            "predicate": literal(relation),
            "object": "target",
        }
        lines += [_triple(subject, f"<{_RDF}{name}>", value) for name, value in described.items()]
        lines += _property_triples(job, iris, edge)
    statement = f"{literal(f'<{iris.base}edge/')} || _n || '>'"
    ends = ", ".join(f"{iris.of_id(end)} AS {end}" for end in ("source", "target"))
    rows = select([f"* REPLACE ({ends})", f"{statement} AS {subject}"], edges_with_ids(job.store, edge))
    return _lines(lines, rows)


def _subject_column(element_type: ElementType) -> str:
    """A free name for the column that holds the IRI of a node, or of the statement about an edge."""
    return distinct_names(["iri"], [prop.column for prop in element_type.properties])[0]


def _lines(triples: list[str], rows: str) -> str:
    return with_steps({"with_iris": rows}, select([concat(["chr(10)", *triples], "concat_ws")], "with_iris"))


def _property_triples(job: ExportJob, iris: _Iris, element_type: ElementType) -> list[str]:
    limitations = [
        Limitation(
            f"the list {prop.name!r} has null or repeated items. RDF holds each value once.",
            f"list_unique({quote(prop.column)}) < len({quote(prop.column)})",
            code="list_items_lost",
            property=prop.name,
        )
        for prop in element_type.properties
        if prop.type.is_list
    ]
    job.check(element_type, limitations)
    subject = _subject_column(element_type)
    return [_values(subject, iris.of_name("property", prop.name), prop) for prop in element_type.properties]


def _values(subject: str, predicate: str, prop: Property) -> str:
    """A triple for the value, or for each item of a list; null if there is none."""
    lines = each_value(prop, lambda value: _triple(subject, predicate, _literal(value, prop.type.scalar)))
    return f"nullif(array_to_string({lines}, chr(10)), '')" if prop.type.is_list else lines


def _triple(subject: str, predicate: str, value: str) -> str:
    return f"{subject} || {literal(f' {predicate} ')} || {value} || ' .'"


def _literal(value: str, scalar: Scalar) -> str:
    if scalar == "text":  # JSON's escapes are all valid in N-Triples
        return as_json(value)
    text = float_text(value, "INF") if scalar == "float" else value
    return f"""'"' || {text} || '"^^<http://www.w3.org/2001/XMLSchema#{_XSD[scalar]}>'"""


def _encoded(text: str) -> str:
    return replaced(f"url_encode({text})", {"%3A": ":", "%2F": "/"})
