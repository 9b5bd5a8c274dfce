"""Record transforms: steps that a slot's rows pass through before its `where`, its scan and its selectors."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from biotope.core.errors import Findings
from biotope.core.project import Project
from biotope.croissant.manifest import Manifest, RecordSet
from biotope.engine.base import Engine
from biotope.sources.records import Records
from biotope.values.shape import Shape


@dataclass(frozen=True)
class SlotInputs:
    """What a slot reads, besides its mapping file. The build cache keeps the slot's claims while these are unchanged.

    `files` may name files that do not exist, but would be read if they did.
    """

    files: tuple[Path, ...] = ()
    record_sets: tuple[tuple[Manifest, RecordSet], ...] = ()
    any_manifest: bool = False  # a record set was looked for by name in every manifest, so a new one may matter

    def __add__(self, other: SlotInputs) -> SlotInputs:
        return SlotInputs(
            self.files + other.files, self.record_sets + other.record_sets, self.any_manifest or other.any_manifest
        )


class RecordTransform(Protocol):
    """Adds fields to rows, or leaves rows out. It is checked against the manifests before any row is read."""

    @property
    def inputs(self) -> SlotInputs:
        """The files and the other record sets that the result depends on."""

    @property
    def fields_read(self) -> tuple[str, ...]:
        """The fields that it needs of the incoming rows."""

    @property
    def fields_added(self) -> dict[str, Shape]:
        """The fields that it adds or replaces."""

    def apply(self, engine: Engine, project: Project, records: Records, name: str, findings: Findings) -> Records:
        """The rows in their order, each with its `_file` and `_row`. The names of its steps begin with `name`."""


def fields_to_read(used: Iterable[str], transforms: Sequence[RecordTransform]) -> tuple[str, ...]:
    """The fields to read from the record set, so that the last transform gives those that the slot has `used`."""
    fields = list(used)
    for transform in reversed(transforms):
        fields = [*(name for name in fields if name not in transform.fields_added), *transform.fields_read]
    return tuple(dict.fromkeys(fields))
