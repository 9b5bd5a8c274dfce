"""The graph's schema in BioCypher's terms: `schema_config.yaml` and `schema_info.yaml`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from biotope.core.yamlfile import yaml_text
from biotope.export.kept_files import KeptFiles
from biotope.export.names import class_term
from biotope.graph.tables import ElementType, biocypher_names
from biotope.model.catalog import Catalog
from biotope.model.claims import ValueType

_TYPES = {"text": "str", "integer": "int", "float": "float", "boolean": "bool", "date": "str"}


def write_schema(catalog: Catalog, config: Path, output: Path, kept: KeptFiles) -> None:
    schema = _schema_config(catalog)
    present = {
        element_type.term for types in (catalog.nodes, catalog.edges) for element_type in types if element_type.count
    }
    info = {term: _info(entry, present=term in present) for term, entry in schema.items()}
    files = {config / "schema_config.yaml": schema, output / "schema_info.yaml": info | {"is_schema_info": True}}
    for path, content in files.items():
        kept.keep_or_write(path, (), content, partial(_write_yaml, path, content))


def _write_yaml(path: Path, content: object) -> None:
    path.write_text(yaml_text(content), "utf-8")


def _schema_config(catalog: Catalog) -> dict[str, dict[str, Any]]:
    schema: dict[str, dict[str, Any]] = {}
    for node in catalog.nodes:
        entry = schema[node.term] = {"represented_as": "node", "input_label": node.label, "namespace": node.namespace}
        if parents := [class_term(catalog, label) for label in node.ancestors]:
            entry["is_a"] = parents if len(parents) > 1 else parents[0]
        entry["properties"] = _properties(node)
    for edge in catalog.edges:
        schema[edge.term] = _edge(catalog, edge.label, edge.ends) | {"properties": _properties(edge)}
    for deferred in catalog.deferred:
        ends = [deferred.ends] if deferred.ends else []
        schema.setdefault(deferred.term, _edge(catalog, deferred.label, ends) | {"properties": {}})
    return schema


def type_name(value: ValueType) -> str:
    return _TYPES[value.scalar] + ("[]" if value.is_list else "")


def _edge(catalog: Catalog, label: str, ends: Sequence[tuple[str, str]]) -> dict[str, Any]:
    """Only the first pair of ends is given: for a list of sources, BioCypher would make up new edge types."""
    source, target = (class_term(catalog, end) for end in ends[0]) if ends else ("", "")
    return {"represented_as": "edge", "input_label": label, "source": source, "target": target}


def _properties(element_type: ElementType) -> dict[str, str]:
    return {
        name: type_name(prop.type)
        for name, prop in zip(biocypher_names(element_type), element_type.properties, strict=True)
    }


def _info(entry: dict[str, Any], *, present: bool) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if key != "namespace"} | {
        "preferred_id": entry.get("namespace", "id"),
        "is_relationship": entry["represented_as"] == "edge",
        "present_in_knowledge_graph": present,
    }
