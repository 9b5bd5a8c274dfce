"""`kgx_nodes` and `kgx_edges`, in KGX's TSV or JSON Lines format."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from biotope.core.errors import nearest
from biotope.export.job import ExportJob
from biotope.export.limitations import Limitation
from biotope.export.names import class_term, names_of, pascal_case
from biotope.export.origins import origins
from biotope.export.settings import CURIE, KgxSettings, read_settings
from biotope.export.values import any_value, as_text, containing, each_value, json_limitations, json_object, json_value
from biotope.graph.classes import lineage
from biotope.graph.edge_ids import edge_id
from biotope.graph.tables import ElementType
from biotope.model.schema import SAME_AS, EdgeType, NodeType, Property
from biotope.sql.expressions import any_of, matches
from biotope.sql.query import select, subquery
from biotope.sql.quoting import literal, quote, union_all
from biotope.sql.relation import Relation

_SAME_AS = "equivalent_identifiers"
_REQUIRED = ("knowledge_level", "agent_type", "primary_knowledge_source")
_BREAKS = r"[\t\n\r\x00]"


@dataclass(frozen=True)
class _KgxRecords:
    """One type's records. `own` has the SQL for KGX's own fields, and `properties` are the others, by name."""

    element_type: ElementType
    table: Relation
    own: dict[str, str]
    properties: dict[str, Property]


def write(job: ExportJob) -> None:
    settings = read_settings(job.project).kgx
    _warn_of_unknown_sources(job, settings)
    if not job.store.catalog.vocabulary:  # with a schema, several labels may be one class or predicate
        names_of(job.nodes, _category, job.target)
        names_of(job.edges, _predicate, job.target)
    nodes = [_nodes(job, node, settings) for node in job.nodes]
    edges = [_edges(job, edge, settings) for edge in job.edges]
    if job.variant == "jsonl":
        job.lines("kgx_nodes.jsonl", [_json(job, rows) for rows in nodes])
        job.lines("kgx_edges.jsonl", [_json(job, rows) for rows in edges])
    else:
        _write_tsv(job, "kgx_nodes.tsv", ["id", "category"], nodes)
        _write_tsv(job, "kgx_edges.tsv", ["id", "subject", "predicate", "object"], edges)


def _warn_of_unknown_sources(job: ExportJob, settings: KgxSettings) -> None:
    known = list(dict.fromkeys(claims.source for claims in job.store.catalog.claims))
    for source in (source for source in settings.sources if source not in known):
        message = f"schemas/targets.yaml names the source '{source}', which states nothing. {nearest(source, known)}"
        job.warn(message, code="unknown_source", source=source, known=known)


def _category(term: str) -> str:
    return term if CURIE.fullmatch(term) else f"biolink:{pascal_case(term)}"


def _predicate(term: str) -> str:
    words = re.findall(r"[^\W_]+", term.lower())
    return term if CURIE.fullmatch(term) else f"biolink:{'_'.join(words) or '_'}"


def _nodes(job: ExportJob, node: NodeType, settings: KgxSettings) -> _KgxRecords:
    catalog, labels = job.store.catalog, lineage(node)
    classes = [catalog.vocabulary[label] for label in labels if label in catalog.vocabulary]
    categories = literal(list(dict.fromkeys(classes or (_category(class_term(catalog, each)) for each in labels))))
    if mapped := _mapped_curies(job, node, "category"):
        given = quote(mapped.column) if mapped.type.is_list else f"[{quote(mapped.column)}]"
        every = f"list_concat({given}, {categories})"
        categories = f"list_filter({every}, lambda item, place: list_position({every}, item) = place AND item <> '')"
    stated = origins(job, node, settings.sources)
    own = {"id": "id", "category": _list(job, categories)}
    properties = _properties(job, node, [mapped], list(own))
    if stated.source_count:
        own["provided_by"] = _list(job, stated.sources)
    return _KgxRecords(node, stated.table, own, properties)


def _edges(job: ExportJob, edge: EdgeType, settings: KgxSettings) -> _KgxRecords:
    catalog = job.store.catalog
    predicate = literal(catalog.vocabulary.get(edge.label) or _predicate(edge.shared_term or edge.term))
    own = {"id": edge_id(catalog, edge), "subject": "source", "predicate": predicate, "object": "target"}
    mapped = {"id": _mapped_id(job, edge), "predicate": _mapped_curies(job, edge, "predicate")}
    used = {name: prop for name, prop in mapped.items() if prop and not prop.type.is_list}
    own |= {name: f"coalesce(nullif({_cell(prop)}, ''), {own[name]})" for name, prop in used.items()}
    properties = _properties(job, edge, list(used.values()), list(own))
    own |= {"knowledge_level": literal(settings.knowledge_level), "agent_type": literal(settings.agent_type)}
    stated = origins(job, edge, settings.sources)
    if stated.source_count:
        own["primary_knowledge_source"] = f"{stated.sources}[1]"
    if stated.source_count > 1:
        own["supporting_data_source"] = _list(job, f"nullif({stated.sources}[2:], [])")
    if stated.first_ends:
        subject, object_ = stated.first_ends
        own |= {"original_subject": f"nullif({subject}, source)", "original_object": f"nullif({object_}, target)"}
    return _KgxRecords(edge, stated.table, own, properties)


def _list(job: ExportJob, items: str) -> str:
    return items if job.variant == "jsonl" else f"array_to_string({items}, '|')"


def _mapped_curies(job: ExportJob, element_type: ElementType, name: str) -> Property | None:
    """The property `category` or `predicate`, if it holds what KGX means by that: nothing but CURIEs."""
    prop = next((prop for prop in element_type.properties if prop.name == name and prop.type.scalar == "text"), None)
    if not prop:
        return None
    is_other = any_value(prop, lambda value: f"NOT {matches(value, CURIE.pattern)}")
    query = select(["1"], job.table(element_type), where=is_other) + "\nLIMIT 1"
    return None if job.store.engine.rows(job.step(f"{element_type.label}_{name}"), query) else prop


def _mapped_id(job: ExportJob, edge: EdgeType) -> Property | None:
    """The edges' property `id`, unless two edges share a value: KGX's consumers would keep only one of them."""
    prop = next((prop for prop in edge.properties if prop.name == "id" and not prop.type.is_list), None)
    if not prop:
        return None
    ids = union_all(
        select([f"{_cell(each)} AS id", f"{literal(other is edge)} AS is_own"], job.table(other))
        for other in job.edges
        for each in other.properties
        if each.name == "id" and not each.type.is_list
    )
    query = select(["id"], subquery(ids), where="id <> ''", group_by="id", having="count(*) > 1 AND bool_or(is_own)")
    for (repeated,) in job.store.engine.rows(job.step(f"{edge.label}_ids"), f"{query}\nORDER BY id LIMIT 1"):
        message = f"the id {repeated!r:.80} of {edge.label} is on several edges, so these edges get ids of biotope's."
        job.warn(message, code="repeated_edge_id", label=edge.label, example=repeated)
        return None
    return prop


def _properties(
    job: ExportJob, element_type: ElementType, used: Sequence[Property | None], reserved: Sequence[str]
) -> dict[str, Property]:
    """The properties by their names in KGX, less those that are `used` for its own fields."""
    properties = [prop for prop in element_type.properties if prop not in used]
    if isinstance(element_type, NodeType):  # KGX reads `same_as` as a list, and its validator refuses a list there
        properties = [replace(prop, name=_SAME_AS) if prop.name == SAME_AS else prop for prop in properties]
    rest = replace(element_type, properties=tuple(properties))
    return job.properties(rest, reserved, None if job.variant == "jsonl" else _BREAKS)


def _fields(rows: _KgxRecords, value: Callable[[Property], str]) -> dict[str, str]:
    """The SQL of each field. A mapped value, such as `agent_type`, takes the place of KGX's own."""
    fields = rows.own | {name: value(prop) for name, prop in rows.properties.items()}
    texts = [name for name in _REQUIRED if name in rows.properties and rows.properties[name].type.sql == "VARCHAR"]
    return fields | {name: f"coalesce({fields[name]}, {rows.own[name]})" for name in texts if name in rows.own}


