"""Learn from all records which fields their elements have, and turn elements into values of that shape."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from biotope.core.errors import Finding
from biotope.formats.file import DataFile
from biotope.formats.parse_cache import LINE
from biotope.formats.xml.document import Element, local_name
from biotope.values.shape import name_key

if TYPE_CHECKING:
    import pyarrow as pa

MAX_RECORD_DEPTH = 32
MAX_FIELDS = 5_000  # at all levels together

_SPACE = " \t\r\n"
_STYLES = frozenset(("i", "b", "u", "em", "strong", "sub", "sup", "italic", "bold", "underline", "sc", "br"))


@dataclass
class Outline:
    """What the elements at one path hold, in any record."""

    path: str
    attributes: dict[str, str] = field(default_factory=dict)  # the field's name, for each name as it is written
    children: dict[str, Outline] = field(default_factory=dict)  # by local name
    repeats: bool = False
    has_text: bool = False
    is_prose: bool = False  # text and elements stand side by side, so the elements are markup
    name: str = ""  # of its field

    @property
    def is_struct(self) -> bool:
        return bool(self.attributes or self.children)

    @property
    def members(self) -> list[pa.Field]:
        import pyarrow as pa

        members = [pa.field(name, pa.string()) for name in dict.fromkeys(self.attributes.values())]
        members += [pa.field("text", pa.string())] * self.has_text
        for child in self.children.values():
            kind = pa.struct(child.members) if child.is_struct else pa.string()
            members.append(pa.field(child.name, pa.list_(kind) if child.repeats else kind))
        return members

    def struct(self, element: Element) -> dict[str, Any]:
        """The fields of an element. An empty text is null."""
        names, children = self.attributes, self.children
        row: dict[str, Any] = {names[name]: value or None for name, value in element[1].items() if name in names}
        if self.has_text:
            row["text"] = _text(element) if self.is_prose else _own_text(element)
        for part in element[2:] if children else ():
            if part.__class__ is list:
                child = children.get(part[0]) or children[local_name(part[0])]
                value = child.struct(part) if child.attributes or child.children else _text(part)
                if not child.repeats:
                    row[child.name] = value
                elif value is not None:
                    row.setdefault(child.name, []).append(value)
        return row


class OutlineBuilder:
    """Builds the outline of a file's records."""

    def __init__(self, file: DataFile) -> None:
        self.record = Outline("")
        self._file, self._fields, self._line = file, 0, 0

    def add(self, line: int, element: Element) -> None:
        self._line = line
        self._survey(self.record, element)

    def finish(self) -> Iterator[Finding]:
        """Name the fields, and tell of any that is renamed or left out."""
        return self._settle(self.record)

    def _survey(self, outline: Outline, element: Element) -> None:
        for name in element[1]:
            if name not in outline.attributes and name != "xmlns" and not name.startswith("xmlns:"):
                self._count_field()
                outline.attributes[name] = name
        seen, has_text = set(), False
        for part in element[2:]:
            if part.__class__ is str:
                has_text = has_text or bool(part.strip(_SPACE))
                continue
            name = local_name(part[0]) if ":" in part[0] else part[0]
            child = outline.children.get(name) or self._new_child(outline, name)
            if name in seen:
                child.repeats = True
            seen.add(name)
            self._survey(child, part)
        if has_text:
            outline.has_text = True
            outline.is_prose = outline.is_prose or bool(seen)

    def _new_child(self, parent: Outline, name: str) -> Outline:
        self._count_field()
        if parent.path.count("/") >= MAX_RECORD_DEPTH:
            message = f"a record is nested deeper than the limit of {MAX_RECORD_DEPTH} levels."
            raise self._file.error(message, self._line, code="nested_too_deep", limit=MAX_RECORD_DEPTH)
        return parent.children.setdefault(name, Outline(f"{parent.path}/{name}"))

    def _count_field(self) -> None:
        self._fields += 1
        if self._fields > MAX_FIELDS:
            message = (
                f"the records have more than the limit of {MAX_FIELDS:,} fields. Choose smaller ones with --record."
            )
            raise self._file.error(message, self._line, code="too_many_columns", limit=MAX_FIELDS)

    def _settle(self, outline: Outline) -> Iterator[Finding]:
        is_styled = outline.has_text and _STYLES.issuperset(outline.children)  # as when a whole title is in italics
        if outline is self.record:
            outline.has_text |= not outline.is_struct
        elif outline.is_prose or is_styled:
            if not _is_style(outline):
                message = f"'{outline.path[1:]}' has text between its elements, so only its whole text is read."
                yield self._file.warning(message, code="markup_left_out", field=outline.path[1:])
            outline.is_prose, outline.children = True, {}
        taken = {"text"} if outline.has_text else set[str]()
        for name, child in outline.children.items():
            child.name = _free_name(name, taken)
            yield from self._renamed(child.path[1:], name, child.name)
            yield from self._settle(child)
        for written in sorted(outline.attributes, key=lambda name: (":" in name, name)):
            name = outline.attributes[written] = _free_name(local_name(written), taken)
            yield from self._renamed(f"{outline.path}/@{written}"[1:], local_name(written), name)

    def _renamed(self, path: str, wanted: str, name: str) -> Iterator[Finding]:
        if name != wanted:
            message = f"'{path}' has the name of another field, and is called '{name}'."
            yield self._file.warning(message, code="column_renamed", name=name)


def _is_style(outline: Outline) -> bool:
    """Whether all elements in it only style its text."""
    return all(
        name in _STYLES and not child.attributes and _is_style(child) for name, child in outline.children.items()
    )


def _free_name(wanted: str, taken: set[str]) -> str:
    """Take the name, or else the first that is free of `name_2`, `name_3`..."""
    name, number = wanted, 1
    while name_key(name) in taken or name == LINE:
        number += 1
        name = f"{wanted}_{number}"
    taken.add(name_key(name))
    return name


def _text(element: Element) -> str | None:
    """All text in an element and in those within it."""
    text = element[2] if len(element) == 3 and element[2].__class__ is str else "".join(_texts(element))
    return text.strip(_SPACE) or None


def _texts(element: Element) -> Iterator[str]:
    for part in element[2:]:
        yield from (part,) if part.__class__ is str else _texts(part)


def _own_text(element: Element) -> str | None:
    return "".join([part for part in element[2:] if part.__class__ is str]).strip(_SPACE) or None
