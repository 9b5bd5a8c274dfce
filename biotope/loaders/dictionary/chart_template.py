"""Read the file of `--dashboard-template`, which lists the fields to chart."""

from __future__ import annotations

import re
from pathlib import Path

from biotope.core.errors import Findings, Place, nearest
from biotope.core.yamlfile import read_yaml
from biotope.croissant.jsonld import as_list
from biotope.loaders.dictionary.model import DataModel
from biotope.loaders.dictionary.profile import FieldName


def read_template(path: Path, shown: str, model: DataModel, findings: Findings) -> list[FieldName]:
    """The fields that a JSON or YAML file lists as `entity:field`, on their own or under the key `fields`."""
    document = read_yaml(path, shown)
    keys = ("fields",) if isinstance(document.data, dict) else ()
    listed = document.data.get("fields") if keys else document.data
    if not isinstance(listed, list | dict) or not listed:
        findings.error(
            'expected the fields to chart, such as {"fields": ["patient:age"]}.',
            document.place(),
            code="missing_key",
            key="fields",
        )
        return []
    known = {
        f"{entity.name}:{f.name}".lower(): (entity.name, f.name) for entity in model.entities for f in entity.fields
    }
    chosen = []
    for key, entry in enumerate(listed) if isinstance(listed, list) else ((key, {key: listed[key]}) for key in listed):
        for name in _field_names(entry):
            if field_name := known.get(re.sub(r"\s*[.:]\s*", ":", name.strip().lower())):
                chosen.append(field_name)
            else:
                line = document.place(*keys, key).line
                findings.error(
                    f"unknown field '{name}'. {nearest(name, known)}",
                    Place(shown, line),
                    code="unknown_field",
                    field=name,
                )
    return list(dict.fromkeys(chosen))


def _field_names(entry: object) -> list[str]:
    """In YAML, `patient: sex` is a pair, and `patient: [sex, born]` is two."""
    if not isinstance(entry, dict):
        return [str(entry)]
    return [f"{entity}:{name}" for entity, names in entry.items() for name in as_list(names) or [""]]
