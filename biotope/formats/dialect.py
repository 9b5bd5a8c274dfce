"""How a table is saved, and how a manifest records that in CSVW terms."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from biotope.core.errors import BiotopeError, counted
from biotope.formats.file import codec
from biotope.sql.quoting import one_of
from biotope.values.shape import name_key

DATE_ORDERS = ("dmy", "mdy", "text")

_TERMS: dict[str, tuple[str, type]] = {
    "encoding": ("csvw:encoding", str),
    "separator": ("csvw:delimiter", str),
    "skip_rows": ("csvw:skipRows", int),
    "header": ("csvw:header", bool),
    "padded": ("csvw:skipInitialSpace", bool),
    "trimmed": ("csvw:trim", bool),
    "doubles_quotes": ("csvw:doubleQuote", bool),
    "comment": ("csvw:commentPrefix", str),
    "pad_short_rows": ("biotope:padShortRows", bool),
    "irregular": ("biotope:irregular", bool),
    "decimal": ("csvw:decimalChar", str),
    "date_order": ("biotope:dateOrder", str),
}
_SEPARATOR_NAMES = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
_ENCODING_NAMES = {"cp1252": "windows-1252"}


def _invalid(setting: str, message: str) -> BiotopeError:
    return BiotopeError(message, code="invalid_dialect", setting=setting)


def _texts(value: object) -> tuple[str, ...]:
    return tuple(map(str, value if isinstance(value, list) else [value] if value else []))


def column_nulls(pairs: Sequence[str]) -> tuple[tuple[str, str], ...]:
    """The `null_in` of texts such as `parent=0`."""
    if wrong := [pair for pair in pairs if "=" not in pair[1:]]:
        raise _invalid("null_in", f"a column's null is given as COLUMN=TEXT, such as parent=0, not {wrong[0]!r}.")
    return tuple((name, text) for name, _, text in (pair.partition("=") for pair in pairs))


@dataclass(frozen=True)
class Dialect:
    """How a file is saved. What is None has still to be found out from the file."""

    encoding: str | None = None
    separator: str | None = None
    quoted: bool | None = None
    skip_rows: int | None = None  # lines above the header
    header: bool | None = None
    padded: bool | None = None  # a space follows each separator or, if that is a space, runs of them line cells up
    trimmed: bool | None = None  # spaces or tabs stand on both sides of each separator
    doubles_quotes: bool | None = None  # if not, a backslash stands before a quote in a quoted cell
    comment: str | None = None  # every line that begins with this is a comment
    columns: tuple[str, ...] = ()  # names, for a table without a header or in place of its own
    pad_short_rows: bool | None = None
    irregular: bool | None = None  # the start of the file does not show all that its reader must allow for
    decimal: str | None = None
    date_order: str | None = None
    null_values: tuple[str, ...] = ()
    null_in: tuple[tuple[str, str], ...] = ()  # a column's name, and a text that is null in that column alone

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
        if self.comment is not None and (not self.comment.strip() or not self.comment.isprintable()):
            raise _invalid("comment", f"the mark of a comment must be text such as # or //, not {self.comment!r}.")
        if "" in (keys := [name_key(name) for name in self.columns]) or len(set(keys)) < len(keys):
            raise _invalid("columns", f"each column needs a name of its own, unlike in {','.join(self.columns)!r}.")

    @property
    def lays_out_text(self) -> bool:
        """Whether it says something that only holds for delimited text, or for a sheet."""
        settings = self.separator, self.quoted, self.skip_rows, self.header, self.comment, self.pad_short_rows
        return bool(self.columns) or any(setting is not None for setting in settings)

    @property
    def has_nulls(self) -> bool:
        """Whether any text stands for no value."""
        return bool(self.null_values or self.null_in)

    @property
    def is_aligned(self) -> bool:
        """Whether a run of spaces is one separator."""
        return self.separator == " " and bool(self.padded)

    def nulls_of(self, column: str) -> list[str]:
        """The texts that stand for no value in the column of this name."""
        own = (text for name, text in self.null_in if name_key(name.lstrip("#")) == name_key(column))
        return [text.strip() for text in (*self.null_values, *own)]

    def without_nulls(self, text: str, column: str = "") -> str:
        """SQL for a text that is null where it stands for no value in that column."""
        nulls = self.nulls_of(column)
        return f"CASE WHEN NOT {one_of(f'trim({text})', nulls)} THEN {text} END" if nulls else text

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
        lists = {
            "csvw:null": list(self.null_values),
            "biotope:nullIn": [f"{name}={text}" for name, text in self.null_in],
            "biotope:columns": list(self.columns),
        }
        return terms | {term: values for term, values in lists.items() if values}

    @classmethod
    def from_csvw(cls, terms: Mapping[str, Any]) -> Dialect:
        """Read a manifest's `csvw:dialect`, whose `terms` are keyed without their prefix."""
        settled: dict[str, Any] = {}
        for name, (term, kind) in _TERMS.items():
            value = settled[name] = terms.get(term.partition(":")[2])
            if name in ("trimmed", "comment") and (value == "" or type(value) is not kind):
                settled[name] = None  # CSVW allows more here, which manifests of other programs may use
            elif value is not None and type(value) is not kind:
                raise _invalid(name, f"{term} cannot be {value!r}.")
        if "quoteChar" in terms:
            if terms["quoteChar"] not in ('"', "", None):
                raise _invalid("quoted", "csvw:quoteChar must be a double quote or null.")
            settled["quoted"] = bool(terms["quoteChar"])
        nulls, null_in, columns = (_texts(terms.get(term)) for term in ("null", "nullIn", "columns"))
        return cls(**settled, null_values=nulls, null_in=column_nulls(null_in), columns=columns)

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
        first = "table" if self.header is False else "header"
        oddities = {
            _ENCODING_NAMES.get(self.encoding or "", self.encoding or ""): self.encoding not in (None, "utf-8"),
            f"separated by {_SEPARATOR_NAMES.get(separator, repr(separator))}": separator != usual_separator,
            "columns lined up" if separator == " " else "a space after each separator": self.padded,
            "spaces around each separator": self.trimmed,
            "a backslash before quotes in cells": self.doubles_quotes is False,
            f"lines that begin with {self.comment} are comments": self.comment,
            "short rows are padded": self.pad_short_rows,
            "quotes are text": self.quoted is False,
            f"{counted(self.skip_rows or 0, 'line')} above the {first}": self.skip_rows,
            "no header": self.header is False,
            "decimal commas": self.decimal == ",",
        }
        return [words for words, holds in oddities.items() if holds]
