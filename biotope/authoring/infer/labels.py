"""Give a draft's slots, prefixes and properties names that clash with none of the project's."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import count

from biotope.authoring.infer.draft import Property, SlotDraft
from biotope.mapping.bind import Mappings
from biotope.rules.classes import fold
from biotope.rules.labels import reference_label
from biotope.sources.structure.names import snake_case

Kind = tuple[bool, str | None, str | None]  # whether a property is a list, how it merges, and what it refers to


def label_of(name: str, fallback: str) -> str:
    """Any text as the name of a slot."""
    label = snake_case(name)[:45].strip("_")
    return label if label[:1].isalpha() else f"{fallback}_{label}".strip("_")


class Labels:
    """The names that are taken. A name that clashes gets the dataset's before it.

    With `has_priorities`, a value that two sources give must be ranked, so no property is shared with another mapping.
    """

    def __init__(self, dataset: str, mappings: Mappings, *, has_priorities: bool) -> None:
        self.dataset = label_of(dataset, "data")
        self.prefixes: set[str] = set()  # of ids, in lower case
        self._labels = {fold(slot.label) for slot in mappings.slots if not slot.content.is_stub}
        self._kinds: dict[tuple[str, str], Kind | None] = {}
        for bound in mappings.bound:
            label = bound.slot.label
            for given in bound.properties:
                merge = given.aggregate or ("collect" if given.collect else None)
                self._kinds[label, given.name] = None if has_priorities else (given.type.is_list, merge, given.entity)
                self._labels |= {fold(reference_label(label, given.name))} if given.entity else set()

    def new_label(self, wanted: str) -> str:
        label = next(name for name in self._variants(wanted) if fold(name) not in self._labels)
        self._labels.add(fold(label))
        return label

    def new_prefix(self, wanted: str) -> str:
        """A prefix, with its colon, that no id has yet."""
        prefix = next(name for name in self._variants(wanted) if name not in self.prefixes)
        self.prefixes.add(prefix)
        return f"{prefix}:"

    def settle_properties(self, slots: Iterable[SlotDraft]) -> None:
        """Rename each property of a node that is of another kind elsewhere, or whose edge's label is taken."""
        for slot in slots:
            if slot.section == "entities":
                names = {each.name for each in slot.properties}
                slot.properties = [self._settled(slot.name, each, names) for each in slot.properties]

    def _settled(self, entity: str, given: Property, names: Collection[str]) -> Property:
        if given.is_doubtful:
            return given
        kind = (given.is_list, given.selector.get("merge"), given.selector.get("entity"))

        def is_free(name: str) -> bool:
            if (entity, name) in self._kinds:
                return self._kinds[entity, name] == kind
            return not kind[2] or fold(reference_label(entity, name)) not in self._labels

        name = next(n for n in self._variants(given.name) if is_free(n) and (n == given.name or n not in names))
        self._kinds[entity, name] = kind
        self._labels |= {fold(reference_label(entity, name))} if kind[2] else set()
        return replace(given, name=name)

    def _variants(self, wanted: str) -> Iterator[str]:
        yield wanted
        yield f"{self.dataset}_{wanted}"[:90]
        yield from (f"{wanted}_{number}" for number in count(2))
