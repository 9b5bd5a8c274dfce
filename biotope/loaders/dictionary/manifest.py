"""The Croissant manifest of a loaded dataset."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from biotope.core.errors import BiotopeError, Place
from biotope.core.project import Project
from biotope.croissant import jsonld
from biotope.croissant.writing import dataset_node
from biotope.formats.loaded_tables import DATABASE_FORMAT, LOADED_FORMAT
from biotope.loaders.dictionary.database import CODINGS_COLUMNS, DatasetRecord, LoadedDatabase, Tables
from biotope.loaders.dictionary.model import CODINGS_TABLE, INGESTED_AT, Entity, EntityField

_DATA_TYPES = {
    "VARCHAR": "sc:Text",
    "BIGINT": "cr:Int64",
    "DOUBLE": "cr:Float64",
    "DATE": "sc:Date",
    "TIMESTAMP": "sc:DateTime",
}
_FILE = "loaded-database.duckdb"  # no entity can have this name
_JOB = "biotope:job"


class DatasetManifest:
    """`.biotope/datasets/<name>.jsonld`. What a user added to the dataset's own keys, such as a licence, is kept."""

    def __init__(self, project: Project, name: str) -> None:
        self.name, self.path = name, project.permit(project.datasets / f"{name}.jsonld")
        self.database: Path | None = None
        self._earlier: dict[str, Any] = {}
        if self.path.exists():
            dataset = jsonld.load(self.path, project.shown(self.path))
            files = [node for node in dataset.nodes("distribution") if node.text("encodingFormat") == DATABASE_FORMAT]
            if not files or _JOB not in dataset.raw:
                place = Place(project.shown(self.path))
                raise BiotopeError(
                    "this manifest describes other data. Choose another --name.",
                    place,
                    code="manifest_exists",
                    dataset=name,
                )
            self.database, self._earlier = project.root / files[0].text("contentUrl"), dataset.raw

    def is_behind(self, record: DatasetRecord, database: LoadedDatabase) -> bool:
        """Whether a run was killed between its commit and the renaming of this file."""
        return self.database in (None, database.path) and self._earlier.get(_JOB) != record.job

    def text(self, record: DatasetRecord, database: LoadedDatabase, tables: Mapping[str, Tables]) -> str:
        record_sets = [_record_set(entity, tables[entity.name]) for entity in record.model.entities]
        if record.model.codings:
            columns = [_column(CODINGS_TABLE, *column) for column in CODINGS_COLUMNS.items()]
            record_sets.append(_table(CODINGS_TABLE, [CODINGS_TABLE]) | {"field": columns})
        file = {
            "@type": "cr:FileObject",
            "@id": _FILE,
            "name": database.path.name,
            "contentUrl": database.shown,
            "encodingFormat": DATABASE_FORMAT,
        }
        start = dataset_node(self.name) | {"description": "Tables loaded under a data dictionary."}
        ours = {
            "isLiveDataset": True,  # appends change the file, so it has no checksum
            "biotope:formatVersion": LOADED_FORMAT,
            "biotope:schemaTag": record.schema,
            _JOB: record.job,
            "distribution": [file],
            "recordSet": record_sets,
        }
        return json.dumps(_filled(start | self._earlier | ours), indent=2, ensure_ascii=False) + "\n"


def _filled(node: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in node.items() if value}


def _table(name: str, tables: list[str]) -> dict[str, Any]:
    return {"@type": "cr:RecordSet", "@id": name, "name": name, "biotope:tables": tables}


def _record_set(entity: Entity, tables: Tables) -> dict[str, Any]:
    words = {INGESTED_AT: {"description": "When the row was loaded, in UTC."}}
    for field in entity.fields:
        if field.hierarchical:
            words[field.ancestors_column] = {"description": f"The codes in {field.name}, and all their ancestors."}
        words[field.name] = _field(field)
    stored = {column.lower() for columns in tables.values() for column in columns}
    columns = {name: kind for name, kind in entity.columns.items() if not tables or name.lower() in stored}
    described = {
        "description": entity.description,
        "biotope:title": entity.title,
        "biotope:labelSingular": entity.singular,
        "biotope:labelPlural": entity.plural,
        "key": entity.key and {"@id": f"{entity.name}/{entity.key.name}"},
        "field": [_column(entity.name, name, kind) | words[name] for name, kind in columns.items()],
    }
    return _table(entity.name, [*tables]) | _filled(described)


def _column(table: str, name: str, sql_type: str) -> dict[str, Any]:
    return {
        "@type": "cr:Field",
        "@id": f"{table}/{name}",
        "name": name,
        "dataType": _DATA_TYPES[sql_type.removesuffix("[]")],
        **({"isArray": True, "arrayShape": "-1"} if sql_type.endswith("[]") else {}),
        "source": {"fileObject": {"@id": _FILE}, "extract": {"column": name}},
    }


def _field(field: EntityField) -> dict[str, Any]:
    link = field.reference
    return _filled(
        {
            "description": field.description,
            "biotope:title": field.title,
            "biotope:units": field.units,
            "biotope:folder": " > ".join(field.folder),
            "biotope:primaryKey": field.key,
            "biotope:coding": field.coding,
            "biotope:sparseCoding": field.sparse,
            "references": link and {"field": {"@id": f"{link.entity}/{link.field}"}},
            "biotope:relationship": link and ("one_to_one" if link.one_to_one else "many_to_one"),
            "additionalProperty": [
                {"@type": "sc:PropertyValue", "name": name, "sc:value": text} for name, text in field.attributes.items()
            ],
        }
    )
