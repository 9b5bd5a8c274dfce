"""The steps that a slot's rows pass through before its values are picked. Selectors add them as they are compiled."""

from __future__ import annotations

from dataclasses import dataclass

from biotope.mapping.read import KeyPath
from biotope.sql.quoting import quote


@dataclass(frozen=True)
class Filter:
    """Keeps the rows for which a condition is true."""

    name: str
    condition: str


@dataclass(frozen=True)
class Axis:
    """Gives a row for each item of a list."""

    name: str
    parent: str | None  # the axis whose items hold the list; None for a field of the row
    items: str  # SQL for the list
    is_countable: bool = True  # the list follows from the row and the parent's item alone

    @property
    def column(self) -> str:
        """The column that holds one item. No field's column has a `$`."""
        return quote(f"${self.name}")


@dataclass(frozen=True)
class LookUp:
    """Joins the answers of a lookup to the rows, for one selector."""

    lookup: str
    keys: KeyPath  # of the selector
    number: int  # its position among the slot's steps
    asked: str  # SQL for the text to look up, or for a list of texts
    is_list: bool  # then the result is a list too, and each row stays one row

    def column(self, role: str) -> str:
        """One of the columns that it adds: `key`, `value`, the `file` and `row` that answered, and others."""
        return quote(f"${self.number}_{self.lookup}_{role}")

    @property
    def stem(self) -> str:
        """How the names of its columns in the claims begin."""
        return f"_lookup{self.number}"


Step = Filter | Axis | LookUp
