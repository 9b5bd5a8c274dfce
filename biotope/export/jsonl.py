"""`nodes.jsonl` and `edges.jsonl`: the graph under the mappings' own names."""

from __future__ import annotations

from biotope.export.job import Job
from biotope.export.values import json_changes, json_object, json_value
from biotope.graph.tables import Kind
from biotope.sql.quoting import literal


def write(job: Job) -> None:
    job.lines("nodes.jsonl", [_elements(job, node) for node in job.nodes])
    job.lines("edges.jsonl", [_elements(job, edge) for edge in job.edges])


def _elements(job: Job, kind: Kind) -> str:
    properties = {found.name: found for found in kind.properties}
    job.warn_where(kind, json_changes(properties))
    members = {column: column for column in job.identity(kind)} | {
        "label": literal(kind.label),
        "properties": json_object({name: json_value(found) for name, found in properties.items()}),
    }
    return f"SELECT CAST({json_object(members)} AS VARCHAR) FROM {job.table(kind)}"
