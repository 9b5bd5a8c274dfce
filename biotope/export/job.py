"""What a target is given, and the steps that targets share."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from biotope.core.errors import BiotopeError, Finding, Findings, Place, counted
from biotope.core.project import Project
from biotope.engine.checks import Check, run_checks
from biotope.export.config import BioCypherConfig
from biotope.export.kept_files import KeptFiles
from biotope.export.limitations import Limitation
from biotope.graph.classes import elements, id_columns
from biotope.graph.store import Store, parts_of
from biotope.graph.tables import ElementType
from biotope.model.catalog import table_of
from biotope.model.schema import EdgeType, NodeType, Property
from biotope.sql.query import no_rows, select, subquery
from biotope.sql.quoting import distinct_names, literal, quote, union_all
from biotope.sql.relation import Relation


@dataclass(frozen=True)
class ExportJob:
    """The writing of one target. The target fills `folder`, which moves afterwards, so no file may name its path."""

    target: str  # as the user typed it, such as `kgx:jsonl`
    variant: str  # what follows the colon, or ""
    store: Store
    project: Project
    config: BioCypherConfig
    folder: Path
    findings: Findings
    kept: KeptFiles = field(default_factory=KeptFiles)

    @property
    def nodes(self) -> list[NodeType]:
        """The node types that have nodes."""
        return [node for node in self.store.catalog.nodes if node.count]

    @property
    def edges(self) -> list[EdgeType]:
        """The edge types that have edges."""
        return [edge for edge in self.store.catalog.edges if edge.count]

    @property
    def types(self) -> list[ElementType]:
        """The node types, then the edge types."""
        return [*self.nodes, *self.edges]

    @cached_property
    def has_aliases(self) -> bool:
        """Whether any node has given up an id in a merge."""
        return bool(self.store.engine.rows(self.step("any_alias"), f"SELECT 1 FROM {self.store.aliases()} LIMIT 1"))

    def table(self, element_type: ElementType) -> Relation:
        """A type's nodes or edges: its `id_columns`, a column for each property, and `_n`, which gives their order."""
        return elements(self.store, element_type)

    def id_columns(self, element_type: ElementType) -> tuple[str, ...]:
        """The columns that hold ids: a node's own, or an edge's ends."""
        return id_columns(element_type)

    def step(self, subject: str) -> str:
        """A name for one of this target's SQL steps."""
        return re.sub(r"\W", "_", f"export_{self.target}_{subject}")

    def warn(self, message: str, *, code: str, **facts: Any) -> None:
        """Add a warning that names this target."""
        self.findings.warn(f"{self.target}: {message}", code=code, **{"target": self.target, **facts})

    def properties(
        self, element_type: ElementType, reserved: Iterable[str] = (), forbidden: str | None = None
    ) -> dict[str, Property]:
        """A type's properties by their names in the target.

        A name changes, with a warning, if it is `reserved` or holds characters that match the pattern `forbidden`.
        """
        label, properties = element_type.label, element_type.properties
        wanted = [re.sub(forbidden, "_", prop.name) if forbidden else prop.name for prop in properties]
        named = dict(zip(distinct_names(wanted, reserved), properties, strict=True))
        for name, prop in named.items():
            if name != prop.name:
                message = f"the property {prop.name!r} of {label} is written as {name!r}: its name is taken or unfit."
                self.warn(message, code="property_renamed", label=label, property=prop.name, written_as=name)
        return named

    def check(self, element_type: ElementType, limitations: Iterable[Limitation]) -> None:
        """Report each limitation that some of a type's rows meet, with a count and an example. Errors are raised."""
        label, by_message = element_type.label, {each.message: each for each in limitations}
        noun, example = ("node", "id") if isinstance(element_type, NodeType) else ("edge", "source || ' -> ' || target")
        checks = [Check(message, each.condition) for message, each in by_message.items()]
        table, findings = self.table(element_type), Findings()
        for failed in run_checks(self.store.engine, self.step(f"check_{label}"), table, checks, key=[example]):
            limitation, (first,) = by_message[failed.name], failed.examples[0].key
            message = (
                f"{self.target}: in {counted(failed.count, noun)} of {label}, such as {first!r:.100}, {failed.name}"
            )
            facts = {"target": self.target, "label": label, "count": failed.count, "example": first, **limitation.facts}
            findings.extend([Finding(message, Place(), limitation.severity, limitation.code, facts)])
        if findings.errors:
            raise BiotopeError(findings.errors)
        self.findings.extend(findings)

    def all_ids(self) -> str:
        """A query for the ids of all nodes, and of the missing ends of the orphans that are kept."""
        ids = [f"SELECT id FROM {self.table(node)}" for node in self.nodes]
        return union_all([*ids, self.missing_ends()])

    def missing_ends(self) -> str:
        """A query, in brackets, for each `id` that an edge names and no node has."""
        kept = [edge for edge in self.edges if edge.orphans and self.store.catalog.orphans == "keep"]
        if not kept:
            return f"({no_rows(id='VARCHAR')})"
        ends = union_all(f"SELECT unnest([source, target]) AS id FROM {self.table(edge)}" for edge in kept)
        nodes = "".join(f"\nEXCEPT SELECT id FROM {self.table(node)}" for node in self.nodes)
        return f"(SELECT DISTINCT id FROM {subquery(ends)}{nodes})"

    def warn_of_orphans(self, edge: EdgeType, consequence: str) -> None:
        """Warn of the orphans that `--orphans keep` wrote, for a target that cannot hold them."""
        if edge.orphans and self.store.catalog.orphans == "keep":
            missing = self.missing_ends()
            message = f"an end is no node. {consequence} Build with `--orphans stub` to load them."
            is_orphan = f"source IN {missing} OR target IN {missing}"
            self.check(edge, [Limitation(message, is_orphan, code="orphans_not_exported")])

    def unless_kept(self, file: str, element_type: ElementType, recipe: object, write: Callable[[], None]) -> None:
        """Call `write`, unless the last build has the file. It may depend only on one type's table and on `recipe`."""
        table = table_of("nodes" if isinstance(element_type, NodeType) else "edges", element_type.label)
        self.kept.keep_or_write(self.folder / file, parts_of(self.store.folder / table), (self.target, recipe), write)

    def copy(self, file: str, query: str, options: str) -> None:
        """Write a query's rows with DuckDB's COPY. `options` are such as `FORMAT csv, HEADER true`."""
        self.store.engine.copy(self.step(file), query, self.folder / file, options)

    def lines(self, file: str, queries: Sequence[str], head: str = "", tail: str = "") -> None:
        """Write the one text column of each query's rows as lines, between `head` and `tail`."""
        parts = [*queries, f"SELECT {literal(tail)}"] if tail else queries
        lines = union_all(subquery(part) if len(parts) > 1 else part for part in parts) or no_rows(line="VARCHAR")
        # The head is the column's name: as one more part of the union, it would leave the work to one thread.
        query = select(["*"], f"{subquery(lines)} AS lines({quote(head or 'line')})")
        self.copy(file, query, f"FORMAT csv, HEADER {literal(bool(head))}, QUOTE '', ESCAPE ''")

    def write(self, file: str, text: str) -> None:
        """Write a small file, such as a script."""
        (self.folder / file).write_bytes(text.encode())
