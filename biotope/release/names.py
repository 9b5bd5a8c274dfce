"""Check the labels, sources and properties that expectations name, before any row is read."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from biotope.core.errors import BiotopeError, Findings, nearest
from biotope.engine.duckdb import DuckDB
from biotope.graph.confinement import check_statement
from biotope.graph.derive import SOURCE as DERIVED
from biotope.mapping.bind import Mappings
from biotope.model.schema import SAME_AS, WILDCARD
from biotope.release.expect_file import Entry, Expectation
from biotope.rules.classes import Model
from biotope.rules.labels import Labels
from biotope.sql.quoting import distinct_names


@dataclass(frozen=True)
class Names:
    """The names that a project's graph can have."""

    mappings: Mappings
    model: Model
    labels: Labels
    derived: Sequence[str]

    def check(self, expectations: Sequence[Expectation], checker: DuckDB, findings: Findings) -> None:
        for expectation in expectations if self.mappings.complete else ():
            entry = expectation.entry
            with findings.catching(expectation.place):
                if entry.sql is not None:
                    self._check_views(check_statement(checker, entry.sql))
                elif entry.measure:
                    self._check_subject(entry)
            if entry.source not in (None, WILDCARD, *self._sources):
                message = f"no source '{entry.source}'. {nearest(str(entry.source), self._sources)}"
                findings.error(
                    message, expectation.place, code="unknown_source", source=entry.source, known=self._sources
                )

    @property
    def _sources(self) -> list[str]:
        return list(
            dict.fromkeys([*(mapping.source for mapping in self.mappings.files), *[DERIVED] * bool(self.derived)])
        )

    def _known(self, *, nodes: bool, edges: bool) -> list[str]:
        labels = self.labels
        classes = [each.label for entity in labels.entities for each in self.model.lineage(entity)]
        relations = [*labels.relations, *labels.references, *self.derived]
        return list(dict.fromkeys([*labels.entities, *classes] * nodes + relations * edges))

    def _has_labels_from_rows(self, *, nodes: bool, edges: bool) -> bool:
        return any(slot.label_from_column and (edges if slot.ends else nodes) for slot in self.mappings.slots)

    def _check_views(self, named: Collection[str]) -> None:
        views = distinct_names([*self._known(nodes=True, edges=True), "nodes", "edges"])
        unknown = sorted(set(named) - {view.lower() for view in views})
        if unknown and not self._has_labels_from_rows(nodes=True, edges=True):
            raise BiotopeError(
                f"no view '{unknown[0]}'. {nearest(unknown[0], views)}", code="unknown_view", known=views
            )

    def _check_subject(self, entry: Entry) -> None:
        label, name = entry.subject
        parts = {
            "nodes": entry.measure not in ("edges", "orphans"),
            "edges": entry.measure in ("edges", "orphans", "filled"),
        }
        known = self._known(**parts)
        if label not in (WILDCARD, *known) and not self._has_labels_from_rows(**parts):
            noun = " or ".join(part[:-1] for part, is_meant in parts.items() if is_meant)
            message = f"no {noun} label '{label}'. {nearest(label, known)}"
            raise BiotopeError(message, code="unknown_label", label=label, known=known)
        if name in ("", WILDCARD) or label in self.derived or (label == WILDCARD and self.derived):
            return  # the properties of a derived relation are known only once its query has run
        if name not in (properties := self._properties(label if label in known else None)):
            message = f"{label} has no property '{name}'. {nearest(name, properties)}"
            raise BiotopeError(message, code="unknown_property", label=label, property=name, known=properties)

    def _properties(self, label: str | None) -> list[str]:
        """Those that a label's elements can have or, without a label, those of all. A reference is an edge instead."""
        own = self.model.get(label) if label else None
        related = (
            {part.label for each in (own, *self.model.below(own)) for part in self.model.united(each)}
            if own
            else {label}
        )
        slots = [slot for slot in self.mappings.slots if not label or slot.label in related]
        mapped = [name for slot in slots for name, wanted in slot.content.properties.items() if not wanted.entity]
        bound = (each for each in self.mappings.bound if each.slot in slots)
        found = [claimed.name for each in bound for claimed in each.properties if not claimed.entity]
        return list(dict.fromkeys([*mapped, *found, *[SAME_AS] * (not label or label in self.labels.keyed)]))
