"""`kgx_nodes` and `kgx_edges`, in KGX's TSV or JSON Lines format."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from biotope.export.job import ExportJob
from biotope.export.limitations import Limitation
from biotope.export.names import class_term, names_of, pascal_case
from biotope.export.settings import KgxSettings, read_settings
from biotope.export.values import any_value, as_text, each_value, json_limitations, json_object, json_value, matches
from biotope.graph.tables import ElementType, numbered_edges
from biotope.model.schema import EdgeType, NodeType, Property
from biotope.sql.query import select
from biotope.sql.quoting import literal, quote
from biotope.sql.relation import Relation

_CURIE = re.compile(r"[A-Za-z][\w.-]*:[\w.-]+")
_BREAKS = r"[\t\n\r\x00]"


@dataclass(frozen=True)
class _KgxRecords:
    """One type's records. `own` has the SQL for KGX's own fields, which a property of that name overrides."""

    element_type: ElementType
    table: Relation | str
    own: dict[str, str]
    properties: dict[str, Property]


def write(job: ExportJob) -> None:
    categories, predicates = names_of(job.nodes, _category, job.target), names_of(job.edges, _predicate, job.target)
    settings = read_settings(job.project).kgx
    nodes = [_nodes(job, node, categories[node.term]) for node in job.nodes]
    edges = [_edges(job, edge, predicates[edge.term], settings) for edge in job.edges]
    if job.variant == "jsonl":
        job.lines("kgx_nodes.jsonl", [_json(job, rows) for rows in nodes])
        job.lines("kgx_edges.jsonl", [_json(job, rows) for rows in edges])
    else:
        _write_tsv(job, "kgx_nodes.tsv", ["id", "category"], nodes)
        _write_tsv(job, "kgx_edges.tsv", ["id", "subject", "predicate", "object"], edges)


def _category(term: str) -> str:
    return term if _CURIE.fullmatch(term) else f"biolink:{pascal_case(term)}"


def _predicate(term: str) -> str:
    words = re.findall(r"[^\W_]+", term.lower())
    return term if _CURIE.fullmatch(term) else f"biolink:{'_'.join(words) or '_'}"


def _nodes(job: ExportJob, node: NodeType, category: str) -> _KgxRecords:
    ancestors = [_category(class_term(job.store.catalog, label)) for label in node.ancestors]
    categories = list(dict.fromkeys([category, *ancestors]))
    own = {"id": "id", "category": literal(categories if job.variant == "jsonl" else "|".join(categories))}
    return _KgxRecords(node, job.table(node), own, _properties(job, node, list(own)))


def _edges(job: ExportJob, edge: EdgeType, predicate: str, settings: KgxSettings) -> _KgxRecords:
    own = {"id": "_n", "subject": "source", "predicate": literal(predicate), "object": "target"}
    required = {name: literal(value) for name, value in settings}
    return _KgxRecords(edge, numbered_edges(job.store, edge), own | required, _properties(job, edge, list(own)))


def _properties(job: ExportJob, element_type: ElementType, reserved: Sequence[str]) -> dict[str, Property]:
    return job.properties(element_type, reserved, None if job.variant == "jsonl" else _BREAKS)


def _fields(rows: _KgxRecords, value: Callable[[Property], str]) -> dict[str, str]:
    return rows.own | {name: value(prop) for name, prop in rows.properties.items()}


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


def _cell(prop: Property) -> str:
    if prop.name == "negated" and prop.type.sql == "BOOLEAN":  # KGX takes any text here, even `false`, for true
        return f"if({quote(prop.column)}, 'true', NULL)"
    text = each_value(prop, lambda value: as_text(value, prop.type.scalar))
    text = f"array_to_string({text}, '|')" if prop.type.is_list else text
    return f"regexp_replace({text}, {literal(_BREAKS)}, ' ', 'g')" if prop.type.scalar == "text" else text


def _check_tsv(job: ExportJob, rows: _KgxRecords) -> None:
    """Report the values that KGX's TSV cannot hold, as it has no quoting."""
    breaks, fix = matches(_BREAKS), "The target kgx:jsonl keeps it."
    ids = " || ".join(job.id_columns(rows.element_type))
    limitations = [
        Limitation(f"an id has a tab or a line break. {fix}", breaks(ids), code="id_not_exportable", severity="error"),
        Limitation(f"an id has a '|', where KGX splits it. {fix}", f"contains({ids}, '|')", code="delimiter_in_value"),
    ]
    for name, prop in rows.properties.items():
        if prop.type.scalar == "text":
            replaced = f"{name!r} has a tab or a line break, which is written as a space. {fix}"
            split = f"{name!r} has a '|', where KGX splits it. {fix}"
            limitations += [
                Limitation(replaced, any_value(prop, breaks), code="character_replaced", property=name),
                Limitation(split, any_value(prop, matches(r"\|")), code="delimiter_in_value", property=name),
            ]
    job.check(rows.element_type, limitations)
