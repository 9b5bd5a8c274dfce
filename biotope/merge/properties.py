"""Read the `.properties` files that hold keys and priorities."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import javaproperties

from biotope.croissant.text import read_text
from biotope.errors import Findings, Place
from biotope.project import Project


@dataclass(frozen=True)
class Entry:
    """`Class = items` or `Class.part = items`."""

    name: str
    items: tuple[str, ...]
    place: Place

    @property
    def of_class(self) -> str:
        return self.name.partition(".")[0]

    @property
    def part(self) -> str:
        return self.name.partition(".")[2]


def read_entries(project: Project, path: Path, findings: Findings) -> list[Entry]:
    """As in Java, the last of two entries with one name holds."""
    entries: dict[str, Entry] = {}
    line, shown = 1, project.shown(path)
    with findings.catching(Place(shown)):
        try:
            for element in javaproperties.parse(read_text(project.permit(path))):
                if isinstance(element, javaproperties.KeyValue):
                    items = tuple(filter(None, map(str.strip, element.value.split(","))))
                    entry, earlier = Entry(element.key, items, Place(shown, line)), entries.get(element.key)
                    if earlier and earlier.items != items:
                        findings.warn(
                            f"{entry.name} is given again, so line {earlier.place.line} is ignored.", entry.place
                        )
                    entries[entry.name] = entry
                line += 1 + len(element.source.rstrip("\r\n").splitlines()[1:])
        except javaproperties.InvalidUEscapeError as error:
            findings.error(f"{error}. Write a backslash as two.", Place(shown, line))
    return list(entries.values())
