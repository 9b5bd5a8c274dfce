"""Read the `.properties` files that hold keys and priorities."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import javaproperties

from biotope.core.errors import BiotopeError, Findings, Place, nearest
from biotope.core.project import Project
from biotope.core.yamlfile import MAX_BYTES
from biotope.formats.file import DataFile
from biotope.rules.folder import readable


@dataclass(frozen=True)
class PropertiesEntry:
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


def read_entries(project: Project, path: Path, findings: Findings) -> list[PropertiesEntry]:
    """The entries of one file. As in Java, the last of two with one name holds."""
    entries: dict[str, PropertiesEntry] = {}
    line, shown = 1, project.shown(path)
    with findings.catching(Place(shown)):
        try:
            for element in javaproperties.parse(_text(readable(project, path), shown)):
                if isinstance(element, javaproperties.KeyValue):
                    items = tuple(filter(None, map(str.strip, element.value.split(","))))
                    entry = PropertiesEntry(element.key.strip(), items, Place(shown, line))
                    if (earlier := entries.get(entry.name)) and earlier.items != items:
                        findings.warn(
                            f"{entry.name} is given again, so line {earlier.place.line} is ignored.",
                            entry.place,
                            code="repeated_entry",
                            entry=entry.name,
                            earlier_line=earlier.place.line,
                        )
                    entries[entry.name] = entry
                line += len(re.findall(r"\r\n|\r|\n", element.source))
        except javaproperties.InvalidUEscapeError as error:
            findings.error(f"{error}. Write a backslash as two.", Place(shown, line), code="invalid_escape")
    return list(entries.values())


def _text(path: Path, shown: str) -> str:
    """The file's text. No-break spaces, which come with text that is copied from a web page, become spaces."""
    with DataFile(path, shown).open_text() as file:
        text = file.read(MAX_BYTES + 1)
    if len(text) > MAX_BYTES:
        raise BiotopeError(
            f"the file is larger than the limit of {MAX_BYTES:,} bytes.", code="file_too_large", limit=MAX_BYTES
        )
    return text.replace("\xa0", " ")


def hint_for_item(item: str, known: Iterable[str]) -> str:
    """The end of a message about an item that names nothing known."""
    if re.search(r"(^|\s)(#|!|//)", item):
        return "A comment needs a line of its own."
    if re.search(r"[\"'\[\]“”‘’]", item):
        return "Leave out quotes and brackets."
    if "=" in item:
        return "Give each entry a line of its own, with no space in the name before `=`."
    return "Separate names with commas." if re.search(r"[\s;|]", item) else nearest(item, known)
