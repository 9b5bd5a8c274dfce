"""A slot: one entry under `entities`, `relations` or `links`, with the mapping file that it stands in."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from biotope.core.errors import Place
from biotope.mapping.model import EntitySpec, LinkSpec, RelationSpec, Selector
from biotope.mapping.read import KeyPath, Mapping
from biotope.model.claims import Link


@dataclass(frozen=True)
class Slot:
    """Gives claims with one label. `keys` lead to where it is written, such as `("entities", "gene")`."""

    mapping: Mapping
    keys: KeyPath
    label: str
    content: EntitySpec | RelationSpec | LinkSpec

    @property
    def ends(self) -> tuple[str, str] | None:
        """The entities of a relation's source and target."""
        return self.content.ends if isinstance(self.content, RelationSpec) else None

    @property
    def link(self) -> Link | None:
        """What a slot under `links` says of its ids."""
        content = self.content
        if not isinstance(content, LinkSpec):
            return None
        return Link(content.entity or "", ("same", "different") if content.sssom else (content.kind,))

    @property
    def is_deferred(self) -> bool:
        return isinstance(self.content, RelationSpec) and self.content.deferred

    @property
    def id_selectors(self) -> dict[str, Selector]:
        """The selectors of `id`, of `source` and `target`, or of `a` and `b`. Each gives the column of that name."""
        return {name: part for name, part in self.content.required.items() if isinstance(part, Selector)}

    def place(self, *keys: str | int) -> Place:
        """The file and line of the slot, or of a key in it."""
        return self.mapping.place(*self.keys, *keys)


def slots_of(mapping: Mapping) -> Iterator[Slot]:
    """A mapping's slots, in build order. This is the one place where the file's sections and entries become slots."""
    for label, entity in mapping.content.entities.items():
        yield Slot(mapping, ("entities", label), label, entity)
    for label, relation in mapping.content.relations.items():
        yield Slot(mapping, ("relations", label), label, relation)
    for label, link in mapping.content.links.items():
        yield Slot(mapping, ("links", label), label, link)
