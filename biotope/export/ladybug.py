"""`graph.lbug`: an embedded Cypher database, with one table for each type."""

from __future__ import annotations

import glob
from collections.abc import Callable
from pathlib import Path

import ladybug

from biotope.core.errors import BiotopeError
from biotope.export.job import ExportJob
from biotope.export.names import names_of, pascal_case
from biotope.export.values import selection
from biotope.graph.tables import Kind
from biotope.model.schema import EdgeType, NodeType
from biotope.sql.quoting import quote, union_all

_TYPES = {"text": "STRING", "integer": "INT64", "float": "DOUBLE", "boolean": "BOOLEAN", "date": "DATE"}
_RESERVED = ["_id", "_label", "_src", "_dst", "_direction", "_length", "_nodes", "_rels", "_place_holder"]
_RESERVED += ["_row_offset", "_src_offset", "_dst_offset"]


def write(job: ExportJob) -> None:
    names = names_of(job.types, pascal_case, job.target)
    engine = job.store.engine
    limits = "SELECT current_setting('threads'), parse_formatted_bytes(current_setting('memory_limit'))"
    threads, memory = engine.row(job.step("limits"), limits)
    try:
        with (
            ladybug.Database(job.folder / "graph.lbug", max_num_threads=threads, buffer_pool_size=memory) as database,
            ladybug.Connection(database) as connection,
        ):
            loader = _LadybugLoader(job, connection.execute, names)
            for node in job.nodes:
                loader.nodes(node)
            for edge in job.edges:
                loader.edges(edge)
    except RuntimeError as error:
        fix = " Raise --memory-limit, or lower --threads." if "buffer pool" in str(error) else ""
        raise BiotopeError(f"ladybug could not load the graph: {error}{fix}") from error


class _LadybugLoader:
    def __init__(self, job: ExportJob, execute: Callable[[str], object], names: dict[str, str]) -> None:
        self.job, self.execute, self.names = job, execute, names

    def nodes(self, node: NodeType) -> None:
        table = _name(self.names[node.term])
        self.execute(f"CREATE NODE TABLE {table}({', '.join(['id STRING PRIMARY KEY', *self._columns(node, 'id')])})")
        self._copy(node, f"FROM {self.job.table(node)}")

    def edges(self, edge: EdgeType) -> None:
        """A table lists the pairs of node tables that it joins, and is loaded pair by pair."""
        job = self.job
        job.warn_of_dangling(edge, "ladybug cannot hold such edges, so they are left out.")
        pairs = self._pairs(edge)
        if not pairs:
            return
        ends = [
            f"FROM {_name(self.names[source.term])} TO {_name(self.names[target.term])}" for source, target in pairs
        ]
        self.execute(f"CREATE REL TABLE {_name(self.names[edge.term])}({', '.join([*ends, *self._columns(edge)])})")
        for source, target in pairs:
            rows = f"""FROM {job.table(edge)} WHERE source IN (SELECT id FROM {job.table(source)})
                AND target IN (SELECT id FROM {job.table(target)}) ORDER BY _n"""
            self._copy(edge, rows, f"(from='{self.names[source.term]}', to='{self.names[target.term]}')")

    def _pairs(self, edge: EdgeType) -> list[tuple[NodeType, NodeType]]:
        job, nodes = self.job, self.job.nodes
        if not nodes:
            return []
        types = union_all(f"SELECT id, {number} AS type FROM {job.table(node)}" for number, node in enumerate(nodes))
        query = f"""SELECT DISTINCT a.type, b.type FROM {job.table(edge)} AS edge
            JOIN ({types}) AS a ON a.id = edge.source JOIN ({types}) AS b ON b.id = edge.target ORDER BY ALL"""
        return [(nodes[a], nodes[b]) for a, b in job.store.engine.rows(job.step(f"ends_{edge.label}"), query)]

    def _columns(self, element_type: Kind, *reserved: str) -> list[str]:
        return [
            f"{_name(name)} {_TYPES[prop.type.scalar]}{'[]' if prop.type.is_list else ''}"
            for name, prop in self.job.properties(element_type, [*reserved, *_RESERVED], "`").items()
        ]

    def _copy(self, element_type: Kind, rows: str, options: str = "") -> None:
        """ladybug binds a file's columns by position."""
        job, file = self.job, self.job.folder / "rows.parquet"
        columns = [*job.id_columns(element_type), *(quote(prop.column) for prop in element_type.properties)]
        numbered = selection((f"c{number}", column) for number, column in enumerate(columns))
        job.copy(file.name, f"SELECT {numbered} {rows}", "FORMAT parquet")
        self.execute(f"COPY {_name(self.names[element_type.term])} FROM {_path(file)} {options}")
        file.unlink()


def _name(name: str) -> str:
    return f"`{name}`"


def _path(file: Path) -> str:
    """ladybug reads a path as a pattern, and a backslash in a string as an escape."""
    return "'" + glob.escape(file.as_posix()).replace("\\", "\\\\").replace("'", "\\'") + "'"
