"""`nodes.jsonl` and `edges.jsonl`: the graph under the mappings' own names."""

from __future__ import annotations

from biotope.export.job import ExportJob
from biotope.export.values import json_limitations, json_object, json_value
from biotope.graph.tables import ElementType
from biotope.sql.query import select
from biotope.sql.quoting import literal


def write(job: ExportJob) -> None:
    job.lines("nodes.jsonl", [_elements(job, node) for node in job.nodes])
    job.lines("edges.jsonl", [_elements(job, edge) for edge in job.edges])


def _elements(job: ExportJob, element_type: ElementType) -> str:
    properties = {prop.name: prop for prop in element_type.properties}
    job.check(element_type, json_limitations(properties))
    members = {column: column for column in job.id_columns(element_type)} | {
        "label": literal(element_type.label),
        "properties": json_object({name: json_value(prop) for name, prop in properties.items()}),
    }
    return select([f"CAST({json_object(members)} AS VARCHAR)"], job.table(element_type))
