"""The page of a loaded dataset: its entities, their links, and a chart for each field."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from biotope.core.errors import counted
from biotope.core.files import write_text
from biotope.core.project import Project
from biotope.loaders.dictionary.load import LoadResult, making_dashboard
from biotope.loaders.dictionary.model import Entity
from biotope.loaders.dictionary.profile import Summary
from biotope.report.diagrams import Link, linked_types
from biotope.report.layout import Box
from biotope.report.page import page


def write_dashboard(project: Project, result: LoadResult) -> str:
    """Write `dashboards/<name>.html`, and return that path."""
    entities, rows = result.record.model.entities, {entity.name: entity.total for entity in result.entities}
    links = _links(entities)
    boxes = {entity.name: Box("type", [entity.name, counted(rows[entity.name], "row")]) for entity in entities}
    data = {
        "name": result.name,
        "schema": result.record.schema,
        "codings": len(result.record.model.codings),
        "entities": [
            {
                "name": entity.name,
                "title": entity.title,
                "description": entity.description,
                "key": entity.key and entity.key.name,
                "main": entity.is_main,
                "rows": rows[entity.name],
                "fields": len(entity.fields),
            }
            for entity in entities
        ],
        "links": links,
        "diagram": asdict(linked_types(boxes, [Link(link["from"], link["to"], [link["field"]]) for link in links])),
        "fields": [_field(summary) for summary in result.summaries or ()],
    }
    with making_dashboard(result.name):
        path = project.permit(project.root / "dashboards" / f"{result.name}.html")
        write_text(path, page(result.name, ("dashboard.js", "dashboard.css"), data))
    return project.shown(path)


def _links(entities: Sequence[Entity]) -> list[dict[str, Any]]:
    return [
        {"from": entity.name, "field": field.name, "to": link.entity, "oneToOne": link.one_to_one}
        for entity in entities
        for field, link in entity.links
    ]


def _field(summary: Summary) -> dict[str, Any]:
    """A field's entry on the page. Empty members are left out, which halves the data of a wide dataset."""
    field = summary.field
    entry = {
        "entity": summary.entity,
        "name": field.name,
        "type": field.type,
        "title": field.title,
        "description": field.description,
        "units": field.units,
        "folder": " › ".join(field.folder),
        "role": "key" if field.key else field.reference and f"refers to {field.reference.entity}",
        "multiSelect": field.multi_select,
        "filled": summary.filled,
        "distinct": summary.distinct,
        "common": summary.common,
        "histogram": summary.histogram and asdict(summary.histogram),
    }
    return {key: value for key, value in entry.items() if value}