def _json(job: ExportJob, rows: _KgxRecords) -> str:
    job.check(rows.element_type, json_limitations(rows.properties))
    without_nulls = f"json_merge_patch('{{}}', {json_object(_fields(rows, json_value))})"
    return select([f"CAST({without_nulls} AS VARCHAR)"], rows.table)


def _write_tsv(job: ExportJob, file: str, first: list[str], types: list[_KgxRecords]) -> None:
    fields = [_fields(rows, _cell) for rows in types]
    header = list(dict.fromkeys([*first, *(name for cells in fields for name in cells)]))
    queries = []
    for rows, cells in zip(types, fields, strict=True):
        _check_tsv(job, rows)
        line = ", chr(9), ".join(cells.get(name, "''") for name in header)
        queries.append(select([f"concat({line})"], rows.table))
    job.lines(file, queries, head="\t".join(header))


def _is_negated(prop: Property) -> bool:
    return prop.name == "negated" and prop.type.sql == "BOOLEAN"


def _cell(prop: Property) -> str:
    if _is_negated(prop):
        return f"if({quote(prop.column)}, 'true', NULL)"
    text = each_value(prop, lambda value: as_text(value, prop.type.scalar))
    text = f"array_to_string({text}, '|')" if prop.type.is_list else text
    return f"regexp_replace({text}, {literal(_BREAKS)}, ' ', 'g')" if prop.type.scalar == "text" else text


def _check_tsv(job: ExportJob, rows: _KgxRecords) -> None:
    """Report the values that KGX's TSV cannot hold, as it has no quoting."""
    breaks, fix = containing(_BREAKS), "The target kgx:jsonl keeps it."
    quoted, starts_quoted = f"begins with '\"', after which Koza reads on to the next one. {fix}", containing('^"')
    ids = " || ".join(job.id_columns(rows.element_type))
    limitations = [
        Limitation(f"an id has a tab or a line break. {fix}", breaks(ids), code="id_not_exportable", severity="error"),
        Limitation(f"an id has a '|', where KGX splits it. {fix}", f"contains({ids}, '|')", code="delimiter_in_value"),
        Limitation(
            f"an id {quoted}", any_of(map(starts_quoted, job.id_columns(rows.element_type))), code="leading_quote"
        ),
    ]
    for name, prop in rows.properties.items():
        if prop.type.scalar == "text":
            replaced = f"{name!r} has a tab or a line break, which is written as a space. {fix}"
            split = f"{name!r} has a '|', where KGX splits it. {fix}"
            limitations += [
                Limitation(replaced, any_value(prop, breaks), code="character_replaced", property=name),
                Limitation(split, any_value(prop, containing(r"\|")), code="delimiter_in_value", property=name),
                Limitation(f"{name!r} {quoted}", starts_quoted(_cell(prop)), code="leading_quote", property=name),
            ]
        if _is_negated(prop):
            blank = f"'negated' is false, which is written blank, since KGX takes any text there for true. {fix}"
            limitations.append(Limitation(blank, f"NOT {quote(prop.column)}", code="empty_value_lost", property=name))
    job.check(rows.element_type, limitations)
