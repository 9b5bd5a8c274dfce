"""`graph.lbug`: an embedded Cypher database, with one table for each type."""

from __future__ import annotations

import glob
from collections.abc import Callable
from pathlib import Path

import ladybug

from biotope.core.errors import BiotopeError
from biotope.core.limits import free_address_space
from biotope.export.job import ExportJob
from biotope.export.names import names_of, pascal_case
from biotope.graph.tables import ElementType
from biotope.model.schema import EdgeType, NodeType
from biotope.sql.query import select, with_steps
from biotope.sql.quoting import literal, quote, union_all

_TYPES = {"text": "STRING", "integer": "INT64", "float": "DOUBLE", "boolean": "BOOLEAN", "date": "DATE"}
_RESERVED = ["_id", "_label", "_src", "_dst", "_direction", "_length", "_nodes", "_rels", "_place_holder"]
_RESERVED += ["_row_offset", "_src_offset", "_dst_offset"]


def write(job: ExportJob) -> None:
    names = names_of(job.types, pascal_case, job.target)
    engine = job.store.engine
    limits = "SELECT current_setting('threads'), parse_formatted_bytes(current_setting('memory_limit'))"
    threads, memory = engine.row(job.step("limits"), limits)
    sizes = {"buffer_pool_size": memory}
    if free := free_address_space():  # ladybug reserves 8 TB of addresses unless it is given a power of two
        room = 1 << (max(free // 4, 1).bit_length() - 1)
        sizes = {"buffer_pool_size": min(memory, room), "max_db_size": room}
    try:
        with (
            ladybug.Database(job.folder / "graph.lbug", max_num_threads=threads, **sizes) as database,
            ladybug.Connection(database) as connection,
        ):
            loader = _LadybugLoader(job, connection.execute, names)
            for node in job.nodes:
                loader.nodes(node)
            for edge in job.edges:
                loader.edges(edge)
    except RuntimeError as error:
        fix = " Raise --memory-limit, or lower --threads." if "buffer pool" in str(error) else ""
        message = f"ladybug could not load the graph: {error}{fix}"
        raise BiotopeError(message, code="export_failed", target=job.target, cause=str(error)) from error


class _LadybugLoader:
    def __init__(self, job: ExportJob, execute: Callable[[str], object], names: dict[str, str]) -> None:
        self.job, self.execute, self.names = job, execute, names

    def nodes(self, node: NodeType) -> None:
        table = _name(self.names[node.term])
        self.execute(f"CREATE NODE TABLE {table}({', '.join(['id STRING PRIMARY KEY', *self._columns(node, 'id')])})")
        self._copy(node)

    def edges(self, edge: EdgeType) -> None:
        """Create and load an edge table. It lists the pairs of node tables that it joins, and loads pair by pair."""
        job = self.job
        job.warn_of_orphans(edge, "ladybug cannot hold such edges, so they are left out.")
        pairs = self._pairs(edge)
        if not pairs:
            return
        ends = [
            f"FROM {_name(self.names[source.term])} TO {_name(self.names[target.term])}" for source, target in pairs
        ]
        self.execute(f"CREATE REL TABLE {_name(self.names[edge.term])}({', '.join([*ends, *self._columns(edge)])})")
        for source, target in pairs:
            sources, targets = (f"(SELECT id FROM {job.table(node)})" for node in (source, target))
            joins_pair = f"source IN {sources} AND target IN {targets}"
            self._copy(edge, joins_pair, f"(from='{self.names[source.term]}', to='{self.names[target.term]}')")

    def _pairs(self, edge: EdgeType) -> list[tuple[NodeType, NodeType]]:
        """The node types at the ends of an edge type's edges, in the order of the catalog."""
        job, nodes = self.job, self.job.nodes
        if not nodes:
            return []
        labelled = union_all(f"SELECT id, {literal(node.label)} AS label FROM {job.table(node)}" for node in nodes)
        joins = [f"JOIN nodes AS {end}_node ON {end}_node.id = edge.{end}" for end in ("source", "target")]
        query = select(["DISTINCT source_node.label", "target_node.label"], f"{job.table(edge)} AS edge", joins=joins)
        pairs = set(job.store.engine.rows(job.step(f"ends_{edge.label}"), with_steps({"nodes": labelled}, query)))
        return [(source, target) for source in nodes for target in nodes if (source.label, target.label) in pairs]

    def _columns(self, element_type: ElementType, *reserved: str) -> list[str]:
        return [
            f"{_name(name)} {_TYPES[prop.type.scalar]}{'[]' if prop.type.is_list else ''}"
            for name, prop in self.job.properties(element_type, [*reserved, *_RESERVED], "`").items()
        ]

    def _copy(self, element_type: ElementType, where: str = "", options: str = "") -> None:
        """Load a type's rows through a Parquet file, whose columns ladybug binds by position."""
        job, file = self.job, self.job.folder / "rows.parquet"
        columns = [*job.id_columns(element_type), *(quote(prop.column) for prop in element_type.properties)]
        query = select(columns, job.table(element_type), where=where, order_by="_n" if where else "")
        job.copy(file.name, query, "FORMAT parquet")
        self.execute(f"COPY {_name(self.names[element_type.term])} FROM {_path(file)} {options}")
        file.unlink()


def _name(name: str) -> str:
    return f"`{name}`"


def _path(file: Path) -> str:
    """A path as a Cypher string. ladybug reads it as a pattern, and a backslash as an escape."""
    return "'" + glob.escape(file.as_posix()).replace("\\", "\\\\").replace("'", "\\'") + "'"
