"""`nodes/<label>.parquet` and `edges/<label>.parquet`, with the properties' own types, and their manifest."""

from __future__ import annotations

from biotope.export.job import ExportJob
from biotope.export.parquet_manifest import write_parquet_manifest
from biotope.export.values import aliased
from biotope.model.claims import ValueType
from biotope.sql.query import select
from biotope.sql.quoting import quote


def write(job: ExportJob) -> None:
    files = {}
    for folder, types in (("nodes", job.nodes), ("edges", job.edges)):
        for element_type in types:
            ids, file = job.id_columns(element_type), f"{folder}/{element_type.label}.parquet"
            properties = job.properties(element_type, ids)
            columns = [*zip(ids, ids, strict=True), *((name, quote(prop.column)) for name, prop in properties.items())]
            job.copy(file, select(aliased(columns), job.table(element_type)), "FORMAT parquet, COMPRESSION zstd")
            column_types = dict.fromkeys(ids, ValueType("text")) | {
                name: prop.type for name, prop in properties.items()
            }
            files[file] = element_type, column_types
    write_parquet_manifest(job, files)
