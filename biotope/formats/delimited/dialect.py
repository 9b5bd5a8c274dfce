"""How a table is saved, and how a manifest records that in CSVW terms."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from biotope.core.errors import BiotopeError, counted
from biotope.formats.file import codec

DATE_ORDERS = ("dmy", "mdy", "text")

_TERMS: dict[str, tuple[str, type]] = {
    "encoding": ("csvw:encoding", str),
    "separator": ("csvw:delimiter", str),
    "skip_rows": ("csvw:skipRows", int),
    "header": ("csvw:header", bool),
    "padded": ("csvw:skipInitialSpace", bool),
    "decimal": ("csvw:decimalChar", str),
    "date_order": ("biotope:dateOrder", str),
}
_SEPARATOR_NAMES = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
_ENCODING_NAMES = {"cp1252": "windows-1252"}


@dataclass(frozen=True)
class Dialect:
    """What is None has still to be found out from the file."""

    encoding: str | None = None
    separator: str | None = None
    quoted: bool | None = None
    skip_rows: int | None = None  # lines above the header
    header: bool | None = None
    padded: bool | None = None  # a space follows each separator
    decimal: str | None = None
    date_order: str | None = None
    null_values: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.encoding is not None:
            object.__setattr__(self, "encoding", codec(self.encoding))
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n\0'):
            raise BiotopeError(f"the separator must be one character, such as ; or a tab, not {self.separator!r}.")
        if self.decimal not in (None, ".", ","):
            raise BiotopeError(f"the decimal mark must be a point or a comma, not {self.decimal!r}.")
        if self.date_order not in (None, *DATE_ORDERS):
            raise BiotopeError(f"the date order must be one of {', '.join(DATE_ORDERS)}, not {self.date_order!r}.")
        if self.skip_rows is not None and self.skip_rows < 0:
            raise BiotopeError("the number of rows to skip cannot be negative.")

    def over(self, other: Dialect) -> Dialect:
        """What this one settles, and the rest from `other`."""
        settled = {part.name: getattr(self, part.name) for part in fields(self)}
        return replace(other, **{name: value for name, value in settled.items() if value not in (None, ())})

    def to_csvw(self) -> dict[str, Any]:
        terms = {term: getattr(self, name) for name, (term, _) in _TERMS.items() if getattr(self, name) is not None}
        if self.encoding:
            terms["csvw:encoding"] = _ENCODING_NAMES.get(self.encoding, self.encoding)
        if self.quoted is not None:
            terms["csvw:quoteChar"] = '"' if self.quoted else None
        return terms | ({"csvw:null": list(self.null_values)} if self.null_values else {})

    @classmethod
    def from_csvw(cls, terms: Mapping[str, Any]) -> Dialect:
        """`terms` are keyed without their prefix."""
        settled: dict[str, Any] = {}
        for name, (term, kind) in _TERMS.items():
            value = settled[name] = terms.get(term.partition(":")[2])
            if value is not None and type(value) is not kind:
                raise BiotopeError(f"{term} cannot be {value!r}.")
        if "quoteChar" in terms:
            if terms["quoteChar"] not in ('"', "", None):
                raise BiotopeError("csvw:quoteChar must be a double quote or null.")
            settled["quoted"] = bool(terms["quoteChar"])
        nulls = terms.get("null") or []
        return cls(**settled, null_values=tuple(map(str, nulls if isinstance(nulls, list) else [nulls])))

    def to_manifest(self, chosen: Dialect) -> dict[str, Any]:
        """What is not `chosen` is noted twice, so that a later change by a person can be told from it."""
        terms, given = self.to_csvw(), chosen.to_csvw()
        found = {term: value for term, value in terms.items() if term not in given}
        return terms | ({"biotope:found": found} if found else {})

    @classmethod
    def chosen(cls, terms: Mapping[str, Any]) -> Dialect:
        """Only what a person asked for. That holds when a file is saved anew, whereas what `add` found may not."""
        found = terms["found"].items() if isinstance(terms.get("found"), dict) else ()
        guessed = [(term.rpartition(":")[2], value) for term, value in found]
        return cls.from_csvw({term: value for term, value in terms.items() if (term, value) not in guessed})

    def oddities(self, usual_separator: str) -> list[str]:
        """In words, whatever is not the plain default."""
        separator = self.separator or usual_separator
        found = {
            _ENCODING_NAMES.get(self.encoding or "", self.encoding or ""): self.encoding not in (None, "utf-8"),
            f"separated by {_SEPARATOR_NAMES.get(separator, repr(separator))}": separator != usual_separator,
            "a space after each separator": self.padded,
            "quotes are text": self.quoted is False,
            f"{counted(self.skip_rows or 0, 'line')} above the header": self.skip_rows,
            "no header": self.header is False,
            "decimal commas": self.decimal == ",",
            f"{', '.join(map(repr, self.null_values))} read as null": self.null_values,
        }
        return [words for words, holds in found.items() if holds]
