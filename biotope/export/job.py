"""What a target is given, and the steps that targets share."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from biotope.core.errors import BiotopeError, Finding, Findings, counted
from biotope.core.project import Project
from biotope.export.config import BioCypherConfig
from biotope.graph.store import Store
from biotope.graph.tables import Kind
from biotope.model.schema import EdgeType, NodeType, Property
from biotope.sql.quoting import distinct_names, literal, quote, union_all


@dataclass(frozen=True)
class ExportJob:
    """One target of one build. The target fills `folder`, which moves afterwards, so no file may name it."""

    target: str
    variant: str
    store: Store
    project: Project
    config: BioCypherConfig
    folder: Path
    findings: Findings

    @property
    def nodes(self) -> list[NodeType]:
        """The node types that have nodes."""
        return [node for node in self.store.catalog.nodes if node.count]

    @property
    def edges(self) -> list[EdgeType]:
        """The edge types that have edges."""
        return [edge for edge in self.store.catalog.edges if edge.count]

    @property
    def types(self) -> list[Kind]:
        return [*self.nodes, *self.edges]

    def table(self, element_type: Kind) -> str:
        return self.store.nodes(element_type) if isinstance(element_type, NodeType) else self.store.edges(element_type)

    def id_columns(self, element_type: Kind) -> tuple[str, ...]:
        """The stored columns before the properties."""
        return ("id",) if isinstance(element_type, NodeType) else ("source", "target")

    def step(self, subject: str) -> str:
        return re.sub(r"\W", "_", f"export_{self.target}_{subject}")

    def warn(self, message: str) -> None:
        self.findings.warn(f"{self.target}: {message}")

    def properties(
        self, element_type: Kind, reserved: Iterable[str] = (), unfit: str | None = None
    ) -> dict[str, Property]:
        """A type's properties by their names in the target.

        A name changes, with a warning, if it is `reserved` or holds characters that match the pattern `unfit`.
        """
        wanted = [re.sub(unfit, "_", prop.name) if unfit else prop.name for prop in element_type.properties]
        named = dict(zip(distinct_names(wanted, reserved), element_type.properties, strict=True))
        for name, prop in named.items():
            if name != prop.name:
                self.warn(
                    f"the property {prop.name!r} of {element_type.label} is written as {name!r}: its name is taken or unfit."
                )
        return named

    def warn_where(self, element_type: Kind, conditions: Mapping[str, str]) -> None:
        """Warn of each message whose condition holds for some of a type's rows, with their count and an example."""
        for message in self._where(element_type, conditions):
            self.warn(message)

    def refuse_where(self, element_type: Kind, conditions: Mapping[str, str]) -> None:
        if messages := self._where(element_type, conditions):
            raise BiotopeError(Finding(f"{self.target}: {message}") for message in messages)

    def _where(self, element_type: Kind, conditions: Mapping[str, str]) -> list[str]:
        if not conditions:
            return []
        noun, example = ("node", "id") if isinstance(element_type, NodeType) else ("edge", "source || ' -> ' || target")
        sums = ", ".join(f"count_if({test}), min({example}) FILTER ({test})" for test in conditions.values())
        row = self.store.engine.row(
            self.step(f"check_{element_type.label}"), f"SELECT {sums} FROM {self.table(element_type)}"
        )
        return [
            f"in {counted(count, noun)} of {element_type.label}, such as {first!r:.100}, {message}"
            for message, count, first in zip(conditions, row[::2], row[1::2], strict=True)
            if count
        ]

    def all_ids(self) -> str:
        """A query for the ids of all nodes, and of the missing ends of the orphans that are kept."""
        ids = [f"SELECT id FROM {self.table(node)}" for node in self.nodes]
        return union_all([*ids, self.missing_ends()])

    def missing_ends(self) -> str:
        """A query for each `id` that an edge names and no node has."""
        kept = [edge for edge in self.edges if edge.orphans and self.store.catalog.orphans == "keep"]
        ends = [f"SELECT unnest([source, target]) AS id FROM {self.table(edge)}" for edge in kept]
        nodes = "".join(f" EXCEPT SELECT id FROM {self.table(node)}" for node in self.nodes)
        return f"(SELECT DISTINCT id FROM ({union_all(ends)}){nodes})" if ends else "(SELECT '' AS id WHERE FALSE)"

    def warn_of_dangling(self, edge: EdgeType, consequence: str) -> None:
        if edge.orphans and self.store.catalog.orphans == "keep":
            missing = self.missing_ends()
            message = f"an end is no node. {consequence} Build with `--orphans stub` to load them."
            self.warn_where(edge, {message: f"source IN {missing} OR target IN {missing}"})

    def copy(self, file: str, query: str, options: str) -> None:
        self.store.engine.copy(self.step(file), query, self.folder / file, options)

    def lines(self, file: str, queries: Iterable[str], head: str = "", tail: str = "") -> None:
        """Write the one text column of each query's rows as lines, between `head` and `tail`."""
        query = union_all([*queries, *([f"SELECT {literal(tail)}"] if tail else [])]) or "SELECT '' WHERE FALSE"
        # The head is the column's name: as one more part of the union, it would leave the work to one thread.
        options = f"FORMAT csv, HEADER {literal(bool(head))}, QUOTE '', ESCAPE ''"
        self.copy(file, f"SELECT * FROM ({query}) AS t({quote(head or 'line')})", options)

    def write(self, file: str, text: str) -> None:
        (self.folder / file).write_bytes(text.encode())
