"""The ids of the nodes that a draft may refer to or add to: those of other mappings, and of its own usual formats."""

from __future__ import annotations

from collections.abc import Sequence

from biotope.authoring.infer.ids import IdScheme
from biotope.authoring.infer.labels import Labels
from biotope.core.errors import Findings, counted
from biotope.engine.base import Engine
from biotope.mapping.bind import BoundSlot, by_record_set
from biotope.pipeline.dry_run import DryRun
from biotope.sources.structure.tables import Table
from biotope.sql.query import no_rows, select, subquery
from biotope.sql.quoting import literal, union_all

_MOST_PREFIXES = 10_000


class KnownNodes:
    def __init__(self, engine: Engine, labels: Labels) -> None:
        self._engine, self._labels = engine, labels
        self._queries: dict[str, list[str]] = {}  # for the column `id`, by entity

    def read(self, dry_run: DryRun, slots: Sequence[BoundSlot], findings: Findings) -> None:
        """Add the nodes of these slots, from all their rows."""
        entities = {bound.number: bound for bound in slots if not bound.slot.ends}
        claims = [each for group in by_record_set(entities.values()) for each in dry_run.read(group, findings)]
        tables = dry_run.tables(claims)
        for each in claims:
            self.add(entities[each.slot].slot.label, select(["id"], tables.view(each)))

    def add(self, entity: str, ids: str) -> None:
        self._queries.setdefault(entity, []).append(ids)
        note_prefixes(self._engine, self._labels, select(["id AS value"], subquery(ids)))

    def scheme_for(self, wanted: str, ids: str, *, are_global: bool = True) -> tuple[IdScheme, str]:
        """The entity for some new ids, and the evidence. Ids that one entity holds already join it.

        An id never names nodes of two entities, so those that would clash get a prefix.
        """
        count, shared = self.shared(ids)
        if are_global and len(shared) == 1:
            ((entity, common),) = shared.items()
            if entity == wanted or common >= min(count, self._count(entity)) / 2:
                self.add(entity, ids)
                return IdScheme(entity), f"{common:,} of {counted(count, 'id')} are nodes of {entity} already"
        entity = wanted if are_global and not shared and wanted in self._queries else self._labels.new_label(wanted)
        prefix = self._labels.new_prefix(self._labels.dataset) if shared else ""
        self.add(entity, select([f"{literal(prefix)} || id AS id"], subquery(ids)))
        clashes = "".join(f"; prefixed, since {common:,} are nodes of {other}" for other, common in shared.items())
        return IdScheme(entity, [prefix]), f"{counted(count, 'id')}{clashes}"

    def shared(self, ids: str) -> tuple[int, dict[str, int]]:
        """How many different ids a query gives, and how many of them each entity has."""
        known = [no_rows(entity="VARCHAR", id="VARCHAR")]
        known += [select([literal(entity), "id"], self._ids(entity)) for entity in self._queries]
        hits = select(["entity", "count(*)"], subquery(union_all(known)), where=f"id IN ({ids})", group_by="1")
        count = self._engine.row("count_ids", select(["count(DISTINCT id)"], subquery(ids)))[0]
        return count, dict(sorted(self._engine.rows("known_ids", hits)))

    def tables(self) -> list[Table]:
        """Each entity's ids, to be measured like a table's key."""
        tables = []
        for number, entity in enumerate(self._queries):
            table = Table(entity, self._engine.table(f"nodes_{number}", f"FROM {self._ids(entity)}"), is_outside=True)
            table.declared_key = (table.add("id", "id"),)
            tables.append(table)
        return tables

    def _ids(self, entity: str) -> str:
        return subquery(select(["DISTINCT id"], subquery(union_all(self._queries[entity])), where="id IS NOT NULL"))

    def _count(self, entity: str) -> int:
        return int(self._engine.row("count_ids", select(["count(*)"], self._ids(entity)))[0])


def note_prefixes(engine: Engine, labels: Labels, values: str) -> None:
    """Mark as taken the prefixes in the column `value` of a query."""
    query = select(["DISTINCT lower(split_part(value, ':', 1))"], subquery(values), where="contains(value, ':')")
    labels.prefixes.update(prefix for (prefix,) in engine.rows("prefixes", f"{query}\nLIMIT {_MOST_PREFIXES}"))
