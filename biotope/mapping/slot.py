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
    parent: str | None = None  # once the rows are read, each label that a column gives is a slot under this name

    @property
    def label_from_column(self) -> bool:
        return self.content.label is not None

    @property
    def section(self) -> str:
        """`entities`, `relations` or `links`."""
        return str(self.keys[0])

    @property
    def list_index(self) -> int:
        """The slot's position among those that its file lists under one name; 0 if it stands alone."""
        return int(self.keys[2]) if len(self.keys) > 2 else 0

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

    @property
    def selectors(self) -> dict[KeyPath, Selector]:
        """All the slot's selectors, by the keys that lead to them from the slot."""
        content, selectors = self.content, dict[KeyPath, Selector]()
        selectors |= {("scan", "explode", name): axis for name, axis in content.scan.explode.items()}
        selectors |= {(name,): selector for name, selector in self.id_selectors.items()}
        selectors |= {("label",): content.label} if content.label else {}
        return selectors | {("properties", name): selector for name, selector in content.properties.items()}

    def place(self, *keys: str | int) -> Place:
        """The file and line of the slot, or of a key in it."""
        return self.mapping.place(*self.keys, *keys)


def slots_of(mapping: Mapping) -> Iterator[Slot]:
    """A mapping's slots, in build order. This is the one place where the file's sections and entries become slots."""
    for section in ("entities", "relations", "links"):
        for label, entry in getattr(mapping.content, section).items():
            if isinstance(entry, list):
                yield from (Slot(mapping, (section, label, index), label, spec) for index, spec in enumerate(entry))
            else:
                yield Slot(mapping, (section, label), label, entry)
