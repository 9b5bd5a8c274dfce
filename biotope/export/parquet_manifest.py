"""The Croissant manifest of the Parquet target, with a record set for each file and the datasets that went in."""

from __future__ import annotations

from collections.abc import Mapping

from biotope.croissant.writing import Ids, Json, dataset_node, field_node, write_manifest
from biotope.export.job import ExportJob
from biotope.graph.record import BuildRecord, Input
from biotope.graph.tables import ElementType
from biotope.model.claims import ValueType
from biotope.sources.drift import digest
from biotope.values.shape import Shape

MANIFEST = "croissant.json"


def write_parquet_manifest(job: ExportJob, files: Mapping[str, tuple[ElementType, Mapping[str, ValueType]]]) -> None:
    """`files` has, for each path that was written, its label's type and the types of its columns."""
    catalog, record, ids = job.store.catalog, BuildRecord.read(job.store.folder), Ids()
    dataset = dataset_node(catalog.name or "graph")
    dataset["description"] = catalog.purpose.strip() or "A knowledge graph, with a table for each label."
    if record:
        dataset["prov:wasGeneratedBy"] = {
            "@type": "sc:SoftwareApplication",
            "name": "biotope",
            "softwareVersion": record.biotope,
        }
        dataset["isBasedOn"] = [_source_dataset(each) for each in record.inputs]
    dataset |= {"distribution": [], "recordSet": []}
    for name, (kind, columns) in files.items():
        path, file_id, set_id = job.folder / name, ids.new(name.replace("/", "_")), ids.new(kind.label)
        dataset["distribution"].append(
            {"@type": "cr:FileObject", "@id": file_id, "name": file_id, "contentUrl": name}
            | {
                "encodingFormat": "application/x-parquet",
                "contentSize": str(path.stat().st_size),
                "sha256": digest(path),
            }
        )
        file = {"fileObject": {"@id": file_id}}
        fields = [field_node(ids, set_id, column, _shape(value_type), file) for column, value_type in columns.items()]
        part = name.partition("/")[0]
        key = {"key": {"@id": fields[0]["@id"]}} if part == "nodes" else {}
        dataset["recordSet"].append(
            {
                "@type": "cr:RecordSet",
                "@id": set_id,
                "name": set_id,
                "description": f"The {part} labelled {kind.label}.",
            }
            | {**key, "field": fields}
        )
    write_manifest(job.folder / MANIFEST, dataset)


def _shape(value_type: ValueType) -> Shape:
    scalar = Shape(value_type.scalar)
    return Shape("list", item=scalar) if value_type.is_list else scalar


def _source_dataset(source: Input) -> Json:
    """It is a CreativeWork, since mlcroissant takes any Dataset in the file for the one that it describes."""
    files = [
        {"@type": "sc:MediaObject", "name": file.path, "sha256": file.sha256, "md5": file.md5} for file in source.files
    ]
    stated = {"name": source.name, "version": source.version, "license": source.license, "url": source.url}
    parts = [{key: value for key, value in file.items() if value} for file in files]
    node = {"@type": "sc:CreativeWork", **stated, "citation": source.citation, "hasPart": parts}
    return {key: value for key, value in node.items() if value}
