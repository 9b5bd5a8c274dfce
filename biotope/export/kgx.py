"""`kgx_nodes` and `kgx_edges`, in KGX's TSV or JSON Lines format."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from biotope.export.job import Job
from biotope.export.names import class_term, names_of, pascal_case
from biotope.export.settings import KgxSettings, read_settings
from biotope.export.values import as_text, each, holds, json_changes, json_object, json_value, matches
from biotope.graph.tables import Kind, numbered_edges
from biotope.model.schema import EdgeType, NodeType, Property
from biotope.sql.quoting import literal, quote

_CURIE = re.compile(r"[A-Za-z][\w.-]*:[\w.-]+")
_BREAKS = r"[\t\n\r\x00]"


@dataclass(frozen=True)
class _Rows:
    """One type's records. `own` has the SQL for KGX's own fields, which a property of that name overrides."""

    kind: Kind
    table: str
    own: dict[str, str]
    properties: dict[str, Property]


def write(job: Job) -> None:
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


def _nodes(job: Job, node: NodeType, category: str) -> _Rows:
    ancestors = [_category(class_term(job.store.catalog, label)) for label in node.ancestors]
    categories = list(dict.fromkeys([category, *ancestors]))
    own = {"id": "id", "category": literal(categories if job.variant == "jsonl" else "|".join(categories))}
    return _Rows(node, job.table(node), own, _properties(job, node, list(own)))


def _edges(job: Job, edge: EdgeType, predicate: str, settings: KgxSettings) -> _Rows:
    own = {"id": "_n", "subject": "source", "predicate": literal(predicate), "object": "target"}
    required = {name: literal(value) for name, value in settings}
    return _Rows(edge, numbered_edges(job.store, edge), own | required, _properties(job, edge, list(own)))


def _properties(job: Job, kind: Kind, reserved: Sequence[str]) -> dict[str, Property]:
    return job.properties(kind, reserved, None if job.variant == "jsonl" else _BREAKS)


def _fields(rows: _Rows, value: Callable[[Property], str]) -> dict[str, str]:
    return rows.own | {name: value(found) for name, found in rows.properties.items()}


def _json(job: Job, rows: _Rows) -> str:
    job.warn_where(rows.kind, json_changes(rows.properties))
    without_nulls = f"json_merge_patch('{{}}', {json_object(_fields(rows, json_value))})"
    return f"SELECT CAST({without_nulls} AS VARCHAR) FROM {rows.table}"


def _write_tsv(job: Job, file: str, first: list[str], types: list[_Rows]) -> None:
    fields = [_fields(rows, _cell) for rows in types]
    header = list(dict.fromkeys([*first, *(name for cells in fields for name in cells)]))
    queries = []
    for rows, cells in zip(types, fields, strict=True):
        _check_tsv(job, rows)
        line = ", chr(9), ".join(cells.get(name, "''") for name in header)
        queries.append(f"SELECT concat({line}) FROM {rows.table}")
    job.lines(file, queries, head="\t".join(header))


def _cell(found: Property) -> str:
    if found.name == "negated" and found.type.sql == "BOOLEAN":  # KGX takes any text here, even `false`, for true
        return f"if({quote(found.column)}, 'true', NULL)"
    text = each(found, lambda value: as_text(value, found.type.scalar))
    text = f"array_to_string({text}, '|')" if found.type.is_list else text
    return f"regexp_replace({text}, {literal(_BREAKS)}, ' ', 'g')" if found.type.scalar == "text" else text


def _check_tsv(job: Job, rows: _Rows) -> None:
    """KGX's TSV has no quoting."""
    breaks, mend = matches(_BREAKS), "The target kgx:jsonl keeps it."
    ids = " || ".join(job.identity(rows.kind))
    job.refuse_where(rows.kind, {f"an id has a tab or a line break. {mend}": breaks(ids)})
    changes = {f"an id has a '|', where KGX splits it. {mend}": f"contains({ids}, '|')"}
    for name, found in rows.properties.items():
        if found.type.scalar == "text":
            changes[f"{name!r} has a tab or a line break, which is written as a space. {mend}"] = holds(found, breaks)
            changes[f"{name!r} has a '|', where KGX splits it. {mend}"] = holds(found, matches(r"\|"))
    job.warn_where(rows.kind, changes)
