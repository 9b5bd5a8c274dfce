"""Which texts `add`, `load` and `ingest` accept as numbers, booleans and dates. docs/values.md compares them.

No policy leaves the decision to the engine's casts, which round `1.5` to an integer and misread `16/03/17`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from biotope.sql.expressions import any_of, matches
from biotope.values import grammar
from biotope.values.grammar import SQL_TYPES, ValueKind
from biotope.values.notation import STANDARD, Notation


@dataclass(frozen=True)
class Form:
    """One way to write a value: its pattern, and what turns the SQL of such a text into SQL that can be cast."""

    pattern: str
    castable: Callable[[str], str] = lambda text: text


@dataclass(frozen=True)
class Policy:
    """What a command accepts. A text is a value if a notation reads it without loss, or else if it has one of `forms`.

    Every method takes the `notations` that were given or detected for a file. A kind without forms is read in the
    standard notation if there are none.
    """

    forms: Mapping[ValueKind, Sequence[Form]]
    trims: bool = False  # whether the forms may have spaces around them
    accepts_own_output: bool = False  # whether a text counts if the engine writes its value just so, as `infinity`

    def parse(self, kind: ValueKind, text: str, notations: Sequence[Notation] = (), sql_type: str = "") -> str:
        """SQL for the value of a text, or null if it is none. `sql_type` is a narrower type for the forms."""
        if kind == "text":
            return text
        if kind not in self.forms:
            return f"CASE {_notation_cases(kind, text, notations or [STANDARD])} END"
        value = self._parse_forms(kind, text, sql_type or SQL_TYPES[kind])
        if not notations:
            return value
        if notations[0].decimal == ",":
            value = f"CASE WHEN NOT contains({text}, '.') THEN {value} END"
        return f"CASE {_notation_cases(kind, text, notations)} ELSE {value} END"

    def fits(self, kind: ValueKind, text: str, notations: Sequence[Notation] = ()) -> str:
        """SQL, in brackets, for whether a text that is not null is a value."""
        if kind not in self.forms:
            return any_of(notation.fits(kind, text) for notation in notations or [STANDARD])
        return f"({self.parse(kind, text, notations)} IS NOT NULL)"

    def _parse_forms(self, kind: ValueKind, text: str, sql_type: str) -> str:
        cases = []
        if self.accepts_own_output:  # first, since most values pass it, and it is quicker than a pattern
            value = f"TRY_CAST({text} AS {sql_type})"
            cases.append(f"WHEN CAST({value} AS VARCHAR) = {text} THEN {value}")
        text = f"trim({text})" if self.trims else text
        cases += [
            f"WHEN {matches(text, form.pattern)} THEN TRY_CAST({form.castable(text)} AS {sql_type})"
            for form in self.forms[kind]
        ]
        return f"CASE {' '.join(cases)} END"


def _notation_cases(kind: ValueKind, text: str, notations: Sequence[Notation]) -> str:
    return " ".join(f"WHEN {notation.fits(kind, text)} THEN {notation.read(kind, text)}" for notation in notations)


def _instant(text: str) -> str:
    """A time with an offset, whose hour may lack its leading zero."""
    return rf"TRY_CAST(regexp_replace({text}, '([+-])([0-9]:[0-9]+)$', '\10\2') AS TIMESTAMPTZ)"


_DATE_OR_FIRST_DAY = (
    Form(grammar.DATE),
    Form(grammar.MONTH, lambda text: f"{text} || '-01'"),
    Form(grammar.YEAR, lambda text: f"{text} || '-01-01'"),
)

# `add` has to guess the types, so it accepts only what loses nothing: `007` may be a code, and stays text.
ADD = Policy({})

# `load` is told the types by a data dictionary, and follows DNAnexus's Data Model Loader.
LOAD = Policy(
    {
        "integer": [Form(f"{grammar.INTEGER}({grammar.ZERO_FRACTION})?", lambda text: f"split_part({text}, '.', 1)")],
        "float": [Form(grammar.FLOAT)],
        "date": _DATE_OR_FIRST_DAY,
        "datetime": [
            Form(f"{grammar.DATE}{grammar.TIME}Z?"),
            Form(f"{grammar.DATE}{grammar.TIME}{grammar.OFFSET}", _instant),
            *_DATE_OR_FIRST_DAY,
        ],
    }
)

# `ingest` is told the types by a database, and accepts what databases write.
INGEST = Policy(
    {
        "integer": [Form(f"{grammar.INTEGER}({grammar.ZERO_FRACTION}|{grammar.OTHER_ZERO_FRACTION})?")],
        "float": [Form(grammar.FLOAT)],
        "boolean": [Form("(?i)" + "|".join((*grammar.BOOLEAN_WORDS, *grammar.SHORT_BOOLEAN_WORDS)))],
        "date": [Form(f"{grammar.DATE_OR_SLASHED}({grammar.MIDNIGHT})?")],
        "datetime": [Form(f"{grammar.DATE_OR_SLASHED}([T ].*)?")],
    },
    trims=True,
    accepts_own_output=True,
)
