"""Stored graphs made from plain Python values, so that a target can be tested with any content."""

import datetime
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.parquet as pq

from biotope.core.project import Project
from biotope.engine.duckdb import DuckDB
from biotope.export.targets import export
from biotope.graph.store import Store
from biotope.model.catalog import Catalog, table_of
from biotope.model.claims import ValueType
from biotope.model.schema import EdgeType, NodeType, Property
from biotope.sql.quoting import distinct_names

SCALARS = {
    str: ("text", pa.string()),
    int: ("integer", pa.int64()),
    float: ("float", pa.float64()),
    bool: ("boolean", pa.bool_()),
    datetime.date: ("date", pa.date32()),
}


@dataclass
class Sample:
    """`nodes` is {id: (label, properties)} and `edges` is [(source, label, target, properties)], without nulls."""

    nodes: dict
    edges: list = field(default_factory=list)
    terms: dict = field(default_factory=dict)
    ancestors: dict = field(default_factory=dict)
    parts: int = 1

    def store(self, root, settings=None):
        """Write the graph under `root`, and open it."""
        folder = root / "build" / "graph"
        folder.mkdir(parents=True, exist_ok=True)
        nodes = [self._node_type(folder, label) for label in dict.fromkeys(node[0] for node in self.nodes.values())]
        edges = [self._edge_type(folder, label) for label in dict.fromkeys(edge[1] for edge in self.edges)]
        nodes.append(NodeType("unused", "unused", "id", (), ()))
        catalog = Catalog("test", "", (), (), tuple(nodes), tuple(edges), (), (), (), "keep", 0)
        return Store(DuckDB(root / "scratch", settings), folder, catalog)

    def export(self, root, *targets, settings=None):
        """The output folder, and the warnings as one text."""
        store = self.store(root, settings)
        with store.engine:
            warnings = export(store, Project(root), targets, root / "build")
        return root / "build" / "biocypher-out", "\n".join(map(str, warnings))

    def term(self, label):
        return self.terms.get(label, label.replace("_", " "))

    def lists(self):
        """For each label, whether each of its properties is a list."""
        found = {}
        for label, row in [*self.nodes.values(), *((edge[1], edge[3]) for edge in self.edges)]:
            names = found.setdefault(label, {})
            names.update((name, isinstance(value, list)) for name, value in row.items() if not names.get(name))
        return {label: list(names.values()) for label, names in found.items()}

    def _node_type(self, folder, label):
        rows = {id_: properties for id_, (own, properties) in self.nodes.items() if own == label}
        properties = self._write(folder / table_of("nodes", label), {"id": list(rows)}, list(rows.values()))
        return NodeType(label, self.term(label), "ns", self.ancestors.get(label, ()), properties, count=len(rows))

    def _edge_type(self, folder, label):
        sources, _, targets, rows = zip(*(edge for edge in self.edges if edge[1] == label), strict=True)
        properties = self._write(folder / table_of("edges", label), {"source": sources, "target": targets}, rows)
        pairs = list(zip(sources, targets, strict=True))
        whole = [(self.nodes[a][0], self.nodes[b][0]) for a, b in pairs if a in self.nodes and b in self.nodes]
        ends = tuple(dict.fromkeys(whole)) or (("unused", "unused"),)
        key = tuple(prop.name for prop in properties)
        return EdgeType(label, self.term(label), ends, properties, key, count=len(rows), orphans=len(rows) - len(whole))

    def _write(self, path, columns, rows):
        names = list(dict.fromkeys(name for row in rows for name in row))
        properties = []
        for name, column in zip(names, distinct_names(names, [*columns, "_n"]), strict=True):
            values = [row.get(name) for row in rows]
            is_list = any(isinstance(value, list) for value in values)
            items = [item for value in values for item in value or []] if is_list else values
            scalar, arrow = SCALARS[next((type(item) for item in items if item is not None), str)]
            columns[column] = pa.array(values, pa.list_(arrow) if is_list else arrow)
            properties.append(Property(name, column, ValueType(scalar, is_list)))
        table = pa.table(columns)
        size = -(-len(table) // self.parts)
        for part in range(self.parts):
            file = path / f"part-{part}.parquet" if self.parts > 1 else path
            file.parent.mkdir(parents=True, exist_ok=True)
            pq.write_table(table.slice(part * size, size), file)
        return tuple(properties)
