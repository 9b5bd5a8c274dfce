"""How a table is saved, and how a manifest records that in CSVW terms."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from biotope.core.errors import BiotopeError, counted
from biotope.formats.file import codec
from biotope.sql.quoting import one_of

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


def _invalid(setting: str, message: str) -> BiotopeError:
    return BiotopeError(message, code="invalid_dialect", setting=setting)


@dataclass(frozen=True)
class Dialect:
    """How a file is saved. What is None has still to be found out from the file."""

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
            raise _invalid(
                "separator", f"the separator must be one character, such as ; or a tab, not {self.separator!r}."
            )
        if self.decimal not in (None, ".", ","):
            raise _invalid("decimal", f"the decimal mark must be a point or a comma, not {self.decimal!r}.")
        if self.date_order not in (None, *DATE_ORDERS):
            message = f"the date order must be one of {', '.join(DATE_ORDERS)}, not {self.date_order!r}."
            raise _invalid("date_order", message)
        if self.skip_rows is not None and self.skip_rows < 0:
            raise _invalid("skip_rows", "the number of rows to skip cannot be negative.")

    def without_nulls(self, text: str) -> str:
        """SQL for a text that is null where it is one of `null_values`."""
        if not self.null_values:
            return text
        return f"CASE WHEN NOT {one_of(f'trim({text})', map(str.strip, self.null_values))} THEN {text} END"

    def over(self, other: Dialect) -> Dialect:
        """This dialect, with what it leaves open taken from `other`."""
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
        """Read a manifest's `csvw:dialect`, whose `terms` are keyed without their prefix."""
        settled: dict[str, Any] = {}
        for name, (term, kind) in _TERMS.items():
            value = settled[name] = terms.get(term.partition(":")[2])
            if value is not None and type(value) is not kind:
                raise _invalid(name, f"{term} cannot be {value!r}.")
        if "quoteChar" in terms:
            if terms["quoteChar"] not in ('"', "", None):
                raise _invalid("quoted", "csvw:quoteChar must be a double quote or null.")
            settled["quoted"] = bool(terms["quoteChar"])
        nulls = terms.get("null") or []
        return cls(**settled, null_values=tuple(map(str, nulls if isinstance(nulls, list) else [nulls])))

    def to_manifest(self, chosen: Dialect) -> dict[str, Any]:
        """The terms to store. Those that `add` detected, and no flag gave, are copied under `biotope:found`.

        A term that later differs from its copy was edited by a person, and `--rebake` keeps it.
        """
        terms, given = self.to_csvw(), chosen.to_csvw()
        detected = {term: value for term, value in terms.items() if term not in given}
        return terms | ({"biotope:found": detected} if detected else {})

    @classmethod
    def chosen(cls, terms: Mapping[str, Any]) -> Dialect:
        """The stored terms that a person gave. These hold when a file is saved anew, whereas detected ones may not."""
        detected = terms["found"].items() if isinstance(terms.get("found"), dict) else ()
        guessed = [(term.rpartition(":")[2], value) for term, value in detected]
        return cls.from_csvw({term: value for term, value in terms.items() if (term, value) not in guessed})

    def oddities(self, usual_separator: str) -> list[str]:
        """In words, whatever is not the plain default."""
        separator = self.separator or usual_separator
        oddities = {
            _ENCODING_NAMES.get(self.encoding or "", self.encoding or ""): self.encoding not in (None, "utf-8"),
            f"separated by {_SEPARATOR_NAMES.get(separator, repr(separator))}": separator != usual_separator,
            "a space after each separator": self.padded,
            "quotes are text": self.quoted is False,
            f"{counted(self.skip_rows or 0, 'line')} above the header": self.skip_rows,
            "no header": self.header is False,
            "decimal commas": self.decimal == ",",
            f"{', '.join(map(repr, self.null_values))} read as null": self.null_values,
        }
        return [words for words, holds in oddities.items() if holds]
