"""The mapping that a dictionary declares: a node type for each entity, and an edge for each reference."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from biotope.core.yamlfile import yaml_text
from biotope.loaders.dictionary.model import INGESTED_AT, DataModel, Entity
from biotope.sql.quoting import distinct_names, quote

_LONGEST_LABEL = 90
_HEAD = "# Written by `biotope load --scaffold`, which never changes it again. Edit it freely.\n"


def mapping_text(model: DataModel, manifest: str) -> str:
    names = [entity.name for entity in model.entities]
    slots = dict(zip(names, _labels(names), strict=True))
    links = [(entity, field, link) for entity in model.entities for field, link in entity.links]
    labels = _labels([f"{entity.name}_{field.name}" for entity, field, _ in links], slots.values())
    entities = {
        slots[entity.name]: {"record_set": entity.name, "id": _id(entity), "properties": _properties(entity)}
        for entity in model.entities
    }
    relations = {
        label: {
            "record_set": entity.name,
            "where": f"{quote(field.name)} IS NOT NULL",
            "source": {"entity": slots[entity.name], **_id(entity)},
            "target": {"entity": slots[link.entity], "field": field.name, **_prefixed(link.entity)},
        }
        for label, (entity, field, link) in zip(labels, links, strict=True)
    }
    mapping = {"croissant": manifest, "entities": entities} | ({"relations": relations} if relations else {})
    return _HEAD + yaml_text(mapping)


def _labels(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """Names for a mapping's slots, which are in lower case, and shorter than those of a dictionary may be."""
    return distinct_names((name.lower()[:_LONGEST_LABEL] for name in names), taken)


def _id(entity: Entity) -> dict[str, Any]:
    """The selector of a node's id: its key or, if it has none, its row's number."""
    return ({"field": entity.key.name} if entity.key else {"expr": "$row"}) | _prefixed(entity.name)


def _prefixed(entity: str) -> dict[str, Any]:
    """Put the entity's name before a key, since keys are unique only within their entity."""
    return {"transform": "as_curie", "args": {"prefix": entity.lower()}}


def _properties(entity: Entity) -> dict[str, str]:
    """The column of each property. References become edges instead, and `id`, which exports use, is renamed."""
    skipped = {INGESTED_AT, *(field.name for field, _ in entity.links if not field.key)}
    columns = [column for column in entity.columns if column not in skipped]
    wanted = (f"{entity.name.lower()}_id" if column.lower() == "id" else column for column in columns)
    return dict(zip(distinct_names(wanted), columns, strict=True))
