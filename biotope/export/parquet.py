"""`nodes/<label>.parquet` and `edges/<label>.parquet`, with the properties' own types."""

from __future__ import annotations

from biotope.export.job import ExportJob
from biotope.export.values import aliased
from biotope.sql.query import select
from biotope.sql.quoting import quote


def write(job: ExportJob) -> None:
    for folder, types in (("nodes", job.nodes), ("edges", job.edges)):
        for element_type in types:
            ids = job.id_columns(element_type)
            properties = {name: quote(prop.column) for name, prop in job.properties(element_type, ids).items()}
            columns = aliased([*zip(ids, ids, strict=True), *properties.items()])
            query = select(columns, job.table(element_type))
            job.copy(f"{folder}/{element_type.label}.parquet", query, "FORMAT parquet, COMPRESSION zstd")
