"""The interface of a target. The built-in targets and those of installed packages both have it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from biotope.export.job import ExportJob


class Target(ABC):
    """A format in which `build --target NAME` writes the graph.

    A package adds one by naming a subclass in the entry-point group `biotope.targets`.
    """

    variants: Sequence[str] = ("",)  # what may follow the name, as in `kgx:jsonl`; "" is the name alone

    @abstractmethod
    def write(self, job: ExportJob) -> None:
        """Write the graph's files into `job.folder`. Raise BiotopeError to refuse."""
