"""Choose the entity of each column of ids, and whether its values need a prefix to be ids of the whole graph."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence

from biotope.authoring.infer.ids import IdScheme
from biotope.authoring.infer.labels import Labels, label_of
from biotope.sources.structure import names
from biotope.sources.structure.keys import Structure
from biotope.sources.structure.overlaps import AS_WRITTEN, Overlap
from biotope.sources.structure.references import Reference, Support
from biotope.sources.structure.tables import TableColumn


class Entities:
    """The scheme of each column whose values are ids of nodes.

    Only CURIEs, URLs and UUIDs that nothing else has stay as they are. The row 1 of two tables is two things.
    """

    def __init__(
        self, structure: Structure, labels: Labels, declared: Collection[str], more: Sequence[Overlap]
    ) -> None:
        self._structure, self._labels, self._declared = structure, labels, declared
        outside = (table for table in structure.measured.tables if table.is_outside)
        self.schemes = {table.columns[0]: IdScheme(table.name) for table in outside}
        self.joined: dict[TableColumn, Reference] = {}  # the columns that add to the nodes of another
        self._touching = defaultdict[TableColumn, set[TableColumn]](set)
        for overlap in (*more, *(each for overlaps in structure.overlaps.values() for each in overlaps)):
            if not overlap.prefix:
                self._touching[overlap.column].add(overlap.target)
                self._touching[overlap.target].add(overlap.column)

    def new_label(self, name: str) -> str:
        """The label for the rows of a table. The project may have declared it in the plural."""
        plural = label_of(name, "table")
        return self._labels.new_label(plural if plural in self._declared else label_of(names.noun(name), "table"))

    def prefixed(self, label: str) -> IdScheme:
        return IdScheme(label, [self._labels.new_prefix(label)])

    def add(self, name: str, group: Sequence[TableColumn], all_ids: Collection[TableColumn]) -> None:
        """Give one scheme to a table's key, or to columns that name one kind of thing."""
        if reference := self._same_nodes(name, group):
            scheme = self.schemes[reference.target].after(reference.overlap.spelling)
            self.joined[group[0]] = reference
        else:
            label = self.new_label(name)
            touching = {other for column in group for other in self._touching[column]} - set(group)
            rivals = [other for other in touching if other in self.schemes or other in all_ids]
            is_global = all(column.spread.global_ids == column.distinct for column in group)
            is_alone = all((sure := self._structure.sure(other)) and sure.target in group for other in rivals)
            scheme = IdScheme(label) if is_global and is_alone else self.prefixed(label)
        self.schemes |= dict.fromkeys(group, scheme)

    def _same_nodes(self, name: str, group: Sequence[TableColumn]) -> Reference | None:
        """The reference by which a group's ids are more ids of an entity that exists.

        A table's key joins only the nodes of another mapping, and only if more than small numbers agree.
        """
        column = group[0]
        for reference in self._structure.references.get(column, ()):
            overlap, target = reference.overlap, reference.target
            if column is column.table.key:
                is_namesake = names.noun(name) == target.table.name and not column.is_digits
                is_same = target.table.is_outside and (overlap.is_beyond_chance or is_namesake)
            else:
                is_same = overlap.is_beyond_chance or reference.support >= Support.NAME
            others = (each for member in group for each in self._structure.overlaps.get(member, ()))
            has_rival = any(
                each.target.table.is_outside and each.target is not target and each.spelling == overlap.spelling
                for each in others
            )
            is_bare_word = overlap.spelling == AS_WRITTEN and column.spread.global_ids < column.distinct
            is_safe = not has_rival and not (is_bare_word and overlap.share < 1 and column.is_digits)
            if is_same and is_safe and overlap.share >= 0.5 and target in self.schemes:
                return reference
        return None
