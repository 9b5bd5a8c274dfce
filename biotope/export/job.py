"""What a target is given, and the steps that targets share."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from biotope.errors import Findings, counted
from biotope.export.config import Config
from biotope.merge.schema import EdgeType, NodeType, Property
from biotope.project import Project
from biotope.sql import distinct_names, literal, union_all

if TYPE_CHECKING:
    from biotope.graph.store import Store

Kind = NodeType | EdgeType


@dataclass(frozen=True)
class Job:
    """One target of one build. The target fills `folder`, which moves afterwards, so no file may name it."""

    target: str
    variant: str
    store: Store
    project: Project
    config: Config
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
    def kinds(self) -> list[Kind]:
        return [*self.nodes, *self.edges]

    def table(self, kind: Kind) -> str:
        return self.store.nodes(kind) if isinstance(kind, NodeType) else self.store.edges(kind)

    def step(self, subject: str) -> str:
        return re.sub(r"\W", "_", f"export_{self.target}_{subject}")

    def warn(self, message: str) -> None:
        self.findings.warn(f"{self.target}: {message}")

    def properties(self, kind: Kind, reserved: Iterable[str] = (), unfit: str | None = None) -> dict[str, Property]:
        """A type's properties by their names in the target.

        A name changes, with a warning, if it is `reserved` or holds characters that match the pattern `unfit`.
        """
        wanted = [re.sub(unfit, "_", found.name) if unfit else found.name for found in kind.properties]
        named = dict(zip(distinct_names(wanted, reserved), kind.properties, strict=True))
        for name, found in named.items():
            if name != found.name:
                self.warn(
                    f"the property {found.name!r} of {kind.label} is written as {name!r}; its own name cannot be."
                )
        return named

    def warn_where(self, kind: Kind, conditions: Mapping[str, str]) -> None:
        """Warn of each message whose condition holds for some of a type's rows, with their count and an example."""
        if not conditions:
            return
        noun, example = ("node", "id") if isinstance(kind, NodeType) else ("edge", "source || ' -> ' || target")
        sums = [f"count_if({test}), min({example}) FILTER ({test})" for test in conditions.values()]
        row = self.store.engine.row(
            self.step(f"check_{kind.label}"), f"SELECT {', '.join(sums)} FROM {self.table(kind)}"
        )
        for message, count, first in zip(conditions, row[::2], row[1::2], strict=True):
            if count:
                self.warn(f"in {counted(count, noun)} of {kind.label}, such as {first!r:.100}, {message}")

    def copy(self, file: str, query: str, options: str) -> None:
        self.store.engine.copy(self.step(file), query, self.folder / file, options)

    def lines(self, file: str, queries: Iterable[str], head: str = "", tail: str = "") -> None:
        """Write the one text column of each query's rows as lines, between `head` and `tail`."""
        first, last = ([f"SELECT {literal(text)}"] if text else [] for text in (head, tail))
        query = union_all([*first, *queries, *last]) or "SELECT '' WHERE FALSE"
        self.copy(file, query, "FORMAT csv, HEADER false, QUOTE '', ESCAPE ''")

    def write(self, file: str, text: str) -> None:
        (self.folder / file).write_bytes(text.encode())
