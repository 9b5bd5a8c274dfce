"""`nodes/<label>.parquet` and `edges/<label>.parquet`, with the properties' own types."""

from __future__ import annotations

from biotope.export.job import Job
from biotope.export.values import selection
from biotope.sql.quoting import quote


def write(job: Job) -> None:
    for folder, kinds in (("nodes", job.nodes), ("edges", job.edges)):
        for kind in kinds:
            identity = job.identity(kind)
            properties = {name: quote(found.column) for name, found in job.properties(kind, identity).items()}
            columns = selection([*zip(identity, identity, strict=True), *properties.items()])
            query = f"SELECT {columns} FROM {job.table(kind)}"
            job.copy(f"{folder}/{kind.label}.parquet", query, "FORMAT parquet, COMPRESSION zstd")
